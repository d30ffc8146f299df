"""Newton's method for a minimum in a few bounded parameters, and for many roots at once."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .law import Array

Cost = Callable[[Array], Array]

SPACING = 1e-4
_SHRINK = 0.4 ** np.arange(1, 13)[:, None, None]


class Minimum(NamedTuple):
    """Where a search ended."""

    x: Array
    fun: Any
    converged: Any
    hessian: Array | None = None


@cache
def _stencil(dims: int) -> tuple[Array, Array, Array]:
    """Offsets, and the matrices that turn the costs there into a gradient and a Hessian."""
    eye = np.eye(dims)
    rows, columns = np.triu_indices(dims, 1)
    half = np.concatenate([eye, eye[rows] + eye[columns]])
    offsets = np.concatenate([np.zeros((1, dims)), half, -half])
    pick = np.eye(len(offsets))
    ahead, behind = pick[1 : 1 + len(half)], pick[1 + len(half) :]
    bend = ahead + behind - 2 * pick[0]
    hessian = np.zeros((dims, dims, len(offsets)))
    hessian[range(dims), range(dims)] = bend[:dims]
    hessian[rows, columns] = hessian[columns, rows] = (bend[dims:] - bend[rows] - bend[columns]) / 2
    to_gradient = (ahead - behind)[:dims].T / (2 * SPACING)
    return SPACING * offsets, to_gradient, hessian.reshape(dims**2, -1).T / SPACING**2


def _inside(x: Array, bounds: Array) -> Array:
    return np.minimum(np.maximum(x, bounds[:, 0] + SPACING), bounds[:, 1] - SPACING)


def slopes(function: Cost, x: Array, bounds: Array) -> Array:
    """The derivatives (dims, ...) of a function at `x` (..., dims), or just inside `bounds`."""
    moves = SPACING * np.eye(x.shape[-1]).reshape(-1, *[1] * (x.ndim - 1), x.shape[-1])
    ahead, behind = np.split(function(_inside(x, bounds) + np.concatenate([moves, -moves])), 2)
    return (ahead - behind) / (2 * SPACING)


def derivatives(cost: Cost, x: Array, bounds: Array) -> tuple[Any, Array, Array]:
    """The value, gradient and Hessian at `x` (..., dims), without stepping outside `bounds`."""
    offsets, to_gradient, to_hessian = _stencil(x.shape[-1])
    centre = _inside(x, bounds)
    points = centre + offsets.reshape(-1, *[1] * (x.ndim - 1), x.shape[-1])
    on_bound = (centre != x).any()
    costs = cost(np.concatenate([points, x[None]]) if on_bound else points).T
    rises = costs[..., : len(offsets)] - costs[..., :1]
    hessian = (rises @ to_hessian).reshape(*x.shape, -1)
    gradient = rises @ to_gradient + np.vecdot(hessian, (x - centre)[..., None, :])
    return costs[..., -1 if on_bound else 0], gradient, hessian


def newton_step(x: Array, gradient: Array, hessian: Array, bounds: Array) -> tuple[Array, Any]:
    """The move from `x` (..., dims) towards a minimum, and the fall in cost that it promises."""
    free = np.where(gradient > 0, x > bounds[:, 0], x < bounds[:, 1])
    curvatures, axes = np.linalg.eigh(hessian * (free[..., None] & free[..., None, :]))
    along = np.vecdot(axes.mT, (gradient * free)[..., None, :])
    # Absolute curvatures turn a saddle into a way down; the floor caps each move at 2.
    moves = along / np.maximum(abs(curvatures), abs(along) / 2 + 1e-300)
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
    >>> from seaclutter.fitting.newton import minimise
    >>> minimise(lambda p: np.cosh(p - [1, -3]).sum(-1), [0, 0], [(-2, 2)] * 2).x.round(5)
    array([ 1., -2.])
    """
    box = np.asarray(bounds, dtype=float)
    low, high = box.T
    x = np.minimum(np.maximum(start, low), high)
    if x.ndim == 1:
        alone: Any = minimise(
            lambda points, _: cost(points[:, 0])[:, None], x[None], box, tolerance
        )
        return Minimum(*(field[0] for field in alone))

    def at(points: Array, rows: Any) -> tuple[Any, Array, Array]:
        return derivatives(lambda near: cost(near, rows), points, box)

    rows, converged = np.arange(len(x)), np.zeros(len(x), bool)
    with np.errstate(all="ignore"):
        values, gradients, hessians = at(x, rows)
        for _ in range(200):
            rows = rows[np.isfinite(values[rows] + hessians[rows].sum(axis=(1, 2)))]
            step, gain = newton_step(x[rows], gradients[rows], hessians[rows], box)
            trial = np.minimum(np.maximum(x[rows] + step, low), high)
            done = gain < np.maximum(tolerance, 1e-14 * abs(values[rows]))
            # A step of a small fraction of a standard error, to a true minimum, needs no check.
            convex = np.vecdot(step, np.vecdot(hessians[rows], step[:, None])) > 1.99 * gain
            safe = convex & (gain < 1e-3) & (trial == x[rows] + step).all(axis=1)
            last = (done | safe) & (abs(step).max(axis=1) < 1e-3)
            if (done := done | last).any():
                values[rows[last]] -= gain[last]
                x[rows[last]], converged[rows[done]] = trial[last], True
                rows, step, gain, trial = rows[~done], step[~done], gain[~done], trial[~done]
            if not len(rows):
                break
            found: Any = at(trial, rows)
            if (worse := ~(found[0] < values[rows])).any():
                trials = np.clip(x[rows[worse]] + _SHRINK * step[worse], low, high)
                costs = np.fmin(cost(trials, rows[worse]), np.inf)
                trial[worse] = trials[costs.argmin(axis=0), np.arange(costs.shape[1])]
                for field, new in zip(found, at(trial[worse], rows[worse]), strict=True):
                    field[worse] = new
                stuck = worse & ~(found[0] < values[rows] - tolerance)  # rounding hides the rest
                converged[rows[stuck]] = gain[stuck] < 1e4 * tolerance
                rows, trial, found = rows[~stuck], trial[~stuck], [f[~stuck] for f in found]
            x[rows], (values[rows], gradients[rows], hessians[rows]) = trial, found
    return Minimum(x, values, converged, hessians)


def find_roots(
    look: Callable[[Array, NDArray[np.intp]], tuple[Array, Array, NDArray[np.bool_]]],
    x: Array,
    low: Array,
    high: Array,
) -> Array:
    """Solve many monotonic equations at once, from `x` (n,) and within brackets, in place.

    ``look(x, which)`` gives, for the equations still open: a value that is positive if the root
    lies above x, Newton's step, and whether x is close enough. A step that would leave the
    bracket, or that shrinks too slowly, gives way to halving the bracket.
    """
    last, todo = high - low, np.flatnonzero(low < high)
    with np.errstate(all="ignore"):
        for _ in range(2100):  # halvings from the largest float to the smallest
            if not todo.size:
                break
            here = x[todo]
            miss, step, done = look(here, todo)
            low[todo] = a = np.where(miss > 0, here, low[todo])
            high[todo] = b = np.where(miss > 0, high[todo], here)
            sound = (a <= here + step) & (here + step <= b) & (2 * abs(step) < last[todo])
            x[todo] = after = np.where(sound, here + step, np.where(done, here, (a + b) / 2))
            last[todo] = abs(after - here)
            todo = todo[~done & (after != here)]
    return x
