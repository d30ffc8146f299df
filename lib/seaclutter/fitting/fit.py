"""The one summary that every fitter returns, and the loop that fits a batch column by column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from html import escape
from typing import Any, Generic, NamedTuple

import numpy as np

from . import intervals
from .law import Array, Law
from .likelihood import LawT, Parameterisation, record_log_likelihood
from .record import Health, Record
from .samples import SampleError, Samples, require_choice, require_share


class Estimate(NamedTuple, Generic[LawT]):
    """What an estimator makes of one record.

    `loglik` is worked out if left None. A `chart` keeps intervals within the possible values
    and, for a likelihood maximum, saves rerunning the estimator.
    """

    model: LawT
    status: str = "ok"
    loglik: float | None = None
    chart: Parameterisation[LawT] | None = None
    orders: tuple[Any, ...] = ()


Estimator = Callable[[Record], Estimate[LawT]]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Generic[LawT]):
    """A fitted law. For 2-D input each field has an entry per column, and `fit[i]` is one of them.

    Attributes
    ----------
    model
        The law, with `pdf`, `cdf`, `sf`, `isf` and `rvs`.
    method
        How it was estimated.
    status
        "ok", or why not: "rayleigh-limit", "out-of-range", "not-converged", "clipped", ….
    loglik
        Log density of the amplitudes, or of the signed values, so that families compare.
    n
        The number of samples used.
    health
        The kind of samples, and the steps, rails, padding and receiver faults allowed for.
    orders
        For a mixture, a row for each number of components tried.
    """

    model: LawT
    method: str
    status: Any
    loglik: Any
    n: Any
    health: Health
    orders: tuple[Any, ...] = ()
    record: Record | None = field(default=None, kw_only=True)
    estimator: Estimator[LawT] | None = field(default=None, kw_only=True)
    chart: Parameterisation[LawT] | None = field(default=None, kw_only=True)
    column: "Callable[[int], Fit[LawT] | SampleError] | None" = field(default=None, kw_only=True)

    def __getitem__(self, index: int) -> "Fit[LawT]":
        """The fit of one column; for a column that could not be fitted, its error is raised."""
        if self.column is None:
            raise TypeError("this is the fit of a single record; it has no columns")
        found = self.column(index)
        if isinstance(found, SampleError):
            raise found
        return found

    def interval(
        self, parameter: str | None = None, *, pfa: float | None = None, level: float = 0.95
    ) -> tuple[Any, Any]:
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
            require_choice("parameter", parameter, self.model.parameters)
        if pfa is not None:
            require_share("pfa", pfa)
        require_share("level", level)

        def target(law: Law) -> Any:
            return law.isf(pfa) if pfa is not None else law.parameters[str(parameter)]

        if self.column is None:
            return self._interval(target, level)
        ends = np.full((2, *np.shape(self.model.parameters.get(str(parameter), self.n))), np.nan)
        for i in np.flatnonzero(self.n).tolist():
            for end, found in zip(ends, self[i]._interval(target, level), strict=True):
                end[i : i + 1].flat[: np.size(found)] = found  # mixtures may differ in order
        return ends[0], ends[1]

    def _interval(self, target: Callable[[Law], Any], level: float) -> tuple[Any, Any]:
        record, estimator = self.record, self.estimator
        if record is None or estimator is None or self.status == "out-of-range":
            return np.nan, np.nan
        if self.chart is None:
            pulls = intervals.jackknife(lambda part: target(estimator(part).model), record)
            return intervals.plain_interval(target(self.model), pulls, level)
        with np.errstate(all="ignore"):
            return intervals.chart_interval(self.chart, self._pulls, target, level)

    @cached_property
    def _pulls(self) -> Array:
        """How far each block of time draws the chart's coordinates."""
        chart, record, estimator = self.chart, self.record, self.estimator
        assert chart is not None and record is not None and estimator is not None
        by_likelihood = intervals.sandwich(chart, record)
        if chart.summarise:
            return by_likelihood
        pulls = intervals.jackknife(lambda part: (estimator(part).chart or chart).theta, record)
        # A bound hides the scatter of reruns, but no estimator is steadier than the likelihood.
        return max(pulls, by_likelihood, key=lambda each: float(each[:, 0] @ each[:, 0]))

    def to_dict(self) -> dict[str, Any]:
        """The fit in plain types for strict JSON; whatever is infinite or missing becomes None."""
        summary = {"model": self.model.name, "parameters": self.model.parameters}
        summary |= {name: getattr(self, name) for name in ("method", "status", "loglik", "n")}
        return plain(summary | {"health": vars(self.health)})  # type: ignore[no-any-return]

    def rows(self) -> list[tuple[str, str]]:
        """The lines of the printed table, as (label, text)."""
        rows = [("model", f"{self.model.name}, by {self.method}")]
        rows += [(name, _text(value)) for name, value in self.model.parameters.items()]
        statuses, counts = np.unique(self.status, return_counts=True)
        tally = ", ".join(f"{count} {name}" for name, count in zip(statuses, counts, strict=True))
        rows += [
            ("status", tally if self.column else self.status),
            ("loglik", _text(self.loglik, "z.1f")),
            ("n", f"{_text(self.n, 'd')} ({self.health.kind})"),
        ]
        faults = {
            "step": ".4g",
            "clipped": ".2%",
            "padding": "d",
            "offset": ".3g",
            "imbalance": ".3f",
        }
        for name, form in faults.items():
            if np.any(value := getattr(self.health, name)):
                rows.append((name, _text(value, form)))
        return rows

    def __repr__(self) -> str:
        return "\n".join(f"{label:<10} {text}" for label, text in self.rows())

    def _repr_html_(self) -> str:
        row = '<tr><th>{}</th><td style="text-align: left">{}</td></tr>'
        return f"<table>{''.join(row.format(*map(escape, line)) for line in self.rows())}</table>"


