"""How far a law is from a record: MSD, RMSD, K-S and segmented MSD.

The radar paper names these measures without defining them; docs/misprints.md has our reading.
"""

from collections.abc import Callable
from dataclasses import replace
from math import isqrt, sqrt
from typing import Any, NamedTuple

import numpy as np

from .fitting.inspection import Input, inspect
from .fitting.record import Record
from .fitting.samples import cell_edges, unlifted
from .histogram import HasCdf, Histogram
from .law import Array
from .points import CHUNK, chunks, run_lengths, thinned


class Goodness(NamedTuple):
    """Three distances between a law and a record; smaller is better.

    Attributes
    ----------
    msd, rmsd
        The mean squared difference between the histogram and the bin-averaged density, in units
        of 1 / sample², and its root. They compare only between laws judged on the same bins.
    ks
        See `ks_distance`.
    """

    msd: float
    rmsd: float
    ks: float


def goodness_of_fit(record: Record, law: HasCdf, bars: Histogram) -> Goodness:
    """Judge `law` against a record, such as `fit.record`, and its histogram `bars`.

    Examples
    --------
    >>> from seaclutter import Pareto, fit_pareto
    >>> from seaclutter.goodness import goodness_of_fit
    >>> from seaclutter.histogram import histogram
    >>> x = Pareto(2.5, 0.3).rvs(50_000, rng=0)
    >>> fit, bars = fit_pareto(x), histogram(x, span=(0, 8))
    >>> goodness_of_fit(fit.record, fit.model, bars).rmsd < 0.01
    True
    """
    msd = bars.mse(law)
    return Goodness(msd, sqrt(msd), ks_distance(record, law))


def segmented_msd(bars: Histogram, law: HasCdf, segments: int = 10) -> tuple[Array, Array]:
    """The MSD within consecutive stretches of a histogram, which shows where a law fails.

    Returns
    -------
    edges : ndarray, shape (segments + 1,)
        The stretches hold equally many bins, to within one.
    msd : ndarray, shape (segments,)

    Examples
    --------
    >>> from seaclutter import Pareto
    >>> from seaclutter.goodness import segmented_msd
    >>> from seaclutter.histogram import histogram
    >>> law = Pareto(2.5, 0.3)
    >>> segmented_msd(histogram(law.rvs(1000, rng=0), span=(0, 8)), law, segments=4)[0]
    array([0., 2., 4., 6., 8.])
    """
    bins = len(bars.counts)
    if not isinstance(segments, int | np.integer) or not 1 <= segments <= bins:
        raise ValueError(f"segments must be a whole number from 1 to {bins}, not {segments!r}")
    cuts = np.arange(segments + 1) * bins // segments
    return bars.edges[cuts], np.add.reduceat(bars.squared_errors(law), cuts[:-1]) / np.diff(cuts)


