"""The verdict on one claim of a paper, with its evidence."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

OUTCOMES = ("reproduced", "partly", "not reproduced", "not testable")


def outcome_of(holds: ArrayLike | None) -> str:
    """Turn the tests of a claim into a verdict: all hold, some, none, or there is no test.

    Examples
    --------
    >>> [outcome_of(holds) for holds in (True, [True, False], [False, False], None)]
    ['reproduced', 'partly', 'not reproduced', 'not testable']
    """
    if holds is None:
        return "not testable"
    tests = np.asarray(holds)
    if tests.dtype != bool or tests.size == 0:
        raise ValueError("holds must be True, False, several of those, or None")
    return "reproduced" if tests.all() else "partly" if tests.any() else "not reproduced"


@dataclass(frozen=True)
class Verdict:
    """A claim, the paper's number, ours with its spread, and the data that ours rests on."""

    claim: str
    outcome: str
    paper: str
    ours: str
    data: str
    timed: bool = False

    def markdown(self) -> str:
        """The verdict as a notebook shows it."""
        claim, paper, ours, data = map(as_text, [self.claim, self.paper, self.ours, self.data])
        heading = f"**{self.outcome.capitalize()}.** {claim}"
        return f"{heading}\n\n- Paper: {paper}\n- Here: {ours}\n- Data: {data}"


def as_text(words: str) -> str:
    r"""Escape what Markdown would read as markup, also inside a table.

    Examples
    --------
    >>> print(as_text("|a| < 2*b"))
    \|a\| \< 2\*b
    """
    return re.sub(r"([\\`*|<$\[])", r"\\\1", " ".join(words.split()))
