"""The Rayleigh, Weibull and log-normal laws of amplitude."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..fitting.compound import Compound
from ..law import Array, Law, Rng, Size, amplitudes, draw_shape, set_positive
from ..numerics import redone


@dataclass(frozen=True, repr=False)
class Rayleigh(Compound):
    """The amplitude of Gaussian noise: sf(x) = exp(-x²/power). With `looks`, Nakagami's law.

    Examples
    --------
    >>> import seaclutter as sc
    >>> print(f"{sc.Rayleigh(power=2.0).isf(1e-4):.3f}")
    4.292
    """

    name: ClassVar[str] = "rayleigh"
    power: Any = 1.0
    looks: Any = 1.0

    def __post_init__(self) -> None:
        set_positive(self, power=self.power)
        self._set_looks(self.looks)

    def __repr__(self) -> str:
        return f"Rayleigh({self._arguments('power')})"

    def logsf(self, x: ArrayLike) -> Array:
        """-x²/power, for one look."""
        if self.multilook:
            return super().logsf(x)
        with np.errstate(over="ignore"):
            return -(amplitudes(x) ** 2) / self.power  # type: ignore[no-any-return]

    def cdf(self, x: ArrayLike) -> Array:
        """Probability of not exceeding `x`."""
        if not self.multilook:
            return super().cdf(x)
        with np.errstate(over="ignore"):
            return special.gammainc(self.looks, self.looks * amplitudes(x) ** 2 / self.power)  # type: ignore[no-any-return]

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power, which is constant."""
        return self.power + np.zeros(np.shape(q))  # type: ignore[no-any-return]

    def _level(self, log_q: Array) -> Array:
        u = 0.0 - log_q
        if self.multilook:
            u = special.gammaincinv(self.looks, -np.expm1(log_q))
            u = redone(u, log_q < -5, special.gammainccinv, self.looks, np.exp(log_q)) / self.looks
        return np.sqrt(self.power * u)  # type: ignore[no-any-return]

    def _log_mixed_density(self, u: Array) -> Array:
        return -self.looks * np.log(self.power) - u / self.power  # type: ignore[no-any-return]

    def _texture_rvs(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self.power  # type: ignore[no-any-return]

    def _texture_moment(self, order: Array) -> Array:
        return self.power**order  # type: ignore[no-any-return]

    def _texture_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        return np.zeros(1), np.expand_dims(self.power, -1)


@dataclass(frozen=True)
class Weibull(Law):
    """Amplitude with sf(x) = exp(-(x/scale)^shape). A shape of 2 is Rayleigh; less is spikier.

    Examples
    --------
    >>> import seaclutter as sc
    >>> print(f"{sc.Weibull(shape=1.4, scale=1.0).isf(1e-4):.3f}")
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
        return self.moment(2)

    def logsf(self, x: ArrayLike) -> Array:
        """-(x/scale)^shape."""
        with np.errstate(over="ignore"):
            return -((amplitudes(x) / self.scale) ** self.shape)  # type: ignore[no-any-return]

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        rise = special.xlogy(self.shape - 1, amplitudes(x) / self.scale)
        density = np.log(self.shape / self.scale) + rise + self.logsf(x)
        return np.where(np.less(x, 0), -np.inf, density)[()]

    def moment(self, r: ArrayLike) -> Array:
        """E[x^r]."""
        return np.power(self.scale, r) * special.gamma(1 + np.divide(r, self.shape))  # type: ignore[no-any-return]

    def _level(self, log_q: Array) -> Array:
        return self.scale * (0.0 - log_q) ** (1 / self.shape)  # type: ignore[no-any-return]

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
    >>> import seaclutter as sc
    >>> print(f"{sc.LogNormal(sigma=0.8, median=1.0).isf(1e-4):.2f}")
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
        return self.moment(2)

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        return special.log_ndtr(-self._score(x))  # type: ignore[no-any-return]

    def sf(self, x: ArrayLike) -> Array:
        """Probability of exceeding `x`."""
        return special.ndtr(-self._score(x))  # type: ignore[no-any-return]

    def cdf(self, x: ArrayLike) -> Array:
        """Probability of not exceeding `x`."""
        return special.ndtr(self._score(x))  # type: ignore[no-any-return]

    def logcdf(self, x: ArrayLike) -> Array:
        """Log of the probability of not exceeding `x`."""
        return special.log_ndtr(self._score(x))  # type: ignore[no-any-return]

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        score = self._score(x)
        # This form of -score²/2 - ln x gives -inf, not NaN, at x = 0.
        bend = -score * (score / 2 + self.sigma)
        return bend - np.log(np.sqrt(2 * np.pi) * self.sigma * self.median)  # type: ignore[no-any-return]

    def moment(self, r: ArrayLike) -> Array:
        """E[x^r]."""
        return np.power(self.median, r) * np.exp(np.multiply(r, self.sigma) ** 2 / 2)  # type: ignore[no-any-return]

    def _level(self, log_q: Array) -> Array:
        return self.median * np.exp(-self.sigma * special.ndtri_exp(log_q))  # type: ignore[no-any-return]

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        scores = np.random.default_rng(rng).standard_normal(
            draw_shape(size, self.sigma, self.median)
        )
        return self.median * np.exp(self.sigma * scores)  # type: ignore[no-any-return]

    def _score(self, x: ArrayLike) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(amplitudes(x) / self.median) / self.sigma  # type: ignore[no-any-return]
