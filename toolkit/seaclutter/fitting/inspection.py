"""From a user's samples to a `Record`: refuse what is invalid, and measure what recording did.

There are four detectors: a lattice of levels (`lattice`, with `rounding` to read it), an excess of
zeros (`padding`), a pile at an extreme (`rails`), and an I/Q offset or imbalance (`receiver`). They
look at a whole channel, and take (..., n), so one record and a batch share them.
"""

from dataclasses import replace
from math import inf, isqrt

import numpy as np
from numpy.typing import ArrayLike

from ..checks import FEWEST, LARGEST, SMALLEST, SampleError, finite_range
from ..numerics import Mask, Samples
from ..points import CHUNK
from . import receiver
from .correction import CLEAR_OF_ZERO, Channel, corrected
from .correlation import LONGEST_FROZEN
from .declared import Declared, Faults, declared_faults
from .lattice import find_lattice
from .padding import drop, find_padding, has_excess_zeros, squelch_level
from .record import Batch, Health, Part, Record, attempt, grouped, ready_to_fit, sorted_probe
from .samples import (
    clutter_kind,
    count,
    from_intensity,
    rows_of,
    thinned,
    time_last,
    to_intensity,
)

_UNEVEN = 3  # mean gaps; the widest between sorted samples is about ln n of them, or more
_SILENT_DB = -1e4  # stands in for -inf, which in decibels is a valid zero

Input = ArrayLike | Record | Batch
"""Samples, or a fit's `record`, which saves inspecting them again."""


def inspect(
    x: Input, kind: str | None = None, faults: Faults = None, axis: int = 0
) -> Record | Batch:
    """Inspect one record, or each column of a 2-D array. `kind` may also be "signed"."""
    if isinstance(x, Record | Batch):
        if faults is not None or (x.kind != kind and (kind or x.kind == "signed")):
            raise ValueError(f"this record is already inspected, as {x.kind!r}; pass its samples")
        return x
    x = time_last(x, axis)
    if kind == "signed" and x.dtype.kind == "c":
        raise ValueError("this law needs real samples; pass x.real, or fit I/Q data as clutter")
    kind = kind if kind == "signed" else clutter_kind(x, kind)
    declared = declared_faults(faults, kind)
    with np.errstate(all="ignore"):
        x = _unsorted(x)
        return _one(x, kind, declared) if x.ndim == 1 else _many(x, kind, declared)


def one_record(x: Input, kind: str | None = None, faults: Faults = None) -> Record:
    """Inspect one record: by default of I/Q or amplitudes."""
    record = inspect(x, kind, faults)
    if not isinstance(record, Record):
        raise ValueError("this takes one record; pass each column in turn, as x[:, 0]")
    return record


def _unsorted(x: Samples) -> Samples:
    """Shuffle records that were sorted: they have no time order, and would pass for one slow drift.

    A short record may truly rise all along, but then it does so smoothly, by repeated values, or
    by gaps that only its ADC steps make uneven.
    """
    if not _is_monotonic(thinned(x.real, 16)).any():
        return x
    rows = _is_monotonic(x.real)
    if x.shape[-1] <= LONGEST_FROZEN:
        gaps = abs(np.diff(x.real.astype(float)))
        rows &= np.median(abs(np.diff(gaps)), axis=-1) > np.median(gaps, axis=-1) / 2
        rows &= gaps.max(axis=-1) > _UNEVEN * gaps.mean(axis=-1)
    if rows.any():
        x = x.copy()
        x[rows] = np.random.default_rng(0).permutation(x[rows], axis=-1)
    return x


def _is_monotonic(x: Samples) -> Mask:
    later, earlier = x[..., 1:], x[..., :-1]
    return np.asarray((later >= earlier).all(axis=-1) ^ (later <= earlier).all(axis=-1))


def _one(x: Samples, kind: str, declared: Declared) -> Record:
    channel, valid = _first_look(x, kind, declared)
    if not valid:
        _refuse(x, kind)
    blank = None
    if _may_be_padded(channel, kind):
        if declared.look:
            channel, blank = _without_padding(channel, kind, declared)
        elif kind not in ("signed", "db"):
            raise SampleError(
                "some samples are zero, which no clutter is at face value; declare the step instead"
            )
    record = corrected(channel, kind, declared)
    faults = rows_of(record.health, 0)  # as plain numbers
    faults["padding"] = 0 if blank is None else int(count(blank))
    return ready_to_fit(replace(record, health=Health(**faults), blank=blank))


