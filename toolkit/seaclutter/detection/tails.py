"""The strongest samples of each record: whether they bear a law out, and a fit to them alone.

Everything here takes a batch, and gives an entry for each row.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from typing import Self

import numpy as np
from scipy import special

from ..fitting.intervals import BLOCKS
from ..fitting.samples import count
from ..law import Law
from ..numerics import Array, Samples
from ..pareto.law import Pareto
from ..pareto.likelihood import by_likelihood

TESTABLE = 10  # expected independent exceedances; with fewer, a count says little about a rate
TOLERATED = 1.4  # the factor by which a testable count may miss its design
SURPRISE = 0.005  # a count this improbable, at any depth in the tail, speaks against a law


@dataclass(frozen=True, eq=False)
class Tail:
    """The greatest intensities `top` (rows, depth) of `n`, falling, and their sample numbers."""

    top: Array
    when: Samples
    n: int

    @classmethod
    def of(cls, spans: Iterable[Array], n: int, pfa: float) -> Self:
        """As much as a threshold at `pfa` needs, of intensities that come span by span."""
        depth = min(
            max(min(n // 8, 1 << 16), 3 * isqrt(n), round(6 * max(n * pfa, 4 * TESTABLE))), n
        )
        tops, whens, start, least = [], [], 0, -np.inf
        for z in spans:
            when = np.broadcast_to(np.arange(start, start := start + z.shape[1]), z.shape)
            if len(z) == 1:  # most of a long record is soon out of the running
                z, when = z[z >= least][None], when[z >= least][None]
            tops.append(z)
            whens.append(when)
            if sum(each.shape[1] for each in tops) > 2 * depth or start == n:
                z, when = np.hstack(tops), np.hstack(whens)
                kept = z.argpartition(-depth, axis=1)[:, -depth:]
                tops, whens = [np.take_along_axis(z, kept, 1)], [np.take_along_axis(when, kept, 1)]
                least = tops[0].min()
        order = tops[0].argsort(axis=1)[:, ::-1]
        return cls(np.take_along_axis(tops[0], order, 1), np.take_along_axis(whens[0], order, 1), n)

    @property
    def fitted_depth(self) -> int:
        """How many samples the tail's fit takes: more steady it, fewer keep it out of the bulk."""
        return min(2 * isqrt(self.n), self.top.shape[1] - 1)

    @cached_property
    def cluster(self) -> Array:
        """How many exceedances come together, as they do in correlated speckle.

        It is the size of the run that one belongs to, on average, beyond what chance gives.
        """
        depth = self.fitted_depth
        apart = np.diff(np.sort(self.when[:, :depth]), prepend=-3) > 2
        place = np.arange(depth) - np.maximum.accumulate(apart * np.arange(depth), axis=1)
        run: Array = 1 + 2 * place.mean(axis=1)
        return np.maximum(run / (1 + 5 * depth / self.n), 1)

    @cached_property
    def greater(self) -> Samples:
        """How many samples exceed each of `top`, which is its rank unless some are tied."""
        new = np.diff(self.top, prepend=np.inf) < 0
        return np.maximum.accumulate(new * np.arange(self.top.shape[1]), axis=1)

    def count_above(self, level: Array) -> Samples:
        """The number of exceedances, or all of `top` if the level lies below it."""
        return count(self.top > level[:, None])

    def can_test(self, pfa: float) -> Samples:
        """Whether enough independent samples should exceed the level."""
        return self.n * pfa >= TESTABLE * np.round(self.cluster)

    def can_fit(self, pfa: float) -> bool:
        """Whether the level lies well inside the samples that the tail's fit takes."""
        return 4 * self.n * pfa <= self.fitted_depth

    def contradicts(self, level: Array, pfa: float) -> Samples:
        """Whether the record exceeds `level` too often or too seldom, and not just by one burst."""
        due = self.n * pfa
        ratio = self.count_above(level) / due
        # One burst can double a count, so clustered exceedances must also miss by two deviations.
        # Too many alarms are the worse error, and count as soon as one burst is due.
        telling = (ratio - 1) ** 2 * due > 4 * (self.cluster - 1)
        many = (ratio > TOLERATED) & (telling | (due > self.cluster))
        return (due >= TESTABLE) & (many | ((ratio < 1 / TOLERATED) & telling))

    def bears_out(self, law: Law, rail: Array | float) -> Samples:
        """Whether about 0, 1, 2, 4, … samples exceed the levels, below `rail`, where `law` says."""
        ranks = np.append(
            0, 2 ** np.arange(int(np.log2(min(self.top.shape[1] - 1, self.n / 8 + 1))) + 1)
        )
        levels = self._just_above(np.tile(ranks, (len(self.top), 1))).T
        # Runs are longer at lower levels, as one over the root of the cumulative hazard.
        longer = np.sqrt(np.log(self.n / self.fitted_depth) / np.log(self.n / (ranks + 1)))
        cluster = 1 + (self.cluster - 1) * np.maximum(longer, 1)[:, None]
        seen, due = self.greater[:, ranks].T / cluster, self.n * law.sf(np.sqrt(levels)) / cluster
        as_few, as_many = (
            special.gammaincc(seen + 1, due),
            special.gammainc(seen + 1e-9, due + 1e-300),
        )
        visible = levels < rail
        expected = np.minimum(as_few, as_many) > SURPRISE
        return np.asarray((expected | ~visible).all(axis=0) & visible.any(axis=0))

    def quantile(self, pfa: Array | float) -> Array:
        """The intensity that a share `pfa` of the samples exceed; fewer, if some are tied."""
        rank = np.minimum(np.round(self.n * pfa), self.top.shape[1] - 1) + np.zeros(len(self.top))
        return self._just_above(rank.astype(int)[:, None])[:, 0]

    def fitted(self, pfa: Array | float) -> Array:
        """The same level from a generalized Pareto law, fitted to the excess over a high base.

        The fit never falls faster than Rayleigh's tail. A law with an end point could follow a
        light tail more closely, but would promise no false alarms at all beyond that point.
        """
        base, law = self._excess
        return base + law.isf(np.minimum(pfa * self.n / self.fitted_depth, 1)) ** 2

    def fitted_rate(self, level: Array) -> Array:
        """The inverse of `fitted`."""
        base, law = self._excess
        return law.sf(np.sqrt(np.maximum(level - base, 0))) * self.fitted_depth / self.n

    def interval(self, pfa: float, confidence: float) -> Array:
        """The levels (2, rows) at the ends of `plausible_rates` (Woodruff 1952)."""
        rare = TESTABLE / self.n
        rates = self.plausible_rates(pfa, confidence)[::-1]
        beyond = np.maximum(self.fitted(rates), self.quantile(rare))
        return np.where(rates < rare, beyond, [self.quantile(rate) for rate in rates])

    def plausible_rates(self, pfa: float, confidence: float) -> Array:
        """The range (2, rows) of true rates at a level that the tail puts at `pfa`."""
        t, depth = special.stdtrit(BLOCKS - 1, (1 + confidence) / 2), self.fitted_depth
        counted = np.clip(TESTABLE * self.cluster, self.n * pfa, max(depth, self.n * pfa))
        near, far = (np.log(np.maximum(depth / k, 1)) for k in (counted, self.n * pfa))
        # Beyond the counted level, the errors of the fitted scale and shape add to the count's.
        added = far**2 * (1 + (far / 2 - 1) ** 2) - near**2 * (1 + (near / 2 - 1) ** 2)
        variance = self._variance(counted)
        spread = np.minimum(t * np.sqrt(variance + added * self._variance(depth)), 50)
        # However unsure the fit, a rarer level is not exceeded more often than the counted one.
        most = t * np.sqrt(variance) + 0.75 * np.log(counted / (self.n * pfa))
        return np.minimum(pfa * np.exp([-spread, np.minimum(spread, most)]), 1)

    def later_rates(self, pfa: float) -> Array:
        """The range (2, rows) of rates in a quarter of the record, at a level set on the rest.

        It is measured at `pfa`, or scaled from the rarest rate that a quarter can count.
        """
        rate, blocks = max(pfa, min(4 * TESTABLE / self.n, 0.1)), self.when * BLOCKS // self.n
        ratios = []
        for first in range(0, BLOCKS - BLOCKS // 4 + 1, 2):
            held_out = (blocks >= first) & (blocks < first + BLOCKS // 4)
            above = (~held_out).cumsum(axis=1, dtype=np.int32) <= 0.75 * self.n * rate
            ratios.append(count(held_out & above) / (0.25 * self.n * rate))
        ends: Array = np.array([np.min(ratios, axis=0), np.max(ratios, axis=0)])
        return np.minimum(pfa * ends, 1)

    def _variance(self, counted: Samples | int) -> Array:
        """Of the logarithm of a count of the greatest samples, from its scatter between blocks."""
        rows, depth = len(self.top), min(int(np.max(counted)) + 1, self.top.shape[1])
        cells = self.when[:, :depth] * BLOCKS // self.n + BLOCKS * np.arange(rows)[:, None]
        inside = np.broadcast_to(np.arange(depth) < np.reshape(counted, (-1, 1)), cells.shape)
        counts = np.bincount(cells[inside], minlength=rows * BLOCKS).reshape(rows, BLOCKS)
        scatter: Array = counts.var(axis=1, ddof=1) * BLOCKS / counts.sum(axis=1) ** 2
        return np.maximum(scatter, np.minimum(self.cluster * (1 / counted - 1 / self.n), 1))

    @cached_property
    def _excess(self) -> tuple[Array, Pareto]:
        """The base, and the law of the excess over it. Tied samples are spread over their cell."""
        ranks = np.tile(np.arange(self.fitted_depth + 1), (len(self.top), 1))
        top, first = self.top[:, : ranks.shape[1]], self.greater[:, : ranks.shape[1]]
        fewer = np.diff(self.top, append=-np.inf) < 0
        last = np.minimum.accumulate(
            np.where(fewer, np.arange(fewer.shape[1]), self.n)[:, ::-1], axis=1
        )
        last = last[:, ::-1][:, : ranks.shape[1]]
        below = np.take_along_axis(self.top, np.minimum(last + 1, fewer.shape[1] - 1), 1)
        high, low = self._just_above(ranks), ((np.sqrt(top) + np.sqrt(below)) / 2) ** 2
        spread = high - (high - low) * (ranks - first + 0.5) / (last - first + 1)
        values = np.where(last > first, spread, top)
        excess = np.maximum(values[:, :-1] - values[:, -1:], 1e-9 * values[:, -1:] + 1e-150)
        return values[:, -1], by_likelihood(excess)

    def _just_above(self, ranks: Samples) -> Array:
        """Half way, in amplitude, to the next value up: on ADC steps, the edge of the cell."""
        greater = np.take_along_axis(self.greater, ranks, 1)
        own, up = (
            np.sqrt(np.take_along_axis(self.top, at, 1))
            for at in (ranks, np.maximum(greater - 1, 0))
        )
        # Where the greatest value is tied, it stands for a cell too.
        pile = count(self.greater == 0)[:, None]
        down = np.sqrt(np.take_along_axis(self.top, np.minimum(pile, self.top.shape[1] - 1), 1))
        edge: Array = (own + np.where((greater == 0) & (pile > 1), 2 * own - down, up)) / 2
        return edge**2
