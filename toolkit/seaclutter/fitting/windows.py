"""Cut channels into windows of time that share their channel's inspection."""

from dataclasses import replace
from math import inf

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..checks import FEWEST, SampleError
from ..numerics import Indices, Samples
from .correction import censored_at
from .declared import Faults
from .inspection import inspect, one_record
from .record import Batch, Part, Record, attempt, grouped, ready_to_fit
from .samples import count


def inspect_windows(
    channels: Samples, start: Indices, length: int, kind: str, faults: Faults
) -> Batch:
    """A row for each window of each of `channels` (cells, pulses), window by window."""
    batch = inspect(channels, kind, faults, axis=1)
    cells = len(channels)
    assert isinstance(batch, Batch)
    if length == channels.shape[1]:
        return batch
    parts: list[Part] = []
    for rows, part in batch.parts:
        numbers = np.add.outer(cells * np.arange(len(start)), rows).ravel()
        if np.ndim(rows) and isinstance(part, Record):
            parts += grouped(_windows(part, start, length), numbers)
        else:
            found = _ragged(channels[rows], part, start, length, kind, faults)
            parts += [(numbers[i], each) for i, each in found]
    return Batch(parts, len(start) * cells, kind)


def _windows(record: Record, start: Indices, length: int) -> Record:
    """The windows of a batch of clutter."""

    def cut(values: Samples) -> Samples:
        spans = sliding_window_view(values, length, axis=-1).swapaxes(-3, -2)[..., start, :, :]
        return spans.reshape(*values.shape[:-2], -1, length)

    faults = record.take(slice(0))[np.tile(np.arange(len(record.values)), len(start))]
    values, iq = cut(record.values), None if record.iq is None else cut(record.iq)
    # A rail that hardly matters to a channel may to a burst.
    beyond = count(values >= np.reshape(faults.rail, (-1, 1)))
    ceiling = censored_at(faults.rail, beyond, length, inf)
    return replace(faults, values=values, iq=iq, ceiling=ceiling)


def _ragged(
    x: Samples, record: Record | SampleError, start: Indices, length: int, kind: str, faults: Faults
) -> list[Part]:
    """The windows of one channel that may hold padding or invalid samples."""
    valid = np.ones(len(x), bool)
    if isinstance(record, SampleError):
        valid = np.isfinite(x) & ~((x.real < 0) & (kind in ("amplitude", "intensity")))
        record = attempt(one_record, x[valid], kind, faults) if 0 < valid.sum() < len(x) else record
    if isinstance(record, SampleError):
        return [(i, record) for i in range(len(start))]
    kept = np.flatnonzero(valid) if record.blank is None else np.flatnonzero(valid)[~record.blank]
    first, last = kept.searchsorted([start, start + length])
    whole = (last - first == length) & (not record.signed)

    def padded(part: Record, zeros: int) -> Record:
        return replace(part, health=replace(part.health, padding=zeros))

    def alone(i: int) -> Record:
        span = slice(start[i], start[i] + length)
        part = record.take(slice(first[i], last[i]))
        if not valid[span].all() or part.n < FEWEST:
            inspect(x[span], kind)  # to raise the error that names the bad sample
            raise SampleError("too few samples besides zero padding", "too-short")
        return ready_to_fit(padded(part, length - part.n))

    parts: list[Part] = []
    if whole.any():
        parts += grouped(
            _windows(padded(record, 0)[np.newaxis], first[whole], length), np.flatnonzero(whole)
        )
    return parts + [(i, attempt(alone, i)) for i in np.flatnonzero(~whole).tolist()]
