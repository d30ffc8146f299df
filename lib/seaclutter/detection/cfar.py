"""Sliding-window CFAR detection."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from ..fitting.digitiser import find_step, sorted_probe
from ..fitting.law import Array, Law
from ..fitting.padding import clutter_padding
from ..fitting.samples import (
    SampleError,
    chunks,
    clutter_kind,
    finite_range,
    from_intensity,
    to_intensity,
)
from .calibration import Atoms, checked_rank, level_law, require_design, solve_multiplier


class Window(NamedTuple):
    """Reference cells on each side, the level's rank (None for the mean), and its multiplier."""

    side: int
    rank: int | None
    factor: float


@dataclass(frozen=True, eq=False)
class Detections:
    """What a CFAR detector found.

    Attributes
    ----------
    hits
        Whether each sample exceeds its threshold; shaped as the input.
    threshold
        Each sample's threshold, in the input's kind; inf where a cell is not tested.
    multiplier
        The threshold over a full window's level, as a ratio of intensities.
    """

    hits: NDArray[np.bool_]
    threshold: Array
    multiplier: float


def cfar(
    x: ArrayLike,
    law: Law,
    pfa: float = 1e-4,
    *,
    method: str = "ca",
    reference: int = 32,
    guard: int = 2,
    rank: int | None = None,
    kind: str | None = None,
    axis: int = -1,
) -> Detections:
    """Detect the cells that stand out from their neighbours, at a constant false-alarm rate.

    A cell's intensity is compared with a multiple of its reference cells' level. That ratio is free
    of scale, so only the shape of `law` matters, and the clutter's power may drift.

    Parameters
    ----------
    x : array_like, shape (..., cells)
        Complex I/Q or amplitudes, one to a resolution cell: the calibration takes the cells as
        independent. Towards an end the window shrinks on both sides, and is calibrated anew.
        The outermost `guard` + 1 cells are not tested, and nor are cells blanked with zeros.
    law
        The clutter's law of amplitude, such as `fit_pareto(x, method="truncated").model`.
    pfa
        The design false-alarm rate.
    method
        "ca" averages the reference cells. "os" takes an order statistic, which a second target or
        a spike among them does not lift.
    reference, guard
        The number of reference cells in all, and of cells skipped on each side of the one tested.
    rank
        For "os": the rank of the level, from 1 for the weakest; 3/4 of `reference` by default.
    kind
        "intensity" or "db", if the samples are not amplitudes.
    axis
        The axis that the window slides along: range, for (pulses, cells).

    Examples
    --------
    >>> from seaclutter import Pareto
    >>> x = Pareto(a=4.0, b=1.0).rvs(1000, rng=0)
    >>> x[300] = 10
    >>> np.flatnonzero(cfar(x, Pareto(a=4.0, b=1.0), pfa=1e-5).hits)
    array([300])
    """
    samples = np.asarray(x)
    if samples.dtype.kind not in "iufc" or samples.ndim == 0 or samples.size == 0:
        raise ValueError("the samples must be an array of numbers")
    require_design(law, pfa)
    kind, rank = clutter_kind(samples, kind), checked_rank(method, reference, rank)
    if not isinstance(guard, int | np.integer) or guard < 0:
        raise ValueError(f"guard must be a whole number of cells, not {guard}")
    z = to_intensity(np.moveaxis(samples, axis, -1), kind)
    if z.shape[-1] <= reference + 2 * guard:
        raise ValueError(
            f"the window spans {reference + 2 * guard + 1} cells, but axis {axis} has {z.shape[-1]}"
        )
    finite_range(z.ravel())
    if kind in ("amplitude", "intensity") and samples.min() < 0:
        raise SampleError('some samples are negative; pass kind="db", or a waveform\'s envelope')

    windows = _windows(law, pfa, reference, rank)
    rows = z.reshape(-1, z.shape[-1])
    bars = _bars(rows, windows, guard)
    if not z.all():  # blanked cells would drag the level down, so windows pass over them
        step = 0.0 if kind == "db" else find_step(sorted_probe(samples.real.ravel()))
        blank = clutter_padding(z.ravel(), "intensity" if kind == "db" else kind, step)
        live = np.logical_not(blank).reshape(rows.shape)  # type: ignore[arg-type]
        for i in np.flatnonzero(~live.all(axis=1)):
            bars[i] = np.inf
            bars[i, live[i]] = _bars(rows[i : i + 1, live[i]], windows, guard)
        bars[bars == 0] = np.inf
    bars = bars.reshape(z.shape)
    threshold = np.moveaxis(from_intensity(bars, kind), -1, axis)
    return Detections(np.moveaxis(z > bars, -1, axis), threshold, windows[-1].factor)


def _windows(law: Law, pfa: float, reference: int, rank: int | None) -> list[Window]:
    """Windows of 1, 2, 4, … cells a side for the ends of a record, and last the full one."""
    full = reference // 2
    windows: list[Window] = []
    sums: dict[int, Atoms] = {}
    for side in sorted({full, *(2**power for power in range(int(full).bit_length()))}):
        own = None if rank is None else -(-rank * side // full)
        windows.append(
            Window(side, own, solve_multiplier(law, pfa, level_law(law, 2 * side, own, sums)))
        )
    return windows


def _bars(z: Array, windows: list[Window], guard: int) -> Array:
    """Thresholds for z (rows, cells), each from the widest window that has room on both sides.

    A lopsided window would sit too low at the loud end of clutter that falls with range.
    """
    bars, length = np.full(z.shape, np.inf), z.shape[1]
    reaches = [window.side + guard for window in windows]
    for window, reach, next_reach in zip(windows, reaches, [*reaches[1:], length], strict=True):
        span = min(reach + next_reach, length)  # the next window takes over from there
        for start in {0, length - span} if span > 2 * reach else ():
            levels = _levels(z[:, start : start + span], window, guard)
            np.multiply(levels, window.factor, out=bars[:, start + reach : start + span - reach])
    return bars


def _levels(z: Array, window: Window, guard: int) -> Array:
    """The level of the reference cells, wherever the whole window fits into z (rows, cells)."""
    taps = np.pad(np.zeros(2 * guard + 1), window.side, constant_values=1 / (2 * window.side))
    reach = window.side + guard
    if window.rank is None:
        return ndimage.correlate1d(z, taps)[:, reach:-reach]  # type: ignore[no-any-return]
    # ndimage.rank_filter is slower, or in one dimension blind to the guard cells' gap.
    # Rows are laid end to end, which is faster; the windows that straddle two are dropped.
    spans, levels = sliding_window_view(z.ravel(), len(taps)), np.empty(z.shape)
    for part in chunks(len(spans), max((1 << 16) // len(taps), 1)):
        cells = spans[part].compress(taps > 0, axis=1)
        cells.sort()
        levels.ravel()[: len(spans)][part] = cells[:, window.rank - 1]
    return levels[:, : -2 * reach]
