"""From inspected samples to a `Fit`: run an estimator, count the looks, and check the result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic

import numpy as np

from ..numerics import Array
from .check import check
from .declared import Faults
from .fit import Estimator, Fit, merged
from .inspection import Input, inspect
from .likelihood import Estimate, LawT, log_likelihood
from .looks import more_looks, require_looks, with_looks
from .record import Batch, Part, Record, attempt

_FEWEST_LEVELS = 12  # below the median, for a method that ignores ADC steps to hold


@dataclass
class Fitter(Generic[LawT]):
    """An estimator, and how it is run.

    Attributes
    ----------
    method
        Its name in a `Fit`.
    batched
        Whether it takes several records at once.
    looks
        The number that it is extended to, or None to estimate that if the samples show several.
    settle
        What is done to an estimate whose looks were estimated.
    bulk_only
        Whether targets may be present, so that the check must leave the tail alone.
    """

    estimator: Estimator[LawT]
    method: str
    batched: bool = False
    looks: float | None = 1.0
    settle: Callable[[Estimate[Any]], Estimate[Any]] | None = None
    bulk_only: bool = False

    def fit(self, records: Record | Batch) -> Fit[LawT]:
        """Fit one record, or each of a batch."""
        require_looks(self.looks, records.kind)
        if isinstance(records, Record):
            return self._fit(records)
        parts = records.parts if self.batched else _singly(records)
        return merged([(rows, attempt(self._fit, part)) for rows, part in parts], records)

    def _fit(self, record: Record) -> Fit[LawT]:
        """Fit records that are alike, but perhaps for their looks."""
        if self.looks is not None:
            estimator = self.estimator if self.looks == 1 else self._with_looks
            return self._checked(record, estimator(record), estimator)
        single = self.estimator(record)
        chosen, several, ambiguous = more_looks(single, record)
        if np.count_nonzero(ambiguous):
            single = replace(single, status=np.where(ambiguous, "ambiguous-looks", single.status))
        if several is None:
            return self._checked(record, single, self.estimator, looks_sought=True)
        several = self.settle(several) if self.settle else several
        more = self._checked(record.where(chosen), several, self._with_looks)
        if chosen.all():
            return more
        # The later part overrides the earlier, which so keeps its sorted probe and its summary.
        one = self._checked(record, single, self.estimator, looks_sought=True)
        return merged([(np.arange(len(chosen)), one), (np.flatnonzero(chosen), more)], record)

    def _with_looks(self, record: Record) -> Estimate[LawT]:
        found = with_looks(self.estimator(record), record, self.looks)
        return self.settle(found) if self.settle and self.looks is None else found

    def _checked(
        self,
        record: Record,
        estimate: Estimate[LawT],
        estimator: Estimator[LawT],
        looks_sought: bool = False,
    ) -> Fit[LawT]:
        status, loglik = estimate.status, estimate.loglik
        if loglik is None:
            loglik = log_likelihood(estimate.model, record.summary())
        fault = check(record, estimate, self.bulk_only)
        replaceable = (status == "ok") | (status == "rayleigh-limit")
        if not looks_sought:  # else the looks explain the misfit
            replaceable |= status == "ambiguous-looks"
        status = np.where(replaceable & (fault != ""), fault, status)
        results = {"status": status, "loglik": loglik, "n": np.full(status.shape, record.n)}
        if not status.ndim:
            results = {"status": str(status), "loglik": float(loglik), "n": record.n}
        return Fit(
            **vars(estimate) | results,
            method=self.method,
            health=record.health,
            record=record,
            estimator=estimator,
            looks_sought=looks_sought,
        )


def _singly(batch: Batch) -> Iterator[Part]:
    for rows, group in batch.parts:
        if isinstance(group, Record) and isinstance(rows, np.ndarray):
            yield from ((int(row), group[i]) for i, row in enumerate(rows))
        else:
            yield rows, group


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
    return Fitter(partial(_plainly, estimator), name).fit(inspect(x, kind, faults, axis))


def _plainly(estimator: Callable[[Array], LawT], record: Record) -> Estimate[LawT]:
    return Estimate(estimator(record.values.copy()), ignored_fault(record) or "ok")
