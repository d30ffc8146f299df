"""Rounded to the nearest level, or cut as by `astype(int)`? Both are fitted, and the likelier wins.

The laws fitted are flexible ones, so that a spiky sea does not pass for a cut.
"""

from dataclasses import replace

import numpy as np
from scipy.special import entr, ndtr

from ..newton import minimise
from ..numerics import Array, Indices, Mask, Samples
from ..points import chunks
from .correlation import hold_time
from .record import Record
from .samples import (
    PerRecord,
    count,
    from_intensity,
    lift_zeros,
    shift,
    thinned,
    to_intensity,
)

CAN_BE_CUT = ("amplitude", "intensity")  # in decibels, a cut only moves the reference
DECISIVE = 3.0  # a lead in log-likelihood that decides the reading
_BEYOND_PADDING = 40  # scattered zeros can give a cut this lead, and yet pass the check
LEVELS = 32  # the lowest, which are all that tell
MOST = 1 << 17  # samples looked at
_SMOOTH = 0.75  # steps; a narrower Gaussian is a spike at zero
_BULK = 0.97  # of the samples; the rest count as one level, so that the far tail has no say


def is_rounded_down(z: Array, kind: str, step: Array) -> Mask:
    """Whether the levels behind intensities (..., n) mark the bottoms of their ADC cells."""
    zeros = count(z == 0)
    up_to_one = count(z < to_intensity(1.5 * step, kind)[..., None])
    # A whole cell at zero holds a third as many amplitudes as the next; half a cell, an eighth.
    least = 0.2 if kind == "amplitude" else 0.7
    found = np.array((step > 0) & (zeros >= 3) & (zeros > least * (up_to_one - zeros)))
    if found.any():
        rows = z if z.ndim == 1 else z[found]  # a long record has no room for a copy
        found[found] = lead_of_cut(rows, kind, step[found]) > DECISIVE
    return found


def other_rounding(record: Record) -> list[tuple[Mask, Record]]:
    """Any records whose rounding matters but is in doubt, and those read the other way."""
    kind = record.step_kind
    doubtful = np.array(False)
    if kind in CAN_BE_CUT and not record.declared:
        # Half a step moves an estimate by a standard error where √n steps reach twice the median.
        median = from_intensity(record.quantile(0.5), kind)
        doubtful = np.array(2 * np.sqrt(record.n) * record.health.step > median)
    if doubtful.any():
        part = record.where(doubtful)
        lead = lead_of_cut(part.values, kind, part.health.step, np.real(part.health.offset))
        doubtful[doubtful] = (lead > -2 * DECISIVE) & (lead < _BEYOND_PADDING)
    if not doubtful.any():
        return []
    part = record.where(doubtful)
    step = np.asarray(part.health.step)
    by = np.where(part.health.offset, -step / 2, step / 2)
    lifted = part.values < to_intensity(step[..., None] / 3, kind)
    return [(doubtful, shifted(replace(part, values=np.where(lifted, 0.0, part.values)), by))]


def shifted(record: Record, by: PerRecord) -> Record:
    """Add `by`, in the units of the step, to the rails and in place to the values; lift zeros."""
    kind = record.step_kind

    @np.errstate(invalid="ignore")
    def moved(end: PerRecord) -> Array:
        there = to_intensity(from_intensity(end, kind) + by, kind)
        return np.where(np.isinf(end) | (by == 0), end, there)[()]

    if np.count_nonzero(by):
        shift(record.values, kind, by)
    lift_zeros(record.values, kind, record.health.step)
    return replace(
        record, floor=moved(record.floor), ceiling=moved(record.ceiling), rail=moved(record.rail)
    )


