"""Allow for a channel's faults: centre its cells, remove its offset, and censor at its rails."""

from dataclasses import replace
from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np

from ..checks import SampleError
from ..law import Array, Samples
from . import receiver
from .declared import Declared
from .rails import dithered_rail, on_rail, slanted_rail
from .record import Health, Record
from .rounding import CAN_BE_CUT, centre_cells, is_cut_towards_zero, is_rounded_down, moved_rails
from .samples import count, from_intensity, lift_zeros, shift, to_intensity

FINE = 1000  # on more levels than this, values at an extreme seldom repeat by chance


class Channel(NamedTuple):
    """What a first look at valid records (..., n) finds.

    Attributes
    ----------
    values
        Intensities or signed values; for I/Q, I and Q (2, ..., n).
    low, high, probe
        Their range, and a sorted subsample.
    step, step_kind
        As in `Health`.
    full_scale
        The greatest intensity that the samples' number type can hold.
    mixed
        Whether only one of I and Q is on a lattice, as after a correction that mixes them.
    """

    values: Samples
    low: Any
    high: Any
    probe: Array
    step: Any
    step_kind: Any
    full_scale: float
    mixed: Any


def corrected(channel: Channel, kind: str, declared: Declared) -> Record:
    """The record of a channel that holds no padding."""
    if kind == "iq":
        return _of_iq(channel, declared)
    return (
        _of_waveform(channel, declared) if kind == "signed" else _of_real(channel, kind, declared)
    )


def _rail(values: Samples, end: Any, side: int, given: Any, stepped: Any) -> tuple[Any, Any]:
    """Where each record's rail is, or ±inf, and how many samples are on it."""
    if given is not None:
        return given, count(values >= given if side > 0 else values <= given)
    pile = on_rail(values, end, side, stepped)
    return np.where(pile, end, side * inf), pile


def _censor(rail: Any, pile: Any, n: int, otherwise: float) -> Any:
    """The rail, where it could move a clutter estimate by a quarter of its standard error."""
    return np.where(pile > sqrt(n) / 4, rail, otherwise)[()]


def _of_real(channel: Channel, kind: str, declared: Declared) -> Record:
    z, low, high, probe, step, step_kind, full_scale, _ = channel
    n, own = z.shape[-1], str(step_kind.flat[0]) or kind
    stepped = step > 0
    if own != "db" and np.count_nonzero(stepped):
        stepped = high < to_intensity(FINE * step, own)
    given = declared.high if declared.high is None else to_intensity(declared.high, kind)
    ceiling, above = _rail(z, high, 1, given, stepped)
    floor, below = _floor(channel, kind, own, declared.low, stepped)

    offset, has_zeros = np.real(declared.offset or 0.0), np.count_nonzero(low == 0)
    if offset and own != "db" and np.any(from_intensity(low, own) < offset):
        raise SampleError(f"the offset, {offset:g}, is above some samples")
    if declared.offset is None and own in CAN_BE_CUT and has_zeros:
        offset = is_rounded_down(z, own, step) * -step / 2
    record = Record(
        z,
        Health(kind, step, (below + above) / n, 0, offset + 0j, 0j, step_kind),
        _censor(floor, below, n, -inf),
        _censor(ceiling, above, n, inf),
        rail=np.minimum(ceiling, full_scale),
        declared=declared.offset is not None,
    )
    if np.count_nonzero(offset):
        shift(z, own, -offset)
        record = replace(record, **moved_rails(record, -offset))
    elif not has_zeros:
        return record.knowing(probe=probe, largest=np.asarray(high))
    lift_zeros(z, own, step[..., None])
    return record


def _floor(channel: Channel, kind: str, own: str, given: Any, stepped: Any) -> tuple[Any, Any]:
    """Small amplitudes crowd near zero by nature, so only a floor well above it is a rail."""
    z, low, _, probe, step = channel[:5]
    if given is not None:
        above_zero = given > (-inf if kind == "db" else 0)
        return _rail(z, low, -1, to_intensity(given, kind), stepped) if above_zero else (-inf, 0)
    if np.count_nonzero(tied := probe[..., 0] == probe[..., 1]):
        tied &= low > (own != "db") * to_intensity(8 * step, own)
    return _rail(z, np.where(tied, low, -1), -1, None, stepped) if tied.any() else (-inf, 0)


