"""One curve of level against false-alarm rate for each record.

With t = -ln(rate), the curve joins the record's own quantiles as far as it can count them. Beyond,
d ln x / dt is proportional to t^(λ - 1). That is the tail of Pareto's law at λ = 1, of the
log-normal at 1/2, and of Weibull's, K and Rayleigh's at 0. x is the amplitude, measured from that
of the weakest sixth of the samples, so that an offset does not hide the tail's form.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import boxcox1p, inv_boxcox1p

from ..checks import FEWEST
from ..fitting.samples import count
from ..numerics import Array, Indices, Mask
from ..points import chunks

Take = Callable[[slice | Indices], Array]
"""Gives some of each row's samples."""

COUNTABLE = 10  # exceedances; with fewer, a count says little about a rate
_MOST_OUTLIERS = 15  # more than these are a part of the record, whose rate can be counted
_OUTLYING = 7  # a gap of this many mean gaps tops about one clean record in a thousand
_FIRST_FITTED = 4  # the rank from which the tail is fitted, so that milder spikes do no harm
# A normal prior on λ steadies short records. Seas lie between 0 and 1, most of them near 0.
_USUAL_SHAPE = 0.15
_SHAPE_SPREAD = 1.0
_LEAST_SLOPE = 0.5  # that of Gaussian noise; only a burst's peak or a rail is flatter
_TRACE = 1e-9  # a weight that tells only where there is no other
_KNOTS_PER_OCTAVE = 4  # of rank; between them the rate cannot be out by over 19 %
_MOST_SORTED = 1 << 20  # samples at a time, which bounds the memory
_EXACT_RANKS = 1 << 18  # of a longer record; past them the rates of 1e8 samples are good to 2 %


