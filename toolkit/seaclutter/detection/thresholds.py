"""A detection threshold that rests on the record's tail."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..checks import SampleError
from ..fitting.check import check, law_of
from ..fitting.declared import Faults
from ..fitting.estimation import Options, fit_records
from ..fitting.fit import Fit, merged
from ..fitting.inspection import Input, inspect
from ..fitting.looks import require_looks
from ..fitting.record import Record, gathered
from ..fitting.samples import count, from_intensity, require_share, rows_of
from ..law import Law
from ..numerics import Array
from ..rivals import estimators
from ..rivals.models import CLUTTER, MODELS, any_kind, free_parameters
from .levels import Level, borne_out, choose_level
from .recorded import above_the_step, reach, recorded_level
from .tails import Tail

FEWEST = 100
_MOST_COUNTED = 1 << 16  # exceedances; more would not steady a level
_PENALTY = 2.0  # log-likelihood that an extra parameter must earn
_PLAUSIBLE = 3.0  # a law within this of the best widens the interval


@dataclass(frozen=True)
class Threshold:
    """A level that clutter alone exceeds at the rate `pfa`. Fields are arrays for 2-D input.

    Attributes
    ----------
    value
        The level, in the samples' own kind; on the magnitude for I/Q and signed samples. NaN if
        there is none.
    interval
        (low, high), allowing for correlated samples.
    basis
        The name of the law that it comes from; "tail" for a fit to the tail alone; "quantile"
        for the record's own quantile. Where there is no level, the status.
    extrapolates
        Whether the record is too short to count it (under 10 independent exceedances are due).
    exceedances, n
        How many of the samples that set it exceed it, out of how many.
    pfa, kind
        The design false-alarm rate, and what the samples were taken to be.
    status
        "ok"; "unreachable" if the receiver clips below the level; or why a column cannot be used.
    lowest_pfa
        The lowest rate that the receiver allows, or 0 if it shows no limit.
    later
        (low, high): the rates to expect on a later stretch a quarter as long as the record.
    """

    value: Any
    interval: tuple[Any, Any]
    basis: Any
    extrapolates: Any
    exceedances: Any
    n: Any
    pfa: float
    kind: str
    status: Any = "ok"
    lowest_pfa: Any = 0.0
    later: tuple[Any, Any] = (np.nan, np.nan)

    def __getitem__(self, column: int) -> "Threshold":
        """The threshold of one column."""
        fields = rows_of(vars(self) | {"interval": 0, "later": 0}, column)
        ranges = {
            name: tuple(float(end[column]) for end in vars(self)[name])
            for name in ("interval", "later")
        }
        return replace(self, **fields | ranges)  # type: ignore[arg-type]

    @property
    def reason(self) -> str:
        """Why one record has no level, as a sentence; "" if it has one."""
        if np.ndim(self.status) or self.status != "unreachable":
            return ""
        return (
            f"the receiver clips below the level for a rate of {self.pfa:g}; "
            f"the lowest rate that it allows is about {self.lowest_pfa:.2g}"
        )


def threshold(
    x: Input,
    pfa: float = 1e-4,
    *,
    kind: str | None = None,
    looks: float | None = None,
    faults: Faults = None,
    level: float = 0.95,
    axis: int = 0,
) -> Threshold:
    """Find the level that a record of clutter exceeds at a given false-alarm rate.

    A law that fits the bulk can miss the tail by many decibels. So the likeliest law is used only
    if the record's exceedances bear it out, all the way to the largest sample. Otherwise the tail
    is fitted alone, and if the record contradicts that too, its own quantile is used. No level
    is given that the receiver cannot reach.

    Parameters
    ----------
    x : array_like, shape (n,) or (n, columns)
        At least 100 samples in time order, free of targets. Each column gets its own threshold.
    pfa
        The share of samples that should exceed the level.
    kind
        "amplitude", "intensity", "db" or "signed". By default complex samples are I/Q, and real
        ones are amplitudes unless some are negative, which makes them a signed waveform.
    looks, faults
        As in `fit_pareto`.
    level
        The probability that the interval covers the truth.
    axis
        The axis of time.

    Examples
    --------
    >>> import seaclutter as sc
    >>> found = sc.threshold(sc.Pareto(a=2.5, b=0.3).rvs(50_000, rng=0), pfa=1e-4)
    >>> print(f"{found.value:.0f}", found.basis, found.extrapolates)
    12 pareto True
    """
    return thresholds(x, [pfa], kind=kind, looks=looks, faults=faults, level=level, axis=axis)[0]


def thresholds(
    x: Input,
    rates: Sequence[float],
    *,
    kind: str | None = None,
    looks: float | None = None,
    faults: Faults = None,
    level: float = 0.95,
    axis: int = 0,
) -> list[Threshold]:
    """`threshold` at each of several rates, from one inspection and one fit of each law."""
    for pfa in rates:
        require_share("pfa", pfa)
    require_share("level", level)
    records = inspect(x, any_kind(x, kind), faults, axis)
    require_looks(looks, records.kind)
    of_part = partial(_thresholds, rates=rates, looks=looks, confidence=level)
    if isinstance(records, Record):
        return [each[0] for each in of_part(records[True])]
    found, failed = [], []
    for rows, part in records.parts:
        try:
            if isinstance(part, SampleError):
                raise part
            found.append((np.atleast_1d(rows), of_part(part if np.ndim(rows) else part[True])))
        except SampleError as error:
            failed.append((rows, error))
    if not found:
        raise failed[0][1]
    by_rate = ([(rows, each[i]) for rows, each in found] for i in range(len(rates)))
    return [_joined(parts, failed, records.size) for parts in by_rate]


def _joined(
    parts: list[tuple[Any, Threshold]], failed: list[tuple[Any, SampleError]], size: int
) -> Threshold:
    """One threshold over all the rows of a batch."""

    def joined(name: str, missing: float | str) -> Any:
        causes = [(rows, error.status) for rows, error in failed if missing == ""]
        return gathered([(rows, vars(each)[name]) for rows, each in parts] + causes, size, missing)

    def ends(name: str) -> Any:
        return tuple(
            gathered([(r, vars(each)[name][i]) for r, each in parts], size, np.nan) for i in (0, 1)
        )

    missing: dict[str, float | str] = {
        "value": np.nan,
        "lowest_pfa": np.nan,
        "basis": "",
        "status": "",
    }
    missing |= {"extrapolates": True, "exceedances": 0, "n": 0}
    fields = {name: joined(name, blank) for name, blank in missing.items()}
    return replace(parts[0][1], **fields, interval=ends("interval"), later=ends("later"))


def _thresholds(
    record: Record, rates: Sequence[float], looks: float | None, confidence: float
) -> list[Threshold]:
    """Each rate's threshold, for a batch of records that are fitted alike."""
    if record.n < FEWEST:
        where = "besides zero padding" if np.any(record.health.padding) else "in time"
        cause = f"too few samples for a threshold: need {FEWEST} {where}, got {record.n}"
        raise SampleError(cause, "too-short")
    # A common level of a very long record is settled by a part of it, which bounds the memory.
    strides = {pfa: int(record.n * pfa / _MOST_COUNTED) | 1 for pfa in rates}
    tail = Tail.of(record.recorded(), record.n, max(p * (strides[p] == 1) for p in rates))
    named = {} if record.signed else _candidates(record, looks)
    fits, clipped = (
        [*named.values()],
        bool(named) and check(record, named["pareto"].model) == "clipped",
    )
    costs = np.where(borne_out(record, tail, fits), 0.0, np.inf)
    for cost, (name, fit) in zip(costs, named.items(), strict=True):
        cost += np.nan_to_num(_PENALTY * free_parameters(fit, name) - fit.loglik / tail.cluster)
    results = []
    for pfa in rates:
        few = record.take(slice(None, None, strides[pfa]))
        own = tail if strides[pfa] == 1 else Tail.of(few.recorded(), few.n, pfa)
        chosen = choose_level(record, own, fits, costs, clipped, pfa)
        ends = _interval(record, own, fits, costs, chosen, pfa, confidence)
        value, low, high = from_intensity([chosen.intensity, *ends], record.kind)
        reached = ~np.isnan(value)
        rarest, commonest = np.where(reached, _later(own, chosen, ends, pfa, confidence), np.nan)
        results.append(
            Threshold(
                value,
                (low, high),
                chosen.basis,
                extrapolates=~(own.can_test(pfa) & reached),
                exceedances=sum(count(z > chosen.intensity[:, None]) for z in record.recorded()),
                n=record.n,
                pfa=pfa,
                kind=record.kind,
                status=np.where(reached, "ok", chosen.basis),
                lowest_pfa=chosen.lowest_pfa,
                later=(rarest, commonest),
            )
        )
    return results


