"""From inspected samples to a `Fit`: run an estimator, count the looks, and check the result."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..checks import SampleError
from ..numerics import Array
from .check import check
from .declared import Faults
from .fit import Estimator, Fit, FitPart, merged
from .inspection import Input, inspect
from .likelihood import Estimate, LawT, record_log_likelihood
from .looks import estimate_of, more_looks, require_looks, with_looks
from .record import Batch, Part, Record

_FEWEST_LEVELS = 12  # below the median, for a method that ignores ADC steps to hold


class Options(NamedTuple):
    """How `fit_records` runs an estimator.

    Attributes
    ----------
    batched
        Whether it takes several records at once.
    looks
        The number that it is extended to, or None to estimate that if the samples show several.
    settle
        What is done to an estimate whose looks were estimated.
    bulk_only
        Whether targets may be present, so that the check must leave the tail alone.
    """

    batched: bool = False
    looks: float | None = 1.0
    settle: Callable[[Estimate[Any]], Estimate[Any]] | None = None
    bulk_only: bool = False


def fit_records(
    records: Record | Batch, estimator: Estimator[LawT], method: str, options: Options | None = None
) -> Fit[LawT]:
    """Fit one record, or each of a batch, where bad samples must not stop the others."""
    options = options or Options()
    require_looks(options.looks, records.kind)
    if isinstance(records, Record):
        return _fit(records, estimator, method, options)
    parts: list[FitPart[LawT]] = []
    for rows, group in records.parts if options.batched else _singly(records):
        try:
            if isinstance(group, SampleError):
                raise group
            parts.append((rows, _fit(group, estimator, method, options)))
        except SampleError as error:
            parts.append((rows, error))
    return merged(parts, records)


def _singly(batch: Batch) -> Iterator[Part]:
    for rows, group in batch.parts:
        if isinstance(group, Record) and isinstance(rows, np.ndarray):
            yield from ((int(row), group[i]) for i, row in enumerate(rows))
        else:
            yield rows, group


def _fit(record: Record, estimator: Estimator[LawT], method: str, options: Options) -> Fit[LawT]:
    """Fit records that are alike, but perhaps for their looks."""
    checked = partial(_checked, method=method, bulk_only=options.bulk_only)
    multi_look = partial(_with_looks, estimator, options)
    if options.looks is not None:
        estimator = estimator if options.looks == 1 else multi_look
        return checked(record, estimator, estimator(record))
    single = estimator(record)
    chosen, several, ambiguous = more_looks(single, record)
    if np.count_nonzero(ambiguous):
        single = single._replace(status=np.where(ambiguous, "ambiguous-looks", single.status))
    if several is None:
        return checked(record, estimator, single, looks_sought=True)
    several = options.settle(several) if options.settle else several
    if chosen.all():
        return checked(record, multi_look, several)
    more = checked(record[chosen], multi_look, several)
    one = checked(record[~chosen], estimator, estimate_of(single, ~chosen), looks_sought=True)
    return merged([(np.flatnonzero(~chosen), one), (np.flatnonzero(chosen), more)], record)


def _with_looks(estimator: Estimator[LawT], options: Options, record: Record) -> Estimate[LawT]:
    found = with_looks(estimator(record), record, options.looks)
    return options.settle(found) if options.settle and options.looks is None else found


def _checked(
    record: Record,
    estimator: Estimator[LawT],
    estimate: Estimate[LawT],
    method: str,
    bulk_only: bool,
    looks_sought: bool = False,
) -> Fit[LawT]:
    model, status, loglik, parameterisation, orders, _ = estimate
    if loglik is None:
        loglik = record_log_likelihood(model, record)
    fault = check(record, model, bulk_only)
    replaceable = (status == "ok") | (status == "rayleigh-limit")
    if not looks_sought:  # else the looks explain the misfit
        replaceable |= status == "ambiguous-looks"
    status = np.where(replaceable & (fault != ""), fault, status)
    shape = status.shape
    return Fit(
        model,
        method,
        status if shape else str(status),
        loglik if shape else float(loglik),
        np.full(shape, record.n) if shape else record.n,
        record.health,
        orders,
        record=record,
        estimator=estimator,
        parameterisation=parameterisation,
        single_look=estimate if looks_sought else None,
    )


def ignored_fault(record: Record) -> str:
    """What a plain function of the values would be misled by in one record, or ""."""
    if record.censored:
        return "clipped"
    few_steps = len(np.unique(record.probe[record.probe <= record.quantile(0.5)])) < _FEWEST_LEVELS
    return "coarse-steps" if record.coarse and few_steps else ""


def fit_with(
    estimator: Callable[[Array], LawT],
    x: Input,
    *,
    kind: str | None = None,
    faults: Faults = None,
    axis: int = 0,
) -> Fit[LawT]:
    """Fit by an estimator of your own, with the inspection, the check and intervals added.

    Parameters
    ----------
    estimator
        A function from the intensities of one record to a law of amplitude; with
        ``kind="signed"``, from its values to their law.
    x, kind, faults, axis
        As in `fit_pareto`.

    Examples
    --------
    >>> import numpy as np
    >>> import seaclutter as sc
    >>> def by_median(z):
    ...     return sc.Rayleigh(power=np.median(z) / np.log(2))
    >>> fit = sc.fit_with(by_median, sc.Rayleigh(power=2.0).rvs(50_000, rng=0))
    >>> print(fit.status, np.round(fit.interval("power"), 1))
    ok [2. 2.]
    """
    name = getattr(estimator, "__name__", "a function")
    return fit_records(inspect(x, kind, faults, axis), partial(_plainly, estimator), name)


def _plainly(estimator: Callable[[Array], LawT], record: Record) -> Estimate[LawT]:
    return Estimate(estimator(record.values.copy()), ignored_fault(record) or "ok")
