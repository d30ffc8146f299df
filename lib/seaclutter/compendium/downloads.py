"""The public recordings: their list, their hashes and their download."""

import csv
import hashlib
from pathlib import Path
from typing import NamedTuple

from .places import ROOT


class Download(NamedTuple):
    """A row of ``data/recordings.csv``. ``file`` is relative to the data folder."""

    file: str
    credit: str
    sha256: str
    url: str

    def is_intact(self, folder: Path) -> bool:
        """Whether the folder holds this very file."""
        path = folder / self.file
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


def downloads() -> dict[str, Download]:
    """Every public recording, by its file."""
    with (ROOT / "data" / "recordings.csv").open(encoding="utf-8", newline="") as table:
        return {row["file"]: Download(**row) for row in csv.DictReader(table)}
