"""From a user's clutter to a `Record`: refuse what is invalid, find what recording did."""

from dataclasses import replace
from math import inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import receiver
from .digitiser import (
    count_between,
    exact_step,
    find_rail,
    find_step,
    has_ties,
    level_counts,
    magnitude_step,
    rail_signs,
    sorted_probe,
)
from .law import Array
from .padding import (
    SHORTEST_RUN,
    clutter_padding,
    drop,
    signed_padding,
    squelch_level,
    true_zeros,
    within_chance,
)
from .record import Health, Record
from .rounding import centre_cells, is_cut_towards_zero, is_rounded_down
from .samples import (
    FEWEST,
    LARGEST,
    SMALLEST,
    SampleError,
    Samples,
    chunks,
    clutter_kind,
    finite_range,
    from_intensity,
    lift_zeros,
    require_variety,
    shift,
    thinned,
    to_intensity,
)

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
    probe = sorted_probe(x)
    iq_step = magnitude_step(probe) if kind == "amplitude" else 0.0
    step = iq_step or find_step(probe)
    if low == 0 and kind != "db":
        gate = squelch_level(x, probe, kind)
        if _may_be_floor(gate, step, kind):
            x, low = np.maximum(x, x.dtype.type(gate)), gate
    z = to_intensity(x, kind)
    blank = signed_padding(x, step) if kind == "db" else clutter_padding(z, kind, step)
    z, padding = (z, 0) if blank is None else drop(z, blank)
    require_variety(z)
    if padding:
        low, high = _range_without(x, blank)
    inward = 0.0 if iq_step else step  # magnitudes lie on no even lattice
    low, on_floor = find_rail(x, low, inward) if _may_be_floor(low, step, kind) else (low, 0)
    high, on_ceiling = find_rail(x, high, -inward)
    offset = 0.0
    if inward and low == 0 and kind != "db" and is_rounded_down(z, kind, step):
        offset = -step / 2
        shift(z, kind, -offset)
    rails = to_intensity([low, high], kind)
    floor, ceiling = shift(rails, kind, -offset) if offset else rails
    record = _finished(
        z,
        Health(kind, step, (on_floor + on_ceiling) / len(z), padding, complex(offset)),
        floor if _matters(on_floor, len(z)) else -inf,
        ceiling if _matters(on_ceiling, len(z)) else inf,
    )
    return replace(record, magnitudes=bool(iq_step))


def _iq_record(c: Samples) -> Record:
    ranges = [finite_range(c.real), finite_range(c.imag)]
    _require_range(np.abs(ranges).max(), "iq")
    step = max(find_step(sorted_probe(part)) for part in (c.real, c.imag))
    z = to_intensity(c, "iq")
    blank = clutter_padding(z, "amplitude", step)
    z, padding = (z, 0) if blank is None else drop(z, blank)
    if blank is not None and padding:
        c = c[~blank]
        require_variety(z)
        ranges = [finite_range(c.real), finite_range(c.imag)]
    if all(low == high for low, high in ranges):
        raise SampleError("the samples are constant", "constant")
    # Where the other channel is not zero, a zero cannot be padding.
    few = thinned(c, min(len(c), 1 << 17))
    cut = step and is_cut_towards_zero(
        np.append(few.real[few.imag != 0], few.imag[few.real != 0]), step
    )
    if cut:
        c = c.copy()
        centre_cells(c.real, step)
        centre_cells(c.imag, step)
        ranges = [finite_range(c.real), finite_range(c.imag)]
    offset, imbalance = receiver.find_faults(c)
    if offset or imbalance or cut:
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
    health = Health("iq", step, min(on_rails / len(z), 1.0), padding, offset, imbalance)
    return _finished(z, health, -inf, ceiling if _matters(on_rails, len(z)) else inf)


def _finished(z: Samples, health: Health, floor: float, ceiling: float) -> Record:
    require_variety(z)
    kind, step = health.kind, health.step
    lift_zeros(z, kind, step)
    if count_between(z, np.nextafter(floor, inf), np.nextafter(ceiling, 0)) < FEWEST:
        raise SampleError("nearly all the samples are clipped", "clipped")
    return Record(z, health, floor, ceiling, bool(step and is_coarse(z, kind, step)))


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
    if kind == "db":
        zeros, first = (
            (abs(abs(ordered) - k * step[:, None]) < step[:, None] / 2).sum(axis=1) for k in (0, 1)
        )
        plain &= (zeros < 3) | ((zeros <= SHORTEST_RUN) & within_chance(zeros, first / 2))
    else:
        zeros = from_below[:, 0] * (low == 0)
        plain &= (zeros <= SHORTEST_RUN) & within_chance(
            zeros, true_zeros(from_below[:, 1], from_below[:, 2], kind)[0]
        )
    return np.where(plain, step, 0.0)


def _may_be_floor(low: Any, step: Any, kind: str) -> Any:
    """Small amplitudes crowd near zero by nature, so only a floor well above it is a rail."""
    return (low > 8 * step) | (kind == "db")


def _matters(on_rail: int, n: int) -> bool:
    """Whether a rail could move a clutter estimate by a quarter of its standard error."""
    return on_rail > sqrt(n) / 4


def _range_without(x: Samples, blank: Any) -> tuple[float, float]:
    inner = x[blank.argmin()]
    return float(x.min(where=~blank, initial=inner)), float(x.max(where=~blank, initial=inner))


def _require_range(peak: float, kind: str) -> None:
    least, most = _LIMITS[kind]
    if not least < peak < most and (peak or kind == "db"):
        raise SampleError(
            f"the largest sample is {peak:g}; rescale the samples to between {least:g} and {most:g}"
        )
