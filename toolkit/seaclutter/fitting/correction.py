"""Allow for a channel's faults: centre its cells, remove its offset, and censor at its rails."""

from dataclasses import replace
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from ..checks import SampleError
from ..numerics import Array, Complex, Indices, Mask, Samples
from . import receiver
from .declared import Declared
from .rails import dithered_rail, find_rail, slanted_rail
from .record import Health, Record, sorted_probe
from .rounding import (
    CAN_BE_CUT,
    centre_cells,
    is_cut_towards_zero,
    is_rounded_down,
    shifted,
)
from .samples import PerRecord, Texts, from_intensity, lift_zeros, to_intensity

FINE = 1000  # on more levels than this, values at an extreme seldom repeat by chance
CLEAR_OF_ZERO = 8  # steps; a floor any lower may be only the crowd of small amplitudes
_CUT_SHOWS_WITHIN = 16  # steps from zero to the centre of I/Q; beyond, too few samples are zero
_LONGEST_SLANTED = 1 << 22  # samples; the search for a slanted rail takes a complex copy
_SLIGHT = 0.05  # of the median intensity; an offset with less power hardly moves an estimate
_SINGLE_PRECISION = 1e-6  # the relative spread that rounding gives a limiter's magnitudes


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
    low: Array
    high: Array
    probe: Array
    step: Array
    step_kind: Texts
    full_scale: float = inf
    mixed: Mask | bool = False

    def holding(self, values: Samples) -> "Channel":
        """The same channel, once its values have been changed."""
        low, high = values.min(axis=-1), values.max(axis=-1)
        return self._replace(values=values, low=low, high=high, probe=sorted_probe(values))


def corrected(channel: Channel, kind: str, declared: Declared) -> Record:
    """The record of a channel that holds no padding."""
    if kind == "iq":
        return _of_iq(channel, declared)
    if kind == "signed":
        return _of_waveform(channel, declared)
    return _of_real(channel, kind, declared)


def censored_at(rail: PerRecord, pile: Indices | int, n: int, otherwise: float) -> Array:
    """The rail, where it could move a clutter estimate by a quarter of its standard error."""
    return np.where(pile > sqrt(n) / 4, rail, otherwise)[()]


def _of_real(channel: Channel, kind: str, declared: Declared) -> Record:
    z, low, high, _, step, step_kind, full_scale, _ = channel
    n = z.shape[-1]
    other = str(step_kind.flat[0])  # the rows of a batch share it
    own = other or kind
    stepped = step > 0 if own == "db" else high < to_intensity(FINE * step, own)
    given = declared.high if declared.high is None else float(to_intensity(declared.high, kind))
    ceiling, above = find_rail(z, high, 1, given, stepped)
    floor, below = _floor(channel, kind, own, declared.low, stepped)

    offset: PerRecord = np.real(declared.offset or 0.0)
    has_zeros = np.count_nonzero(low == 0)
    if offset and own != "db" and np.any(from_intensity(low, own) < offset):
        raise SampleError(f"the offset, {offset:g}, is above some samples")
    if declared.offset is None and own in CAN_BE_CUT and has_zeros:
        offset = np.where(is_rounded_down(z, own, step), -step / 2, 0.0)
    record = Record(
        z,
        Health(kind, step, (below + above) / n, 0, offset + 0j, 0j, other),
        censored_at(floor, below, n, -inf),
        censored_at(ceiling, above, n, inf),
        rail=np.minimum(ceiling, full_scale),
        declared=declared.offset is not None,
    )
    return shifted(record, -offset) if has_zeros or np.count_nonzero(offset) else record


def _floor(
    channel: Channel, kind: str, own: str, given: float | None, stepped: Mask
) -> tuple[PerRecord, Indices | int]:
    """Small amplitudes crowd near zero by nature, so only a floor well above it is a rail."""
    z, low, _, probe, step = channel[:5]
    if given is None:
        lowest = 0.0 if own == "db" else to_intensity(CLEAR_OF_ZERO * step, own)
        tied = (probe[..., 0] == probe[..., 1]) & (low > lowest)
        if tied.any():
            return find_rail(z, np.where(tied, low, -1), -1, None, stepped)
    elif given > (-inf if kind == "db" else 0):
        return find_rail(z, low, -1, float(to_intensity(given, kind)), stepped)
    return -inf, 0


