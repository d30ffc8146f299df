"""A few hundred weighted points that stand for any number of samples in a sum.

This is where the fits get their speed: they touch the samples once, and iterate on the points.
The samples are cut into narrow groups, and each group becomes two points with its moments.
"""

from collections.abc import Iterator

import numpy as np

from .numerics import Array, Indices, Samples

CHUNK = 1 << 20  # samples handled at a time, so that no temporary grows with the record
TILE = 1 << 15  # the same, where the temporaries should also stay in the cache
_SORTED = 1 << 17  # samples sorted at a time, so that they stay in the cache
_SIDES = np.array([[-1.0], [1.0]])


def _two_points(values: Samples, weights: Array | None, starts: Indices) -> tuple[Array, Array]:
    """Gauss's rule (runs, 2) for each run of sorted `values` that begins at one of `starts`.

    The two points and their weights have the run's own sums of 1, x, x² and x³.
    """
    lengths = np.append(starts[1:], len(values)) - starts
    first = values[starts]
    offsets = values - first.repeat(lengths)  # so that a narrow run far from 0 keeps its digits
    total = lengths if weights is None else np.add.reduceat(weights, starts)
    term = offsets.copy() if weights is None else weights * offsets
    sums = []
    for _ in range(3):
        sums.append(np.add.reduceat(term, starts))
        term *= offsets
    mean, square, cube = sums / np.where(lengths, total, np.inf)
    variance = np.maximum(square - mean**2, 0.0)
    lean = (cube - mean * (3 * square - 2 * mean**2)) / np.where(variance, 2 * variance, np.inf)
    reach = np.sqrt(lean**2 + variance)
    upper = (reach - lean) / (2 * reach + 1e-300)
    points = first + mean + lean + reach * _SIDES
    return points.T, (total * [1 - upper, upper]).T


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
    points, masses = _two_points(values, weights, starts)
    return points[masses > 0], masses[masses > 0]


def by_rank(ordered: Samples, size: int, start: Indices, stop: Indices) -> Array:
    """Intensities and counts (2, rows, points) for sorted intensities (rows, n) between two ranks.

    Clutter has one smooth peak in ln z, so ranks alone can cut it, and in every row at once.
    """
    rows, n = ordered.shape
    most = (stop - start).max(initial=1)
    # Even steps in the cube root of the cumulative hazard make every group narrow in ln z.
    shares = -np.expm1(-np.log(most) * np.linspace(0, 1, size // 2) ** 3)
    cuts = start[:, None] + ((stop - start)[:, None] * np.append(shares, 1)).astype(int)
    starts = np.column_stack([0 * start, cuts]) + n * np.arange(rows)[:, None]
    logs = np.zeros(ordered.size + 1, ordered.dtype)  # one more, for the last run to start on
    np.log(ordered.ravel(), out=logs[:-1])
    pairs = np.reshape(_two_points(logs, None, starts.ravel()), (2, rows, -1))[..., 2:-2]
    # Points of no weight take a harmless value, since their own may belong to another row.
    pairs[0] = np.exp(np.where(pairs[1], pairs[0], logs[n // 2 :: n][:rows, None]))
    return pairs[..., pairs[1].any(axis=0)]


def condensed(z: Array, size: int | None = 128, dtype: type = float) -> tuple[Array, Array]:
    """About `size` intensities, and their shares, that stand for each record (..., n) in a sum.

    With a `size` of None they are the samples themselves. They are sorted as `dtype`.
    """
    n = z.shape[-1]
    if size is None or n <= size:
        return z, np.full(z.shape, 1 / n)
    parts = []
    for span in chunks(n, _SORTED):
        ordered: Samples = z.reshape(-1, n)[:, span].astype(dtype)
        ordered.sort()
        rows, length = ordered.shape
        parts.append(by_rank(ordered, size, np.zeros(rows, int), np.full(rows, length)))
    points, counts = np.dstack(parts).reshape(2, *z.shape[:-1], -1)
    return points, counts / n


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
