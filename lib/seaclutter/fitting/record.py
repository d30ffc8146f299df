"""One checked record in time order, with what recording did to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import inf
from typing import Any, Self

import numpy as np

from .law import Array
from .samples import chunks, from_intensity, to_intensity, unlifted
from .summary import Summary, condense, in_order, run_lengths


@dataclass(frozen=True)
class Health:
    """What the samples were taken to be, and the faults found and allowed for.

    Attributes
    ----------
    kind
        "iq", "amplitude", "intensity", "db" or "signed".
    step
        The ADC step in the samples' own units, or 0 if they lie on no lattice.
    clipped
        The share of samples on a rail.
    padding
        How many zeros were left out.
    offset, imbalance
        The DC offset d and the imbalance k removed from I/Q data c = d + s + k·conj(s).
        Amplitudes or intensities that were rounded down have an offset of minus half a step.
    """

    kind: str
    step: Any = 0.0
    clipped: Any = 0.0
    padding: Any = 0
    offset: Any = 0j
    imbalance: Any = 0j


@dataclass(frozen=True, eq=False)
class Record:
    """Samples ready to fit; `clutter_record` and `signed_record` make them.

    Attributes
    ----------
    values
        Our own float64 copy, in time order, without padding: intensities for clutter,
        otherwise the signed values.
    floor, ceiling
        Values at or beyond these are censored.
    coarse
        Whether the ADC step is large enough to matter to a likelihood.
    magnitudes
        Whether real samples are the magnitudes of I and Q, to which the step then belongs.
    """

    values: Array
    health: Health
    floor: float = -inf
    ceiling: float = inf
    coarse: bool = False
    magnitudes: bool = False

    @property
    def n(self) -> int:
        """The number of samples."""
        return len(self.values)

    @property
    def signed(self) -> bool:
        """Whether this is a waveform rather than clutter."""
        return self.health.kind == "signed"

    @property
    def from_iq(self) -> bool:
        """Whether ADC cells are squares in the I/Q plane rather than intervals of the values."""
        return self.magnitudes or self.health.kind == "iq"

    @property
    def censored(self) -> bool:
        """Whether any rail is allowed for."""
        return self.floor > -inf or self.ceiling < inf

    def take(self, index: Any) -> Self:
        """Part of the record, with the same steps and rails."""
        return replace(self, values=self.values[index])

    def without(self, block: slice) -> Self:
        """The record less one span of time."""
        return replace(self, values=np.delete(self.values, block))

    def blocks(self, count: int) -> list[slice]:
        """Consecutive spans of time of nearly equal length."""
        return [slice(*ends) for ends in pairwise(i * self.n // count for i in range(count + 1))]

    def summary(self, size: int = 1024) -> Summary:
        """Summarise the signed values, or the amplitudes, in about `size` entries."""
        if size not in self._summaries:  # several laws are often fitted to one record
            self._summaries[size] = self._summarise(size)
        return self._summaries[size]

    @cached_property
    def _summaries(self) -> dict[int, Summary]:
        return {}

    def _summarise(self, size: int) -> Summary:
        by_cell = self.coarse and not self.from_iq
        parts, below, above = [], 0, 0
        for part in chunks(self.n):
            values = np.sort(self.values[part])
            start, stop = (
                values.searchsorted(self.floor, "right"),
                values.searchsorted(self.ceiling),
            )
            below, above = below + int(start), above + len(values) - int(stop)
            values = values[start:stop]
            parts.append(run_lengths(values) if by_cell else self._condense(values, None, size))
        values, weights = parts[0] if len(parts) == 1 else run_lengths(*in_order(parts))

        levels, counts = values[:0], weights[:0]
        if by_cell and len(values):
            # Among many levels a rare one is as good as exact; a crowded one never is.
            is_cell = (weights > 2 * self.n / size) | (len(values) <= size // 2)
            # Nor could a cell far out in a tail be told from a point in float64.
            low, high = self.cells(values, True)
            is_cell &= high - low > 1e-5 * abs(high - high[weights.argmax()])
            levels, counts = values[is_cell], weights[is_cell]
            values, weights = values[~is_cell], weights[~is_cell]
        if by_cell or len(parts) > 1:
            values, weights = self._condense(values, weights, size)
        points = values if self.signed else np.sqrt(values)
        iq_step = self.health.step if self.coarse and not by_cell else 0.0
        if not (by_cell or below or above):
            return Summary(points, weights, iq_step=iq_step)

        low, high = self.cells(levels, by_cell)
        log_widths = float(counts @ np.log(high - low))
        # A rail starts at the edge of its cell, even where the other cells pass for points.
        if below:
            low = np.append(-inf if self.signed else 0.0, low)
            high = np.append(self.cells(np.array([self.floor]), not self.from_iq)[1], high)
            counts = np.append(below, counts)
        if above:
            low = np.append(low, self.cells(np.array([self.ceiling]), not self.from_iq)[0])
            high, counts = np.append(high, inf), np.append(counts, above)
        return Summary(points, weights, low, high, counts, log_widths, iq_step)

    def _condense(self, values: Array, weights: Array | None, size: int) -> tuple[Array, Array]:
        if self.signed:
            return condense(values, weights, size)
        # A clutter density is smooth in ln z, right down to zero.
        logs, weights = condense(np.log(values), weights, size)
        return np.exp(logs), weights

    def cells(self, levels: Array, stepped: bool) -> tuple[Array, Array]:
        """The ends of the ADC cells around `levels`, as signed values or amplitudes."""
        kind, step = self.health.kind, self.health.step if stepped else 0.0
        if self.signed:
            return levels - step / 2, levels + step / 2
        own = from_intensity(levels, kind)
        least = -inf
        if kind != "db":
            own, least = unlifted(own, step), 0.0
        low, high = np.sqrt(to_intensity([np.maximum(own - step / 2, least), own + step / 2], kind))
        return low, high
