"""Every fit checks itself, in place of a detector for each way to be wrong.

A law must come near the samples' distribution. And the intensity of single-look compound clutter
has a hazard rate that never rises, whatever its texture. It rises at the top when the samples were
clipped before a conversion hid the pile, and at the bottom for an offset or several looks.
"""

from collections.abc import Iterator
from functools import cache
from math import isqrt, log
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import digamma, zeta

from ..law import Law
from ..numerics import Array, Indices, Mask, Samples
from .correlation import correlation_time, run_length
from .rails import FEWEST_BURSTS
from .record import Record
from .samples import Rows, Texts, rows_of, thinned

SomeLaw = TypeVar("SomeLaw", bound=Law)

TOLERATED_GAP = 0.05  # in the CDF; Pareto fits of sound recordings leave up to 0.03
TOLERATED_RISE = 0.2  # in the log of the hazard rate
DEVIATIONS = 3.5  # beyond those, counted in independent samples, that reject a fit
MOST = 1 << 17  # samples looked at
IMPOSSIBLE = -25  # ln of an expected count at which one sample refutes a law

_STATUSES = np.array(["", "too-correlated", "coarse-steps", "clipped", "poor-fit"], "U16")
_CORRELATED, _COARSE, _CLIPPED, _POOR = 1, 2, 3, 4


class Bands(NamedTuple):
    """Bands of sorted samples, cut at `ranks`; the last rank is that of the largest sample.

    The others hold, for each band: the share of samples up to its end, the log of its cumulative
    hazard, and the deviation of each.
    """

    ranks: Samples
    shares: Array
    share_error: Array
    log_hazard: Array
    hazard_error: Array


class Quantiles(NamedTuple):
    """The values at the ends of bands (bands, ...).

    On ADC steps and beyond rails, the amplitude or signed value is known only to lie between `low`
    and `high`. `above_low` and `above_high` are the law's ln sf there.
    """

    levels: Array
    low: Array
    high: Array
    above_low: Array
    above_high: Array


@np.errstate(all="ignore")
def check(record: Record, law: Law, bulk_only: bool = False) -> Texts:
    """Why each fit of a record cannot be trusted, or "". `bulk_only` allows for targets."""
    bulk_only = bulk_only or record.signed
    few = thinned(record.values, 16 * isqrt(record.n))
    faults, above_largest = _faults(record, law, few, record.probe, bulk_only)
    due = above_largest + log(record.n)  # ln of the count that the law puts beyond the largest
    if not bulk_only and np.count_nonzero((due > 1) | (due < IMPOSSIBLE)):
        # If there should be some, only the very top of the record can show why there are none.
        short = np.asarray((due > 1) & (faults < _CLIPPED) & (few.shape[-1] < record.n))
        if short.any():
            part, some = (
                (record[True], law) if few.ndim == 1 else (record[short], law_of(law, short))
            )
            more = thinned(part.values, MOST)
            faults[short] = _faults(part, some, more, np.sort(more), bulk_only)[0]
        faults[due < IMPOSSIBLE] = _POOR  # the largest sample is impossible
    if record.coarse and not record.declared and record.step_kind in ("amplitude", "intensity"):
        faults[(faults == 0) & _misses_the_zeros(record, law)] = _COARSE
    return _STATUSES[faults]


def _misses_the_zeros(record: Record, law: Law) -> Mask | bool:
    """Whether many samples are zero, and the law fails Pearson's test on the lowest levels.

    Padding scattered among them cannot then be told from a sea that the law does not describe.
    """
    summary, z = record.summary(), thinned(record.values, MOST)
    many = (summary.low[0] == 0) & (summary.counts[0] > record.n / 20)
    if not many.any():
        return False
    seen, edges = summary.counts[:6], np.array([summary.low[:6], summary.high[:6]])
    due = -record.n * np.diff(law.sf(np.minimum(edges, 1e100)), axis=0)[0]
    misfit = ((seen - due) ** 2 / due * (due > 5) * (seen > 0)).sum(axis=0)
    weakest = z <= np.asarray(summary.high[0])[..., None] ** 2
    limit = 20 * np.sqrt(correlation_time(weakest)) * run_length(weakest)
    return np.asarray(many & (misfit > limit))


def law_of(law: SomeLaw, rows: Rows) -> SomeLaw:
    """Some rows of a batch's law."""
    return law.unchecked(**rows_of(vars(law), rows))


