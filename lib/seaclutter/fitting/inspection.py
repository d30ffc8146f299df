"""From a user's samples to a `Record`: refuse what is invalid, and measure what recording did.

There are four detectors, each in its own file: a lattice of levels, an excess of zeros, a pile at
an extreme, and an I/Q offset or imbalance. They look at a whole channel, and take (..., n), so one
record and a batch share them.
"""

from collections.abc import Mapping
from math import inf, isqrt, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import receiver
from .lattice import find_lattice
from .law import Array
from .padding import drop, find_padding, has_excess_zeros, squelch_level
from .rails import dithered_rail, on_rail
from .record import Batch, Health, Record, grouped, settled, sorted_probe
from .rounding import CAN_BE_CUT, centre_cells, is_cut_towards_zero, is_rounded_down, moved_rails
from .samples import (
    CHUNK,
    FEWEST,
    LARGEST,
    SMALLEST,
    SampleError,
    Samples,
    clutter_kind,
    count,
    finite_range,
    from_intensity,
    lift_zeros,
    shift,
    thinned,
    time_last,
    to_intensity,
)

Faults = str | Mapping[str, Any] | None
"""None to inspect, "none", or any of {"step": …, "rails": (low, high), "offset": …}."""
Input = ArrayLike | Record | Batch
"""Samples, or a fit's `record`, which saves inspecting them again."""


class Declared(NamedTuple):
    """The faults that the caller knows. Those left None are looked for, if `look` is set."""

    step: float | None = None
    rails: tuple[float, float] | None = None
    offset: complex | None = None
    look: bool = True


class Channel(NamedTuple):
    """What a first look at records (..., n) finds.

    `values` are intensities or signed values; for I/Q, I and Q (2, ..., n). The rest describe them.
    """

    values: Samples
    low: Any
    high: Any
    probe: Array
    step: Any
    step_kind: Any
    full_scale: float


def inspect(
    x: Input, kind: str | None = None, faults: Faults = None, axis: int = 0
) -> Record | Batch:
    """Inspect one record, or each column of a 2-D array. `kind` may also be "signed"."""
    if isinstance(x, Record | Batch):
        if faults is not None or (x.kind != kind and (kind or x.kind == "signed")):
            raise ValueError(f"this record is already inspected, as {x.kind!r}; pass its samples")
        return x
    x, declared = time_last(x, axis), _declared(faults)
    if kind == "signed" and x.dtype.kind == "c":
        raise ValueError("this law needs real samples; pass x.real, or fit I/Q data as clutter")
    kind = kind if kind == "signed" else clutter_kind(x, kind)
    if kind != "iq" and np.imag(declared.offset or 0):
        raise ValueError("only I/Q samples can have a complex offset")
    with np.errstate(all="ignore"):
        return _one(x, kind, declared) if x.ndim == 1 else _many(x, kind, declared)


def clutter_record(x: Samples, kind: str | None = None) -> Record:
    """Inspect one record of I/Q, amplitude, intensity or decibels."""
    record = inspect(x, kind)
    if not isinstance(record, Record):
        raise ValueError("this takes one record; pass each column in turn, as x[:, 0]")
    return record


def signed_record(x: Samples) -> Record:
    """Inspect one real waveform."""
    return clutter_record(x, "signed")


def _declared(faults: Faults) -> Declared:
    if faults is None or faults == "none":
        return Declared() if faults is None else Declared(0.0, (-inf, inf), 0j, look=False)
    if not isinstance(faults, Mapping) or set(faults) - {"step", "rails", "offset"}:
        raise ValueError(f'faults is "none", or a dict of step, rails and offset, not {faults!r}')
    known: dict[str, Any] = dict.fromkeys(("step", "rails", "offset")) | dict(faults)
    step, rails, offset = known.values()
    if np.shape(offset) == (2,):  # I and Q, as JSON holds them
        offset = complex(*np.asarray(offset, dtype=float))
    if step is not None and not (np.asarray(step).dtype.kind in "iuf" and 0 <= step < inf):
        raise ValueError(f"the step must be zero or positive, not {step!r}")
    if offset is not None and not (np.asarray(offset).dtype.kind in "iufc" and np.isfinite(offset)):
        raise ValueError(f"the offset must be a finite number, not {offset!r}")
    if rails is not None:
        if np.shape(rails) == (2,):
            rails = (-inf if rails[0] is None else rails[0], inf if rails[1] is None else rails[1])
        if np.shape(rails) != (2,) or not rails[0] < rails[1]:
            raise ValueError(f"rails are (low, high), either of which may be None, not {rails!r}")
    return Declared(step, rails, offset)


