"""The standard stable law on x > 0, by Zolotarev's integral.

For alpha != 1, in the S1 form (Nolan 1997, Theorem 1), with g = x^(alpha/(alpha-1)) V(theta),

    density  = alpha / (pi |alpha - 1| x) * integral of g exp(-g) d(theta)
    survival = 1 / pi * integral of exp(-g) d(theta), or of 1 - exp(-g) when alpha < 1.

The integrands are positive, so tails keep their relative accuracy. V is monotonic, and the mass
lies where g is near 1: a spike that narrows as alpha nears 1 and that x pushes into either end of
the range. We therefore place theta by its logit t, which resolves the ends, and cut the range into
Gauss panels of equal width in ln V + 2 t, which resolves the spike. The panels do not depend on x,
so neighbouring x share them.
"""

import math
from typing import Literal

import numpy as np

from ..numerics import Array, Indices

Integrand = Literal["g exp(-g)", "exp(-g)", "1 - exp(-g)"]

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_PANEL_WIDTH = 3.0
_DEPTH = 22.0  # the integrand is dropped below exp(-22) of its peak ...
_LARGEST_G = 75.0  # ... and where g has risen by this much
_LAPLACE_G = 1e6  # a light tail follows Laplace's approximation from here on
_LOG_HUGE = 680  # as far beyond that as a float can go
_LOGITS = 12 * np.sinh(np.linspace(-4.6, 4.6, 461))  # where ln V is tabulated, out to ±600
_STEEP = 20  # above this power of x, the spike is narrower than the table's error ...
_MOST_CORRECTIONS = 12  # ... so its place is corrected ...
_NEAR = 0.1  # ... until ln g is this near its peak


def _twice_cosecant(angle: Array, supplement: Array) -> Array:
    """2 / sin(angle), from whichever of angle and pi - angle is known more precisely."""
    tangent = np.tan(0.5 * np.minimum(angle, supplement))  # NumPy's tan is far faster than its sin
    return tangent + 1 / tangent


