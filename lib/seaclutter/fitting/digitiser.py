"""Marks that recording leaves on real values: ADC steps and clipped rails."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .law import Array
from .samples import Samples, pieces, thinned
from .summary import run_lengths


def sorted_probe(x: Samples) -> Samples:
    """A sorted, evenly spaced subsample of each record."""
    probe = thinned(x).copy()
    probe.sort()
    return probe


def has_ties(probe: Samples) -> NDArray[np.bool_]:
    """Whether sorted values repeat at an end, or more often than float32 rounding explains."""
    same = probe[..., 1:] == probe[..., :-1]
    tied: NDArray[np.bool_] = same[..., 0] | same[..., -1]
    if np.count_nonzero(same):
        tied |= same.sum(axis=-1) > 0.01 * probe.shape[-1]
    return tied


def count_between(x: Samples, low: float, high: float) -> int:
    """How many samples lie in [low, high]."""
    bounds = np.array([low, high])  # float64, or they would be rounded to the samples' type
    return sum(int(np.count_nonzero((p >= bounds[0]) & (p <= bounds[1]))) for p in pieces(x))


def count_at(x: Samples, step: float, level: int) -> int:
    """How many samples lie `level` steps from zero, on either side."""
    centres = {-level * step, level * step}
    return sum(count_between(x, at - step / 2, at + step / 2) for at in centres)


def find_step(probe: Samples) -> float:
    """The spacing of the lattice that a `sorted_probe` lies on, or 0 if there is none."""
    levels, counts = run_lengths(probe.astype(float, copy=False))
    if not 1 < len(levels) < counts.sum():
        return 0.0
    return _voted_step(levels, counts) or float(exact_step(levels))


def exact_step(ordered: Array) -> Array:
    """The least gap in sorted values (..., n), if all lie a whole number of them apart; else 0."""
    with np.errstate(all="ignore"):
        gaps = ordered[..., 1:] - ordered[..., :-1]
        step = np.where(gaps > 0, gaps, np.inf).min(axis=-1)
        depths = (ordered - ordered[..., :1]) / step[..., None]
        whole = abs(depths - np.rint(depths)).max(axis=-1) < 0.01
    return np.where(whole & (depths[..., -1] > 2) & (depths[..., -1] < 1e9), step, 0.0)


def _voted_step(levels: Array, counts: Array) -> float:
    """The usual gap, which also finds a lattice that was rescaled and then rounded again."""
    # Neighbouring levels that both repeat are one step apart; rarer ones may have missed some.
    votes = np.minimum(counts[1:], counts[:-1]) - 1
    if votes.sum() < 3:
        return 0.0
    gaps = np.diff(levels)
    order = gaps.argsort()
    typical = gaps[order[votes[order].cumsum().searchsorted(votes.sum() / 2)]]
    agree = votes * (abs(gaps - typical) < 0.25 * typical)
    if agree.sum() < 0.6 * votes.sum():
        return 0.0
    step = float(gaps @ agree / agree.sum())
    # Two piles alone, such as a rail and padding, say nothing about the values between them.
    return step if np.count_nonzero(gaps < 0.25 * step) < 0.25 * len(gaps) else 0.0


def magnitude_step(probe: Samples) -> float:
    """The ADC step of the I and Q behind sorted magnitudes, or 0 if they show none."""
    levels = run_lengths(probe)[0][:5].astype(float)
    levels = levels[levels > 0][:4]
    # The least sums of two squares: of whole numbers, and of halves for an ADC with no zero level.
    for sums in np.array([[1, 2, 4, 5], [0.5, 2.5, 4.5, 6.5]]):
        steps = levels / np.sqrt(sums[: len(levels)])
        if len(steps) == 4 and np.ptp(steps) < 1e-4 * steps[0]:
            return float(steps[0])
    return 0.0


def find_rail(x: Samples, end: float, inward: float) -> tuple[float, int]:
    """The level from which samples were clipped, and how many; none if `end` is no rail.

    `end` is the least or greatest sample. `inward` is the ADC step, signed to point from there
    into the data, or 0.
    """
    if not inward:
        count = count_between(x, end, end)
        if count < 3:
            return end, 0
        probe = thinned(x)
        others = probe[probe != end]
        usual = len(others) / max(len(np.unique(others)), 1)  # above 1 if samples are held
        return end, count if count > 2 * usual else 0

    if count_between(x, *sorted([end - inward / 2, end + 7.5 * inward])) < 8:
        return end, 0
    counts, inner, edge = np.zeros(80, int), end, np.float64(end + 79.4 * inward)
    for piece in pieces(x):
        near = piece[piece < edge if inward > 0 else piece > edge].astype(float)
        near = near[(near - end) / inward > -0.5]  # zero padding may lie beyond the end
        depths = np.rint((near - end) / inward).astype(int)
        counts += np.bincount(depths, minlength=80)
        inner = (np.max if inward > 0 else np.min)(near[depths < 8], initial=inner)
    smeared, sharp = rail_signs(counts, len(x))
    return (float(inner), int(counts[:8].sum())) if smeared else (end, int(counts[0] * sharp))


def rail_signs(counts: Samples, n: int) -> tuple[Any, Any]:
    """Whether counts (..., 80) on the outermost ADC levels show a dithered rail, or a sharp one."""
    outer = counts[..., :8].sum(axis=-1)
    smeared = (outer >= 8) & (4 * counts[..., 8:].sum(axis=-1) < outer) & (outer < n / 2)
    count, first, second = counts[..., :3].T.astype(float)
    piled = count > 1.5 * first + 3 * np.sqrt(first)
    # On coarse steps a rail need not stand out, but the levels beyond it are missing.
    sloping = (first < 0.75 * second) | (count > first + 5 * np.sqrt(first))
    cut_short = sloping & (count**3 > 20 * first**2)
    return smeared, (count >= 8) & (piled | cut_short)


def level_counts(depths: Samples, size: int) -> Samples:
    """How many of each row's `depths` (rows, n), in steps, round to 0, 1, ... `size` - 1."""
    rows, width = len(depths), size + 1  # the spare level takes all that lie deeper
    cells = np.rint(np.minimum(depths, size)).astype(int) + width * np.arange(rows)[:, None]
    return np.bincount(cells.ravel(), minlength=rows * width).reshape(rows, width)[:, :size]
