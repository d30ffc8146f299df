"""The verdict on one claim of a paper, with its evidence."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

OUTCOMES = ("reproduced", "partly", "not reproduced", "not testable")
WITHHELD = "no verdict"
ANCHOR = "verdict-"
"""With 1, 2, ..., the HTML id of a notebook's first, second, ... verdict."""


def judge(
    holds: ArrayLike | None, over: str = "", control: ArrayLike | None = None
) -> tuple[str, str]:
    """The outcome of a claim's checks, and where it holds; see `Results.verdict`.

    Examples
    --------
    >>> from seaclutter.compendium.verdicts import judge
    >>> judge([True, False])
    ('not reproduced', '')
    >>> judge([True, True, False], over="records")
    ('partly', '2 of 3 (67%) records')
    """
    if holds is None:
        return "not testable", ""
    checks = _checks("holds", holds)
    by_control = False if control is None else _checks("control", control)
    settings = len(checks) if over else 1
    passed = checks.reshape(settings, -1).all(axis=1)
    passed_by_both = (checks & by_control).reshape(settings, -1).all(axis=1)
    counted = np.extract(~passed_by_both, passed)
    if not counted.size:
        return "not testable", "a control too, so the check shows nothing"
    share = counted.mean()
    where = f"{counted.sum()} of {counted.size} ({share:.0%}) {over}" if over else ""
    if counted.size < settings:
        where += f", leaving out {settings - counted.size} where a control passes too"
    return "reproduced" if share >= 0.9 else "partly" if share >= 0.5 else "not reproduced", where


def _checks(name: str, values: ArrayLike) -> NDArray[np.bool]:
    checks = np.atleast_1d(values)
    if checks.dtype != bool or checks.size == 0:
        raise ValueError(f"{name} must be True, False, several of those, or None")
    return checks


@dataclass(frozen=True)
class Verdict:
    """A claim, the paper's number, ours with its spread, and the data that ours rests on.

    ``holds_in`` is the share of a range of settings. ``changed`` names the settings that are not
    the paper's, for which the outcome is `WITHHELD`.
    """

    claim: str
    outcome: str
    paper: str
    ours: str
    data: str
    timed: bool = False
    holds_in: str = ""
    changed: str = ""

    @property
    def grounds(self) -> str:
        """Why the outcome is what it is, if the numbers alone do not say."""
        if self.changed:
            return f"The settings differ from the paper's: {self.changed}"
        return f"Holds in {self.holds_in}" if self.holds_in else ""

    def markdown(self) -> str:
        """The verdict as a notebook shows it."""
        claim = f"The claim: {self.claim}" if self.changed else self.claim
        heading = f"**{self.outcome.capitalize()}.** {as_text(claim)}\n"
        grounds = [f"{self.grounds}."] if self.grounds else []
        points = [*grounds, f"Paper: {self.paper}", f"Here: {self.ours}", f"Data: {self.data}"]
        return "\n- ".join([heading, *map(as_text, points)])


def read_verdicts(path: Path) -> list[Verdict]:
    """Load a ``<stem>.verdicts.json``."""
    return [Verdict(**fields) for fields in json.loads(path.read_bytes())]


def as_text(words: str) -> str:
    r"""Escape what Markdown would read as markup, also inside a table.

    Examples
    --------
    >>> from seaclutter.compendium.verdicts import as_text
    >>> print(as_text("|a| < 2*b"))
    \|a\| \< 2\*b
    """
    return re.sub(r"([\\`*|<$\[])", r"\\\1", " ".join(words.split()))