def lead_of_cut(z: Array, kind: str, step: PerRecord, offset: PerRecord = 0.0) -> Array:
    """How much likelier intensities (..., n) are if cut than if rounded, in ln L.

    The law fitted is Pareto's or, if that earns its extra parameter, Burr's, whose free power of
    the intensity mimics the K law and several looks. The lead is discounted by the
    misfit that remains, since then neither law is right. `offset` has been taken off already.
    """
    z = np.atleast_2d(z)
    rows, n = z.shape
    hold = np.zeros(rows)
    counts = np.zeros((rows, LEVELS + 1), int)
    for span in chunks(n):
        recorded = from_intensity(z[:, span], kind) + np.reshape(offset, (-1, 1))
        levels = np.rint(np.minimum(recorded / np.reshape(step, (-1, 1)), LEVELS)).astype(int)
        cells = levels + (LEVELS + 1) * np.arange(rows)[:, None]
        counts += np.bincount(cells.ravel(), minlength=counts.size).reshape(rows, -1)
        hold += hold_time(levels) * levels.shape[1] / n
    above = n - counts.cumsum(axis=1)
    median = np.tile((above > n / 2).sum(axis=1) + 0.5, 2)[:, None]
    used = (above + counts > (1 - _BULK) * n) | (np.arange(LEVELS + 1) < 5)
    top = used[:, :-1].sum(axis=1)
    # Of the samples that reach a level, some stop there and the others go on.
    counts, above = np.tile([counts * used, above * used], (2, 1))[..., : top.max()]
    edges = np.arange(top.max()) + np.repeat([1.0, 0.5], rows)[:, None]  # cut, then rounded
    log_z = np.log(to_intensity(edges / median, kind))

    def cost(theta: Array, which: Indices) -> Array:
        tail, log_rate, *log_power = np.moveaxis(theta, -1, 0)[..., None]
        w = np.exp(log_rate + log_z[which] * np.exp(sum(log_power)))
        bend = abs(tail) + 1e-12  # below zero it bends the other way, as the K law's hazard does
        hazard = np.where(tail < 0, np.expm1(bend * w), np.log1p(bend * w)) / bend
        rise = np.diff(hazard, prepend=0)
        stops = np.log(1e-300 - np.expm1(-rise))
        return np.asarray(np.vecdot(rise, above[which]) - np.vecdot(stops, counts[which]))

    pareto = minimise(cost, np.tile([0.4, 0.0], (2 * rows, 1)), [(0, 50), (-30, 30)], 1e-3)
    burr = minimise(cost, np.pad(pareto.x, [(0, 0), (0, 1)]), [(-3, 50), (-30, 30), (-3, 4)], 1e-3)
    cut, rounded = np.minimum(pareto.fun, burr.fun + np.log(n) / 2).reshape(2, rows)
    least = (entr(counts) + entr(above) - entr(counts + above))[:rows].sum(axis=1)  # of any law
    deviance = 2 * (np.minimum(cut, rounded) - least)
    return np.asarray((rounded - cut) / np.maximum(deviance / top, hold))


def is_cut_towards_zero(parts: Samples, step: Array, centre: Array) -> Mask:
    """Whether the zero level of a waveform (1, ..., n), or of I and Q (2, ..., n), is doubly wide.

    `centre` (parts, ...) is the middle of the distribution.
    """
    few = abs(thinned(parts))
    zeros, up_to_one = (count(few < k * step[..., None]).sum(axis=0) for k in (0.5, 1.5))
    beside = (up_to_one - zeros) / 2
    found = np.array(zeros > 1.25 * beside + np.sqrt(2 * beside + 9))
    for row in map(tuple, np.argwhere(found)):
        levels = thinned(parts[:, *row], MOST) / step[row]
        found[row] = _favours_cut(levels, centre[:, *row] / step[row])
    return found


def _favours_cut(levels: Array, centre: Array) -> bool:
    """Fit any scale mixture of Gaussians to the table of the levels from -4 to 4.

    Cutting must explain the excess at zero better than rounding does under smooth laws, and about
    as well as rounding does with a spike.
    """
    whole = np.rint(levels)
    if abs(levels - whole).max() > 0.01 or not (whole.min(axis=1) < 0).all():
        return False
    cells = np.ravel_multi_index(tuple(whole.clip(-5, 5).astype(int) + 5), (11,) * len(levels))
    counts = np.bincount(cells, minlength=11 ** len(levels))
    middles = np.arange(-4.5, 5)
    sigmas = np.geomspace(0.15, 10 + 4 * np.quantile(abs(levels), 0.9), 48)

    # A median is only good to a step or so, which a spike at zero would not forgive.
    centres = np.unique([centre, 0 * centre], axis=0)
    hold = hold_time(cells)

    def loglik(edges: Array, narrowest: float) -> float:
        scores = (edges - centres[..., None])[..., None] / sigmas[sigmas >= narrowest]
        return float(max(_scale_mixture_loglik(counts, each) for each in scores) / hold)

    cut = loglik(middles + np.sign(middles) / 2, 0 if len(levels) == 2 else _SMOOTH)
    if len(levels) == 2:  # a spike is round, and cannot fill the axes as cutting does
        return cut > loglik(middles, 0) + DECISIVE
    beats_smooth = cut > loglik(middles, _SMOOTH) + 2 * DECISIVE
    return beats_smooth and cut > loglik(middles, 0) - DECISIVE - len(cells) / 500


def _scale_mixture_loglik(counts: Indices, scores: Array) -> float:
    """The greatest ln L of a table whose edges have normal `scores` (parts, edges, scales)."""
    masses = np.diff(ndtr(scores), axis=1, prepend=0, append=1)
    table = masses[0] if len(masses) == 1 else masses[0][:, None] * masses[1]
    table = table.reshape(len(counts), -1) + 1e-12
    weights = np.ones(scores.shape[-1])
    for _ in range(200):  # EM
        weights *= (counts / (table @ weights)) @ table / counts.sum()
    return float(counts @ np.log(table @ weights))


def centre_cells(values: Samples, step: float) -> None:
    """Move values (n,) that were cut towards zero to the middles of their cells, in place."""
    zeros = np.flatnonzero(values == 0)
    np.add(values, step / 2, out=values, where=values > 0)
    np.subtract(values, step / 2, out=values, where=values < 0)
    values[zeros] = step * (0.5 - np.arange(len(zeros)) % 2)  # to either side in turn
