"""Several looks: one unless the samples clearly show more, and then estimated."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Generic, NamedTuple

import numpy as np

from ..law import Law
from ..newton import SPACING
from ..numerics import Array, Mask
from ..pareto.likelihood import maximum
from .correlation import BLOCKS, LONGEST_FROZEN, correlation_time
from .likelihood import Estimate, LawT, Parameterisation, log_terms, most_likely
from .record import Record
from .samples import PerRecord, thinned
from .summary import Summary

MOST_LOOKS = 1000.0
SHORTEST = 100  # samples that can show whether they drift
# Deviations, counted in independent samples, by which several looks fit better than one.
CLEARLY, PERHAPS = 3.5, 1.0
_SURE_RISE = 0.2  # in the log of the hazard rate, which one look never raises
_WIDEST_DB = 300  # from the median; no level in decibels lies farther
_LUCK = 2.0  # the log-likelihood by which amplitudes may pass for decibels


def require_looks(looks: float | None, kind: str) -> None:
    """Refuse a number of looks that samples of this kind cannot have."""
    if looks is not None and not (np.ndim(looks) == 0 and 1 <= looks <= MOST_LOOKS):
        raise ValueError(f"looks must be one number from 1 to {MOST_LOOKS:g}, not {looks}")
    if looks not in (None, 1) and kind in ("iq", "signed"):
        raise ValueError("I/Q samples and waveforms have one look; averaging takes intensities")


def with_looks(single: Estimate[LawT], record: Record, looks: float | None) -> Estimate[LawT]:
    """Refit a `single`-look maximum with these `looks`, or with their number free if None."""
    own = single.coordinates
    results = [
        _refitted(replace(own, theta=theta), record, looks) for theta in (own.theta, *own.restarts)
    ]
    return max(results, key=lambda result: result.loglik)


def _refitted(own: Parameterisation[LawT], record: Record, looks: float | None) -> Estimate[LawT]:
    # Looks narrow the speckle, so what the single look explained now takes a spikier texture.
    found = own if looks else _wider(own)
    moves = np.zeros((3, 1 if looks else 5, *found.theta.shape))
    moves.T[0] = [0.0, 0.3, 0.8]
    if not looks:
        moves.T[-1] = np.log([1.3, 2, 4, 10, 40])[:, None]
    build = partial(looked, own.build, float(looks)) if looks else found.build
    starts = np.concatenate(found.theta + moves)
    return most_likely(build, record.summary(), starts, found.bounds)


class Looks(NamedTuple, Generic[LawT]):
    """Which records show several looks, their estimate, and which others might have several."""

    chosen: Mask
    estimate: Estimate[LawT] | None = None
    ambiguous: Mask | bool = False


def more_looks(single: Estimate[LawT], record: Record, deviations: float = CLEARLY) -> Looks[LawT]:
    """Try several looks on the records that a score test picks out."""
    score = single.looks_score
    tried = np.full(record.values.shape[:-1], not record.from_iq)
    tried &= score is None or score > 0.7 * deviations
    if tried.any():  # only a very spiky texture keeps several looks from raising the hazard rate
        tried &= (_hazard_rise(record) > 0) | (getattr(single.model, "tail", 1) > 0.7)
    if tried.any() and score is None:
        own = single.where(tried).coordinates
        tried[tried] = _score_test(own, record.where(tried).summary()) > 0.7 * deviations
    if not tried.any():
        return Looks(tried)
    record, single = record.where(tried), single.where(tried)
    several = with_looks(single, record, None)
    better = _fits_better(several, single, record, deviations)
    doubtful = better & (deviations == CLEARLY) & _speckle_may_be_frozen(record)
    kept = better & ~doubtful
    chosen, ambiguous = tried.copy(), tried.copy()
    chosen[tried], ambiguous[tried] = kept, doubtful
    return Looks(chosen, several.where(kept) if kept.any() else None, ambiguous)


def _score_test(plain: Parameterisation[Law], summary: Summary) -> Array:
    """How strongly the samples pull the looks up from the single-look maximum, in deviations.

    Rao's test needs no second fit, so it decides cheaply which records deserve one. Samples are
    taken as independent.
    """
    wider = _wider(plain)
    dims = wider.theta.shape[-1]
    weights = np.concatenate([summary.weights, summary.counts])
    moves = SPACING * np.eye(dims + 1, dims, -1).reshape(
        dims + 1, 1, *[1] * (weights.ndim - 1), dims
    )
    with np.errstate(all="ignore"):
        laws = plain.at(plain.theta + moves[:-1, ..., :-1]), wider.at(wider.theta + moves[-1:])
        terms = np.concatenate([log_terms(law, summary) for law in laws])
        scores = np.nan_to_num(terms[1:] - terms[0], posinf=0, neginf=0) / SPACING
        totals = (scores * weights).sum(axis=1)
        scores -= (totals / summary.n)[:, None]
        information = np.einsum("ig...,jg...,g...->...ij", scores, scores, weights)
        variance = np.linalg.inv(information + 1e-9 * summary.n[..., None, None] * np.eye(dims))
        return np.asarray(totals[-1] * np.sqrt(variance[..., -1, -1]))[()]


def _fits_better(
    several: Estimate[LawT], single: Estimate[LawT], record: Record, deviations: float
) -> Mask:
    """Whether several looks gain that many deviations, and mimic nothing else."""
    few = np.sqrt(thinned(record.values, 1 << 14)).T
    with np.errstate(all="ignore"):
        logpdf = several.model.logpdf(few)
        gains = np.nan_to_num(logpdf - single.model.logpdf(few)).clip(-50, 50)
    time = 1 + (correlation_time(gains.T) - 1) * record.n / len(few)
    # A texture of another shape can mimic a fraction of a look, but never a rising hazard rate.
    least: PerRecord = 1.8 if deviations == CLEARLY else 1.2
    if record.coarse and deviations == CLEARLY:  # and among many zeros, a cut can mimic several
        weak = record.quantile(0.05)
        least = np.where(record.cells(weak)[0], least, np.inf)
    looks = several.model.fields["looks"]
    real = (_hazard_rise(record, surely=True) > _SURE_RISE) | (looks > least)
    real &= looks < MOST_LOOKS - 1  # looks that run to their bound mimic a gate
    if record.kind != "db":  # decibels that are taken for amplitudes are as steady as many looks
        if record.kind == "intensity":
            logpdf -= np.log(2 * few)
            few **= 2
        real &= loglik_as_decibels(few.T) < logpdf.sum(axis=0) + _LUCK
    return np.asarray(real & (2 * (several.loglik - single.loglik) > deviations**2 * time))


def loglik_as_decibels(x: Array) -> Array:
    """The log density of values (..., n) under Pareto's law, if they are levels in decibels."""
    levels = (x - np.median(x, axis=-1, keepdims=True)).clip(-_WIDEST_DB, _WIDEST_DB)
    law, log_mean = maximum(10 ** (levels / 10))
    return np.asarray(x.shape[-1] * (log_mean + np.log(np.log(10) / 10 / law.power) - 1 - law.tail))


