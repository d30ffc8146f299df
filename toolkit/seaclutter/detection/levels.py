"""Levels for inspected records: their curve, as far as the receiver reaches."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..fitting.record import Record, gathered
from ..fitting.samples import Rows, from_intensity, to_intensity
from ..numerics import Array, Indices, Samples
from ..points import CHUNK
from .level_curve import COUNTABLE, LevelCurve

Fields = dict[str, ArrayLike]
"""Some results by name, each with an entry for each row."""

_FEWEST_ABOVE = 3  # samples due above a level where the sea clips, which bends the curve's end
_JUST_UNDER = 1 - 1e-9  # a level on a rail could not be exceeded
_BLANKS: dict[str, float | str] = {"basis": "", "status": "", "extrapolates": True}
_BLANKS |= dict.fromkeys(("n", "exceedances", "outliers"), 0)


class Levels:
    """The levels of one record, or of several that are alike.

    `status` is that of a fit, which is "clipped" if there is a rail that could not be placed.
    A pile at the largest value shows one too, unless ADC steps made it.
    """

    def __init__(self, record: Record, status: ArrayLike) -> None:
        self.record = record
        # Only a long record has no room for a second copy.
        self._kept = None if record.n > CHUNK else record.recorded()
        self.curve = LevelCurve.taking(self.take, record.n)
        largest = self.curve.largest
        rail = _recorded_rail(record)
        if record.from_iq:  # which passes its nearest rail towards the corners
            rail = np.maximum(rail, largest)
        piled = (self.curve.rate(largest) * record.n > COUNTABLE) & (not record.coarse)
        self.highest = np.where(piled | np.equal(status, "clipped"), largest, rail)

    def take(self, index: slice | Indices) -> Array:
        """Some of the intensities that a detector would see."""
        if self._kept is None:
            return self.record.take(index).recorded()
        return self._kept[..., index]

    def intensity(self, pfa: ArrayLike, heaviest: bool = False) -> Array:
        """The level, or the highest that the receiver allows."""
        return np.minimum(self.curve.level(pfa, heaviest), self.highest * _JUST_UNDER)

    def at(self, pfa: float) -> Fields:
        """What every threshold has. The level is in the samples' own kind."""
        curve = self.curve
        clipped = (curve.largest >= self.highest) & (curve.outliers == 0)
        lowest = np.maximum(curve.rate(self.highest), np.where(clipped, _FEWEST_ABOVE / curve.n, 0))
        reached = pfa >= lowest
        return {
            "value": from_intensity(
                np.where(reached, self.intensity(pfa), np.nan), self.record.kind
            ),
            "basis": np.where(reached, "curve", "unreachable"),
            "status": np.where(reached, "ok", "unreachable"),
            "lowest_pfa": lowest,
            "outliers": curve.outliers,
        }


def joined(parts: Sequence[tuple[Rows, Fields]], size: int) -> dict[str, Samples]:
    """Each field over all the rows of a batch. Those that lack it get a blank."""
    return {
        name: gathered(
            [(rows, each[name]) for rows, each in parts if name in each],
            size,
            _BLANKS.get(name, np.nan),
        )
        for name in {name for _, each in parts for name in each}
    }


def _recorded_rail(record: Record) -> Array:
    """The recorded intensity from which the receiver may clip."""
    if record.signed:
        return np.asarray(record.rail)
    offset = record.health.offset
    by = abs(offset) if record.kind == "iq" else np.real(offset)
    return to_intensity(from_intensity(record.rail, record.step_kind) + by, record.step_kind)
