"""One curve of level against false-alarm rate for each record.

With t = -ln(rate), the curve joins the record's own quantiles as far as it can count them. Beyond,
d ln z / dt is proportional to t^(λ - 1). That is the tail of Pareto's law at λ = 1, of the
log-normal at 1/2, and of Weibull's, K and Rayleigh's at 0.
"""

from dataclasses import dataclass
from math import log2
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import boxcox, inv_boxcox

from ..checks import FEWEST
from ..numerics import Array, Indices, Mask

COUNTABLE = 10  # exceedances; with fewer, a count says little about a rate
_MOST_OUTLIERS = 15  # more than these are a part of the record, whose rate can be counted
_OUTLYING = 7  # a gap of this many mean gaps tops one clean record in a thousand, at most
_FIRST_FITTED = 4  # the rank from which the tail is fitted, so that milder spikes do no harm
# A normal prior on λ steadies short records. Seas lie between 0 and 1, mostly near 0.
_USUAL_SHAPE = 0.15
_SHAPE_SPREAD = 0.7
_TRACE = 1e-9  # a weight that tells only where there is no other
_KNOTS_PER_OCTAVE = 4  # of rank; between them the rate cannot be out by over 19 %
_MOST_SORTED = 1 << 20  # samples at a time, which bounds the memory
_EXACT_RANKS = 1 << 12  # of a thinned record; past them its rates are good to 2 %


