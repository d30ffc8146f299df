"""From a user's samples to a `Record`: refuse what is invalid, find what recording did."""

from math import inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import receiver
from .digitiser import (
    SHORTEST_RUN,
    count_between,
    exact_step,
    find_padding,
    find_rail,
    find_step,
    has_ties,
    level_counts,
    rail_signs,
    sorted_probe,
    within_chance,
)
from .law import Array
from .record import Health, Record
from .samples import (
    FEWEST,
    SampleError,
    Samples,
    chunks,
    clutter_kind,
    finite_range,
    from_intensity,
    thinned,
    to_intensity,
)

# Beyond these, squares of intensities leave the range of float64.
SMALLEST, LARGEST = 1e-140, 1e140
_LIMITS = {
    kind: tuple(from_intensity([SMALLEST, LARGEST], kind))
    for kind in ("iq", "amplitude", "intensity", "db")
}


def is_ordinary(x: Samples, kind: str) -> NDArray[np.bool_]:
    """Which clutter records (..., n) are valid, with no steps, rails, zeros or I/Q fault."""
    if kind == "iq":
        sound = ~(has_ties(sorted_probe(x.real)) | has_ties(sorted_probe(x.imag)))
        if not sound.any():
            return sound
        with np.errstate(invalid="ignore"):
            return sound & ~receiver.is_lopsided(x) & is_ordinary(abs(x), "amplitude")
    least, most = _LIMITS[kind]
    valid = (x.min(axis=-1) > least) & (x.max(axis=-1) < most)
    return valid & ~has_ties(sorted_probe(x))  # type: ignore[no-any-return]


