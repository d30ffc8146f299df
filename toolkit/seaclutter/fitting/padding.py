"""An excess of zeros: padding, or weak samples that a squelch set to zero."""

import numpy as np

from ..numerics import Array, Indices, Mask, Samples
from ..points import chunks, run_lengths
from .correlation import hold_time, run_length
from .samples import PerRecord, count, thinned, to_intensity

SHORTEST_RUN = 32  # of zeros, that can count as padding for its length alone
_DEVIATIONS = 5  # by which the zeros must exceed their due to be more than Poisson noise
_BESIDE = 32  # samples on each side of a run, that show how common true zeros are there
_FALSE_RUNS = 1e-3  # the chance, in a whole record, of taking true zeros for a run of padding
_CROWD = 32  # the weakest samples, whose spacing shows the density just above a squelch


def zero_of(kind: str) -> float:
    """The intensity, or the signed value, of a sample that reads 0."""
    return 1.0 if kind == "db" else 0.0


def has_excess_zeros(values: Samples, kind: str, step: Array) -> Mask:
    """Whether records (..., n) of intensities or signed values may hold padding."""
    zero = values == zero_of(kind)
    zeros = count(zero)
    suspect = zeros >= (3 if kind in ("signed", "db") else 1)
    if not np.count_nonzero(suspect & (step > 0)):
        return suspect
    # Any run of SHORTEST_RUN zeros fills three whole bytes.
    full = np.packbits(zero, axis=-1) == 255
    long_run = (full[..., 2:] & full[..., 1:-1] & full[..., :-2]).any(axis=-1)
    most = _true_zeros(values, kind, step)[0]
    too_many = zeros > most + _DEVIATIONS * np.sqrt(most)
    return np.asarray(suspect & ((step == 0) | long_run | too_many))


def find_padding(values: Samples, kind: str, step: float) -> Mask:
    """Mark the zeros of one record that are padding, rather than small values rounded to zero.

    Those are the runs that are too long for chance, and any excess over what the neighbouring
    levels allow.
    """
    zero: Mask = values == zero_of(kind)
    few = np.sort(thinned(values))
    most, likely = _true_zeros(values, kind, step)
    if kind in ("signed", "db"):
        others = few[few != zero_of(kind)]
        others = 10 * np.log10(others + 1e-300) if kind == "db" else others
        if len(others) and (zero[values.argmin()] or zero[values.argmax()]):
            # Zeros at an end of the range are a rail if the other samples come right up to them.
            reach = max(0.6 * np.ptp(np.quantile(others, [0.25, 0.75])), 1.5 * step)
            return np.asarray(zero & (abs(others).min() > reach))
        levels, counts = run_lengths(others)  # twice rounded, the next level may be steps away
        nearest = counts[max(levels.searchsorted(0) - 1, 0) :][:2].sum() - 2
        most = max(most, 2 * nearest * len(values) / len(few))
    if not step:
        return zero
    padding = _long_runs(zero, hold_time(values[~zero][: 1 << 20]))
    left = zero & ~padding
    if count(left) <= most + _DEVIATIONS * np.sqrt(most * run_length(left)):
        return padding
    places = np.flatnonzero(left)
    zero[places[np.linspace(0, len(places) - 1, round(float(likely)), dtype=int)]] = False
    return zero


def _true_zeros(values: Samples, kind: str, step: PerRecord) -> tuple[Array, Array]:
    """The most zeros, and the likely number, that go with the counts on the next two levels."""
    edges = np.multiply.outer([0.5, 1.5, 2.5], step)[..., None]

    def up_to(edge: Array) -> Indices:
        return count(values <= (edge if kind == "signed" else to_intensity(edge, kind)))

    first, second = np.diff([up_to(edge) for edge in edges], axis=0)
    if kind in ("signed", "db"):
        first, second = (first, second) - np.diff([up_to(-edge) for edge in edges], axis=0)
        most = 2 * first * np.maximum(first / np.maximum(second, 1), 0.5)
        return most, first / 2
    # The CDF starts as a power of the level, which is lower in spiky clutter. Levels may be cut.
    steepest = 1 if kind == "intensity" else 2
    power = np.clip(1 + np.log((second + 1) / (first + 1)) / np.log(5 / 3), 0.15, steepest)
    most = (first + 1) * np.maximum(1.3 / (2**power - 1), (first - second) / (second + 1))
    return most, (first + 1) / (3**steepest - 1)


def _long_runs(zero: Mask, hold: Array) -> Mask:
    """Mark the runs that are too long for the share of zeros on either side of them."""
    marked = np.zeros_like(zero)
    runs = np.flatnonzero(np.diff(zero, prepend=False, append=False)).reshape(-1, 2)
    for start, stop in runs[np.diff(runs)[:, 0] >= SHORTEST_RUN * hold]:
        beside = max(zero[max(start - _BESIDE, 0) : start].sum(), zero[stop : stop + _BESIDE].sum())
        chance = min((beside + 4) / _BESIDE, 1.0) ** ((stop - start) / hold)
        marked[start:stop] = chance * len(zero) < _FALSE_RUNS
    return marked


def squelch_level(z: Array) -> float:
    """The intensity below which weak samples were set to zero; 0 if the zeros are something else.

    The other samples then start abruptly, and densely enough to account for the zeros.
    """
    few = np.sort(thinned(z))
    others = few[few > 0]
    zeros = len(few) - len(others)
    crowd = max(_CROWD, others.searchsorted(others[:1], "right").sum())
    if len(others) <= crowd:
        return 0.0
    gap = others[0] / (others[crowd] - others[0])  # the empty range, over the weakest crowd's
    if gap < 2 or not 0 < zeros < 4 * crowd * gap:
        return 0.0
    return float(z.min(where=z > 0, initial=others[0]))


def drop(values: Samples, blank: Mask) -> Samples:
    """Close up our own array in place, since a long record has no room for a second copy."""
    kept = 0
    for part in chunks(len(values)):
        piece = values[part][~blank[part]]
        values[kept : kept + len(piece)] = piece
        kept += len(piece)
    return values[:kept]
