"""From a user's waveform to a `Record`: refuse what is invalid, find what recording did."""

from math import inf

from .digitiser import (
    find_rail,
    find_step,
    has_ties,
    sorted_probe,
)
from .padding import drop, signed_padding
from .record import Health, Record
from .rounding import centre_cells, is_cut_towards_zero
from .samples import (
    LARGEST,
    SMALLEST,
    SampleError,
    Samples,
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

    step, padding = find_step(probe), 0
    if step < 1e-11 * max(-low, high):  # float64's own rounding, too fine to form cells
        step = 0.0
    if step and is_cut_towards_zero(values, step):
        centre_cells(values, step)
    elif (blank := signed_padding(values, step)) is not None:
        values, padding = drop(values, blank)
    require_variety(values)
    low, high = finite_range(values)
    (low, on_floor), (high, on_ceiling) = (
        find_rail(values, low, step),
        find_rail(values, high, -step),
    )
    health = Health("signed", step, (on_floor + on_ceiling) / len(values), padding)
    return Record(values, health, low if on_floor else -inf, high if on_ceiling else inf, step > 0)
