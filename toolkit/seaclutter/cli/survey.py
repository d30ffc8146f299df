"""Fit every channel and time window of many recordings into one table."""

import argparse
import glob
import signal
import sys
from pathlib import Path

from .options import READING, add_options, check_outputs, given, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``seaclutter survey``."""
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="recordings, folders of them, or patterns")
    add("-o", "--output", type=Path, required=True, metavar="TABLE.csv", help="the table to write")
    add("--window", type=int, metavar="N", help="samples in a window (default: the whole record)")
    where = parser.add_mutually_exclusive_group().add_argument
    where("-j", "--jobs", type=int, metavar="N", help="files at a time (default: one a core)")
    where("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers instead")
    add_options(parser, methods=False)
    parser.set_defaults(pfa=1e-4, jobs=-1)


def run(args: argparse.Namespace) -> int:
    """Write the table. A bad file gets a row that says why; the status is 1 if all are bad."""
    from concurrent.futures import BrokenExecutor

    from ..checks import FEWEST, require_choice, require_count
    from ..rivals.models import MODELS
    from .survey_table import Plan, is_survey_table, survey

    if not args.jobs or args.jobs < -1:
        raise ValueError("--jobs must be at least 1")
    if args.window is not None:
        require_count("--window", args.window, least=FEWEST)
    require_choice("--model", args.model or "pareto", MODELS)
    files = list(dict.fromkeys(file for name in args.files for file in _expanded(name)))
    if args.output.is_file() and is_survey_table(args.output):  # caught by *.csv on a second run
        files = [file for file in files if Path(file).resolve() != args.output.resolve()]
    if not files:
        raise ValueError(f"there are no files in {', '.join(args.files)}")
    check_outputs([args.output], map(Path, files))

    declared = given(args, ("looks", "faults"))
    plan = Plan(given(args, READING), args.window, args.model, args.kind, args.pfa, declared)
    # Unwind as Ctrl-C does, since by default the process would die and leave its workers.
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        rows = survey(files, args.output, plan, args.jobs, args.scheduler)
    except BrokenExecutor:
        raise OSError(
            "a worker was killed, perhaps for want of memory; "
            "run the command again, with fewer --jobs, to carry on"
        ) from None
    finally:
        signal.signal(signal.SIGTERM, before)
    bad = [row for row in rows if row["status"] == "error"]
    for row in bad:
        print(printable(f"{row['file']}: {row['error']}"), file=sys.stderr)
    if earlier := {row["file"] for row in rows if "threshold" in row and "outliers" not in row}:
        print(
            f"{len(earlier)} files were resumed with an earlier version's thresholds, in the rows "
            "where `outliers` is empty; run the command again to replace them",
            file=sys.stderr,
        )
    print(f"{len(files) - len(bad)} fitted, {len(bad)} failed; {len(rows)} rows in {args.output}")
    return int(len(bad) == len(files))


def _expanded(name: str) -> list[str]:
    """The files that an argument stands for, less the hidden ones in a folder.

    Windows' shells leave patterns to the program.
    """
    path = Path(name)
    if path.is_dir():
        files = (file for file in sorted(path.rglob("*")) if file.is_file())
        return [str(file) for file in files if "/." not in f"/{file.relative_to(path).as_posix()}"]
    return [name] if path.exists() else sorted(glob.glob(name, recursive=True)) or [name]  # noqa: PTH207
