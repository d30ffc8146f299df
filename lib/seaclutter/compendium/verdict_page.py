"""Gathering the notebooks' saved verdicts into one Markdown page."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .jobs import MEASURED
from .verdicts import OUTCOMES, Verdict, as_text

_OPENING = """\
# Verdicts

Every claim that the notebooks test, with the paper's number and ours. A claim is split into
tests that the notebook computes: it is *reproduced* when all hold, *partly* when some do, and
*not reproduced* when none does. It is *not testable* when the evidence cannot be had.

The papers' own recordings are private or unidentified, so claims about measured data are tried
on other public recordings, and never confirmed by a simulated stand-in.

`make figures` writes this page from the notebooks' results.
"""


def read_verdicts(path: Path) -> list[Verdict]:
    """Load a ``<stem>.verdicts.json``."""
    return [Verdict(**fields) for fields in json.loads(path.read_bytes())]


def verdict_page(figures: Path, notebooks: Path) -> str:
    """The page for the results under ``figures``, with links relative to that folder.

    Where a notebook also ran on measured recordings, that run takes the place of the stand-in's.
    A verdict that is the same in both runs rests on no recording, and is not marked as measured.
    """
    rows: dict[str, list[tuple[Verdict, str]]] = defaultdict(list)
    for saved in sorted(figures.glob("*/*.verdicts.json")):
        folder, stem = saved.parent.name, saved.name.removesuffix(".verdicts.json")
        if folder == MEASURED:
            continue
        measured = figures / MEASURED / saved.name
        best = measured if measured.is_file() else saved
        copy = best.with_name(f"{stem}.ipynb")
        notebook = copy if copy.is_file() else notebooks / folder / copy.name
        link = f"[{stem.partition('_')[0]}]({Path(os.path.relpath(notebook, figures)).as_posix()})"
        without_recordings = read_verdicts(saved)
        for verdict in read_verdicts(best):
            origin = "" if verdict in without_recordings else "Measured: "
            rows[folder.capitalize()].append((replace(verdict, data=origin + verdict.data), link))

    counts = {title: Counter(verdict.outcome for verdict, _ in rows[title]) for title in rows}
    parts = [
        _OPENING,
        _table(
            ["Notebooks", *(outcome.capitalize() for outcome in OUTCOMES)],
            ([title, *(str(count[o]) for o in OUTCOMES)] for title, count in counts.items()),
        ),
    ]
    for title, verdicts in rows.items():
        parts.append(f"## {title}\n")
        heads = ["Claim", "Verdict", "Paper", "Here", "Data"]
        parts.append(_table(heads, (_cells(*row) for row in verdicts)))
    return "\n".join(parts)


def _cells(verdict: Verdict, link: str) -> list[str]:
    claim, *evidence = map(as_text, [verdict.claim, verdict.paper, verdict.ours, verdict.data])
    return [f"{claim} ({link})", f"**{verdict.outcome}**", *evidence]


def _table(heads: list[str], rows: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [heads, ["---"] * len(heads), *rows])