def _one(x: Samples, kind: str, declared: Declared) -> Record:
    channel, valid = _first_look(x, kind, declared)
    if not valid:
        _refuse(x, kind)
    blank = None
    if declared.look and _may_be_padded(channel, kind):
        channel, blank = _without_padding(channel, kind)
    record = _measured(channel, kind, declared)
    if abs(record.health.imbalance) > 0.9:
        raise SampleError("I and Q are nearly proportional, or one is dead: this is not I/Q data")
    if (
        not channel.step
        and kind != "signed"
        and not declared.look
        and np.any(x == 0)
        and kind != "db"
    ):
        raise SampleError("some samples are zero, which takes either an ADC step or padding")
    faults: Any = {name: np.asarray(value).item() for name, value in vars(record.health).items()}
    health = Health(**faults | {"padding": 0 if blank is None else int(count(blank))})
    vars(record).update(health=health, blank=blank)
    return settled(record)


def _many(x: Samples, kind: str, declared: Declared) -> Batch:
    """Rows go together unless they are invalid, padded or on another kind's lattice."""
    parts: list[tuple[Any, Record | SampleError]] = []
    together = np.zeros(len(x), bool)
    if kind != "signed" and x.shape[1] <= CHUNK:
        channel, together = _first_look(x, kind, declared)
        together &= (channel.step_kind == "") & ~_may_be_padded(channel, kind)
    if together.any():
        if not together.all():
            channel = _first_look(x[together], kind, declared)[0]
        record, rows = _measured(channel, kind, declared), np.flatnonzero(together)
        if not (sound := np.broadcast_to(abs(record.health.imbalance) <= 0.9, len(rows))).all():
            together[rows], record, rows = sound, record[sound], rows[sound]
        parts = grouped(record, rows) if len(rows) else []
    for row in np.flatnonzero(~together).tolist():
        try:
            parts.append((row, _one(x[row], kind, declared)))
        except SampleError as error:
            parts.append((row, error))
    return Batch(parts, len(x), kind)


def _first_look(x: Samples, kind: str, declared: Declared) -> tuple[Channel, Any]:
    """Copy the samples and find their range and lattice; also say which records are valid."""
    if kind == "iq":
        values = np.moveaxis(x[..., None].view(x.real.dtype), -1, 0)
        values = np.ascontiguousarray(values) if x.shape[-1] <= CHUNK else values
        low, high = values.min(axis=-1).astype(float), values.max(axis=-1).astype(float)
        top = np.maximum(-low, high).max(axis=0) ** 2
        valid = (top > SMALLEST) & (top < LARGEST) & (low < high).any(axis=0)
        probe = np.sort(thinned(values, 128 + 2 * isqrt(x.shape[-1]))).astype(float)
        steps = find_lattice(probe, "signed")[0]
        # Their mean square gives the power of the rounding noise. Mixing may hide one lattice.
        step = np.sqrt((steps**2).sum(axis=0) / np.maximum((steps > 0).sum(axis=0), 1))
        other = np.zeros(step.shape, "U9")
    else:
        x = x if x.ndim == 1 else np.ascontiguousarray(x)
        own = "intensity" if kind == "signed" else kind  # a plain float64 copy
        ends = np.array([x.min(axis=-1), x.max(axis=-1)], float)
        values, (low, high) = to_intensity(x, own), to_intensity(ends, own)
        size = (high - low) ** 2 if kind == "signed" else high
        valid = (size > SMALLEST) & (size < LARGEST) & ((ends[0] >= 0) | (kind in ("signed", "db")))
        probe = sorted_probe(values)
        step, other = find_lattice(probe, kind)
    if declared.step is not None:
        step, other = np.full(step.shape, float(declared.step)), np.zeros_like(other)
    whole = x.dtype.kind in "iu" and kind != "db"
    full_scale = float(to_intensity(np.iinfo(x.dtype).max, kind)) if whole else inf
    return Channel(values, low, high, probe, np.asarray(step), other, full_scale), valid


def _refuse(x: Samples, kind: str) -> None:
    """Raise the error that says why one record is not valid."""
    parts = [x.real, x.imag] if kind == "iq" else [np.maximum(x, -1e4) if kind == "db" else x]
    ranges = np.array([finite_range(part) for part in parts])
    if ranges.min() < 0 and kind in ("amplitude", "intensity"):
        raise SampleError(
            f"sample {int(x.argmin())} is negative ({x.min():g}), which an {kind} cannot be. Pass "
            'kind="db" for decibels; for a signed waveform, fit a mixture or take its envelope',
            "negative",
        )
    if not np.ptp(ranges, axis=1).any():
        raise SampleError("the samples are constant", "constant")
    least, most = from_intensity([SMALLEST, LARGEST], kind)
    raise SampleError(
        f"the samples run from {ranges.min():g} to {ranges.max():g}; "
        f"rescale them to a size between {least:g} and {most:g}"
    )


