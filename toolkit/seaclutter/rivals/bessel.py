"""The K law's Bessel function, in logarithms, for any shape and at a sixth of scipy's cost."""

import math
from functools import cache

import numpy as np
from numpy.polynomial import Polynomial, chebyshev, polynomial
from scipy import special

from ..numerics import Array, log_rising
from ..points import chunks

MOST_ORDER = 30  # above it Bessel functions overflow ...
_DEBYE_TERMS = 8  # ... and this much of Debye's series is good to 1e-13
# The table has a polynomial for each half unit of ln t, and is good to 1e-11.
_LOW, _HIGH = -10, 7
_PIECES = 2 * (_HIGH - _LOW)
_DEGREE = 9
_ORDER_TERMS = 54
_ORDER_SPAN = math.asinh(3 * MOST_ORDER)
# Fewer points than these, for each law and in all, do not repay reading the table.
_FEW_EACH, _FEW = 8, 300
_BLOCK = 1 << 14  # points at a time, to stay in the cache


def log_gamma_mean(y: Array, tail: Array, m: Array | float) -> Array:
    """ln E[exp(-y/τ) / τ^m] for a gamma τ of mean 1 and variance `tail`; m is at most 30.

    With ν = 1/tail and t = 2√(νy), that mean is 2 ν^m (t/2)^(ν-m) K_(ν-m)(t) / Γ(ν).
    """
    shape = np.broadcast(y, tail, m).shape
    own = np.broadcast(tail, m).shape
    own = (1,) * (len(shape) - len(own)) + own
    # One row for each law, so that what depends only on the parameters is worked out once.
    axes = sorted(range(len(shape)), key=lambda axis: own[axis] == 1)
    tail, m = (np.broadcast_to(v, own).reshape(-1, 1) for v in (tail, m))
    arranged = np.broadcast_to(y, shape).transpose(axes)
    y = arranged.reshape(len(tail), arranged.size // max(len(tail), 1))
    result = np.empty(y.shape)
    mild = (tail < 1 / (MOST_ORDER + m))[:, 0]
    for method, chosen in ((_by_debye, mild.nonzero()[0]), (_by_bessel, (~mild).nonzero()[0])):
        for part in chunks(len(chosen), 1 + _BLOCK // max(y.shape[1], 1)):
            rows = chosen[part]
            result[rows] = method(np.minimum(y[rows], 1e250), tail[rows], m[rows])
    return result.reshape(arranged.shape).transpose(np.argsort(axes))


def _by_bessel(y: Array, tail: Array, m: Array) -> Array:
    shape = 1 / tail
    t = np.maximum(np.sqrt(y * (4 * shape)), 1e-250)
    log_t = np.log(t)
    order = abs(shape - m)
    if t.shape[1] < _FEW_EACH or t.size < _FEW:
        scaled = _log_kve(order, t)
    else:
        inside = np.fmin(np.fmax(log_t, _LOW), _HIGH - 1e-9)
        scaled = _from_table(order, inside)
        if (outside := inside != log_t).any():
            scaled[outside] = _log_kve(order[outside.nonzero()[0], 0], t[outside])
    constant = (1 + m - shape) * np.log(2) + m * np.log(shape) - special.gammaln(shape)
    return np.asarray(constant + (shape - m) * log_t + scaled - t)


def _log_kve(order: Array, t: Array) -> Array:
    """ln[K_order(t) e^t], which follows its limits where K would overflow or scipy gives up."""
    near = np.clip(t, 10 ** (-250 / np.maximum(order, 1)), 1e9)
    beyond = np.where(t > near, 0.5, order) * np.log(near / t) + np.minimum(t - near, 0)
    return np.asarray(np.log(special.kve(order, near)) + beyond)


def _from_table(order: Array, log_t: Array) -> Array:
    """`_log_kve` for orders (laws, 1) and points (laws, G) within the table's range."""
    place = (log_t - _LOW) * (_PIECES / (_HIGH - _LOW))
    piece = place.astype(np.intp)
    place -= piece
    first, last = piece.min(), piece.max() + 1
    basis = np.cos(np.arccos(np.minimum(_order_axis(order), 1)) * np.arange(_ORDER_TERMS))
    piece += (last - first) * np.arange(len(order))[:, None] - first
    total = np.zeros(place.shape)
    for coefficients in basis @ _table()[::-1, :, first:last]:
        total *= place
        total += coefficients.take(piece, mode="clip")
    return total


def _order_axis(order: Array) -> Array:
    """From -1 to 1. ln K is even in its order, and at small t it bends sharply near order 0."""
    return 2 * (np.arcsinh(3 * order) / _ORDER_SPAN) ** 2 - 1


@cache
def _table() -> Array:
    """Coefficients, by power of the place in a piece, Chebyshev term in the order, and piece."""
    axis = chebyshev.chebpts1(_ORDER_TERMS)
    place = (chebyshev.chebpts2(_DEGREE + 1) + 1) / 2
    orders = np.sinh(np.sqrt((axis + 1) / 2) * _ORDER_SPAN) / 3
    log_t = _LOW + (place[:, None] + np.arange(_PIECES)) * (_HIGH - _LOW) / _PIECES
    values = _log_kve(orders[:, None], np.exp(log_t)[:, None])
    by_order = np.linalg.solve(chebyshev.chebvander(axis, _ORDER_TERMS - 1), values)
    powers = polynomial.polyvander(place, _DEGREE)
    return np.linalg.solve(powers, by_order.reshape(_DEGREE + 1, -1)).reshape(values.shape)


def _by_debye(y: Array, tail: Array, m: Array) -> Array:
    """The uniform expansion of K_ν (DLMF 10.41.4) over its own value at y = 0, in powers of 1/ν."""
    # The mean for any m is that for m = 0 and the shape ν - m, rescaled.
    shrink = 1 - m * tail
    y = y / shrink
    tail = tail / shrink + 1e-100
    root = np.sqrt(1 + 4 * tail * y)
    half_excess = 2 * tail * y / (1 + root)  # (root - 1) / 2, without the cancellation
    coefficients = (-tail) ** np.arange(_DEBYE_TERMS) @ _debye_polynomials()
    p = 1 / root
    series = np.zeros(y.shape)
    for coefficient in coefficients.T[::-1, :, None]:
        series *= p
        series += coefficient
    exponent = (np.log1p(half_excess) - 2 * half_excess) / tail
    series *= np.sqrt(p) / coefficients.sum(axis=1, keepdims=True)
    return np.asarray(exponent + np.log(series) - (m * np.log(shrink) + log_rising(tail, m)))


@cache
def _debye_polynomials() -> Array:
    """Row k holds the coefficients of U_k(p), by the recurrence DLMF 10.41.9."""
    table = np.zeros((_DEBYE_TERMS, 3 * _DEBYE_TERMS - 2))
    u = Polynomial([1])
    p = Polynomial([0, 1])
    for row in table:
        row[: len(u.coef)] = u.coef
        u = p**2 * (1 - p**2) * u.deriv() / 2 + ((1 - 5 * p**2) * u).integ() / 8
    return table
