"""What the swarms search: the likelihood (Eqs. 13, 15) and the histogram misfit (Eq. 23).

Each function takes intensities (..., n) and returns a cost for trials (..., m), so that one
batch of swarms can search one record each.
"""

from collections.abc import Callable

import numpy as np

from ..fitting.law import Array
from ..fitting.summary import condense
from .equations import Equation
from .law import Pareto

Misfit = Callable[[Pareto], Array]


def _summary(z: Array, size: int | None) -> tuple[Array, Array]:
    """Intensities (..., 1, points) and shares (..., 1, points) that stand for each record."""
    n = z.shape[-1]
    if size is None or n <= size:
        return z[..., None, :], np.full(n, 1 / n)
    logs, weights = np.zeros((2, *z.shape[:-1], 1, size * 11 // 10))
    for index in np.ndindex(z.shape[:-1]):
        points, counts = condense(np.log(np.sort(z[index])), None, size)
        logs[index][0, : len(points)], weights[index][0, : len(points)] = points, counts
    return np.exp(logs), weights / n


def _mean_log1p(z: Array, shares: Array, b: Array) -> Array:
    return np.vecdot(np.log1p(b[..., None] * z), shares)  # type: ignore[no-any-return]


def score(z: Array, size: int | None = 128, *, levelled: bool = False) -> Equation:
    """The likelihood equation in b alone: f3(b) of Eq. 19.

    Parameters
    ----------
    size
        Sum over about this many weighted points; None sums over every sample.
    levelled
        f3 vanishes like b² as b → 0, and a swarm falls into that false root. Dividing by the
        square of its last term leaves only the true ones.
    """
    z, shares = _summary(z, size)

    def residual(b: Array) -> Array:
        bz = b[..., None] * z
        u = np.vecdot(bz / (1 + bz), shares)
        f3 = _mean_log1p(z, shares, b) * (1 - u) - u
        return f3 / u**2 if levelled else f3  # type: ignore[no-any-return]

    def law(b: Array) -> Pareto:
        tail = _mean_log1p(z, shares, np.asarray(b)[..., None])[..., 0][()]  # Eq. 14
        return Pareto.unchecked(tail=tail, power=tail / b)

    return Equation(residual, law, lowest=0.0)


def likelihood_misfit(z: Array, size: int | None = 128) -> Misfit:
    """Minus Eq. 13 per sample, less its constant; `size` is as for `score`."""
    z, shares = _summary(z, size)

    def misfit(law: Pareto) -> Array:
        tail = np.maximum(law.tail, 1e-100)
        return np.log(law.power) + (1 + 1 / tail) * _mean_log1p(z, shares, tail / law.power)  # type: ignore[no-any-return]

    return misfit


def histogram_misfit(z: Array, bins: int = 100, reach: float = 10.0) -> Misfit:
    """The weighted squared errors of Eq. 23, whose fitness is 1 / (1 + misfit).

    The paper gives no bins, and its two terms differ in units. Here amplitude is counted in
    medians, and `bins` equal bins span up to `reach` of them: bins out to the largest sample
    would put a spiky record into one. Densities are bin averages; the CDF is taken at the edges.
    """
    n = z.shape[-1]
    # Neither the median nor the top is itself a sample, whose bin rounding would then decide.
    halves = np.partition(z, n // 2, axis=-1)
    median = (halves[..., : n // 2].max(axis=-1) + halves[..., n // 2])[..., None] / 2
    span = np.sqrt(np.minimum(1.000001 * z.max(axis=-1, keepdims=True) / median, reach**2))
    cdf = np.empty((*z.shape[:-1], 1, bins))
    for index in np.ndindex(z.shape[:-1]):
        place = np.sqrt(z[index] * (bins**2 / (median[index] * span[index] ** 2)))
        counts = np.bincount(np.minimum(place, bins, out=place).astype(int), minlength=bins)
        cdf[index] = counts[:bins].cumsum() / n
    width = span / bins
    edges = (np.sqrt(median) * width * np.arange(1, bins + 1))[..., None, :]

    def misfit(law: Pareto) -> Array:
        trials = Pareto.unchecked(tail=law.tail[..., None], power=law.power[..., None])
        error = trials.cdf(edges) - cdf
        in_bins = np.diff(error)
        of_pdf = (error[..., 0] ** 2 + np.vecdot(in_bins, in_bins)) / width**2
        return 0.8 * of_pdf + 0.2 * np.vecdot(error, error)  # type: ignore[no-any-return]

    return misfit
