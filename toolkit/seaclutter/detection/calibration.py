"""The multiplier that gives CFAR its design false-alarm rate on independent cells of a law."""

from functools import cache
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ..checks import require_choice, require_count
from ..law import Law
from ..numerics import Array

METHODS = ("ca", "os")
LEAST_PFA = 1e-10  # below this the calibration would need rarer events than float64 resolves

_BRACKETS = -50, 0, 4, 16, 400  # for ln T, tried in turn: a law's far ends are slow to evaluate

# A law is held as its values at these normal scores. False alarms come where a window's level is
# low, so that tail is followed further.
_SCORES = np.linspace(-7.5, 4.5, 241)
_TAILS = special.ndtr(-_SCORES)
_WEIGHTS = special.softmax(-(_SCORES**2) / 2)


class Window(NamedTuple):
    """A window's cells on each side, its level's rank (None for the mean), and its last cell."""

    side: int
    rank: int | None
    reach: int


def cfar_windows(method: str, reference: int, guard: int, rank: int | None) -> list[Window]:
    """Windows of 1, 2, 4, … cells a side for the ends of a record, and last the full one."""
    require_choice("method", method, METHODS)
    require_count("reference", reference)
    if reference % 2:
        raise ValueError(f"reference must be an even number of cells, not {reference}")
    require_count("guard", guard, least=0)
    if rank is not None and (method == "ca" or rank not in range(1, reference + 1)):
        raise ValueError(f'rank is from 1 to {reference}, for method="os"')
    if method == "os":
        rank = int(rank or 3 * reference // 4)
    full = int(reference) // 2
    sides = sorted({full, *(2**power for power in range(full.bit_length()))})
    return [Window(side, rank and ceil(rank * side / full), side + guard) for side in sides]


def require_design(law: Law, pfa: float) -> None:
    if pfa < LEAST_PFA:
        raise ValueError(f"pfa must be at least {LEAST_PFA}, not {pfa}")
    if not hasattr(law, "mean_power") or np.ndim(law.sf(1.0)) or np.isnan(law.sf(1.0)):
        raise ValueError("law must be one valid law of clutter amplitude, such as a fit's .model")


def level_laws(law: Law, windows: list[Window]) -> list[Array]:
    """The law of each window's level, as its values at `_SCORES`."""

    def intensity(tails: Array) -> Array:
        return np.clip(law.isf(tails), 1e-145, 1e145) ** 2

    @cache
    def total(count: int) -> Array:
        if count == 1:
            return intensity(_TAILS)
        sums = np.add.outer(total(count // 2), total(count - count // 2))
        weights = np.outer(_WEIGHTS, _WEIGHTS)
        return np.quantile(sums, special.ndtr(_SCORES), weights=weights, method="inverted_cdf")

    # The survival probability of an order statistic is a beta variable.
    return [
        intensity(special.betaincinv(2 * side - rank + 1, rank, _TAILS))
        if rank
        else total(2 * side) / (2 * side)
        for side, rank, _ in windows
    ]


def multiplier(law: Law, pfa: float, level: Array) -> float:
    """The factor T at which P(intensity > T · level) = `pfa`, for one of the `level_laws`.

    Examples
    --------
    >>> import seaclutter as sc
    >>> from seaclutter.detection.calibration import Window, level_laws, multiplier
    >>> (mean_of_32,) = level_laws(sc.Rayleigh(), [Window(16, None, 18)])
    >>> print(f"{multiplier(sc.Rayleigh(), 1e-4, mean_of_32):.1f}")
    10.7
    >>> print(f"{32 * (1e-4 ** (-1 / 32) - 1):.1f}")
    10.7
    """

    def excess(log_factor: float) -> float:
        rate = law.sf(np.sqrt(level) * np.exp(log_factor / 2)) @ _WEIGHTS
        return float(np.log(rate / pfa + 1e-300))

    for low, high in pairwise(_BRACKETS):
        if excess(high) < 0:
            return float(np.exp(optimize.brentq(excess, low, high, xtol=1e-5)))
    raise ValueError(f"no multiplier gives pfa={pfa} in clutter as spiky as {law}")
