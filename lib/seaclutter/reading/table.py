"""What every format hands over: tables whose shape is known before any sample is loaded."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..fitting.samples import Samples

MAX_BYTES = 4 * 2**30
# A mapped array larger than this stays on disk, and a smaller one is copied so that it
# outlives its file.
_LARGEST_COPY = 2**27


class ReadError(ValueError):
    """A file cannot be read as asked. The message names the file and the cause."""


@dataclass(frozen=True)
class Options:
    """The options of `read` that change how a format is opened."""

    max_bytes: int = MAX_BYTES
    transpose: bool = False
    encoding: str = "utf-8"
    decimal: str | None = None
    member: str | None = None
    paired: bool = False

    def admit(self, size: float, what: str) -> None:
        """Refuse `size` bytes if they are more than the limit."""
        if size > self.max_bytes:
            raise ReadError(
                f"{what} would take {size / 2**20:,.0f} MiB, over the limit of "
                f"{self.max_bytes / 2**20:,.0f} MiB, which {option('max_bytes')} raises"
            )


@dataclass(frozen=True)
class Table:
    """One variable of a file, as rows in time by columns.

    ``load(rows, columns)`` returns that part as a 2-D array. ``names`` is None when the file
    does not say what its columns are.
    """

    rows: int
    columns: int
    dtype: np.dtype[Any]
    load: Callable[[slice, Sequence[int]], Samples]
    names: tuple[str, ...] | None = None

    def __str__(self) -> str:
        shape = f"{self.rows} x {self.columns}" if self.columns > 1 else f"{self.rows}"
        return shape + (" complex" if self.dtype.kind == "c" else "")


@dataclass(frozen=True)
class Contents:
    """A file's tables by name, and what it says about them all."""

    tables: dict[str, Table]
    rate: float | None = None
    notes: list[str] = field(default_factory=list)
    ipix: bool = False


def option(name: str, value: object = "") -> str:
    """Spell an option for a message that both Python and the command line may show.

    >>> option("max_bytes"), option("iq", True), option("iq", False)
    ('--max-bytes (max_bytes=)', '--iq (iq=True)', '--no-iq (iq=False)')
    """
    return f"--{'no-' if value is False else ''}{name.replace('_', '-')} ({name}={value})"


def listing(names: Sequence[str], most: int = 24) -> str:
    """Join names for a message, leaving off the end of a long list."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def array_table(
    shape: Sequence[int],
    dtype: np.dtype[Any],
    fetch: Callable[[tuple[slice, ...]], Samples],
    options: Options,
) -> Table:
    """Describe an array of any rank, of which ``fetch(box)`` returns a rectangular part.

    Time runs along the first axis longer than 1 (the last, if transposed), so a row vector is
    one channel. The other axes are flattened into columns.
    """
    shape = tuple(shape) or (1,)
    long_axes = [axis for axis, length in enumerate(shape) if length != 1] or [0]
    time = long_axes[-1 if options.transpose else 0]
    across = shape[:time] + shape[time + 1 :]

    def load(rows: slice, columns: Sequence[int]) -> Samples:
        places = np.unravel_index(columns, across) if across else ()
        box = [slice(int(place.min()), int(place.max()) + 1) for place in places]
        part = np.moveaxis(fetch((*box[:time], rows, *box[time:])), time, 0)
        if math.prod(part.shape[1:]) == len(columns) and list(columns) == sorted(set(columns)):
            part = part.reshape(len(part), -1)
        else:
            part = part[(slice(None), *(place - place.min() for place in places))]
        if isinstance(part, np.memmap) and part.nbytes <= _LARGEST_COPY:
            part = np.array(part)
        return np.asarray(part, part.dtype.newbyteorder("=")).reshape(len(part), -1)

    return Table(shape[time], math.prod(across), dtype, load)


def held_table(array: Samples, options: Options) -> Table:
    """Describe an array that is in memory or mapped into it."""
    return array_table(array.shape, array.dtype, np.atleast_1d(array).__getitem__, options)


def cut_out(array: Samples, box: tuple[slice, ...]) -> Samples:
    """Return part of an array that had to be loaded whole, without keeping the rest alive."""
    return array if array[box].shape == array.shape else array[box].copy()


def as_complex(i: Samples, q: Samples) -> Samples:
    """Return I + jQ in the smallest complex type that holds both exactly."""
    if "c" in (i.dtype.kind, q.dtype.kind):
        raise ReadError("holds complex samples already, which cannot be paired as I and Q")
    paired = np.empty(i.shape, np.result_type(i.dtype, q.dtype, np.complex64))
    paired.real, paired.imag = i, q
    return paired