class HalfLine:
    """The side x > 0 of the standard S1 law, for one alpha != 1 and one beta.

    The other side is ``HalfLine(alpha, -beta)`` at -x.
    """

    def __init__(self, alpha: float, beta: float) -> None:
        self.alpha = alpha
        self.power = alpha / (alpha - 1)
        # The angles are tiny near beta = ±1 and alpha = 2, so none comes from a subtraction.
        sine = math.sin(math.pi / 2 * min(alpha, 2 - alpha))
        cosine = math.sin(math.pi / 2 * abs(1 - alpha))
        sign = math.copysign(1, 1 - alpha)

        def rise_and_run(skew: float) -> tuple[float, float]:
            return sine * cosine * (1 + skew), sign * (cosine**2 - skew * sine**2)

        rise, run = rise_and_run(beta)
        self.span = math.atan2(rise, run) / alpha  # of theta; pi P(X > 0)
        self.slack = math.atan2(rise, -run)  # pi - alpha span
        self.rest = math.atan2(*rise_and_run(-beta)) / alpha  # pi - span
        self.unit = math.hypot(1, beta * sine / cosine) ** (1 / alpha)
        # Totally skewed laws have a side on which g stays above a floor: the light tail.
        self.light = (self.slack if alpha > 1 else self.rest) == 0
        # Outside these limits the law is flat, or a pure power, to rounding.
        self.limits = 10 ** (-12 / min(alpha, 1)), 10 ** (30 / alpha)

    def log_density(self, x: Array) -> Array:
        """ln of the density at x >= 0, shape (n,)."""
        factor = np.log(abs(self.power) / np.clip(x, *self.limits))
        return self._log_integral(x, "g exp(-g)") + factor - (self.alpha + 1) * self._beyond(x)

    def log_above(self, x: Array) -> Array:
        """ln P(X > x) at x >= 0, shape (n,)."""
        integral = self._log_integral(x, "exp(-g)" if self.alpha > 1 else "1 - exp(-g)")
        return integral - self.alpha * self._beyond(x)

    @np.errstate(divide="ignore")
    def log_below(self, x: Array) -> Array:
        """ln P(X <= x) at x >= 0, shape (n,)."""
        integral = self._log_integral(x, "1 - exp(-g)" if self.alpha > 1 else "exp(-g)")
        return np.logaddexp(np.log(self.rest / np.pi), integral)

    def _beyond(self, x: Array) -> Array:
        """How far ln x lies past the upper limit."""
        return np.log(np.maximum(x / self.limits[1], 1))

    def _log_v(self, logit: Array) -> tuple[Array, Array]:
        """ln V, which rises with the logit and leaves out `unit`, and d(theta)/d(logit)."""
        alpha = self.alpha
        odds = np.exp(logit)
        to_large_end = self.span / (1 + odds)
        to_small_end = to_large_end * odds
        if alpha > 1:
            left, right = to_large_end, to_small_end
            gap = self.slack + (alpha - 1) * right
        else:
            left, right = to_small_end, to_large_end
            gap = self.rest + (1 - alpha) * left
        turned = alpha * left
        secant = _twice_cosecant(right, self.rest + left)
        ratio = _twice_cosecant(turned, self.slack + alpha * right) / secant
        factor = secant / _twice_cosecant(turned + right, gap)
        return self.power * np.log(ratio) + np.log(factor), left * right / self.span

    def _log_integral(self, x: Array, integrand: Integrand) -> Array:
        """ln of the integral over theta, divided by pi, for x held within `limits`."""
        if self.span == 0:  # the law lives on the other side
            return np.full_like(x, -np.inf)
        tabulated, slope = self._log_v(_LOGITS)
        tabulated = np.maximum.accumulate(tabulated)  # rounding makes a plateau wobble
        offset = self.power * np.log(np.clip(x, *self.limits) / self.unit)  # ln g = offset + ln V
        floor = remainder = np.zeros_like(x)  # the least g, and what Laplace's formula adds to it
        if self.light:
            greatest = math.log(_LAPLACE_G) - tabulated[0]
            excess = np.clip(offset - greatest, 0, _LOG_HUGE)
            offset = np.minimum(offset, greatest)
            floor = np.exp(offset + tabulated[0])
            exponent = -0.5 if integrand == "g exp(-g)" else 0.5
            remainder = _LAPLACE_G * np.expm1(excess) + exponent * excess

        position = tabulated + 2 * _LOGITS
        low, high = self._windows(offset, floor, tabulated, np.log(slope))
        first = np.floor(np.interp(low, _LOGITS, position) / _PANEL_WIDTH)
        last = np.floor(np.interp(high, _LOGITS, position) / _PANEL_WIDTH)
        panels, rows, starts, counts = _share(first, last)
        edges = np.interp(np.array([panels, panels + 1]) * _PANEL_WIDTH, position, _LOGITS)
        half = 0.5 * (edges[1] - edges[0])[:, None]
        log_v, slope = self._log_v(edges[0][:, None] + half * (1 + _NODES))
        weights = (slope * half * _WEIGHTS).take(rows, axis=0)

        g = np.exp(log_v.take(rows, axis=0) + offset.repeat(counts)[:, None])
        if integrand == "1 - exp(-g)":
            values = -np.expm1(-g)
            outside = self.span / (1 + np.exp(edges[1, rows[starts + counts - 1]]))
        else:
            values = np.exp(floor.repeat(counts)[:, None] - g)
            outside = self.span / (1 + np.exp(-edges[0, rows[starts]]))
        if integrand == "g exp(-g)":
            values *= g
            outside = 0.0
        total = np.log((outside + np.add.reduceat(np.vecdot(values, weights), starts)) / np.pi)
        return np.asarray(total if integrand == "1 - exp(-g)" else total - floor - remainder)

    def _windows(
        self, offset: Array, floor: Array, tabulated: Array, log_slope: Array
    ) -> tuple[Array, Array]:
        """The logits between which each x has its mass."""
        level = np.log1p(floor) - offset  # ln V at the peak
        aim = level
        peak = np.interp(aim, tabulated, _LOGITS)
        for _ in range(_MOST_CORRECTIONS if abs(self.power) > _STEEP else 0):
            miss = self._log_v(peak)[0] - level
            if np.abs(miss).max() < _NEAR:
                break
            aim = aim - miss
            peak = np.interp(aim, tabulated, _LOGITS)
        height = np.maximum.accumulate(tabulated + log_slope)
        low = np.interp(np.interp(peak, _LOGITS, height) - _DEPTH, height, _LOGITS)
        return low, np.interp(aim + np.log1p(_LARGEST_G / (1 + floor)), tabulated, _LOGITS)


def _share(first: Array, last: Array) -> tuple[Array, Indices, Indices, Indices]:
    """Lay runs of panels end to end: panels to evaluate, each entry's row, starts and lengths."""
    counts = (last - first).astype(np.intp) + 1
    starts = counts.cumsum() - counts
    entries = np.arange(counts.sum())
    wanted = entries + (first - starts).repeat(counts)
    lowest, highest = first.min(), last.max()
    if highest - lowest >= entries.size:  # near alpha = 1 there is little to share
        return wanted, entries, starts, counts
    return np.arange(lowest, highest + 1), (wanted - lowest).astype(np.intp), starts, counts
