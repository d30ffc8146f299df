"""Estimators that match statistics of the intensities z (..., n): Eqs. 8 to 12 and 19.

These are bare: they check nothing, and give their raw estimate even outside their range.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gamma, poch

from ..fitting.law import Array
from .law import Pareto

LIGHTEST = 1e6  # a shape beyond this is reported as the Rayleigh limit


@dataclass(frozen=True)
class Equation:
    """An estimator that is the root of one function of one unknown.

    Attributes
    ----------
    residual
        Maps trial values (..., m) to the signed residual, for records (..., n).
    law
        Maps the root (...) to the estimated law.
    lowest
        The unknown must exceed this.
    """

    residual: Callable[[Array], Array]
    law: Callable[[Array], Pareto]
    lowest: float

    def solve(self) -> Pareto:
        """The exact root, for a residual that falls as the shape rises."""
        log_excess, stride = np.zeros(1), 8.0
        for _ in range(44):
            above = self.residual(self.lowest + np.exp(log_excess)) > 0
            log_excess, stride = log_excess + np.where(above, stride, -stride), stride / 2
        return self.law(self.lowest + np.exp(log_excess[..., 0]))


def _law(a: Array, power: Array) -> Pareto:
    return Pareto.unchecked(tail=np.where(a > LIGHTEST, 0.0, 1 / a)[()], power=power)


def by_moments(z: Array) -> Pareto:
    """The 2nd and 4th moments of amplitude (Eq. 8); sound for a > 2."""
    m2 = z.mean(axis=-1)
    excess = np.maximum(np.vecdot(z, z) / z.shape[-1] / m2**2 - 2, 0.0)
    tail = excess / (2 * excess + 2)
    return Pareto.unchecked(tail=tail, power=m2 * (1 - tail))


def _log_moments(z: Array, r: float) -> tuple[Array, Callable[[Array], Pareto]]:
    """The left side of Eq. 11, and the law that its second line gives for a shape."""
    log_z = np.log(z)
    kappa_0 = log_z.mean(axis=-1)
    weights = z if r == 1 else np.exp(r * log_z)

    def law(a: Array) -> Pareto:
        return _law(a, np.exp(kappa_0 + digamma(a) - digamma(1)) / a)

    return np.vecdot(weights, log_z) / weights.sum(axis=-1) - kappa_0, law


def by_zlogz(z: Array) -> Pareto:
    """The first-order logarithmic moment (Eq. 12); sound for a > 1."""
    statistic, law = _log_moments(z, 1)
    return law(1 + 1 / np.maximum(statistic - 1, 1e-12))


def fractional_moments(z: Array) -> Equation:
    """Moments of order 0.5 and 1: f1(a) of Eq. 19; sound for a > 0.5."""
    x = np.sqrt(z)
    m1, m_half = x.mean(axis=-1), np.sqrt(x, out=x).mean(axis=-1)
    ratio = (gamma(1.25) ** 2 * m1 / (gamma(1.5) * m_half**2))[..., None]
    return Equation(
        lambda a: poch(a - 0.25, 0.25) / poch(a - 0.5, 0.25) - ratio,
        # Eq. 9 as printed lacks this square, which Eq. 7 requires.
        lambda a: _law(a, (m1 * poch(a - 0.5, 0.5) / gamma(1.5)) ** 2 / a),
        lowest=0.5,
    )


def fractional_zlogz(z: Array, r: float = 0.25) -> Equation:
    """The logarithmic moment of order r: -f2(a) of Eq. 19; sound for a > r."""
    statistic, law = _log_moments(z, r)
    excess = (statistic - digamma(1 + r) + digamma(1))[..., None]
    return Equation(lambda a: digamma(a) - digamma(a - r) - excess, law, lowest=r)


def bipercentile(z: Array, shares: tuple[float, float] = (0.3, 0.8)) -> Equation:
    """Match two quantiles, which a few targets in the sample can shift only a little."""
    lower, upper = np.quantile(z, shares, axis=-1)
    near, far = -np.log1p(-np.array(shares))
    spread = np.log(upper / lower)[..., None]

    def log_expm1(y: Array) -> Array:
        return y + np.log(-np.expm1(-y))

    return Equation(
        lambda a: log_expm1(far / a) - log_expm1(near / a) - spread,
        lambda a: _law(a, lower / (a * np.expm1(near / a))),
        lowest=0.0,
    )
