"""Evaluate a costly smooth function at many points through a few Chebyshev pieces."""

from collections.abc import Callable

import numpy as np

from ..law import Array

_ORDER = 18
_ANGLES = np.linspace(0, np.pi, _ORDER)  # with both ends, where a cusp would sit
_NODES = np.cos(_ANGLES)
_TO_SERIES = np.linalg.inv(np.cos(np.outer(np.arange(_ORDER), _ANGLES)))
_TOLERANCE = 5e-9
_FEW = 256  # up to here the points cost no more than the pieces would
_BLOCK = 16_384  # points at a time, to stay in the cache
_CUTS = np.array([1.0, 2.0, 3.5, 7.0, 16.0])
_CUTS = np.concatenate([-_CUTS[::-1], [0.0], _CUTS])


def interpolated(function: Callable[[Array], Array], x: Array, centre: float) -> Array:
    """`function(x)` for finite x of shape (n,), where `function` is a log density or probability.

    The pieces are polynomials in asinh(x - centre), in which a power-law tail is a straight line.
    A piece is halved until its series has converged. One that holds too few points to repay its
    nodes is given up and its points are computed directly, which also settles singularities.
    """
    if x.size <= _FEW:
        return function(x)
    y = np.arcsinh(x - centre)
    lows, highs, series = _pieces(lambda y: function(np.sinh(y) + centre), np.sort(y))
    result = np.full_like(y, np.nan)
    for start in range(0, y.size if lows.size else 0, _BLOCK):
        block = slice(start, start + _BLOCK)
        result[block] = _evaluate(y[block], lows, highs, series)
    left = np.flatnonzero(np.isnan(result))
    if left.size:
        values, inverse = np.unique(x[left], return_inverse=True)
        parts = np.array_split(values, 1 + values.size // _FEW)
        result[left] = np.concatenate([function(part) for part in parts])[inverse]
    return result


def _pieces(function: Callable[[Array], Array], y: Array) -> tuple[Array, Array, Array]:
    """Lower ends, upper ends and series (order, pieces) of pieces that cover most of sorted y."""
    cuts = np.concatenate([[0], y.searchsorted(_CUTS), [y.size]])
    first, stop = cuts[:-1], cuts[1:]
    found = [np.empty((0, 2 + _ORDER))]
    while True:
        first, stop = first[stop > first], stop[stop > first]
        # A few stray points are cheapest as a piece of the first round: it saves a call.
        worthwhile = (stop - first > _ORDER) | (len(found) == 1)
        worthwhile &= y[stop - 1] > y[first] + 1e-12
        first, stop = first[worthwhile], stop[worthwhile]
        if not first.size:
            break
        low, high = y[first], y[stop - 1]
        middle = 0.5 * (low + high)
        nodes = middle[:, None] + 0.5 * (high - low)[:, None] * _NODES
        values = function(nodes.ravel()).reshape(nodes.shape)
        series = np.maximum(values, -1e300) @ _TO_SERIES
        # Below exp(-30) only the logarithm matters, so its relative error is what counts.
        allowed = _TOLERANCE * np.maximum(1, -values.max(axis=1) / 30)
        good = (np.abs(series[:, -3:]).max(axis=1) < allowed) & (values.min(axis=1) > -1e290)
        found.append(np.column_stack([low, high, series])[good])
        split = y.searchsorted(middle[~good])
        first, stop = np.concatenate([first[~good], split]), np.concatenate([split, stop[~good]])
    table = np.concatenate(found)
    table = np.ascontiguousarray(table[table[:, 0].argsort()].T)
    return table[0], table[1], table[2:]


def _evaluate(y: Array, lows: Array, highs: Array, series: Array) -> Array:
    """Clenshaw's recurrence in each point's piece; NaN where there is none."""
    piece = lows[1:].searchsorted(y, side="right")
    low, high = lows[piece], highs[piece]
    twice = np.where((y >= low) & (y <= high), 4 * (y - low) / (high - low) - 2, np.nan)
    later, latest = np.zeros_like(y), series[-1].take(piece)
    for coefficients in series[-2:0:-1]:
        later, latest = latest, coefficients.take(piece) + twice * latest - later
    return np.asarray(series[0].take(piece) + 0.5 * twice * latest - later)