def _many(x: Samples, kind: str, declared: Declared) -> Batch:
    """Rows go together unless they are invalid, padded or on another kind's lattice."""
    parts: list[Part] = []
    together = np.zeros(len(x), bool)
    if kind != "signed" and x.shape[1] <= CHUNK:
        channel, together = _first_look(x, kind, declared)
        together &= (channel.step_kind == "") & ~_may_be_padded(channel, kind)
        if declared.offset and kind in ("amplitude", "intensity"):
            together &= x.min(axis=1) >= declared.offset
    if together.any():
        if not together.all():
            channel = _first_look(x[together], kind, declared)[0]
        parts = grouped(corrected(channel, kind, declared), np.flatnonzero(together))
    for row in np.flatnonzero(~together).tolist():
        parts.append((row, attempt(_one, x[row], kind, declared)))
    return Batch(parts, len(x), kind)


def _first_look(x: Samples, kind: str, declared: Declared) -> tuple[Channel, Mask]:
    """Copy the samples and find their range and lattice; also say which records are valid."""
    channel, valid = _iq_channel(x) if kind == "iq" else _real_channel(x, kind)
    if declared.step is not None:
        step = np.full(channel.step.shape, float(declared.step))
        channel = channel._replace(step=step, step_kind=np.zeros_like(channel.step_kind))
    return channel, valid


def _iq_channel(x: Samples) -> tuple[Channel, Mask]:
    values = np.moveaxis(x[..., None].view(x.real.dtype), -1, 0)
    if x.shape[-1] <= CHUNK:  # a long record has no room for a copy
        values = np.ascontiguousarray(values)
    low, high = values.min(axis=-1).astype(float), values.max(axis=-1).astype(float)
    top = np.maximum(-low, high).max(axis=0) ** 2
    valid = (top > SMALLEST) & (top < LARGEST) & (low < high).any(axis=0)
    probe = np.sort(thinned(values, 128 + 2 * isqrt(x.shape[-1]))).astype(float)
    steps, kinds = find_lattice(probe, "signed")
    # A correction that mixes I and Q hides the lattice of one, or splits it into a much finer one.
    stepped = steps > steps.max(axis=0) / 4
    number = stepped.sum(axis=0)
    # The mean square gives the power of the rounding noise.
    step = np.sqrt((steps**2).sum(axis=0, where=stepped) / np.maximum(number, 1))
    return Channel(values, low, high, probe, step, kinds[0, ...], mixed=number == 1), valid


def _real_channel(x: Samples, kind: str) -> tuple[Channel, Mask]:
    x = x if x.ndim == 1 else np.ascontiguousarray(x)
    own = "intensity" if kind == "signed" else kind  # a plain float64 copy
    ends = np.array([x.min(axis=-1), x.max(axis=-1)], float)
    values = to_intensity(x, own)
    low, high = to_intensity(ends, own)
    size = (high - low) ** 2 if kind == "signed" else high
    valid = (size > SMALLEST) & (size < LARGEST) & ((ends[0] >= 0) | (kind in ("signed", "db")))
    probe = sorted_probe(values)
    whole = x.dtype.kind in "iu" and kind != "db"
    full_scale = float(to_intensity(np.iinfo(x.dtype).max, kind)) if whole else inf
    return Channel(values, low, high, probe, *find_lattice(probe, kind), full_scale), valid


def _refuse(x: Samples, kind: str) -> None:
    """Raise the error that says why one record is not valid."""
    parts = [x.real, x.imag] if kind == "iq" else [np.maximum(x, _SILENT_DB) if kind == "db" else x]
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


def _may_be_padded(channel: Channel, kind: str) -> Mask:
    values = channel.values
    if kind == "iq" and ((values[0] == 0) & (values[1] == 0)).any():
        values = receiver.corrected_intensity(values)
    elif kind == "iq" or (kind not in ("signed", "db") and channel.low.all()):
        return np.array(False)
    return has_excess_zeros(values, _rounded_as(channel, kind), channel.step)


def _rounded_as(channel: Channel, kind: str) -> str:
    """The kind whose zero level can be padding."""
    other = str(channel.step_kind.flat[0]) if channel.step_kind.size == 1 else ""
    return other if other and "db" not in (kind, other) else kind


def _without_padding(
    channel: Channel, kind: str, declared: Declared
) -> tuple[Channel, Mask | None]:
    """Leave out one record's padding, or raise its squelched samples to their floor."""
    values = channel.values
    step = float(channel.step)
    own = _rounded_as(channel, kind)
    z = receiver.corrected_intensity(values) if kind == "iq" else values
    gate = squelch_level(z) if kind in ("amplitude", "intensity") and not declared.offset else 0.0
    if gate > to_intensity(CLEAR_OF_ZERO * step, own):
        return channel.holding(np.maximum(values, gate, out=values)), None
    if kind == "db" and channel.step_kind:  # then 0 dB is one of many unevenly spaced levels
        step = 1e-9
    blank = find_padding(z, own, step)
    if not blank.any():
        return channel, None
    if (left := len(z) - count(blank)) < FEWEST:
        raise SampleError(f"too few samples besides zero padding: {left}", "too-short")
    values = values.compress(~blank, axis=1) if kind == "iq" else drop(values, blank)
    return channel.holding(values), blank
