"""A detection threshold that rests on the record's tail."""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..fitting.fit import Fit, fit_record
from ..fitting.intervals import jackknife, plain_interval
from ..fitting.record import Record
from ..fitting.samples import (
    SampleError,
    Samples,
    from_intensity,
    require_share,
    time_last,
    to_intensity,
)
from ..rivals.fitting import LAWS
from ..rivals.waveforms import any_kind, any_record
from .tails import Tail, recorded_intensities

FEWEST = 100
# A mixture can mimic any record, but beyond its last samples it always falls like Rayleigh's law.
CANDIDATES = [name for name in LAWS if name != "rayleigh-mixture"]
_PENALTY = 2.0  # log-likelihood that an extra parameter must earn
_PLAUSIBLE = 3.0  # a law within this of the best widens the interval


@dataclass(frozen=True)
class Threshold:
    """A level that clutter alone exceeds at the rate `pfa`. Fields are arrays for 2-D input.

    Attributes
    ----------
    value
        The level, in the samples' own kind; on the magnitude for I/Q and signed samples.
    interval
        (low, high), allowing for correlated samples.
    basis
        The name of the law that it comes from; "tail" for a fit to the tail alone; "quantile"
        for the record's own quantile. For a column that cannot be used, the reason.
    extrapolates
        Whether the record is too short to test it (under 10 exceedances expected), or too clipped.
    exceedances, n
        How many samples exceed it, out of how many.
    pfa, kind
        The design false-alarm rate, and what the samples were taken to be.
    """

    value: Any
    interval: tuple[Any, Any]
    basis: Any
    extrapolates: Any
    exceedances: Any
    n: Any
    pfa: float
    kind: str


class Level(NamedTuple):
    """An intensity and its basis, with the fits that the tail bears out, best first."""

    intensity: float
    basis: str
    fits: list[Fit[Any]]


def threshold(
    x: ArrayLike, pfa: float = 1e-4, *, kind: str | None = None, level: float = 0.95, axis: int = 0
) -> Threshold:
    """Find the level that a record of clutter exceeds at a given false-alarm rate.

    A law that fits the bulk can miss the tail by many decibels. So the likeliest law is used only
    if the record's exceedances bear it out, all the way to the largest sample. Otherwise the tail
    is fitted alone, and if the record contradicts that too, its own quantile is used.

    Parameters
    ----------
    x : array_like, shape (n,) or (n, columns)
        At least 100 samples in time order, free of targets. Each column gets its own threshold.
    pfa
        The share of samples that should exceed the level.
    kind
        "amplitude", "intensity", "db" or "signed". By default complex samples are I/Q, and real
        ones are amplitudes unless some are negative, which makes them a signed waveform.
    level
        The probability that the interval covers the truth.
    axis
        The axis of time.

    Examples
    --------
    >>> from seaclutter import Pareto
    >>> found = threshold(Pareto(a=2.5, b=0.3).rvs(50_000, rng=0), pfa=1e-4)
    >>> print(f"{found.value:.0f}", found.basis, found.extrapolates)
    12 pareto True
    """
    require_share("pfa", pfa)
    require_share("level", level)
    samples = time_last(x, axis)
    if samples.shape[-1] < FEWEST:
        raise SampleError(
            f"too few samples for a threshold: need {FEWEST} along axis {axis}, "
            f"got {samples.shape[-1]}",
            "too-short",
        )
    kind = any_kind(samples, kind)
    if samples.ndim == 1:
        return _threshold(samples, pfa, kind, level)

    columns, errors = [], []
    for column in samples:
        try:
            columns.append(_threshold(np.ascontiguousarray(column), pfa, kind, level))
        except SampleError as error:
            errors.append(error)
            columns.append(Threshold(np.nan, (np.nan,) * 2, error.status, True, 0, 0, pfa, kind))
    if len(errors) == len(columns):
        raise errors[0]
    value, interval, basis, extrapolates, exceedances, n = (
        np.array([getattr(found, field.name) for found in columns])
        for field in fields(Threshold)[:-2]
    )
    return Threshold(value, tuple(interval.T), basis, extrapolates, exceedances, n, pfa, kind)


def choose_level(record: Record, tail: Tail, fits: list[Fit[Any]], pfa: float) -> Level:
    """The first of `fits` that the tail bears out, else the tail's own fit, else its quantile."""
    borne_out = [fit for fit in fits if tail.bears_out(fit.model)]
    if borne_out:
        intensity = _on_steps(record, borne_out[0].model.isf(pfa) ** 2)
        if not tail.contradicts(intensity, pfa):
            return Level(intensity, borne_out[0].model.name, borne_out)
    if pfa <= 0.1 or not tail.can_test(pfa):
        intensity = _on_steps(record, tail.fitted(pfa))
        if not tail.contradicts(intensity, pfa):
            return Level(intensity, "tail", [])
    return Level(tail.quantile(pfa), "quantile", [])


def _threshold(x: Samples, pfa: float, kind: str, level: float) -> Threshold:
    record = any_record(x, kind)
    if record.n < FEWEST:
        raise SampleError(f"too few samples besides zero padding: {record.n}", "too-short")
    z = recorded_intensities(x, record)
    tail = Tail.of(z, pfa, record)
    names = [] if record.signed else CANDIDATES
    tried = {name: fit_record(record, LAWS[name].estimator, "mle") for name in names}
    if tried and _cost(tried["pareto-noise"]) > _cost(tried["pareto"]):
        del tried["pareto-noise"]  # with no noise to speak of, it is the Pareto law over again
    fits = [fit for fit in tried.values() if fit.status != "not-converged"]
    intensity, basis, fits = choose_level(record, tail, sorted(fits, key=_cost), pfa)

    if fits:  # the record cannot tell these laws apart, so the interval spans them all
        near = [fit for fit in fits if _cost(fit) < _cost(fits[0]) + _PLAUSIBLE]
        ends = np.square([fit.interval(pfa=pfa, level=level) for fit in near])
        low, high = (_on_steps(record, end) for end in (np.nanmin(ends), np.nanmax(ends)))
    else:
        method = Tail.fitted if basis == "tail" else Tail.quantile
        pulls = jackknife(
            lambda part: np.log(method(Tail.of(part.values, pfa, record), pfa)),
            replace(record, values=z),
        )
        low, high = np.exp(plain_interval(np.log(intensity), pulls, level))
    value, low, high = from_intensity([intensity, low, high], kind).tolist()
    exceedances = int(np.count_nonzero(z > intensity))
    return Threshold(
        value, (low, high), basis, not tail.can_test(pfa), exceedances, len(z), pfa, kind
    )


def _cost(fit: Fit[Any]) -> float:
    return float(_PENALTY * LAWS[fit.model.name].size - fit.loglik)


def _on_steps(record: Record, intensity: float) -> float:
    """Raise a level by half an ADC step, or samples that were rounded up would cross it."""
    kind, step = record.health.kind, record.health.step
    if not record.coarse or record.from_iq:
        return float(intensity)
    kind = "amplitude" if record.signed else kind
    return float(
        to_intensity(from_intensity(intensity, kind) + step / 2 + record.health.offset.real, kind)
    )
