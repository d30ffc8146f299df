"""Gathering the notebooks' saved verdicts into one Markdown page."""

import os
from collections.abc import Iterable
from pathlib import Path

from .execution import read_notebook, tagged
from .parameters import defaults
from .places import ARTICLE, FIGURES, MEASURED
from .verdicts import ANCHOR, OUTCOMES, as_text, read_verdicts

_RULES = """\
A claim is *reproduced* when all of its checks hold. One tried over a range of settings needs 90 %
of them, and is *partly* reproduced with half. It is *not testable* when the evidence cannot be had,
or when a control passes too. A claim that names a condition holds only under it.
The papers' own recordings are private or unidentified, so measured data are
other, public recordings. `make figures` writes this page.
"""


def verdict_page(figures: Path, notebooks: Path) -> str:
    """The page for the results under ``figures``, with links relative to that folder.

    Where a notebook also ran on whole recordings, that run takes the place of the stand-in's.
    """
    tables: dict[str, list[list[str]]] = {}
    for saved in sorted(figures.glob("*/*.verdicts.json")):
        folder, stem = saved.parent.name, saved.name.removesuffix(".verdicts.json")
        if folder == MEASURED:
            continue
        copy, measured = saved.with_name(f"{stem}.ipynb"), figures / MEASURED / saved.name
        notebook = copy if copy.is_file() else notebooks / folder / copy.name
        # Only a notebook that takes `data` runs there; anything else is a leftover.
        if measured.is_file() and notebook.is_file() and "data" in defaults(notebook):
            saved, notebook = measured, measured.with_name(copy.name)
        target = Path(os.path.relpath(notebook, figures)).as_posix()
        for number, verdict in enumerate(read_verdicts(saved), 1):
            ours = f"{verdict.grounds}; {verdict.ours}" if verdict.grounds else verdict.ours
            claim, *evidence = map(as_text, [verdict.claim, verdict.paper, ours, verdict.data])
            link = f"[{stem.partition('_')[0]}]({target}#{ANCHOR}{number})"
            row = [f"{claim} ({link})", f"**{verdict.outcome}**", *evidence]
            tables.setdefault(folder.capitalize(), []).append(row)

    counts = [
        [title, *(sum(f"**{outcome}**" in row for row in rows) for outcome in OUTCOMES)]
        for title, rows in tables.items()
    ]
    parts = [
        "# Verdicts\n",
        *([_findings()] if figures == FIGURES and ARTICLE.is_file() else []),
        _RULES,
        _table(["Notebooks", *map(str.capitalize, OUTCOMES)], counts),
    ]
    for title, rows in tables.items():
        parts += [f"## {title}\n", _table(["Claim", "Verdict", "Paper", "Here", "Data"], rows)]
    return "\n".join(parts)


def _findings() -> str:
    """The article's findings, a line each. They are of the committed results alone."""
    cells = tagged(read_notebook(ARTICLE), "finding")
    lines = [f"1. {cell.outputs[0].data['text/plain']}\n" for cell in cells]
    opening = "[The article](../notebooks/findings.ipynb)'s findings, on radar and then on sonar:"
    return f"{opening}\n\n{''.join(lines)}"


def _table(heads: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
