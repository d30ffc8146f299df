"""The generalized Pareto law of amplitude (Eqs. 5 to 7) and its Cramér–Rao bound."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..fitting.compound import Compound, log_rising, reach, redone, trapezoid_nodes
from ..fitting.law import Array, Rng, Size, draw_shape

_TINY = 1e-100  # a tail this light is Rayleigh to the last digit, yet can be divided by


@dataclass(frozen=True, init=False, repr=False)
class Pareto(Compound):
    """Amplitude x with density 2abx / (1 + bx²)^(a+1) (Eq. 5).

    The intensity x² is ``scipy.stats.lomax(a, scale=1/b)`` (Eq. 6).

    Parameters
    ----------
    a
        Shape. The smaller it is, the heavier the tail.
    b
        Inverse scale, in units of 1/intensity.
    looks
        L, the number of intensities averaged into each sample. The intensity is then
        ``scipy.stats.betaprime(L, a, scale=1/(L*b))``.

    Attributes
    ----------
    tail, power
        1/a and 1/(ab), which stay finite at the Rayleigh limit: there `tail` is 0, `a` is inf and
        `power` is the mean intensity. In general `mean_power` is power / (1 - tail).

    Examples
    --------
    >>> import seaclutter as sc
    >>> law = sc.Pareto(a=2.5, b=0.3)
    >>> print(f"{law.isf(1e-4):.3f}")
    11.374
    >>> sc.Pareto.from_tail(0, power=2.0).a
    np.float64(inf)
    """

    name: ClassVar[str] = "pareto"
    tail: Any
    power: Any
    looks: Any = 1.0

    def __init__(self, a: ArrayLike, b: ArrayLike, looks: ArrayLike = 1.0) -> None:
        a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
        if not np.all((a > 0) & (b > 0) & np.isfinite(a) & np.isfinite(b)):
            raise ValueError(
                f"a and b must be positive and finite, not {a} and {b}; "
                "for the Rayleigh limit use Pareto.from_tail(0, power)"
            )
        vars(self).update(tail=1 / a, power=1 / (a * b))
        self._set_looks(looks)

    @classmethod
    def from_tail(cls, tail: ArrayLike, power: ArrayLike, looks: ArrayLike = 1.0) -> Self:
        """The law with the given 1/a and 1/(ab); a `tail` of 0 is the Rayleigh limit."""
        tail, power = np.array(tail, dtype=float)[()], np.array(power, dtype=float)[()]
        if not np.all((tail >= 0) & (power > 0) & np.isfinite(tail + power)):
            raise ValueError(f"need a finite tail ≥ 0 and power > 0, not {tail} and {power}")
        law = cls.unchecked(tail=tail, power=power)
        law._set_looks(looks)
        return law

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
    def parameters(self) -> dict[str, Any]:
        """The paper's pair, and the pair that survives the Rayleigh limit."""
        return {"a": self.a, "b": self.b} | super().parameters

    @property
    def printed(self) -> dict[str, Any]:
        """As `parameters`, with the mean intensity in place of `power`."""
        names = ("mean_power" if name == "power" else name for name in self.parameters)
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        if np.any(self.tail == 0):
            return f"Pareto.from_tail({self._arguments('tail', 'power')})"
        return f"Pareto({self._arguments('a', 'b')})"

    def logsf(self, x: ArrayLike) -> Array:
        """-a ln(1 + bx²), for one look."""
        if self.multilook:
            return super().logsf(x)
        tail = self.tail + _TINY
        with np.errstate(over="ignore", invalid="ignore"):
            ratio = np.square(np.maximum(x, 0.0, dtype=float)) / self.power
            return np.log1p(tail * ratio) / -tail  # type: ignore[no-any-return]

    def logpdf(self, x: ArrayLike) -> Array:
        """The log of Eq. 5, for one look."""
        if self.multilook:
            return super().logpdf(x)
        x = np.clip(np.asarray(x, dtype=float), 0.0, 1e300)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(x) + np.log(2 / self.power) + (1 + self.tail) * self.logsf(x)  # type: ignore[no-any-return]

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        if self.multilook:
            return super().rvs(size, rng)
        shape = draw_shape(size, self.tail, self.power, self.looks)
        return self._level(-np.random.default_rng(rng).standard_exponential(shape))

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power exceeded with probability `q`; it is inverse gamma (Eq. 2)."""
        a = 1 / np.maximum(self.tail, 1e-12)
        with np.errstate(divide="ignore"):
            ratio = np.where(self.tail == 0, 1.0, a / special.gammaincinv(a, q))
        return self.power * ratio  # type: ignore[no-any-return]

    def _level(self, log_q: Array) -> Array:
        if self.multilook and np.any(log_q > -1e-6):  # where scipy's inverse loses its digits
            return super()._level(log_q)
        if self.multilook:
            # w = Lbx² / (1 + Lbx²) is beta. Far out it rounds to 1, so 1 - w is found by itself.
            a, q = 1 / np.maximum(self.tail, 1e-14), np.exp(log_q)
            w = special.betaincinv(self.looks, a, -np.expm1(log_q))
            w = redone(w, log_q < -5, special.betainccinv, self.looks, a, q)
            rest = redone(1 - w, w > 0.999, special.betaincinv, a, self.looks, q)
            with np.errstate(divide="ignore", over="ignore"):
                return np.sqrt(w / rest * a * self.power / self.looks)  # type: ignore[no-any-return]
        tail = self.tail + _TINY
        with np.errstate(over="ignore"):
            return np.sqrt(np.expm1(tail * (0.0 - log_q)) / tail * self.power)  # type: ignore[no-any-return]

    def _texture_rvs(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        a = 1 / np.maximum(self.tail, 1e-12)
        return self.power / rng.gamma(a, 1 / a, size)  # type: ignore[no-any-return]

    def _texture_moment(self, order: Array) -> Array:
        """Infinite unless a exceeds the order (Eq. 7)."""
        a = 1 / np.maximum(self.tail, 1e-14)
        with np.errstate(all="ignore"):
            value = (a * self.power) ** order / special.poch(a - order, order)
        return np.where(a <= order, np.inf, value)

    def _log_mixed_density(self, u: Array) -> Array:
        """The beta prime law's, in a form that holds up to the Rayleigh limit."""
        tail, looks = self.tail + _TINY, self.looks
        constant = log_rising(tail, looks) - looks * np.log(self.power)
        return constant - (1 / tail + looks) * np.log1p(u * (tail / self.power))  # type: ignore[no-any-return]

    def _sf(self, u: Array) -> Array:
        tail = np.maximum(self.tail, 1e-14)
        w = u * (tail / self.power)
        sf = special.betainc(1 / tail, self.looks, 1 / (1 + w))
        # Near the Rayleigh limit 1 + w loses w's digits. The complement keeps them, but is slow.
        return redone(sf, tail < 1e-5, special.betaincc, self.looks, 1 / tail, 1 / (1 + 1 / w))

    def _cdf(self, u: Array) -> Array:
        tail = np.maximum(self.tail, 1e-14)
        return special.betainc(self.looks, 1 / tail, u / (u + self.power / tail))  # type: ignore[no-any-return]

    def _texture_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        """In s = ln(power / texture), whose density is proportional to exp(-a(e^s - 1 - s))."""
        tail = np.maximum(self.tail, 1e-14)
        # A large sample is explained by a large texture, and a small one by a small texture.
        further = np.log1p(most * tail / self.power)
        low = -np.minimum(reach(24, tail) + further, np.minimum(reach(750, tail), 600))
        high = np.log1p(reach(24, tail) + 2 * (self.looks - 1) * tail)
        s = trapezoid_nodes(low, high, 1 / tail + self.looks)
        return (s - np.expm1(s)) / tail[..., None], np.exp(-s) * np.expand_dims(self.power, -1)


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
    >>> from seaclutter.pareto.law import cramer_rao
    >>> print("%.4f %.4f" % cramer_rao(2.5, 50_000))
    0.0157 0.0210
    """
    a = np.asarray(a, dtype=float)
    of_a = (a + 1) / np.sqrt(n)
    return of_a, of_a * np.sqrt(1 + 2 / a)
