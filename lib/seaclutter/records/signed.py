"""From a user's waveform to a `Record`: refuse what is invalid, find what recording did."""

from math import inf, sqrt

import numpy as np

from ..law import Array
from .digitiser import (
    count_between,
    find_rail,
    find_step,
    has_ties,
    sorted_probe,
)
from .padding import drop, find_padding
from .record import Health, Record
from .samples import (
    LARGEST,
    SMALLEST,
    SampleError,
    Samples,
    chunks,
    finite_range,
    require_variety,
    to_intensity,
)


def signed_record(x: Samples) -> Record:
    """Inspect one real waveform."""
    if x.dtype.kind == "c":
        raise ValueError("this law needs real samples; pass x.real, or fit I/Q data as clutter")
    low, high = finite_range(x)
    if low < high and not SMALLEST**0.5 < high - low < LARGEST**0.5:
        raise SampleError(f"the samples span {high - low:g}; rescale them to within 1e±70")
    values = to_intensity(x, "intensity")  # a plain float64 copy
    probe = sorted_probe(values)
    if low < high and not has_ties(probe) and probe.all():
        return Record(values, Health("signed"))

    step, padding = find_step(values), 0
    if step < 1e-11 * max(-low, high):  # float64's own rounding, too fine to form cells
        step = 0.0
    # Zeros at an end of the range are a rail if the other samples come right up to them.
    others = abs(probe[probe != 0])
    rectified = low * high == 0 and len(others) > 0 and others.min() < 0.05 * np.median(others)
    if not rectified and count_between(values, 0, 0) >= 3:
        first, second = (
            sum(count_between(values, at - step / 2, at + step / 2) for at in (-k * step, k * step))
            for k in (1, 2)
        )
        zero = values == 0
        if step and _is_truncated(int(zero.sum()), first, second):
            _centre_cells(values, step)
        else:
            most = 2 * first * (first / max(second, 1)) if step else 0.0
            values, padding = drop(values, find_padding(zero, most, min(most, first / 2)))
    require_variety(values)
    low, high = finite_range(values)
    (low, on_floor), (high, on_ceiling) = (
        find_rail(values, low, step),
        find_rail(values, high, -step),
    )
    health = Health("signed", step, (on_floor + on_ceiling) / len(values), padding)
    return Record(values, health, low if on_floor else -inf, high if on_ceiling else inf, step > 0)


def _is_truncated(zeros: int, first: int, second: int) -> bool:
    """Whether the zero level holds a double share of a flat peak, as after `astype(int)`."""
    noise = 4 * sqrt(first)
    flat = abs(first - second) < min(1.5 * noise, 0.2 * first)
    return flat and zeros - first / 2 > noise and abs(zeros - first) < 1.5 * noise


def _centre_cells(values: Array, step: float) -> None:
    """Move values that were rounded towards zero to the middles of their cells, in place."""
    for part in chunks(len(values)):
        sides = np.sign(values[part])
        sides[sides == 0] = np.resize([1, -1], np.count_nonzero(sides == 0))
        values[part] += sides * step / 2
