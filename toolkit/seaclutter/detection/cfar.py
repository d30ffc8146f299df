"""Sliding-window CFAR detection."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from ..checks import SampleError, finite_range
from ..fitting.samples import clutter_kind, from_intensity, require_share, to_intensity
from ..law import Law
from ..numerics import Array
from ..points import chunks
from ..rivals.simulation import simulate_clutter
from .calibration import (
    TESTABLE,
    Atoms,
    checked_rank,
    level_law,
    require_design,
    sampled_level,
    solve_multiplier,
)
from .cells import live_cells, without_blanks
from .correlation import neighbour_correlation

FEWEST = 500  # cells of recorded clutter to calibrate on
_TWIN = (2048, 256)  # cells and rows simulated for a law whose cells are correlated
_INSTEAD = "pass recorded clutter in place of the law"


class Cells(NamedTuple):
    """Intensities (rows, cells), and which of them are neither masked nor blanked."""

    z: Array
    live: NDArray[np.bool_]


class Window(NamedTuple):
    """Reference cells on each side, the level's rank (None for the mean), and its multiplier."""

    side: int
    rank: int | None
    factor: float = 1.0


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
    basis
        What set it: "clutter" for recorded samples, "law" for a law of independent cells, or
        "correlated law" for a simulation of the law with the correlation that `x` shows.
    extrapolates
        Whether it lies beyond what those samples can test (under 10 false alarms expected).
    """

    hits: NDArray[np.bool_]
    threshold: Array
    multiplier: float
    basis: str
    extrapolates: bool


def cfar(
    x: ArrayLike,
    clutter: Law | ArrayLike,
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
    of scale, so only the clutter's shape and correlation matter, and its power may drift.

    Parameters
    ----------
    x : array_like, shape (..., cells)
        Complex I/Q or amplitudes. Towards an end the window shrinks on both sides, and is
        calibrated anew. The outermost `guard` + 1 cells are not tested. Masked cells, and cells
        blanked with zeros, are neither tested nor part of any window.
    clutter
        Target-free samples of the same sea, laid out as `x` or 1-D: the multiplier is the one that
        gives `pfa` on them. Or a law of amplitude, such as a fit's `model`. If neighbours in `x`
        are correlated, the law is simulated with that correlation, and refused if it then fails
        to describe `x`.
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
        "intensity" or "db", if the real samples in `x` and `clutter` are not amplitudes.
    axis
        The axis that the window slides along: range, for (pulses, cells).

    Examples
    --------
    >>> import numpy as np
    >>> import seaclutter as sc
    >>> law = sc.Pareto(a=4.0, b=1.0)
    >>> x, recorded = law.rvs(1000, rng=0), law.rvs(100_000, rng=1)
    >>> x[300] = 10
    >>> np.flatnonzero(sc.cfar(x, law, pfa=1e-5).hits)
    array([300])
    >>> np.flatnonzero(sc.cfar(x, recorded, pfa=1e-5).hits)
    array([300])
    """
    require_share("pfa", pfa)
    windows = _windows(reference, checked_rank(method, reference, rank))
    if not isinstance(guard, int | np.integer) or guard < 0:
        raise ValueError(f"guard must be a whole number of cells, not {guard}")
    cells, own_kind, shape = _cells(x, kind, axis)
    if shape[-1] <= reference + 2 * guard:
        raise ValueError(
            f"the window spans {reference + 2 * guard + 1} cells, but axis {axis} has {shape[-1]}"
        )

    if isinstance(clutter, Law):
        require_design(clutter, pfa)
        if own_kind == "iq" and cells.live.any() and _is_mostly_offset(x, cells):
            raise ValueError(f"the I/Q has a DC offset, which no law has; remove it, or {_INSTEAD}")
        sample = _twin(cells, clutter, windows[-1], guard)
        basis = "law" if sample is None else "correlated law"
    elif np.ndim(clutter) == 0:
        raise ValueError("clutter must be recorded samples, or a law such as a fit's .model")
    else:
        real_kind = None if np.iscomplexobj(clutter) or kind == "iq" else kind
        sample = _cells(clutter, real_kind, axis if np.ndim(clutter) > 1 else 0)[0]
        basis = "clutter"

    sums: dict[int, Atoms] = {}
    for i, window in enumerate(windows):
        if sample is None:
            assert isinstance(clutter, Law)
            level = level_law(clutter, 2 * window.side, window.rank, sums)
            factor = solve_multiplier(clutter, pfa, level)
        else:
            factor = sampled_level(_ratios(sample, window, guard, FEWEST), pfa)
        windows[i] = window._replace(factor=factor)
    extrapolates = sample is not None and bool(sample.live.sum() * pfa < TESTABLE)

    bars = _live_bars(cells, windows, guard).reshape(shape)
    hits = np.moveaxis(cells.z.reshape(shape) > bars, -1, axis)
    threshold = np.moveaxis(from_intensity(bars, own_kind), -1, axis)
    return Detections(hits, threshold, windows[-1].factor, basis, extrapolates)


