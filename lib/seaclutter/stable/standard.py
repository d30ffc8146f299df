"""The stable law of unit scale and zero location (S1), on the whole line and for every alpha."""

import math
from functools import partial
from typing import Literal

import numpy as np
from scipy.special import log_ndtr

from ..numerics import Array
from .interpolation import interpolated
from .zolotarev import HalfLine

Quantity = Literal["density", "survival"]

# Zolotarev's integral loses 1e-16 / |alpha - 1| to rounding. Nearer to 1 than this we interpolate
# across the gap, in the S0 form, which is smooth there. Both errors are then about 1e-9.
GAP = 2e-6
# Below about this alpha the peak sharpens onto the S1 origin.
SHARP = 0.6


def drift(alpha: float, beta: float) -> float:
    """beta tan(pi alpha / 2): where the S0 origin, which is near the mode, lies in S1.

    It runs away as alpha nears 1, but at alpha = 1 the two forms agree.
    """
    return 0.0 if alpha in (1, 2) else beta / math.tan(math.pi / 2 * (1 - alpha))


def peak(alpha: float, beta: float) -> float:
    """Roughly where the density is highest."""
    return drift(alpha, beta) if alpha > SHARP else 0.0


def log_density(x: Array, alpha: float, beta: float) -> Array:
    """ln of the density at x, shape (n,)."""
    if alpha == 2:
        with np.errstate(over="ignore"):
            return -0.25 * x**2 - 0.5 * math.log(4 * math.pi)
    return _evaluate("density", x, alpha, beta)


def log_survival(x: Array, alpha: float, beta: float) -> Array:
    """ln P(X > x) at x, shape (n,), with relative accuracy on the left, where it is near 0, too."""
    if alpha == 2:
        return log_ndtr(-x / math.sqrt(2))
    result = np.empty_like(x)
    left = x < drift(alpha, beta)
    result[~left] = _evaluate("survival", x[~left], alpha, beta)
    result[left] = np.log1p(-np.exp(_evaluate("survival", -x[left], alpha, -beta)))
    return result


def _evaluate(quantity: Quantity, x: Array, alpha: float, beta: float) -> Array:
    result = np.where(np.isnan(x), np.nan, -np.inf)
    inside = np.isfinite(x)
    if alpha < 1 and abs(beta) == 1:  # the law lives on a half-line
        inside &= beta * x > 0
    direct = partial(_across_one if abs(alpha - 1) < GAP else _both_sides, quantity, alpha, beta)
    result[inside] = interpolated(direct, x[inside], peak(alpha, beta))
    return result


def _both_sides(quantity: Quantity, alpha: float, beta: float, x: Array) -> Array:
    result = np.empty_like(x)
    for sign, side in ((1, x > 0), (-1, x <= 0)):
        if side.any():
            half = HalfLine(alpha, sign * beta)
            tail = half.log_above if sign > 0 else half.log_below
            function = half.log_density if quantity == "density" else tail
            result[side] = function(sign * x[side])
    return result


def _across_one(quantity: Quantity, alpha: float, beta: float, x: Array) -> Array:
    centred = x - drift(alpha, beta)
    below, above = (
        _both_sides(quantity, edge, beta, centred + drift(edge, beta))
        for edge in (1 - GAP, 1 + GAP)
    )
    share = 0.5 + (alpha - 1) / (2 * GAP)
    return (1 - share) * below + share * above
