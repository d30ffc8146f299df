"""How narrow a component may be.

The likelihood of a mixture has no maximum: it grows without end as one component shrinks on to
one value. So each entry of a summary states the least width that the samples there can vouch for.
"""

import numpy as np

from ..fitting.law import Array

RUN, HUDDLE = 5, 10
HEAVY = 2000


def sampling_resolution(points: Array, weights: Array, unit: float) -> Array:
    """The width below which a component would fit these very points rather than their density.

    It is a little over the room that each point takes up, at the density of the tightest run of
    five that it belongs to. `unit` is the width of the bulk of the samples.
    """
    if points.size < 2:
        return np.full(points.size, unit / 4)
    rank = weights.cumsum() - weights / 2
    apart = min(RUN, points.size) - 1
    runs = np.full(points.size + apart, np.inf)
    runs[apart:-apart] = (points[apart:] - points[:-apart]) / (rank[apart:] - rank[:-apart])
    room = weights * np.min([runs[i : i + points.size] for i in range(apart + 1)], axis=0)

    # A distant cluster may be down to two heavy points, a deviation either side of its mean.
    gaps = np.diff(points, prepend=-np.inf, append=np.inf)
    nearest = np.minimum(gaps[:-1], gaps[1:])
    remote = np.maximum(abs(points - np.interp(rank[-1] / 2, rank, points)), unit)
    islands = (gaps[:-1] > remote / 7).cumsum()
    alone = (np.bincount(islands)[islands] < RUN) & (room > 20 * nearest)
    # Fitting the points' own pattern gains about weight * (room / sigma)⁸, which must stay small.
    heavy = np.where(alone, nearest / 3, room * np.maximum(weights / HEAVY, 1) ** 0.125)
    resolution: Array = 1.2 * np.where(weights > 1.5, heavy, np.minimum(room, unit / 2))
    return resolution


def step_resolution(at: Array, levels: Array, counts: Array, step: float) -> Array:
    """The width below which a component at each of `at` would fit one ADC level.

    Where the samples crowd into three levels, the noise itself is that faint, and may be as narrow
    as the rounding error. Elsewhere an overfull level is the converter's doing (truncation doubles
    the one at zero), and a component must span several.
    """
    total = np.append(0, counts.cumsum())
    edges = levels.searchsorted(at + step * np.array([[-4.5], [-1.5], [1.5], [4.5]]))
    far_left, left, right, far_right = total[edges]
    crowding = (right - left) / (far_right - far_left + 4)
    resolution: Array = np.interp(crowding, [0.45, 0.7], [2 * step, step / np.sqrt(12)])
    return resolution


def chance_resolution(points: Array, weights: Array, unit: float) -> Array:
    """The width below which a bump is likelier a chance huddle of a few samples than a component.

    Among a few hundred samples the best such huddle often outbids BIC's penalty, so the search
    does not look for them. It is a share of the tightest run of ten samples around each point.
    """
    rank = weights.cumsum() - weights / 2
    marks = rank + HUDDLE * np.array([[-1], [-0.5], [0], [0.5], [1]])
    at = np.interp(marks, rank, points, left=-np.inf, right=np.inf)
    resolution: Array = np.minimum(0.4 * (at[2:] - at[:-2]).min(axis=0), unit / 4)
    return resolution