def _speckle_may_be_frozen(record: Record) -> Mask:
    """Whether a record may lie within a few coherence times, where one look is as steady as many.

    A short one then drifts smoothly. A very short one need not show even that.
    """
    if not SHORTEST <= record.n <= LONGEST_FROZEN:
        return np.asarray(record.n < SHORTEST)
    logs = np.log(record.values[..., : record.n // BLOCKS * BLOCKS])
    means = logs.reshape(*logs.shape[:-1], BLOCKS, -1).mean(axis=-1)
    # Von Neumann's ratio, which is 2 ± 0.5 for independent blocks.
    return np.asarray((np.diff(means) ** 2).mean(axis=-1) < 0.9 * means.var(axis=-1, ddof=1))


def _hazard_rise(record: Record, surely: bool = False) -> Array:
    """ln of the mean hazard rate of the weakest 30 % over that of the weakest 5 %."""
    shares = np.array([0.05, 0.3])
    levels = record.probe.T[(shares * record.probe.shape[-1]).astype(int)]
    if surely:  # wherever in their ADC cells the two quantiles lie
        low, high = record.cells(levels)
        levels = np.array([low[0], high[1]]) ** 2
    with np.errstate(divide="ignore"):
        hazards = np.log1p(-shares)
        return np.asarray(np.log(levels[0] / levels[1] * hazards[1] / hazards[0]))


def _wider(found: Parameterisation[LawT]) -> Parameterisation[LawT]:
    """The same maximum, with ln(looks) as a further coordinate."""
    theta = np.append(found.theta, np.zeros_like(found.theta[..., :1]), axis=-1)
    bounds = np.append(found.bounds, [[0, np.log(MOST_LOOKS)]], axis=0)
    return Parameterisation(partial(_free, found.build), theta, bounds)


def _free(build: Callable[..., LawT], *theta: Array) -> LawT:
    return looked(build, np.exp(theta[-1]), *theta[:-1])


def looked(build: Callable[..., LawT], looks: PerRecord, *theta: Array) -> LawT:
    """The law that `build` makes, with these `looks`."""
    law = build(*theta)
    return law.unchecked(**vars(law) | {"looks": looks})
