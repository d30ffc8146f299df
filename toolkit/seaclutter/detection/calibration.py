"""The level that gives a detector its design false-alarm rate, from a law or from samples."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ..checks import require_choice
from ..fitting.pareto import fit_pareto
from ..fitting.samples import require_share
from ..law import Law
from ..numerics import Array

METHODS = ("ca", "os")
TESTABLE = 10  # false alarms due in a record; with fewer, it cannot test a level
LEAST_PFA = 1e-10  # below this the calibration would need rarer events than float64 resolves

# A law is held as its values at these normal scores, which resolve both tails.
_SCORES = np.linspace(-7.5, 7.5, 301)
_TAILS, _WEIGHTS = special.ndtr(-_SCORES), special.softmax(-(_SCORES**2) / 2)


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
    require_design(law, pfa)
    return solve_multiplier(
        law, pfa, level_law(law, reference, checked_rank(method, reference, rank), {})
    )


def require_design(law: Law, pfa: float) -> None:
    require_share("pfa", pfa)
    if pfa < LEAST_PFA:
        raise ValueError(f"pfa must be at least {LEAST_PFA}, not {pfa}")
    if not hasattr(law, "mean_power") or np.ndim(law.sf(1.0)) or np.isnan(law.sf(1.0)):
        raise ValueError("law must be one valid law of clutter amplitude, such as a fit's .model")


def checked_rank(method: str, reference: int, rank: int | None) -> int | None:
    """The order statistic's rank, or None for the mean."""
    require_choice("method", method, METHODS)
    if not isinstance(reference, int | np.integer) or reference < 2 or reference % 2:
        raise ValueError(f"reference must be an even number of cells, not {reference}")
    if rank is None:
        return None if method == "ca" else 3 * reference // 4
    if method == "ca" or rank not in range(1, reference + 1):
        raise ValueError(f'rank is from 1 to {reference}, for method="os"')
    return int(rank)


def level_law(law: Law, reference: int, rank: int | None, sums: dict[int, Atoms]) -> Atoms:
    """The law of the reference cells' level. `sums` keeps partial sums for the next window."""
    if rank is not None:  # the survival probability of an order statistic is a beta variable
        return atoms(law, special.betaincinv(reference - rank + 1, rank, _TAILS))

    def total(count: int) -> Atoms:
        if count not in sums:
            half = count // 2
            sums[count] = _add(total(half), total(count - half)) if half else atoms(law)
        return sums[count]

    return Atoms(total(reference).values / reference, total(reference).weights)


def solve_multiplier(law: Law, pfa: float, level: Atoms) -> float:
    amplitudes = np.sqrt(level.values)

    @cache
    def excess(log_factor: float) -> float:
        rate = law.sf(amplitudes * np.exp(log_factor / 2)) @ level.weights
        return float(np.log(rate + 1e-300) - np.log(pfa))

    # Search outwards from Rayleigh clutter's factor: a law's far ends are slow to evaluate.
    low = high = np.log(-np.log(pfa))
    for step in 2.0 ** np.arange(9):
        if excess(high) > 0:
            low, high = high, high + step
        elif excess(low) < 0:
            low, high = low - step, low
        else:
            return float(np.exp(optimize.brentq(excess, low, high, xtol=1e-8)))
    raise ValueError(f"no multiplier gives pfa={pfa} in clutter as spiky as {law}")


def sampled_level(values: Array, pfa: float) -> float:
    """The level that a share `pfa` of a detector's outputs on clutter exceed.

    Where fewer than 100 would, it comes from a generalized Pareto law fitted to the greatest few.
    """
    n = len(values)
    if n * pfa >= 100 or pfa > 0.1:
        rank = n - 1 - min(round(n * pfa), n - 1)
        return float(np.partition(values, rank)[rank])
    depth = int(min(max(4 * np.sqrt(n), 5 * n * pfa), n / 2))
    top = np.partition(values, n - depth - 1)[-depth - 1 :]
    excess = top[top > top[0]] - top[0]
    if len(np.unique(excess)) < 8:
        raise ValueError("the clutter takes too few distinct values to calibrate on")
    tail = fit_pareto(excess, kind="intensity", looks=1, faults="none").model
    return float(top[0] + tail.isf(min(pfa * n / len(excess), 1)) ** 2)


def atoms(law: Law, tails: Array = _TAILS) -> Atoms:
    """The intensities that `law` exceeds with probabilities `tails`, one to each normal score."""
    with np.errstate(over="ignore"):
        return Atoms(np.clip(law.isf(tails) ** 2, 1e-290, 1e290), _WEIGHTS)


def _add(one: Atoms, other: Atoms) -> Atoms:
    """The law of a sum: every pair of atoms, merged again by normal score."""
    sums = np.add.outer(one.values, other.values).ravel()
    order = sums.argsort()
    logs, weights = np.log(sums[order]), np.outer(one.weights, other.weights).ravel()[order]
    starts = np.unique(weights.cumsum().searchsorted(special.ndtr(_SCORES[:-20])))
    starts = np.union1d(0, starts[starts < len(sums)])
    merged = np.add.reduceat(weights, starts)
    return Atoms(np.exp(np.add.reduceat(weights * logs, starts) / merged), merged / merged.sum())
