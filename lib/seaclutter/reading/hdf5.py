"""MAT files of version 7.3, and other HDF5 files, through h5py."""

import math
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from ..fitting.samples import Samples
from .table import Contents, Options, Table, array_table, as_complex


def open_hdf5(path: Path, options: Options) -> Contents:
    """Describe the numeric data sets of a file. Those in a group are ``group.name``."""
    tables: dict[str, Table] = {}

    def fetch(name: str, order: int, box: tuple[slice, ...]) -> Samples:
        with h5py.File(path, "r") as file:
            data = file[name]
            count = math.prod(part.stop - part.start for part in box)
            chunk = math.prod(data.chunks or ())
            options.admit(max(count, chunk) * data.dtype.itemsize, f"unpacking {name!r}")
            array: Samples = np.atleast_1d(data[box[::order] if data.ndim else ()])
        if array.dtype.names:
            array = as_complex(array["real"], array["imag"])
        return array.T if order < 0 else array

    def describe(name: str, data: h5py.HLObject) -> None:
        # Samples kept in other files are not followed: a recording is one file.
        if not isinstance(data, h5py.Dataset) or data.external or data.is_virtual:
            return
        kind = data.attrs.get("MATLAB_class")
        if name.startswith("#") or kind in (b"char", b"logical") or "MATLAB_empty" in data.attrs:
            return
        dtype = data.dtype
        if dtype.names == ("real", "imag"):
            dtype = np.result_type(dtype["real"], np.complex64)
        if dtype.kind in "iufc" and data.shape is not None:
            # MATLAB stores columns first, so HDF5 shows its axes in reverse.
            order = -1 if kind is not None or matlab else 1
            load = partial(fetch, name, order)
            tables[name.replace("/", ".")] = array_table(data.shape[::order], dtype, load, options)

    with h5py.File(path, "r") as file:
        matlab = path.suffix.lower() == ".mat"
        file.visititems(describe)
    return Contents(tables)
