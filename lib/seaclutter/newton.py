"""Newton's method for a minimum in a few bounded parameters, and for many roots at once."""

from collections.abc import Callable
from functools import cache
from types import EllipsisType
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .numerics import Array, Indices, Mask

Cost = Callable[[Array], Array]
Which = Mask | EllipsisType
"""Picks the equations that are still open from an array over all of them."""

SPACING = 1e-4  # of finite differences: it balances their own error against rounding
_LONGEST_MOVE = 2.0  # coordinates are free of units, so a quadratic says nothing beyond this
_SHORT_MOVE = 1e-3  # over which a quadratic is exact to rounding
_MOST_STEPS = 200
# The shares tried of a step that overshoots.
_SHRINK = np.append(0, 0.4 ** np.arange(1, 13))[:, None, None]
_MOST_HALVINGS = 2100  # from the largest float to the smallest
_SLOWEST_SHRINK = 0.7  # of successive steps towards a root; halving would do better


class Minimum(NamedTuple):
    """Where a search ended. For many problems, each field has a leading axis."""

    x: Array
    fun: Array
    converged: Mask


@cache
def _stencil(dims: int) -> tuple[Array, Indices]:
    """Offsets, and which are the middle, ahead and behind (3, dims, dims) for each pair of axes."""
    eye = np.eye(dims)
    moves = SPACING * np.maximum(eye[:, None], eye)
    every = np.reshape([0 * moves, moves, -moves], (-1, dims))
    offsets, index = np.unique(every, axis=0, return_inverse=True)
    return offsets, index.reshape(3, dims, dims)


def inside(x: Array, bounds: Array) -> Array:
    """`x`, moved far enough from its bounds for a finite difference."""
    return np.minimum(np.maximum(x, bounds[:, 0] + SPACING), bounds[:, 1] - SPACING)


def derivatives(cost: Cost, x: Array, bounds: Array) -> tuple[Array, Array, Array]:
    """The value, gradient and Hessian at `x` (..., dims), without stepping outside `bounds`."""
    offsets, index = _stencil(x.shape[-1])
    centre = inside(x, bounds)
    points = centre + offsets.reshape(-1, *[1] * (x.ndim - 1), x.shape[-1])
    on_bound = (centre != x).any()
    costs = cost(np.concatenate([points, x[None]]) if on_bound else points)
    middle, ahead, behind = costs[index]
    bend = ((ahead - middle) + (behind - middle)) / SPACING**2
    own = bend.diagonal()[..., None]  # the bend along two axes holds that along each
    hessian = np.where(np.eye(x.shape[-1]), own, (bend.T - own - own.mT) / 2)
    slope = (ahead - behind).diagonal() / (2 * SPACING)
    gradient = slope + np.vecdot(hessian, (x - centre)[..., None, :])
    return costs[-1] if on_bound else middle[0, 0], gradient, hessian


def newton_step(x: Array, gradient: Array, hessian: Array, bounds: Array) -> tuple[Array, Array]:
    """The move from `x` (..., dims) towards a minimum, and the fall in cost that it promises."""
    free = np.where(gradient > 0, x > bounds[:, 0], x < bounds[:, 1])
    curvatures, axes = np.linalg.eigh(hessian * (free[..., None] & free[..., None, :]))
    along = np.vecdot(axes.mT, (gradient * free)[..., None, :])
    # Absolute curvatures turn a saddle into a way down; the floor caps each move.
    moves = along / np.maximum(abs(curvatures), abs(along) / _LONGEST_MOVE + 1e-300)
    return -np.vecdot(axes, moves[..., None, :]) * free, np.vecdot(along, moves) / 2


def minimise(
    cost: Callable[..., Array], start: ArrayLike, bounds: ArrayLike, tolerance: float = 1e-7
) -> Minimum:
    """Descend to a local minimum, from a `start` (dims,), or for many problems (rows, dims).

    Parameters
    ----------
    cost
        Maps points (m, dims) to costs (m,); or points (m, some, dims), and which rows those are, to
        costs (m, some). Its coordinates should be free of units, such as logarithms, so that a step
        of 1 is large and one of 1e-4 is small.
    bounds
        (low, high) for each coordinate; either may be infinite.
    tolerance
        Stop once a full step would gain less than this.

    Examples
    --------
    >>> import numpy as np
    >>> from seaclutter.newton import minimise
    >>> minimise(lambda p: np.cosh(p - [1, -3]).sum(-1), [0, 0], [(-2, 2)] * 2).x.round(5)
    array([ 1., -2.])
    """
    box = np.asarray(bounds, dtype=float)
    x = np.clip(start, *box.T)
    if x.ndim == 1:
        alone = _descend(lambda points, _: cost(points[:, 0])[:, None], x[None], box, tolerance)
        return Minimum(*(field[0] for field in alone))
    return _descend(cost, x, box, tolerance)


