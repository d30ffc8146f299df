"""Reading a recording from any of the formats that radars and sonars leave behind."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ..numerics import Samples
from .choosing import choose_variables, readable, stored_rate
from .counts import centre, correct_iq, has_wrapped, unwrap
from .formats import open_file
from .loading import load_all, time_axis
from .table import Channels, Options, ReadError, Span, option

__all__ = ["ReadError", "Recording", "read"]


@dataclass(frozen=True, eq=False)
class Recording:
    """Samples read from a file.

    Attributes
    ----------
    samples : ndarray, shape (n,) or (n, channels)
        Time first, in the file's own number type. One channel is 1-D. Sound is in fractions of
        full scale, and a large NPY or raw file is a read-only memory map.
    rate : float or None
        Samples or pulses per second, if the file says.
    channels : tuple of str
        Each channel's name, or else its number in the file.
    notes : tuple of str
        Whatever the reader chose, assumed, mended or left out.
    may_be_iq : bool
        True for two real columns that the file does not name and no option settled.
    missing : int
        How many samples the file marks with a fill value. They are NaN in `samples`.
    """

    samples: Samples
    rate: float | None
    channels: tuple[str, ...]
    notes: tuple[str, ...] = ()
    may_be_iq: bool = False
    missing: int = 0


def read(
    path: str | os.PathLike[str],
    *,
    variable: str | Sequence[str] | None = None,
    channels: Channels = None,
    span: Span = None,
    iq: bool | None = None,
    transpose: bool = False,
    rate: float | None = None,
    repair: bool | None = None,
    correct: bool | None = None,
    dtype: DTypeLike | None = None,
    channel_count: int = 1,
    offset: int = 0,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    max_bytes: int = 4 * 2**30,
) -> Recording:
    """Read sound, NPY, NPZ, MAT, HDF5, netCDF, delimited text or raw binary, zipped or not.

    Parameters
    ----------
    path : str or path
    variable : str or sequence of str, optional
        The array, IPIX polarisation or zip member. Several become channels side by side.
    channels : int, str or a sequence of them, optional
        Columns or range bins of each variable, by name or from 0, before any pairing.
    span : (start, stop), optional
        The samples to read, counted as in a slice.
    iq : bool, optional
        Pair neighbouring columns, or two variables, as I + jQ. By default their names decide.
    transpose : bool
        The array was stored with time last.
    rate : float, optional
        In hertz, in place of the file's.
    repair : bool, optional
        Restore unsigned bytes that were read as signed. By default such a file is refused.
    correct : bool, optional
        Remove I/Q offset and imbalance, keeping the power; the default for IPIX and `repair`.
    dtype, channel_count, offset
        For raw samples: their type, the interleaved columns, and the bytes before them.
    header, decimal, encoding
        For text: whether its first line of numbers is a header, its decimal mark, and its codec.
    max_bytes : int
        The most memory that the samples may take.

    Returns
    -------
    Recording

    Raises
    ------
    ReadError
        A ``ValueError`` that names the file and the cause.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import seaclutter as sc
    >>> path = pathlib.Path(tempfile.mkdtemp(), "sweep.csv")
    >>> _ = path.write_text("Time (ms);I;Q\\n0;1,5;2\\n1;-0,5;1\\n2;0;-3\\n")
    >>> recording = sc.read(path)
    >>> recording.samples, recording.rate
    (array([ 1.5+2.j, -0.5+1.j,  0. -3.j]), 1000.0)
    """
    path = Path(path)
    notes: list[str] = []
    variables = [variable] if isinstance(variable, str) else list(variable or ())
    with _naming(path), ExitStack() as files:
        if rate is not None and not 0 < rate < np.inf:
            raise ReadError(f"{option('rate')} must be positive, not {rate}")
        if decimal not in (None, ".", ","):
            raise ReadError(f"{option('decimal')} must be '.' or ',', not {decimal!r}")
        if dtype is None and (channel_count != 1 or offset):
            raise ReadError(f"{option('channel_count')} and {option('offset')} are for raw samples")
        if not path.stat().st_size or not path.is_file():
            raise ReadError("is a folder" if path.is_dir() else "is empty, or not a regular file")
        options = Options(
            variables,
            channels,
            span,
            iq,
            transpose,
            dtype,
            channel_count,
            offset,
            header,
            decimal,
            encoding,
            max_bytes,
            files,
            notes,
        )
        tables = readable(open_file(path, options), options)
        chosen = choose_variables(tables, options)
        samples, names = load_all(chosen, options)
        table, *others = chosen.values()
        notes[:0] = table.notes
        missing = int(np.isnan(samples).sum()) if table.fill_values else 0
        if missing:
            notes.append(f"{missing} of {samples.size} samples are missing (fill values)")

        if repair:
            samples = unwrap(samples)
            notes.append("bytes read as signed were restored to unsigned counts")
        elif repair is None and has_wrapped(samples):
            raise ReadError(
                "is damaged: its unsigned bytes were read as signed, so counts above 127 have "
                f"wrapped round; {option('repair', True)} restores them"
            )
        if correct or (correct is None and (table.ipix or repair) and samples.dtype.kind == "c"):
            samples = correct_iq(samples)
            notes.append("offset and I/Q imbalance were corrected")
        elif samples.dtype.kind == "c" and "u" in table.dtype.descr[0][1]:
            samples = centre(samples)
            notes.append("unsigned I and Q were taken about their midpoint")
        time = time_axis(table, options)
        stated = table.rate if time == (table.time or 0) else None
        rate = rate or stated or stored_rate(tables, (*table.shape, 1)[time], options)

    unnamed = not (table.names or others) and iq is None and channels is None
    may_be_iq = unnamed and samples.shape[1] == 2 and samples.dtype.kind != "c"
    samples = samples[:, 0] if samples.shape[1] == 1 else samples
    return Recording(samples, rate, tuple(names), tuple(notes), may_be_iq, missing)


class _Missing(ReadError, FileNotFoundError):
    """A missing file, caught as bad input or as Python's own error for it."""


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Turn any failure into one line that names the file."""
    try:
        yield
    except ReadError as error:
        raise ReadError(f"{path}: {error}") from None
    except FileNotFoundError:
        raise _Missing(f"{path}: no such file") from None
    except PermissionError:
        raise ReadError(f"{path}: permission denied") from None
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        # Each format's library has its own errors for a broken file, from EOFError to IndexError.
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ReadError(f"{path}: is truncated, damaged or in no known format ({cause})") from error
