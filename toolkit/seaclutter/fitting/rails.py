"""Clipping: a pile of samples at an extreme value."""

from typing import Any

import numpy as np

from ..law import Samples
from ..points import thinned
from .correlation import run_length
from .samples import count

FEWEST_BURSTS = 8  # of 64 spans of time, that must reach a rail which makes no pile


def on_rail(values: Samples, end: Any, side: int, stepped: Any) -> Any:
    """How many samples of each record (..., n) are clipped at `end`, or 0.

    `end` is the greatest value (`side` 1) or the least (-1). On coarse steps, which `stepped`
    marks, the levels near an extreme repeat by nature, so a pile has to be higher.
    """
    piles = np.asarray(count(values == np.asarray(end)[..., None]))
    suspects = piles >= 3 + 3 * stepped
    if not np.count_nonzero(suspects):
        return piles * 0
    stepped = np.broadcast_to(stepped, piles.shape)
    for row in map(tuple, np.argwhere(suspects)):
        piles[row] *= _is_rail(values[row], side, stepped[row])
    return piles * suspects


def _is_rail(values: Samples, side: int, stepped: bool) -> bool:
    """Whether the outermost value stands far above the next three, or ends the levels abruptly."""
    inner = np.unique(thinned(values))[::-side][:4][-1]
    near = values[values >= inner if side > 0 else values <= inner]
    levels, counts = (each[::-side][:4] for each in np.unique(near, return_counts=True))
    if len(counts) < 3:
        return False
    pile, first, second = counts[:3].astype(float)
    height = pile / counts[1:].mean()
    if height > (2.5 if not stepped else 5.5 if counts[1:].mean() < 3 else 15):
        return True
    # On coarse steps a rail need not stand out, but the levels beyond it are missing. A slow
    # signal dwells at its peak too, so this takes many separate visits.
    at_end = values == levels[0]
    spans = len(np.unique(np.flatnonzero(at_end) * 64 // len(values)))
    scattered = spans >= max(FEWEST_BURSTS, min(32, 3 * 64 * at_end.mean()))
    uneven = first < 0.75 * second or pile > first + 5 * np.sqrt(first)
    abrupt = pile**3 > 20 * first**2 * run_length(at_end)
    return bool(stepped and scattered and (height > 5.5 or (uneven and abrupt)))


def slanted_rail(c: Samples) -> tuple[float, int]:
    """The distance from 0 to the nearest slanted straight edge of I/Q (n,), and the count on all.

    A rotation, or a correction that mixes I and Q, turns a rail into such an edge.
    """
    c = c[np.argpartition(-abs(c), min(4096, len(c) // 8))[: min(4096, len(c) // 8) + 1]]
    edges: dict[float, tuple[float, int]] = {}
    for turned in (c, 1j * c, -c, -1j * c):
        corner = turned[turned.real.argmax()]
        offsets = (turned - corner)[turned != corner]
        angles = np.angle(-offsets)
        for along in offsets[[angles.argmin(), angles.argmax()]] if len(offsets) else ():
            along /= abs(along)
            on_edge = offsets[abs((offsets / along).imag) < 1e-6 * abs(corner)]
            if len(np.unique(on_edge)) >= FEWEST_BURSTS and 1e-4 < abs(along.real) < 1 - 1e-8:
                distance = abs((corner / along).imag)
                edges[round(np.log(distance + 1e-300), 4)] = distance, len(on_edge)
    distances, counts = zip((np.inf, 0), *edges.values(), strict=True)
    return min(distances), sum(counts)


def dithered_rail(values: Samples, end: float, side: int, step: float) -> tuple[float, int]:
    """Where a rail that dither spread over 8 steps of one waveform begins, and its count, or 0."""
    edge = end - side * 79.5 * step
    near = values[values > edge if side > 0 else values < edge]
    pile = near[abs(near - end) < 7.5 * step]
    if not max(8, 4 * (len(near) - len(pile))) <= len(pile) < len(values) / 2:
        return end, 0
    return float(pile.min() if side > 0 else pile.max()), len(pile)
