"""What EM iterates on: a few weighted points and intervals that stand for all the samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..comb import Comb
from ..grouping import Groups, condense, in_order, run_lengths
from ..law import Array
from ..record import Record
from ..samples import SampleError
from .law import Mixture

# About how many points the search for starts works on.
SKETCH = 200


@dataclass(frozen=True, eq=False)
class Summary:
    """Samples as G exact points, then I intervals, in standard units: (x - origin) / unit.

    Attributes
    ----------
    points : ndarray, shape (G,)
    low, high : ndarray, shape (I,)
        ADC cells, and clipped rails, which have an infinite end.
    weights : ndarray, shape (G + I,)
        How many samples each entry stands for.
    resolution : ndarray, shape (G + I,)
        The narrowest standard deviation that the record can vouch for around each entry.
    zero_mean : bool
        Whether every component's mean is held at zero.
    """

    points: Array
    low: Array
    high: Array
    weights: Array
    resolution: Array
    origin: float
    unit: float
    zero_mean: bool

    @cached_property
    def root_weights(self) -> Array:
        """The square roots of `weights`."""
        return np.sqrt(self.weights)

    def theta(self, law: Mixture) -> Array:
        """The log weights, means and log sigmas of `law` in standard units, shape (3, K)."""
        means = (law.means - self.origin) / self.unit * (not self.zero_mean)
        weights = np.maximum(law.weights, 1e-12)
        return np.array([np.log(weights), means, np.log(law.sigmas / self.unit)])

    def law(self, theta: Array) -> Mixture:
        """The inverse of `theta`."""
        means, sigmas = self.origin + self.unit * theta[1], self.unit * np.exp(theta[2])
        return Mixture.unchecked(weights=np.exp(theta[0]), means=means, sigmas=sigmas)


def summarise(
    record: Record, groups: Groups, comb: Comb | None, zero_mean: bool
) -> tuple[Summary, Summary]:
    """All of `groups`, and a sketch of them in about 200 points and the rails."""
    lower, middle, upper = groups.quantile(np.array([0.25, 0.5, 0.75]))
    step = record.health.step
    origin = 0.0 if zero_mean else float(middle)
    unit = float(max(upper - lower, step) or np.ptp(groups.as_points()[0]))
    # A Gaussian half as wide as the spacing of a comb gains nothing from sitting on one tooth.
    tooth = comb.spacing / 2 if comb and comb.spacing > 1.5 * step else 0.0
    rails = np.isinf(groups.high - groups.low)
    middles = (groups.low[~rails] + groups.high[~rails]) / 2
    values, weights = in_order([(groups.points, groups.weights), (middles, groups.counts[~rails])])
    if values.size == 0:
        raise SampleError("all the samples are clipped", "clipped")

    # Dither smears a rail over a few steps, so the guard against a spike there reaches inward.
    ends = np.where(np.isinf(groups.low), groups.high, groups.low)[rails]
    guards = abs(ends - middle) / 50

    def standardised(
        points: Array, weights: Array, cells: NDArray[np.bool_], floor: float, gaps: Array
    ) -> Summary:
        resolution = np.append(gaps, np.zeros(cells.sum()))
        for end, guard in zip(ends, guards, strict=True):
            away = np.minimum(abs(groups.low[cells] - end), abs(groups.high[cells] - end))
            near = np.append(abs(points - end), away) <= guard
            resolution[near] = np.maximum(resolution[near], guard)
        return Summary(
            (points - origin) / unit,
            (groups.low[cells] - origin) / unit,
            (groups.high[cells] - origin) / unit,
            np.append(weights, groups.counts[cells]),
            np.maximum(resolution, max(floor, tooth)) / unit,
            origin,
            unit,
            zero_mean,
        )

    values, weights = run_lengths(values, weights)
    gaps = np.interp(groups.points, values, _resolution(values, weights, unit))
    whole = standardised(
        groups.points, groups.weights, np.ones_like(rails), step / np.sqrt(12), gaps
    )
    values, weights = condense(values, weights, SKETCH)
    return whole, standardised(values, weights, rails, step / 2, _resolution(values, weights, unit))


def _resolution(points: Array, weights: Array, unit: float) -> Array:
    """The width below which a component would fit these very points rather than their density.

    It is a little over the room that each point takes up, at the density of the tightest run of
    three that it belongs to.
    """
    if points.size < 3:
        return np.full(points.size, unit / 4)
    mass = weights[1:-1] + (weights[:-2] + weights[2:]) / 2
    runs = np.concatenate([[np.inf] * 2, (points[2:] - points[:-2]) / mass, [np.inf] * 2])
    room = weights * np.minimum(np.minimum(runs[:-2], runs[1:-1]), runs[2:])
    gaps = np.diff(points, prepend=-np.inf, append=np.inf)
    nearest = np.minimum(gaps[:-1], gaps[1:])
    # Two heavy points far from the rest are one whole cluster, a deviation either side of its mean.
    many = np.where(room > 20 * nearest, nearest / 3, room)
    resolution: Array = 1.2 * np.where(weights > 1.5, many, np.minimum(room, unit / 2))
    return resolution
