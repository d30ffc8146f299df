"""The Gaussian mixture law (Eq. 4)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp, softmax

from ..law import FINITE, Law, Rng, Size, draw_shape
from ..newton import Which, find_roots
from ..numerics import Array, Mask, log_complement
from ..points import chunks

LOG_ROOT_TWO_PI = float(np.log(2 * np.pi) / 2)
NEGLIGIBLE = -300.0  # shares below its exp count for nothing, and subnormal numbers are slow
ROUNDED_SUM = 0.02  # how far from 1 weights may sum, as those printed to two places do
SCORE_TOLERANCE = 1e-13  # of a quantile's normal score: a little above its rounding
BLOCK = 8192  # values taken at a time, so that the terms of every component stay in the cache


@dataclass(frozen=True, eq=False, init=False)
class Mixture(Law):
    """A weighted sum of Gaussian densities, with its components kept in the order given.

    `weights` (λ), `means` (μ) and `sigmas` (the standard deviations σ) have shape (..., K). Leading
    axes hold several mixtures, and broadcast against the argument of each method. The weights must
    sum to 1 within 0.02, as rounded ones do, and are then made to exactly.

    Examples
    --------
    >>> import seaclutter as sc
    >>> law = sc.Mixture([0.4, 0.6], [0, 0], [1, 2])
    >>> law.sf([0, 6]).round(5)
    array([0.5    , 0.00081])
    """

    name = "mixture"
    weights: Array
    means: Array
    sigmas: Array

    def __init__(self, weights: ArrayLike, means: ArrayLike, sigmas: ArrayLike) -> None:
        given = [np.array(values, dtype=float, ndmin=1) for values in (weights, means, sigmas)]
        w, mu, sigma = np.broadcast_arrays(*given)
        total = w.sum(axis=-1, keepdims=True)
        if not ((w >= 0).all() and (abs(total - 1) <= ROUNDED_SUM).all()):
            raise ValueError(f"weights must be non-negative and sum to 1, not {w}")
        if not (np.isfinite([mu, sigma]).all() and (sigma > 0).all()):
            raise ValueError(f"need finite means and finite, positive sigmas, not {mu} and {sigma}")
        vars(self).update(weights=w / total, means=mu.copy(), sigmas=sigma.copy())

    @property
    def k(self) -> int:
        """The number of components."""
        return int(self.weights.shape[-1])

    def pdf(self, x: ArrayLike) -> Array:
        """Probability density."""
        return self._each(x, lambda w, z, s: (w / s * np.exp(log_bell(z))).sum(axis=0))

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        return self._each(x, lambda w, z, s: log_sum(np.log(w / s) + log_bell(z)))

    def cdf(self, x: ArrayLike) -> Array:
        """Probability of not exceeding `x`."""
        return self._each(x, lambda w, z, _: np.minimum((w * ndtr(z)).sum(axis=0), 1))

    def sf(self, x: ArrayLike) -> Array:
        """Probability of exceeding `x`."""
        return self._each(x, lambda w, z, _: np.minimum((w * ndtr(-z)).sum(axis=0), 1))

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        return self._each(x, lambda w, z, _: _log_above(w, z))

    @np.errstate(all="ignore")
    def _level(self, log_q: Array) -> Array:
        # Mirroring the law for q above a half keeps the digits of the smaller tail.
        side = np.where(log_q > np.log(0.5), -1.0, 1.0)
        z = -ndtri_exp(np.minimum(log_q, log_complement(log_q)))
        parts = np.broadcast_arrays(self.weights, side[..., None] * self.means, self.sigmas)
        w, mu, sigma = (np.moveaxis(part, -1, 0) for part in parts)
        return side * _upper_quantile(w, mu, sigma, np.broadcast_to(z, w.shape[1:]))

    def responsibilities(self, x: ArrayLike) -> Array:
        """The probability that each component made `x` (Eq. 7), shape (..., K)."""
        with np.errstate(divide="ignore"):
            logs = log_joint(np.asarray(x, dtype=float)[..., None], *self.parameters.values())
        return softmax(logs[..., 0], axis=-1)

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent random draws."""
        generator = np.random.default_rng(rng)
        size = draw_shape(size, self.weights[..., 0])
        pick, z = generator.random(size), generator.standard_normal(size)
        ends = self.weights.cumsum(axis=-1)
        index = np.arange(0, ends.size, self.k).reshape(ends.shape[:-1])
        for j in range(self.k - 1):
            index = index + (pick >= ends[..., j])
        return np.asarray(self.means.take(index) + self.sigmas.take(index) * z)[()]

    @classmethod
    def stack(cls, laws: Sequence[Self | None]) -> Self:
        """One law with a leading axis over `laws`, the shorter padded with weights of 0."""
        k = max(law.k for law in laws if law)

        def padded(law: Self) -> Self:
            index = np.minimum(np.arange(k), law.k - 1)
            weights = np.pad(law.weights, (0, k - law.k))
            return cls.unchecked(weights=weights, means=law.means[index], sigmas=law.sigmas[index])

        return super().stack([law and padded(law) for law in laws])

    def _mean_and_variance(self) -> tuple[Array, Array]:
        mean = np.vecdot(self.weights, self.means)
        return mean, np.vecdot(self.weights, self.sigmas**2 + (self.means - mean[..., None]) ** 2)

    def _each(self, x: ArrayLike, combine: Callable[[Array, Array, Array], Array]) -> Array:
        """Apply `combine` to the weights, z scores and sigmas, with the components first."""
        x = np.asarray(x, dtype=float)
        if self.weights.ndim == 1 and x.size > BLOCK:
            flat, out = x.ravel(), np.empty(x.size)
            for part in chunks(x.size, BLOCK):
                out[part] = self._each(flat[part], combine)
            return out.reshape(x.shape)
        spare = (None,) * max(x.ndim + 1 - self.weights.ndim, 0)
        axes = (-1, *range(self.weights.ndim - 1))
        w, mu, sigma = (p.transpose(axes)[:, *spare] for p in self.parameters.values())
        with np.errstate(divide="ignore", over="ignore"):
            return combine(w, (x - mu) / sigma, sigma)


