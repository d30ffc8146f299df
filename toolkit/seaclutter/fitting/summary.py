"""A summary of a few hundred entries that stands for any number of samples in a likelihood."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import xlogy

from ..numerics import Array, Indices, Samples
from ..points import by_rank, chunks, condense, run_lengths
from .samples import PerRecord, Rows, count, restore_zeros, rows_of

if TYPE_CHECKING:
    from .record import Record

MOST_CELLS = 128  # the lowest ADC levels of clutter; higher ones are as good as exact
WAVEFORM_SIZE = 1024  # entries, which resolve the narrowest component of a mixture
_NARROWEST_CELL = 1e-5  # for its place; float64 cannot tell a narrower one from a point


def clutter_size(n: int) -> int:
    """Enough entries for n samples. The error of their sum falls as size⁻⁴, and grows with n."""
    return round(72 * float(max(n / 2500, 0.25) ** 0.25))


@dataclass(frozen=True)
class Summary:
    """Weighted points for exact samples, and counted intervals for the rest.

    Arrays have shape (entries,), or (entries, rows) for a batch, as a batch's law broadcasts.

    Attributes
    ----------
    points, weights
        A quadrature rule for sums over the exact samples.
    ends, counts
        Intervals, with a first axis for their two ends: ADC cells, and clipped rails, which are
        open at one end.
    log_widths
        Sum of ln(width) over the samples in ADC cells; it turns probabilities into densities.
    iq_step
        The ADC step of I and Q where it is coarse enough to blur the points, else 0.
    iq_nearest
        Then the place of the cell nearest to the origin, in steps.
    """

    points: Array
    weights: Array
    ends: Array
    counts: Array
    log_widths: PerRecord = 0.0
    iq_step: PerRecord = 0.0
    iq_nearest: Samples | complex = 0j

    @property
    def n(self) -> Array:
        """The number of samples summarised."""
        return np.asarray(self.weights.sum(axis=0) + self.counts.sum(axis=0))[()]

    def __getitem__(self, rows: Rows) -> "Summary":
        """Some rows of a batch."""
        return Summary(**rows_of(self, rows))

    @property
    def middles(self) -> Array:
        """The middle of each cell, and the closed end of each rail."""
        return np.asarray(np.where(np.isinf(self.ends), self.ends[::-1], self.ends).sum(axis=0) / 2)

    def as_points(self) -> tuple[Array, Array]:
        """Rising values and weights, with intervals at their middles: good for a start."""
        return _in_order([(self.points, self.weights), (self.middles, self.counts)])


def of_waveform(record: "Record", size: int) -> Summary:
    """Summarise one record of signed values, finely enough for sharp peaks anywhere."""
    parts = []
    for span in chunks(record.n):
        values = np.sort(record.values[span])
        start = values.searchsorted(record.floor, "right")
        values = values[start : values.searchsorted(record.ceiling)]
        parts.append(run_lengths(values) if record.coarse else condense(values, None, size))
    values, weights = run_lengths(*_in_order(parts))
    is_cell = np.zeros(len(values), bool)
    if record.coarse and len(values):
        # Among many levels a rare one is as good as exact; a crowded one never is.
        is_cell = (weights > 2 * record.n / size) | (len(values) <= size // 2)
        # Nor could a cell far out in a tail be told from a point in float64.
        distance = abs(values - values[weights.argmax()])
        is_cell &= record.health.step > _NARROWEST_CELL * distance + 1e-12 * abs(values)
    cells = np.array([*record.cells(values[is_cell]), weights[is_cell]])
    log_widths = float(cells[2] @ np.log(cells[1] - cells[0]))
    if record.coarse or len(parts) > 1:
        values, weights = condense(values[~is_cell], weights[~is_cell], size)
    if record.censored:
        rails = _rail_intervals(record)
        cells = np.column_stack([cells, rails[:, rails[2] > 0]])
    return Summary(values, weights, cells[:2], cells[2], log_widths)


def of_clutter(record: "Record", size: int) -> Summary:
    """Summarise the amplitudes of one record or of a batch. Their density is smooth in ln z."""
    floor, ceiling = (np.reshape(end, (-1, 1)) for end in (record.floor, record.ceiling))
    z = record.values.reshape(-1, record.n)
    points = []
    intervals = [np.empty((3, 0, len(z)))]
    log_widths = np.zeros(len(z))
    for span in chunks(record.n):
        ordered = np.sort(z[:, span])
        start = count(ordered <= floor)
        stop = count(ordered < ceiling)
        if record.coarse and not record.from_iq:
            levels, counts = _lowest_levels(ordered, start, stop)
            low, high = record.cells(levels)
            counts[high - low <= _NARROWEST_CELL * high] = 0
            intervals.append(np.array([low, high, counts]))
            log_widths += xlogy(counts, high - low).sum(axis=0)
            start = start + counts.sum(axis=0).astype(int)
        first = min(start.min(), ordered.shape[1] - 1)  # those before it need no logarithm
        points.append(by_rank(ordered[:, first:], size, start - first, stop - first))
    if record.censored:
        intervals.append(_rail_intervals(record).reshape(3, 2, -1))
    intensities, weights = np.dstack(points).mT
    cells = np.concatenate(intervals, axis=1)
    summary = Summary(np.sqrt(intensities), weights, cells[:2], cells[2], log_widths)
    if record.coarse and record.from_iq:
        summary = replace(summary, iq_step=record.health.step, iq_nearest=_nearest_cell(record))
    return summary[0] if record.values.ndim == 1 else summary


@np.errstate(divide="ignore")
def _nearest_cell(record: "Record") -> Samples:
    """Without I and Q, or where they were cut towards zero, it lies on a diagonal."""
    step = record.health.step
    place = np.full(record.values.shape[:-1], 1e-9 + 1e-9j) * step
    if record.iq is not None:
        weakest = record.values.argmin(axis=-1)[None, ..., None]
        i, q = np.take_along_axis(record.iq, weakest, -1)[..., 0]
        place += i + 1j * q - record.health.offset
    distance = restore_zeros(np.sqrt(record.values.min(axis=-1)), step) / step
    return np.asarray(place / np.where(distance, abs(place) / distance, step))


def _rail_intervals(record: "Record") -> Array:
    """The ends and counts (3, 2, ...) of the samples beyond the floor and beyond the ceiling."""
    middle = record.quantile(0.5)  # stands in where there is no rail
    ends = np.array([np.where(np.isinf(e), middle, e) for e in (record.floor, record.ceiling)])
    # A rail starts at the edge of its cell, even where the other cells pass for points.
    edges = [np.sqrt(ends)] * 2 if record.from_iq else record.cells(ends)
    intervals = np.array([*edges, record.on_rails])
    intervals[0, 0] = -np.inf if record.signed else 0.0
    intervals[1, 1] = np.inf
    return intervals


def _lowest_levels(ordered: Array, start: Indices, stop: Indices) -> tuple[Array, Array]:
    """The distinct values (levels, rows) of sorted rows between two ranks, and their counts."""
    levels = np.tile(ordered[:, 0], (MOST_CELLS, 1))
    counts = np.zeros(levels.shape)
    for row, values in enumerate(ordered):
        found = np.array(run_lengths(values[start[row] : stop[row]]))[:, :MOST_CELLS]
        levels[: found.shape[1], row], counts[: found.shape[1], row] = found
    used = max(np.count_nonzero(counts.any(axis=1)), 1)
    return levels[:used], counts[:used]


def _in_order(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Join (values, weights) pairs into one, rising along the first axis."""
    values, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = values.argsort(axis=0, kind="stable")
    return np.take_along_axis(values, order, 0), np.take_along_axis(weights, order, 0)