def clutter_record(x: Samples, kind: str | None = None) -> Record:
    """Inspect one record of I/Q, amplitude, intensity or decibels."""
    kind = clutter_kind(x, kind)
    if is_ordinary(x, kind):
        return Record(to_intensity(x, kind), Health(kind))
    if kind == "iq":
        return _iq_record(x)

    low, high = finite_range(x)
    if low < 0 and kind != "db":
        raise SampleError(
            f"sample {int(x.argmin())} is negative ({low:g}), which an {kind} cannot be. Pass "
            'kind="db" for decibels; for a signed waveform, fit a mixture or take its envelope',
            "negative",
        )
    _require_range(high, kind)
    step = find_step(x)
    z, padding = _without_padding(to_intensity(x, kind), kind, step)
    if padding:
        low = float(from_intensity(z.min(), kind))
    low, on_floor = find_rail(x, low, step) if _may_be_floor(low, step, kind) else (low, 0)
    high, on_ceiling = find_rail(x, high, -step)
    floor, ceiling = to_intensity([low, high], kind)
    return _finished(
        z,
        Health(kind, step, (on_floor + on_ceiling) / len(z), padding),
        floor if _matters(on_floor, len(z)) else -inf,
        ceiling if _matters(on_ceiling, len(z)) else inf,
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
            values, padding = _drop(values, find_padding(zero, most, min(most, first / 2)))
    _require_variety(values)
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


def _iq_record(c: Samples) -> Record:
    ranges = [finite_range(c.real), finite_range(c.imag)]
    _require_range(np.abs(ranges).max(), "iq")
    step = max(find_step(c.real), find_step(c.imag))
    z = to_intensity(c, "iq")
    blank = clutter_padding(z, "amplitude", step)
    if blank is not None:
        c, z = c[~blank], z[~blank]
        _require_variety(z)
        ranges = [finite_range(c.real), finite_range(c.imag)]
    if all(low == high for low, high in ranges):
        raise SampleError("the samples are constant", "constant")
    offset, imbalance = receiver.find_faults(c)
    if offset or imbalance:
        for part in chunks(len(c)):
            z[part] = to_intensity(receiver.corrected(c[part], offset, imbalance), "iq")

    # Inside the largest circle that the rails enclose, no sample is clipped; censor the rest.
    ceiling = float(z.max()) * (1 - 1e-6)
    on_rails = count_between(z, ceiling, inf)  # a limiter, which acts on the magnitude
    if on_rails < 5:
        on_rails, ceiling = 0, inf
    for channel, direction, ends in zip((c.real, c.imag), (1, 1j), ranges, strict=True):
        for end, inward in zip(ends, (step, -step), strict=True):
            rail, count = find_rail(channel, end, inward)
            if count:
                on_rails += count
                reach = receiver.nearest_amplitude(rail, direction, offset, imbalance) - step / 2
                ceiling = min(ceiling, reach**2 * (1 - 1e-9))
    padding = 0 if blank is None else int(blank.sum())
    health = Health("iq", step, min(on_rails / len(z), 1.0), padding, offset, imbalance)
    return _finished(z, health, -inf, ceiling if _matters(on_rails, len(z)) else inf)


def _finished(z: Samples, health: Health, floor: float, ceiling: float) -> Record:
    _require_variety(z)
    kind, step = health.kind, health.step
    lift_zeros(z, kind, step)
    if count_between(z, np.nextafter(floor, inf), np.nextafter(ceiling, 0)) < FEWEST:
        raise SampleError("nearly all the samples are clipped", "clipped")
    return Record(z, health, floor, ceiling, bool(step and is_coarse(z, kind, step)))


def lift_zeros(z: Array, kind: str, step: Any) -> None:
    """Move true zeros to the middle of their ADC cell, in place, so that ln z exists."""
    np.maximum(z, to_intensity(step / 4, kind) * (kind != "db") + SMALLEST**2, out=z)


def is_coarse(z: Array, kind: str, step: Any) -> Any:
    """Whether the ADC step matters to records (..., n) of intensities.

    Rounding adds step²/12 to the power. As with rails, that is ignored while, even among the
    weaker samples, it is under a quarter of an estimate's standard error.
    """
    probe = thinned(z)
    weak = np.partition(probe, probe.shape[-1] // 4)[..., probe.shape[-1] // 4]
    ratio = np.sqrt(to_intensity(from_intensity(weak, kind) + step, kind) / weak) - 1
    return ratio**2 / 12 > min(0.25 / sqrt(z.shape[-1]), 0.002)


def plain_steps(x: Samples, kind: str) -> Array:
    """The ADC step of each real record (rows, n) that has no other fault; 0 for the others."""
    ordered = np.sort(x).astype(float)
    low, high, step = ordered[:, 0], ordered[:, -1], exact_step(ordered)
    least, most = _LIMITS[kind]
    plain = (step > 0) & (least < high) & (high < most) & ((low > least) | (low == 0))
    depths = np.zeros(x.shape)
    depths[plain] = (ordered[plain] - low[plain, None]) / step[plain, None]
    from_below = level_counts(depths, 80)
    plain &= ~np.any(rail_signs(level_counts(depths[:, -1:] - depths, 80), x.shape[1]), axis=0)
    plain &= ~(_may_be_floor(low, step, kind) & np.any(rail_signs(from_below, x.shape[1]), axis=0))
    if kind != "db":
        zeros = from_below[:, 0] * (low == 0)
        plain &= (zeros <= SHORTEST_RUN) & within_chance(
            zeros, _true_zeros(*from_below.T[1:3], kind)[0]
        )
    return np.where(plain, step, 0.0)


def _may_be_floor(low: Any, step: Any, kind: str) -> Any:
    """Small amplitudes crowd near zero by nature, so only a floor well above it is a rail."""
    return (low > 8 * step) | (kind == "db")


def _true_zeros(first: Any, second: Any, kind: str) -> tuple[Any, Any]:
    """The most zeros, and the likely number, that go with these counts on the next two levels."""
    widths = np.diff(to_intensity([0, 0.5, 1.5, 2.5], kind))
    near, far = (first + 1) / widths[1], (second + 1) / widths[2]
    likely = near * widths[0]
    return 3 * likely * np.maximum(near / far, 1) ** 1.5, likely


def _matters(on_rail: int, n: int) -> bool:
    """Whether a rail could move a clutter estimate by a quarter of its standard error."""
    return on_rail > sqrt(n) / 4


def clutter_padding(z: Samples, kind: str, step: float) -> NDArray[np.bool_] | None:
    """Which of the intensities are padding; None if none is zero."""
    if kind == "db" or z.min() > 0:
        return None
    if not step:
        return z == 0  # type: ignore[no-any-return]
    edges = to_intensity(step * np.array([0.5, 1.5, 2.5]), kind)
    first, second = count_between(z, *edges[:2]), count_between(z, *edges[1:])
    return find_padding(z == 0, *_true_zeros(first, second, kind))


def _without_padding(z: Samples, kind: str, step: float) -> tuple[Samples, int]:
    blank = clutter_padding(z, kind, step)
    z, padding = (z, 0) if blank is None else _drop(z, blank)
    _require_variety(z)
    return z, padding


def _drop(values: Samples, blank: NDArray[np.bool_]) -> tuple[Samples, int]:
    """Close up our own array in place, since a long record has no room for a second copy."""
    if not blank.any():
        return values, 0
    kept = 0
    for part in chunks(len(values)):
        piece = values[part][~blank[part]]
        values[kept : kept + len(piece)] = piece
        kept += len(piece)
    return values[:kept], len(values) - kept


def _require_range(peak: float, kind: str) -> None:
    least, most = _LIMITS[kind]
    if not least < peak < most and (peak or kind == "db"):
        raise SampleError(
            f"the largest sample is {peak:g}; rescale the samples to between {least:g} and {most:g}"
        )


def _require_variety(values: Samples) -> None:
    if len(values) == 0:
        raise SampleError("the samples are constant: all are zero", "constant")
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-14 * abs(high):
        raise SampleError("the samples are constant, apart from any zero padding", "constant")
    if len(values) < FEWEST:
        raise SampleError(f"too few samples besides zero padding: {len(values)}", "too-short")
