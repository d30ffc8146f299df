"""How narrow a component may be: the likelihood grows without end as one shrinks on to a value."""

import numpy as np

from ..comb import Comb
from ..numerics import Array

RUN = 5  # points, the fewest whose spacing says much about the density
MARGIN = 1.2  # over the room of a point; a Gaussian this wide cannot tell points from a density
HEAVY = 2000  # samples in a point, above which even its faint pattern is worth fitting
# A cluster is alone beyond this share of its distance from the median, if its room is inflated so.
CLUSTER_GAP, INFLATED = 1 / 7, 20
ROUNDING = 1e-13  # of a value: what is narrower is blurred by float64
LEAST = 1e-60  # of the interquartile range, which keeps z⁴ finite


def comb_floor(comb: Comb | None) -> float:
    """A Gaussian half as wide as the spacing of a comb gains nothing from sitting on one tooth."""
    return comb.spacing / 2 if comb else 0.0


def sampling_floor(points: Array, counts: Array) -> Array:
    """The width below which a component would fit these distinct points rather than their density.

    It is a little over the room that each takes up, at the density of its tightest run of `RUN`.
    """
    rank = counts.cumsum() - counts / 2
    lower, median, upper = np.interp(counts.sum() * np.array([0.25, 0.5, 0.75]), rank, points)
    bulk = upper - lower
    apart = min(RUN, points.size) - 1
    runs = np.full(points.size + apart, np.inf)
    runs[apart:-apart] = (points[apart:] - points[:-apart]) / (rank[apart:] - rank[:-apart])
    room = counts * np.min([runs[i : i + points.size] for i in range(apart + 1)], axis=0)

    # A distant cluster may be down to two heavy points, a deviation either side of its mean.
    gaps = np.diff(points, prepend=-np.inf, append=np.inf)
    nearest = np.minimum(gaps[:-1], gaps[1:])
    clusters = (gaps[:-1] > CLUSTER_GAP * np.maximum(abs(points - median), bulk)).cumsum()
    alone = (np.bincount(clusters)[clusters] < RUN) & (room > INFLATED * nearest)
    # Fitting the points' own pattern gains about count * (room / σ)⁸, which must stay small.
    heavy = np.where(alone, nearest / 3, room * np.maximum(counts / HEAVY, 1) ** (1 / 8))
    single = np.minimum(room, bulk / 2)  # a lone outlier may have a component of the bulk's width
    floor = MARGIN * np.where(counts.round() > 1, heavy, single)
    blur: Array = ROUNDING * (abs(points) + abs(median)) + LEAST * bulk
    return np.maximum(floor, blur)
