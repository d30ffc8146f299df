"""EM for a mixture whose samples are partly known only as intervals: ADC cells, clipped rails."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr

from ..checks import SampleError
from ..comb import Comb
from ..mixture.em import Problem, bayes, m_step
from ..mixture.floors import comb_floor
from ..mixture.law import NEGLIGIBLE, log_bell
from ..mixture.search import coarsened
from ..numerics import Array
from ..points import run_lengths
from .summary import Summary

FAR = 1e8  # standard deviations, which stand in for the infinite end of a rail
LOG_STEEPEST = 40  # caps the density at an interval's end over its mass, where rounding spoils it
SAME_COMB = 1.5  # steps; a comb with teeth closer than this is the ADC's own levels
RAIL_GUARD = 1 / 50  # of a rail's distance from the median; dither smears a rail about so far
# The share of nine levels' samples in the middle three: a smooth law's, and that of faint noise.
SMOOTH, CROWDED = 0.45, 0.7
FEW = 4  # samples added to those of the nine levels, so that a stray one is no crowd


@dataclass(frozen=True, eq=False)
class IntervalProblem(Problem):
    """A problem with intervals between `ends` (2, I), which follow the points in every array."""

    ends: Array

    def log_joint(self, theta: Array) -> Array:
        """An interval has a probability where a point has a density."""
        logs = np.log(theta[:, 0, :, None]) + _log_mass(*self._standard_ends(theta))
        return np.concatenate([super().log_joint(theta), logs], axis=-1)

    def moments(self, theta: Array, omega: Array) -> Array:
        """An interval has the mean of each power of z within it."""
        on_points, on_intervals = np.split(omega, [self.points.size], axis=-1)
        ends = self._standard_ends(theta)
        at_ends = np.exp(np.clip(log_bell(ends) - _log_mass(*ends), NEGLIGIBLE, LOG_STEEPEST))
        means = np.ones((5, *on_intervals.shape))
        for j in range(4):  # integration by parts
            means[j + 1] = j * means[j - 1] + at_ends[0] - at_ends[1]
            at_ends *= ends
        return np.concatenate([super().moments(theta, on_points), on_intervals * means], axis=-1)

    def both_steps(self, theta: Array) -> tuple[Array, Array, Array, Array]:
        """Each component takes the M-step on the z that it expects, plus the variance within."""
        omega = bayes(self.log_joint(theta))
        z, square = self.moments(theta, omega)[1:3] / omega
        alpha, shift, between = np.array(m_step(z, omega[..., None], self.counts))[..., 0]
        within = (omega * (square - z * z)).clip(0) @ self.counts / (omega @ self.counts)
        _, mu, sigma = theta.swapaxes(0, 1)
        return omega, alpha, mu + sigma * shift, sigma * np.sqrt(between**2 + within)

    def _standard_ends(self, theta: Array) -> Array:
        _, mu, sigma = theta.swapaxes(0, 1)[..., None]
        ends: Array = (self.ends[:, None, None] - mu) / sigma
        return ends.clip(-FAR, FAR)


def _log_mass(a: Array, b: Array) -> Array:
    """ln P(a < z < b) for a standard normal z, from the left tail, where the CDF has its digits."""
    near, beyond = log_ndtr(np.minimum(b, -a)), log_ndtr(np.minimum(a, -b))
    log_mass: Array = near + np.log(np.maximum(-np.expm1(beyond - near), np.finfo(float).tiny))
    return log_mass


def problems(
    summary: Summary, step: float, comb: Comb | None, zero_mean: bool
) -> tuple[Problem, Problem]:
    """The problem of fitting a summary, and a coarse one: a few hundred points and the rails."""
    is_rail = np.isinf(summary.ends).any(axis=0)
    unclipped = replace(summary, ends=summary.ends[:, ~is_rail], counts=summary.counts[~is_rail])
    levels, counts = run_lengths(*unclipped.as_points())
    if not levels.size:
        raise SampleError("all the samples are clipped", "clipped")
    if comb and comb.spacing < SAME_COMB * step:
        comb = None
    median = levels[counts.cumsum().searchsorted(counts.sum() / 2)]

    def with_floors(part: Summary) -> Problem:
        plain = Problem.of_points(*part.as_points(), comb, zero_mean)
        at = np.append(part.points, part.middles)
        floors = np.interp(at, plain.points, plain.floors)
        floors[part.points.size :] = comb_floor(comb)
        if step:
            floors = np.maximum(floors, _step_floor(at, levels, counts, step))
        for rail in summary.middles[is_rail]:
            guard = RAIL_GUARD * abs(rail - median)
            np.maximum(floors, guard, out=floors, where=abs(at - rail) <= guard)
        fields = part.points, np.append(part.weights, part.counts), floors, zero_mean
        return IntervalProblem(*fields, part.ends) if part.counts.size else Problem(*fields)

    coarse = Summary(*coarsened(levels, counts), summary.ends[:, is_rail], summary.counts[is_rail])
    return with_floors(summary), with_floors(coarse)


def _step_floor(at: Array, levels: Array, counts: Array, step: float) -> Array:
    """The width below which a component at each of `at` would fit one ADC level.

    Where the samples crowd into three levels, the noise itself is that faint, and may be as narrow
    as the rounding error. Elsewhere an overfull level is the converter's doing (truncation doubles
    the one at zero), and a component must span several.
    """
    total = np.append(0, counts.cumsum())
    edges = levels.searchsorted(at + step * np.array([[-4.5], [-1.5], [1.5], [4.5]]))
    far_left, left, right, far_right = total[edges]
    crowding = (right - left) / (far_right - far_left + FEW)
    floor: Array = step * np.interp(crowding, [SMOOTH, CROWDED], [2, 1 / np.sqrt(12)])
    return floor
