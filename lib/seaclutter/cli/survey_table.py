"""Fitting many files into one table, in parallel, so that an interrupted run can be resumed."""

import csv
import hashlib
import io
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm

from ..compendium.files import write_whole
from ..detection.maps import fit_map
from ..rivals.waveforms import SIGNED_LAWS
from .analysis import named_kind, read_settled

Row = dict[str, Any]
FIRST_COLUMNS = ("file", "channel", "start", "n", "kind", "model", "status")
LAST_COLUMNS = ("mean_power", "pfa", "threshold", "basis", "rate", "notes", "error")
# A spreadsheet may start a new cell at a semicolon, a tab or a line end, quoted or not.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


@dataclass(frozen=True)
class Plan:
    """What to do with each file: the options of `read`, and those of `fit_map`."""

    reading: dict[str, Any] = field(default_factory=dict)
    window: int | None = None
    model: str | None = None
    kind: str | None = None
    pfa: float = 1e-4


def survey(files: Sequence[str], output: Path, plan: Plan, jobs: int = -1) -> list[Row]:
    """Write a CSV table with a row for each file, window and channel, and return the rows.

    Finished files are kept in a hidden folder beside `output` until the table is whole, and a
    later call with the same plan skips those that have not changed. The work goes to joblib's
    current backend.
    """
    progress = output.with_name(f".{output.name}.progress")
    progress.mkdir(parents=True, exist_ok=True)
    saved = {file: progress / f"{_fingerprint(file, plan)}.json" for file in files}
    done = {file: rows for file in saved if (rows := _saved_rows(saved[file]))}
    tasks = (delayed(_task)(file, Path(file).resolve(), plan) for file in saved if file not in done)
    ended = Parallel(jobs, return_as="generator_unordered")(list(tasks))
    for file, rows in tqdm(ended, total=len(saved), initial=len(done), unit="file"):
        done[file] = rows
        if rows[0]["status"] != "error":  # a file that failed may have been mended by next time
            write_whole(saved[file], json.dumps(rows))
    table = [{"file": file, **row} for file in saved for row in done[file]]
    write_whole(output, _as_csv(table).encode(errors="backslashreplace"))
    shutil.rmtree(progress)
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
    return hashlib.sha256(json.dumps([str(path), state, asdict(plan)]).encode()).hexdigest()[:32]


def _saved_rows(path: Path) -> list[Row]:
    try:
        return list(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):  # not reached, or lost with the machine's power
        return []


def _task(file: str, path: Path, plan: Plan) -> tuple[str, list[Row]]:
    try:
        return file, list(_rows(path, plan))
    except Exception as error:  # whatever stops one file must not stop a campaign
        cause = str(error).removeprefix(f"{path}: ") or type(error).__name__
        return file, [{"status": "error", "error": cause}]


def _rows(path: Path, plan: Plan) -> Iterator[Row]:
    recording = read_settled(str(path), plan.reading, model=plan.model, kind=plan.kind)
    x, kind = recording.samples, plan.kind
    if kind is None and plan.model not in SIGNED_LAWS:
        kind, *others = {named_kind(name, x) for name in recording.channels}
        if others:
            raise ValueError("its channels are named as different kinds; choose with --channels")
    window = plan.window and min(plan.window, len(x))
    found = fit_map(x, window, law=plan.model, pfa=plan.pfa, kind=kind)
    common = {"kind": found.kind, "model": found.fit.model.name, "pfa": plan.pfa}
    common |= {"rate": recording.rate, "notes": "; ".join(recording.notes)}
    for row in found.table().reset_index().to_dict("records"):
        yield {"channel": recording.channels[row.pop("cell")], **common, **row}  # type: ignore[dict-item]


def _as_csv(rows: list[Row]) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return "" if value != value else f"{value:z.6g}"
        return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value

    named = dict.fromkeys(name for row in rows for name in row)
    parameters = [name for name in named if name not in FIRST_COLUMNS + LAST_COLUMNS]
    writer = csv.DictWriter(text := io.StringIO(), [*FIRST_COLUMNS, *parameters, *LAST_COLUMNS])
    writer.writeheader()
    writer.writerows({name: cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()