def _later(tail: Tail, level: Level, ends: Array, pfa: float, confidence: float) -> Array:
    """The range (2, rows) of later rates: by the sea's drift, or else by the level's own error."""
    error = tail.plausible_rates(pfa, confidence)
    if (by_law := np.isin(level.basis, CLUTTER) & tail.can_fit(pfa)).any():
        # A law is surer than the tail alone. If an end is the true level, ours has this rate.
        with np.errstate(all="ignore"):
            rates = pfa * tail.fitted_rate(level.intensity) / tail.fitted_rate(ends)
        error = np.where(by_law & np.isfinite(rates), rates.clip(*error), error)
    drift = tail.later_rates(pfa)
    return np.array([np.minimum(drift[0], error[0]), np.maximum(drift[1], error[1])])


def _interval(
    record: Record,
    tail: Tail,
    fits: list[Fit[Law]],
    costs: Array,
    level: Level,
    pfa: float,
    confidence: float,
) -> Array:
    """The ends (2, rows) of a level's interval, as intensities.

    The record cannot tell the likeliest laws apart, so the interval spans those of them all.
    """
    value = level.intensity
    by_tail = above_the_step(record, tail.interval(pfa, confidence))
    low, high = np.where(np.isin(level.basis, CLUTTER), value, by_tail)
    for fit, cost in zip(fits, costs, strict=True):
        if (near := ~np.isnan(value) & (cost < costs.min(axis=0) + _PLAUSIBLE)).any():
            with np.errstate(all="ignore"):
                ends = fit.range_of(lambda law: law.isf(pfa), confidence, near)[:, near]
            part, law = record[near], law_of(fit.model, near)
            ends += np.sqrt(above_the_step(part, recorded_level(part, law, pfa))) - law.isf(pfa)
            low[near] = np.fmin(low[near], np.maximum(ends[0], 0) ** 2)
            high[near] = np.fmax(high[near], ends[1] ** 2)
    full_scale = np.maximum(reach(record), tail.top[:, 0])
    return np.array([np.minimum(low, value), np.maximum(np.minimum(high, full_scale), value)])


