"""Gaussian speckle under an inverse-Gaussian texture, the radar paper's IG-CG."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..fitting.law import Array, Size, log_probability
from .base import ShapedTexture, amplitudes, log_twice


@dataclass(frozen=True, init=False, repr=False)
class InverseGaussian(ShapedTexture):
    """Amplitude with sf(x) = exp(λ(1 - r)) / r, where r² = 1 + 2x²/(λ·power).

    Its tail lies between the K law's and Pareto's.

    Parameters
    ----------
    shape
        λ, with inf for the Rayleigh limit. `tail` is 1/λ.
    power
        The mean intensity.

    Examples
    --------
    >>> print(f"{InverseGaussian(shape=1.0, power=1.0).isf(1e-4):.3f}")
    5.695
    """

    name: ClassVar[str] = "inverse-gaussian"
    tail: Any
    power: Any

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        return self._logsf_and_root(amplitudes(x))[0]

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        x = amplitudes(x)
        logsf, root = self._logsf_and_root(x)
        return log_twice(x) + logsf + np.log((1 + self.tail / root) / root) - np.log(self.power)  # type: ignore[no-any-return]

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power exceeded with probability `q`."""
        from scipy.stats import invgauss  # slow to load, and no fit needs it

        log_probability(q)
        variance = np.maximum(self.tail, 1e-6)
        # scipy's inverse gives up on a texture this steady, which is Gaussian anyway.
        steady = 1 - np.sqrt(self.tail) * np.clip(special.ndtri(q), -40, 40)
        texture = np.where(self.tail < 1e-6, steady, invgauss.isf(q, variance, scale=1 / variance))
        return self.power * texture  # type: ignore[no-any-return]

    def _unit_texture(self, shape: Array, size: Size, rng: np.random.Generator) -> Array:
        return rng.wald(1.0, shape, size)

    def _logsf_and_root(self, x: Array) -> tuple[Array, Array]:
        y = self._relative(x)
        root = np.sqrt(1 + 2 * self.tail * y)
        return -2 * y / (1 + root) - np.log1p(2 * self.tail * y) / 2, root
