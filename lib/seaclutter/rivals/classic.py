"""The Rayleigh, Weibull and log-normal laws of amplitude."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..fitting.law import Array, Law, Rng, Size, draw_shape, log_probability
from .base import amplitudes, log_twice, set_positive


@dataclass(frozen=True)
class Rayleigh(Law):
    """The amplitude of Gaussian noise: sf(x) = exp(-x²/power).

    Examples
    --------
    >>> print(f"{Rayleigh(power=2.0).isf(1e-4):.3f}")
    4.292
    """

    name: ClassVar[str] = "rayleigh"
    power: Any = 1.0

    def __post_init__(self) -> None:
        set_positive(self, power=self.power)

    @property
    def mean_power(self) -> Any:
        """The mean intensity."""
        return self.power

    def logsf(self, x: ArrayLike) -> Array:
        """-x²/power."""
        with np.errstate(over="ignore"):
            return -(amplitudes(x) ** 2) / self.power  # type: ignore[no-any-return]

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        return log_twice(amplitudes(x)) - np.log(self.power) + self.logsf(x)  # type: ignore[no-any-return]

    def isf(self, q: ArrayLike) -> Array:
        """The amplitude exceeded with probability `q`."""
        return np.sqrt(self.power * (0.0 - log_probability(q)))  # type: ignore[no-any-return]

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        return np.random.default_rng(rng).rayleigh(np.sqrt(self.power / 2), size)

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power, which is constant."""
        return self.power + np.zeros(np.shape(q))  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Weibull(Law):
    """Amplitude with sf(x) = exp(-(x/scale)^shape). A shape of 2 is Rayleigh; less is spikier.

    Examples
    --------
    >>> print(f"{Weibull(shape=1.4, scale=1.0).isf(1e-4):.3f}")
    4.884
    """

    name: ClassVar[str] = "weibull"
    shape: Any
    scale: Any = 1.0

    def __post_init__(self) -> None:
        set_positive(self, shape=self.shape, scale=self.scale)

    @property
    def mean_power(self) -> Any:
        """The mean intensity."""
        return self.scale**2 * special.gamma(1 + 2 / self.shape)

    def logsf(self, x: ArrayLike) -> Array:
        """-(x/scale)^shape."""
        with np.errstate(over="ignore"):
            return -((amplitudes(x) / self.scale) ** self.shape)  # type: ignore[no-any-return]

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        rise = special.xlogy(self.shape - 1, amplitudes(x) / self.scale)
        density = np.log(self.shape / self.scale) + rise + self.logsf(x)
        return np.where(np.less(x, 0), -np.inf, density)[()]

    def isf(self, q: ArrayLike) -> Array:
        """The amplitude exceeded with probability `q`."""
        return self.scale * (0.0 - log_probability(q)) ** (1 / self.shape)  # type: ignore[no-any-return]

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        waits = np.random.default_rng(rng).standard_exponential(
            draw_shape(size, self.shape, self.scale)
        )
        return self.scale * waits ** (1 / self.shape)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class LogNormal(Law):
    """Amplitude whose natural logarithm is Gaussian, with deviation `sigma` about ln `median`.

    Examples
    --------
    >>> print(f"{LogNormal(sigma=0.8, median=1.0).isf(1e-4):.2f}")
    19.59
    """

    name: ClassVar[str] = "lognormal"
    sigma: Any
    median: Any = 1.0

    def __post_init__(self) -> None:
        set_positive(self, sigma=self.sigma, median=self.median)

    @property
    def mean_power(self) -> Any:
        """The mean intensity."""
        return self.median**2 * np.exp(2 * self.sigma**2)

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        return special.log_ndtr(-self._score(x))  # type: ignore[no-any-return]

    def sf(self, x: ArrayLike) -> Array:
        """Probability of exceeding `x`."""
        return special.ndtr(-self._score(x))  # type: ignore[no-any-return]

    def cdf(self, x: ArrayLike) -> Array:
        """Probability of not exceeding `x`."""
        return special.ndtr(self._score(x))  # type: ignore[no-any-return]

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        score = self._score(x)
        # This form of -score²/2 - ln x gives -inf, not NaN, at x = 0.
        bend = -score * (score / 2 + self.sigma)
        return bend - np.log(np.sqrt(2 * np.pi) * self.sigma * self.median)  # type: ignore[no-any-return]

    def isf(self, q: ArrayLike) -> Array:
        """The amplitude exceeded with probability `q`."""
        return self.median * np.exp(-self.sigma * special.ndtri_exp(log_probability(q)))  # type: ignore[no-any-return]

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        scores = np.random.default_rng(rng).standard_normal(
            draw_shape(size, self.sigma, self.median)
        )
        return self.median * np.exp(self.sigma * scores)  # type: ignore[no-any-return]

    def _score(self, x: ArrayLike) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(amplitudes(x) / self.median) / self.sigma  # type: ignore[no-any-return]
