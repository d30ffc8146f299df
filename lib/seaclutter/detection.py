"""Sliding-window CFAR detection, and the probability of detecting a target."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage, optimize, special

from .digitiser import find_step
from .inspection import clutter_padding
from .law import Array, Law, Rng
from .samples import (
    SampleError,
    chunks,
    clutter_kind,
    finite_range,
    from_intensity,
    require_choice,
    to_intensity,
)
from .simulate.clutter import white_speckle
from .thresholds import require_rate

METHODS = ("ca", "os")
LEAST_PFA = 1e-10  # below this the calibration would need rarer events than float64 resolves

# A law is held as its values at these normal scores, which resolve both tails.
_SCORES = np.linspace(-7.5, 7.5, 301)
_WEIGHTS = special.softmax(-(_SCORES**2) / 2)


class Atoms(NamedTuple):
    """A discrete stand-in for the law of an intensity."""

    values: Array
    weights: Array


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
    _require_design(law, pfa)
    kind, rank = clutter_kind(samples, kind), _checked_rank(method, reference, rank)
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
        step = 0.0 if kind == "db" else find_step(samples.real.ravel())
        blank = clutter_padding(z.ravel(), "intensity" if kind == "db" else kind, step)
        live = np.logical_not(blank).reshape(rows.shape)  # type: ignore[arg-type]
        for i in np.flatnonzero(~live.all(axis=1)):
            bars[i] = np.inf
            bars[i, live[i]] = _bars(rows[i : i + 1, live[i]], windows, guard)
        bars[bars == 0] = np.inf
    bars = bars.reshape(z.shape)
    threshold = np.moveaxis(from_intensity(bars, kind), -1, axis)
    return Detections(np.moveaxis(z > bars, -1, axis), threshold, windows[-1].factor)


def multiplier(
    law: Law, pfa: float, *, method: str = "ca", reference: int = 32, rank: int | None = None
) -> float:
    """The factor T at which P(intensity > T · level) = `pfa`; the arguments are those of `cfar`.

    Examples
    --------
    >>> from seaclutter.rivals.classic import Rayleigh
    >>> print(f"{multiplier(Rayleigh(), 1e-4):.1f} {32 * (1e-4 ** (-1 / 32) - 1):.1f}")
    10.7 10.7
    """
    _require_design(law, pfa)
    return _solve(law, pfa, _level_law(law, reference, _checked_rank(method, reference, rank), {}))


def detection_curve(
    law: Law,
    scr_db: ArrayLike,
    pfa: float = 1e-4,
    *,
    target: str = "rayleigh",
    method: str = "fixed",
    reference: int = 32,
    rank: int | None = None,
    power: float | None = None,
    trials: int = 100_000,
    rng: Rng = 0,
) -> Array:
    """The probability of detecting a target in one pulse, against signal-to-clutter ratio.

    It is simulated, with a standard error of at most 0.5/√trials. Every ratio gets the same draws,
    so the curve is smooth.

    Parameters
    ----------
    law, pfa, reference, rank
        As in `cfar`.
    scr_db : array_like
        The target's mean power over the clutter's, in decibels. The result has this shape.
    target
        "rayleigh" for a fluctuating target (Swerling 1 and 2), or "steady" (Swerling 0).
    method
        "fixed" for the ideal threshold `law.isf(pfa)`; "ca" or "os" for a CFAR detector.
    power
        The clutter power that the ratio refers to; by default the law's mean.
    trials, rng
        The number of draws, and their seed or generator.

    Examples
    --------
    >>> from seaclutter.rivals.classic import Rayleigh
    >>> detection_curve(Rayleigh(), [10, 20], pfa=1e-4).round(2)
    array([0.43, 0.91])
    """
    _require_design(law, pfa)
    require_choice("target", target, ("rayleigh", "steady"))
    require_choice("method", method, ("fixed", *METHODS))
    power = law.mean_power if power is None else power  # type: ignore[attr-defined]
    if not 0 < power < np.inf:
        raise ValueError(
            f"the clutter's power is {power}; pass a finite one to refer to, as power="
        )
    scr = np.asarray(scr_db, dtype=float)
    if not np.isfinite(scr).all() or trials < 1:
        raise ValueError("scr_db must be finite, and trials positive")

    rng = np.random.default_rng(rng)
    if method == "fixed":
        bar = law.isf(pfa) ** 2
    else:
        level = _level_law(law, reference, _checked_rank(method, reference, rank), {})
        bar = _solve(law, pfa, level) * rng.choice(level.values, trials, p=level.weights)
    clutter, echo = law.rvs(trials, rng), white_speckle((trials,), rng)
    if target == "steady":
        echo /= abs(echo)
    # |clutter + gain·echo|² is a quadratic in the gain; the echo's phase is all that is random.
    square, cross, margin = abs(echo) ** 2, 2 * clutter * echo.real, bar - clutter**2
    gains = np.sqrt(power) * 10 ** (scr.ravel() / 20)
    hits = [np.count_nonzero(gain * (gain * square + cross) > margin) for gain in gains]
    return np.reshape(hits, scr.shape) / trials


def _require_design(law: Law, pfa: float) -> None:
    require_rate(pfa)
    if pfa < LEAST_PFA:
        raise ValueError(f"pfa must be at least {LEAST_PFA}, not {pfa}")
    if not hasattr(law, "mean_power") or np.ndim(law.sf(1.0)) or np.isnan(law.sf(1.0)):
        raise ValueError("law must be one valid law of clutter amplitude, such as a fit's .model")


def _checked_rank(method: str, reference: int, rank: int | None) -> int | None:
    """The order statistic's rank, or None for the mean."""
    require_choice("method", method, METHODS)
    if not isinstance(reference, int | np.integer) or reference < 2 or reference % 2:
        raise ValueError(f"reference must be an even number of cells, not {reference}")
    if rank is None:
        return None if method == "ca" else 3 * reference // 4
    if method == "ca" or rank not in range(1, reference + 1):
        raise ValueError(f'rank is from 1 to {reference}, for method="os"')
    return int(rank)


