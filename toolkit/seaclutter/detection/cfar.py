"""Sliding-window CFAR detection."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ..checks import SampleError
from ..fitting.samples import from_intensity, require_share
from ..law import Law
from ..numerics import Array, Indices, Mask
from ..points import chunks
from .calibration import Window, cfar_windows, level_laws, multiplier, require_design
from .cells import intensities
from .level_curve import COUNTABLE, LevelCurve
from .likeness import deviation, outlying

FEWEST = 500  # cells of recorded clutter to calibrate on
_SORTED = 2048  # windows at a time, which stay in the cache
_ENOUGH = 4096  # cells to show correlation, or to calibrate the windows at the ends of a row
_NEAR = 0.01  # the rate of near misses: common enough to count, and rare enough to lie in the tail
_RUN = 8  # cells that are measured together
_MOST = 1 << 18  # cells measured, which count the near misses to 2 %
# The shares that targets may fill, of the ranges and of all cells, and yet be told from the sea.
_MOST_LASTING, _MOST_BRIEF = 0.1, 0.03
_CLEAR = 4  # times a level; what stands 6 dB over it is no part of the same tail
_FEW = 20  # cells; a sea's rarest spikes and a receiver's glitches come to no more
_CORRELATED = 0.04  # a fall in the change from cell to cell that a steep slope does not give
_CHANCE = 3.3  # standard errors; on 16 blocks, one sea in 200 strays so far
_UNSTEADY = 0.7  # of a harmful change; with this standard error, rates stray by a factor of 3
_REASONS = {
    "ok": "",
    "unlike-calibration": "the samples differ from the calibration in spikiness or correlation, "
    "so the rate may not hold; calibrate on clutter that was recorded as they were, or on the "
    "samples themselves",
    "short-calibration": "the calibration holds too few independent cells or waves to hold this "
    "rate on other samples; calibrate on more of the sea, or on the samples themselves",
    "targets-or-spikes": "the calibration has far more strong cells than its bulk accounts for, "
    "with no gap below them; they were set aside as targets, so if they are the sea's own spikes "
    "the rate is too high; calibrate on clutter that is free of targets, or on a law",
}


class Cells(NamedTuple):
    """The live cells of all rows, end to end.

    Each has an intensity, a number of cells on its shorter side, and a level in the full window.
    """

    z: Array
    room: Indices
    level: Array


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
        What set it: "clutter" for recorded samples, or "law".
    extrapolates
        Whether it lies beyond what those samples can test (under 10 false alarms expected).
    status, reason
        "ok" and "". Or what to do, and "unlike-calibration" if the samples differ from the clutter
        or law, "short-calibration" if the clutter is too little to speak for them, or
        "targets-or-spikes" if it has strong cells that could be either.
    """

    hits: Mask
    threshold: Array
    multiplier: float
    basis: str
    extrapolates: bool
    status: str
    reason: str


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
        Samples of the same sea, laid out as `x` or 1-D, or `x` itself: the multiplier is the one
        that gives `pfa` on them, once their strong targets are set aside. Or a law of amplitude,
        such as a fit's `model`, which stands for independent cells. If those of `x` are
        correlated, and enough to test `pfa`, then `x` takes the law's place.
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
    windows = cfar_windows(method, reference, guard, rank)
    full = windows[-1]
    z = intensities(x, kind, axis)
    length = z.shape[-1]
    if length <= 2 * full.reach:
        raise ValueError(
            f"the window spans {2 * full.reach + 1} cells, but axis {axis} has {length}"
        )
    cells = _packed(z, full)

    for sea in (clutter, x):  # the second replaces a law if its cells are correlated
        status = "ok"
        if isinstance(sea, Law):
            require_design(sea, pfa)
            levels = level_laws(sea, windows)
            factors = [multiplier(sea, pfa, level) for level in levels]
            near = multiplier(sea, _NEAR, levels[-1])
            known = _packed(sea.rvs(_ENOUGH, 0) ** 2, full)
            basis, count, extrapolates = "law", np.inf, False
        else:
            real_kind = None if np.iscomplexobj(sea) or kind == "iq" else kind
            recorded = (
                z if sea is x else intensities(sea, real_kind, axis if np.ndim(sea) > 1 else 0)
            )
            known, aside = _clutter(recorded, cells if sea is x else _packed(recorded, full), full)
            fits = known.room >= full.reach
            curve = LevelCurve.of((known.z / known.level)[fits])
            # In long rows the windows at the ends serve few cells, and need few to calibrate on.
            few = known.z[: max(len(fits) * 50 // length, _ENOUGH)]
            ends = [(few / _levels(few, window))[fits[: len(few)]] for window in windows]
            factors = LevelCurve.of(ends).level(pfa).tolist()
            factors[-1], near = curve.level([pfa, _NEAR]).tolist()
            basis, count, extrapolates = "clutter", curve.n, bool(curve.extrapolates(pfa))
            if np.sum(aside < _CLEAR * factors[-1]) > count * pfa + _FEW:
                status = "targets-or-spikes"
        if sea is x:
            break
        own, usual = (_measures(each, full.reach, near, factors[-1]) for each in (cells, known))
        shift, unsteady = _departure(own, usual, count, pfa)
        if unsteady:
            status = "short-calibration"
        if shift.any():
            status = "unlike-calibration"
        if basis == "clutter" or shift[1] > -_CORRELATED or len(cells.z) < COUNTABLE / pfa + FEWEST:
            break

    bars = np.full(z.shape, np.inf)
    bars[z >= 0] = _bars(cells, windows, factors)
    hits = np.moveaxis(z > bars, -1, axis)
    threshold = np.moveaxis(from_intensity(bars, kind or "amplitude"), -1, axis)
    return Detections(hits, threshold, factors[-1], basis, extrapolates, status, _REASONS[status])


def _packed(z: Array, window: Window) -> Cells:
    live = z >= 0
    count = live.cumsum(axis=-1, dtype=np.int32)
    z = z[live]
    return Cells(z, np.minimum(count - 1, count[..., -1:] - count)[live], _levels(z, window))


def _clutter(z: Array, cells: Cells, window: Window) -> tuple[Cells, Array]:
    """The `cells` of z less its targets, and how far each of the brief ones stood out."""
    if np.sum(cells.room >= window.reach) < FEWEST:
        raise SampleError(
            f"the clutter is too short: the window must fit {FEWEST} times", "too-short"
        )
    if z.ndim > 1:  # amplitudes against a ranked level, which neither spikes nor other targets move
        profile = np.nansum(np.sqrt(z).reshape(-1, z.shape[-1]), axis=0)
        profile /= _levels(profile, window._replace(rank=window.side * 3 // 2))
        if (lasting := outlying(profile, _MOST_LASTING)).any():
            cells = _packed(np.where(lasting, np.nan, z), window)
    aside = np.empty(0)
    # One target may hide another, so this goes on until none is left.
    while (brief := outlying(ratios := cells.z / cells.level, _MOST_BRIEF)).any():
        aside = np.append(aside, ratios[brief])
        z = cells.z[~brief]
        cells = Cells(z, cells.room[~brief], _levels(z, window))
    return cells, aside


def _measures(cells: Cells, reach: int, near: float, factor: float) -> Array:
    """For runs of cells, the share over `near` times their level, and the change from cell to cell.

    Runs whose windows hold a strong hit are left out, so that targets move neither. The rest are
    in order along the rows, since the rows may be alike. The shape is (2, runs).
    """
    ratios = cells.z / cells.level
    inner = np.flatnonzero(cells.room > reach)
    runs = inner[len(inner) % _RUN :].reshape(-1, _RUN)[:: len(inner) // _MOST + 1].T
    hits = np.flatnonzero(ratios > max(factor, _CLEAR * near))
    clear = np.flatnonzero(
        hits.searchsorted(runs[0] - reach) == hits.searchsorted(runs[-1] + reach, "right")
    )
    ratios = ratios.take(runs)
    change = abs(np.diff(1 / (1 + ratios), axis=0))
    means = np.mean(ratios > near, axis=0), change.mean(axis=0)
    return np.asarray(np.take(means, clear[cells.room[runs[0, clear]].argsort()], axis=1))


def _departure(own: Array, usual: Array, count: float, pfa: float) -> tuple[Array, bool]:
    """The change in each measure from a calibration on `count` cells; 0 if harmless or chance.

    Also whether chance alone may have made that calibration harmful.
    """
    if min(own.size, usual.size) < 4:
        return np.zeros(2), False
    shift = own.mean(axis=1) - [_NEAR, usual[1].mean()]
    # Either may lack the rarer waves, so the greater scatter serves both.
    scatter = np.maximum(deviation(own), deviation(usual))
    chance = _CHANCE * scatter * np.sqrt(1 / own.shape[1] + _RUN / count)
    # These could double the rate. The rarer it is, the more it magnifies the first.
    harmless = 2.5 * _NEAR / np.log10(pfa) ** 2, _CORRELATED / 2
    unsteady = deviation(usual)[0] * np.sqrt(_RUN / count) > _UNSTEADY * harmless[0]
    return np.where(abs(shift) > np.maximum(chance, harmless), shift, 0), unsteady


def _bars(cells: Cells, windows: list[Window], factors: list[float]) -> Array:
    """Each cell's threshold, from the widest window that has room on both sides.

    A lopsided window would sit too low at the loud end of clutter that falls with range.
    """
    z, room, level = cells
    bars = factors[-1] * level
    bars[room < windows[0].reach] = np.inf
    ends = np.flatnonzero(room < 2 * windows[-1].reach)
    for window, wider, factor in zip(windows, windows[1:], factors, strict=False):
        own = (window.reach <= room[ends]) & (room[ends] < wider.reach)
        bars[ends[own]] = factor * _levels(z[ends], window)[own]
    return bars


def _levels(z: Array, window: Window) -> Array:
    """The level of each cell's reference cells; inf where they all rounded to zero."""
    distance = abs(np.arange(-window.reach, window.reach + 1))
    taps = distance > window.reach - window.side
    padded = np.pad(z, (window.reach, window.reach + 1))  # one more, so that z may be empty
    if window.rank is None:
        levels = np.correlate(padded, taps / taps.sum())[:-1]
    else:  # ndimage.rank_filter is slower, or in one dimension blind to the guard cells' gap
        spans = sliding_window_view(padded, len(taps))[:-1]
        levels = np.empty(len(z))
        for part in chunks(len(z), _SORTED):
            levels[part] = np.sort(spans[part].compress(taps, axis=1))[:, window.rank - 1]
    levels[levels == 0] = np.inf
    return levels