def _upper_quantile(w: Array, mu: Array, sigma: Array, z: Array) -> Array:
    """Where mixtures (K, ...) have as much above as a standard normal has above `z` (...).

    Newton's method runs on the normal score, which is a straight line for one component,
    within the bracket of the components' own quantiles.
    """
    own = mu + sigma * z
    low, high = own.min(axis=0), own.max(axis=0)

    def look(x: Array, which: Which) -> tuple[Array, Array, Mask]:
        weights, widths = w[:, which], sigma[:, which]
        scores = (x - mu[:, which]) / widths
        score = -ndtri((weights * ndtr(-scores)).sum(axis=0))
        slope = (weights / widths * np.exp(0.5 * (score**2 - scores**2))).sum(axis=0)
        miss = z[which] - score
        return miss, miss / slope, abs(miss) < SCORE_TOLERANCE

    return np.where(low < high, find_roots(look, (low + high) / 2, low, high), low)


def _log_above(w: Array, z: Array) -> Array:
    """ln Σ w P(Z > z), with all its digits whether that is near 1 or far below any float."""
    below = (w * ndtr(z)).sum(axis=0)
    logs = log_sum(np.log(w) + log_ndtr(-z))
    return np.where(below < 0.5, np.log1p(-np.minimum(below, 0.5)), logs)[()]


def log_bell(z: Array) -> Array:
    """The log of the standard normal density."""
    return -0.5 * z * z - LOG_ROOT_TWO_PI


def log_joint(x: Array, alpha: Array, mu: Array, sigma: Array) -> Array:
    """ln α N(x; μ, σ), the terms of Eq. 4, shape (..., K, N): sums are fastest with N last."""
    logs = x[..., None, :] - mu[..., None]
    logs *= 0.5**0.5 / sigma[..., None]
    logs *= logs
    np.subtract(np.log(alpha / sigma)[..., None] - LOG_ROOT_TWO_PI, logs, out=logs)
    return logs


def log_sum(logs: Array, axis: int = 0) -> Array:
    """ln Σ exp; many times faster than scipy's general `logsumexp`."""
    top: Array = logs.max(axis=axis, keepdims=True)
    shifted = logs - np.maximum(top, -FINITE)  # every term may be 0
    total: Array = np.exp(np.maximum(shifted, NEGLIGIBLE)).sum(axis=axis)
    return top.squeeze(axis) + np.log(total)
