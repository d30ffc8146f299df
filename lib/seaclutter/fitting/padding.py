"""Telling zeros that pad a record from small values that were rounded to zero."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .digitiser import count_at, count_between
from .samples import Samples, chunks, pieces, thinned, to_intensity
from .summary import run_lengths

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


def signed_padding(x: Samples, step: float) -> NDArray[np.bool_] | None:
    """Which samples are padding, where true ones may lie on either side of zero; or None."""
    if count_between(x, 0, 0) < 3:
        return None
    # Zeros at an end of the range are a rail if the other samples come right up to them.
    probe = thinned(x)
    others = abs(probe[probe != 0].astype(float))
    at_end = len(others) > 0 and (x.min() == 0 or x.max() == 0)
    if at_end and others.min() < max(0.05 * float(np.median(others)), 1.5 * step):
        return None
    first, second = count_at(x, step, 1), count_at(x, step, 2)
    most = 2 * first * (first / max(second, 1)) if step else 0.0
    return find_padding(x == 0, most, min(most, first / 2))


def squelch_level(x: Samples, probe: Samples, kind: str) -> float:
    """The level below which weak samples were set to zero; 0 if the zeros are something else.

    The other samples then start abruptly, and densely enough to account for the zeros.
    `probe` is a sorted subsample of `x`.
    """
    z = to_intensity(probe[probe > 0], kind)
    zeros, crowd = len(probe) - len(z), max(32, z.searchsorted(z[:1], "right").sum())
    if len(z) <= crowd:
        return 0.0
    gap = z[0] / (z[crowd] - z[0])  # the empty range, over the range of the weakest crowd
    if gap < 2 or not 0 < zeros < 4 * crowd * gap:
        return 0.0
    return float(min(piece[piece > 0].min(initial=probe[-1]) for piece in pieces(x)))


def clutter_padding(z: Samples, kind: str, step: float) -> NDArray[np.bool_] | None:
    """Which of the intensities are padding; None if none is zero."""
    if z.min() > 0:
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
