"""The stable law of unit scale and zero location (S1), on the whole line and for every alpha."""

import math
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from ..law import Array
from ..newton import find_roots
from .interpolation import interpolated
from .zolotarev import HalfLine

Quantity = Literal["density", "survival"]

# Zolotarev's integral loses 1e-16 / |alpha - 1| to rounding. Nearer to 1 than this we interpolate
# across the gap, in the S0 form, which is smooth there. Both errors are then about 1e-9.
GAP = 2e-6
# Below about this alpha the peak sharpens onto the S1 origin.
SHARP = 0.6
_GRID = np.sinh(np.linspace(-3, 7.25, 42))  # asinh x, from left of any median to 1e305


def drift(alpha: float, beta: float) -> float:
    """beta tan(pi alpha / 2): where the S0 origin, which is near the mode, lies in S1.

    It runs away as alpha nears 1, but at alpha = 1 the two forms agree.
    """
    return 0.0 if alpha in (1, 2) else beta / math.tan(math.pi / 2 * (1 - alpha))


def log_density(x: Array, alpha: float, beta: float) -> Array:
    """ln of the density at x, shape (n,)."""
    if alpha == 2:
        with np.errstate(over="ignore"):
            return -0.25 * x**2 - 0.5 * math.log(4 * math.pi)
    return _evaluate("density", x, alpha, beta)


def log_survival(x: Array, alpha: float, beta: float) -> Array:
    """ln P(X > x) at x, shape (n,), with relative accuracy on the left, where it is near 0, too."""
    if alpha == 2:
        return np.asarray(log_ndtr(-x / math.sqrt(2)))
    result = np.empty_like(x)
    left = x < drift(alpha, beta)
    result[~left] = _evaluate("survival", x[~left], alpha, beta)
    result[left] = np.log1p(-np.exp(_evaluate("survival", -x[left], alpha, -beta)))
    return result


def upper_quantile(log_q: Array, alpha: float, beta: float) -> Array:
    """The levels at which ln P(X > x) is `log_q`, shape (n,)."""
    if alpha == 2:
        return np.asarray(-math.sqrt(2) * ndtri_exp(log_q))
    q = np.exp(log_q)
    result = np.empty_like(q)
    for sign, side, tail in ((1, q <= 0.5, q), (-1, q > 0.5, -np.expm1(log_q))):
        if side.any():
            result[side] = sign * _solve_tail(tail[side], alpha, sign * beta)
    return result


def _solve_tail(q: Array, alpha: float, beta: float) -> Array:
    """Newton's method on ln P(X > x) = ln q, in asinh x, kept within a bracket; q <= 1/2."""
    centre = drift(alpha, beta) if alpha > SHARP else 0.0
    falls = -log_survival(centre + np.sinh(_GRID), alpha, beta)
    result = np.full_like(q, 0.0 if alpha < 1 and beta == -1 else np.inf)
    (unsolved,) = np.nonzero(q > np.exp(-falls[-1]))
    target = -np.log(q[unsolved])
    cell = falls.searchsorted(target)

    def look(y: Array, which: Any) -> tuple[Array, Array, Any]:
        x = centre + np.sinh(y)
        log_tail = log_survival(x, alpha, beta)
        miss = log_tail + target[which]
        step = miss * np.exp(log_tail - log_density(x, alpha, beta)) / np.cosh(y)
        return miss, step, np.abs(miss) < 1e-8 * target[which]

    y = find_roots(look, np.interp(target, falls, _GRID), _GRID[cell - 1], _GRID[cell])
    result[unsolved] = centre + np.sinh(y)
    return result


def _evaluate(quantity: Quantity, x: Array, alpha: float, beta: float) -> Array:
    result = np.where(np.isnan(x), np.nan, -np.inf)
    inside = np.isfinite(x)
    if alpha < 1 and abs(beta) == 1:  # the law lives on a half-line
        inside &= beta * x > 0
    direct = partial(_across_one if abs(alpha - 1) < GAP else _both_sides, quantity, alpha, beta)
    centre = drift(alpha, beta) if alpha > SHARP else 0.0
    result[inside] = interpolated(direct, x[inside], centre)
    return result


def _both_sides(quantity: Quantity, alpha: float, beta: float, x: Array) -> Array:
    result = np.empty_like(x)
    for sign, side in ((1, x > 0), (-1, x <= 0)):
        if side.any():
            half = HalfLine(alpha, sign * beta)
            tail = half.log_above if sign > 0 else half.log_below
            result[side] = (half.log_density if quantity == "density" else tail)(sign * x[side])
    return result


def _across_one(quantity: Quantity, alpha: float, beta: float, x: Array) -> Array:
    centred = x - drift(alpha, beta)
    below, above = (
        np.maximum(_both_sides(quantity, edge, beta, centred + drift(edge, beta)), -1e305)
        for edge in (1 - GAP, 1 + GAP)
    )
    return np.asarray(below + (above - below) * (0.5 + (alpha - 1) / (2 * GAP)))
