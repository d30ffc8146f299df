"""The level for a false-alarm rate: from a law, from the tail alone, or from the samples.

Everything here takes a batch of records that are fitted alike, and gives an entry for each row.
"""

from typing import NamedTuple

import numpy as np

from ..fitting.check import law_of
from ..fitting.fit import Fit
from ..fitting.record import Record
from ..fitting.samples import count
from ..law import Law
from ..numerics import Array, Samples
from ..points import chunks
from .recorded import above_the_step, reach, recorded_level
from .tails import Tail

FEWEST_ABOVE = 3  # samples that must exceed a level in a clipped record


class Level(NamedTuple):
    """Each row's intensity and its basis, and the lowest rate that its receiver allows."""

    intensity: Array
    basis: Samples
    lowest_pfa: Array


def borne_out(record: Record, tail: Tail, fits: list[Fit[Law]]) -> Samples:
    """Whether the tail of the corrected samples bears each fit out, shape (fits, rows)."""
    if fits and (np.any(record.health.offset) or np.any(record.health.imbalance)):
        tail = Tail.of((record.values[:, span] for span in chunks(record.n)), record.n, 0)
    sound = [
        tail.bears_out(fit.model, record.rail) & (fit.status != "not-converged") for fit in fits
    ]
    return np.reshape(sound, (-1, len(tail.top)))


def choose_level(
    record: Record,
    tail: Tail | None,
    fits: list[Fit[Law]],
    costs: Array,
    clipped: Samples | bool,
    pfa: float,
) -> Level:
    """The first level that neither the record nor the receiver rules out.

    They are those of the fits, by their `costs` (fits, rows) where finite; that of the tail's own
    fit; and the record's quantile. Without a `tail`, the first is taken on trust. Rows that are
    `clipped` have a rail that the inspection could not place.
    """
    clipped = np.broadcast_to(clipped, len(record.values))
    rail = np.where(clipped, record.largest, record.rail)
    limit = np.where(clipped, 0, reach(record))
    value, basis, lowest = _by_law(record, tail, fits, costs.copy(), rail, pfa)
    railed, unreachable = (record.largest >= rail) & (not record.signed), value >= limit
    if tail := tail or (Tail.of(record.recorded(), record.n, pfa) if railed.any() else None):
        railed |= tail.top[:, 0] >= limit
        if (left := np.isnan(value)).any():
            fitted = above_the_step(record, tail.fitted(pfa))
            usable = ~railed & ~tail.contradicts(fitted, pfa) & tail.can_fit(pfa)
            value[left & usable], basis[left] = fitted[left & usable], "tail"
            lowest[left] = (tail.fitted_rate(np.fmin(limit, 1e200)) * np.isfinite(limit))[left]
        # Beyond the nearest rail only the record knows the rate, and only up to its last pile.
        own, pile = ~(value < limit), _pile(record, tail)
        counted = np.maximum(pile, FEWEST_ABOVE) / tail.n
        binding = own | (pile > FEWEST_ABOVE)
        unreachable = np.where(railed, binding & (pfa < counted), value >= limit)
        lowest = np.where(railed, np.where(binding, counted, np.minimum(counted, lowest)), lowest)
        value[own], basis[own] = tail.quantile(pfa)[own], "quantile"
    value[unreachable], basis[unreachable] = np.nan, "unreachable"
    return Level(value, basis, lowest)


def _by_law(
    record: Record, tail: Tail | None, fits: list[Fit[Law]], costs: Array, rail: Array, pfa: float
) -> Level:
    """The level of the best law whose count the tail does not contradict; NaN if there is none."""
    value, basis, lowest = (
        np.full(len(rail), np.nan),
        np.full(len(rail), "", "U16"),
        np.zeros(len(rail)),
    )
    while (left := np.isnan(value) & np.isfinite(costs).any(axis=0)).any():
        best = costs.argmin(axis=0)
        for i in np.unique(best[left]):
            rows = left & (best == i)
            part, law = record, fits[i].model
            if not rows.all():
                part, law = record[rows], law_of(law, rows)
            value[rows] = above_the_step(part, recorded_level(part, law, pfa))
            basis[rows], costs[i, rows] = law.name, np.inf
            if (limited := np.isfinite(rail[rows])).any():
                lowest[rows] = law.sf(np.sqrt(np.where(limited, rail[rows], 0))) * limited
        if tail:
            value[tail.contradicts(value, pfa)] = np.nan
    return Level(value, basis, lowest)


def _pile(record: Record, tail: Tail) -> Samples:
    """How many samples no level can pass. I/Q has none above its corners; others, their rail."""
    pile = count(tail.greater == 0)
    if not record.from_iq:
        pile = np.maximum(pile, tail.count_above(reach(record) * (1 - 1e-9) + 0 * pile))
    clipped: Array = np.maximum(pile, record.health.clipped * tail.n)
    return np.where(pile < tail.top.shape[1], pile, clipped)
