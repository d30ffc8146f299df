"""The generalized Pareto law of amplitude (Eqs. 5 to 7) and its Cramér–Rao bound."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..law import POSITIVE, Law, Rng, Size, amplitudes, within
from ..numerics import LOG_RARE, Array, log_rising, redone
from ..speckle import Speckled

_TINY = 1e-100  # a tail this light is Rayleigh to the last digit, yet can be divided by
_LEAST_TAIL = 1e-14  # the same, for scipy's special functions
_NEARLY_RAYLEIGH = 1e5  # an a at which 1 + bx² keeps only 11 of the digits of bx²
_RARE = 1e-4  # a probability that has lost four digits when it is taken from 1
_SCIPY_INVERTS_FROM = 1e-6  # nearer to 0, its inverse of the beta function loses its digits
HEAVIEST = 200  # the largest 1/a searched: there the samples span all the range of a float


@dataclass(frozen=True, init=False, repr=False)
class Pareto(Speckled):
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

    name = "pareto"
    tail: Array
    power: Array
    looks: Array | float = 1.0

    def __init__(self, a: ArrayLike, b: ArrayLike, looks: ArrayLike = 1.0) -> None:
        rule = "a and b must be positive and finite (for the Rayleigh limit use Pareto.from_tail)"
        a, b = within(a, rule, POSITIVE), within(b, rule, POSITIVE)
        vars(self).update(tail=1 / a, power=1 / (a * b))
        self._set_looks(looks)

    @classmethod
    def from_tail(cls, tail: ArrayLike, power: ArrayLike, looks: ArrayLike = 1.0) -> Self:
        """The law with the given 1/a and 1/(ab); a `tail` of 0 is the Rayleigh limit."""
        tail = within(tail, "tail must be finite and at least 0", 0)
        power = within(power, "power must be positive and finite", POSITIVE)
        law = cls.unchecked(tail=tail.copy()[()], power=power.copy()[()])
        law._set_looks(looks)
        return law

    @property
    def a(self) -> Array:
        """The paper's shape."""
        with np.errstate(divide="ignore"):
            return np.divide(1.0, self.tail)

    @property
    def b(self) -> Array:
        """The paper's inverse scale."""
        return self.tail / self.power

    @property
    def parameters(self) -> dict[str, Array]:
        """The paper's pair, and the pair that survives the Rayleigh limit."""
        return {"a": self.a, "b": self.b} | super().parameters

    @property
    def printed(self) -> dict[str, Array]:
        """As `parameters`, with the mean intensity in place of `power`."""
        names = ("mean_power" if name == "power" else name for name in self.parameters)
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        if np.any(self.tail == 0):
            return f"Pareto.from_tail({self._arguments('tail', 'power')})"
        return f"Pareto({self._arguments('a', 'b')})"

    @np.errstate(all="ignore")
    def logpdf(self, x: ArrayLike) -> Array:
        """The log of Eq. 5, or with L looks that of the beta prime law."""
        x, looks, tail = amplitudes(x), self.looks, self.tail + _TINY
        constant = np.log(2) + looks * np.log(looks / self.power)
        if self.multilook:
            constant = constant + log_rising(tail, looks) - special.gammaln(looks)
        decay = (1 / tail + looks) * np.log1p(x**2 * (looks * tail / self.power))
        return np.asarray(constant + (2 * looks - 1) * np.log(x) - decay)[()]

    @np.errstate(all="ignore")
    def logsf(self, x: ArrayLike) -> Array:
        """-a ln(1 + bx²), or with L looks the log of an incomplete beta function."""
        ratio = np.square(np.maximum(x, 0.0, dtype=float)) / self.power
        if not self.multilook:
            tail = self.tail + _TINY
            return np.divide(np.log1p(tail * ratio), -tail)
        a, looks = self._finite_a, self.looks
        w = looks * ratio / a  # L b x²
        sf = np.asarray(special.betainc(a, looks, 1 / (1 + w)), dtype=float)
        # Near the Rayleigh limit 1 + w loses w's digits. The complement keeps them, but is slow.
        sf = redone(sf, a > _NEARLY_RAYLEIGH, special.betaincc, looks, a, 1 / (1 + 1 / w))
        logsf = redone(np.log(sf), sf > 1 - _RARE, _log_beta_complement, looks, a, w)
        return self._past_underflow(logsf, amplitudes(x))[()]

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        return (Speckled if self.multilook else Law).rvs(self, size, rng)

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power exceeded with probability `q`; it is inverse gamma (Eq. 2)."""
        a = self._finite_a
        with np.errstate(divide="ignore"):
            quantile = a / special.gammaincinv(a, np.asarray(q, dtype=float))
        return self.power * np.where(self.tail == 0, 1.0, quantile)

    @property
    def _finite_a(self) -> Array:
        return 1 / np.maximum(self.tail, _LEAST_TAIL)

    @property
    def _typical(self) -> Array:
        return np.sqrt(self.power)

    @np.errstate(divide="ignore", over="ignore")
    def _level(self, log_q: Array) -> Array:
        if not self.multilook:
            tail = self.tail + _TINY
            return np.sqrt(np.expm1(tail * (0.0 - log_q)) / tail * self.power)
        if np.any(log_q > -_SCIPY_INVERTS_FROM):
            return super()._level(log_q)
        # w = Lbx² / (1 + Lbx²) is beta. Far out it rounds to 1, so 1 - w is found by itself.
        a, q = self._finite_a, np.exp(log_q)
        w = np.asarray(special.betaincinv(self.looks, a, -np.expm1(log_q)), dtype=float)
        w = redone(w, log_q < LOG_RARE, special.betainccinv, self.looks, a, q)
        rest = redone(1 - w, w > 1 - 10 * _RARE, special.betaincinv, a, self.looks, q)
        return np.sqrt(w / rest * a * self.power / self.looks)

    def _texture_rvs(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self.power / rng.gamma(self._finite_a, 1 / self._finite_a, size)

    @np.errstate(all="ignore")
    def _texture_moment(self, order: Array) -> Array:
        """Infinite unless a exceeds the order (Eq. 7)."""
        a = self._finite_a
        value = (a * self.power) ** order / special.poch(a - order, order)
        return np.where(a <= order, np.inf, value)


def _log_beta_complement(looks: Array, a: Array, w: Array) -> Array:
    return np.log1p(-special.betainc(looks, a, w / (1 + w)))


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
    return math.log(2) * special.exprel(math.log(2) * tail)


SPIKINESS_BOUNDS = np.array([(0.0, np.log1p(HEAVIEST)), (-np.inf, np.inf)])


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
