"""The public recordings: their list, their hashes and their download."""

import csv
import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from .files import write_whole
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

    def fetch(self, folder: Path) -> None:
        """Download the file into the folder, whole and with the right hash or not at all.

        Raises
        ------
        ConnectionError
            When the server cannot be reached, refuses, or sends another file.
        """
        import pooch
        import requests

        pooch.get_logger().setLevel("WARNING")
        try:
            with TemporaryDirectory() as draft:  # pooch leaves a file that only its owner can read
                fetched = pooch.retrieve(self.url, f"sha256:{self.sha256}", "fetched", draft)
                write_whole(folder / self.file, Path(fetched).read_bytes())
        except requests.HTTPError as error:
            raise ConnectionError(str(error).partition(" for url")[0]) from error
        except requests.RequestException as error:
            raise ConnectionError("the server could not be reached, or broke off") from error
        except ValueError as error:
            raise ConnectionError("the server sent a file with the wrong hash") from error


def downloads() -> dict[str, Download]:
    """Every public recording, by its file."""
    with (ROOT / "data" / "recordings.csv").open(encoding="utf-8", newline="") as table:
        return {row["file"]: Download(**row) for row in csv.DictReader(table)}
