"""The types of arrays, and functions that keep the digits which the plain formula loses."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

Array = NDArray[np.float64]
Complex = NDArray[np.complex128]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Samples = NDArray[Any]
"""Numbers of whatever type they were recorded in: whole, real or complex."""

LOG_RARE = -5.0  # below this ln p, 1 - p has lost two of p's digits
_STIRLING_FROM = 20  # from this argument on, four terms of Stirling's series are exact


def log_complement(log_p: Array) -> Array:
    """ln(1 - p) from ln p, with all its digits at both ends."""
    with np.errstate(divide="ignore"):
        plain = np.log(0.0 - np.expm1(log_p))
    return redone(plain, log_p < LOG_RARE, lambda rare: np.log1p(-np.exp(rare)), log_p)[()]


def redone(
    values: Array, where: ArrayLike, function: Callable[..., Array], *arguments: ArrayLike
) -> Array:
    """`values`, with `function(*arguments)` in the few places where it is the more accurate."""
    # Not the `where` of a ufunc, with which those of scipy.special corrupt memory.
    values = np.asarray(values)
    if np.count_nonzero(where):
        chosen = np.broadcast_to(where, values.shape)
        values[chosen] = function(*(np.broadcast_to(v, chosen.shape)[chosen] for v in arguments))
    return values


def log_rising(tail: Array, m: Array | float) -> Array:
    """ln[Γ(a + m) / (Γ(a) a^m)] for a = 1/tail, smooth to the last digits as it goes to 0."""

    def stirling(t: Array) -> Array:
        return t * (1 / 12 - t**2 * (1 / 360 - t**2 * (1 / 1260 - t**2 / 1680)))

    a = 1 / tail
    far = (a + m - 0.5) * np.log1p(m * tail) - m + stirling(tail / (1 + m * tail)) - stirling(tail)
    return np.where(a > _STIRLING_FROM, far, gammaln(a + m) - gammaln(a) - m * np.log(a))
