"""Fitting many files into one table, in parallel, so that an interrupted run can be resumed."""

import csv
import hashlib
import io
import json
import re
import shutil
import warnings
from collections.abc import Generator, Hashable
from concurrent.futures import BrokenExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout
from joblib import Parallel, delayed
from tqdm import tqdm

from ..checks import FEWEST
from ..compendium.files import write_whole
from ..detection.maps import fit_map
from ..numerics import Indices, Samples
from ..rivals.models import SIGNED, any_kind
from .analysis import named_kind, read_settled

Row = dict[Hashable, object]
Task = tuple[str, Path, "Plan"]  # a file as it was named, where it is, and what to do with it
_BATCH = 2**21  # samples fitted between two steps of the progress bar
_MISSING: Row = {"start": 0, "n": 0, "status": "missing"}
FIRST_COLUMNS = ("file", "channel", "start", "n", "kind", "model", "status")
LAST_COLUMNS = (
    *("mean_power", "pfa", "threshold", "basis", "lowest_pfa", "outliers"),
    *("rate", "notes", "error"),
)
# A spreadsheet may start a new cell at a semicolon, a tab or a line end, quoted or not.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


class Plan(NamedTuple):
    """What to do with each file: the options of `read`, and those of `fit_map`."""

    reading: dict[str, Any]
    window: int | None
    model: str | None
    kind: str | None
    pfa: float
    declared: dict[str, Any]  # looks and faults


def survey(
    files: list[str], output: Path, plan: Plan, jobs: int, scheduler: str | None
) -> list[Row]:
    """Write a CSV table with a row for each file, window and channel, and return the rows.

    Finished files are kept in a hidden folder beside `output` until the table is whole, and a
    later call with the same plan skips those that have not changed. The work goes to `jobs`
    processes, or to the workers of the Dask `scheduler` at that address.
    """
    progress = output.with_name(f".{output.name}.progress")
    progress.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(progress / "lock").acquire(blocking=False)
    except Timeout:
        raise OSError(f"another survey is writing {output}; wait for it, or name another") from None
    with lock:
        saved = {file: progress / f"{_fingerprint(file, plan)}.json" for file in files}
        done = {file: rows for file in saved if (rows := _saved_rows(saved[file]))}
        tasks = [(file, Path(file).resolve(), plan) for file in saved if file not in done]
        with closing(_on_dask(tasks, scheduler) if scheduler else _on_cores(tasks, jobs)) as ended:
            for file, rows in tqdm(ended, total=len(saved), initial=len(done), unit="file"):
                done[file] = rows
                if rows[0]["status"] != "error":  # a bad file may have been mended by next time
                    write_whole(saved[file], json.dumps(rows))
        table = [{"file": file, **row} for file in saved for row in done[file]]
        write_whole(output, _as_csv(table).encode(errors="backslashreplace"))
        # Windows keeps the lock's file while it is held.
        shutil.rmtree(progress, ignore_errors=True)
    return table


def is_survey_table(path: Path) -> bool:
    """Whether a file was written by `survey`, and so is no recording."""
    start = ",".join(FIRST_COLUMNS).encode()
    with path.open("rb") as stream:
        return stream.read(len(start)) == start


def _fingerprint(file: str, plan: Plan) -> str:
    """A name that changes with the file or with what is asked of it."""
    path = Path(file).resolve()
    try:
        state = path.stat().st_size, path.stat().st_mtime_ns
    except OSError:
        state = 0, 0
    # With nothing declared, the name is the one under which version 0.1 saved its progress.
    asked = {key: value for key, value in plan._asdict().items() if key != "declared" or value}
    return hashlib.sha256(json.dumps([str(path), state, asked]).encode()).hexdigest()[:32]


def _saved_rows(path: Path) -> list[Row]:
    try:
        rows = list(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):  # not reached, or lost with the machine's power
        return []
    # Version 0.1 rescaled IPIX cells, and one table must not mix its powers with true ones.
    return [] if any("mean power of 2" in row["notes"] for row in rows) else rows


