"""Every fit checks itself, in place of a detector for each way to be wrong.

A law must come near the samples' distribution. And the intensity of single-look compound clutter
has a hazard rate that never rises, whatever its texture. It rises at the top when the samples were
clipped before a conversion hid the pile, and at the bottom for an offset or several looks.
"""

from functools import cache
from math import isqrt, log
from typing import Any

import numpy as np
from scipy.special import digamma, zeta

from .correlation import correlation_time, run_length
from .law import Array, Law
from .rails import FEWEST_BURSTS
from .record import Record
from .samples import Samples, rows_of, thinned

TOLERATED_GAP = 0.05  # in the CDF; Pareto fits of sound recordings leave up to 0.03
TOLERATED_RISE = 0.2  # in the log of the hazard rate
DEVIATIONS = 3.5  # beyond those, counted in independent samples, that reject a fit
MOST = 1 << 17  # samples looked at

_STATUSES = np.array(["", "too-correlated", "clipped", "poor-fit"], "U16")


def check(record: Record, law: Law, bulk_only: bool = False) -> Any:
    """Why each fit of a record cannot be trusted, or "". `bulk_only` allows for targets."""
    bulk_only = bulk_only or record.signed
    few = thinned(record.values, 16 * isqrt(record.n))
    with np.errstate(all="ignore"):
        faults, log_sf_largest = _faults(record, law, few, record.probe, bulk_only)
        if not bulk_only:
            due = log_sf_largest + log(record.n)  # samples that the law puts beyond the largest
            # If there should be some, only the very top of the record can show why there are none.
            short = np.asarray((due > 1) & (faults < 2) & (few.shape[-1] < record.n))
            if not record.censored and short.any():
                rows = True if few.ndim == 1 else short
                part, some = record[rows], law if few.ndim == 1 else law_of(law, rows)
                more = thinned(part.values, MOST)
                faults[short] = _faults(part, some, more, np.sort(more), bulk_only)[0]
            faults[due < -25] = 3  # the largest sample is impossible
    return _STATUSES[faults]


def law_of(law: Law, rows: Any) -> Any:
    """Some rows of a batch's law."""
    return law.unchecked(**rows_of(vars(law), rows))


@cache
def _bands(m: int) -> tuple[Samples, Array, Array, Array]:
    """Ranks that cut m sorted samples into bands, and the share up to each.

    For each band also the log of its cumulative hazard and the deviation of that, from Rényi's
    representation of exponential order statistics.
    """
    weak = [round(m * share) for share in (0.02, 0.1, 0.25, 0.5) if m * share >= 8]
    strong = [m - (m >> k) for k in range(2, m.bit_length() - 3)] + [m - 1] * (m >= 32)
    ranks = np.unique([*weak, *strong, m // 2])
    left = m + 1 - np.append(0, ranks)
    hazard, variance = -np.diff(digamma(left)), np.diff(zeta(2, left))
    return ranks - 1, ranks / (m + 1), np.log(hazard), np.sqrt(variance) / hazard


def _faults(
    record: Record, law: Law, samples: Array, ordered: Array, bulk_only: bool
) -> tuple[Any, Any]:
    """An index into the statuses for each record, and ln sf at its largest sample."""
    m = ordered.shape[-1]
    ranks, *columns = _bands(m)
    shares, log_hazard, deviation = (v.reshape(-1, *[1] * (ordered.ndim - 1)) for v in columns)
    # On ADC steps and beyond rails, a quantile is known only to lie between two values.
    levels = np.concatenate([ordered.T[ranks], record.largest[None]])
    low = high = levels if record.signed else np.sqrt(levels)
    if record.censored or np.count_nonzero(record.health.step):
        low, high = record.cells(levels.clip(record.floor, record.ceiling))
        low[levels <= record.floor], high[levels >= record.ceiling] = -1e100 * record.signed, 1e100
    at_low = law.logsf(low)
    at_high = at_low if high is low else law.logsf(np.where(high < 1e100, high, low))
    at_high = at_high if high is low else np.where(high < 1e100, at_high, -np.inf)

    faults = np.zeros(ordered.shape[:-1], int)
    gaps = np.maximum(-np.expm1(at_low[:-1]) - shares, shares + np.expm1(at_high[:-1]))
    excess = (gaps - TOLERATED_GAP) / np.sqrt(shares * (1 - shares) / m)
    if (far := np.asarray(excess.max(axis=0) > DEVIATIONS)).any():
        level = np.take_along_axis(levels, excess.argmax(axis=0)[None], 0)[0]
        time = correlation_time(samples[far] > level[far][:, None])
        rejected = excess.max(axis=0)[far] > DEVIATIONS * np.sqrt(time)
        faults[far] = np.where(rejected, 3, gaps.max(axis=0)[far] > 5 * TOLERATED_GAP)
    if bulk_only:
        return faults, at_low[-1]

    # Each band's least and greatest log hazard rate, less any rise that the law itself has.
    z_low, z_high = low[:-1] ** 2, high[:-1] ** 2
    widest, narrowest, law_hazard = z_high.copy(), z_low.copy(), -at_low[:-1]
    widest[1:] -= z_low[:-1]
    narrowest[1:] -= z_high[:-1]
    least, most = log_hazard - np.log(widest), log_hazard - np.log(np.maximum(narrowest, 0))
    if getattr(law, "multilook", True):
        own = np.log(np.diff(law_hazard, axis=0, prepend=0) / np.diff(z_low, axis=0, prepend=0))
        own = np.fmax(np.diff(np.fmax.accumulate(own), axis=0, prepend=own[:1]), 0).cumsum(axis=0)
        least, most = least - own, most - own
    bound = np.minimum.accumulate(most + 2 * deviation)
    rises = np.nan_to_num(least - TOLERATED_RISE - bound, nan=-np.inf) / deviation
    for row in map(tuple, np.argwhere((rises.max(axis=0) > 2) & (faults < 3))):
        at = (slice(None), *row)
        j, sigmas = rises[at].argmax(), deviation.ravel()
        i = (most[at] + 2 * sigmas)[: j + 1].argmin()
        surprise = (least[at][j] - most[at][i] - TOLERATED_RISE) / np.hypot(sigmas[i], sigmas[j])
        edges = np.append(0, levels[at])
        if surprise > DEVIATIONS and surprise**2 > DEVIATIONS**2 * _hazard_time(
            samples[row], edges, i, j
        ):
            faults[row] = 2 if columns[0][j] > 0.7 and gaps[at].max() < TOLERATED_GAP else 3
    return faults, at_low[-1]


def _hazard_time(z: Array, edges: Array, *bands: Any) -> float:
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
