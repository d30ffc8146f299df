"""NPY, NPZ and raw binary, through NumPy."""

import math
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from .table import Contents, Options, ReadError, Table, at_hand

_PICKLED = "pickled Python objects, which are never loaded"


def open_npy(path: Path, options: Options) -> Contents:
    """Map an NPY file. The fields of a structured array are its variables."""
    with path.open("rb") as stream:
        _, dtype = _header(stream, path.stat().st_size)
    if dtype.hasobject:
        raise ReadError(f"holds {_PICKLED}")
    array = np.load(path, mmap_mode="r")
    return {name: at_hand(array[name] if name else array) for name in dtype.names or [""]}


def open_npz(archive: ZipFile, members: list[str]) -> Contents:
    """Describe the arrays of an NPZ file, reading only their headers."""

    def described(member: str) -> Table | str:
        shape, dtype = _header(archive.open(member), archive.getinfo(member).file_size)
        if dtype.hasobject:
            return _PICKLED
        return Table(
            shape, dtype, lambda box: npy.read_array(archive.open(member))[box], math.prod(shape)
        )

    return {member.removesuffix(".npy"): described(member) for member in members}


def open_raw(path: Path, options: Options) -> Contents:
    """Map interleaved binary samples that follow `offset` bytes of header."""
    try:
        dtype = np.dtype(options.dtype)
    except (TypeError, SyntaxError):
        raise ReadError(f"{options.dtype!r} is not a NumPy type, such as int16 or '>f4'") from None
    columns = options.channel_count
    size = path.stat().st_size - options.offset
    if columns < 1 or options.offset < 0 or size <= 0 or dtype.kind not in "iufc":
        raise ReadError(f"holds no {columns} channel(s) of {dtype} after {options.offset} bytes")
    if options.iq and columns == 1 and dtype.kind != "c":
        columns = 2
    rows, extra = divmod(size, dtype.itemsize * columns)
    if extra:
        raise ReadError(f"is cut, or not {columns} channel(s) of {dtype}: {extra} bytes left over")
    return {"": at_hand(np.memmap(path, dtype, "r", options.offset, (rows, columns)))}


def _header(stream: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype[np.generic]]:
    """Return an NPY stream's shape and type, having checked that `size` bytes can hold it."""
    first = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(stream)
    declared = math.prod(shape) * dtype.itemsize
    held = size - stream.tell()
    if declared > held and not dtype.hasobject:
        raise ReadError(f"is truncated: it holds {held} of its {declared} bytes of samples")
    return shape, dtype