def _may_be_padded(channel: Channel, kind: str) -> Any:
    if kind == "iq":
        rows = np.array(((channel.low <= 0) & (channel.high >= 0)).all(axis=0))
        if rows.any():
            rows &= count((channel.values[0] == 0) & (channel.values[1] == 0)) > 0
        if rows.any():
            z = receiver.corrected_intensity(
                channel.values if rows.all() else channel.values[:, rows]
            )
            rows[rows] = has_excess_zeros(
                z, "amplitude", channel.step if rows.all() else channel.step[rows]
            )
        return rows
    if kind not in ("signed", "db") and not np.count_nonzero(channel.low == 0):
        return np.False_
    return has_excess_zeros(channel.values, _rounded_as(channel, kind), channel.step)


def _rounded_as(channel: Channel, kind: str) -> str:
    """The kind whose zero level can be padding."""
    other = str(channel.step_kind.flat[0]) if channel.step_kind.size == 1 else ""
    return other if other and "db" not in (kind, other) else kind


def _without_padding(channel: Channel, kind: str) -> tuple[Channel, Samples | None]:
    """Leave out one record's padding, or raise its squelched samples to their floor."""
    values, step, own = channel.values, float(channel.step), _rounded_as(channel, kind)
    z = receiver.corrected_intensity(values) if kind == "iq" else values
    gate = squelch_level(z) if kind in ("amplitude", "intensity") else 0.0
    if gate > to_intensity(8 * step, own):
        np.maximum(values, gate, out=values)
        return channel._replace(low=gate, probe=sorted_probe(values)), None
    if kind == "db" and channel.step_kind:  # then 0 dB is one of many unevenly spaced levels
        step = 1e-9
    blank = find_padding(z, own, step)
    if not blank.any():
        return channel, None
    if (left := len(z) - count(blank)) < FEWEST:
        raise SampleError(f"too few samples besides zero padding: {left}", "too-short")
    values = values.compress(~blank, axis=1) if kind == "iq" else drop(values, blank)
    ends = {"low": values.min(axis=-1), "high": values.max(axis=-1)}
    return channel._replace(values=values, probe=sorted_probe(values), **ends), blank


def _measured(channel: Channel, kind: str, declared: Declared) -> Record:
    """Correct and censor records that are valid and free of padding."""
    measure = {"iq": _iq_record, "signed": _waveform_record}.get(kind, _real_record)
    record = measure(channel, kind, declared)
    vars(record)["declared"] = declared.offset is not None
    return record


def _rail(channel: Channel, end: Any, side: int, given: Any, stepped: Any) -> tuple[Any, Any]:
    """Where each record's rail is, or ±inf, and how many samples are on it."""
    if given is not None:
        return given, count(channel.values >= given if side > 0 else channel.values <= given)
    pile = on_rail(channel.values, end, side, stepped)
    return np.where(pile, end, side * inf), pile


def _matters(pile: Any, n: int) -> Any:
    """Whether a rail could move a clutter estimate by a quarter of its standard error."""
    return pile > sqrt(n) / 4


def _real_record(channel: Channel, kind: str, declared: Declared) -> Record:
    z, low, high, probe, step, other, full_scale = channel
    n, own = z.shape[-1], str(other.flat[0]) or kind
    given = [None, None]
    if declared.rails:
        given = list(to_intensity(np.maximum(declared.rails, -inf if kind == "db" else 0), kind))
    stepped = step > 0
    if own != "db" and np.count_nonzero(stepped):
        stepped = high < to_intensity(1000 * step, own)
    ceiling, above = _rail(channel, high, 1, given[1], stepped)
    # Small amplitudes crowd near zero by nature, so only a floor well above it is a rail.
    floor: Any = -inf
    below: Any = 0
    if (given[0] or 0) > 0:
        floor, below = _rail(channel, low, -1, given[0], stepped)
    elif np.count_nonzero(tied := probe[..., 0] == probe[..., 1]):
        tied &= low > (own != "db") * to_intensity(8 * step, own)
        floor, below = (
            _rail(channel, np.where(tied, low, -1), -1, None, stepped) if tied.any() else (floor, 0)
        )

    offset = np.real(declared.offset or 0.0)
    if declared.offset is None and own in CAN_BE_CUT and np.count_nonzero(low == 0):
        offset = is_rounded_down(z, own, step) * -step / 2
    rail = np.minimum(ceiling, full_scale)
    if moved := np.count_nonzero(offset):
        if np.any(from_intensity(low, own) < offset) and own != "db":
            raise ValueError(f"the offset, {offset:g}, is above some samples")
        shift(z, own, -offset)
    if np.count_nonzero(low == 0) or moved:
        lift_zeros(z, own, step[..., None])
        probe, high = sorted_probe(z), z.max(axis=-1)
    health = Health(kind, step, (below + above) / n, 0, offset + 0j, 0j, other)
    floor, ceiling = (
        np.where(_matters(below, n), floor, -inf),
        np.where(_matters(above, n), ceiling, inf),
    )
    record = Record(z, health, floor[()], ceiling[()], rail=rail)
    vars(record).update(
        probe=probe, largest=np.asarray(high), **(moved_rails(record, -offset) if moved else {})
    )
    return record


