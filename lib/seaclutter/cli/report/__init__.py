"""Write a self-contained HTML report on a recording."""

import argparse
from pathlib import Path

from ..options import FITTING, READING, add_options, check_outputs, given, naming, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``seaclutter report``."""
    add = parser.add_argument
    add("file", metavar="FILE", help="the recording")
    add("-o", "--output", type=Path, metavar="PAGE.html", help="default: FILE's name, with .html")
    add(
        "--notebook",
        type=Path,
        nargs="?",
        const=True,
        metavar="FILE.ipynb",
        help="also keep the executed notebook (default: beside the page)",
    )
    add_options(parser)


def run(args: argparse.Namespace) -> int:
    """Run notebooks/report.ipynb on the file, and write the page once that has succeeded."""
    from ..analysis import read_settled

    file, reading, fitting = Path(args.file), given(args, READING), given(args, FITTING)
    # A bad file is refused here at once, without waiting for a kernel.
    read_settled(args.file, reading, **fitting)
    page = args.output or Path(file.name).with_suffix(".html")
    kept = page.with_suffix(".ipynb") if args.notebook is True else args.notebook
    outputs = [page, kept] if kept else [page]

    import nbformat

    from ...compendium.execution import NotebookError, execute
    from ...compendium.files import write_whole
    from ...compendium.places import NOTEBOOKS
    from .page import as_page

    template = NOTEBOOKS / "report.ipynb"
    check_outputs(outputs, [file, template])
    parameters = {"file": str(file.absolute()), "reading": reading, "fitting": fitting}
    parameters |= {"rates": [args.pfa]} if args.pfa else {}
    with naming(args.file):
        try:
            notebook = execute(template, parameters)
        except NotebookError as error:
            if error.kind not in ("ValueError", "SampleError"):
                raise
            raise ValueError(error.reason) from error
    texts = (
        as_page(notebook, f"{printable(file.name)}: seaclutter report"),
        nbformat.writes(notebook),
    )
    for path, text in zip(outputs, texts, strict=False):
        write_whole(path, text.encode(errors="replace"))
        print(printable(f"Wrote {path}"))
    return 0