def _text(value: Any, form: str = "z.4g") -> str:
    texts = [format(item, form) for item in np.ravel(value)[:9].tolist()]
    return ", ".join([*texts[:8], "…"] if len(texts) > 8 else texts)


def plain(value: Any) -> Any:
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


def fit_record(record: Record, estimator: Estimator[LawT], method: str) -> Fit[LawT]:
    """Run an estimator on one record."""
    model, status, loglik, chart, orders = estimator(record)
    if loglik is None:
        loglik = record_log_likelihood(model, record)
    summary = (model, method, status, float(loglik), record.n, record.health, orders)
    return Fit(*summary, record=record, estimator=estimator, chart=chart)


def fit_columns(
    x: Samples, inspect: Callable[[Samples], Record], estimator: Estimator[LawT], method: str
) -> Fit[LawT]:
    """Fit one record (n,), or each of many (columns, n), as `samples.time_last` gives them."""
    if x.ndim == 1:
        return fit_record(inspect(x), estimator, method)
    return stack([attempt(column, inspect, estimator, method) for column in x])


def attempt(
    x: Samples, inspect: Callable[[Samples], Record], estimator: Estimator[LawT], method: str
) -> Fit[LawT] | SampleError:
    """Fit one column of a batch, where bad samples must not stop the others."""
    try:
        return fit_record(inspect(np.ascontiguousarray(x)), estimator, method)
    except SampleError as error:
        return error


def stack(results: Sequence[Fit[LawT] | SampleError]) -> Fit[LawT]:
    """Join the columns of a batch. If none could be fitted, the first error is raised."""
    fits = [result if isinstance(result, Fit) else None for result in results]
    first = next((fit for fit in fits if fit is not None), None)
    if first is None:
        raise SampleError(f"no column can be fitted; in the first, {results[0]}", results[0].status)
    clean = Health(first.health.kind)
    healths = [fit.health if fit else clean for fit in fits]
    faults = (np.array([getattr(h, f.name) for h in healths]) for f in fields(Health)[1:])
    laws: list[Law | None] = [fit.model if fit else None for fit in fits]
    return Fit(
        first.model.stack(laws),  # type: ignore[arg-type]
        first.method,
        np.array([result.status for result in results], dtype="U16"),
        np.array([fit.loglik if fit else np.nan for fit in fits]),
        np.array([fit.n if fit else 0 for fit in fits]),
        Health(clean.kind, *faults),
        tuple(fit.orders if fit else () for fit in fits) if first.orders else (),
        column=results.__getitem__,
    )
