"""NPY, NPZ and raw binary."""

import math
import zipfile
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike

from ..fitting.samples import Samples
from .table import Contents, Options, ReadError, Table, array_table, cut_out, held_table, option


def open_npy(path: Path, options: Options) -> Contents:
    """Map an NPY file. The fields of a structured array are its variables."""
    with path.open("rb") as stream:
        shape, dtype = _header(stream, path.stat().st_size)
    if dtype.hasobject:
        raise ReadError("holds pickled Python objects, which are never loaded")
    array = np.load(path, mmap_mode="r") if math.prod(shape) else np.empty(shape, dtype)
    parts = {name: array[name] for name in dtype.names} if dtype.names else {"": array}
    numeric = {name: part for name, part in parts.items() if part.dtype.kind in "iufc"}
    return Contents({name: held_table(part, options) for name, part in numeric.items()})


def open_npz(path: Path, options: Options) -> Contents:
    """Describe the numeric arrays of an NPZ file, reading only their headers."""

    def fetch(member: zipfile.ZipInfo, box: tuple[slice, ...]) -> Samples:
        options.admit(member.file_size, f"unpacking {member.filename!r}")
        with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
            array = np.atleast_1d(npy.read_array(stream, allow_pickle=False))
        return cut_out(array, box)

    tables: dict[str, Table] = {}
    notes = []
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            name = member.filename.removesuffix(".npy")
            with archive.open(member) as stream:
                shape, dtype = _header(stream, member.file_size)
            if dtype.kind in "iufc":
                tables[name] = array_table(shape, dtype, partial(fetch, member), options)
            elif dtype.hasobject:
                notes.append(f"{name!r} holds pickled Python objects, which are never loaded")
    return Contents(tables, notes=notes)


def open_raw(path: Path, options: Options, dtype: DTypeLike, columns: int, offset: int) -> Contents:
    """Map interleaved binary samples that follow `offset` bytes of header."""
    try:
        dtype = np.dtype(dtype)
    except (TypeError, SyntaxError):
        raise ReadError(
            f"{dtype!r} is not a NumPy type, such as int16, '>i2' or complex64"
        ) from None
    size = path.stat().st_size - offset
    if dtype.kind not in "iufc":
        raise ReadError(f"{option('dtype')} must be a type of number, not {dtype}")
    if columns < 1 or offset < 0 or size <= 0:
        raise ReadError(f"holds no samples in {columns} channels after an offset of {offset} bytes")
    if options.paired and columns == 1 and dtype.kind != "c":
        columns = 2
    rows, extra = divmod(size, dtype.itemsize * columns)
    if extra:
        raise ReadError(
            f"is truncated, or is not {columns} channel(s) of {dtype}: {extra} byte(s) left over"
        )
    array = np.memmap(path, dtype, "r", offset, (rows, columns))
    return Contents({"": held_table(array, options)})


def _header(stream: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Return an NPY stream's shape and type, having checked that `size` bytes can hold it."""
    first = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(stream)
    declared, held = math.prod(shape) * dtype.itemsize, size - stream.tell()
    if declared > held and not dtype.hasobject:
        raise ReadError(f"is truncated: it holds {held} of its {declared} bytes of samples")
    return shape, dtype
