"""Marks that recording leaves on real values: ADC steps, clipped rails and zero padding."""

import numpy as np
from numpy.typing import NDArray

from .samples import Samples, chunks, thinned


def sorted_probe(x: Samples) -> Samples:
    """A sorted, evenly spaced subsample of each record."""
    probe = thinned(x).copy()
    probe.sort()
    return probe


def has_ties(probe: Samples) -> NDArray[np.bool_]:
    """Whether sorted values repeat at an end, or more often than float32 rounding explains."""
    same = probe[..., 1:] == probe[..., :-1]
    tied: NDArray[np.bool_] = same[..., 0] | same[..., -1]
    if not np.count_nonzero(same):
        return tied
    return tied | (same.sum(axis=-1) > 0.01 * probe.shape[-1])


def count_between(x: Samples, low: float, high: float) -> int:
    """How many samples lie in [low, high]."""
    bounds = np.array([low, high])  # float64, or they would be rounded to the samples' type
    return sum(
        int(np.count_nonzero((x[part] >= bounds[0]) & (x[part] <= bounds[1])))
        for part in chunks(len(x))
    )


def find_step(x: Samples) -> float:
    """The spacing of the lattice that the values lie on, or 0 if there is none."""
    levels, counts = np.unique(thinned(x).astype(float), return_counts=True)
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

    counts, inner = np.zeros(80, int), end
    for part in chunks(len(x)):
        edge = np.float64(end + 79.4 * inward)
        near = x[part][x[part] < edge if inward > 0 else x[part] > edge].astype(float)
        depths = np.rint((near - end) / inward).astype(int)
        counts += np.bincount(depths, minlength=80)
        inner = (np.max if inward > 0 else np.min)(near[depths < 8], initial=inner)
    outer = int(counts[:8].sum())
    if outer >= 8 and 4 * counts[8:].sum() < outer < len(x) / 2:  # a rail smeared by dither
        return float(inner), outer
    count, first, second = counts[:3].tolist()
    piled = count > 1.5 * first + 3 * np.sqrt(first)
    # On coarse steps a rail need not stand out, but the levels beyond it are missing.
    cut_short = first < 0.75 * second and count**3 > 20 * first**2
    return end, count if count >= 8 and (piled or cut_short) else 0


def find_padding(zero: NDArray[np.bool_], most: float, likely: float) -> NDArray[np.bool_]:
    """Mark the zeros that are padding rather than small values rounded down.

    The neighbouring ADC levels allow `most` true zeros and suggest `likely`. Where steps are
    too coarse for that to tell, padding still shows as runs far longer than the others.
    """
    edges = np.flatnonzero(np.diff(zero, prepend=False, append=False))
    starts, stops = edges[::2], edges[1::2]
    lengths = stops - starts
    usual = np.median(lengths) if len(lengths) > 4 else 1
    long = lengths > 12 + 20 * usual
    padding = np.zeros_like(zero)
    for start, stop in zip(starts[long], stops[long], strict=True):
        padding[start:stop] = True
    left = int(lengths[~long].sum())
    if left <= most + 5 * np.sqrt(most):
        return padding
    spared = np.flatnonzero(zero & ~padding)[np.linspace(0, left - 1, round(likely), dtype=int)]
    padding = zero.copy()
    padding[spared] = False
    return padding
