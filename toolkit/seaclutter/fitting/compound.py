"""The compound law of clutter: intensity is a slow texture times fast speckle of L looks.

Texture, looks and noise are independent choices. A subclass describes its texture, noise included,
and this class averages the speckle over it. A subclass overrides whatever it has in closed form.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..law import amplitudes
from ..numerics import Array
from ..points import chunks
from ..speckle import Speckled

DEPTH = 24  # a rule over the texture leaves out what is below exp(-24) of the peak
# Below these, a cdf taken from the sf of one look, or of several, has lost too many digits.
_SMALL_CDF = 1e-7
_SMALL_CDF_WITH_LOOKS = 1e-4
_NEGLIGIBLE = -100  # ln of a term beside the largest; exp is slow where it underflows
_TERMS = 1 << 17  # nodes × samples at a time, to stay in the cache


class Compound(Speckled):
    """The amplitude x of an intensity x² = texture × Gamma(looks, 1/looks).

    The speckle's mean is 1, so the mean power does not depend on `looks`. Private methods take
    u = looks · x², which given the texture τ is τ × Gamma(looks, 1).
    """

    @abstractmethod
    def _texture_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        """A quadrature over τ: log weights, up to a constant, and nodes, both (..., nodes).

        It is good to about 1e-9 for every u up to `most`, and resolves τ down to `least`.
        """

    @np.errstate(all="ignore")
    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        x = amplitudes(x)
        looks = self.looks
        constant = np.log(2) + looks * np.log(looks) - special.gammaln(looks)
        of_speckle: Array = constant + (2 * looks - 1) * np.log(x)
        return of_speckle + self._log_mixed_density(looks * x**2)

    @np.errstate(all="ignore")
    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        x = amplitudes(x)
        u = self.looks * x**2
        if not self.multilook:
            return self._single_look_logsf(u)
        logsf = self._past_underflow(np.log(self._mean(special.gammaincc, u)), x)
        return self._keep_small_cdf(logsf, u, _SMALL_CDF_WITH_LOOKS)

    def _texture_rvs(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self.texture_isf(rng.random(size))

    # Averages over the texture.

    def _log_mixed_density(self, u: Array) -> Array:
        """ln E[exp(-u/τ) / τ^looks]: the part of the density that depends on the texture."""
        return self._log_mean(u, self.looks)

    def _single_look_logsf(self, u: Array) -> Array:
        """ln E[exp(-u/τ)]."""
        return self._keep_small_cdf(self._log_mean(u, 0), u)

    def _mean(self, function: np.ufunc, u: Array) -> Array:
        """E[function(looks, u/τ)]."""
        total = np.zeros(())
        for log_weights, rates in self._nodes(u):
            total = total + (np.exp(log_weights) * function(self.looks, rates * u)).sum(axis=0)
        return total

    def _log_mean(self, u: Array, exponent: Array | float) -> Array:
        """ln E[exp(-u/τ) / τ^exponent], which holds far beyond where the mean underflows."""
        total = np.array(-np.inf)
        for log_weights, rates in self._nodes(u):
            terms = log_weights + exponent * np.log(rates) - rates * u
            top = terms.max(axis=0, initial=np.finfo(float).min)
            terms -= top
            np.exp(terms.clip(_NEGLIGIBLE, out=terms), out=terms)
            total = np.logaddexp(total, top + np.log(terms.sum(axis=0)))
        return total

    def _nodes(self, u: Array) -> Iterator[tuple[Array, Array]]:
        """Log weights and 1/τ, shape (nodes, ...), a few nodes at a time to save memory."""
        own = np.broadcast(*self._broadcast()).shape
        shape = np.broadcast_shapes(own, u.shape)
        # Each law's rule need only serve the samples that it meets.
        shared = tuple(-i for i in range(1, u.ndim + 1) if i > len(own) or own[-i] == 1)
        least = np.fmin.reduce(u, shared, keepdims=True, initial=np.inf, where=u > 0)
        most = np.fmax.reduce(u, shared, keepdims=True, initial=0)
        log_weights, powers = self._texture_rule(least / (40 + 2 * self.looks), most)
        log_weights = special.log_softmax(log_weights, axis=-1)
        rates = np.ones((*own, 1)) / np.clip(powers, 1e-305, 1e305)
        # Nodes go first in memory too, so that each sum runs over whole rows.
        log_weights, rates = (
            np.moveaxis(np.array(v, ndmin=len(shape) + 1), -1, 0).copy()
            for v in (log_weights, rates)
        )
        for part in chunks(len(rates), max(8, _TERMS // (math.prod(shape) or 1))):
            yield log_weights[part], rates[part]

    def _keep_small_cdf(self, logsf: Array, u: Array, below: float = _SMALL_CDF) -> Array:
        """`logsf`, redone from the cdf where that is so small that 1 - cdf has lost its digits."""
        logsf = np.where((u == 0) & ~np.isnan(logsf), 0.0, logsf)
        if (near := (logsf > -below) & (u > 0)).any():
            # One law can take those samples alone; a batch of laws must broadcast against all.
            chosen = ... if np.broadcast(*self._broadcast()).ndim else near
            cdf = self._mean(special.gammainc, np.where(near, u, 0)[chosen])
            logsf[chosen] = np.where(near[chosen], np.log1p(-cdf), logsf[chosen])
        return logsf[()]

    @property
    def _typical(self) -> Array:
        return np.sqrt(self.fields["power"] + self.fields.get("noise", 0.0))


def trapezoid_nodes(low: Array, high: Array, curvature: Array | float) -> Array:
    """Even nodes (..., nodes) that integrate a peak to 1e-9, given the curvature of its log."""
    spacing = 0.75 / np.sqrt(curvature + 3.5)
    count = int(np.fmax.reduce((high - low) / spacing, axis=None, initial=0)) + 2
    return np.expand_dims(low, -1) + np.multiply.outer(high - low, np.linspace(0, 1, count))


def reach(fall: Array | float, tail: Array) -> Array:
    """exp(-(e^s - 1 - s) / tail) has fallen by e^-fall at s = -reach and at s = ln(1 + reach)."""
    return fall * tail + np.sqrt(2 * fall * tail)
