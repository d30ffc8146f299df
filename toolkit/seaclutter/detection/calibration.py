"""The multiplier that gives CFAR its design false-alarm rate on independent cells of a law."""

from functools import cache
from itertools import pairwise
from math import ceil
from numbers import Integral
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ..checks import require_choice
from ..fitting.samples import require_share
from ..law import Law
from ..numerics import Array

METHODS = ("ca", "os")
LEAST_PFA = 1e-10  # below this the calibration would need rarer events than float64 resolves

_BRACKETS = -50, 0, 4, 16, 400  # for ln T, tried in turn: a law's far ends are slow to evaluate

# A law is held as its values at these normal scores, which resolve both tails.
_SCORES = np.linspace(-7.5, 7.5, 301)
_TAILS, _WEIGHTS = special.ndtr(-_SCORES), special.softmax(-(_SCORES**2) / 2)
_EDGES = np.append(0, 1 - _TAILS[:-20])  # a running sum cannot resolve the last few


class Window(NamedTuple):
    """A window's cells on each side, its level's rank (None for the mean), and its last cell."""

    side: int
    rank: int | None
    reach: int


class Atoms(NamedTuple):
    """A discrete stand-in for the law of an intensity."""

    values: Array
    weights: Array


def multiplier(
    law: Law, pfa: float, *, method: str = "ca", reference: int = 32, rank: int | None = None
) -> float:
    """The factor T at which P(intensity > T · level) = `pfa`; the arguments are those of `cfar`.

    Examples
    --------
    >>> import seaclutter as sc
    >>> from seaclutter.detection.calibration import multiplier
    >>> print(f"{multiplier(sc.Rayleigh(), 1e-4):.1f} {32 * (1e-4 ** (-1 / 32) - 1):.1f}")
    10.7 10.7
    """
    return multipliers(law, pfa, cfar_windows(method, reference, 0, rank)[-1:])[0]


def cfar_windows(method: str, reference: int, guard: int, rank: int | None) -> list[Window]:
    """Windows of 1, 2, 4, … cells a side for the ends of a record, and last the full one."""
    require_choice("method", method, METHODS)
    if not isinstance(reference, Integral) or reference < 2 or reference % 2:
        raise ValueError(f"reference must be an even number of cells, not {reference}")
    if not isinstance(guard, Integral) or guard < 0:
        raise ValueError(f"guard must be a whole number of cells, not {guard}")
    if rank is not None and (method == "ca" or rank not in range(1, reference + 1)):
        raise ValueError(f'rank is from 1 to {reference}, for method="os"')
    if method == "os":
        rank = int(rank or 3 * reference // 4)
    full = int(reference) // 2
    sides = sorted({full, *(2**power for power in range(full.bit_length()))})
    return [Window(side, rank and ceil(rank * side / full), side + guard) for side in sides]


def require_design(law: Law, pfa: float) -> None:
    require_share("pfa", pfa)
    if pfa < LEAST_PFA:
        raise ValueError(f"pfa must be at least {LEAST_PFA}, not {pfa}")
    if not hasattr(law, "mean_power") or np.ndim(law.sf(1.0)) or np.isnan(law.sf(1.0)):
        raise ValueError("law must be one valid law of clutter amplitude, such as a fit's .model")


def multipliers(law: Law, pfa: float, windows: list[Window]) -> list[float]:
    """`multiplier` for each window; they share their partial sums."""
    require_design(law, pfa)

    def atoms(tails: Array) -> Atoms:
        with np.errstate(over="ignore"):
            return Atoms(np.clip(law.isf(tails) ** 2, 1e-290, 1e290), _WEIGHTS)

    @cache
    def total(count: int) -> Atoms:
        return _add(total(count // 2), total(count - count // 2)) if count > 1 else atoms(_TAILS)

    # The survival probability of an order statistic is a beta variable.
    return [
        _solve(law, pfa, atoms(special.betaincinv(2 * side - rank + 1, rank, _TAILS)))
        if rank
        else _solve(law, pfa, total(2 * side)) * 2 * side
        for side, rank, _ in windows
    ]


def _solve(law: Law, pfa: float, level: Atoms) -> float:
    def excess(log_factor: float) -> float:
        rate = law.sf(np.sqrt(level.values) * np.exp(log_factor / 2)) @ level.weights
        return float(np.log(rate / pfa + 1e-300))

    for low, high in pairwise(_BRACKETS):
        if excess(high) < 0:
            return float(np.exp(optimize.brentq(excess, low, high, xtol=1e-8)))
    raise ValueError(f"no multiplier gives pfa={pfa} in clutter as spiky as {law}")


def _add(one: Atoms, other: Atoms) -> Atoms:
    """The law of a sum: every pair of atoms, merged again by normal score."""
    sums = np.add.outer(one.values, other.values).ravel()
    order = sums.argsort(kind="stable")  # quicker on rows that are sorted already
    logs, weights = np.log(sums[order]), np.outer(one.weights, other.weights).ravel()[order]
    starts = np.unique(weights.cumsum().searchsorted(_EDGES))
    merged = np.add.reduceat(weights, starts)
    return Atoms(np.exp(np.add.reduceat(weights * logs, starts) / merged), merged / merged.sum())
