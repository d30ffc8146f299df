"""Evaluate a costly smooth function at many points through a few Chebyshev pieces."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from ..numerics import Array
from ..points import chunks

_ORDER = 18
_NODES = chebyshev.chebpts2(_ORDER)  # with both ends, where a cusp would sit
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, _ORDER - 1).T)
_TOLERANCE = 5e-9  # of the last three terms; the function itself is little better
_RARE = -30  # below this logarithm, its relative error is what counts
_NARROWEST = 1e-12  # the nodes of a narrower piece would round together
_FEW = 256  # up to here the points cost no more than the pieces would
_BLOCK = 4096  # points at a time, to stay in the cache
_CUTS = np.array([-16, -7, -3.5, -2, -1, 0, 1, 2, 3.5, 7, 16])  # the first pieces widen outwards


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
    result = np.empty_like(y)
    for block in chunks(y.size, _BLOCK):
        piece = lows[1:].searchsorted(y[block], side="right")
        place = (y[block] - lows[piece]) / (highs - lows)[piece]
        place[(place < 0) | (place > 1)] = np.nan  # between pieces
        result[block] = chebyshev.chebval(2 * place - 1, series.take(piece, axis=1), tensor=False)
    left = np.flatnonzero(np.isnan(result))
    if left.size:
        values, inverse = np.unique(x[left], return_inverse=True)
        direct = [function(values[part]) for part in chunks(values.size, _FEW)]
        result[left] = np.concatenate(direct)[inverse]
    return result


@np.errstate(invalid="ignore", over="ignore")  # a piece that reaches ln 0 never converges
def _pieces(function: Callable[[Array], Array], y: Array) -> tuple[Array, Array, Array]:
    """Lower ends, upper ends and series (order, pieces) of pieces that cover most of sorted y."""
    cuts = np.concatenate([[0], y.searchsorted(_CUTS), [y.size]])
    first, stop = cuts[:-1], cuts[1:]
    found = [np.full((1, 2 + _ORDER), np.nan)]  # sorts last, and serves if no piece converges
    while True:
        # A few stray points are cheapest as a piece of the first round: it saves a call.
        worthwhile = stop - first > (0 if len(found) == 1 else _ORDER)
        worthwhile &= y[stop - 1] > y.take(first, mode="clip") + _NARROWEST
        first, stop = first[worthwhile], stop[worthwhile]
        if not first.size:
            break
        low, high = y[first], y[stop - 1]
        middle = 0.5 * (low + high)
        nodes = middle[:, None] + 0.5 * (high - low)[:, None] * _NODES
        values = function(nodes.ravel()).reshape(nodes.shape)
        series = values @ _TO_SERIES
        allowed = _TOLERANCE * np.maximum(1, values.max(axis=1) / _RARE)
        good = abs(series[:, -3:]).max(axis=1) < allowed
        found.append(np.column_stack([low, high, series])[good])
        split = y.searchsorted(middle[~good])
        first = np.append(first[~good], split)
        stop = np.append(split, stop[~good])
    table = np.concatenate(found)
    table = np.ascontiguousarray(table[table[:, 0].argsort()].T)
    return table[0], table[1], table[2:]
