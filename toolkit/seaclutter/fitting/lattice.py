"""ADC steps: values that lie on an even lattice, in their own kind or in another."""

import numpy as np

from ..numerics import Array
from ..points import run_lengths
from .samples import Texts, count, from_intensity

# The least sums of two squares: of whole numbers, and of halves for an ADC with no zero level.
_SQUARES = np.array([[1, 2, 4, 5], [0.5, 2.5, 4.5, 6.5]])
_CHANCE_TIES = 0.01  # the share of ties that float32's rounding can explain
_OFF_LATTICE = 0.01  # steps by which a gap may miss a whole number of them
_FINEST = 1e-11  # a step, for the size of the values; float64's own rounding is below it
_JITTER = 0.25  # steps by which a second rounding may change a gap
_MAJORITY = 0.6  # of the neighbouring levels, that must agree on such a step


def find_lattice(ordered: Array, kind: str) -> tuple[Array, Texts]:
    """The step of sorted intensities or signed values (..., n), or 0; and the kind that it is in.

    Samples are often rounded in one kind and converted to another, and magnitudes may come from
    rounded I and Q. The kind is "" where it is the samples' own.
    """
    step = np.zeros(ordered.shape[:-1])
    other = np.zeros(step.shape, "U9")
    same = ordered[..., 1:] == ordered[..., :-1]
    tied = count(same) > max(_CHANCE_TIES * ordered.shape[-1], 2)
    if not np.count_nonzero(tied):
        return step, other
    step[tied] = _exact_step(ordered[tied], kind)
    for row in map(tuple, np.argwhere(tied & ((step == 0) | (kind == "intensity")))):
        step[row], other[row] = _other_lattice(*run_lengths(ordered[row]), kind)
    other[other == kind] = ""
    return step, other


def _in_kind(values: Array, kind: str) -> Array:
    return values if kind == "signed" else from_intensity(values, kind)


def _other_lattice(levels: Array, counts: Array, kind: str) -> tuple[float, str]:
    """The lattice of one record's distinct values, if not plainly that of their own kind."""
    if kind != "signed" and len(least := levels[levels > 0][:4]) == 4:
        for steps in np.sqrt(least / _SQUARES):
            if np.ptp(steps) < 1e-4 * steps[0]:
                return float(steps[0]), "iq"
    # Squares of whole numbers are whole too, so amplitude comes before intensity.
    for each in [kind] if kind == "signed" else ["amplitude", "intensity", "db"]:
        if step := float(_exact_step(levels, each)):
            return step, each
    return _usual_step(_in_kind(levels, kind), counts), kind


def _exact_step(ordered: Array, kind: str) -> Array:
    """The least gap in `kind` of sorted values (..., n), if all gaps are its multiples; else 0."""
    # Rounding errors swamp the step among values far beyond the bulk.
    bulk = _in_kind(ordered[..., : max(ordered.shape[-1] * 9 // 10, 16)], kind)
    gaps = np.diff(bulk)
    step = np.where(gaps > 0, gaps, np.inf).min(axis=-1, initial=np.inf)
    gaps /= step[..., None]
    whole = ~(abs(gaps - np.rint(gaps)) >= _OFF_LATTICE).any(axis=-1)
    span = _in_kind(ordered[..., -1], kind) - bulk[..., 0]
    # Two levels alone are no lattice, and nor is float64's own rounding.
    return np.where(whole & (span > 1.5 * step) & (step > _FINEST * abs(bulk[..., -1])), step, 0.0)


def _usual_step(levels: Array, counts: Array) -> float:
    """The usual gap, which also finds a lattice that was rescaled and then rounded again."""
    # Neighbouring levels that both repeat are one step apart; rarer ones may have missed some.
    votes = np.minimum(counts[1:], counts[:-1]) - 1
    if votes.sum() < 3:
        return 0.0
    gaps = np.fmin(np.diff(levels), 1e300)
    order = gaps.argsort()
    typical = gaps[order[votes[order].cumsum().searchsorted(votes.sum() / 2)]]
    agree = votes * (abs(gaps - typical) < _JITTER * typical)
    if agree.sum() < _MAJORITY * votes.sum():
        return 0.0
    step = float(gaps @ agree / agree.sum())
    # Two piles alone, such as a rail and padding, say nothing about the values between them.
    sound = np.mean(gaps < _JITTER * step) < 0.25 and step > _FINEST * np.median(abs(levels))
    return step if sound else 0.0
