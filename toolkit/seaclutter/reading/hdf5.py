"""MAT files of version 7.3, and other HDF5 files, through h5py."""

import math
from pathlib import Path

import h5py
import numpy as np

from .names import MATLAB_NUMBERS
from .table import Contents, Options, ReadError, Table

_NETCDF = {
    "DIMENSION_LIST",
    "_Netcdf4Dimid",
    "scale_factor",
    "add_offset",
    "_FillValue",
    "missing_value",
}
_ELSEWHERE = "kept in another file"  # and never followed: a recording is one file
_RAGGED = "of variable length, which netCDF4 or echopype opens; any other is read if chosen"


def open_hdf5(path: Path, options: Options) -> Contents:
    """Describe the data sets of a file. Those in a group are ``group.name``."""
    file = options.files.enter_context(h5py.File(path, "r"))
    links: dict[str, object] = {}
    file.visititems_links(links.__setitem__)
    contents: Contents = {}
    is_netcdf = False
    for place, link in links.items():
        name = place.replace("/", ".")
        if isinstance(link, h5py.ExternalLink):
            contents[name] = _ELSEWHERE
        elif isinstance(link, h5py.HardLink) and isinstance(data := file[place], h5py.Dataset):
            is_netcdf |= not _NETCDF.isdisjoint(data.attrs)
            if not name.startswith("#"):  # MATLAB's own tables
                contents[name] = _table(data, path.suffix.lower() == ".mat")
    # Ragged variables are an echo sounder's pings: no setting beside them is read in their place.
    for name, why in contents.items():
        if (why == _RAGGED and not options.variables) or (why == _ELSEWHERE and is_netcdf):
            raise ReadError(f"has {name!r} {why}")
    if not is_netcdf:
        return contents
    from .netcdf import open_netcdf

    ragged = {name: why for name, why in contents.items() if why == _RAGGED}
    return open_netcdf(path, options, hdf5=True) | ragged


def _table(data: h5py.Dataset, matlab: bool) -> Table | str:
    kind = _text(data, "MATLAB_class")
    chunk = math.prod(data.chunks or ())
    if data.external or data.is_virtual:
        return _ELSEWHERE
    if data.shape is None or "MATLAB_empty" in data.attrs:
        return "empty"
    if isinstance(h5py.check_vlen_dtype(data.dtype), np.dtype):
        return _RAGGED
    if kind and not MATLAB_NUMBERS.fullmatch(kind):
        return "text" if kind == "char" else f"a {kind} array"
    if kind or matlab:  # MATLAB stores columns first, so HDF5 shows its axes in reverse
        return Table(data.shape[::-1], data.dtype, lambda box: data[box[::-1]].T, chunk)
    return Table(data.shape, data.dtype, data.__getitem__, chunk, unit=_text(data, "units"))


def _text(data: h5py.Dataset, attribute: str) -> str:
    """Return an attribute that may be stored as bytes or characters, alone or in an array."""
    value = np.ravel(data.attrs.get(attribute, ""))[0]
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
