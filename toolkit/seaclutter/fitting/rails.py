"""Clipping: a pile of samples at an extreme value."""

import numpy as np

from ..numerics import Array, Indices, Mask, Samples
from .correlation import run_length
from .samples import PerRecord, count, thinned

_SMALLEST_PILE = 3  # two samples can tie by chance; on coarse steps, twice as many can
# A pile's height is its count over the mean count on the next three levels. A rail exceeds these:
_HEIGHT_OF_TIES = 2.5  # among values that are not on coarse steps
_HEIGHT_ON_STEPS = 5.5  # on steps
_HEIGHT_OF_ONE_PEAK = 15  # on steps, where a slow signal dwells on each level as it turns
_DWELLING = 3  # samples a level, from which a signal may be that slow

_SPANS = 64  # of time, in which separate visits to a rail are counted
FEWEST_BURSTS = 8  # spans that must reach a rail which makes no pile
_FALLING = 0.75  # counts that fall by this factor a level are a tail, not a plateau
_DEVIATIONS = 5  # by which a count must exceed its neighbour to be more than Poisson noise
_MISSING = 20  # visits that a geometric tail would pay two levels beyond the last

_OUTERMOST = 4096  # I/Q samples among which a slanted edge is sought
_STRAIGHT = 1e-6  # how far single precision moves a sample off an edge, for its size
_LEAST_SLANT = 1e-4  # radians; an edge nearer to an axis is an ordinary rail

_DITHER = 8  # steps over which dither spreads a rail
_INSIDE = 80  # steps from the end, with which those are compared
_DITHERED_SHARE = 0.8  # of the samples there, that a rail holds; a tail would hold under 0.1


def _beyond(values: Samples, level: PerRecord, side: int) -> Mask:
    """Which values are at or above a level (`side` 1), or at or below it (-1)."""
    return values >= level if side > 0 else values <= level


def find_rail(
    values: Samples, end: Array, side: int, given: float | None, stepped: Mask | bool
) -> tuple[Array, Indices]:
    """Where the rail of each record (..., n) is, or ±inf, and how many samples are on it.

    Unless it is `given`, it is sought at `end`: the greatest value (`side` 1) or the least (-1).
    Any beyond that count as on it. On coarse steps, which `stepped` marks, the levels near an
    extreme repeat by nature, so a pile has to be higher.
    """
    if given is not None:
        return np.asarray(given), count(_beyond(values, given, side))
    piles = count(_beyond(values, end[..., None], side))
    if piles.max() < _SMALLEST_PILE:
        return np.full(piles.shape, side * np.inf), np.zeros(piles.shape, int)
    stepped = np.full(piles.shape, stepped)
    clipped = np.array(piles >= np.where(stepped, 2 * _SMALLEST_PILE, _SMALLEST_PILE))
    for row in map(tuple, np.argwhere(clipped)):
        clipped[row] = _is_rail(values[row], end[row], side, stepped[row])
    return np.where(clipped, end, side * np.inf), np.where(clipped, piles, 0)


def _is_rail(values: Samples, end: float, side: int, stepped: bool) -> bool:
    """Whether the outermost value stands far above the next three, or ends the levels abruptly."""
    held = np.minimum if side > 0 else np.maximum
    inner = np.unique(held(thinned(values), end))[::-side][:4][-1]
    near = held(values[_beyond(values, inner, side)], end)
    counts = np.unique(near, return_counts=True)[1][::-side][:4]
    if len(counts) < 3:
        return False
    pile, first, second = counts[:3].astype(float)
    usual = counts[1:].mean()
    height = pile / usual
    if not stepped:
        return bool(height > _HEIGHT_OF_TIES)
    # The outermost level may be a law's own peak, as zero is for counts.
    if first > second and pile < _HEIGHT_OF_TIES * first**2 / second:
        return False
    if height > (_HEIGHT_ON_STEPS if usual < _DWELLING else _HEIGHT_OF_ONE_PEAK):
        return True
    # On coarse steps a rail need not stand out, but the levels beyond it are missing. A slow
    # signal dwells at its peak too, so this takes many separate visits: half of the spans, or
    # three times as many as the pile would fill.
    at_end = values == end
    spans = len(np.unique(np.flatnonzero(at_end) * _SPANS // len(values)))
    scattered = spans >= max(FEWEST_BURSTS, _SPANS * min(0.5, 3 * at_end.mean()))
    uneven = first < _FALLING * second or pile > first + _DEVIATIONS * np.sqrt(first)
    abrupt = pile * (pile / first) ** 2 > _MISSING * run_length(at_end)
    cut = uneven and abrupt and end != 0  # counts end there by nature
    return bool(scattered and (height > _HEIGHT_ON_STEPS or cut))


def slanted_rail(c: Samples) -> tuple[float, int]:
    """The distance from 0 to the nearest slanted straight edge of I/Q (n,), and the count on all.

    A rotation, or a correction that mixes I and Q, turns a rail into such an edge.
    """
    outer = min(_OUTERMOST, len(c) // 8)
    c = c[np.argpartition(-abs(c), outer)[: outer + 1]]
    edges: dict[float, tuple[float, int]] = {}
    for turned in (c, 1j * c, -c, -1j * c):
        corner = turned[turned.real.argmax()]
        offsets = (turned - corner)[turned != corner]
        angles = np.angle(-offsets)
        for along in offsets[[angles.argmin(), angles.argmax()]] if len(offsets) else ():
            along /= abs(along)
            on_edge = offsets[abs((offsets / along).imag) < _STRAIGHT * abs(corner)]
            slanted = min(abs(along.real), abs(along.imag)) > _LEAST_SLANT
            if slanted and len(np.unique(on_edge)) >= FEWEST_BURSTS:
                distance = abs((corner / along).imag)
                edges[round(np.log(distance + 1e-300), 4)] = distance, len(on_edge)
    distances, counts = zip((np.inf, 0), *edges.values(), strict=True)
    return min(distances), sum(counts)


def dithered_rail(values: Samples, end: Array, side: int, step: Array) -> tuple[float, int] | None:
    """Where a rail that dither spread over a few steps of one waveform begins, and its count."""
    near = values[_beyond(values, end - side * (_INSIDE - 0.5) * step, side)]
    pile = near[abs(near - end) < (_DITHER - 0.5) * step]
    if not max(_DITHER, _DITHERED_SHARE * len(near)) <= len(pile) < len(values) / 2:
        return None
    return float(pile.min() if side > 0 else pile.max()), len(pile)
