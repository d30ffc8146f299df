"""The strongest samples of a record: whether they bear a law out, and a fit to them alone."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, isqrt
from typing import Self

import numpy as np
from scipy import special

from ..fitting.law import Array, Law
from ..fitting.padding import clutter_padding, drop
from ..fitting.record import Health, Record
from ..fitting.samples import FEWEST, Samples, shift, to_intensity
from ..pareto.methods import estimate

TESTABLE = 10  # expected exceedances; with fewer, a count says little about a rate
TOLERATED = 1.4  # the factor by which a testable count may miss its design
SURPRISE = 0.005  # a count this improbable, at any depth in the tail, speaks against a law


@dataclass(frozen=True, eq=False)
class Tail:
    """The greatest intensities `top`, in rising order, of `n` samples.

    If `railed`, those equal to the greatest were clipped there.
    """

    top: Array
    n: int
    railed: bool
    health: Health

    @classmethod
    def of(cls, z: Array, pfa: float, record: Record) -> Self:
        """As much of `record`'s intensities `z` as a threshold at `pfa` needs."""
        pile = int(np.count_nonzero(z == z.max()))
        start = max(len(z) - max(len(z) // 8, _fitted_depth(len(z), pfa, pile)) - 1, 0)
        return cls(
            np.sort(np.partition(z, start)[start:]),
            len(z),
            record.censored and pile > 2,
            record.health,
        )

    @cached_property
    def pile(self) -> int:
        """How many samples share the greatest value."""
        return len(self.top) - int(self.top.searchsorted(self.top[-1]))

    def count_above(self, level: float) -> int:
        """The number of exceedances, or all of `top` if the level lies below it."""
        return len(self.top) - int(self.top.searchsorted(level, "right"))

    def can_test(self, pfa: float) -> bool:
        """Whether enough samples should exceed the level, and a rail does not hide it."""
        return self.n * pfa >= max(TESTABLE, self.pile)

    def contradicts(self, level: float, pfa: float) -> bool:
        """Whether the record can test `level`, and exceeds it too often or too seldom."""
        ratio = self.count_above(level) / (self.n * pfa)
        return self.can_test(pfa) and not 1 / TOLERATED <= ratio <= TOLERATED

    def bears_out(self, law: Law) -> bool:
        """Whether about 0, 1, 2, 4, … samples exceed the levels where `law` expects them to.

        The binomial test takes the samples as independent. Correlated ones fail it more often,
        which errs on the safe side: the tail is then fitted alone.
        """
        ranks = 2 ** np.arange(int(np.log2(len(self.top) - 1)) + 1)
        levels = self._just_above(self.top[-1 - np.append(0, ranks)])
        levels = levels[levels < self.top[-1]] if self.railed else levels
        counts = len(self.top) - self.top.searchsorted(levels, "right")
        if self.health.kind != "iq":  # a law is of the samples before they were rounded down
            levels = shift(levels, self.health.kind, -self.health.offset.real)
        rates = law.sf(np.sqrt(levels))
        as_few = special.bdtr(counts, self.n, rates)
        as_many = special.bdtrc(counts - 1, self.n, rates)
        return bool(len(levels)) and bool(np.all(np.minimum(as_few, as_many) > SURPRISE))

    def quantile(self, pfa: float) -> float:
        """The intensity that a share `pfa` of the samples exceed; fewer, if some are tied."""
        return float(self._just_above(self.top[-1 - min(round(self.n * pfa), len(self.top) - 1)]))

    def fitted(self, pfa: float) -> float:
        """The same level from a generalized Pareto law, fitted to the excess over a high base.

        The fit never falls faster than Rayleigh's tail. A law with an end point could follow a
        light tail more closely, but would promise no false alarms at all beyond that point.
        """
        depth = min(_fitted_depth(self.n, pfa, self.pile), len(self.top) - 1)
        base = float(self._just_above(self.top[-1 - depth]))
        excess = self.top[self.top > base] - base
        if len(excess) < max(self.n * pfa, self.pile + FEWEST):  # ties have swallowed the tail
            step = self.top[-1] - self.top[: -self.pile].max(initial=0.0)
            return max(base, float(self.top[-1] + step * np.log(self.pile / (self.n * pfa))))
        record = Record(excess, Health("intensity"), ceiling=excess[-1] if self.railed else inf)
        return base + float(estimate(record).model.isf(pfa * self.n / len(excess))) ** 2

    def _just_above(self, values: Array) -> Array:
        """Half way, in amplitude, to the next value up: on ADC steps, the edge of the cell."""
        after = self.top.searchsorted(values, "right")
        own, following = np.sqrt(values), np.sqrt(self.top[np.minimum(after, len(self.top) - 1)])
        beyond = 2 * own - np.sqrt(self.top[: -self.pile].max(initial=0.0))
        tied = self.pile > 1  # then the greatest value stands for a cell too
        return ((own + np.where(tied & (after == len(self.top)), beyond, following)) / 2) ** 2  # type: ignore[no-any-return]


def recorded_intensities(x: Samples, record: Record) -> Array:
    """The intensities that a detector would see: without padding, but with no fault corrected."""
    health = record.health
    if record.signed:
        return record.values**2
    if health.kind == "iq" and (health.offset or health.imbalance or record.coarse):
        z = to_intensity(x, "iq")
        blank = clutter_padding(z, "amplitude", health.step)
        return z if blank is None else drop(z, blank)[0]
    if health.offset:
        return shift(record.values.copy(), health.kind, health.offset.real)
    return record.values


def _fitted_depth(n: int, pfa: float, pile: int) -> int:
    """How many samples the tail's fit takes: more steady it, fewer keep it out of the bulk."""
    return max(2 * isqrt(n), round(4 * n * pfa)) + pile
