"""Remembering what a run read and wrote, so that only what changed is run again."""

import json
import sys
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .downloads import downloads
from .files import write_whole
from .jobs import Job
from .parameters import file_in, paper_settings
from .places import IN_CHECKOUT, PACKAGE, PAPERS, ROOT


def inputs(job: Job) -> str:
    """A hash of all that a job's results depend on."""
    cells = ["".join(cell["source"]) for cell in json.loads(job.notebook.read_bytes())["cells"]]
    files = [file] if (file := file_in(job.parameters)) else []
    if data := job.parameters.get("data"):
        files += [Path(data, file) for file in downloads()]
    toolkit = ["reading"] if files else []
    if files or job.notebook.parent.name not in PAPERS:
        toolkit += ["fitting", "rivals", "detection"]
    return _hash(files, cells, job.parameters, paper_settings(job.notebook), _library(*toolkit))


def is_fresh(job: Job) -> bool:
    """Whether the job last ran on these inputs, and its files are as it left them."""
    last = _last_stamp(job)
    return last == _stamp(job, inputs(job), last["files"])


def record(job: Job, ran_on: str, files: list[str]) -> None:
    """Note a finished run, and remove what the last run saved and this one did not."""
    for name in set(_last_stamp(job)["files"]).difference(files):
        (job.folder / name).unlink(missing_ok=True)
    write_whole(_path(job), json.dumps(_stamp(job, ran_on, files)))


def _path(job: Job) -> Path:
    return job.folder.parent / ".stamps" / f"{job.name}.json"


def _last_stamp(job: Job) -> dict[str, Any]:
    return json.loads(_path(job).read_bytes()) if _path(job).is_file() else {"files": []}


def _stamp(job: Job, ran_on: str, files: list[str]) -> dict[str, object]:
    paths = [job.executed, *(job.folder / name for name in files)]
    return {"files": files, "hash": _hash(paths, ran_on)}


@cache
def _library(*parts: str) -> str:
    """The code and data that every job reads, and these parts of the tool kit."""
    roots = [PACKAGE]  # an installed package does not keep its roots apart
    if IN_CHECKOUT:
        roots += [ROOT / "lib", *(ROOT / "toolkit" / "seaclutter" / part for part in parts)]
    sources = [path for root in roots for path in (*root.rglob("*.py"), *root.rglob("*.mplstyle"))]
    sources += [*ROOT.glob("data/published/*"), *ROOT.glob("data/summaries/*")]
    stack = [version(name) for name in ("numpy", "scipy", "pandas", "matplotlib")]
    return _hash(sorted(sources), sys.version, stack)


def _hash(files: list[Path], *values: object) -> str:
    """One hash of the files' contents and the values."""
    contents = [path.is_file() and sha256(path.read_bytes()).digest() for path in files]
    return sha256(repr([contents, values]).encode()).hexdigest()
