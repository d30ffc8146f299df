"""Input checks, and the kinds of value that a sample can be."""

import mmap
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import FEWEST, SMALLEST, SampleError, require_choice
from ..numerics import Array, Indices, Mask, Samples
from ..points import CHUNK, chunks

KINDS = ("iq", "amplitude", "intensity", "db")

PerRecord = Array | float
"""A number for each record of a batch, or one that they share."""
Rows = int | Indices | Mask | None
"""Picks one record of a batch, or some; `np.newaxis` makes a batch of a single record."""
Texts = NDArray[np.str_]


def require_share(option: str, value: float) -> None:
    """Refuse what is not one probability strictly between 0 and 1."""
    if np.ndim(value) or not 0 < value < 1:
        raise ValueError(f"{option} must be one number between 0 and 1, not {value}")


def time_last(x: ArrayLike, axis: int = 0) -> Samples:
    """A view of one record, shape (n,), or of many, shape (columns, n)."""
    if getattr(x, "_mask", np.False_).any():
        raise ValueError("some samples are masked; remove them first, with x.compressed()")
    x = np.asarray(x)
    if x.dtype.kind == "O":  # as from a table with nullable columns
        x = np.array(x.tolist())
    if x.dtype.kind not in "iufc":
        raise ValueError(f"samples must be numbers, not of type {x.dtype}")
    if x.ndim not in (1, 2):
        raise ValueError(f"samples must be a 1-D record or a 2-D array of them, not {x.ndim}-D")
    if x.size == 0:
        raise SampleError("the samples are empty", "too-short")
    x = x.swapaxes(axis, -1)
    if x.shape[-1] < FEWEST:
        hint = f" along axis {axis}; is time on the other axis?" if x.ndim == 2 else ""
        raise SampleError(f"too few samples: need {FEWEST}, got {x.shape[-1]}{hint}", "too-short")
    return x


def clutter_kind(x: Samples, kind: str | None) -> str:
    """What clutter samples are: I/Q if complex, else amplitude unless `kind` says otherwise."""
    is_complex = x.dtype.kind == "c"
    if kind is None:
        return "iq" if is_complex else "amplitude"
    require_choice("kind", kind, KINDS)
    if is_complex != (kind == "iq"):
        raise ValueError(
            f"kind={kind!r} does not suit {'complex' if is_complex else 'real'} samples"
        )
    return kind


def to_intensity(x: ArrayLike, kind: str, out: Array | None = None) -> Array:
    """Intensities in a float64 array of their own, so that integers never wrap round."""
    x = np.asarray(x)
    z = np.empty(x.shape) if out is None else out
    if x.ndim == 1 and len(x) > CHUNK:
        for part in chunks(len(x)):
            _release(x)
            to_intensity(x[part], kind, z[part])
    elif x.dtype.kind == "c":
        np.square(np.abs(x, out=z, signature="D->d", casting="unsafe"), out=z)
    elif kind == "db":
        np.exp(np.multiply(x, np.log(10) / 10, out=z, dtype=float), out=z)
    elif kind == "intensity":
        z[...] = x
    else:
        np.square(x, out=z, dtype=float)
    return z


def from_intensity(z: ArrayLike, kind: str) -> Array:
    """Intensities in the given kind; for I/Q, the magnitude."""
    if kind == "db":
        with np.errstate(divide="ignore"):
            return 10 * np.log10(z)
    return np.asarray(z, dtype=float) if kind == "intensity" else np.sqrt(z)


def shift(z: Array, kind: str, by: PerRecord) -> Array:
    """Add `by` (...), in the units of `kind`, to what is behind intensities (..., n), in place."""
    for part in chunks(z.shape[-1]):
        moved = from_intensity(z[..., part], kind) + np.asarray(by)[..., None]
        to_intensity(moved, kind, out=z[..., part])
    return z


def lift_zeros(z: Array, kind: str, step: PerRecord) -> None:
    """Move zeros among intensities (..., n) to the middle of their cell, so that ln z exists."""
    middle = to_intensity(step / 4, kind)[..., None]
    if kind == "db":  # which has no cell for silence; the weakest level stands in for a step
        middle = z.min(axis=-1, keepdims=True, where=z > 0, initial=np.inf) / 16
    np.maximum(z, middle + SMALLEST**2, out=z)


def restore_zeros(x: Array, step: PerRecord) -> Array:
    """Undo `lift_zeros`, for values in the units of `step`."""
    return np.where(x < 0.2501 * step, 0.0, x)


def cell_edges(levels: Array, kind: str, step: PerRecord) -> tuple[Array, Array]:
    """The ADC cells around intensities or signed values, as amplitudes or signed values.

    For I/Q they are the least and the greatest amplitude in a square cell.
    """
    if kind == "signed":
        return levels - step / 2, levels + step / 2
    half = step / (2**0.5 if kind == "iq" else 2)
    own = from_intensity(levels, kind)
    least = -np.inf
    if kind != "db":
        own = restore_zeros(own, step)
        least = 0.0
    low, high = np.sqrt(to_intensity([np.maximum(own - half, least), own + half], kind))
    return low, high


def count(marked: Mask) -> Indices:
    """How many samples of each record (..., n) are marked."""
    if marked.ndim == 1:
        return np.asarray(np.count_nonzero(marked))
    # Along an axis, count_nonzero is many times slower than this.
    return np.asarray(np.bitwise_count(np.packbits(marked, axis=-1)).sum(axis=-1, dtype=int))


def rows_of(batch: object, rows: Rows, *names: str) -> dict[str, Any]:
    """Some rows of a batch's attributes: those named, or all.

    The rows are on the last axis of each. A number that they share stays as it is.
    """
    picked = {}
    for name in names or vars(batch):
        value = np.asarray(getattr(batch, name))
        part = value[..., rows] if value.ndim else value
        picked[name] = part if part.ndim else part.item()
    return picked


def _release(source: object) -> None:
    """Hand back the pages of an array that is a mapped file, to leave room for our copy."""
    while isinstance(source, np.ndarray):
        source = source.base
    can_release = hasattr(mmap, "MADV_DONTNEED")
    if can_release and isinstance(source, mmap.mmap) and memoryview(source).readonly:
        source.madvise(mmap.MADV_DONTNEED)


def thinned(x: Samples, size: int | None = None) -> Samples:
    """About `size` evenly spaced samples of each record.

    The default, 32 √n, shows anything common enough to move an estimate by its standard error.
    """
    n = x.shape[-1]
    stride = n // (size or 32 * isqrt(n))
    return x[..., :: stride | 1]  # an odd stride does not lock on to interleaved channels