@dataclass(frozen=True, eq=False)
class LevelCurve:
    """The level that a statistic exceeds at each rate. Make one with `LevelCurve.of`.

    Each attribute has an entry for each row, and the methods' arguments broadcast against the rows.

    Attributes
    ----------
    n, largest, outliers
        How many samples a row has, the largest, and how many were set aside as outliers.
    t, z
        The knots, rising along the last axis. The tail starts from the last.
    origin, slope, shape
        The amplitude from which x is measured, d ln x / d ln t at the last knot, and λ.
    cluster
        How many exceedances come together, as they do in correlated speckle.
    """

    n: int
    largest: Array
    outliers: Indices
    t: Array
    z: Array
    origin: Array
    slope: Array
    shape: Array
    cluster: Array

    @classmethod
    def of(cls, z: ArrayLike) -> Self:
        """The curve of non-negative statistics in time order, shape (n,) or (rows, n)."""
        rows = np.atleast_1d(z)
        if rows.shape[-1] < FEWEST or not 0 <= rows.min() <= rows.max() < np.inf:
            raise ValueError(f"a level needs {FEWEST} or more samples, finite and not negative")
        return cls.taking(lambda index: rows[..., index], rows.shape[-1])

    @classmethod
    def taking(cls, take: Take, n: int) -> Self:
        """The same, of statistics that are worked out a part at a time."""
        depth = fitted_depth(n)
        octaves = np.geomspace(1, n, round(_KNOTS_PER_OCTAVE * np.log2(n)))
        ranks = np.union1d(octaves.round().astype(int), np.arange(min(_MOST_OUTLIERS + 1, n)) + 1)
        deepest = int(ranks.searchsorted(depth))
        z, counts = _at_ranks(take, n, ranks)
        cluster = _cluster(take, n, z[..., deepest, None])
        origin = np.sqrt(z[..., -2])
        with np.errstate(divide="ignore", invalid="ignore"):
            log_x = np.log(np.sqrt(z) - origin[..., None])
            outliers = _outliers(log_x, counts, min(_MOST_OUTLIERS, depth // 8), deepest)
        counts = np.maximum(counts - outliers[..., None], 1)
        t = np.log(counts[..., -1:] / counts)

        # Knots too rare to count give way to the tail, which must start above the origin.
        rare = (counts < min(COUNTABLE, n / 8)) & (np.roll(log_x, -1, -1) > -np.inf)
        kept = np.maximum(np.arange(len(ranks))[::-1], rare.sum(axis=-1, keepdims=True))
        knots = np.take_along_axis(t, kept, -1)

        # The nearer samples are to the bulk, the less they weigh.
        weights = np.maximum(1 - counts / depth, 0)
        weights[counts < min(_FIRST_FITTED, n / 8)] = 0
        tail = _fit_tail(t, log_x, weights[..., :-1] * np.diff(counts), _start(knots))
        levels = np.take_along_axis(z, kept, -1)
        return cls(n, z[..., 0], outliers, knots, levels, origin, *tail, cluster)

    @np.errstate(over="ignore")
    def level(self, pfa: ArrayLike, heaviest: bool = False) -> Array:
        """The level that is exceeded at the rate `pfa`; on ADC steps, at no more than that rate.

        A record shows only the start of its tail. With `heaviest`, the rest is Pareto's.
        """
        shape = 1 if heaviest else self.shape
        t = -np.log(pfa)
        beyond = np.maximum(t - self.t[..., -1], 0) / _start(self.t)
        last = np.sqrt(self.z[..., -1])
        added = (last - self.origin) * np.expm1(self.slope * boxcox1p(beyond, shape))
        level: Array = _interpolate(t, self.t, self.z) + added * (2 * last + added)
        return level

    @np.errstate(all="ignore")
    def rate(self, level: ArrayLike) -> Array:
        """The inverse of `level`."""
        growth = (np.sqrt(level) - self.origin) / (np.sqrt(self.z[..., -1]) - self.origin)
        beyond = inv_boxcox1p(np.log(np.fmax(growth, 1)) / self.slope, self.shape)
        return np.exp(-_interpolate(level, self.z, self.t) - beyond * _start(self.t))

    def extrapolates(self, pfa: ArrayLike) -> Mask:
        """Whether too few independent exceedances are due for a count to test the level."""
        return np.multiply(self.n, pfa) < COUNTABLE * np.round(self.cluster)


def fitted_depth(n: int) -> int:
    """How many samples the tail's fit takes: more steady it, fewer keep it out of the bulk."""
    return int(min(18 * n ** (1 / 3), 0.6 * n))


def _start(t: Array) -> Array:
    """The t of the last knot; but that is near 0 if most samples are tied at the top."""
    return np.maximum(t[..., -1], 1)


def _at_ranks(take: Take, n: int, ranks: Indices) -> tuple[Array, Indices]:
    """Each row's values at `ranks` from the top, and how many samples reach each.

    Tied samples all reach their value, which puts a knot at the foot of each ADC cell or pile.
    """
    ordered, places = _ordered(take, n)
    values = ordered[..., places.searchsorted(n - ranks)]
    first = map(np.ndarray.searchsorted, np.atleast_2d(ordered), np.atleast_2d(values))
    return values.astype(float), n - places[np.reshape(list(first), values.shape)]


def _ordered(take: Take, n: int) -> tuple[Array, Indices]:
    """Sorted samples, and their places among all `n`. A few stand for a long record's bulk."""
    if n <= _MOST_SORTED:
        return np.sort(take(slice(n))), np.arange(n)
    top = np.sort(reduce(_largest, map(take, chunks(n, _MOST_SORTED))))
    # At random, since a stride could lock on to a period of the record.
    probe = np.sort(take(np.sort(np.random.default_rng(0).integers(n, size=_MOST_SORTED))))
    places = np.arange(_MOST_SORTED) * n // _MOST_SORTED
    bulk = places < n - _EXACT_RANKS
    ordered = np.append(np.minimum(probe[..., bulk], top[..., :1]), top, -1)
    return ordered, np.append(places[bulk], np.arange(n - _EXACT_RANKS, n))


def _largest(*parts: Array) -> Array:
    return np.partition(np.concatenate(parts, -1), -_EXACT_RANKS)[..., -_EXACT_RANKS:]


def _cluster(take: Take, n: int, level: Array) -> Array:
    """The size of the run that an exceedance of `level` belongs to, over what chance gives.

    If runs of geometric length hold m samples on average, that size is 2m - 1.
    """
    above = np.concatenate([take(span) > level for span in chunks(n, _MOST_SORTED)], -1)
    number = count(above)
    runs = number - count(above[..., 2:] & (above[..., 1:-1] | above[..., :-2]))  # across one miss
    by_chance = 2 / (1 - number / n) ** 2 - 1
    size: Array = 2 * number / np.maximum(runs, 1) - 1
    return np.maximum(size / by_chance, 1)


def _outliers(log_x: Array, counts: Indices, most: int, deepest: int) -> Indices:
    """How many of the largest lie above a gap that the tail below them would hardly leave."""
    mean_gap = (log_x[..., most] - log_x[..., deepest]) / np.log(
        counts[..., deepest] / counts[..., most]
    )
    wide = -np.diff(log_x[..., : most + 1]) > _OUTLYING * mean_gap[..., None]
    return np.asarray((wide * np.arange(1, most + 1)).max(axis=-1, initial=0))


def _fit_tail(t: Array, log_x: Array, weights: Array, start: Array) -> tuple[Array, Array]:
    """The slope at t = `start`, and λ, from falling knots.

    The slope between two knots is about a gamma variable, whose shape is the number of samples
    between them (Rényi 1953). Newton's method finds the likeliest λ.
    """
    middle = (t[..., 1:] + t[..., :-1]) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = middle * np.diff(log_x) / np.diff(t)
    usable = (weights > 0) & np.isfinite(slopes)
    # A trace of the least slope serves where ties leave no other.
    weights = np.where(usable, weights, _TRACE)
    rises = weights * np.where(usable, slopes, _LEAST_SLOPE)
    log_t = np.log(np.where(usable, middle / start[..., None], 1))
    total = weights.sum(axis=-1)
    shape = np.zeros_like(total)
    for _ in range(3):
        tilted = rises * np.exp(-shape[..., None] * log_t)
        tilted /= tilted.sum(axis=-1, keepdims=True)
        mean = np.vecdot(tilted, log_t)
        variance = np.vecdot(tilted, log_t**2) - mean**2
        score = total * mean - np.vecdot(weights, log_t) + (_USUAL_SHAPE - shape) / _SHAPE_SPREAD**2
        shape = np.clip(shape + score / (total * variance + _SHAPE_SPREAD**-2), -2, 1)
    # One more sample of the least slope offsets the wide spacings of the very shortest records.
    slope = (np.vecdot(rises, np.exp(-shape[..., None] * log_t)) + _LEAST_SLOPE) / (total + 1)
    # Below λ = 0 the tail would end, and promise no false alarms at all beyond that point.
    return np.maximum(slope, _LEAST_SLOPE), np.maximum(shape, 0)


def _interpolate(x: ArrayLike, xs: Array, ys: Array) -> Array:
    """`np.interp` for each row."""
    x = np.clip(np.expand_dims(x, -1), xs[..., :1], xs[..., -1:])
    widths = np.diff(xs)
    passed = np.clip((x - xs[..., :-1]) / np.where(widths > 0, widths, 1), 0, 1)
    value: Array = ys[..., 0] + (passed * np.diff(ys)).sum(axis=-1)
    return value
