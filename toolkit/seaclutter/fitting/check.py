"""The check of every fit: a law must explain both ends of its record, and the bulk.

The law and the sorted samples are compared at rates of 1/2, 1/5, 1/10, … from either end. Each
kind of miss has a tolerance, and what is left over is weighed in independent samples.
"""

from functools import cache

import numpy as np

from ..law import Law
from ..numerics import Array, Indices, Mask
from ..points import CHUNK
from .correlation import correlation_time, run_length
from .likelihood import Estimate
from .record import Record
from .samples import Texts, count, thinned

TOLERATED_GAP = 0.05  # in the CDF; Pareto fits of sound recordings leave up to 0.03
TOLERATED_MISS = 2.0  # 3 dB: a ratio of levels in a tail, or of shares among the weakest samples
TOLERATED_SHARE = 0.001  # of weak samples, missing or spare; it moves Pareto's a by about 1 %
TOLERATED_RISE = 1.2  # a ratio of hazard rates
_FEWEST_BEYOND = 20  # samples past a level, for the record to show where it is
IMPOSSIBLE = -25  # ln of an expected count at which one sample refutes a law
# Deviations beyond a tolerance that call for a closer look; that reject a law; and that leave it
# in doubt, however few of the samples are independent.
DOUBTFUL, SURE, GLARING = 1.0, 3.5, 7.0

_RATES = np.outer(0.1 ** np.arange(6), [0.5, 0.2, 0.1]).ravel()
_STRAYS = 3  # weak samples that may have come through a gate, in a long record
_TAIL = 0.15  # rates below this are a tail's
_FROZEN = 0.8  # of the median intensity; I/Q with its middle so far out has kept to one phase
_BLOCKS = 32  # the median of their maxima is a level that about 22 samples exceed
_USUAL = 0.6  # under the right law, the log of that count is this near in 97 records of 100
# χ² over the lowest six levels: chance passes the first once in 2,000 records. The second is for
# padded ones, whose true zeros may have been estimated as for a calm sea.
_MISFIT, _PADDED_MISFIT = 20.0, 13.0
# An earlier fault explains the later ones. Targets can cause any but the first.
_FAULTS = ("poor-fit", "clipped", "poor-tail", "poor-fit")


