"""From a law of the sea to what a detector sees: magnitudes, with offset, imbalance and steps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..fitting.record import Record
from ..fitting.samples import from_intensity, to_intensity
from ..law import Law, Rng, Size
from ..numerics import Array

# Directions of the clutter, from that of the offset. The midpoint rule is exact to about 1e-4.
_TURNS = np.exp(2j * np.pi * np.arange(0.5, 24) / 24)[:, None]


@dataclass(frozen=True)
class Magnitude(Law):
    """The law of |x|, where x follows the law `signed`."""

    signed: Law

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability that either tail exceeds `x`."""
        x = np.maximum(x, 0.0)
        with np.errstate(divide="ignore"):
            return np.log(np.minimum(self.signed.sf(x) + self.signed.cdf(-x), 1.0))

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        both = np.logaddexp(self.signed.logpdf(x), self.signed.logpdf(np.negative(x)))
        return np.where(np.less(x, 0), -np.inf, both)

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent magnitudes."""
        return np.abs(self.signed.rvs(size, rng))


def recorded_level(record: Record, law: Law, pfa: Array | float) -> Array:
    """The intensity that the recorded samples of each row exceed at the rate `pfa`, under `law`."""
    health, own = record.health, law.isf(pfa) + np.zeros(record.values.shape[:-1])
    if record.kind != "iq":
        kind, least = record.step_kind, 0 if record.signed else record.floor * (1 + 1e-9)
        own = np.maximum(own**2, least)  # every sample would exceed a level below a floor
        return to_intensity(from_intensity(own, kind) + np.real(health.offset), kind)
    if not (np.any(health.offset) or np.any(health.imbalance)):
        return own**2
    # c = d + s + k·conj(s) leaves a circle of radius T where s reaches some r, in each direction.
    d, k = abs(health.offset), health.imbalance * np.exp(-2j * np.angle(health.offset))
    path = (_TURNS + k * _TURNS.conj()) / np.sqrt(1 + abs(k) ** 2)
    stretch = path.real**2 + path.imag**2
    along = d * path.real / stretch

    def miss(excess: Array) -> Array:
        r = np.sqrt(along**2 + excess * (excess + 2 * d) / stretch) - along
        rate: Array = law.sf(r).mean(axis=0)
        return np.log(rate / pfa + 1e-300)

    before, excess = own, own * (1 - 0.25 * d / (d + own / 4) + 0.01)  # of T over d
    missed = miss(before)
    for _ in range(20):  # the secant method
        now = miss(excess)
        if not (abs(now) > 1e-3).any():
            break
        step = np.nan_to_num(now * (before - excess) / (now - missed + 1e-300)) * (abs(now) > 1e-5)
        before, missed, excess = excess, now, np.clip(excess + step, excess / 2, excess * 2)
    return (d + excess) ** 2  # type: ignore[no-any-return]


def above_the_step(record: Record, intensity: Array) -> Array:
    """Raise levels by half a coarse ADC step, or samples that were rounded up would cross them."""
    if not record.coarse:
        return intensity
    kind = record.step_kind
    return to_intensity(from_intensity(intensity, kind) + record.health.step / 2, kind)


def reach(record: Record) -> Array:
    """The recorded intensity from which the receiver may clip."""
    offset, kind = record.health.offset, record.step_kind
    if record.signed:
        return np.asarray(record.rail)
    by = abs(offset) if record.kind == "iq" else np.real(offset)
    return to_intensity(from_intensity(record.rail, kind) + by, kind)
