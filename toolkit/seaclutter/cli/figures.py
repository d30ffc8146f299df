"""Run the notebooks and save their figures, tables and verdicts."""

import argparse
import ast
import re
import sys
from contextlib import closing
from pathlib import Path

from ..compendium.places import ARTICLE, DATA, FIGURES, IN_CHECKOUT, NOTEBOOKS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``seaclutter figures``."""
    # Before Python 3.14, argparse takes a value such as -1e-3 for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help="a notebook (clutter/fig09) or a folder of them (clutter); default: all",
    )
    add("-o", "--output", type=Path, metavar="DIR", help="where results go (default: figures)")
    add("--data", type=Path, metavar="FOLDER", help="the studies' recordings (default: data)")
    add(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="change a parameter, as in -p seed 7 or -p shapes '[1, 2]'; needs -o",
    )
    add("--force", action="store_true", help="also run what has not changed")
    add(
        "--adopt",
        action="store_true",
        help="take the named notebooks' parameters cells for the paper's settings from now on",
    )
    add("-j", "--jobs", type=int, metavar="N", help="notebooks at a time (default: one a core)")


def run(args: argparse.Namespace) -> int:
    """Run the notebooks that have changed; return 1 if any failed."""
    import joblib
    from tqdm import tqdm

    from ..compendium import agreement, jobs, runner, stamps
    from ..compendium.downloads import downloads
    from ..compendium.execution import NotebookError
    from ..compendium.files import write_whole
    from ..compendium.parameters import defaults, paper_settings, takes_recordings
    from ..compendium.recordings import MissingRecordingError
    from ..compendium.verdict_page import verdict_page

    output = (args.output or FIGURES).resolve()
    in_place = IN_CHECKOUT and output == FIGURES
    if args.parameters and (in_place or not args.output):
        raise ValueError("results with changed parameters need a folder of their own: add -o DIR")
    if args.adopt and not args.names:
        raise ValueError("--adopt needs the names of the notebooks")
    if args.jobs is not None and args.jobs < 1:
        raise ValueError("--jobs must be at least 1")
    if output.exists() and not output.is_dir():
        raise ValueError(f"{args.output} is a file, not a folder")
    if args.data and not args.data.is_dir():
        raise ValueError(f"there is no data folder {args.data}")
    folder = args.data or DATA
    data = folder if any((folder / file).is_file() for file in downloads()) else None
    parameters = {name: _literal(text) for name, text in args.parameters}
    wanted = jobs.plan(
        jobs.discover(NOTEBOOKS, args.names), output, data, parameters, in_place=in_place
    )
    if args.adopt:
        for job in wanted:
            runner.adopt(job.notebook)
    stale = [job for job in wanted if args.force or not stamps.is_fresh(job)]
    committed = agreement.committed_results() if IN_CHECKOUT and not parameters else {}

    failed = 0
    unfinished = []
    with closing(runner.run_all(stale, args.jobs or joblib.cpu_count())) as ended:
        # The bar needs a terminal; the lines serve a log as well.
        for job, error in tqdm(ended, total=len(stale), unit="notebook", leave=False, disable=None):
            if error is None:
                tqdm.write(f"done     {job.name}")
                continue
            unfinished.append(job)
            if isinstance(error, NotebookError) and error.kind == MissingRecordingError.__name__:
                tqdm.write(f"skipped  {job.name}: {error.reason}")
            else:
                failed += 1
                tqdm.write(f"FAILED   {job.name}: {error}", file=sys.stderr)
    if in_place and stale and not failed and ARTICLE.is_file():  # it reads the others' results
        (article,) = jobs.plan([ARTICLE], output, in_place=True)
        runner.run(article)
    if any(output.glob("*/*.verdicts.json")):
        write_whole(output / "verdicts.md", verdict_page(output, NOTEBOOKS))
    for path in dict.fromkeys(job.notebook for job in wanted):
        if edited := [k for k, value in paper_settings(path).items() if value != defaults(path)[k]]:
            print(
                f"edited   {path.stem} gives no verdict, as it has another {', '.join(edited)} "
                "than the paper. To judge at these settings from now on, add --adopt."
            )
    ran = len(stale) - len(unfinished)
    print(f"{ran} run, {len(wanted) - len(stale)} up to date, {failed} failed; results in {output}")
    if data is None and any(takes_recordings(job.notebook) for job in wanted):
        print(
            "A study needs whole recordings, so it ran on simulated clutter: see `seaclutter data`."
        )
    found = {
        job.name: ["did not finish"] if job in unfinished else agreement.differences(job, committed)
        for job in wanted
        if committed and "output" in defaults(job.notebook)
    }
    if found:
        print(agreement.summary(found))
    return int(failed > 0)


def _literal(text: str) -> object:
    """A number, list, None or truth value as Python writes it; anything else is text."""
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError):
        return text
