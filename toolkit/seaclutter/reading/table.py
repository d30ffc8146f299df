"""What every format takes and hands over: arrays whose shape is known before they are loaded."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

from ..numerics import Samples

Box = tuple[slice, ...]
Channels = int | str | Sequence[int | str] | None
Span = Sequence[int | None] | None


class ReadError(ValueError):
    """A file cannot be read as asked. The message names the file and the cause."""


@dataclass
class Options:
    """The options of `read`, the files that it holds open, and its notes so far."""

    variables: list[str]
    channels: Channels
    span: Span
    iq: bool | None
    transpose: bool
    dtype: DTypeLike | None
    channel_count: int
    offset: int
    header: bool | None
    decimal: str | None
    encoding: str
    max_bytes: int
    files: ExitStack
    notes: list[str]
    unpacked: bool = False

    def admit(self, size: float, what: str) -> None:
        """Refuse `size` bytes if they are more than the limit."""
        if size > self.max_bytes:
            raise ReadError(
                f"{what} would take {size / 2**20:,.0f} MiB, over the limit of "
                f"{self.max_bytes / 2**20:,.0f} MiB, which {option('max_bytes')} raises"
            )


@dataclass
class Table:
    """One variable of a file, of which ``fetch(box)`` returns a rectangular part."""

    shape: tuple[int, ...]
    dtype: np.dtype[np.generic]
    fetch: Callable[[Box], Samples]
    chunk: int | None = 0  # the values that are unpacked together; None if mapped or in memory
    time: int | None = None  # the axis, if the file says
    names: Sequence[str] = ()
    rate: float | None = None
    notes: list[str] = field(default_factory=list)
    fault: Callable[[int, int], str] | None = None  # why a row and column hold no number
    unit: str = ""
    fill_values: bool = False
    ipix: bool = False

    @property
    def size(self) -> int:
        """The number of values."""
        return math.prod(self.shape)


def at_hand(array: Samples) -> Table:
    """Describe an array that is mapped or in memory."""
    return Table(array.shape, array.dtype, array.__getitem__, None)


# A file's variables by name. One that cannot be read has a phrase that says what it is.
Contents = dict[str, Table | str]


def option(name: str, value: object = "") -> str:
    """Spell an option for a message that both Python and the command line may show."""
    return f"--{'no-' if value is False else ''}{name.replace('_', '-')} ({name}={value})"


def listing(names: Sequence[str], most: int = 24) -> str:
    """Join names for a message, leaving off the end of a long list."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def as_complex(i: Samples, q: Samples) -> Samples:
    """Return I + jQ in the smallest complex type that holds both exactly."""
    paired = np.empty(i.shape, np.result_type(i.dtype, q.dtype, np.complex64))
    paired.real, paired.imag = i, q
    return paired