@np.errstate(all="ignore")
def _descend(
    cost: Callable[[Array, Indices], Array], x: Array, box: Array, tolerance: float
) -> Minimum:
    """`minimise` for problems (rows, dims). `rows` lists those still open."""

    def at(points: Array, rows: Indices) -> tuple[Array, ...]:
        return derivatives(lambda near: cost(near, rows), points, box)

    rows, converged = np.arange(len(x)), np.zeros(len(x), bool)
    values, gradients, hessians = at(x, rows)
    for _ in range(_MOST_STEPS):
        rows = rows[np.isfinite(values[rows] + hessians[rows].sum(axis=(1, 2)))]
        step, gain = newton_step(x[rows], gradients[rows], hessians[rows], box)
        trial = (x[rows] + step).clip(*box.T)
        done = gain < np.maximum(tolerance, 1e-14 * abs(values[rows]))

        # A step of a small fraction of a standard error, to a true minimum, needs no check.
        convex = np.vecdot(step, np.vecdot(hessians[rows], step[:, None])) > 1.99 * gain
        safe = convex & (gain < _SHORT_MOVE) & (trial == x[rows] + step).all(axis=1)
        last = (done | safe) & (abs(step).max(axis=1) < _SHORT_MOVE)
        done |= last
        values[rows[last]] -= gain[last]
        x[rows[last]] = trial[last]
        converged[rows[done]] = True
        rows, step, gain, trial = rows[~done], step[~done], gain[~done], trial[~done]
        if not len(rows):
            break

        level = values[rows]
        values[rows], gradients[rows], hessians[rows] = at(trial, rows)
        if (worse := ~(values[rows] < level)).any():
            back = rows[worse]
            trials = np.clip(x[back] + _SHRINK * step[worse], *box.T)
            costs = np.fmin(cost(trials, back), np.inf)
            trial[worse] = trials[costs.argmin(axis=0), np.arange(len(back))]
            values[back], gradients[back], hessians[back] = at(trial[worse], back)
        x[rows] = trial
        stuck = worse & ~(values[rows] < level - tolerance)  # rounding hides the rest
        converged[rows] = stuck & (gain < 1e4 * tolerance)
        rows = rows[~stuck]
    return Minimum(x, values, converged)


@np.errstate(all="ignore")
def find_roots(
    look: Callable[[Array, Which], tuple[Array, Array, Mask]],
    x: Array,
    low: Array,
    high: Array,
    first_reach: float = np.inf,
) -> Array:
    """Solve one equation or many at once, from `x` and within brackets.

    ``look(x, which)`` gives, for the equations still open: a value that is positive if the root
    lies above x, Newton's step, and whether that step is the last. A step that would leave the
    bracket, or that shrinks too slowly, gives way to halving the bracket. No move is longer than
    `first_reach`, which doubles each time.
    """
    roots, unsolved = np.array(x), np.ones(x.shape, bool)
    which: Which = ...
    last, reach = high - low, first_reach
    for _ in range(_MOST_HALVINGS):
        miss, step, done = look(x, which)
        low, high = np.where(miss > 0, x, low)[()], np.where(miss > 0, high, x)[()]
        sound = (low <= x + step) & (x + step <= high) & (abs(step) < _SLOWEST_SHRINK * last)
        move = np.where(sound, step, ~done * ((low + high) / 2 - x))[()]
        last = abs(move)
        before, x = x, x + move / np.maximum(last / reach, 1)
        reach *= 2
        done = done | (x == before) | (x != x)
        if finished := np.count_nonzero(done):
            roots[which] = x
            if finished == done.size:
                break
            unsolved[which] = ~done
            which = unsolved.copy()
            x, low, high, last = x[~done], low[~done], high[~done], last[~done]
    return roots[()]
