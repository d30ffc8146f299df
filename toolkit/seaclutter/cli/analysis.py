"""What the commands make of a file: its channels, and a model to suit each, with intervals."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from ..checks import SampleError
from ..detection.pings import find_pings
from ..fitting.distance import ks_distance
from ..fitting.fit import Fit
from ..fitting.record import require_any
from ..law import Law
from ..numerics import Array, Samples
from ..reading import ReadError, Recording, read
from ..reading.table import option
from ..rivals.models import SIGNED, any_kind, fit_model
from .options import naming


@dataclass(frozen=True, eq=False)
class Analysis:
    """One channel's fit, with each parameter's interval and the Kolmogorov-Smirnov distance.

    If it was fitted in a `batch`, it is that one's `column`, and `shared` gives the batch's
    intervals, which cost far less than each channel's own.
    """

    fit: Fit[Law]
    batch: Fit[Law] | None = None
    column: int = 0
    shared: Callable[[str], tuple[Array, Array]] | None = None

    @cached_property
    def intervals(self) -> dict[str, Sequence[Array]]:
        """The 95 % interval of each parameter."""
        names = self.fit.model.parameters | self.fit.model.printed
        if self.shared is None or any(map(np.ndim, names.values())):
            return {name: self.fit.interval(name) for name in names}
        return {name: [end[self.column] for end in self.shared(name)] for name in names}

    @cached_property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov distance."""
        valid = self.fit.status != "out-of-range"
        return ks_distance(self.fit.record, self.fit.model) if valid else np.nan

    def parameters(self) -> dict[str, tuple[float, ...]]:
        """Each number that the model prints, with its interval: "a", or "sigma 2" of a mixture."""
        return {
            f"{name.removesuffix('s')} {i}" if np.ndim(value) else name: numbers
            for name, value in self.fit.model.printed.items()
            for i, numbers in enumerate(np.broadcast(value, *self.intervals[name]), 1)
        }


def read_settled(
    path: str, choices: Mapping[str, object], pings: bool = False, **options: Any
) -> Recording:
    """Read a file, refusing a layout that could be fitted in two ways.

    `choices` are those of `analyse_all`, and `options` those of `read`. With `pings`, the pings'
    tails take the place of a waveform.
    """
    recording = read(path, **options)
    x, kind = recording.samples, choices.get("kind")
    with naming(path):
        if recording.may_be_iq and not kind and choices.get("model") not in SIGNED:
            # Amplitudes are neither negative nor, unlike unsigned I/Q counts, whole.
            head = x[:4096]
            if (head < 0).any() or (head == head.round()).all():
                raise ReadError(
                    "are its two unnamed columns I and Q, or two channels? "
                    f"Say {option('iq', True)} or {option('iq', False)}"
                )
        if len(x) < 16 and x[0].size > 4 * len(x) and "transpose" not in options:
            raise ReadError(
                f"has {x.shape[1]} channels of only {len(x)} samples; "
                f"if time is its last axis, say {option('transpose', True)}"
            )
        if pings:
            return _tails(recording)
    first = x if x.ndim == 1 else x[:, 0]
    waveform = x.dtype.kind != "c" and kind in (None, "signed") and len(x) > 4096
    if waveform and first[:: len(x) // 4096].min() < 0:
        with suppress(SampleError):  # the fit will name the cause
            if count := len(find_pings(first, recording.rate or 1)):
                note = (
                    f"holds {_counted(count)}; to fit the tails alone, say {option('pings', True)}"
                )
                return replace(recording, notes=(*recording.notes, note))
    return recording


def _counted(pings: int) -> str:
    return "1 ping" if pings == 1 else f"{pings} pings"


def _tails(recording: Recording) -> Recording:
    """The envelopes of the pings' tails in one waveform, without their decay, end to end."""
    x = recording.samples
    if x.ndim > 1 or x.dtype.kind == "c":
        raise ReadError(f"pings are sought in one real channel; choose {option('channels')}")
    if not (pings := find_pings(x, recording.rate or 1)):
        raise ReadError(f"no pings were found: {pings.reason}")
    unit = "Hz" if recording.rate else "cycles per sample"
    note = (
        f"these are the envelopes of the tails of {_counted(len(pings))}, "
        f"from {pings.band[0]:.5g} to {pings.band[1]:.5g} {unit}, with their decay removed"
    )
    return replace(
        recording, samples=np.concatenate(pings.flattened), notes=(*recording.notes, note)
    )


def channels_of(recording: Recording) -> list[tuple[str, Samples]]:
    """Each channel's name and samples, less any that the file marks as missing."""
    columns = recording.samples.reshape(len(recording.samples), -1).T
    return [
        (name, x[~np.isnan(x)] if recording.missing else x)
        for name, x in zip(recording.channels, columns, strict=True)
    ]


def named_kind(name: str, x: Samples) -> str | None:
    """The kind that a channel's name declares for its real samples, if any.

    >>> import numpy as np
    >>> from seaclutter.cli.analysis import named_kind
    >>> [named_kind(name, np.ones(1)) for name in ("Power (dBm)", "intensity", "feedback")]
    ['db', 'intensity', None]
    """
    if x.dtype.kind == "c":
        return None
    words = set(re.findall(r"[a-z]+", name.casefold()))
    if words & {"db", "dbm", "dbw", "dbv", "dbfs", "dbsm", "decibel", "decibels"}:
        return "db"
    return "intensity" if words & {"intensity", "power"} else None


def analyse_all(
    recording: Recording, *, model: str | None = None, kind: str | None = None, **choices: Any
) -> list[Analysis | SampleError]:
    """Fit every channel: by default Pareto to I/Q or non-negative samples, else a mixture.

    The options are those of ``seaclutter fit``. A bad channel gives its error, which is raised if
    all are bad.
    """
    names, columns = zip(*channels_of(recording), strict=True)
    results: dict[int, Analysis | SampleError] = {}
    alike: dict[tuple[str, int], list[int]] = {}
    for i, x in enumerate(columns):
        named = None if model in SIGNED else named_kind(names[i], x)
        try:
            alike.setdefault((any_kind(x, kind or named, model), len(x)), []).append(i)
        except SampleError as error:
            results[i] = error
    for (own, _), numbers in alike.items():
        if len(numbers) == 1:
            x = columns[numbers[0]]
        elif len(numbers) == len(columns) and not recording.missing:
            x = recording.samples  # which may be too large to copy
        else:
            x = np.transpose([columns[i] for i in numbers])
        try:
            batch = fit_model(x, model, kind=own, **choices)
        except SampleError as error:
            results |= dict.fromkeys(numbers, error)
            continue
        shared = cache(batch.interval)
        for column, i in enumerate(numbers):
            try:
                results[i] = (
                    Analysis(batch[column], batch, column, shared)
                    if x.ndim > 1
                    else Analysis(batch)
                )
            except SampleError as error:
                results[i] = error
    in_order = [results[i] for i in sorted(results)]
    require_any(in_order)
    return in_order
