"""Input checks, and the kinds of value that a sample can be."""

import mmap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..checks import FEWEST, SMALLEST, SampleError, require_choice
from ..law import Array, Samples
from ..points import CHUNK, chunks

KINDS = ("iq", "amplitude", "intensity", "db")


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
        for part, piece in zip(chunks(len(x)), pieces(x), strict=True):
            to_intensity(piece, kind, z[part])
    elif kind in ("amplitude", "signed") or (kind == "iq" and x.dtype.kind != "c"):
        np.square(x, out=z, dtype=float)
    elif kind == "iq":
        np.square(np.abs(x, out=z, signature="D->d", casting="unsafe"), out=z)
    elif kind == "db":
        np.exp(np.multiply(x, np.log(10) / 10, out=z, dtype=float), out=z)
    else:
        z[...] = x
    return z


def from_intensity(z: ArrayLike, kind: str) -> Array:
    """Intensities in the given kind; for I/Q, the magnitude."""
    if kind == "db":
        with np.errstate(divide="ignore"):
            return 10 * np.log10(z)
    return np.asarray(z, dtype=float) if kind == "intensity" else np.sqrt(z)


def shift(z: Array, kind: str, by: Any) -> Array:
    """Add `by` (...), in the units of `kind`, to what is behind intensities (..., n), in place."""
    for part in chunks(z.shape[-1]):
        moved = from_intensity(z[..., part], kind) + np.asarray(by)[..., None]
        to_intensity(moved, kind, out=z[..., part])
    return z


def lift_zeros(z: Array, kind: str, step: Any) -> None:
    """Move true zeros among intensities to the middle of their ADC cell, so that ln z exists."""
    np.maximum(z, to_intensity(step / 4, kind) * (kind != "db") + SMALLEST**2, out=z)


def unlifted(x: Array, step: Any) -> Array:
    """Undo `lift_zeros`, for values in the units of `step`."""
    return np.where(x < 0.2501 * step, 0.0, x)


def cell_edges(levels: Array, kind: str, step: Any) -> tuple[Array, Array]:
    """The ADC cells around intensities or signed values, as amplitudes or signed values.

    For I/Q they are the least and the greatest amplitude in a square cell.
    """
    if kind == "signed":
        return levels - step / 2, levels + step / 2
    own, least, half = from_intensity(levels, kind), -np.inf, step / (2**0.5 if kind == "iq" else 2)
    if kind != "db":
        own, least = unlifted(own, step), 0.0
    low, high = np.sqrt(to_intensity([np.maximum(own - half, least), own + half], kind))
    return low, high


def count(marked: Samples) -> Any:
    """How many samples of each record (..., n) are marked."""
    if marked.ndim == 1:
        return np.int64(np.count_nonzero(marked))
    return np.bitwise_count(np.packbits(marked, axis=-1)).sum(axis=-1, dtype=int)


def rows_of(fields: Mapping[str, Any], rows: Any) -> dict[str, Any]:
    """Index the fields of a batch. Those that all rows share are plain numbers, and stay so."""
    picked = {name: value[rows] if np.ndim(value) else value for name, value in fields.items()}
    return {name: v.item() if isinstance(v, np.generic) else v for name, v in picked.items()}


def pieces(x: Samples) -> Iterator[Samples]:
    """A record in chunks. A mapped file hands its pages back, to leave room for our copy."""
    source: Any = x
    while isinstance(source, np.ndarray):
        source = source.base
    mapped = isinstance(source, mmap.mmap) and memoryview(source).readonly
    for part in chunks(len(x)):
        if mapped and len(x) > CHUNK and hasattr(mmap, "MADV_DONTNEED"):
            source.madvise(mmap.MADV_DONTNEED)
        yield x[part]
