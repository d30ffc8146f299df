"""Samples that were cut to a level, as by `astype(int)`, rather than rounded to the nearest."""

from math import sqrt

import numpy as np

from .digitiser import count_at, count_between, level_counts
from .samples import CHUNK, Samples, chunks, from_intensity, thinned, to_intensity

FEWEST_TO_TELL = 2000  # fewer amplitudes hardly ever show which way they were rounded
LEVELS = 64


def is_cut_towards_zero(x: Samples, step: float) -> bool:
    """Whether the zero level of signed samples holds a double share of a smooth peak."""
    zeros, first = count_between(x, 0, 0), count_at(x, step, 1)
    noise = 4 * sqrt(first)
    if zeros - first / 2 <= noise:
        return False
    second, third = count_at(x, step, 2), count_at(x, step, 3)
    if not 0.8 * second < first < 2 * second:
        return False
    # The log density is then a parabola, which the cusp of a spiky law is not.
    fall = sqrt(second / first)
    peaked = abs(zeros - first / fall) < max(1.75 * noise, 0.06 * first)
    smooth = abs(third - second * fall**3) < max(2.5 * noise * fall**4, 0.06 * first)
    return peaked and smooth and x.min() < 0 < x.max()


def centre_cells(values: Samples, step: float) -> None:
    """Move values that were cut towards zero to the middles of their cells, in place."""
    for part in chunks(len(values)):
        sides = np.sign(values[part])
        sides[sides == 0] = np.resize([1, -1], np.count_nonzero(sides == 0))
        values[part] += sides * step / 2


def is_rounded_down(z: Samples, kind: str, step: float) -> bool:
    """Whether the levels of `kind` behind intensities `z` mark the bottoms of their ADC cells.

    In any clutter the cumulative hazard H = -ln sf starts as a power of x and then bends gently,
    so ln H is nearly linear in ln x and H. That holds only with the cells' edges rightly placed.
    """
    if len(z) < FEWEST_TO_TELL:
        return False
    # A whole cell at zero holds a third as many as the next, or more; half a cell, an eighth.
    if 5 * count_between(z, 0, 0) < count_between(z, *to_intensity([step / 2, 1.5 * step], kind)):
        return False
    few = from_intensity(thinned(z, min(len(z), CHUNK)), kind)
    counts = level_counts(few[None] / step, LEVELS)[0]
    left = len(few) - counts.cumsum()
    used = min(max(5, int(np.sum(left > len(few) / 4))), int(np.sum(left >= 10)))
    if used < 5 or counts[:used].min() < 5:
        return False
    hazard = np.log(len(few) / left[:used])
    errors = np.sqrt(np.diff(1 / left[:used], prepend=1 / len(few)))  # of its independent rises

    def misfit(first_edge: float) -> float:
        terms = [np.ones(used), np.log(first_edge + np.arange(used)), hazard, np.log(hazard)]
        rises = (np.diff(hazard * terms, prepend=0) / errors).T
        return float(np.linalg.lstsq(rises[:, :3], rises[:, 3])[1].sum())

    return misfit(0.5) > 3 * misfit(1.0) + 12
