"""What EM iterates on: a few weighted points and intervals that stand for all the samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..fitting.comb import Comb
from ..fitting.law import Array
from ..fitting.record import Record
from ..fitting.samples import SampleError
from ..fitting.summary import Summary as Groups
from ..fitting.summary import condense, in_order, run_lengths
from .law import Mixture
from .resolution import chance_resolution, sampling_resolution, step_resolution

# About how many points the search for starts works on, for up to 50,000 samples.
SKETCH = 240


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
    """All of `groups`, and a sketch of them in a few hundred points and the rails."""
    lower, middle, upper = groups.quantile(np.array([0.25, 0.5, 0.75]))
    step = record.health.step
    origin = 0.0 if zero_mean else float(middle)
    unit = float(max(upper - lower, step) or np.ptp(groups.as_points()[0]))
    rails = np.isinf(groups.high - groups.low)
    places = np.where(rails, np.where(np.isinf(groups.low), groups.high, groups.low), 0)
    places[~rails] = (groups.low[~rails] + groups.high[~rails]) / 2
    parts = [(groups.points, groups.weights), (places[~rails], groups.counts[~rails])]
    values, weights = run_lengths(*in_order(parts))
    if values.size == 0:
        raise SampleError("all the samples are clipped", "clipped")
    # A Gaussian half as wide as the spacing of a comb gains nothing from sitting on one tooth.
    tooth = comb.spacing / 2 if comb and comb.spacing > 1.5 * step else 0.0

    def summary(points: Array, mass: Array, cells: NDArray[np.bool_], least: ArrayLike) -> Summary:
        at = np.append(points, places[cells])
        # Rounding blurs what is narrower than this, however many samples there are.
        resolution = np.maximum(1e-13 * (abs(at) + abs(origin)), max(tooth, 1e-100 * unit))
        own = resolution[: points.size]
        own[:] = np.maximum(np.maximum(own, least), sampling_resolution(points, mass, unit))
        if step:
            np.maximum(resolution, step_resolution(at, values, weights, step), out=resolution)
        for rail in places[rails]:
            # Dither smears a rail over a few steps, so the guard against a spike reaches inward.
            guard = abs(rail - middle) / 50
            np.maximum(resolution, guard, out=resolution, where=abs(at - rail) <= guard)
        ends = (points, groups.low[cells], groups.high[cells])
        x, low, high = ((end - origin) / unit for end in ends)
        mass = np.append(mass, groups.counts[cells])
        return Summary(x, low, high, mass, resolution / unit, origin, unit, zero_mean)

    whole = summary(groups.points, groups.weights, np.ones_like(rails), 0)
    # The sketch errs by about n / size⁴ in log-likelihood.
    points, mass = condense(values, weights, round(SKETCH * max(groups.n / 50_000, 1) ** 0.25))
    least = np.maximum(chance_resolution(points, mass, unit), step / 2)
    return whole, summary(points, mass, rails, least)
