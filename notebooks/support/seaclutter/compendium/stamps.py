"""Remembering what a run read and wrote, so that only what changed is run again."""

import hashlib
import json
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from .downloads import downloads
from .files import write_whole
from .jobs import Job
from .parameters import files_in, paper_settings
from .places import IN_CHECKOUT, PACKAGE, PAPERS, ROOT


def inputs(job: Job) -> str:
    """A hash of all that a job's results depend on."""
    cells = ["".join(cell["source"]) for cell in json.loads(job.notebook.read_bytes())["cells"]]
    files = list(files_in(job.parameters).values())
    if data := job.parameters.get("data"):
        files += [Path(data, file) for file in downloads()]
    code = _library(*_toolkit_parts(job, bool(files)))
    settings = [job.parameters, paper_settings(job.notebook)]
    return _hash(repr([cells, settings, code, _hash_files(files)]).encode())


def is_fresh(job: Job) -> bool:
    """Whether the job last ran on these inputs, and its files are as it left them."""
    files = _files_of(job)
    return bool(files) and _path(job).read_text("utf-8") == _stamp(job, inputs(job), files)


def record(job: Job, ran_on: str, files: list[str]) -> None:
    """Note a finished run, and remove what the last run saved and this one did not."""
    for name in set(_files_of(job)) - {*files, job.executed.name}:
        (job.folder / name).unlink(missing_ok=True)
    write_whole(_path(job), _stamp(job, ran_on, files))


def _path(job: Job) -> Path:
    return job.folder.parent / ".stamps" / f"{job.name}.json"


def _files_of(job: Job) -> list[str]:
    if not _path(job).is_file():
        return []
    return [*json.loads(_path(job).read_bytes())["files"], job.executed.name]


def _stamp(job: Job, ran_on: str, files: list[str]) -> str:
    saved = sorted(set(files) - {job.executed.name})
    contents = _hash_files([job.executed, *(job.folder / name for name in saved)])
    return json.dumps({"inputs": ran_on, "files": saved, "contents": contents})


def _toolkit_parts(job: Job, reads_files: bool) -> tuple[str, ...]:
    """The parts of the tool kit that a job can reach."""
    if job.notebook.parent.name in PAPERS and not reads_files:
        return ()
    return ("fitting", "rivals", "detection", *(["reading"] if reads_files else []))


@cache
def _library(*parts: str) -> str:
    """The code and data that every job reads, and these parts of the tool kit."""
    roots = [PACKAGE]  # an installed package does not keep its roots apart
    if IN_CHECKOUT:
        roots += [ROOT / "lib", *(ROOT / "toolkit" / "seaclutter" / part for part in parts)]
    sources = [path for root in roots for path in (*root.rglob("*.py"), *root.rglob("*.mplstyle"))]
    sources += [*ROOT.glob("data/published/*"), *ROOT.glob("data/summaries/*")]
    stack = [version(name) for name in ("numpy", "scipy", "pandas", "matplotlib")]
    return repr([sys.version, stack, _hash_files(sorted(sources))])


def _hash_files(paths: Iterable[Path]) -> str:
    return _hash(repr([path.is_file() and _hash(path.read_bytes()) for path in paths]).encode())


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
