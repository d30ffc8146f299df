"""A few hundred weighted points that stand for any number of samples in a sum.

This is where the fits get their speed: they touch the samples once, and iterate on the points.
The samples are cut into narrow groups, and each group becomes two points with its moments.
"""

from collections.abc import Iterator

import numpy as np

from .numerics import Array, Indices, Samples

CHUNK = 1 << 20  # samples handled at a time, so that no temporary grows with the record
TILE = 1 << 14  # the same, where the temporaries should also stay in the cache
_SIDES = np.array([-1.0, 1.0])
_WIDEST_BIN = 0.25  # in ln z, or one stray sample would stretch every bin
_SINGLE = np.finfo(np.float32)


def two_points(total: Array, *sums: Array) -> tuple[Array, Array]:
    """Points and weights (..., 2) for groups with this total weight and sums of x, x² and x³.

    With the third sum this is Gauss's rule. Without it, they lie a deviation from the mean.
    """
    mean, square, *cube = (each / np.maximum(total, 1e-300) for each in sums)
    variance = np.maximum(square - mean**2, 0.0)
    split = variance > 0
    lean = np.zeros(mean.shape)
    if cube:
        np.divide(cube[0] - mean * (3 * square - 2 * mean**2), 2 * variance, lean, where=split)
    reach = np.sqrt(lean**2 + variance)
    upper = split * (1 - lean / (reach + 1e-300)) / 2
    points = (mean + lean)[..., None] + reach[..., None] * _SIDES
    return points, np.stack([1 - upper, upper], axis=-1) * total[..., None]


def pairs_of_runs(values: Array, weights: Array | None, starts: Indices) -> tuple[Array, Array]:
    """`two_points` for each run of sorted `values` that begins at one of `starts`."""
    lengths = np.diff(starts, append=len(values))
    first = values[starts]
    offsets = values - first.repeat(lengths)  # so that a narrow run far from 0 keeps its digits
    term = np.ones(len(values)) if weights is None else weights.copy()
    sums = []
    for _ in range(4):
        sums.append(np.add.reduceat(term, starts) * (lengths > 0))
        term *= offsets
    points, masses = two_points(*sums)
    return first[:, None] + points, masses


def condense(values: Array, weights: Array | None, size: int) -> tuple[Array, Array]:
    """Replace sorted `values` by at most about `size` weighted points.

    Groups are cut both at even ranks, to resolve sharp peaks, and evenly in asinh of the value,
    so that neither a spike nor a gap between peaks makes any group wide.
    """
    n = len(values)
    if n <= size:
        return values, np.ones(n) if weights is None else weights
    by_rank, by_value = size // 5, size // 3  # two points each, and some of the cuts coincide
    shares = np.append(np.arange(by_rank) / by_rank, [0.25, 0.5, 0.75])
    if weights is None:
        ranks = (shares * n).astype(int)
    else:
        ranks = weights.cumsum().searchsorted((shares + 1e-9) * weights.sum())  # not on a tie
    lower, centre, upper = values[ranks[-3:]]
    spread = upper - lower or values[-1] - values[0] or 1.0
    ends = np.arcsinh((values[[0, -1]] - centre) / spread)
    cuts = centre + spread * np.sinh(np.linspace(ends[0], ends[1], by_value, endpoint=False))
    starts = np.unique(values.searchsorted(np.append(values[ranks[:-3]], cuts[1:])))
    points, masses = pairs_of_runs(values, weights, starts)
    return points[masses > 0], masses[masses > 0]


def condensed(z: Array, size: int | None = 128) -> tuple[Array, Array]:
    """About `size` intensities, and their shares, that stand for each record (..., n) in a sum.

    With a `size` of None they are the samples themselves.
    """
    n = z.shape[-1]
    if size is None or n <= size:
        return z, np.full(n, 1 / n)
    logs, weights = np.zeros((2, *z.shape[:-1], size * 11 // 10))
    for index in np.ndindex(z.shape[:-1]):
        points, counts = condense(np.log(np.sort(z[index])), None, size)
        logs[index][: len(points)], weights[index][: len(points)] = points, counts
    return np.exp(logs), weights / n


def binned_logs(z: Array, bins: int) -> tuple[Array, Array]:
    """As `condensed`, from even bins of ln z: they need more points, but no sorting."""
    least, greatest = z.min(axis=-1), z.max(axis=-1)
    # Where single precision has the range, its logarithm is twice as fast and its errors cancel.
    single = least.min() > _SINGLE.tiny and greatest.max() < _SINGLE.max
    origin = np.log(least)
    span = np.log(greatest) - origin + 1e-3  # the greatest must fall inside the last bin
    bins = max(bins, int(span.max() / _WIDEST_BIN))
    width = span / bins
    sums = np.zeros((3, *z.shape[:-1], bins))
    for index in np.ndindex(z.shape[:-1]):
        for part in chunks(z.shape[-1], TILE):
            place = np.log(z[index][part], dtype=np.float32 if single else float) - origin[index]
            place *= 1 / width[index]
            group = place.astype(np.intp)
            for total, term in zip(sums[:, *index], (1.0, place, place * place), strict=True):
                np.add.at(total, group, term)
    places, counts = (each.reshape(*z.shape[:-1], -1) for each in two_points(*sums))
    return np.exp(origin[..., None] + width[..., None] * places), counts / z.shape[-1]


def run_lengths(values: Samples, weights: Array | None = None) -> tuple[Array, Array]:
    """The distinct members of sorted `values`, with the total weight of each."""
    changes = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    bounds = changes.nonzero()[0]
    starts = bounds[:-1]
    if weights is None:
        return values[starts], np.subtract(bounds[1:], starts, dtype=float)
    return values[starts], np.add.reduceat(weights, starts)


def chunks(n: int, size: int = CHUNK) -> Iterator[slice]:
    """Consecutive slices that cover `n` items."""
    return (slice(start, start + size) for start in range(0, n, size))
