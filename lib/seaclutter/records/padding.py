"""Telling zeros that pad a record from small values that were rounded to zero."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .digitiser import count_between
from .grouping import run_lengths
from .samples import Samples, chunks, to_intensity

SHORTEST_RUN = 32  # of zeros, that can count as padding for its length alone


def within_chance(count: Any, expected: Any) -> Any:
    """Whether a count is no more than five Poisson deviations above `expected`."""
    return count <= expected + 5 * np.sqrt(expected)


def find_padding(zero: NDArray[np.bool_], most: float, likely: float) -> NDArray[np.bool_]:
    """Mark the zeros that are padding rather than small values rounded down.

    The neighbouring ADC levels allow `most` true zeros and suggest `likely`. Where steps are
    too coarse for that to tell, padding still shows as runs far longer than the others.
    """
    places, padding = np.flatnonzero(zero), np.zeros_like(zero)
    left = len(places)
    if (places[SHORTEST_RUN:] - places[:-SHORTEST_RUN] == SHORTEST_RUN).any():
        lengths = run_lengths(places - np.arange(left))[1]  # constant along a run
        usual = np.median(lengths) if len(lengths) > 4 else 1
        long = np.repeat(lengths > SHORTEST_RUN + 20 * (usual - 1), lengths.astype(int))
        padding[places[long]] = True
        left -= int(long.sum())
    if within_chance(left, most):
        return padding
    spared = np.flatnonzero(zero & ~padding)[np.linspace(0, left - 1, round(likely), dtype=int)]
    padding = zero.copy()
    padding[spared] = False
    return padding


def true_zeros(first: Any, second: Any, kind: str) -> tuple[Any, Any]:
    """The most zeros, and the likely number, that go with these counts on the next two levels."""
    widths = np.diff(to_intensity([0, 0.5, 1.5, 2.5], kind))
    near, far = (first + 1) / widths[1], (second + 1) / widths[2]
    likely = near * widths[0]
    return 3 * likely * np.maximum(near / far, 1) ** 1.5, likely


def clutter_padding(z: Samples, kind: str, step: float) -> NDArray[np.bool_] | None:
    """Which of the intensities are padding; None if none is zero."""
    if kind == "db" or z.min() > 0:
        return None
    if not step:
        return z == 0  # type: ignore[no-any-return]
    edges = to_intensity(step * np.array([0.5, 1.5, 2.5]), kind)
    first, second = count_between(z, *edges[:2]), count_between(z, *edges[1:])
    return find_padding(z == 0, *true_zeros(first, second, kind))


def drop(values: Samples, blank: NDArray[np.bool_]) -> tuple[Samples, int]:
    """Close up our own array in place, since a long record has no room for a second copy."""
    if not blank.any():
        return values, 0
    kept = 0
    for part in chunks(len(values)):
        piece = values[part][~blank[part]]
        values[kept : kept + len(piece)] = piece
        kept += len(piece)
    return values[:kept], len(values) - kept
