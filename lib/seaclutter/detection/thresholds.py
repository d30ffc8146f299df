"""A detection threshold that rests on the record's tail."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..fitting.check import check, law_of
from ..fitting.estimation import Options, fit_records
from ..fitting.fit import Fit, merged
from ..fitting.inspection import Faults, Input, inspect
from ..fitting.law import Array
from ..fitting.looks import require_looks
from ..fitting.record import Batch, Record, gathered
from ..fitting.samples import (
    SampleError,
    Samples,
    from_intensity,
    require_share,
    rows_of,
)
from ..rivals import estimators
from ..rivals.models import CLUTTER, MODELS, any_kind, free_parameters
from .levels import borne_out, choose_level
from .recorded import above_the_step, reach, recorded_level
from .tails import Tail

FEWEST = 100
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
    batch = records if isinstance(records, Batch) else Batch([(0, records)], 1, records.kind)
    found, failed = [], []
    for rows, part in batch.parts:
        if isinstance(part, Record) and part.n < FEWEST:
            where = "besides zero padding" if part.health.padding else f"along axis {axis}"
            part = SampleError(
                f"too few samples for a threshold: need {FEWEST} {where}, got {part.n}", "too-short"
            )
        if isinstance(part, SampleError):
            failed.append((rows, part))
        else:
            found.append(
                (
                    np.atleast_1d(rows),
                    _thresholds(part if np.ndim(rows) else part[True], rates, looks, level),
                )
            )
    if not found:
        raise failed[0][1]

    def joined(i: int, name: str, missing: Any) -> Any:
        causes = [(rows, error.status) for rows, error in failed if isinstance(missing, str)]
        whole = gathered(
            [(rows, each[i][name]) for rows, each in found] + causes, batch.size, missing
        )
        return whole if batch is records else whole.item()

    results = []
    for i, pfa in enumerate(rates):
        get = partial(joined, i)
        value, low, high, lowest, rarest, commonest = (get(name, np.nan) for name in _NUMBERS)
        counts: Any = get("extrapolates", True), get("exceedances", 0), get("n", 0)
        rest: Any = pfa, batch.kind, get("status", ""), lowest, (rarest, commonest)
        results.append(Threshold(value, (low, high), get("basis", ""), *counts, *rest))
    return results


_NUMBERS = ("value", "low", "high", "lowest", "rarest", "commonest")


def _thresholds(
    record: Record, rates: Sequence[float], looks: float | None, confidence: float
) -> list[dict[str, Any]]:
    """The fields of each rate's threshold, for records that are fitted alike."""
    tail = Tail.of(record.recorded(), record.n, max(rates))
    fits = {} if record.signed else _candidates(record, looks)
    clipped = check(record, fits["pareto"].model) == "clipped" if fits else False
    costs: Any = [
        _PENALTY * free_parameters(fit, name) - fit.loglik / tail.cluster
        for name, fit in fits.items()
    ]
    costs = np.where(
        borne_out(record, tail, list(fits.values())), np.reshape(costs, (-1, len(tail.top))), np.inf
    )
    results = []
    for pfa in rates:
        value, basis, lowest = choose_level(record, tail, list(fits.values()), costs, clipped, pfa)
        by_law, reached = np.isin(basis, CLUTTER), ~np.isnan(value)
        ends = np.where(by_law, value, above_the_step(record, tail.interval(pfa, confidence)))
        # The record cannot tell the likeliest laws apart, so the interval spans them all.
        for fit, cost in zip(fits.values(), costs, strict=True):
            if (near := reached & (cost < costs.min(axis=0) + _PLAUSIBLE)).any():
                ends = np.sort(
                    [*ends, *_law_interval(record, fit, near, value, pfa, confidence)], axis=0
                )[[0, -1]]
        top = np.where(np.isfinite(record.rail), np.maximum(reach(record), tail.top[:, 0]), np.inf)
        levels = from_intensity(
            [value, np.minimum(ends[0], value), np.clip(ends[1], value, np.maximum(top, value))],
            record.kind,
        )
        drift, error = tail.later_rates(pfa), tail.plausible_rates(pfa, confidence)
        later = np.where(
            reached, [np.minimum(drift[0], error[0]), np.maximum(drift[1], error[1])], np.nan
        )
        results.append(
            dict(zip(_NUMBERS, [*levels, lowest, *later], strict=True))
            | {"basis": basis, "status": np.where(reached, "ok", basis), "n": record.n}
            | {
                "extrapolates": ~(tail.can_test(pfa) & reached),
                "exceedances": tail.count_above(value),
            }
        )
    return results


def _candidates(record: Record, looks: float | None) -> dict[str, Fit[Any]]:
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
        plain = fits[name]
        if plain.estimator and plain.parameterisation and not plain.model.multilook:
            score = estimators.noise_score(plain.parameterisation, record)
            # The score test foresees the gain in log-likelihood only roughly.
            if (tried := (score > 1.8) & (plain.loglik + score**2 > best)).any():
                unchecked = Options(batched=True, checks="none")
                fit = fit_records(
                    record[tried], partial(estimators.noisy, plain.estimator), "mle", unchecked
                )
                fits[f"{name}-noise"] = merged([(np.flatnonzero(tried), fit)], record)
    return fits


def _law_interval(
    record: Record, fit: Fit[Any], near: Samples, value: Array, pfa: float, confidence: float
) -> Array:
    """A law's interval (2, rows) as recorded intensities, in the `near` rows; else `value`."""
    with np.errstate(all="ignore"):
        ends = fit.range_of(lambda law: law.isf(pfa), confidence, near)[:, near]
    part, law = record[near], law_of(fit.model, near)
    moved = np.sqrt(above_the_step(part, recorded_level(part, law, pfa))) - law.isf(pfa)
    spanned = np.array([value, value])
    spanned[:, near] = np.where(np.isnan(ends), value[near], np.maximum(ends + moved, 0) ** 2)
    return spanned
