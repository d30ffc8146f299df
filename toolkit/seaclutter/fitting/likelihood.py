"""The likelihood of summarised samples under any law, and its maximum."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..law import Law
from ..newton import minimise
from ..numerics import Array, Indices, Mask
from ..points import TILE, chunks
from .samples import PerRecord, Rows, Texts, restore_zeros, rows_of
from .summary import Summary

LawT = TypeVar("LawT", bound=Law, covariant=True)

# A 4 × 4 Gauss rule over one I/Q cell; symmetry in Q leaves half of its nodes.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_CELL_NODES = (_NODES[:, None] + 1j * _NODES[2:]).ravel() / 2
_CELL_WEIGHTS = np.outer(_WEIGHTS, _WEIGHTS[2:]).ravel() / 2
# A Gauss rule along its four walls: the nodes, and the length and direction that each stands for.
_ALONG, _LENGTHS = np.polynomial.legendre.leggauss(6)
_WALL_NODES = np.outer(1j ** np.arange(4), 1 + 1j * _ALONG).ravel() / 2
_WALL_STEPS = np.outer(1j ** np.arange(1, 5), _LENGTHS).ravel() / 2
_NEAR = 2.3  # steps from the origin, within which it matters how a cell is turned
_NEIGHBOURS = np.add.outer(np.arange(-2, 3), 1j * np.arange(-2, 3)).ravel()
_NEAR_BOUND = 1e-3  # a search that ends this near an upper bound has found no maximum


@dataclass(frozen=True, eq=False)
class Parameterisation(Generic[LawT]):
    """A law as a point among unit-free coordinates, in which its likelihood is nearly quadratic.

    Attributes
    ----------
    build
        `build(*coordinates)` makes the law, from numbers or from arrays.
    theta, bounds
        The coordinates (..., dims), and their range (dims, 2).
    is_maximum
        Whether `theta` maximises the record's likelihood.
    restarts
        Other points to search from when the model changes, if `theta` may be a local maximum.
    """

    build: Callable[..., LawT]
    theta: Array
    bounds: Array
    is_maximum: bool = True
    restarts: tuple[Array, ...] = ()

    @property
    def law(self) -> LawT:
        """The law at `theta`."""
        return self.at(self.theta)

    def at(self, theta: Array) -> LawT:
        """The law at other coordinates (..., dims)."""
        return self.build(*np.moveaxis(theta, -1, 0))


@dataclass(frozen=True, eq=False)
class Estimate(Generic[LawT]):
    """What an estimator makes of a record.

    `loglik` is worked out if left None. A `parameterisation` keeps intervals within the possible
    values and, for a likelihood maximum, saves rerunning the estimator.
    """

    model: LawT
    status: Any = "ok"
    loglik: Any = None
    parameterisation: Parameterisation[LawT] | None = None
    orders: tuple[Any, ...] = ()
    looks_score: PerRecord | None = None  # the score test of the looks, if it has a closed form

    @property
    def coordinates(self) -> Parameterisation[LawT]:
        """The `parameterisation` of an estimate that has one, as every likelihood fit does."""
        assert self.parameterisation
        return self.parameterisation

    def part(self, rows: Rows) -> Self:
        """Some rows of a batch."""
        found = self.parameterisation
        return replace(
            self,
            model=self.model.unchecked(**rows_of(self.model, rows)),
            parameterisation=found and replace(found, theta=found.theta[rows]),
            **rows_of(self, rows, "status", "loglik", "looks_score"),
        )

    def where(self, rows: Mask) -> Self:
        """The marked rows of a batch, or a single estimate if it is marked."""
        return self if rows.all() else self.part(rows)


def log_terms(law: Law, summary: Summary) -> Array:
    """The log density at each point, then the log probability of each interval.

    A law with parameters (m, 1), or (m, 1, rows) for a batch, gives a leading axis of m.
    """
    axis = -summary.points.ndim
    parts = []
    with np.errstate(divide="ignore", invalid="ignore"):
        if np.count_nonzero(summary.iq_step) and len(summary.points):
            parts.append(_log_cell_density(law, summary))
        elif len(summary.points):
            parts.append(law.logpdf(summary.points))
        if len(summary.counts):
            edges = np.concatenate(summary.ends)
            is_open = np.isinf(edges)
            # Laws are spared infinite arguments; ln sf is 0 at -inf and -inf at +inf.
            inner = law.logsf(np.where(is_open, 0.0, edges))
            log_sf = np.where(is_open, np.minimum(-edges, 0.0), inner)
            above_low, above_high = np.split(log_sf, 2, axis)
            parts.append(above_low + np.log(-np.expm1(above_high - above_low)))
    return np.concatenate(parts, axis)


def log_likelihood(law: Law, summary: Summary) -> Array:
    """The log density of the samples, with any leading axis as in `log_terms`."""
    weights = np.concatenate([summary.weights, summary.counts])
    terms = np.where(weights, log_terms(law, summary), 0)  # an entry of no weight may be impossible
    with np.errstate(invalid="ignore"):
        total = (terms * weights).sum(axis=-weights.ndim)
    return np.asarray(np.fmax(total - summary.log_widths, -np.inf))[()]


def _log_cell_density(law: Law, summary: Summary) -> Array:
    """ln of the amplitude density, averaged over the I/Q cell around each point."""
    amplitudes, step = summary.points, summary.iq_step
    axis = -1 - amplitudes.ndim
    column = (-1, *[1] * amplitudes.ndim)
    weights = _CELL_WEIGHTS.reshape(column)
    centres = restore_zeros(amplitudes, step)
    radii = abs(centres + step * _CELL_NODES.reshape(column))
    mean_radius = (radii * weights).sum(axis=0)
    logs = law.logpdf(np.concatenate(radii))
    logs = logs.reshape(*logs.shape[: axis + 1], *radii.shape)
    top = logs.max(axis=axis, keepdims=True)
    planar = (np.exp(logs - top) * (weights / radii)).sum(axis=axis)
    logs = top.squeeze(axis) + np.log(planar * mean_radius)
    # Near the origin a cell is put in its true place, and its probability is the integral of the
    # CDF over the angle around its walls. Those sum to one, so no law gains by a spike on a level.
    distance = centres / step
    near = np.flatnonzero((distance < _NEAR).reshape(len(distance), -1).any(axis=1))
    if len(near):
        lattice = summary.iq_nearest + _NEIGHBOURS.reshape(column)
        place = np.take_along_axis(lattice, abs(abs(lattice) - distance[near]).argmin(0)[None], 0)
        place = np.where(distance[near], distance[near] * np.exp(1j * np.angle(place)), place)
        walls = place + _WALL_NODES.reshape(column)
        cdf = law.cdf(np.concatenate(step * abs(walls)))
        angles = (_WALL_STEPS.reshape(column) / walls).imag
        mass = (cdf.reshape(*cdf.shape[: axis + 1], *walls.shape) * angles).sum(axis=axis)
        swept = np.log(np.maximum(mass, 1e-15) / step**2 * mean_radius[near])
        at = (..., near, *[slice(None)] * (amplitudes.ndim - 1))
        logs[at] = np.where(distance[near] < _NEAR, swept, logs[at])
    return np.asarray(logs)


def cost(
    build: Callable[..., Law],
    summary: Summary,
    theta: Array,
    rows: Indices | None = None,
) -> Array:
    """Minus the log-likelihood at points (m, dims), or (m, rows, dims) for some `rows`."""
    if theta.ndim == 2:
        return -log_likelihood(build(*theta.T[..., None]), summary)
    rows = np.arange(theta.shape[1]) if rows is None else rows
    entries = len(theta) * (len(summary.points) + 2 * len(summary.counts))
    costs = np.empty(theta.shape[:2])
    for part in chunks(len(rows), TILE // entries + 1):
        law = build(*np.moveaxis(theta[:, None, part], -1, 0))
        costs[:, part] = -log_likelihood(law, summary[rows[part]])
    return costs


def most_likely(
    build: Callable[..., LawT],
    summary: Summary,
    start: ArrayLike,
    bounds: ArrayLike,
) -> Estimate[LawT]:
    """The maximum above `start` (..., dims), as the estimate of a law of clutter.

    Given several starts, along a further leading axis, the likeliest is taken.
    """
    box = np.asarray(bounds, dtype=float)
    function = partial(cost, build, summary)
    start = np.clip(start, *box.T)
    if start.ndim > summary.points.ndim:
        with np.errstate(all="ignore"):
            start = np.take_along_axis(start, function(start).argmin(axis=0)[None, ..., None], 0)[0]
    best = minimise(function, start, box)
    found = Parameterisation(build, best.x, box)
    return Estimate(found.law, status_of(found, best.converged), -best.fun, found)


def status_of(found: Parameterisation[Law], converged: Mask | bool = True) -> Texts:
    """The status, before the check, of a law of clutter with its spikiness first."""
    low, high = found.bounds.T
    ended = converged & (found.theta < high - _NEAR_BOUND).all(axis=-1)
    status = np.where((found.theta[..., 0] == 0) & (low[0] == 0), "rayleigh-limit", "ok")
    return np.where(ended, status, "not-converged")[()]
