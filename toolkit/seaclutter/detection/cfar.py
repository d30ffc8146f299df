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
from .calibration import Window, cfar_windows, multipliers
from .cells import intensities
from .level_curve import COUNTABLE, LevelCurve
from .likeness import Checked, change, outlying

FEWEST = 500  # cells of recorded clutter to calibrate on
_SORTED = 2048  # windows at a time, which stay in the cache
_PROBE = 4096, 32768  # the least and most cells checked; between them, an eighth
# Changes in the two `_measures` that could double a rate of 1e-4. Rayleigh's are 0.006 and 0.26.
_HARMLESS = 0.0004, 0.02
_CORRELATED = 0.04  # a fall in the second that a steep slope does not give
_WEAKEST = 10  # times its level; weaker hits count as clutter, or a low multiplier would hide it
_CHANCE = 3.3  # standard errors; on 16 blocks, one sea in 200 strays so far
_UNLIKE = (
    "the samples differ from the calibration in spikiness or correlation, so the rate may not "
    "hold; calibrate on clutter that was recorded as they were, or on the samples themselves"
)


class Cells(NamedTuple):
    """The live cells of all rows, end to end.

    Each has an intensity, a number of cells on its shorter side, and a level in the full window.
    """

    z: Array
    room: Indices
    level: Array


@dataclass(frozen=True, eq=False)
class Detections(Checked):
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
        "ok" and "", or "unlike-calibration" and how the samples differ from the clutter or law.
    """

    hits: Mask
    threshold: Array
    multiplier: float
    basis: str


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
    probe = np.clip(z.size // 8, *_PROBE)

    for sea in (clutter, x):  # the second replaces a law if its cells are correlated
        if isinstance(sea, Law):
            factors = multipliers(sea, pfa, windows)
            known = _packed(sea.rvs(probe + 2 * full.reach, 0) ** 2, full)
            basis, extrapolates = "law", False
        else:
            real_kind = None if np.iscomplexobj(sea) or kind == "iq" else kind
            known = _clutter(intensities(sea, real_kind, axis if np.ndim(sea) > 1 else 0), full)
            fits = known.room >= full.reach
            curve = LevelCurve.of((known.z / known.level)[fits])
            # In long rows the windows at the ends serve few cells, and need few to calibrate on.
            few = known.z[: max(len(fits) * 50 // length, _PROBE[0])]
            ends = [(few / _levels(few, window))[fits[: len(few)]] for window in windows]
            factors = [*LevelCurve.of(ends).level(pfa)[:-1], float(curve.level(pfa))]
            basis, extrapolates = "clutter", bool(curve.extrapolates(pfa))
        shift = _departure(
            *(_measures(each, full.reach, factors[-1], probe) for each in (cells, known))
        )
        if basis == "clutter" or shift[1] > -_CORRELATED or len(cells.z) < COUNTABLE / pfa + FEWEST:
            break

    bars = np.full(z.shape, np.inf)
    bars[z >= 0] = _bars(cells, windows, factors)
    hits = np.moveaxis(z > bars, -1, axis)
    threshold = np.moveaxis(from_intensity(bars, kind or "amplitude"), -1, axis)
    reason = _UNLIKE if shift.any() else ""
    return Detections(hits, threshold, factors[-1], basis, extrapolates=extrapolates, reason=reason)


def _packed(z: Array, window: Window) -> Cells:
    live = z >= 0
    count = live.cumsum(axis=-1, dtype=np.int32)
    z = z[live]
    return Cells(z, np.minimum(count - 1, count[..., -1:] - count)[live], _levels(z, window))


def _clutter(z: Array, window: Window) -> Cells:
    """Recorded cells, less those that stand out beyond all clutter, alone or in row after row."""
    cells = _packed(z, window)
    if np.sum(cells.room >= window.reach) < FEWEST:
        raise SampleError(
            f"the clutter is too short: the window must fit {FEWEST} times", "too-short"
        )
    targets = np.zeros(z.shape, bool)
    targets[z >= 0] = outlying(cells.z / cells.level, 0.01)
    if z.ndim > 1:  # amplitudes against a ranked level, which neither spikes nor other targets move
        profile = np.nansum(np.sqrt(z).reshape(-1, z.shape[-1]), axis=0)
        profile /= _levels(profile, window._replace(rank=window.side * 3 // 2))
        targets |= outlying(profile, 0.1)
    return _packed(np.where(targets, np.nan, z), window) if targets.any() else cells


def _measures(cells: Cells, reach: int, factor: float, count: int) -> Array:
    """How spiky about `count` cells are, and how much each differs from the next: shape (n, 2).

    Both are bounded, and leave out every window that holds a hit, so targets do not move them.
    The cells are in order along the rows, since the rows may be alike.
    """
    z, room, level = cells
    hits = np.flatnonzero(z > max(factor, _WEAKEST) * level)
    at = np.arange(0, len(z), len(z) // count | 1)
    clear = hits.searchsorted(at - reach) == hits.searchsorted(at + reach + 2)
    at = at[clear & (room[at] > reach)]
    at = at[room[at].argsort()]
    share, after = (z[i] / (z[i] + level[i]) for i in (at, at + 1))
    return np.array([share**12, abs(share - after)]).T  # the power picks the top few per cent


def _departure(own: Array, known: Array) -> Array:
    """The change in each measure; zeros unless one is beyond chance, and could do harm."""
    if min(len(own), len(known)) < 2:
        return np.zeros(2)
    shift, error = change(own, known, np.mean)
    error = np.maximum(error, change(known, own, np.mean)[1])  # either may lack the rarer waves
    return np.where(any(abs(shift) > np.maximum(_CHANCE * error, _HARMLESS)), shift, 0)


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
