"""Fitting many files into one table, in parallel, so that an interrupted run can be resumed."""

import csv
import hashlib
import io
import json
import re
import shutil
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from joblib import Parallel, delayed
from tqdm import tqdm

from ..checks import FEWEST
from ..compendium.files import write_whole
from ..detection.maps import fit_map
from ..numerics import Samples
from ..rivals.models import SIGNED, any_kind
from .analysis import named_kind, read_settled

Row = dict[str, object]
Task = tuple[str, Path, "Plan"]  # a file as it was named, where it is, and what to do with it
_BATCH = 2**21  # samples fitted between two steps of the progress bar
FIRST_COLUMNS = ("file", "channel", "start", "n", "kind", "model", "status")
LAST_COLUMNS = (
    *("mean_power", "pfa", "threshold", "basis", "lowest_pfa", "outliers"),
    *("rate", "notes", "error"),
)
# A spreadsheet may start a new cell at a semicolon, a tab or a line end, quoted or not.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


@dataclass(frozen=True)
class Plan:
    """What to do with each file: the options of `read`, and those of `fit_map`."""

    reading: dict[str, object] = field(default_factory=dict)
    window: int | None = None
    model: str | None = None
    kind: str | None = None
    pfa: float = 1e-4
    declared: dict[str, Any] = field(default_factory=dict)  # looks and faults


def survey(
    files: Sequence[str], output: Path, plan: Plan, jobs: int = -1, scheduler: str | None = None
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
    asked = {key: value for key, value in asdict(plan).items() if key != "declared" or value}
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
    recording = read_settled(str(path), plan.reading, model=plan.model, kind=plan.kind)
    x = recording.samples.reshape(len(recording.samples), -1)
    kind = plan.kind
    if kind is None and plan.model not in SIGNED:
        kind, *others = {named_kind(name, x) for name in recording.channels}
        if others:
            raise ValueError("its channels are named as different kinds; choose with --channels")
    if kind is None and plan.model is None and any_kind(x, None) == "signed":
        kind = "signed"  # for every batch of channels, though some have no negative value
    common = {"pfa": plan.pfa, "rate": recording.rate, "notes": "; ".join(recording.notes)}
    rows = []
    batch = max(_BATCH // len(x), 1)
    firsts = range(0, x.shape[1], batch)
    for first in tqdm(firsts, "channels", unit="batch", leave=False, delay=2) if alone else firsts:
        part = x[:, first : first + batch]
        for window, cell, row in _fitted(part, recording.missing > 0, plan, kind):
            channel = recording.channels[first + cell]
            rows.append((window, first + cell, {"channel": channel, **common, **row}))
    return [row for *_, row in sorted(rows, key=lambda entry: entry[:2])]


def _fitted(
    x: Samples, missing: bool, plan: Plan, kind: str | None
) -> Iterator[tuple[int, int, Row]]:
    """Yield each window's number, cell and row. Windows close up over missing samples."""
    present = ~np.isnan(x) if missing else None
    alike: dict[bytes, list[int]] = {}
    for cell in range(x.shape[1]):
        alike.setdefault(b"" if present is None else present[:, cell].tobytes(), []).append(cell)
    for cells in alike.values():
        times = range(len(x)) if present is None else np.flatnonzero(present[:, cells[0]])
        if missing and len(times) < FEWEST:
            yield from ((0, cell, {"start": 0, "n": 0, "status": "missing"}) for cell in cells)
            continue
        window = plan.window and min(plan.window, len(times))
        samples = x[:, cells][times] if missing else x
        found = fit_map(samples, window, law=plan.model, pfa=plan.pfa, kind=kind, **plan.declared)
        common = {"kind": found.kind, "model": found.fit.model.name, "lowest_pfa": 0.0}
        for place, row in enumerate(found.table().reset_index().to_dict("records")):
            row["start"] = int(times[row["start"]])
            cell = cells[row.pop("cell")]
            yield place // len(cells), cell, common | {str(name): row[name] for name in row}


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