def _candidates(record: Record, looks: float | None) -> dict[str, Fit[Law]]:
    """The laws that a level may come from, fitted to every row; the noisy ones where they may gain.

    A Rayleigh mixture can mimic any record, but beyond its last samples falls like Rayleigh's law.
    """
    fits = {}
    for name in CLUTTER:
        if not {"noise", "k"} & set(MODELS[name].options):
            options = {"looks": looks} if "looks" in MODELS[name].options else {}
            fits[name] = MODELS[name].fit(record, checks="none", **options)
    best = np.max([fit.loglik for fit in fits.values()], axis=0)
    for name in ("pareto", "k"):
        # The rows with one look come first, if the others were fitted apart.
        rows, plain = (fits[name].parts or [(np.arange(len(best)), fits[name])])[0]
        if isinstance(plain, Fit) and plain.parameterisation and not plain.model.multilook:
            score = estimators.noise_score(plain.parameterisation, plain.record)
            # The score test foresees the gain in log-likelihood only roughly.
            if (tried := (score > 1.8) & (plain.loglik + score**2 > best[rows])).any():
                noisy: Any = partial(estimators.noisy, plain.estimator)  # type: ignore[arg-type]
                fit = fit_records(plain.record[tried], noisy, "mle", Options(True, checks="none"))
                fits[f"{name}-noise"] = merged([(np.asarray(rows)[tried], fit)], record)
    return fits
