"""A summary of about a thousand entries that stands for any number of samples in a likelihood."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .law import Array


def _none() -> Array:
    return np.empty(0)


@dataclass(frozen=True)
class Summary:
    """Weighted points for exact samples, and counted intervals for the rest.

    Attributes
    ----------
    points, weights
        A quadrature rule for sums over the exact samples, in rising order.
    low, high, counts
        Intervals: ADC cells, and clipped rails, which are open at one end.
    log_widths
        Sum of ln(width) over the samples in ADC cells; it turns probabilities into densities.
    iq_step
        The ADC step of I and Q where it is coarse enough to blur the points, else 0.
    """

    points: Array
    weights: Array
    low: Array = field(default_factory=_none)
    high: Array = field(default_factory=_none)
    counts: Array = field(default_factory=_none)
    log_widths: float = 0.0
    iq_step: float = 0.0

    @property
    def n(self) -> float:
        """The number of samples summarised."""
        return float(self.weights.sum() + self.counts.sum())

    def as_points(self) -> tuple[Array, Array]:
        """Rising values and weights, with intervals at their middles: good for a start."""
        if not len(self.counts):
            return self.points, self.weights
        low = np.where(np.isinf(self.low), self.high, self.low)
        high = np.where(np.isinf(self.high), self.low, self.high)
        return in_order([(self.points, self.weights), ((low + high) / 2, self.counts)])

    def quantile(self, q: float | Array) -> Array:
        """Rough quantiles of the samples."""
        values, weights = self.as_points()
        return np.interp(np.multiply(q, self.n), weights.cumsum() - weights / 2, values)


def in_order(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Join (values, weights) pairs into one, in rising order."""
    values, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = values.argsort(kind="stable")
    return values[order], weights[order]


def run_lengths(values: NDArray[Any], weights: Array | None = None) -> tuple[Array, Array]:
    """The distinct members of sorted `values`, with the total weight of each."""
    changes = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    bounds = changes.nonzero()[0]
    starts = bounds[:-1]
    if weights is None:
        return values[starts], np.subtract(bounds[1:], starts, dtype=float)
    return values[starts], np.add.reduceat(weights, starts)


def condense(values: Array, weights: Array | None, size: int) -> tuple[Array, Array]:
    """Replace sorted `values` by at most about `size` weighted points.

    Groups are cut both at even ranks, to resolve sharp peaks, and evenly in asinh of the value,
    so that neither a spike nor a gap between peaks makes any group wide.
    """
    n = len(values)
    if n <= size:
        return values, np.ones(n) if weights is None else weights
    shares = np.append(np.arange(size // 5) / (size // 5), [0.25, 0.5, 0.75])
    if weights is None:
        ranks = (shares * n).astype(int)
    else:
        ranks = weights.cumsum().searchsorted(shares * weights.sum(), "right")
    lower, centre, upper = values[ranks[-3:]]
    spread = upper - lower or values[-1] - values[0] or 1.0
    ends = np.arcsinh((values[[0, -1]] - centre) / spread)
    cuts = centre + spread * np.sinh(np.linspace(ends[0], ends[1], size // 3, endpoint=False))
    starts = np.unique(values.searchsorted(np.append(values[ranks[:-3]], cuts[1:])))
    return _gauss_pairs(values, weights, starts)


def _gauss_pairs(
    values: Array, weights: Array | None, starts: NDArray[np.intp]
) -> tuple[Array, Array]:
    """Two points for each run of sorted `values`, with its count, mean, variance and skewness."""
    lengths = np.diff(starts, append=len(values))
    first = values[starts]
    offsets = np.repeat(first, lengths)
    np.subtract(values, offsets, out=offsets)
    total = lengths.astype(float) if weights is None else np.add.reduceat(weights, starts)
    term = offsets.copy() if weights is None else offsets * weights
    mean = np.add.reduceat(term, starts) / total
    second = np.add.reduceat(np.multiply(term, offsets, out=term), starts) / total
    third = np.add.reduceat(np.multiply(term, offsets, out=term), starts) / total

    variance = second - mean**2
    split = variance > 0
    safe = np.where(split, variance, 1.0)
    lean = np.where(split, (third - mean * (3 * second - 2 * mean**2)) / (2 * safe), 0.0)
    reach = np.sqrt(lean**2 + safe)
    upper_share = split * (1 - lean / reach) / 2
    points = (first + mean + lean)[:, None] + (split * reach)[:, None] * [-1, 1]
    shares = np.column_stack([1 - upper_share, upper_share])
    return points[shares > 0], (shares * total[:, None])[shares > 0]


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
