"""The K law's Bessel function, in logarithms, for any shape and at a tenth of scipy's cost."""

from functools import cache

import numpy as np
from numpy.polynomial import Polynomial, chebyshev, polynomial
from scipy import special

from ..numerics import Array, log_rising, redone

MOST_ORDER = 30  # above it Bessel functions overflow ...
_DEBYE_TERMS = 8  # ... and this much of Debye's series is good to 1e-13
# The table is good to 1e-11. It has a polynomial for each half unit of ln t from -8 to 5, and
# each coefficient is a series in the order.
_PIECES = np.arange(-16, 10)
_POWERS = 10
_ORDER_TERMS = 48
_ORDER_SPAN = 5.2  # of arsinh(3·order), which reaches a little beyond MOST_ORDER
_FEW = 8  # points for each law, which do not repay reading the table


def log_gamma_mean(y: Array, tail: Array, m: Array | float) -> Array:
    """ln E[exp(-y/τ) / τ^m] for a gamma τ of mean 1 and variance `tail`; m is at most 30.

    With ν = 1/tail and t = 2√(νy), that mean is 2 ν^m (t/2)^(ν-m) K_(ν-m)(t) / Γ(ν).
    """
    y = np.minimum(y, 1e250)
    mild = tail < 1 / (MOST_ORDER + m)
    if np.all(mild):
        return _by_debye(y, tail, m)
    # Each method gets a harmless shape in place of those that it does not suit.
    spiky = _by_bessel(y, 1 / np.where(mild, 1, tail), m)
    return (
        np.where(mild, _by_debye(y, np.where(mild, tail, 0), m), spiky) if np.any(mild) else spiky
    )


def _by_bessel(y: Array, shape: Array, m: Array | float) -> Array:
    t = np.maximum(np.sqrt(y * (4 * shape)), 1e-250)
    log_t = np.log(t)
    order = abs(shape - m)
    scaled = _log_kve(order, t) if t.size < _FEW * order.size else _from_table(order, t, log_t)
    constant = (1 + m - shape) * np.log(2) + m * np.log(shape) - special.gammaln(shape)
    return np.asarray(constant + (shape - m) * log_t + scaled - t)


def _log_kve(order: Array, t: Array) -> Array:
    """ln[K_order(t) e^t], which follows its limits where K would overflow or scipy gives up."""
    near = np.clip(t, 10 ** (-250 / np.maximum(order, 1)), 1e9)
    beyond = np.where(t > near, 0.5, order) * np.log(near / t) + np.minimum(t - near, 0)
    return np.asarray(np.log(special.kve(order, near)) + beyond)


def _from_table(order: Array, t: Array, log_t: Array) -> Array:
    """`_log_kve`, for many points that share each order."""
    place = 2 * log_t - _PIECES[0]
    piece = place.astype(int)
    outside = (place < 0) | (piece >= len(_PIECES))
    place -= piece
    piece += len(_PIECES) * np.arange(order.size).reshape(order.shape)
    total = np.zeros(piece.shape)
    for coefficients in _basis(order) @ _table():
        total *= place
        total += coefficients.take(piece, mode="clip")
    return redone(total, outside, _log_kve, order, t)


def _basis(order: Array) -> Array:
    """Chebyshev terms (orders, terms). ln K is even in its order, and bends sharply near 0."""
    angle = np.arccos(np.arcsinh(3 * order) / _ORDER_SPAN)
    return np.vander(np.exp(2j * angle.ravel()), _ORDER_TERMS).real.copy()  # quicker than cosines


@cache
def _table() -> Array:
    """Coefficients, by falling power of the place in a piece, term in the order, and piece."""
    orders = np.sinh(chebyshev.chebpts1(2 * _ORDER_TERMS)[_ORDER_TERMS:] * _ORDER_SPAN) / 3
    place = (chebyshev.chebpts2(_POWERS) + 1) / 2
    values = _log_kve(orders[:, None, None], np.exp((place[:, None] + _PIECES) / 2))
    by_power = np.linalg.solve(np.vander(place), values)
    return np.linalg.solve(_basis(orders), by_power.swapaxes(0, 1))


def _by_debye(y: Array, tail: Array, m: Array | float) -> Array:
    """The uniform expansion of K_ν (DLMF 10.41.4) over its own value at y = 0, in powers of 1/ν."""
    # The mean for any m is that for m = 0 and the shape ν - m, rescaled.
    shrink = 1 - m * tail
    y = y / shrink
    tail = tail / shrink + 1e-100
    root = np.sqrt(1 + 4 * tail * y)
    half_excess = 2 * tail * y / (1 + root)  # (root - 1) / 2, without the cancellation
    coefficients = polynomial.polyval(-tail, _debye_polynomials())
    series = polynomial.polyval(1 / root, coefficients, tensor=False) / coefficients.sum(axis=0)
    exponent = (np.log1p(half_excess) - 2 * half_excess) / tail - log_rising(tail, m)
    return np.asarray(exponent + np.log(series / np.sqrt(root)) - m * np.log(shrink))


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
