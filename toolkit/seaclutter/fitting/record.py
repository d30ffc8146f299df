"""Inspected samples in time order, with what recording did to them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, product
from math import inf, isqrt, sqrt
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..checks import FEWEST, SampleError
from ..histogram import HasCdf
from ..numerics import Array, Complex, Indices, Mask, Samples
from .receiver import DEAD, corrected_intensity
from .samples import (
    PerRecord,
    Rows,
    cell_edges,
    count,
    from_intensity,
    rows_of,
    shift,
    thinned,
    to_intensity,
)
from .summary import WAVEFORM_SIZE, Summary, clutter_size, of_clutter, of_waveform

Result = TypeVar("Result")

_CONSTANT = 1e-14  # a relative range that is only float64's rounding
_CENTRED_ON = 256  # samples, whose median is good to a tenth of their amplitude
_MOST_IGNORED_NOISE = 0.002  # the share of the power that rounding may add, however short a record


@dataclass(frozen=True)
class Health:
    """What the samples were taken to be, and the faults found and allowed for.

    Attributes
    ----------
    kind
        "iq", "amplitude", "intensity", "db" or "signed".
    step
        The ADC step, or 0 if the samples lie on no lattice.
    clipped
        The share of samples on a rail.
    padding
        How many zeros were left out.
    offset, imbalance
        The DC offset d and the imbalance k removed from I/Q data c = d + s + k·conj(s).
        Amplitudes or intensities that were rounded down have an offset of minus half a step.
    step_kind
        "" if `step` is in the samples' own units; else the kind in which they were rounded, such
        as "iq" for the magnitudes of whole-number I and Q.
    """

    kind: str
    step: Any = 0.0
    clipped: Any = 0.0
    padding: Any = 0
    offset: Any = 0j
    imbalance: Any = 0j
    step_kind: Any = ""


@dataclass(frozen=True, eq=False)
class Record:
    """One record (n,) that is ready to fit, or several (rows, n) that can be fitted alike.

    Attributes
    ----------
    values
        Our own float64 copy, without padding: intensities for clutter, else the signed values.
    floor, ceiling
        Values at or beyond these are censored.
    coarse
        Whether the ADC step is large enough to matter to a likelihood.
    rail
        The receiver's reach, as an intensity, however few samples meet it. For clutter it is
        corrected as the values are.
    iq
        I and Q as they were recorded, shape (2, ..., n).
    blank
        Which of the original samples were padding, if any.
    declared
        Whether the caller gave the offset, and so the way of rounding.
    """

    values: Array
    health: Health
    floor: PerRecord = -inf
    ceiling: PerRecord = inf
    coarse: bool = False
    rail: PerRecord = inf
    iq: Samples | None = None
    blank: Mask | None = None
    declared: bool = False
    _summaries: dict[int, Summary] = field(default_factory=dict, init=False, repr=False)

    @property
    def n(self) -> int:
        """The number of samples in a record."""
        return int(self.values.shape[-1])

    @property
    def kind(self) -> str:
        """What the samples were taken to be."""
        return self.health.kind

    @property
    def signed(self) -> bool:
        """Whether this is a waveform rather than clutter."""
        return self.health.kind == "signed"

    @property
    def step_kind(self) -> str:
        """The kind in which the samples were rounded."""
        return self.health.step_kind or self.kind

    @property
    def from_iq(self) -> bool:
        """Whether ADC cells are squares in the I/Q plane rather than intervals of the values."""
        return self.step_kind == "iq"

    @cached_property
    def censored(self) -> bool:
        """Whether any rail is allowed for."""
        return bool(np.count_nonzero((self.floor > -inf) | (self.ceiling < inf)))

    @property
    def on_rails(self) -> tuple[Indices, Indices]:
        """How many samples of each record are censored at the floor, and at the ceiling."""
        values = self.values.T
        return count((values <= self.floor).T), count((values >= self.ceiling).T)

    @cached_property
    def probe(self) -> Array:
        """A sorted subsample, for rough quantiles."""
        return sorted_probe(self.values)

    @cached_property
    def largest(self) -> Array:
        """The greatest value."""
        return np.asarray(self.values.max(axis=-1))

    @cached_property
    def centre(self) -> Complex | complex:
        """Roughly the middle of I/Q samples from which no offset was taken; else 0."""
        if self.iq is None or self.declared:
            return 0j
        few = np.sort(thinned(self.iq, _CENTRED_ON))
        i, q = few[..., few.shape[-1] // 2]
        return np.where(self.health.offset, 0, i + 1j * q)

    def quantile(self, share: float) -> Array:
        """A rough quantile of each record."""
        return self.probe[..., int(share * self.probe.shape[-1])]

    def __getitem__(self, rows: Rows) -> Self:
        """Some rows of a batch. A single record becomes a batch of one, given `np.newaxis`."""
        iq = self.iq if self.iq is None else self.iq[:, rows]
        rails = rows_of(self, rows, "floor", "ceiling", "rail")
        health = Health(**rows_of(self.health, rows))
        return replace(self, values=self.values[rows], health=health, iq=iq, **rails)

    def where(self, rows: Mask) -> Self:
        """The marked rows of a batch, or a single record if it is marked."""
        return self if rows.all() else self[rows]

    def take(self, index: slice | Indices | Mask) -> Self:
        """Some of the samples, with the same faults."""
        iq = self.iq if self.iq is None else self.iq[..., index]
        return replace(self, values=self.values[..., index], iq=iq, blank=None)

    def blocks(self, number: int) -> list[slice]:
        """Consecutive spans of time of nearly equal length, and none empty."""
        number = min(number, self.n)
        return [slice(*ends) for ends in pairwise(i * self.n // number for i in range(number + 1))]

    def recorded(self) -> Array:
        """The intensities that a detector would see, with no fault corrected."""
        if self.iq is not None:
            return corrected_intensity(self.iq)
        offset = np.real(self.health.offset)
        if self.signed:
            return np.square(self.values + float(offset))
        return shift(self.values.copy(), self.step_kind, offset) if np.any(offset) else self.values

    def cells(self, levels: Array) -> tuple[Array, Array]:
        """The ends of the ADC cells around `levels` (..., rows), as signed values or amplitudes."""
        return cell_edges(levels, self.step_kind, self.health.step)

    def ks_distance(self, law: HasCdf) -> float:
        """`sc.ks_distance`, for `seaclutter.goodness`, which knows nothing of receivers."""
        from .distance import ks_distance  # which imports this module

        return ks_distance(self, law)

    def summary(self, size: int | None = None) -> Summary:
        """About `size` entries that stand for the amplitudes, or the signed values.

        The default is fine enough for a mixture of a waveform, or a smooth law of clutter.
        """
        size = size or (WAVEFORM_SIZE if self.signed else clutter_size(self.n))
        if size not in self._summaries:  # several laws are often fitted in turn
            self._summaries[size] = (of_waveform if self.signed else of_clutter)(self, size)
        return self._summaries[size]


Part = tuple[int | Indices, Record | SampleError]


class Batch(NamedTuple):
    """The records of a 2-D array, as (row numbers, record) for each group that is fitted alike.

    A row that goes alone has a plain number, and a 1-D record or the reason why it has none.
    """

    parts: list[Part]
    size: int
    kind: str


def attempt(function: Callable[..., Result], first: object, *more: object) -> Result | SampleError:
    """Call a function for one part of a batch, whose bad samples must not stop the others."""
    try:
        return first if isinstance(first, SampleError) else function(first, *more)
    except SampleError as error:
        return error


def require_any(results: Sequence[object]) -> None:
    """Raise the first error if every part of a batch gave one."""
    errors = [each for each in results if isinstance(each, SampleError)]
    if len(errors) == len(results):
        raise errors[0]


def gathered(parts: Iterable[tuple[Rows, ArrayLike]], size: int, missing: complex | str) -> Samples:
    """One array over all the rows of a batch, from (row numbers, values)."""
    kind = "U16" if isinstance(missing, str) else np.result_type(missing)
    whole = np.full(size, missing, kind)
    for rows, values in parts:
        whole[rows] = values
    return whole


def sorted_probe(values: Samples) -> Samples:
    """Enough of each record, sorted, to show any fault that could move an estimate much."""
    return np.sort(thinned(values, 16 * isqrt(values.shape[-1])))


def _is_coarse(record: Record) -> Mask:
    """Whether the ADC step of each record matters to a likelihood.

    Rounding adds step²/12 to the power. That is ignored while, even among the weaker samples, it
    is under a quarter of an estimate's standard error.
    """
    step = record.health.step
    if record.signed or not np.count_nonzero(step):
        return np.asarray(step > 0)
    kind = record.step_kind
    error = 1 / sqrt(record.n)
    weak = record.quantile(0.25)
    relative_step = np.sqrt(to_intensity(from_intensity(weak, kind) + step, kind) / weak) - 1
    noisy = relative_step**2 / 12 > min(error / 4, _MOST_IGNORED_NOISE)
    # A very spiky sea also crowds into the lowest cells, however fine they are for the rest.
    crowded = record.quantile(min(1.5 * error, 0.25)) <= to_intensity(step, kind)
    return np.asarray(noisy | (crowded & (kind != "db")))


def _refusals(record: Record) -> Iterator[tuple[Mask, SampleError]]:
    """Each reason for which records could not be fitted, after whether it applies to each."""
    dead = SampleError("I and Q are nearly proportional, or one is dead: this is not I/Q data")
    yield np.abs(record.health.imbalance) > DEAD, dead
    constant = record.largest - record.values.min(axis=-1) <= _CONSTANT * abs(record.largest)
    yield constant, SampleError("the samples are constant, apart from any padding", "constant")
    if record.censored:
        clipped = record.n - np.add(*record.on_rails) < FEWEST
        yield clipped, SampleError("nearly all the samples are clipped", "clipped")


def ready_to_fit(record: Record) -> Record:
    """One record with `coarse` decided; an error if it cannot be fitted."""
    for applies, error in _refusals(record):
        if applies:
            raise error
    return _marked(record, bool(_is_coarse(record)))


def grouped(record: Record, rows: Indices) -> list[Part]:
    """Sort the rows of a record, numbered `rows`, into the parts of a `Batch`."""
    parts: list[Part] = []
    usable = np.ones(len(rows), bool)
    for applies, error in _refusals(record):
        parts += [(int(row), error) for row in rows[applies & usable]]
        usable &= ~applies
    is_coarse = _is_coarse(record)
    is_censored = np.isfinite(record.floor) | np.isfinite(record.ceiling)
    for coarse, censored in product((False, True), repeat=2):
        alike = usable & (is_coarse == coarse) & (is_censored == censored)
        if alike.any():
            parts.append((rows[alike], _marked(record.where(alike), coarse)))
    return parts


def _marked(record: Record, coarse: bool) -> Record:
    """A copy is made only if needed, since it must sort its subsample again."""
    return record if record.coarse == coarse else replace(record, coarse=coarse)
