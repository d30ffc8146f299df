"""How many samples count as one. Every detector weighs its evidence by this."""

import numpy as np

from ..numerics import Array, Mask, Samples
from .samples import count

BLOCKS = 16  # of time: few enough that each outlasts the waves, and enough to show their scatter
FEWEST_BLOCKS = 8
_MOST_BLOCKS = 512  # these show any correlation time over 1.2
LONGEST_FROZEN = 2048  # samples over which speckle may stand still
RESOLVED = 14  # fewer independent samples than this cannot show their own correlation time


def correlation_time(series: Samples) -> Array:
    """The factor by which correlation inflates the variance of the mean of a series (..., n).

    It is measured on blocks of 2, 4, 8, … samples (Flyvbjerg and Petersen 1989), and is the
    largest that chance does not explain. It is inf if the series is too short to show it.

    Examples
    --------
    >>> import numpy as np
    >>> from seaclutter.fitting.correlation import correlation_time
    >>> white = np.random.default_rng(0).normal(size=4096)
    >>> print(correlation_time(white), correlation_time(np.sort(white)))
    1.0 inf
    """
    n = series.shape[-1]
    unit = n // _MOST_BLOCKS or 1
    sums = np.add.reduceat(series, np.arange(0, n, unit), axis=-1, dtype=float)
    mean = sums.sum(axis=-1, keepdims=True) / n
    variance = np.einsum("...i,...i", series, series, dtype=float) / n - mean[..., 0] ** 2 + 1e-30
    sums = (sums[..., : n // unit] - unit * mean).cumsum(axis=-1)
    time = np.ones(series.shape[:-1])
    length = sums.shape[-1] // FEWEST_BLOCKS
    while length * unit > 1:
        totals = np.diff(sums[..., length - 1 :: length], prepend=0)
        spare = totals.shape[-1] - 1
        ratio = np.vecdot(totals, totals) / (spare * length * unit * variance)
        significant = ratio > 1 + 3 * np.sqrt(2 / spare)
        time = np.where(significant, np.maximum(time, ratio), time)
        length //= 2
    return np.where(time * RESOLVED > n, np.inf, time)[()]


def run_length(marked: Mask) -> Array:
    """The mean length of the runs of marked samples (..., n); 1 if there are none."""
    starts = count(marked[..., 1:] > marked[..., :-1]) + marked[..., 0]
    return np.maximum(count(marked), 1) / np.maximum(starts, 1)


def hold_time(values: Samples) -> Array:
    """For how many samples a value of each record (..., n) is held, on average."""
    changes = count(values[..., 1:] != values[..., :-1])
    return np.asarray(values.shape[-1] / (1 + changes))
