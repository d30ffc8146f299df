"""MAT files up to version 7, through SciPy."""

import math
import struct
import zlib
from collections.abc import Iterator
from functools import cache, partial
from itertools import repeat
from pathlib import Path

import numpy as np
from scipy.io import matlab

from ..numerics import Samples
from .names import MATLAB_NUMBERS
from .table import Box, Contents, Options, ReadError, Table, at_hand

_COMPRESSED = 15  # the type of a zipped element
_COMPLEX_FLAG = 0x800


def open_mat(path: Path, options: Options) -> Contents:
    """Describe the variables of a MAT file. A struct's fields are ``name.field``."""

    @cache
    def whole(name: str, size: int) -> Samples:
        options.admit(size, f"unpacking {name!r}")
        return np.asarray(matlab.loadmat(path, variable_names=[name])[name])

    def fetch(name: str, size: int, box: Box) -> Samples:
        return whole(name, size)[box]

    version_4 = matlab.matfile_version(path)[0] == 0
    elements = repeat((path.stat().st_size, False)) if version_4 else list(_elements(path))
    contents: Contents = {}
    for (name, shape, kind), (size, is_complex) in zip(
        matlab.whosmat(path), elements, strict=False
    ):
        if name.startswith("__") or not (
            MATLAB_NUMBERS.fullmatch(kind) or (kind, shape) == ("struct", (1, 1))
        ):
            contents[name] = "text" if kind == "char" else f"a {kind} array"
        elif version_4 or kind == "struct":
            contents.update(_fields(name, whole(name, size)))
        else:
            dtype = np.dtype(complex if is_complex else kind)
            contents[name] = Table(shape, dtype, partial(fetch, name, size), math.prod(shape))
    return contents


def _fields(name: str, array: Samples) -> Iterator[tuple[str, Table | str]]:
    """Yield an array, or the arrays in a struct, however deep."""
    if array.dtype.names and array.size == 1:
        for field in array.dtype.names:
            yield from _fields(f"{name}.{field}", np.asarray(array[field].item()))
    else:
        yield name, "a cell or struct array" if array.dtype.hasobject else at_hand(array)


def _elements(path: Path) -> Iterator[tuple[int, bool]]:
    """Yield each variable's unpacked size and whether it is complex, which SciPy does not tell."""
    end = path.stat().st_size
    with path.open("rb") as stream:
        order = "<" if stream.read(128).endswith(b"IM") else ">"
        while (start := stream.tell()) < end:
            head = stream.read(1024)
            kind, stored = struct.unpack_from(f"{order}II", head)
            if start + stored > end:  # some writers count the tag's 8 bytes twice
                raise ReadError(f"is truncated: it ends {start + 8 + stored - end} bytes early")
            if kind == _COMPRESSED:
                head = zlib.decompressobj().decompress(head[8:], 24)
            _, size, _, _, flags = struct.unpack_from(f"{order}5I", head)
            yield size, bool(flags & _COMPLEX_FLAG)
            stream.seek(start + 8 + stored)