def _on_cores(tasks: list[Task], jobs: int) -> Generator[tuple[str, list[Row]], None, None]:
    alone = jobs == 1 or len(tasks) < 2  # then the work is done here, and can draw its own bar
    run = Parallel(1 if alone else jobs, return_as="generator_unordered")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* tasks ", module="joblib")  # those that a stop cancels
        yield from run(delayed(_task)(task, alone) for task in tasks)


def _on_dask(tasks: list[Task], address: str) -> Generator[tuple[str, list[Row]], None, None]:
    """Use Dask's own client, since joblib works locally when a cluster has one thread."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise ValueError("--scheduler needs Dask: pip install distributed") from None
    with distributed.Client(address) as client:
        for future in distributed.as_completed(client.map(_task, tasks, pure=False)):
            try:
                yield future.result()
            except distributed.KilledWorker as error:
                raise BrokenExecutor from error


def _task(task: Task, alone: bool = False) -> tuple[str, list[Row]]:
    file, path, plan = task
    try:
        return file, _rows(path, plan, alone)
    except Exception as error:  # whatever stops one file must not stop a campaign
        cause = str(error).removeprefix(f"{path}: ") or type(error).__name__
        return file, [{"status": "error", "error": cause}]


def _rows(path: Path, plan: Plan, alone: bool) -> list[Row]:
    recording = read_settled(str(path), plan._asdict(), **plan.reading)
    x = recording.samples.reshape(len(recording.samples), -1)
    kind = plan.kind
    if kind is None and plan.model not in SIGNED:
        kind, *others = {named_kind(name, x) for name in recording.channels}
        if others:
            raise ValueError("its channels are named as different kinds; choose with --channels")
    kind = any_kind(x, kind, plan.model)  # for every batch, though some have no negative value
    # Channels are fitted together if they miss the same samples, which their windows close up over.
    batches: dict[object, list[int]] = {}
    for cell, column in enumerate(x.T):
        gaps = recording.missing and np.isnan(column).tobytes()
        batches.setdefault((cell * len(x) // _BATCH, gaps), []).append(cell)
    common = {"pfa": plan.pfa, "rate": recording.rate, "notes": "; ".join(recording.notes)}
    rows: dict[tuple[int, int], Row] = {}  # by window and channel
    # In a worker, even a hidden bar would leave a semaphore behind.
    groups = batches.values()
    for cells in tqdm(groups, "channels", unit="batch", leave=False, delay=2) if alone else groups:
        times: Indices | range = range(len(x))
        part = x[:, cells[0] : cells[-1] + 1]
        if recording.missing:
            times = np.flatnonzero(~np.isnan(part[:, 0]))
            part = x[:, cells][times]
        too_few = recording.missing and len(times) < FEWEST
        table = [_MISSING] * len(cells) if too_few else _fitted(part, times, plan, kind)
        for place, row in enumerate(table):
            cell = cells[place % len(cells)]
            rows[place // len(cells), cell] = {"channel": recording.channels[cell]} | common | row
    return [rows[place] for place in sorted(rows)]


def _fitted(x: Samples, times: Indices | range, plan: Plan, kind: str) -> list[Row]:
    """A row for each window and channel of x, whose samples were taken at `times`."""
    window = plan.window and min(plan.window, len(x))
    found = fit_map(x, window, law=plan.model, pfa=plan.pfa, kind=kind, **plan.declared)
    table = found.table().reset_index("start")
    table["start"] = [times[start] for start in table["start"]]
    common = {"kind": kind, "model": found.fit.model.name, "lowest_pfa": 0.0}
    return [common | row for row in table.to_dict("records")]


def _as_csv(rows: list[Row]) -> str:
    def cell(value: object) -> object:
        if isinstance(value, float):
            return "" if value != value else f"{value:z.6g}"
        return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value

    named = dict.fromkeys(name for row in rows for name in row)
    parameters = [name for name in named if name not in FIRST_COLUMNS + LAST_COLUMNS]
    writer = csv.DictWriter(text := io.StringIO(), [*FIRST_COLUMNS, *parameters, *LAST_COLUMNS])
    writer.writeheader()
    writer.writerows({name: cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()