@np.errstate(all="ignore")
def check(record: Record, estimate: Estimate[Law], bulk_only: bool) -> Texts:
    """Why each fit of a record cannot be trusted, or "". `bulk_only` allows for targets."""
    law = estimate.model
    status = np.full(record.values.shape[:-1], "", "U16")
    status[np.abs(record.centre) ** 2 > _FROZEN * abs(record.quantile(0.5))] = "too-correlated"
    # Sorting every sample would take as long as the fit, so a subsample picks out the doubtful.
    doubtful = _deviations(record, law, record.probe).max(axis=(0, 1)) > DOUBTFUL
    if not record.signed and record.probe.size < record.values.size:
        starts = np.arange(_BLOCKS) * record.n // _BLOCKS
        level = np.sort(np.maximum.reduceat(record.values, starts, axis=-1)).T[_BLOCKS // 2]
        doubtful |= abs(law.logsf(np.sqrt(level)) + np.log(record.n / 22)) > _USUAL
    due = law.logsf(np.sqrt(abs(record.largest))) + np.log(record.n)
    status[(due < IMPOSSIBLE) & (not (bulk_only or record.signed))] = "poor-fit"
    status[np.isnan(due)] = "not-converged"
    if record.coarse and not record.declared and record.step_kind in ("amplitude", "intensity"):
        status[_misses_the_zeros(record, law)] = "coarse-steps"
    doubtful |= record.signed or record.censored
    if doubtful.any():
        law = estimate.where(doubtful).model
        status[doubtful] = _judged(record.where(doubtful), law, status[doubtful], bulk_only)
    return status


@np.errstate(all="ignore")
def tail_miss(record: Record, law: Law) -> tuple[float, float]:
    """The rate at which one record most surely refutes a law's tail, and the law's excess in dB."""
    ordered = np.sort(thinned(record.values, CHUNK))
    rank = _ranks(len(ordered))[_deviations(record, law, ordered)[2].argmax()]
    rate = 1 - (rank + 0.5) / len(ordered)
    centre = np.median(ordered) if record.signed else 0
    own = ordered[rank] if record.signed else np.sqrt(ordered[rank])
    return min(rate, 1 - rate), float(20 * np.log10(abs((law.isf(rate) - centre) / (own - centre))))


def _judged(record: Record, law: Law, status: Texts, bulk_only: bool) -> Texts:
    """`status`, with the gravest fault that each record shows beyond chance."""
    samples = np.atleast_2d(thinned(record.values, CHUNK))
    ordered = np.sort(samples)
    m = ordered.shape[1]
    # Weak samples that are missing cannot show their correlation, so commoner ones speak for them.
    ranks = _ranks(m).clip(0 if record.signed else m // 5)
    faults = _FAULTS[:1] if bulk_only else _FAULTS
    undecided = np.ones(len(status), bool)
    for fault, deviations in zip(faults, _deviations(record, law, ordered), strict=False):
        worst = deviations.max(axis=0)
        if len(rows := np.flatnonzero((worst > SURE) & undecided)):
            above = samples[rows] > ordered[rows, ranks[deviations.argmax(axis=0)[rows]], None]
            # No sequence of powers can make the hazard rate rise, so slow texture excuses no rise.
            time = run_length(above) if fault == "clipped" else correlation_time(above)
            unsettled = (time == np.inf) | (worst[rows] > GLARING)
            status[rows[unsettled & (status[rows] == "")]] = "too-correlated"
            sure = rows[worst[rows] > SURE * np.sqrt(time)]
            status[sure], undecided[sure] = fault, False
    return status


@cache
def _ranks(m: int) -> Indices:
    """Nearly the smallest of m sorted samples, and the countable rates from either end."""
    counts = np.rint(m * _RATES[m * _RATES >= min(_FEWEST_BEYOND, m / 5)]).astype(int)
    return np.concatenate([[min(_STRAYS, m // 5000)], counts[:0:-1], m - 1 - counts])


def _deviations(record: Record, law: Law, ordered: Array) -> Array:
    """How far the law is beyond each tolerance (faults, ranks, ...), for independent samples."""
    m = ordered.shape[-1]
    ranks = _ranks(m)
    middle = len(ranks) // 2
    levels = ordered.T[ranks]
    ranks = ranks.reshape(-1, *[1] * (ordered.ndim - 1))
    seen = 1 - (ranks + 0.5) / m
    low, high = _bounds(record, ordered, ranks, levels)
    centre = levels[middle] if record.signed else 0
    stretch = TOLERATED_MISS ** (np.sign(0.5 - seen) / 2)
    lower, higher = centre + (low - centre) / stretch, centre + (high - centre) * stretch
    most, least, most_in_tail, least_in_tail = law.sf(np.array([low, high, lower, higher]))

    def beyond(share: Array, limit: Array) -> Array:
        """The arcsine gives every share the same standard error."""
        return np.asarray(np.sqrt(4 * m) * (np.arcsin(np.sqrt(share)) - np.arcsin(np.sqrt(limit))))

    gap, rise, tail, spare = deviations = np.zeros((len(_FAULTS), *levels.shape))
    gap[:] = np.fmax(beyond(seen, most + TOLERATED_GAP), beyond(least - TOLERATED_GAP, seen))
    in_tail = (seen < _TAIL) | (record.signed & (seen > 1 - _TAIL) & (ranks > _STRAYS))
    tail[:] = np.fmax(beyond(seen, most_in_tail), beyond(least_in_tail, seen)) * in_tail
    if not record.signed:
        # Ties stand for the gap below them, where their lattice was not found.
        tied = count(ordered[..., : m // 4] <= levels[:middle, ..., None]) / m
        up_to = np.maximum(tied, 1 - seen[:middle])
        missing = beyond((1 - most[:middle] - TOLERATED_SHARE) / TOLERATED_MISS, up_to)
        gap[:middle] = np.fmax(gap[:middle], missing)
        spare[:] = beyond((1 - seen - TOLERATED_SHARE) / TOLERATED_MISS, 1 - least)
        rise[middle + 2 :] = _rises(*(each[middle:] for each in (low, high, m * seen, most)))
    return np.fmax(deviations, 0)


def _bounds(record: Record, ordered: Array, ranks: Indices, levels: Array) -> tuple[Array, Array]:
    """The least and the greatest amplitude or signed value that steps and rails leave possible."""
    if not (record.censored or np.count_nonzero(record.health.step)):
        return (levels, levels) if record.signed else (np.sqrt(levels),) * 2
    low, high = record.cells(levels.clip(record.floor, record.ceiling))
    low[levels <= record.floor] = -1e100 * record.signed
    # Most of the I/Q beyond the ceiling is not clipped, and the rest can displace it only so far.
    displaced = ranks + np.ceil(record.health.clipped * len(ordered.T)).astype(int)
    utmost = np.sqrt(np.take_along_axis(ordered.T, displaced.clip(0, len(ordered.T) - 1), 0))
    known = (displaced < len(ordered.T) - 1) & (record.kind == "iq")
    return low, np.where(levels < record.ceiling, high, np.where(known, utmost, 1e100))


def _rises(low: Array, high: Array, counts: Array, sf: Array) -> Array:
    """By how many deviations the hazard rate of each band tops that of either band before it.

    In single-look compound clutter that of the intensity never rises, whatever the texture. It
    does where samples were clipped before a conversion hid the pile. A law may excuse its own rise.
    """
    hazard = np.log(counts[:-1] / counts[1:])
    low, high = low**2, high**2
    least = hazard / (high[1:] - low[:-1])
    most = hazard / np.maximum(low[1:] - high[:-1], 0)
    own = np.log(sf[:-1] / sf[1:]) / (low[1:] - low[:-1])
    variance = 1 / (counts[:-1] - counts[1:])
    rises = np.zeros(least.shape)
    for lag in (1, 2):
        ratio = most[:-lag] / least[lag:] * np.fmax(own[lag:] / own[:-lag], 1)
        rise = (1 - ratio * TOLERATED_RISE) / np.sqrt(variance[:-lag] + variance[lag:])
        rises[lag:] = np.fmax(rises[lag:], rise)
    return rises[1:]


def _misses_the_zeros(record: Record, law: Law) -> Mask | bool:
    """Whether zeros are many, or suggest a cut or padding, and the law misses the lowest counts.

    Padding scattered among them cannot then be told from a sea that the law does not describe.
    """
    summary, z = record.summary(), thinned(record.values, CHUNK)
    low, high = edges = summary.ends[:, :6]
    padded = record.health.padding > 0
    many = (summary.counts[0] > record.n / 20) | (record.health.offset != 0) | padded
    many &= low[0] == 0
    if not many.any():
        return False
    seen = summary.counts[:6]
    due = -record.n * np.diff(law.sf(np.minimum(edges, 1e100)), axis=0)[0]
    misfit = ((seen - due) ** 2 / due * (due > 5) * (seen > 0)).sum(axis=0)
    weakest = z <= high[0, ..., None] ** 2
    misfit /= np.sqrt(correlation_time(weakest)) * run_length(weakest)
    return np.asarray(many & (misfit > np.where(padded, _PADDED_MISFIT, _MISFIT)))
