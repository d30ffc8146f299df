"""How far a law is from a record: MSD, RMSD, K-S and segmented MSD.

The radar paper names these measures without defining them; docs/misprints.md has our reading.
"""

from collections.abc import Callable
from math import isqrt, sqrt
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from .checks import finite_range, real_column, require_count
from .histogram import HasCdf, Histogram
from .numerics import Array, Indices


@runtime_checkable
class Digitised(Protocol):
    """Samples that know their ADC steps and rails, as a fit's `record` does."""

    def ks_distance(self, law: HasCdf) -> float:
        """The K-S distance, with those allowed for."""


class Goodness(NamedTuple):
    """Three distances between a law and a record; smaller is better.

    `msd` is the mean squared difference between the histogram and the bin-averaged density, in
    units of 1 / sample², and `rmsd` its root. They compare only on the same bins.
    """

    msd: float
    rmsd: float
    ks: float


def goodness_of_fit(record: ArrayLike | Digitised, law: HasCdf, bars: Histogram) -> Goodness:
    """Judge `law` against samples (n,), or a fit's `record`, and their histogram `bars`."""
    msd = bars.mse(law)
    return Goodness(msd, sqrt(msd), ks_distance(record, law))


def segmented_msd(bars: Histogram, law: HasCdf, segments: int = 10) -> tuple[Array, Array]:
    """The MSD within consecutive stretches of a histogram, which shows where a law fails.

    Returns the edges (segments + 1,) of the stretches, which hold equally many bins to within one,
    and the MSD (segments,) of each.
    """
    bins = len(bars.counts)
    require_count("segments", segments, bins)
    cuts = np.arange(segments + 1) * bins // segments
    return bars.edges[cuts], np.add.reduceat(bars.squared_errors(law), cuts[:-1]) / np.diff(cuts)


def ks_distance(x: ArrayLike | Digitised, law: HasCdf) -> float:
    """The Kolmogorov–Smirnov distance: the largest gap between the CDFs of x (n,) and the law.

    Examples
    --------
    >>> from scipy.stats import uniform
    >>> from seaclutter.goodness import ks_distance
    >>> ks_distance([0.25, 0.25, 0.25, 0.75], uniform)
    0.5
    """
    if isinstance(x, Digitised):
        return x.ks_distance(law)
    x = real_column(x)
    finite_range(x)
    ordered = np.sort(x).astype(float)
    shares = np.arange(len(x) + 1) / len(x)
    return largest_gap(shares[:-1], shares[1:], lambda index, _: law.cdf(ordered[index]))


def largest_gap(below: Array, up_to: Array, cdf_at: Callable[[Indices, int], Array]) -> float:
    """The K-S distance, from the shares of the samples `below` and `up_to` each rising value.

    ``cdf_at(index, edge)`` is the law's CDF just under (0) or just over (1) some of those values.
    """
    under = _largest_excess(up_to, lambda index: cdf_at(index, 1))
    over = _largest_excess(-below[::-1], lambda index: -cdf_at(-1 - index, 0))
    return float(np.max([under, over, 0.0]))


def _largest_excess(shares: Array, cdf_at: Callable[[Indices], Array]) -> float:
    """The maximum of shares[i] - cdf_at(i), both rising in i, with few calls on the law."""
    stride = isqrt(len(shares)) // 8 + 1  # gaps are about 1/√n, and a block an eighth of that
    starts = np.arange(0, len(shares), stride)
    at_starts = cdf_at(starts)
    found = np.max(shares[starts] - at_starts)
    # Within a block the gap is at most its last share less the CDF at its start.
    ends = np.minimum(starts + stride, len(shares)) - 1
    suspects = starts[shares[ends] - at_starts > found]
    index = np.minimum(suspects[:, None] + np.arange(stride), len(shares) - 1).ravel()
    return float(np.max(shares[index] - cdf_at(index), initial=found) if len(index) else found)
