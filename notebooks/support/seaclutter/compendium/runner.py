"""Running many notebooks at once. A run that fails leaves the earlier results as they were."""

import os
import re
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

# Builds the font cache once, here; kernels would race for it and print so in their notebooks.
import matplotlib.font_manager  # noqa: F401
import nbformat
from nbformat import NotebookNode

from . import stamps
from .execution import execute, read_notebook
from .files import write_whole
from .jobs import Job
from .parameters import as_metadata, defaults, paper_settings
from .places import ROOT


def run_all(jobs: Sequence[Job], workers: int) -> Generator[tuple[Job, Exception | None]]:
    """Run the jobs, ``workers`` at a time, and yield each as it ends with its error, if any."""
    pool = ThreadPoolExecutor(workers)  # the work is done in the kernels' own processes
    stop = Event()
    try:
        running = {pool.submit(run, job, stop): job for job in jobs}
        for future in as_completed(running):
            try:
                future.result()
            except (ValueError, OSError) as error:
                yield running[future], error
            else:
                yield running[future], None
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def run(job: Job, stop: Event | None = None) -> None:
    """Execute one job and, only once it has succeeded, save its results and the notebook."""
    ran_on = stamps.inputs(job)
    recorded = dict(job.parameters)
    committed = job.folder.parent == ROOT / "figures"
    if committed and "data" in recorded:
        recorded["data"] = "../../data"  # where `seaclutter data` puts them, on any machine
    with TemporaryDirectory() as draft:
        output = {"output": draft} if "output" in defaults(job.notebook) else {}
        notebook = execute(job.notebook, {**job.parameters, **output}, recorded=recorded, stop=stop)
        if stamps.inputs(job) != ran_on:
            raise ValueError(f"{job.notebook.name} was edited while it ran; run it again")
        files = sorted(Path(draft).iterdir())
        for file in files:
            write_whole(job.folder / file.name, file.read_bytes())
    if output:
        notebook.metadata.paper_settings = as_metadata(job.notebook, paper_settings(job.notebook))
    if committed:
        _move_links(notebook, job.notebook.parent, job.executed.parent)
    write_whole(job.executed, nbformat.writes(notebook) + "\n")
    stamps.record(job, ran_on, [file.name for file in files])


def adopt(path: Path) -> None:
    """Take a notebook's parameters cell, as it now stands, for the paper's settings."""
    notebook = read_notebook(path)
    notebook.metadata.paper_settings = as_metadata(path, defaults(path))
    write_whole(path, nbformat.writes(notebook) + "\n")


def _move_links(notebook: NotebookNode, old: Path, new: Path) -> None:
    """Keep a notebook's links to its neighbours working from another folder."""

    def moved(link: re.Match[str]) -> str:
        return Path(os.path.relpath(old / link[0], new)).as_posix()

    for cell in notebook.cells:
        if cell.cell_type == "markdown" and old != new:
            cell.source = re.sub(r"(?<=\]\()[\w./-]+(?=[#)])", moved, cell.source)
