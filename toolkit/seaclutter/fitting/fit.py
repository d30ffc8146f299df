"""The one result that every fitter returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from html import escape
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..checks import SampleError, require_choice
from ..law import Law
from ..numerics import Array, Indices, Mask, Samples
from . import intervals
from .check import tail_miss
from .correction import other_offset
from .correlation import correlation_time
from .likelihood import Estimate, LawT
from .looks import PERHAPS, more_looks
from .record import Batch, Health, Record, gathered
from .rounding import other_rounding
from .samples import PerRecord, require_share, thinned

Estimator = Callable[[Record], Estimate[LawT]]
Target = Callable[[Law], PerRecord]

SOUND = ("ok", "rayleigh-limit")
REASONS = {
    "poor-fit": "the law does not describe these samples; try another, or check their kind and "
    "that no gate has removed the weakest",
    "poor-tail": "the law fits the bulk, but its level for a rate of {:.1g} is {:.1f} dB too {}",
    "clipped": "the strongest samples are clipped, in a way that this fit cannot allow for",
    "too-correlated": "too few samples are independent to say whether the law describes the sea",
    "coarse-steps": "the ADC steps are too coarse for this fit",
    "multi-look": "the samples are averages of several looks, to which this method does not apply",
    "ambiguous-looks": "the samples may have several looks, but cannot settle how many; give them",
    "out-of-range": "the samples lie outside this method's range, so its estimate is wrong",
    "not-converged": "the search for the maximum did not end",
}
_SHOWN = 8  # columns of a batch that fit on a printed line
_FAULT_FORMATS = {
    "step": ".4g",
    "clipped": ".2%",
    "padding": "d",
    "offset": ".3g",
    "imbalance": ".3f",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Estimate[LawT]):
    """A fitted law. For 2-D input each field has an entry per column, and `fit[i]` is one of them.

    Attributes
    ----------
    model
        The law, with `pdf`, `cdf`, `sf`, `isf` and `rvs`.
    method
        How it was estimated.
    status
        "ok" or "rayleigh-limit" for a sound fit; else the cause, which `reason` spells out.
    loglik
        Log density of the amplitudes, or of the signed values, so that families compare.
    n
        The number of samples used.
    health
        The kind of samples, and the steps, rails, padding and receiver faults allowed for.
    orders
        For a mixture, a row for each number of components tried.
    record
        The inspected samples. Any fit, `compare` or `threshold` takes it in their place.
    """

    method: str
    n: Any
    health: Health
    record: Any
    estimator: Estimator[LawT]
    looks_sought: bool = False  # and one was kept
    parts: "Sequence[FitPart[LawT]]" = ()

    @property
    def reason(self) -> str:
        """Why one fit cannot be trusted, as a sentence; "" if it can."""
        status = "" if np.ndim(self.status) else self.status
        if status != "poor-tail":
            return REASONS.get(status, "")
        rate, miss = tail_miss(self.record, self.model)
        return REASONS[status].format(rate, abs(miss), "high" if miss > 0 else "low")

    def __getitem__(self, index: int) -> "Fit[LawT]":
        """The fit of one column; for a column that could not be fitted, its error is raised."""
        if not np.ndim(self.n):
            raise TypeError("this is the fit of a single record; it has no columns")
        index = range(len(self.n))[index]
        if not self.parts:
            record = self.record[index]
            return replace(self.part(index), n=record.n, health=record.health, record=record)
        rows, part = self.parts[int(self._owners[index])]
        if isinstance(part, SampleError):
            raise part
        return part[int(np.searchsorted(rows, index))] if np.ndim(rows) else part

    @cached_property
    def _owners(self) -> Indices:
        """Which of the parts holds each column."""
        return gathered([(rows, i) for i, (rows, _) in enumerate(self.parts)], len(self.n), 0)

    def interval(
        self, parameter: str | None = None, *, pfa: float | None = None, level: float = 0.95
    ) -> tuple[Array, Array]:
        """A confidence interval that allows for correlation between samples.

        Parameters
        ----------
        parameter
            The name of one of the model's parameters.
        pfa
            Instead, a false-alarm rate: the interval is for `model.isf(pfa)`.
        level
            The probability that the interval covers the truth.

        Returns
        -------
        low, high
            Floats, or for a batch arrays, with NaN for columns that have no valid fit.
        """
        if (parameter is None) == (pfa is None):
            raise ValueError("name either a parameter or a pfa")
        if parameter is not None:
            law = self.model
            require_choice("parameter", parameter, law.parameters | law.printed | law.fields)
        if pfa is not None:
            require_share("pfa", pfa)
        require_share("level", level)
        with np.errstate(all="ignore"):
            low, high = self.range_of(
                lambda law: getattr(law, parameter) if parameter else law.isf(pfa or 0), level
            )
        return low, high

    def range_of(self, target: Target, level: float) -> Array:
        """The interval (2, ...) for any function of the law."""
        if not self.parts:
            return self._range_of(target, level)
        lists = hasattr(self.model, "weights")  # a mixture's, whose length may differ by column
        length = np.shape(target(self.model))[1:] if lists else ()
        ends = np.full((2, len(self.n), *length), np.nan)
        for rows, part in self.parts:
            if isinstance(part, Fit):
                found = part.range_of(target, level)
                ends[:, rows, *map(slice, found.shape[1:] if length else ())] = found
        return ends

    def _range_of(self, target: Target, level: float) -> Array:
        record, estimator, found = self.record, self.estimator, self.parameterisation
        if np.any(self.status == "out-of-range"):
            return np.full(2, np.nan)
        few = np.sqrt(abs(thinned(record.values)))
        samples = few.shape[-1] / correlation_time(few)
        reach = partial(intervals.critical_values, level=level, samples=samples)
        if found is None:
            influences = intervals.jackknife(lambda part: target(estimator(part).model), record)
            error: Array = np.linalg.norm(influences, axis=0)
            return target(self.model) + reach(influences) * error
        ends = intervals.bounded_interval(found, self._influences, target, reach)
        for rows, other in self._other_readings:
            low, high = other.range_of(target, level)
            ends[0, rows] = np.fmin(ends[0, rows], low)
            ends[1, rows] = np.fmax(ends[1, rows], high)
        return ends

    @cached_property
    def _other_readings(self) -> "list[tuple[Mask, Fit[LawT]]]":
        """Rows, and fits of them that cannot be ruled out: another rounding, offset or looks."""

        def refit(record: Record, estimate: Estimate[LawT]) -> Fit[LawT]:
            record = replace(record, declared=True)
            found = estimate.parameterisation
            return replace(self, record=record, parameterisation=found, looks_sought=False)

        others = other_offset(self.record) + other_rounding(self.record)
        readings = [(rows, refit(record, self.estimator(record))) for rows, record in others]
        if self.looks_sought:
            rows, several, _ = more_looks(self, self.record, PERHAPS)
            if several:
                readings.append((rows, refit(self.record.where(rows), several)))
        return readings

    @cached_property
    def _influences(self) -> Array:
        found, record, estimator = self.coordinates, self.record, self.estimator
        if found.is_maximum:
            return intervals.sandwich(found, record)
        reruns = intervals.jackknife(lambda part: estimator(part).coordinates.theta, record)
        clear_of_the_bound = found.theta[0] - found.bounds[0, 0] > 2 / np.sqrt(record.n)
        if clear_of_the_bound:  # by about two standard errors
            return reruns
        # A bound hides the scatter of reruns, but no estimator is steadier than the likelihood.
        sandwich = intervals.sandwich(found, record)
        return max(reruns, sandwich, key=lambda influences: influences[:, 0] @ influences[:, 0])

    def to_dict(self) -> dict[str, Any]:
        """The fit in plain types for strict JSON; whatever is infinite or missing becomes None."""
        summary = {"model": self.model.name, "parameters": self.model.parameters}
        summary |= {name: getattr(self, name) for name in ("method", "status", "loglik", "n")}
        return dict(plain(summary | {"health": vars(self.health)}))

    def rows(self) -> list[tuple[str, str]]:
        """The lines of the printed table, as (label, text)."""
        rows = [("model", f"{self.model.name}, by {self.method}")]
        rows += [(name, _text(value)) for name, value in self.model.printed.items()]
        statuses, counts = np.unique(self.status, return_counts=True)
        tally = ", ".join(f"{count} {name}" for name, count in zip(statuses, counts, strict=True))
        explained = f"{self.status}: {self.reason}" if self.reason else self.status
        rows += [
            ("status", tally if np.ndim(self.n) else explained),
            ("loglik", _text(self.loglik, "z.1f")),
            ("n", f"{_text(self.n, 'd')} ({self.health.kind})"),
        ]
        for name, form in _FAULT_FORMATS.items():
            if np.any(value := getattr(self.health, name)):
                rows.append((name, _text(value, form)))
        if kinds := set(np.ravel(self.health.step_kind).tolist()) - {""}:
            rows.append(("rounded as", ", ".join(sorted(kinds))))
        return rows

    def __repr__(self) -> str:
        return "\n".join(f"{label:<10} {text}" for label, text in self.rows())

    def _repr_html_(self) -> str:
        row = '<tr><th>{}</th><td style="text-align: left">{}</td></tr>'
        return f"<table>{''.join(row.format(*map(escape, line)) for line in self.rows())}</table>"


FitPart = tuple[int | Indices, Fit[LawT] | SampleError]


def _text(value: ArrayLike, form: str = "z.4g") -> str:
    text = ", ".join(format(item, form) for item in np.ravel(value)[:_SHOWN].tolist())
    return f"{text}, …" if np.size(value) > _SHOWN else text


def plain(value: object) -> Any:
    """Nested values in the types of strict JSON."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, complex):
        return [value.real, value.imag]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def merged(parts: list[FitPart[LawT]], batch: Batch | Record) -> Fit[LawT]:
    """Join the parts of a batch. If none could be fitted, the first error is raised."""
    size = batch.size if isinstance(batch, Batch) else len(batch.values)
    fits = [(rows, part) for rows, part in parts if isinstance(part, Fit)]
    if not fits:
        error = min(parts, key=lambda part: part[0])[1]
        raise SampleError(f"no column can be fitted; in the first, {error}", error.status)

    def joined(attribute: str, missing: complex | str) -> Samples:
        return gathered([(rows, attrgetter(attribute)(fit)) for rows, fit in fits], size, missing)

    first = fits[0][1]
    orders: tuple[object, ...] = ()
    if any(np.ndim(rows) for rows, _ in fits):
        values = {name: joined(f"model.{name}", np.nan) for name in first.model.fields}
        law = first.model.unchecked(**values)
    else:  # mixtures hold lists, and may differ in their length
        columns = [*map(dict(fits).get, range(size))]
        law = first.model.stack([fit.model if fit else None for fit in columns])
        orders = tuple(fit.orders if fit else () for fit in columns) if first.orders else ()
    faults = (joined(f"health.{f.name}", getattr(Health, f.name)) for f in fields(Health)[1:])
    health = Health(first.health.kind, *faults)
    return Fit(
        law,
        gathered([(rows, part.status) for rows, part in parts], size, ""),
        joined("loglik", np.nan),
        orders=orders,
        method=first.method,
        n=joined("n", 0),
        health=health,
        record=batch,
        estimator=first.estimator,
        parts=parts,
    )
