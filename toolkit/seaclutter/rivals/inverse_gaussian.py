"""Gaussian speckle under an inverse-Gaussian texture, the radar paper's IG-CG."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..fitting.compound import DEPTH, reach, trapezoid_nodes
from ..law import probability
from ..numerics import Array
from .base import ShapedTexture

_STEADY = 1e-6  # scipy's inverse gives up on a smaller variance, where the texture is Gaussian


class InverseGaussian(ShapedTexture):
    """Amplitude with sf(x) = exp(λ(1 - r)) / r, where r² = 1 + 2x²/(λ·power).

    Its tail lies between the K law's and Pareto's.

    Parameters
    ----------
    shape
        λ, with inf for the Rayleigh limit. `tail` is 1/λ.
    power
        The mean intensity.
    looks
        The number of intensities averaged into each sample.

    Examples
    --------
    >>> import seaclutter as sc
    >>> print(f"{sc.InverseGaussian(shape=1.0, power=1.0).isf(1e-4):.3f}")
    5.695
    """

    name = "inverse-gaussian"

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power exceeded with probability `q`."""
        from scipy.stats import invgauss  # slow to load, and no fit needs it

        q = probability(q)
        variance = np.maximum(self.tail, _STEADY)
        steady = 1 - np.sqrt(self.tail) * np.clip(special.ndtri(q), -40, 40)
        varying = invgauss.isf(q, variance, scale=1 / variance)
        return self.power * np.where(self.tail < _STEADY, steady, varying)

    def _single_look_logsf(self, u: Array) -> Array:
        return self._logsf_and_root(u)[0]

    def _log_mixed_density(self, u: Array) -> Array:
        if self.multilook:
            return super()._log_mixed_density(u)
        logsf, root = self._logsf_and_root(u)
        return logsf + np.log((1 + self.tail / root) / root) - np.log(self.power)

    def _logsf_and_root(self, z: Array) -> tuple[Array, Array]:
        y = np.minimum(z / self.power, 1e250)
        root = np.sqrt(1 + 2 * self.tail * y)
        return -2 * y / (1 + root) - np.log1p(2 * self.tail * y) / 2, root

    def _texture_rvs(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self.power * rng.wald(1.0, self._finite_shape, size)

    def _texture_moment(self, order: Array) -> Array:
        shape = 1 / np.maximum(self.tail, 1e-9)
        return self.power**order * special.kve(order - 0.5, shape) / special.kve(0.5, shape)

    def _texture_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        """In s = ln(texture / power), whose density is proportional to exp(-λ cosh s - s/2)."""
        tail = 1 / self._finite_shape
        # -ln sf at the largest sample, which is explained by a texture as unlikely as that.
        depth = np.minimum(2 * most / (self.power + np.sqrt(2 * tail * most * self.power)), 750)
        low = -np.log1p(2 * reach(DEPTH + 2 * self.looks, tail))
        high = np.log1p(2 * reach(DEPTH + depth, tail))
        s = trapezoid_nodes(low, high, 1 / tail + depth + self.looks)
        log_weights = -2 * np.sinh(s / 2) ** 2 / tail[..., None] - s / 2
        return log_weights, np.exp(s) * np.expand_dims(self.power, -1)
