"""Sliding-window CFAR detection, and the probability of detecting a target."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage, optimize, special

from .digitiser import find_step
from .inspection import _clutter_padding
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


@dataclass(frozen=True, eq=False)
class Detections:
    """What a CFAR detector found.

    Attributes
    ----------
    hits
        Whether each sample exceeds its threshold; shaped as the input.
    threshold
        Each sample's threshold, in the input's kind; inf for a blanked cell, which is not tested.
    multiplier
        The threshold over the reference cells' level, as a ratio of intensities.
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
        independent. Near an end the window slides inwards, so every cell is tested.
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

    factor = multiplier(law, pfa, method=method, reference=reference, rank=rank)
    rows = z.reshape(-1, z.shape[-1])
    level = _levels(rows, reference, guard, rank)
    if not z.all():  # blanked cells would drag the level down, so windows pass over them
        step = 0.0 if kind == "db" else find_step(samples.real.ravel())
        blank = _clutter_padding(z.ravel(), "intensity" if kind == "db" else kind, step)
        live = np.logical_not(blank).reshape(rows.shape)  # type: ignore[arg-type]
        for i in np.flatnonzero(~live.all(axis=1)):
            level[i] = 0
            if live[i].sum() > reference + 2 * guard:
                level[i, live[i]] = _levels(rows[i : i + 1, live[i]], reference, guard, rank)
        level[level == 0] = np.inf
    level = np.multiply(level, factor, out=level).reshape(z.shape)
    hits, threshold = z > level, from_intensity(level, kind)
    return Detections(np.moveaxis(hits, -1, axis), np.moveaxis(threshold, -1, axis), factor)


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
    return _solve(law, pfa, _level_law(law, reference, _checked_rank(method, reference, rank)))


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
        level = _level_law(law, reference, _checked_rank(method, reference, rank))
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


def _levels(z: Array, reference: int, guard: int, rank: int | None) -> Array:
    """The mean or order statistic of each cell's reference cells, for z (rows, cells)."""
    length, side = z.shape[1], reference // 2
    level, cells = np.empty(z.shape), np.arange(length)
    if rank is None:  # a filter is faster, and leaves only the ends to do
        taps = np.pad(np.zeros(2 * guard + 1), side, constant_values=1 / reference)
        ndimage.correlate1d(z, taps, output=level)
        cells = np.union1d(cells[: side + guard], cells[-side - guard :])
    order, batch = np.arange(reference), max((1 << 17) // reference, 1)
    for part in chunks(len(cells), batch):
        cell = cells[part, None]
        # What one side lacks, the other makes up.
        room_after = np.maximum(length - 1 - cell - guard, 0)
        before = np.minimum(np.maximum(side, reference - room_after), np.maximum(cell - guard, 0))
        index = cell - guard - before + order + (order >= before) * (2 * guard + 1)
        for rows in chunks(len(z), max(batch // len(cell), 1)):
            window = z[rows].take(index, axis=1)
            if rank is not None:
                window.sort()
            level[rows, cells[part]] = window.mean(-1) if rank is None else window[..., rank - 1]
    return level


def _level_law(law: Law, reference: int, rank: int | None) -> Atoms:
    """The law of the reference cells' level."""
    tails = special.ndtr(-_SCORES)
    if rank is not None:  # the survival probability of an order statistic is a beta variable
        tails = special.betaincinv(reference - rank + 1, rank, tails)
    with np.errstate(over="ignore"):
        one = Atoms(np.clip(law.isf(tails) ** 2, 1e-290, 1e290), _WEIGHTS)
    if rank is not None:
        return one
    total = one
    for digit in f"{reference:b}"[1:]:
        total = _add(total, total)
        total = _add(total, one) if digit == "1" else total
    return Atoms(total.values / reference, total.weights)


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