@dataclass(frozen=True, eq=False)
class LevelCurve:
    """The level that a statistic exceeds at each rate. Make one with `LevelCurve.of`.

    Each attribute has an entry for each row, and the methods' arguments broadcast against the rows.

    Attributes
    ----------
    t, z
        The knots, rising along the last axis. The tail starts from the last.
    start, slope, shape
        The tail's first t, d ln z / d ln t there, and λ.
    n, outliers
        How many samples a row has, and how many of its largest were set aside.
    cluster
        How many exceedances come together, as they do in correlated speckle.
    """

    n: int
    t: Array
    z: Array
    start: Array
    slope: Array
    shape: Array
    outliers: Indices
    cluster: Array

    @classmethod
    def of(cls, z: ArrayLike) -> Self:
        """The curve of non-negative statistics in time order, shape (n,) or (rows, n)."""
        z = np.atleast_1d(z)
        n = z.shape[-1]
        if n < FEWEST or not 0 <= z.min() <= z.max() < np.inf:
            raise ValueError(f"a level needs {FEWEST} or more samples, finite and not negative")
        depth = fitted_depth(n)
        octaves = np.geomspace(1, n, round(_KNOTS_PER_OCTAVE * log2(n)))
        ranks = np.union1d(octaves.round().astype(int), np.arange(min(_MOST_OUTLIERS + 1, n)) + 1)
        deepest = int(ranks.searchsorted(depth))
        rows = z.reshape(-1, n)
        batches = np.array_split(rows, min(z.size // _MOST_SORTED + 1, len(rows)))
        found = zip(*(_measure(batch, ranks, deepest) for batch in batches), strict=True)
        # A single record loses its axis of rows.
        values, counts, cluster = (np.concatenate(each)[... if z.ndim > 1 else 0] for each in found)

        outliers = _outliers(values, counts, min(_MOST_OUTLIERS, depth // 8), deepest)
        counts = np.maximum(counts - outliers[..., None], 1)
        t = np.log(counts[..., -1:] / counts)
        # Knots too rare to count give way to the tail, which cannot start from zero.
        rare = (counts < min(COUNTABLE, depth / 4)).sum(axis=-1, keepdims=True)
        positive = (values[..., 1:] > 0).sum(axis=-1, keepdims=True)
        kept = np.maximum(np.arange(len(ranks))[::-1], np.minimum(rare, positive))
        knots = np.take_along_axis(t, kept, -1)
        start = np.maximum(knots[..., -1], 1)  # t is 0 if all the samples are tied
        top = np.s_[..., : deepest + 1]
        slope, shape = _fit_tail(t[top], values[top], counts[top], start, cluster)
        levels = np.take_along_axis(values, kept, -1)
        return cls(n, knots, levels, start, slope, shape, outliers, cluster)

    def level(self, pfa: ArrayLike) -> Array:
        """The level that is exceeded at the rate `pfa`; on ADC steps, at no more than that rate."""
        t = -np.log(pfa)
        beyond = np.maximum(t - self.t[..., -1], 0)
        rise = self.slope * boxcox(1 + beyond / self.start, self.shape)
        with np.errstate(over="ignore"):
            return _interpolate(t, self.t, self.z) * np.exp(rise)

    def rate(self, level: ArrayLike) -> Array:
        """The inverse of `level`."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            rise = np.log(np.fmax(np.divide(level, self.z[..., -1]), 1))
            beyond = self.start * (inv_boxcox(rise / self.slope, self.shape) - 1)
        return np.exp(-_interpolate(level, self.z, self.t) - beyond)

    def extrapolates(self, pfa: ArrayLike) -> Mask:
        """Whether too few independent exceedances are due for a count to test the level."""
        return np.multiply(self.n, pfa) < COUNTABLE * np.round(self.cluster)


def fitted_depth(n: int) -> int:
    """How many samples the tail's fit takes: more steady it, fewer keep it out of the bulk."""
    return min(round(15 * n ** (1 / 3)), n // 2)


def _measure(z: Array, ranks: Indices, deepest: int) -> tuple[Array, Indices, Array]:
    """Each row's values at `ranks` from the top, how many samples reach each, and its cluster size.

    Tied samples all reach their value, which puts a knot at the foot of each ADC cell or pile.
    """
    n = z.shape[1]
    if n > _MOST_SORTED:
        values, counts = _measure_long(z[0], ranks)
    else:
        ordered = np.sort(z)
        values = ordered[:, n - ranks].astype(float)
        counts = n - np.array(list(map(np.ndarray.searchsorted, ordered, values)))
    row, when = np.divmod(np.flatnonzero(z > values[:, deepest, None]), n)
    # The mean size of the run that an exceedance belongs to, over what chance gives.
    run = (np.diff(when + 2 * n * row, prepend=-n) > 2).cumsum()
    above = np.maximum(np.bincount(row, minlength=len(z)), 1)
    size = np.bincount(row, np.bincount(run)[run], len(z)) / above
    chance = 2 / (1 - above / n) ** 2 - 1
    return values, counts, np.maximum(size / chance, 1)


def _measure_long(z: Array, ranks: Indices) -> tuple[Array, Indices]:
    """The largest samples are all sorted; a random few stand for the rest."""
    few = np.random.default_rng(0).integers(len(z), size=_MOST_SORTED)
    probe = np.sort(z[np.sort(few)])
    top = np.sort(z[z > probe[-_EXACT_RANKS]])
    rest = probe[probe <= probe[-_EXACT_RANKS]]
    ordered = np.append(rest, top).astype(float)
    reaching = np.append(np.linspace(len(z), len(top) + 1, len(rest)), np.arange(len(top), 0, -1))
    values = ordered[np.maximum((-reaching).searchsorted(-ranks, "right") - 1, 0)]
    return values[None], reaching[None, ordered.searchsorted(values)].round().astype(int)


def _outliers(values: Array, counts: Indices, most: int, deepest: int) -> Indices:
    """How many of the largest lie above a gap that the tail below them would hardly leave."""
    with np.errstate(divide="ignore", invalid="ignore"):
        u = np.log(values)
        mean_gap = (u[..., most] - u[..., deepest]) / np.log(
            counts[..., deepest] / counts[..., most]
        )
        wide = -np.diff(u[..., : most + 1]) > _OUTLYING * mean_gap[..., None]
    found: Indices = (wide * np.arange(1, most + 1)).max(axis=-1, initial=0)
    return found


def _fit_tail(
    t: Array, z: Array, counts: Indices, start: Array, cluster: Array
) -> tuple[Array, Array]:
    """The slope at t = `start`, and λ, from falling knots.

    The slope between two knots is about a gamma variable, whose shape is the number of samples
    between them (Rényi 1953). Newton's method finds the likeliest λ.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        slopes = np.diff(np.log(z)) / np.diff(t)
    usable = np.isfinite(slopes) & (
        counts[..., :-1] >= np.minimum(_FIRST_FITTED, counts[..., -1:] / 4)
    )
    # A trace of Rayleigh's tail serves where ties leave no slope at all.
    weights = np.diff(counts) * usable / cluster[..., None] + _TRACE
    middle = (t[..., 1:] + t[..., :-1]) / 2 + _TRACE
    gains = weights * np.where(usable, slopes * middle, 1)
    total = weights.sum(axis=-1)
    x = np.log(middle)
    centre = (weights * x).sum(axis=-1) / total
    x -= centre[..., None]
    shape = np.zeros_like(start)
    for _ in range(4):
        tilted = gains * np.exp(-shape[..., None] * x)
        mean, square = ((tilted * power).sum(axis=-1) / tilted.sum(axis=-1) for power in (x, x * x))
        score = total * mean + (_USUAL_SHAPE - shape) / _SHAPE_SPREAD**2
        shape = np.clip(shape + score / (total * (square - mean**2) + _SHAPE_SPREAD**-2), -2, 1)
    scale = (gains * np.exp(-shape[..., None] * x)).sum(axis=-1) / total
    slope = scale * np.exp(shape * (np.log(start) - centre))
    # Below λ = 0 the tail would end, and promise no false alarms at all beyond that point.
    return slope, np.maximum(shape, 0)


def _interpolate(x: ArrayLike, xs: Array, ys: Array) -> Array:
    """`np.interp` for each row."""
    x = np.clip(np.expand_dims(x, -1), xs[..., :1], xs[..., -1:])
    widths = np.diff(xs)
    passed = np.clip((x - xs[..., :-1]) / np.where(widths > 0, widths, 1), 0, 1)
    value: Array = ys[..., 0] + (passed * np.diff(ys)).sum(axis=-1)
    return value
