"""Whether a run gives the committed results."""

import json
import re
import subprocess
import tarfile
from collections.abc import Mapping
from io import BytesIO

import numpy as np
import pandas as pd

from .jobs import Job
from .places import FIGURES, ROOT

TOLERANCE = 2e-3
"""On another processor, a fit along a flat ridge stops a little elsewhere."""
_NUMBERS = ("*.csv", "*.verdicts.json")


def committed_results() -> dict[str, bytes]:
    """The numbers and verdicts of the last commit, by their path within ``figures``.

    A copy of the project without git has only the files themselves, so call this before a run.
    """
    if not (ROOT / ".git").exists():
        paths = [path for kind in _NUMBERS for path in FIGURES.glob(f"[!.]*/{kind}")]
        return {path.relative_to(FIGURES).as_posix(): path.read_bytes() for path in paths}
    command = ["git", "-C", str(ROOT), "archive", "HEAD:figures", *_NUMBERS]
    packed = subprocess.run(command, capture_output=True)
    if packed.returncode:
        raise OSError(packed.stderr.decode(errors="replace").partition("\n")[0])
    with tarfile.open(fileobj=BytesIO(packed.stdout)) as archive:
        return {each.name: file.read() for each in archive if (file := archive.extractfile(each))}


def differences(job: Job, committed: Mapping[str, bytes]) -> list[str]:
    """A line for each of a job's files of numbers or verdicts that is not as committed."""
    own = re.compile(re.escape(job.name) + "[.-]")
    old = {
        name.partition("/")[2]: content for name, content in committed.items() if own.match(name)
    }
    paths = [path for kind in _NUMBERS for path in job.folder.glob(kind)]
    new = {p.name: p.read_bytes() for p in paths if own.match(f"{job.folder.name}/{p.name}")}
    if not old:
        return ["has no committed results"]
    found = dict.fromkeys(new.keys() - old.keys(), "is new")
    found |= dict.fromkeys(old.keys() - new.keys(), "was not saved")
    found |= {name: difference(name, new[name], old[name]) for name in new.keys() & old.keys()}
    return [f"{name} {how}" for name, how in sorted(found.items()) if how]


def difference(name: str, new: bytes, old: bytes) -> str:
    """How one file departs from its committed version, timings aside; empty if it agrees."""
    if name.endswith(".json"):
        now, was = (
            {each["claim"]: each.get("timed") or each["outcome"] for each in json.loads(content)}
            for content in (new, old)
        )
        if now.keys() != was.keys():
            return "has other claims"
        flipped = [claim for claim in now if now[claim] != was[claim]]
        return "; ".join(
            f'has "{now[claim]}", not "{was[claim]}", for: {claim}' for claim in flipped
        )
    ours, theirs = (pd.read_csv(BytesIO(content)) for content in (new, old))
    if ours.shape != theirs.shape or not ours.columns.equals(theirs.columns):
        return "has other rows or columns"
    for column in () if name.endswith(".timings.csv") else ours.columns:
        a, b = ours[column], theirs[column]
        if a.dtype.kind in "if" and b.dtype.kind in "if":
            same = np.isclose(a, b, rtol=TOLERANCE, atol=1e-12, equal_nan=True)
        else:
            same = ((a == b) | (a.isna() & b.isna())).to_numpy()
        if not same.all():
            return f"has {a[same.argmin()]}, not {b[same.argmin()]}, in column {column!r}"
    return ""