def _windows(law: Law, pfa: float, reference: int, rank: int | None) -> list[Window]:
    """Windows of 1, 2, 4, … cells a side for the ends of a record, and last the full one."""
    full = reference // 2
    windows: list[Window] = []
    sums: dict[int, Atoms] = {}
    for side in sorted({full, *(2**power for power in range(int(full).bit_length()))}):
        own = None if rank is None else -(-rank * side // full)
        windows.append(Window(side, own, _solve(law, pfa, _level_law(law, 2 * side, own, sums))))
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


def _level_law(law: Law, reference: int, rank: int | None, sums: dict[int, Atoms]) -> Atoms:
    """The law of the reference cells' level. `sums` keeps partial sums for the next window."""
    tails = special.ndtr(-_SCORES)
    if rank is not None:  # the survival probability of an order statistic is a beta variable
        return _atoms(law, special.betaincinv(reference - rank + 1, rank, tails))

    def total(count: int) -> Atoms:
        if count not in sums:
            half = count // 2
            sums[count] = _add(total(half), total(count - half)) if half else _atoms(law, tails)
        return sums[count]

    return Atoms(total(reference).values / reference, total(reference).weights)


def _atoms(law: Law, tails: Array) -> Atoms:
    with np.errstate(over="ignore"):
        return Atoms(np.clip(law.isf(tails) ** 2, 1e-290, 1e290), _WEIGHTS)


def _add(one: Atoms, other: Atoms) -> Atoms:
    """The law of a sum: every pair of atoms, merged again by normal score."""
    sums = np.add.outer(one.values, other.values).ravel()
    order = sums.argsort()
    logs, weights = np.log(sums[order]), np.outer(one.weights, other.weights).ravel()[order]
    starts = np.unique(weights.cumsum().searchsorted(special.ndtr(_SCORES[:-20])))
    starts = np.union1d(0, starts[starts < len(sums)])
    merged = np.add.reduceat(weights, starts)
    return Atoms(np.exp(np.add.reduceat(weights * logs, starts) / merged), merged / merged.sum())


def _solve(law: Law, pfa: float, level: Atoms) -> float:
    amplitudes = np.sqrt(level.values)

    def excess(log_factor: float) -> float:
        rate = law.sf(amplitudes * np.exp(log_factor / 2)) @ level.weights
        return float(np.log(rate + 1e-300) - np.log(pfa))

    if not excess(-600) > 0 > excess(600):
        raise ValueError(f"no multiplier gives pfa={pfa} in clutter as spiky as {law}")
    return float(np.exp(optimize.brentq(excess, -600, 600, xtol=1e-10)))