@cache
def _bands(m: int, ndim: int) -> Bands:
    """The errors of the hazards come from Rényi's representation of order statistics."""
    weak = [round(m * share) for share in (0.02, 0.1, 0.25, 0.5) if m * share >= 8]
    strong = [m - (m >> k) for k in range(2, m.bit_length() - 3)] + [m - 1] * (m >= 32)
    ranks = np.unique([*weak, *strong, m // 2])
    shares, left = ranks / (m + 1), m + 1 - np.append(0, ranks)
    hazard, variance = -np.diff(digamma(left)), np.diff(zeta(2, left))
    columns = shares, np.sqrt(shares * (1 - shares) / m), np.log(hazard), np.sqrt(variance) / hazard
    return Bands(np.append(ranks, m) - 1, *(v.reshape(-1, *[1] * (ndim - 1)) for v in columns))


def _faults(
    record: Record, law: Law, samples: Array, ordered: Array, bulk_only: bool
) -> tuple[Indices, Array]:
    """An index into the statuses for each record, and ln sf at its largest sample."""
    bands = _bands(ordered.shape[-1], ordered.ndim)
    levels = ordered.T[bands.ranks]
    levels[-1] = record.largest
    if record.censored or np.count_nonzero(record.health.step):
        low, high = record.cells(levels.clip(record.floor, record.ceiling))
        low[levels <= record.floor] = -1e100 * record.signed
        above_low, above_high = np.split(law.logsf(np.concatenate([low, high])), 2)
        high[levels >= record.ceiling], above_high[levels >= record.ceiling] = 1e100, -np.inf
    else:
        low = high = levels if record.signed else np.sqrt(levels)
        above_low = above_high = law.logsf(low)
    found = Quantiles(levels[:-1], low[:-1], high[:-1], above_low[:-1], above_high[:-1])
    faults, gap = _distance(found, bands, samples)
    if not bulk_only:
        for row, band in _rising_hazards(found, bands, samples, getattr(law, "multilook", True)):
            at_the_top = bands.shares[band] > 0.7 and gap[row] < TOLERATED_GAP
            faults[row] = _CLIPPED if at_the_top else _POOR
    return faults, above_low[-1]


def _distance(found: Quantiles, bands: Bands, samples: Array) -> tuple[Indices, Array]:
    """The faults that the gap between the two CDFs shows, and that gap."""
    gaps = np.maximum(
        -np.expm1(found.above_low) - bands.shares, bands.shares + np.expm1(found.above_high)
    )
    faults, gap = np.zeros(samples.shape[:-1], int), gaps.max(axis=0)
    if np.count_nonzero(gap > TOLERATED_GAP):
        excess = (gaps - TOLERATED_GAP) / bands.share_error
        far = np.asarray(excess.max(axis=0) > DEVIATIONS)
        level = np.take_along_axis(found.levels, excess.argmax(axis=0)[None], 0)[0]
        time = correlation_time(samples[far] > level[far][:, None])
        rejected = excess.max(axis=0)[far] > DEVIATIONS * np.sqrt(time)
        faults[far] = np.where(rejected, _POOR, _CORRELATED * (gap[far] > 5 * TOLERATED_GAP))
    return faults, gap


def _rising_hazards(
    found: Quantiles, bands: Bands, samples: Array, law_may_rise: bool
) -> Iterator[tuple[tuple[int, ...], int]]:
    """The records whose hazard rate rises by more than their law's does, and the band where."""
    z_low, z_high, errors = found.low**2, found.high**2, bands.hazard_error
    widest, narrowest = z_high.copy(), z_low.copy()
    widest[1:] -= z_low[:-1]
    narrowest[1:] -= z_high[:-1]
    least, most = bands.log_hazard - np.log([widest, np.maximum(narrowest, 0)])
    if law_may_rise:
        own = np.log(
            np.diff(-found.above_low, axis=0, prepend=0) / np.diff(z_low, axis=0, prepend=0)
        )
        own = np.fmax(np.diff(np.fmax.accumulate(own), axis=0, prepend=own[:1]), 0).cumsum(axis=0)
        least, most = least - own, most - own
    upper = most + 2 * errors
    rises = (least - TOLERATED_RISE - np.minimum.accumulate(upper)) / errors
    if not np.count_nonzero(rises > 2):
        return
    for row in map(tuple, np.argwhere((rises > 2).any(axis=0))):
        j = int(np.nanargmax(rises[:, *row]))
        i = upper[: j + 1, *row].argmin()
        rise = (least[j, *row] - most[i, *row] - TOLERATED_RISE) / np.hypot(errors[i], errors[j])
        edges = np.append(0, found.levels[:, *row])
        if rise > DEVIATIONS and rise > DEVIATIONS * np.sqrt(
            _hazard_time(samples[row], edges, i, j)
        ):
            yield row, j


def _hazard_time(z: Array, edges: Array, *bands: int) -> float:
    """How many samples count as one when the hazard rates of two bands are compared.

    A slow texture is no obstacle, since no sequence of powers can make the hazard rate rise.
    """
    influences = []
    for band in bands:
        low, high = edges[band : band + 2]
        inside, exposure = (z > low) & (z <= high), z.clip(low, high) - low
        influences.append(inside / inside.sum() - exposure / exposure.sum())
    above = z > edges[bands[1]]
    # The top of any smooth peak is crowded, so a few peaks show nothing.
    if above.sum() < FEWEST_BURSTS * run_length(above):
        return np.inf
    return float(max(correlation_time(influences[1] - influences[0]), run_length(above)))