def _waveform_record(channel: Channel, kind: str, declared: Declared) -> Record:
    values, step, n = channel.values, float(channel.step), channel.values.shape[-1]
    ends, middle = [channel.low, channel.high], channel.probe[None, len(channel.probe) // 2]
    if step and declared.offset is None and is_cut_towards_zero(values[None], channel.step, middle):
        centre_cells(values, step)
        ends = [values.min(), values.max()]
    rails = []
    for end, side, given in zip(ends, (-1, 1), declared.rails or [None, None], strict=True):
        found = dithered_rail(values, end, side, step) if step and given is None else (end, 0)
        stepped = ends[1] - ends[0] < 1000 * step
        rails.append(found if found[1] else _rail(channel, end, side, given, stepped))
    (floor, below), (ceiling, above) = rails
    offset = np.real(declared.offset or 0.0)
    if offset:
        values -= offset
    floor, ceiling = float(floor - offset), float(ceiling - offset)
    rail = min(end**2 for end in (-floor, ceiling, sqrt(channel.full_scale)) if end > 0)
    health = Health(kind, step, (below + above) / n, 0, offset + 0j)
    return Record(values, health, floor if below else -inf, ceiling if above else inf, rail=rail)


def _iq_record(channel: Channel, kind: str, declared: Declared) -> Record:
    iq = recorded = channel.values
    n, step, (low, high) = iq.shape[-1], channel.step, channel[1:3]
    centre = channel.probe[..., channel.probe.shape[-1] // 2]
    offset = imbalance = np.zeros(step.shape, complex)
    may_be_cut = declared.offset is None and np.count_nonzero(
        (step > 0) & (abs(centre) < 16 * step).all(axis=0)
    )
    if may_be_cut and (cut := is_cut_towards_zero(iq, step, centre)).any():
        iq = iq.astype(float)
        for row in map(tuple, np.argwhere(cut)):
            for part in iq[:, *row]:
                centre_cells(part, step[row])
        low, high = iq.min(axis=-1), iq.max(axis=-1)
    if declared.look:
        offset, imbalance = receiver.find_faults(iq, centre, step)
    if declared.offset is not None:
        offset = np.full(step.shape, complex(declared.offset))
    z = receiver.corrected_intensity(iq, offset, np.where(abs(imbalance) > 0.9, 0, imbalance))
    largest = z.max(axis=-1)

    # Inside the largest circle that the rails enclose, no sample is clipped; the rest are censored.
    rail, clipped = np.full(step.shape, inf), np.zeros(step.shape, int)
    for end, side, given in zip((low, high), (-1, 1), declared.rails or [None, None], strict=True):
        at, piles = _rail(channel._replace(values=iq), end, side, given, high - low < 1000 * step)
        for each, direction in zip(np.broadcast_to(at, piles.shape), (1, 1j), strict=True):
            if np.isfinite(each).any():
                reach = receiver.distance_to_rail(each, direction, offset, imbalance) - step / 2
                rail = np.minimum(rail, reach**2 * (1 - 1e-9))
        clipped = clipped + piles.sum(axis=0)
    limit = largest * (1 - 1e-6)  # a limiter, which acts on the magnitude
    if declared.rails is None and np.count_nonzero(
        (step == 0) & (count(z >= limit[..., None]) > 2)
    ):
        pile = on_rail(np.minimum(z, limit[..., None]), limit, 1, False) * (step == 0)
        rail, clipped = np.where(pile, np.minimum(rail, limit), rail), clipped + pile
    lift_zeros(z, kind, step[..., None])
    health = Health(kind, step, np.minimum(clipped / n, 1.0), 0, offset, imbalance)
    ceiling = np.where(_matters(clipped, n), rail, inf)[()]
    record = Record(z, health, -inf, ceiling, rail=rail[()], iq=recorded)
    vars(record)["largest"] = np.asarray(largest)
    return record
