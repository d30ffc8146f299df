"""How narrow a component may be.

The likelihood of a mixture has no maximum: it grows without end as one component shrinks on to
one value. So each entry of a summary states the least width that the samples there can support.
"""

from dataclasses import replace

import numpy as np

from ..checks import SampleError
from ..comb import Comb
from ..fitting.summary import Summary
from ..law import Array
from ..points import condense, run_lengths
from .em import Problem

# About how many points the search for starts works on, for up to 50,000 samples.
COARSE = 240
RUN, CLUSTER = 5, 10
HEAVY = 2000


def problems(
    summary: Summary, step: float, comb: Comb | None, zero_mean: bool
) -> tuple[Problem, Problem]:
    """The full summary with its floors, and a coarse one: a few hundred points and the rails."""
    low, high, counts = summary.low, summary.high, summary.counts
    rails = np.isinf(high - low)
    places = (np.where(np.isinf(low), high, low) + np.where(np.isinf(high), low, high)) / 2
    unclipped = replace(summary, low=low[~rails], high=high[~rails], counts=counts[~rails])
    values, weights = run_lengths(*unclipped.as_points())
    if values.size == 0:
        raise SampleError("all the samples are clipped", "clipped")
    lower, middle, upper = summary.quantile(np.array([0.25, 0.5, 0.75]))
    unit = float(max(upper - lower, step) or np.ptp(summary.as_points()[0]))
    # A Gaussian half as wide as the spacing of a comb gains nothing from sitting on one tooth.
    tooth = comb.spacing / 2 if comb and comb.spacing > 1.5 * step else 0.0

    def with_floors(part: Summary, intervals: Array, least: Array | float) -> Problem:
        at = np.append(part.points, intervals)
        # Rounding blurs what is narrower than this, however many samples there are.
        floors = np.maximum(1e-13 * (abs(at) + abs(middle)), max(tooth, 1e-100 * unit))
        own = floors[: part.points.size]
        own[:] = np.maximum(np.maximum(own, least), _sampling_floor(part, unit))
        if step:
            np.maximum(floors, _step_floor(at, values, weights, step), out=floors)
        for rail in places[rails]:
            # Dither smears a rail over a few steps, so the guard against a spike reaches inward.
            guard = abs(rail - middle) / 50
            np.maximum(floors, guard, out=floors, where=abs(at - rail) <= guard)
        return Problem(part, floors, zero_mean)

    # The coarse summary errs by about n / size⁴ in log-likelihood.
    points, mass = condense(values, weights, round(COARSE * max(summary.n / 50_000, 1) ** 0.25))
    coarse = Summary(points, mass, low[rails], high[rails], counts[rails])
    least = np.maximum(_chance_floor(coarse, unit), step / 2)
    return with_floors(summary, places, 0.0), with_floors(coarse, places[rails], least)


def _sampling_floor(summary: Summary, unit: float) -> Array:
    """The width below which a component would fit these very points rather than their density.

    It is a little over the room that each point takes up, at the density of the tightest run of
    five that it belongs to. `unit` is the width of the bulk of the samples.
    """
    points, weights = summary.points, summary.weights
    if points.size < 2:
        return np.full(points.size, unit / 4)
    rank = weights.cumsum() - weights / 2
    apart = min(RUN, points.size) - 1
    runs = np.full(points.size + apart, np.inf)
    runs[apart:-apart] = (points[apart:] - points[:-apart]) / (rank[apart:] - rank[:-apart])
    room = weights * np.min([runs[i : i + points.size] for i in range(apart + 1)], axis=0)

    # A distant cluster may be down to two heavy points, a deviation either side of its mean.
    gaps = np.concatenate([[np.inf], points[1:] - points[:-1], [np.inf]])
    nearest = np.minimum(gaps[:-1], gaps[1:])
    remote = np.maximum(abs(points - np.interp(rank[-1] / 2, rank, points)), unit)
    clusters = (gaps[:-1] > remote / 7).cumsum()
    alone = (np.bincount(clusters)[clusters] < RUN) & (room > 20 * nearest)
    # Fitting the points' own pattern gains about weight * (room / sigma)⁸, which must stay small.
    heavy = np.where(alone, nearest / 3, room * np.maximum(weights / HEAVY, 1) ** 0.125)
    floor: Array = 1.2 * np.where(weights > 1.5, heavy, np.minimum(room, unit / 2))
    return floor


def _step_floor(at: Array, levels: Array, counts: Array, step: float) -> Array:
    """The width below which a component at each of `at` would fit one ADC level.

    Where the samples crowd into three levels, the noise itself is that faint, and may be as narrow
    as the rounding error. Elsewhere an overfull level is the converter's doing (truncation doubles
    the one at zero), and a component must span several.
    """
    total = np.append(0, counts.cumsum())
    edges = levels.searchsorted(at + step * np.array([[-4.5], [-1.5], [1.5], [4.5]]))
    far_left, left, right, far_right = total[edges]
    crowding = (right - left) / (far_right - far_left + 4)
    floor: Array = np.interp(crowding, [0.45, 0.7], [2 * step, step / np.sqrt(12)])
    return floor


def _chance_floor(summary: Summary, unit: float) -> Array:
    """The width below which a component is likelier a spurious maximum, on a few close samples.

    Among a few hundred samples the best such maximum often outbids BIC's penalty, so the search
    does not look for them. It is a share of the tightest run of ten samples around each point.
    """
    points, weights = summary.points, summary.weights
    rank = weights.cumsum() - weights / 2
    marks = rank + CLUSTER * np.array([[-1], [-0.5], [0], [0.5], [1]])
    at = np.interp(marks, rank, points, left=-np.inf, right=np.inf)
    floor: Array = np.minimum(0.4 * (at[2:] - at[:-2]).min(axis=0), unit / 4)
    return floor
