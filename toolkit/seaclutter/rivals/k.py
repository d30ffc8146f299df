"""The K law: Gaussian speckle under a gamma texture."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..fitting.compound import DEPTH, reach, trapezoid_nodes
from ..law import probability
from ..numerics import Array
from .base import ShapedTexture
from .bessel import MOST_ORDER, log_gamma_mean

_SOFT = 40  # below -40, ln(1 + e^v) is e^v


class K(ShapedTexture):
    """Amplitude with sf(x) = 2 w^(ν/2) K_ν(2√w) / Γ(ν), where w = νx²/power.

    Parameters
    ----------
    shape
        ν. Spiky seas have ν below 1, and inf is the Rayleigh limit. `tail` is 1/ν.
    power
        The mean intensity.
    looks
        The number of intensities averaged into each sample.

    Examples
    --------
    >>> import seaclutter as sc
    >>> print(f"{sc.K(shape=0.5, power=1.0).isf(1e-4):.3f}")
    6.513
    """

    name = "k"

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power exceeded with probability `q`."""
        texture = special.gammainccinv(self._finite_shape, probability(q)) / self._finite_shape
        return self.power * np.where(self.tail == 0, 1.0, texture)

    def _single_look_logsf(self, u: Array) -> Array:
        return self._keep_small_cdf(log_gamma_mean(u / self.power, self.tail, 0), u)

    def _log_mixed_density(self, u: Array) -> Array:
        if np.any(self.looks > MOST_ORDER):
            return super()._log_mixed_density(u)
        log_mean = log_gamma_mean(u / self.power, self.tail, self.looks)
        return log_mean - self.looks * np.log(self.power)

    def _texture_rvs(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.gamma(self._finite_shape, self.power / self._finite_shape, size)

    def _texture_moment(self, order: Array) -> Array:
        return (self.power / self._finite_shape) ** order * special.poch(self._finite_shape, order)

    def _texture_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        """For g = ν·texture/power, with nodes even in √g above 1 and in ln g below.

        Each sample's integrand is about as wide on that scale. Below the weakest texture that the
        samples can tell from none, the nodes spread out exponentially.
        """
        shape = self._finite_shape
        tail = 1 / shape
        unit = self.power * tail
        bend = 0.8 * np.sqrt(3.5 + self.looks)  # √g = bend · ln(1 + e^(t/2))

        def place(g: Array) -> Array:
            v = np.sqrt(g) / bend
            return 2 * (v + np.log(-np.expm1(-v)))

        rarest = shape * np.exp(-reach(DEPTH, 1 / np.maximum(shape - self.looks, 1e-3)))
        rarest *= np.maximum(1 - self.looks * tail, 0)
        knee = place(np.maximum(np.clip(least / unit, 1e-280, 0.1), rarest))
        peak = shape / 2 + np.sqrt(shape**2 / 4 + most / unit)
        top = place((np.minimum(np.sqrt(peak), np.sqrt(shape) + 30) + 5) ** 2)
        t = trapezoid_nodes(knee - 1 - np.log1p(DEPTH * tail), top, self.looks)
        stretch = np.exp(knee[..., None] - 1 - t)
        half = (t - stretch) / 2
        held = np.maximum(half, -_SOFT)
        soft = np.logaddexp(0, held)
        s = 2 * (np.log(soft * (bend * np.sqrt(tail))[..., None]) + (half - held))
        spacing = special.expit(held) / soft * (1 + stretch)
        log_weights = (s - np.expm1(s)) / tail[..., None] + np.log(spacing)
        return log_weights, np.exp(s) * np.expand_dims(self.power, -1)
