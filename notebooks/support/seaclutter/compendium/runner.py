"""Running many notebooks at once. A run that fails leaves the earlier results as they were."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

# Builds the font cache once, here; kernels would race for it and print so in their notebooks.
import matplotlib.font_manager  # noqa: F401
import nbformat

from . import stamps
from .execution import execute, read_notebook
from .files import write_whole
from .jobs import Job
from .parameters import as_metadata, defaults, paper_settings
from .places import ROOT


def run_all(jobs: Sequence[Job], workers: int) -> Generator[tuple[Job, BaseException | None]]:
    """Run the jobs, ``workers`` at a time, and yield each as it ends with its error, if any."""
    pool = ThreadPoolExecutor(workers)  # the work is done in the kernels' own processes
    stop = Event()
    try:
        running = {pool.submit(run, job, stop): job for job in jobs}
        for future in as_completed(running):
            yield running[future], future.exception()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def run(job: Job, stop: Event | None = None) -> None:
    """Execute one job and, only once it has succeeded, save its results and the notebook."""
    ran_on = stamps.inputs(job)
    recorded = job.parameters.copy()
    if "data" in recorded and job.folder.parent == ROOT / "figures":
        recorded["data"] = "../../data"  # where `seaclutter data` puts them, on any machine
    with TemporaryDirectory() as draft:
        output = {"output": draft} if "output" in defaults(job.notebook) else {}
        notebook = execute(job.notebook, job.parameters | output, recorded, stop)
        if stamps.inputs(job) != ran_on:
            raise ValueError(f"{job.notebook.name} was edited while it ran; run it again")
        files = sorted(Path(draft).iterdir())
        for file in files:
            write_whole(job.folder / file.name, file.read_bytes())
    if output:
        notebook.metadata.paper_settings = as_metadata(job.notebook, paper_settings(job.notebook))
    write_whole(job.executed, nbformat.writes(notebook) + "\n")
    stamps.record(job, ran_on, [file.name for file in files])


def adopt(path: Path) -> None:
    """Take a notebook's parameters cell, as it now stands, for the paper's settings."""
    notebook = read_notebook(path)
    notebook.metadata.paper_settings = as_metadata(path, defaults(path))
    write_whole(path, nbformat.writes(notebook) + "\n")
