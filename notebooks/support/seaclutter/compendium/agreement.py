"""Whether a run gives the committed results."""

import json
import subprocess
import tarfile
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from .jobs import Job
from .places import FIGURES, ROOT

TOLERANCE = 2e-3
"""On another processor, a fit along a flat ridge stops a little elsewhere."""
_NUMBERS = ("*.csv", "*.verdicts.json")


def committed_results() -> dict[str, bytes]:
    """The numbers and verdicts of the last commit, by their path within ``figures``.

    Without git there are only the files themselves, so call this before a run.
    """
    command = ["git", f"--git-dir={ROOT / '.git'}", "archive", "HEAD:figures", *_NUMBERS]
    try:
        packed = subprocess.check_output(command, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return _saved_in(FIGURES)
    with tarfile.open(fileobj=BytesIO(packed)) as archive:
        return {each.name: file.read() for each in archive if (file := archive.extractfile(each))}


def _saved_in(figures: Path) -> dict[str, bytes]:
    return {
        f"{path.parent.name}/{path.name}": path.read_bytes()
        for kind in _NUMBERS
        for path in figures.glob(f"[!.]*/{kind}")
    }


def differences(job: Job, committed: Mapping[str, bytes]) -> list[str]:
    """A line for each of a job's files of numbers or verdicts that is not as committed."""
    own = f"{job.name}.", f"{job.name}-"
    if not any(name.startswith(own) for name in committed):
        return ["has no committed results"]
    saved = _saved_in(job.folder.parent)
    return [
        f"{Path(name).name} {how}"
        for name in sorted({*saved, *committed})
        if name.startswith(own) and (how := difference(name, saved.get(name), committed.get(name)))
    ]


def summary(found: Mapping[str, list[str]]) -> str:
    """How many jobs gave their committed results, and the others' `differences`."""
    agree = list(found.values()).count([])
    return (
        f"{agree} of {len(found)} agree with the committed results: "
        f"the same verdicts, and numbers within {TOLERANCE:.1%}."
    ) + "".join(f"\ndiffers  {name}: {line}" for name in found for line in found[name])


def difference(name: str, new: bytes | None, old: bytes | None) -> str:
    """How one file departs from its committed version, timings aside; empty if it agrees."""
    if not (new and old):
        return "is new" if new else "was not saved"
    ours, theirs = _table(name, new), _table(name, old)
    if len(ours) != len(theirs) or list(ours) != list(theirs):
        return "has other rows, columns or claims"
    for column in () if name.endswith(".timings.csv") else ours:
        a, b = ours[column], theirs[column]
        if a.dtype.kind in "if" and b.dtype.kind in "if":
            same = np.isclose(a, b, rtol=TOLERANCE, atol=1e-12, equal_nan=True)
        else:
            same = ((a == b) | (a.isna() & b.isna())).to_numpy()
        if not same.all():
            return f"has {a[same.argmin()]}, not {b[same.argmin()]}, for {column!r}"
    return ""


def _table(name: str, content: bytes) -> pd.DataFrame:
    """A file's numbers, or its verdicts as one row with a column for each claim."""
    if name.endswith(".csv"):
        return pd.read_csv(BytesIO(content))
    outcomes = {each["claim"]: each.get("timed") or each["outcome"] for each in json.loads(content)}
    return pd.DataFrame([outcomes])
