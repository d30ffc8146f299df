"""MAT files of version 5 to 7, through SciPy."""

import math
import struct
import zlib
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import scipy.io

from ..fitting.samples import Samples
from .table import Contents, Options, ReadError, Table, array_table, cut_out, held_table

_NUMBERS = {"double", "single"} | {f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)}
_COMPRESSED, _COMPLEX_FLAG = 15, 0x800


def open_mat(path: Path, options: Options) -> Contents:
    """Describe the numeric variables of a MAT file. A struct's fields are ``name.field``."""

    @cache
    def whole(name: str, size: int) -> Samples:
        options.admit(size, f"unpacking {name!r}")
        return np.asarray(scipy.io.loadmat(path, variable_names=[name])[name])

    def fetch(name: str, size: int, box: tuple[slice, ...]) -> Samples:
        array = whole(name, size)
        return cut_out(array, box)

    tables: dict[str, Table] = {}
    elements = list(_elements(path))
    variables = scipy.io.whosmat(path)
    for (name, shape, kind), (size, is_complex) in zip(variables, elements, strict=True):
        if kind in _NUMBERS and not name.startswith("__"):
            dtype = np.dtype(complex if is_complex else kind)
            size = max(size, math.prod(shape) * dtype.itemsize)
            tables[name] = array_table(shape, dtype, partial(fetch, name, size), options)
        elif kind == "struct" and shape == (1, 1):
            fields = _fields(name, whole(name, size))
            tables |= {name: held_table(array, options) for name, array in fields}
    return Contents(tables)


def _fields(name: str, array: Samples) -> Iterator[tuple[str, Samples]]:
    """Yield the numeric arrays in a struct, however deep."""
    if array.dtype.kind in "iufc":
        yield name, array
    elif array.size == 1:
        for field in array.dtype.names or ():
            yield from _fields(f"{name}.{field}", np.asarray(array[field].item()))


def _elements(path: Path) -> Iterator[tuple[int, bool]]:
    """Yield each variable's unpacked size and whether it is complex, which SciPy does not tell."""
    end = path.stat().st_size
    with path.open("rb") as stream:
        order = "<" if stream.read(128).endswith(b"IM") else ">"
        while (start := stream.tell()) < end:
            head = stream.read(1024)
            kind, stored = struct.unpack_from(f"{order}II", head)
            if start + 8 + stored > end:
                raise ReadError(f"is truncated: it ends {start + 8 + stored - end} bytes early")
            if kind == _COMPRESSED:
                head = zlib.decompressobj().decompress(head[8:], 24)
            _, size, _, _, flags = struct.unpack_from(f"{order}5I", head)
            yield size, bool(flags & _COMPLEX_FLAG)
            stream.seek(start + 8 + stored)