def _of_waveform(channel: Channel, declared: Declared) -> Record:
    values, low, high, probe, step = channel[:5]
    middle = probe[None, len(probe) // 2]
    if step and declared.offset is None and is_cut_towards_zero(values[None], step, middle):
        centre_cells(values, float(step))
        low, high = values.min(), values.max()
    offset = np.real(declared.offset or 0.0)
    rails, piles = [], []
    for end, side, given in ((low, -1, declared.low), (high, 1, declared.high)):
        dithered = dithered_rail(values, end, side, step) if step and given is None else None
        rail, pile = dithered or find_rail(values, end, side, given, high - low < FINE * step)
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
    iq, _, _, probe, step = channel[:5]
    recorded = iq
    n = iq.shape[-1]
    centre = probe[..., probe.shape[-1] // 2]
    near_zero = (abs(centre) < _CUT_SHOWS_WITHIN * step).all(axis=0).any()
    sought = near_zero and declared.offset is None
    if sought and (cut := is_cut_towards_zero(iq, step, centre)).any():
        iq = iq.astype(float)
        for row in map(tuple, np.argwhere(cut)):
            for part in iq[:, *row]:
                centre_cells(part, step[row])
        channel = channel.holding(iq)
    offset = imbalance = np.zeros(step.shape, complex)
    if declared.look:
        offset, imbalance = receiver.find_faults(iq, centre, step)
    if declared.offset is not None:
        offset = np.full(step.shape, complex(declared.offset))
    z = receiver.corrected_intensity(iq, offset, imbalance)
    lift_zeros(z, "iq", step)

    rail, clipped = _iq_rail(channel, declared, z, offset, imbalance)
    health = Health("iq", step, np.minimum(clipped / n, 1.0), 0, offset, imbalance)
    ceiling = censored_at(rail, clipped, n, inf)
    given = declared.offset is not None
    return Record(z, health, ceiling=ceiling, rail=rail, iq=recorded, declared=given)


def other_offset(record: Record) -> list[tuple[Mask, Record]]:
    """Any I/Q records whose offset could matter but was left to chance, and those without it."""
    doubtful = np.abs(record.centre) ** 2 > _SLIGHT * record.quantile(0.5)
    if record.iq is None or not doubtful.any():
        return []
    z = receiver.corrected_intensity(record.iq, record.centre, record.health.imbalance)
    lift_zeros(z, "iq", record.health.step)
    return [(doubtful, replace(record, values=z).where(doubtful))]


def _iq_rail(
    channel: Channel,
    declared: Declared,
    z: Array,
    offset: Complex,
    imbalance: Complex,
) -> tuple[Array, Indices]:
    """The intensity of the largest circle that the rails enclose, and the count on the rails.

    No sample inside it is clipped; the rest are censored.
    """
    iq, low, high, _, step = channel[:5]
    # A limiter is a rail on the magnitude, which rounding errors spread a little.
    limit = z.max(axis=-1) * (1 - _SINGLE_PRECISION)
    limit = np.where((step == 0) & (declared.high is None), limit, inf)
    rail, clipped = find_rail(z, limit, 1, None, False)
    for end, side, given in ((low, -1, declared.low), (high, 1, declared.high)):
        at, piles = find_rail(iq, end, side, given, high - low < FINE * step)
        clipped += piles.sum(axis=0)
        for axis, each in enumerate(np.broadcast_to(at, piles.shape)):
            if np.isfinite(each).any():
                reach = receiver.distance_to_rail(each, side * 1j**axis, offset, imbalance)
                inner = np.maximum(reach - step / 2, 0)  # the edge of the rail's cell
                np.minimum(rail, inner**2 * (1 - 1e-9), out=rail)  # a sample on it is beyond
    sought = declared.high is None and z.shape[-1] <= _LONGEST_SLANTED
    suspects = ((clipped > 0) | channel.mixed) & sought
    for row in map(tuple, np.argwhere(suspects)):
        distance, pile = slanted_rail(iq[0, *row] + 1j * iq[1, *row] - offset[row])
        rail[row] = min(rail[row], distance**2 * (1 - 10 * _SINGLE_PRECISION))
        clipped[row] += pile
    return rail, clipped
