"""A detection threshold from the record's own curve of level against rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtrit

from ..checks import SampleError
from ..fitting.correlation import BLOCKS
from ..fitting.declared import Faults
from ..fitting.inspection import Input, inspect
from ..fitting.looks import require_looks
from ..fitting.record import Batch, Record, attempt, require_any
from ..fitting.samples import count, from_intensity, require_share, rows_of
from ..numerics import Array, Indices
from ..rivals.models import any_kind, fit_model
from .level_curve import COUNTABLE, LevelCurve, fitted_depth
from .levels import Fields, Levels, joined

FEWEST = 100
_WIDEST = 50  # in ln(rate); a wider interval says no more, and would overflow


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
        "curve": the record's own curve of level against rate. Where there is no level, the status.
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
    outliers
        How many of the largest samples stood so far above the rest that they were set aside.
    """

    value: Any
    interval: tuple[Any, Any]
    basis: Any
    extrapolates: Any
    exceedances: Any
    n: Any
    pfa: float
    kind: str
    status: Any
    lowest_pfa: Any
    later: tuple[Any, Any]
    outliers: Any

    def __getitem__(self, column: int) -> "Threshold":
        """The threshold of one column."""
        fields = rows_of(self, column)
        for name in ("interval", "later"):
            fields[name] = tuple(fields[name].tolist())
        return Threshold(**fields)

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

    A law that fits the bulk can miss the tail by many decibels. So the level follows the record's
    own quantiles as far as it can count them, and a smooth fit to its tail beyond. A few outliers
    are set aside. No level is given that the receiver cannot reach.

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
        As in `fit_pareto`. The looks serve only to tell a light tail from a clipped one.
    level
        The probability that the interval covers the truth.
    axis
        The axis of time.

    Examples
    --------
    >>> import seaclutter as sc
    >>> found = sc.threshold(sc.Pareto(a=2.5, b=0.3).rvs(50_000, rng=0), pfa=1e-4)
    >>> print(f"{found.value:.0f}", found.basis, found.extrapolates)
    12 curve True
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
    """`threshold` at each of several rates, from one inspection and one curve."""
    for pfa in rates:
        require_share("pfa", pfa)
    require_share("level", level)
    records = inspect(x, any_kind(x, kind), faults, axis)
    require_looks(looks, records.kind)
    batch = records if isinstance(records, Batch) else Batch([(0, records)], 1, records.kind)
    parts = [(rows, attempt(_levels, part, looks)) for rows, part in batch.parts]
    require_any([each for _, each in parts])
    results = []
    for pfa in rates:
        fields = joined([(rows, _fields(each, pfa, level)) for rows, each in parts], batch.size)
        interval = fields.pop("low"), fields.pop("high")
        later = fields.pop("rarest"), fields.pop("commonest")
        whole = Threshold(**fields, interval=interval, later=later, pfa=pfa, kind=batch.kind)
        results.append(whole if batch is records else whole[0])
    return results


def _levels(record: Record, looks: float | None) -> Levels:
    if record.n < FEWEST:
        where = "besides zero padding" if np.any(record.health.padding) else "in time"
        cause = f"too few samples for a threshold: need {FEWEST} {where}, got {record.n}"
        raise SampleError(cause, "too-short")
    # Only a fit's check can tell of a rail that a conversion has hidden.
    return Levels(record, "" if record.signed else fit_model(record, looks=looks).status)


def _fields(levels: Levels | SampleError, pfa: float, confidence: float) -> Fields:
    """The threshold of records that are alike. Its errors come from counts in blocks of time."""
    if isinstance(levels, SampleError):
        return {"basis": levels.status, "status": levels.status}
    record = levels.record
    curve = levels.curve
    fields = levels.at(pfa)
    # Later rates are measured at `pfa`, or scaled from the rarest rate that a quarter can count.
    ladder = max(pfa, min(4 * COUNTABLE / record.n, 0.1)) * 2 ** np.arange(4)
    counted = max(pfa, COUNTABLE / record.n)
    rates = np.minimum([pfa, counted, fitted_depth(record.n) / record.n, *ladder], 1)
    marks = np.array([levels.intensity(rate) for rate in rates])[..., None]
    counts = np.stack([count(levels.take(b) > marks) for b in record.blocks(BLOCKS)], -1)
    plausible = _plausible_rates(curve, counts[1:3], pfa, counted, confidence)
    reached = fields["status"] == "ok"
    ends = levels.intensity(plausible)
    # With the tail's shape at its bound, about a third of the error in ln(rate) remains.
    ends[0] = np.maximum(ends[0], levels.intensity(np.cbrt(pfa**2 * plausible[0]), heaviest=True))
    high, low = np.where(reached, from_intensity(ends, record.kind), np.nan)
    drift = np.minimum(pfa * _quarter_ratios(counts[3:]), 1)
    later = np.where(reached, [*plausible, *drift], np.nan)
    return fields | {
        "low": low,
        "high": high,
        "rarest": later.min(axis=0),
        "commonest": later.max(axis=0),
        "extrapolates": curve.extrapolates(pfa) | ~reached,
        "exceedances": np.where(reached, counts[0].sum(axis=-1), 0),
        "n": record.n,
    }


def _plausible_rates(
    curve: LevelCurve, counts: Indices, pfa: float, counted: float, confidence: float
) -> Array:
    """The range (2, ...) of true rates at the level for `pfa` (Woodruff 1952).

    `counts` (2, ..., blocks) are those at the rate `counted`, and of the tail that was fitted.
    """
    total = np.maximum(counts.sum(axis=-1), 1)
    scatter = BLOCKS * counts.var(axis=-1, ddof=1) / total**2
    # The variances of the counts' logarithms are at least those of independent runs.
    of_count, of_tail = np.maximum(scatter, curve.cluster * (1 / total - 1 / curve.n))
    # Beyond the counted level, the errors of the tail's slope and shape add to the count's.
    # They are a generalized Pareto fit's, doubled since the tail's samples weigh a half on average.
    reach = np.log(np.maximum(fitted_depth(curve.n) / curve.n / np.array([counted, pfa]), 1))
    near, far = reach**2 * (1 + (reach / 2 - 1) ** 2)
    t = stdtrit(BLOCKS - 1, (1 + confidence) / 2)
    spread = np.minimum(t * np.sqrt(of_count + 2 * (far - near) * of_tail), _WIDEST)
    # However unsure the tail, a rarer level is exceeded less often than the counted one.
    most = t * np.sqrt(of_count) + 0.75 * np.log(counted / pfa)
    return np.minimum(pfa * np.exp([-spread, np.minimum(spread, most)]), 1)


def _quarter_ratios(counts: Indices) -> Array:
    """The rate in each quarter of the record over that in the rest, shape (quarters, ...).

    `counts` (levels, ..., blocks) are of falling levels. A quarter is counted at the first that
    the rest exceeds at least half as often as the whole record exceeds the highest.
    """
    total = counts.sum(axis=-1, keepdims=True)
    quarters = sliding_window_view(counts, BLOCKS // 4, -1).sum(axis=-1)[..., ::2]
    rests = total - quarters
    step = (rests[:-1] < total[0] / 2).sum(axis=0)
    ratios: Array = np.choose(step, 3 * quarters / np.maximum(rests, 1))
    return ratios.T
