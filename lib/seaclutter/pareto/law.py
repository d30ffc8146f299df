"""The generalized Pareto law of amplitude (Eqs. 5 to 7) and its Cramér–Rao bound."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..fitting.law import Array, Law, Rng, Size, draw_shape, log_probability

_TINY = 1e-100  # a tail this light is Rayleigh to the last digit, yet can be divided by


@dataclass(frozen=True, init=False, repr=False)
class Pareto(Law):
    """Amplitude x with density 2abx / (1 + bx²)^(a+1) (Eq. 5).

    The intensity x² is ``scipy.stats.lomax(a, scale=1/b)`` (Eq. 6).

    Parameters
    ----------
    a
        Shape. The smaller it is, the heavier the tail.
    b
        Inverse scale, in units of 1/intensity.

    Attributes
    ----------
    tail, power
        1/a and 1/(ab), which stay finite at the Rayleigh limit: there `tail` is 0, `a` is inf and
        `power` is the mean intensity. In general the mean intensity is power / (1 - tail).

    Examples
    --------
    >>> law = Pareto(a=2.5, b=0.3)
    >>> print(f"{law.isf(1e-4):.3f}")
    11.374
    >>> Pareto.from_tail(0, power=2.0).a
    np.float64(inf)
    """

    name: ClassVar[str] = "pareto"
    tail: Any
    power: Any

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
        if not np.all((a > 0) & (b > 0) & np.isfinite(a) & np.isfinite(b)):
            raise ValueError(
                f"a and b must be positive and finite, not {a} and {b}; "
                "for the Rayleigh limit use Pareto.from_tail(0, power)"
            )
        vars(self).update(tail=1 / a, power=1 / (a * b))

    @classmethod
    def from_tail(cls, tail: ArrayLike, power: ArrayLike) -> Self:
        """The law with the given 1/a and 1/(ab); a `tail` of 0 is the Rayleigh limit."""
        tail, power = np.array(tail, dtype=float)[()], np.array(power, dtype=float)[()]
        if not np.all((tail >= 0) & (power > 0) & np.isfinite(tail + power)):
            raise ValueError(f"need a finite tail ≥ 0 and power > 0, not {tail} and {power}")
        return cls.unchecked(tail=tail, power=power)

    @property
    def a(self) -> Any:
        """The paper's shape."""
        with np.errstate(divide="ignore"):
            return np.divide(1.0, self.tail)

    @property
    def b(self) -> Any:
        """The paper's inverse scale."""
        return self.tail / self.power

    @property
    def mean_power(self) -> Any:
        """The mean intensity; infinite unless a > 1."""
        return self.moment(2)

    @property
    def parameters(self) -> dict[str, Any]:
        """The paper's pair, and the pair that survives the Rayleigh limit."""
        return {"a": self.a, "b": self.b, "tail": self.tail, "power": self.power}

    def __repr__(self) -> str:
        if np.any(self.tail == 0):
            return f"Pareto.from_tail({self.tail}, power={self.power})"
        return f"Pareto(a={self.a}, b={self.b})"

    def logsf(self, x: ArrayLike) -> Array:
        """-a ln(1 + bx²)."""
        tail = self.tail + _TINY
        with np.errstate(over="ignore", invalid="ignore"):
            ratio = np.square(np.maximum(x, 0.0, dtype=float)) / self.power
            return np.log1p(tail * ratio) / -tail  # type: ignore[no-any-return]

    def logpdf(self, x: ArrayLike) -> Array:
        """The log of Eq. 5."""
        x = np.clip(np.asarray(x, dtype=float), 0.0, 1e300)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(x) + np.log(2 / self.power) + (1 + self.tail) * self.logsf(x)  # type: ignore[no-any-return]

    def isf(self, q: ArrayLike) -> Array:
        """The amplitude exceeded with probability `q`."""
        return self._amplitude(0.0 - log_probability(q))

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        shape = draw_shape(size, self.tail, self.power)
        return self._amplitude(np.random.default_rng(rng).standard_exponential(shape))

    def _amplitude(self, minus_log_sf: Array) -> Array:
        tail = self.tail + _TINY
        with np.errstate(over="ignore"):
            return np.sqrt(np.expm1(tail * minus_log_sf) / tail * self.power)  # type: ignore[no-any-return]

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power exceeded with probability `q`; it is inverse gamma (Eq. 2)."""
        a = 1 / np.maximum(self.tail, 1e-12)
        with np.errstate(divide="ignore"):
            ratio = np.where(self.tail == 0, 1.0, a / special.gammaincinv(a, q))
        return self.power * ratio  # type: ignore[no-any-return]

    def moment(self, r: ArrayLike) -> Array:
        """E[x^r] for r > -2 (Eq. 7); infinite unless a > r/2."""
        a, half = 1 / np.maximum(self.tail, 1e-14), np.divide(r, 2)
        with np.errstate(all="ignore"):
            value = (
                (a * self.power) ** half * special.gamma(1 + half) / special.poch(a - half, half)
            )
        return np.where(a > half, value, np.inf)[()]


def from_spikiness(spikiness: Array, log_median: Array) -> Pareto:
    """The law with the given ln(1 + 1/a) and log median intensity.

    These suit every search: they are free of units and weakly coupled, the standard error of the
    first is 1/√n whatever a is, and the Rayleigh limit is its ordinary value 0.
    """
    tail = np.expm1(spikiness)
    return Pareto.unchecked(tail=tail, power=np.exp(log_median) / _median_ratio(tail))


def to_spikiness(law: Pareto) -> Array:
    """The inverse of `from_spikiness`."""
    return np.array([np.log1p(law.tail), np.log(law.power * _median_ratio(law.tail))])


def _median_ratio(tail: Array) -> Array:
    return np.log(2) * special.exprel(np.log(2) * tail)  # type: ignore[no-any-return]


SPIKINESS_BOUNDS = np.array([(0.0, np.log(201)), (-np.inf, np.inf)])  # a from 0.005 to inf


def cramer_rao(a: ArrayLike, n: ArrayLike) -> tuple[Array, Array]:
    """The least relative standard errors of unbiased estimates of a and of b from `n` samples.

    Examples
    --------
    >>> print("%.4f %.4f" % cramer_rao(2.5, 50_000))
    0.0157 0.0210
    """
    a = np.asarray(a, dtype=float)
    of_a = (a + 1) / np.sqrt(n)
    return of_a, of_a * np.sqrt(1 + 2 / a)
