"""The Rayleigh, Weibull and log-normal laws of amplitude."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..fitting.compound import Compound
from ..law import Law, Rng, Size, amplitudes, draw_shape, set_positive
from ..numerics import LOG_RARE, Array, redone


@dataclass(frozen=True, repr=False)
class Rayleigh(Compound):
    """The amplitude of Gaussian noise: sf(x) = exp(-x²/power). With `looks`, Nakagami's law.

    Examples
    --------
    >>> import seaclutter as sc
    >>> print(f"{sc.Rayleigh(power=2.0).isf(1e-4):.3f}")
    4.292
    """

    name = "rayleigh"
    power: Array | float = 1.0
    looks: Array | float = 1.0

    def __post_init__(self) -> None:
        set_positive(self, power=self.power)
        self._set_looks(self.looks)

    def __repr__(self) -> str:
        return f"Rayleigh({self._arguments('power')})"

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power, which is constant."""
        return self.power + np.zeros(np.shape(q))

    def _level(self, log_q: Array) -> Array:
        u = 0.0 - log_q
        if self.multilook:
            u = np.asarray(special.gammaincinv(self.looks, -np.expm1(log_q)))
            u = redone(u, log_q < LOG_RARE, special.gammainccinv, self.looks, np.exp(log_q))
        return np.sqrt(u * (self.power / self.looks))

    def _single_look_logsf(self, u: Array) -> Array:
        return -u / self.power

    def _log_mixed_density(self, u: Array) -> Array:
        return -self.looks * np.log(self.power) - u / self.power

    def _texture_rvs(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        return np.asarray(self.power)

    def _texture_moment(self, order: Array) -> Array:
        return self.power**order

    def _texture_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        return np.zeros(1), np.expand_dims(self.power, -1)


class _Empirical(Law):
    """A law of amplitude with positive parameters, and no model of texture or looks."""

    def __post_init__(self) -> None:
        set_positive(self, **self.fields)

    @property
    def mean_power(self) -> Array:
        """The mean intensity."""
        return self.moment(2)


@dataclass(frozen=True)
class Weibull(_Empirical):
    """Amplitude with sf(x) = exp(-(x/scale)^shape). A shape of 2 is Rayleigh; less is spikier.

    Examples
    --------
    >>> import seaclutter as sc
    >>> print(f"{sc.Weibull(shape=1.4, scale=1.0).isf(1e-4):.3f}")
    4.884
    """

    name = "weibull"
    shape: Array | float
    scale: Array | float = 1.0

    def logsf(self, x: ArrayLike) -> Array:
        """-(x/scale)^shape."""
        with np.errstate(over="ignore"):
            return -((amplitudes(x) / self.scale) ** self.shape)

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        rise = special.xlogy(self.shape - 1, amplitudes(x) / self.scale)
        density = np.log(self.shape / self.scale) + rise + self.logsf(x)
        return np.where(np.less(x, 0), -np.inf, density)[()]

    def moment(self, r: ArrayLike) -> Array:
        """E[x^r]."""
        moment: Array = np.power(self.scale, r) * special.gamma(1 + np.divide(r, self.shape))
        return moment

    def _level(self, log_q: Array) -> Array:
        return self.scale * (0.0 - log_q) ** (1 / self.shape)


@dataclass(frozen=True)
class LogNormal(_Empirical):
    """Amplitude whose natural logarithm is Gaussian, with deviation `sigma` about ln `median`.

    Examples
    --------
    >>> import seaclutter as sc
    >>> print(f"{sc.LogNormal(sigma=0.8, median=1.0).isf(1e-4):.2f}")
    19.59
    """

    name = "lognormal"
    sigma: Array | float
    median: Array | float = 1.0

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        return special.log_ndtr(-self._score(x))

    def sf(self, x: ArrayLike) -> Array:
        """Probability of exceeding `x`, in half the time that `logsf` takes."""
        return special.ndtr(-self._score(x))

    def cdf(self, x: ArrayLike) -> Array:
        """Probability of not exceeding `x`."""
        return special.ndtr(self._score(x))

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        score = self._score(x)
        # This form of -score²/2 - ln x gives -inf, not NaN, at x = 0.
        constant: Array = np.log(np.sqrt(2 * np.pi) * self.sigma * self.median)
        return -score * (score / 2 + self.sigma) - constant

    def moment(self, r: ArrayLike) -> Array:
        """E[x^r]."""
        moment: Array = np.power(self.median, r) * np.exp(np.multiply(r, self.sigma) ** 2 / 2)
        return moment

    def _level(self, log_q: Array) -> Array:
        return self.median * np.exp(-self.sigma * special.ndtri_exp(log_q))

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        size = draw_shape(size, self.sigma, self.median)
        return self.median * np.random.default_rng(rng).lognormal(0, self.sigma, size)

    def _score(self, x: ArrayLike) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(amplitudes(x) / self.median) / self.sigma