def _cells(x: ArrayLike, kind: str | None, axis: int) -> tuple[Cells, str, tuple[int, ...]]:
    """Checked samples as rows along `axis`, with their kind and their shape once that is last."""
    samples, live = live_cells(x, axis)
    kind = clutter_kind(samples, kind)
    z = to_intensity(samples, kind)
    finite_range(z.ravel())
    if kind in ("amplitude", "intensity") and samples.min() < 0:
        raise SampleError('some samples are negative; pass kind="db", or a waveform\'s envelope')
    live = without_blanks(samples, live, kind)
    return Cells(z.reshape(-1, z.shape[-1]), live.reshape(-1, z.shape[-1])), kind, z.shape


def _is_mostly_offset(c: ArrayLike, cells: Cells) -> bool:
    """Whether the mean holds over half the power, as in raw unsigned counts."""
    return bool(
        abs(np.asanyarray(c).sum(dtype=complex)) ** 2 > cells.z.sum() * cells.live.sum() / 2
    )


def _windows(reference: int, rank: int | None) -> list[Window]:
    """Windows of 1, 2, 4, … cells a side for the ends of a record, and last the full one."""
    full = reference // 2
    sides = sorted({full, *(2**power for power in range(int(full).bit_length()))})
    return [Window(side, None if rank is None else -(-rank * side // full)) for side in sides]


def _twin(cells: Cells, law: Law, window: Window, guard: int) -> Cells | None:
    """Simulated clutter of this law with the correlation of `cells`; None if they have none."""
    settings = neighbour_correlation(*cells, law, window.side + guard)
    if settings is None:
        return None
    if not hasattr(law, "texture_isf"):
        raise ValueError(
            f"neighbouring cells are correlated, and the {law.name} law has no texture and speckle "
            f"to describe that with; {_INSTEAD}"
        )
    length = max(_TWIN[0], 8 * (window.side + guard))
    z = abs(simulate_clutter(law, (length, _TWIN[1]), 0, **settings).T) ** 2
    twin = Cells(np.ascontiguousarray(z), np.ones(z.shape, bool))
    # The check is made where clutter's alarms far outnumber any target's. About one cell in a
    # window's reach is independent.
    own, share = _ratios(cells, window, guard), 0.02
    rate = np.mean(own > sampled_level(_ratios(twin, window, guard), share)) / share
    if abs(rate - 1) > 0.3 + 3 / np.sqrt(len(own) * share / 4):
        raise ValueError(
            f"neighbouring cells are correlated in a way that this law does not describe: at a "
            f"design rate of {share:g} it gives {rate:.2g} times as many alarms; {_INSTEAD}"
        )
    return twin


def _ratios(cells: Cells, window: Window, guard: int, fewest: int = 1) -> Array:
    """Intensity over level, for every cell that the window can test."""
    reach = window.side + guard
    if cells.live.all() and cells.z.shape[1] > 2 * reach:
        z, levels = cells.z[:, reach:-reach], _levels(cells.z, window, guard)
    else:
        z, levels = cells.z, _live_bars(cells, [window._replace(factor=1.0)], guard)
    if levels.min() == 0 or levels.max() == np.inf:
        tested = (levels > 0) & (levels < np.inf)
        z, levels = z[tested], levels[tested]
    if z.size < fewest:
        raise SampleError(
            f"the clutter is too short: the window can test {z.size} of its cells, and "
            f"calibration needs {fewest}",
            "too-short",
        )
    return (z / levels).ravel()


def _live_bars(cells: Cells, windows: list[Window], guard: int) -> Array:
    """Thresholds from windows that pass over masked and blanked cells; inf where there is none."""
    if cells.live.all():
        bars = _bars(cells.z, windows, guard)
    else:
        bars, counts = np.full(cells.z.shape, np.inf), cells.live.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            row, cell = np.nonzero(cells.live[rows])
            packed = cells.z[rows[row], cell].reshape(-1, count)
            bars[rows[row], cell] = _bars(packed, windows, guard).ravel()
    bars[bars == 0] = np.inf  # the neighbours all rounded to zero, so they give no level
    return bars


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
        return ndimage.correlate1d(z, taps)[:, reach:-reach]
    # ndimage.rank_filter is slower, or in one dimension blind to the guard cells' gap.
    # Rows are laid end to end, which is faster; the windows that straddle two are dropped.
    spans, levels = sliding_window_view(z.ravel(), len(taps)), np.empty(z.shape)
    for part in chunks(len(spans), max((1 << 16) // len(taps), 1)):
        cells = spans[part].compress(taps > 0, axis=1)
        cells.sort()
        levels.ravel()[: len(spans)][part] = cells[:, window.rank - 1]
    return levels[:, : -2 * reach]
