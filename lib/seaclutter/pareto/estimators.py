"""The radar paper's estimators, each a plain function of the intensities z = x², shape (..., n).

Those named `by_...` refuse invalid samples, and otherwise take them as they are: they give their
raw estimate even outside their range.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, gamma, poch

from ..newton import minimise
from ..numerics import Array, Indices
from .law import SPIKINESS_BOUNDS, Pareto, from_spikiness, to_spikiness
from .likelihood import LIGHTEST, intensities
from .likelihood import by_likelihood as by_likelihood

_REACH = 10 * LIGHTEST  # of the search for a shape
_HALVINGS = 45  # of a bracket, which leave 1e-12 of it
_LEAST_EXCESS = 1e-12  # over Rayleigh's statistic; samples with less get the Rayleigh limit
_BINS, _MEDIANS = 100, 10  # of the histogram, and the most that they span

Misfit = Callable[[Pareto], Array]
"""Maps trial laws (..., m) to what a swarm minimises, for records (..., n)."""


class Equation(NamedTuple):
    """One of the functions of Eq. 19, whose root is the estimate.

    Attributes
    ----------
    residual
        Maps trial values (..., m) to the signed residual, for records (..., n).
    law
        Maps the root (...) to the estimated law.
    lowest
        The unknown must exceed this.
    """

    residual: Callable[[Array], Array]
    law: Callable[[Array], Pareto]
    lowest: float

    def solve(self, low: Array | float = 1 / _REACH, high: Array | float = _REACH) -> Pareto:
        """Bisect a falling residual, with the unknown from `low` to `high` above `lowest`."""
        below, above = np.log(low)[..., None], np.log(high)[..., None]
        for _ in range(_HALVINGS):
            middle = (below + above) / 2
            rises = self.residual(self.lowest + np.exp(middle)) > 0
            below, above = np.where(rises, middle, below), np.where(rises, above, middle)
        return self.law(self.lowest + np.exp(middle[..., 0]))


def by_moments(z: ArrayLike) -> Pareto:
    """The 2nd and 4th moments of amplitude (Eq. 8); sound for a > 2."""
    z = intensities(z)
    m2, m4 = z.mean(axis=-1), np.vecdot(z, z) / z.shape[-1]
    a = 2 + 2 / np.maximum(m4 / m2**2 - 2, _LEAST_EXCESS)
    return law_of(a, b=1 / (m2 * (a - 1)))


def by_zlogz(z: ArrayLike) -> Pareto:
    """The first-order logarithmic moment (Eq. 12); sound for a > 1."""
    statistic, law = _log_moments(intensities(z), r=1)
    return law(1 + 1 / np.maximum(statistic - 1, _LEAST_EXCESS))


def by_fractional_moments(z: ArrayLike) -> Pareto:
    """Moments of order 0.5 and 1 (Eq. 9); sound for a > 0.5."""
    return f1(intensities(z)).solve()


def by_fractional_zlogz(z: ArrayLike) -> Pareto:
    """The logarithmic moment of order 0.25 (Eq. 11); sound for a > 0.25."""
    return f2(intensities(z)).solve()


def by_score(z: ArrayLike) -> Pareto:
    """Maximum likelihood, as the root of the likelihood equation (Eq. 15).

    f3 also vanishes at b = 0, so the bracket starts just above that. Where it holds no root, the
    samples are at the Rayleigh limit.
    """
    z = intensities(z)
    low = 0.1 / (LIGHTEST * z.mean(axis=-1))
    high = 1e3 / z.min(axis=-1)  # every bz is then large, where the likelihood only falls
    return f3(z).solve(low, high)


def by_histogram(z: ArrayLike) -> Pareto:
    """The law of least `histogram_misfit` (Eq. 23), found by Newton's method and not by a swarm."""
    z = intensities(z)
    n: int = z.shape[-1]
    rows = z.reshape(-1, n)
    edges, cdf, width = _histogram(rows)

    def cost(theta: Array, some: Indices) -> Array:
        trials = from_spikiness(*theta.T)
        return n * _misfit(edges[some], cdf[some], width[some], trials).T  # scaled as a likelihood

    start = to_spikiness(by_likelihood(rows)).T
    return from_spikiness(*minimise(cost, start, SPIKINESS_BOUNDS).x.T.reshape(2, *z.shape[:-1]))


def f1(z: Array) -> Equation:
    """The fractional moments' equation in a."""
    x = np.sqrt(z)
    m1, m_half = x.mean(axis=-1), np.sqrt(x).mean(axis=-1)
    ratio = (gamma(1.25) ** 2 * m1 / (gamma(1.5) * m_half**2))[..., None]
    return Equation(
        lambda a: poch(a - 0.25, 0.25) / poch(a - 0.5, 0.25) - ratio,
        # Eq. 9 as printed lacks this square, which Eq. 7 requires.
        lambda a: law_of(a, b=(gamma(1.5) / (m1 * poch(a - 0.5, 0.5))) ** 2),
        lowest=0.5,
    )


