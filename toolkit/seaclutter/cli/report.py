"""Write a self-contained HTML report on a recording."""

import argparse
from html import escape
from pathlib import Path

from .options import FITTING, READING, add_options, check_outputs, given, naming, printable

_STYLE = """
:root { color-scheme: light dark; --rule: #8884; --faint: #8881; }
body { font: 16px/1.45 system-ui, sans-serif; margin: 0; }
main { max-width: 50rem; margin: 0 auto; padding: 0.5rem 1rem 4rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin: 0.5rem 0; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid var(--rule); }
dl { padding: 0.1rem 0.8rem 0.8rem; border-left: 4px solid #0072b2; background: var(--faint); }
dt { margin-top: 0.7rem; font-size: 0.9rem; opacity: 0.75; }
dd { margin: 0; }
code { display: inline-block; }
.output_area:has(img) { display: inline-block; max-width: 100%; vertical-align: top; }
img { max-width: 100%; height: auto; }
table { border-collapse: collapse; margin: 0.8rem 0; font-size: 0.9rem; }
table.dataframe, th { overflow-wrap: normal; }
th, td { padding: 0.25rem 0.6rem; text-align: right; border-bottom: 1px solid var(--rule); }
td { font-variant-numeric: tabular-nums; vertical-align: top; }
tbody th { text-align: left; vertical-align: top; max-width: 9rem; overflow-wrap: break-word; }
@media (max-width: 30rem) { table { font-size: 0.8rem; } th, td { padding: 0.25rem 0.3rem; } }
@media (prefers-color-scheme: dark) { img { filter: invert(0.93) hue-rotate(180deg); } }
"""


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
    import nbformat
    from nbconvert import HTMLExporter

    from ..compendium.execution import NotebookError, execute
    from ..compendium.files import write_whole
    from ..compendium.places import NOTEBOOKS

    file = Path(args.file)
    template = NOTEBOOKS / "report.ipynb"
    page = args.output or Path(file.name).with_suffix(".html")
    kept = page.with_suffix(".ipynb") if args.notebook is True else args.notebook
    outputs = [page, kept] if kept else [page]
    check_outputs(outputs, [file, template])

    path = str(file.absolute())  # the kernel has a folder of its own
    parameters = {"file": path, "reading": given(args, READING), "fitting": given(args, FITTING)}
    parameters |= {"rates": args.pfa} if args.pfa else {}
    with naming(args.file):
        try:
            notebook = execute(template, parameters | {"from_command": True}, recorded=parameters)
        except NotebookError as error:
            if error.kind == "MemoryError":
                raise MemoryError from error
            if error.kind not in ("Refused", "ValueError", "SampleError"):
                raise
            raise ValueError(error.reason.removeprefix(f"{path}: ")) from error
    exporter = HTMLExporter(  # type: ignore[no-untyped-call]
        template_name="basic",
        exclude_input=True,
        exclude_output_prompt=True,
        exclude_input_prompt=True,
        exclude_anchor_links=True,
    )
    body, _ = exporter.from_notebook_node(notebook)
    texts = _page(f"{printable(file.name)}: seaclutter report", body), nbformat.writes(notebook)
    for output, text in zip(outputs, texts, strict=False):
        write_whole(output, text.encode(errors="replace"))
        print(printable(f"Wrote {output}"))
    return 0


def _page(title: str, body: str) -> str:
    """One HTML page, with no script or outside link."""
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n"
        f"<main>\n{body}\n</main>\n</html>\n"
    )