def ks_distance(record: Input, law: HasCdf, *, kind: str | None = None) -> float:
    """The Kolmogorov–Smirnov distance: the largest gap between the record's CDF and the law's.

    The law is not blamed for what recording did. On ADC steps the two are compared at the edges
    of the cells, and beyond a rail not at all. Amplitudes on a coarse I/Q lattice have no cells,
    so they and the law are blurred alike; a step of half the r.m.s. amplitude still leaves a gap
    of up to 0.02. Beyond a million samples the gap is taken at a selection, to bound the memory.

    No p-value goes with it: the usual one needs independent samples and a law not fitted to them.

    Parameters
    ----------
    record
        One record of samples, or `fit.record`.
    law
        One law of amplitude, or of the signed value.
    kind
        What real samples are. By default, amplitudes unless some are negative or the law's can be.

    Examples
    --------
    >>> import seaclutter as sc
    >>> law = sc.Pareto(2.5, 0.3)
    >>> sc.ks_distance(law.rvs(50_000, rng=0).round(), law) < 0.005
    True
    """
    if not isinstance(record, Record):
        x = np.asarray(record)
        signed = x.dtype.kind in "iuf" and (law.cdf(0.0) > 0 or (x < 0).any())
        record = inspect(record, kind or ("signed" if signed else None))
    if not isinstance(record, Record):
        raise ValueError("ks_distance takes one record; pass each column in turn, as x[:, 0]")
    law_cdf = law.cdf
    if record.coarse and record.from_iq:
        record, law_cdf = _blurred(record, law)
    levels, below, up_to = _staircase(record)
    step = 0.0 if record.from_iq else record.health.step
    kind = record.step_kind
    # All that is known of the samples on a rail is their number.
    first, last = int(levels[0] <= record.floor), int(levels[-1] >= record.ceiling)

    def cdf(index: Any, end: int) -> Array:
        return np.asarray(law_cdf(cell_edges(levels[index], kind, step)[end]), dtype=float)

    top = len(levels) - 1
    under = _largest_gap(up_to[: top + 1 - last], lambda index: cdf(index, 1))
    over = _largest_gap(-below[first:][::-1], lambda index: -cdf(top - index, 0))
    return float(np.max([under, over, 0.0]))


def _blurred(record: Record, law: HasCdf) -> tuple[Record, Callable[[Any], Array]]:
    """Spread each I/Q sample over a cell; give the law the noise of that and of the rounding."""
    step = record.health.step
    x = unlifted(np.sqrt(thinned(record.values, min(record.n, CHUNK))), step)
    along, across = np.random.default_rng(0).uniform(-step / 2, step / 2, (2, len(x)))
    ceiling = max(sqrt(record.ceiling) - step, step) ** 2
    # Gauss–Laguerre in the power of the noise, and the midpoint rule in its phase.
    powers, weights = np.polynomial.laguerre.laggauss(3)
    noise = step * np.sqrt(powers / 3) * np.exp(1j * np.pi * np.arange(0.5, 4)[:, None] / 4)

    def cdf(y: Array) -> Array:
        chord = np.sqrt(np.maximum(y[:, None, None] ** 2 - noise.imag**2, 0.0))
        far, near = law.cdf(np.maximum([noise.real + chord, noise.real - chord], 0.0))
        return (far - near).mean(axis=1) @ weights  # type: ignore[no-any-return]

    return replace(record, values=(x + along) ** 2 + across**2, ceiling=ceiling), cdf


def _staircase(record: Record) -> tuple[Array, Array, Array]:
    """Rising distinct values, and the shares of the samples below and up to each."""
    rails = record.floor, record.ceiling
    if record.n <= CHUNK:
        values = record.values.clip(*rails)
        values.sort()
        levels, counts = run_lengths(values)
        up_to = counts.cumsum()
        return levels, (up_to - counts) / record.n, up_to / record.n
    levels = np.unique(thinned(record.values, CHUNK // 16).clip(*rails))
    below, up_to = np.zeros((2, len(levels)))
    for part in chunks(record.n):
        values = record.values[part].clip(*rails)
        values.sort()
        below += values.searchsorted(levels, "left")
        up_to += values.searchsorted(levels, "right")
    return levels, below / record.n, up_to / record.n


def _largest_gap(shares: Array, cdf_at: Callable[[Any], Array]) -> float:
    """The maximum of shares[i] - cdf_at(i), both rising in i, with few calls on the law."""
    stride = isqrt(len(shares)) // 8 + 1
    starts = np.arange(0, len(shares), stride)
    at_starts = cdf_at(starts)
    found = np.max(shares[starts] - at_starts)
    # Within a block the gap is at most its last share less the CDF at its start.
    ends = np.minimum(starts + stride, len(shares)) - 1
    suspects = starts[shares[ends] - at_starts > found]
    index = np.minimum(suspects[:, None] + np.arange(stride), len(shares) - 1).ravel()
    return float(np.max(shares[index] - cdf_at(index), initial=found) if len(index) else found)