def _of_waveform(channel: Channel, declared: Declared) -> Record:
    values, low, high, probe, step = channel[:5]
    middle = probe[None, len(probe) // 2]
    if step and declared.offset is None and is_cut_towards_zero(values[None], step, middle):
        centre_cells(values, step)
        low, high = values.min(), values.max()
    offset, rails, piles = np.real(declared.offset or 0.0), [], []
    for end, side, given in ((low, -1, declared.low), (high, 1, declared.high)):
        rail, pile = dithered_rail(values, end, side, step) if step and given is None else (end, 0)
        if not pile:
            rail, pile = _rail(values, end, side, given, high - low < FINE * step)
        rails.append(float(rail))
        piles.append(pile)
    if offset:
        values -= offset
    return Record(
        values,
        Health("signed", step, sum(piles) / len(values), 0, offset + 0j),
        rails[0] - offset if piles[0] else -inf,
        rails[1] - offset if piles[1] else inf,
        rail=min(end**2 for end in (-rails[0], rails[1], sqrt(channel.full_scale)) if end > 0),
    )


def _of_iq(channel: Channel, declared: Declared) -> Record:
    iq, low, high, probe, step = channel[:5]
    n, centre = iq.shape[-1], probe[..., probe.shape[-1] // 2]
    near_zero = declared.offset is None and (abs(centre) < 16 * step).all(axis=0).any()
    if near_zero and (cut := is_cut_towards_zero(iq, step, centre)).any():
        iq = iq.astype(float)
        for row in map(tuple, np.argwhere(cut)):
            for part in iq[:, *row]:
                centre_cells(part, step[row])
        low, high = iq.min(axis=-1), iq.max(axis=-1)
    offset = imbalance = np.zeros(step.shape, complex)
    if declared.look:
        offset, imbalance = receiver.find_faults(iq, centre, step)
    if declared.offset is not None:
        offset = np.full(step.shape, complex(declared.offset))
    z = receiver.corrected_intensity(iq, offset, imbalance * (abs(imbalance) <= receiver.DEAD))
    lift_zeros(z, "iq", step[..., None])
    largest = np.asarray(z.max(axis=-1))

    # Inside the largest circle that the rails enclose, no sample is clipped; the rest are censored.
    rail, clipped = _limiter(z, largest, (step == 0) & (declared.high is None))
    for end, side, given in ((low, -1, declared.low), (high, 1, declared.high)):
        at, piles = _rail(iq, end, side, given, high - low < FINE * step)
        clipped = clipped + piles.sum(axis=0)
        for axis, each in enumerate(np.broadcast_to(at, piles.shape)):
            if np.isfinite(each).any():
                reach = receiver.distance_to_rail(each, side * 1j**axis, offset, imbalance)
                rail = np.minimum(rail, np.maximum(reach - step / 2, 0) ** 2 * (1 - 1e-9))
    rail, clipped = np.array(rail + 0 * step), np.array(clipped)
    suspects = ((clipped > 0) | channel.mixed) & (declared.high is None) & (n <= 1 << 22)
    for row in map(tuple, np.argwhere(suspects)):
        reach, pile = slanted_rail(iq[0, *row] + 1j * iq[1, *row] - offset[row])
        rail[row], clipped[row] = min(rail[row], reach**2 * (1 - 1e-5)), clipped[row] + pile
    health = Health("iq", step, np.minimum(clipped / n, 1.0), 0, offset, imbalance)
    record = Record(z, health, -inf, _censor(rail, clipped, n, inf), rail=rail, iq=channel.values)
    return record.knowing(largest=largest)


def _limiter(z: Array, largest: Array, sought: Any) -> tuple[Any, Any]:
    """A rail on the magnitude of I/Q, which rounding errors spread a little, and its pile."""
    limit = largest * (1 - 1e-6)
    if not (np.any(sought) and np.any(count(z >= limit[..., None]) > 2)):
        return inf, 0
    pile = on_rail(np.minimum(z, limit[..., None]), limit, 1, False) * sought
    return np.where(pile, limit, inf), pile