def f2(z: Array, r: float = 0.25) -> Equation:
    """The fractional logarithmic moment's equation in a, with its sign turned so that it falls."""
    statistic, law = _log_moments(z, r)
    excess = (statistic - digamma(1 + r) + digamma(1))[..., None]
    return Equation(lambda a: digamma(a) - digamma(a - r) - excess, law, lowest=r)


def f3(z: Array, shares: Array | None = None) -> Equation:
    """The likelihood equation in b alone. `shares` weights the samples, if they are a summary."""

    def residual(b: Array) -> Array:
        u = _mean(lambda bz: bz / (1 + bz), b, z, shares)
        return _mean(np.log1p, b, z, shares) * (1 - u) - u

    def law(b: Array) -> Pareto:
        return law_of(1 / _mean(np.log1p, np.asarray(b)[..., None], z, shares)[..., 0], b)  # Eq. 14

    return Equation(residual, law, lowest=0.0)


def likelihood_misfit(z: Array, shares: Array | None = None) -> Misfit:
    """Minus the log-likelihood (Eq. 13) per sample, less its constant; `shares` as for `f3`."""

    def misfit(law: Pareto) -> Array:
        a = 1 / np.maximum(law.tail, 1e-100)
        b = 1 / (a * law.power)
        return (a + 1) * _mean(np.log1p, b, z, shares) - np.log(a * b)

    return misfit


def histogram_misfit(z: Array) -> Misfit:
    """The weighted squared errors of Eq. 23, whose fitness is 1 / (1 + misfit).

    The paper gives no bins, and its two terms differ in units. Here amplitude is counted in
    medians, and 100 equal bins span up to 10 of them: bins out to the largest sample
    would put a spiky record into one. Densities are bin averages; the CDF is taken at the edges.
    """
    return partial(_misfit, *_histogram(z))


def _misfit(edges: Array, cdf: Array, width: Array, law: Pareto) -> Array:
    trials = Pareto.unchecked(tail=law.tail[..., None], power=law.power[..., None])
    error = trials.cdf(edges) - cdf
    in_bins = np.diff(error)
    of_pdf: Array = (error[..., 0] ** 2 + np.vecdot(in_bins, in_bins)) / width**2
    of_cdf: Array = np.vecdot(error, error)
    return 0.8 * of_pdf + 0.2 * of_cdf  # the paper's weights


def _histogram(z: Array) -> tuple[Array, Array, Array]:
    """The bins' upper edges and the CDF there, both (..., 1, bins), and their width in medians."""
    n = z.shape[-1]
    # Neither the median nor the top is itself a sample, whose bin rounding would then decide.
    halves = np.partition(z, n // 2, axis=-1)
    median = (halves[..., : n // 2].max(axis=-1) + halves[..., n // 2])[..., None] / 2
    span = np.sqrt(np.minimum(1.000001 * z.max(axis=-1, keepdims=True) / median, _MEDIANS**2))
    cdf = np.empty((*z.shape[:-1], 1, _BINS))
    for index in np.ndindex(z.shape[:-1]):
        place = np.sqrt(z[index] * (_BINS**2 / (median[index] * span[index] ** 2)))
        counts = np.bincount(np.minimum(place, _BINS, out=place).astype(int), minlength=_BINS)
        cdf[index] = counts[:_BINS].cumsum() / n
    width = span / _BINS
    edges = (np.sqrt(median) * width * np.arange(1, _BINS + 1))[..., None, :]
    return edges, cdf, width


def law_of(a: Array, b: Array) -> Pareto:
    """The law with this a and b, which may be out of range; a huge a is the Rayleigh limit."""
    return Pareto.unchecked(tail=np.where(a > LIGHTEST, 0.0, 1 / a)[()], power=1 / (a * b))


def _log_moments(z: Array, r: float) -> tuple[Array, Callable[[Array], Pareto]]:
    """The left side of Eq. 11, and the law that its second line gives for a shape."""
    log_z = np.log(z)
    kappa_0 = log_z.mean(axis=-1)
    weights = z if r == 1 else np.exp(r * log_z)

    def law(a: Array) -> Pareto:
        return law_of(a, b=np.exp(digamma(1) - digamma(a) - kappa_0))

    return np.vecdot(weights, log_z) / weights.sum(axis=-1) - kappa_0, law


def _mean(f: Callable[[Array], Array], b: Array, z: Array, shares: Array | None) -> Array:
    """The mean of f(bz) over the samples (..., n), for each trial b (..., m)."""
    terms = f(b[..., None] * z[..., None, :])
    return np.asarray(terms.mean(-1) if shares is None else np.vecdot(terms, shares[..., None, :]))
