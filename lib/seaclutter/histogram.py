"""The histogram of a record, and a law's squared error against it.

Both papers judge a fit by this error: the sonar paper's MSE (Eq. 11) and the radar paper's MSD.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from .checks import finite_range, real_column, require_count
from .comb import Comb, find_comb
from .numerics import Array, Samples


class HasCdf(Protocol):
    """Any law with a cumulative distribution function, scipy's frozen laws included."""

    def cdf(self, x: Array | float, /) -> Array: ...


@dataclass(frozen=True)
class Histogram:
    """`counts` (bins,) between even `edges` (bins + 1,), which are in the units of the samples.

    `n` includes the samples outside the bins, so that densities compare with a law's.
    """

    edges: Array
    counts: Array
    n: int

    @property
    def centres(self) -> Array:
        """The middle of each bin."""
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def width(self) -> float:
        """The width of a bin."""
        return float(self.edges[1] - self.edges[0])

    @property
    def density(self) -> Array:
        """The measured density in each bin."""
        return self.counts / (self.n * self.width)

    def averaged(self, law: HasCdf) -> Array:
        """The density of `law` averaged over each bin, which is what a bin measures."""
        return np.diff(law.cdf(self.edges)) / self.width

    def squared_errors(self, law: HasCdf) -> Array:
        """The squared difference in each bin between the measured density and that of `law`."""
        return (self.density - self.averaged(law)) ** 2

    def mse(self, law: HasCdf) -> float:
        """The mean of `squared_errors`, in units of 1 / sample²."""
        return float(self.squared_errors(law).mean())


def histogram(x: ArrayLike, bins: int = 100, span: tuple[float, float] | None = None) -> Histogram:
    """Count real samples in about `bins` equal bins, aligned to any comb in their values.

    Bins that hold now three teeth of a comb and now four alternate by a third, and that swamps
    the error of any good model. So each bin takes a whole number of teeth, with its edges midway
    between two. Without a comb there are exactly `bins` bins over exactly `span`.

    Parameters
    ----------
    x : array_like, shape (n,)
        Signed values or amplitudes.
    span : (low, high), optional
        The range to cover; by default that of the samples.

    Examples
    --------
    >>> import numpy as np
    >>> from seaclutter.histogram import histogram
    >>> bars = histogram(np.random.default_rng(0).random(100_000), bins=4, span=(0, 1))
    >>> bars.density.round(1)
    array([1., 1., 1., 1.])
    """
    # A long record is thinned for its comb, so order would move the bins.
    values = np.sort(real_column(x))
    extremes = finite_range(values)
    return binned(values, aligned_edges(span or extremes, bins, find_comb(values)))


def binned(x: Samples, edges: Array) -> Histogram:
    """Count the finite samples `x` between equally spaced `edges`."""
    return Histogram(edges, np.histogram(x, edges)[0].astype(float), x.size)


def aligned_edges(span: tuple[float, float], bins: int, comb: Comb | None) -> Array:
    """The edges of about `bins` equal bins over `span`, each with a whole number of teeth."""
    low, high = span
    require_count("bins", bins)
    if not -np.inf < low < high < np.inf:
        raise ValueError(f"a histogram needs a finite range to cover, not {low:g} to {high:g}")
    if comb is None:
        return np.linspace(low, high, bins + 1)
    first, last = (round((end - comb.tooth) / comb.spacing) for end in span)
    per_bin = max(1, round((last - first + 1) / bins))
    steps = np.arange(first - 0.5, last + per_bin, per_bin)
    return comb.tooth + comb.spacing * steps
