"""The likelihood of grouped samples under any law, and its maximum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .law import Array, Law
from .newton import minimise
from .record import Record
from .samples import chunks, unlifted
from .summary import Summary

LawT = TypeVar("LawT", bound=Law, covariant=True)

# A 4 × 4 Gauss rule over one I/Q cell; symmetry in Q leaves half of its nodes.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_CELL_NODES = (_NODES[:, None] + 1j * _NODES[2:]).ravel() / 2
_CELL_WEIGHTS = np.outer(_WEIGHTS, _WEIGHTS[2:]).ravel() / 2


def log_likelihood(law: Law, groups: Summary) -> Array:
    """The log density of the samples: a scalar, or (m,) for a law with parameters (m, 1)."""
    total: Array | float = -groups.log_widths
    with np.errstate(divide="ignore", invalid="ignore"):
        if groups.iq_step:
            total = total + _log_cell_density(law, groups.points, groups.iq_step) @ groups.weights
        elif len(groups.points):
            total = total + law.logpdf(groups.points) @ groups.weights
        if count := len(groups.counts):
            edges = np.concatenate([groups.low, groups.high])
            is_open = np.isinf(edges)
            if not is_open.any():
                log_sf = law.logsf(edges)
            else:  # laws are spared infinite arguments; ln sf is 0 at -inf and -inf at +inf
                inner = law.logsf(np.where(is_open, edges[~is_open][0], edges))
                log_sf = np.where(is_open, np.minimum(-edges, 0.0), inner)
            total = total + log_mass(log_sf[..., :count], log_sf[..., count:]) @ groups.counts
    return np.fmax(total, -np.inf)


def record_log_likelihood(law: Law, record: Record) -> float:
    """The same for a record. One evaluation on exact clutter is cheaper than summarising it."""
    if record.signed or record.coarse or record.censored:
        return float(log_likelihood(law, record.summary()))
    return float(
        sum(law.logpdf(np.sqrt(record.values[p])).sum() for p in chunks(record.n, 1 << 14))
    )


def log_mass(log_sf_low: Array, log_sf_high: Array) -> Array:
    """ln of an interval's probability, from ln sf at its ends, so the far tail keeps its digits."""
    return log_sf_low + np.log(-np.expm1(log_sf_high - log_sf_low))


def _log_cell_density(law: Law, amplitudes: Array, step: float) -> Array:
    """ln of the amplitude density, averaged over the I/Q cell around each amplitude."""
    radii = abs(unlifted(amplitudes, step)[:, None] + step * _CELL_NODES)
    logs = law.logpdf(radii.ravel())
    logs = logs.reshape(*logs.shape[:-1], *radii.shape)
    top = logs.max(axis=-1)
    planar = (np.exp(logs - top[..., None]) / radii) @ _CELL_WEIGHTS
    return top + np.log(planar * (radii @ _CELL_WEIGHTS))  # type: ignore[no-any-return]


def summary(record: Record) -> Summary:
    """Groups that are fine enough for a smooth law with a few parameters."""
    return record.summary(256)


@dataclass(frozen=True, eq=False)
class Parameterisation(Generic[LawT]):
    """A law as a point among unit-free coordinates, in which its likelihood is nearly quadratic.

    `build(*theta)` makes the law, from scalars or from columns (m, 1). `summarise` gives the
    groups whose likelihood `theta` maximises; it is None if `theta` was found some other way.
    """

    build: Callable[..., LawT]
    theta: Array
    bounds: Array
    summarise: Callable[[Record], Summary] | None = summary

    @property
    def law(self) -> LawT:
        """The law at `theta`."""
        return self.build(*self.theta)


def negative_log_likelihood(build: Callable[..., Law], groups: Summary, theta: Array) -> Array:
    """The cost of points (m, dims)."""
    return -log_likelihood(build(*theta.T[..., None]), groups)


def maximise(
    build: Callable[..., LawT],
    groups: Summary,
    start: ArrayLike,
    bounds: ArrayLike,
    tolerance: float = 1e-7,
) -> tuple[Parameterisation[LawT], float, bool]:
    """Climb from `start`; return the chart at the top, its loglik and whether it converged."""
    best = minimise(partial(negative_log_likelihood, build, groups), start, bounds, tolerance)
    return (
        Parameterisation(build, best.x, np.asarray(bounds, dtype=float)),
        -best.fun,
        best.converged,
    )


Chart = Parameterisation
