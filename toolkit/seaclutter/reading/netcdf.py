"""netCDF through xarray, with the layout of McMaster University's IPIX radar."""

import math
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from warnings import catch_warnings

import numpy as np
import xarray as xr

from ..numerics import Samples
from .names import is_axis, is_time, rate_of, titled
from .table import Box, Contents, Options, ReadError, Table, as_complex

_SLOW_TIME = re.compile(r"(?!.*fast).*(time|ping|pulse|sweep)", re.I)
_ADC_CHANNELS = {"like_I": 0, "like_Q": 1, "cross_I": 2, "cross_Q": 3}
# What netCDF leaves where nothing was written, unless the file names another fill value. Its guide
# has readers assume none for bytes, which need all their values.
_UNWRITTEN = {
    "i2": -32767,
    "u2": 65535,
    "i4": -2147483647,
    "u4": 4294967295,
    "i8": -9223372036854775806,
    "u8": 18446744073709551614,
    "f4": 9.969209968386869e36,
    "f8": 9.969209968386869e36,
}


def open_netcdf(path: Path, options: Options, hdf5: bool = False) -> Contents:
    """Describe the variables of a file, unpacked. Those in a group are ``group.name``."""
    groups = {}
    if hdf5:
        groups = xr.open_groups(
            path, engine="h5netcdf", phony_dims="sort", mask_and_scale=False, decode_times=False
        )
    else:
        # SciPy warns as it drops a half-read file, so the error that holds the file must end here.
        with catch_warnings(action="ignore"), suppress(ValueError, LookupError, TypeError):
            groups["/"] = xr.open_dataset(path, engine="scipy", decode_cf=False)
    if not groups:
        raise ReadError("is truncated or damaged")
    contents: Contents = {}
    for group, stored in groups.items():
        if "adc_data" in options.files.enter_context(stored):
            return _ipix(stored)
        # A rate needs only the step and its unit, and dates would fail on other calendars.
        data = xr.decode_cf(stored, decode_times=False)
        data = data.set_coords([k for k in data if data[k].ndim == 1 and is_time(_title(data[k]))])
        for key in data.variables:
            name = f"{group}/{key}".strip("/").replace("/", ".")
            is_coordinate = key in data.coords and data[key].ndim
            contents[name] = "a coordinate" if is_coordinate else _table(data[key], stored[key])
    return contents


def _table(data: xr.DataArray, stored: xr.DataArray) -> Table:
    """Describe a variable, with the time axis and the rate that its dimensions give."""

    def fetch(box: Box) -> Samples:
        values = data.variable[box].values
        if "_FillValue" in stored.attrs:
            return values
        unwritten = stored.variable[box].values == _UNWRITTEN.get(stored.dtype.str[1:])
        return np.where(unwritten, np.nan, values) if unwritten.any() else values

    table = Table(data.shape, data.dtype, fetch, fill_values=True)
    table.chunk = math.prod(data.encoding.get("chunksizes") or ())
    table.unit = str(data.attrs.get("units", ""))
    clocks = {x.dims[0]: x for x in data.coords.values() if x.ndim == 1 and is_time(_title(x))}
    if axes := [str(axis) for axis in data.dims if data.sizes[axis] != 1]:
        time = min(axes, key=lambda x: (not _SLOW_TIME.match(x), x not in clocks, is_axis(x)))
        table.time = data.dims.index(time)
        if len(axes) > 1:
            table.notes.append(f"time runs along {time}, of the dimensions {', '.join(axes)}")
        if time in clocks:
            table.rate = rate_of(clocks[time].values, _title(clocks[time]), table.notes)
    return table


def _title(data: xr.DataArray) -> str:
    return titled(data.name, data.attrs.get("units", ""))


def _ipix(file: xr.Dataset) -> Contents:
    """Describe an IPIX file: one table of pulses by range bins for each polarisation."""
    counts = file["adc_data"].variable
    transmitted = file.attrs.get("TX_polarization", "A").strip("\0 ").lower()
    if counts.ndim != (4 if transmitted == "a" else 3):
        raise ReadError(f"adc_data has shape {counts.shape}, but TX_polarization {transmitted!r}")

    def setting(name: str, default: float) -> float:
        return float(file[name].values.flat[0]) if name in file else default

    def fetch(sent: xr.Variable, parts: list[int], box: Box) -> Samples:
        i, q = (sent[*box, part].values for part in parts)
        # netCDF-3 has no unsigned byte, so Dartmouth's counts from 128 up read as negative.
        return as_complex(*(part.view(np.uint8) if part.itemsize == 1 else part for part in (i, q)))

    contents: Contents = {}
    shape = len(counts), counts.shape[-2]
    rate = setting("PRF", 0)
    for index, sent in enumerate("hv" if transmitted == "a" else transmitted):
        for receiver, received in ("like", sent), ("cross", "v" if sent == "h" else "h"):
            keys = f"{receiver}_I", f"{receiver}_Q"
            parts = [int(setting(f"adc_{key}", _ADC_CHANNELS[key])) for key in keys]
            if min(parts) >= 0 and max(parts) < counts.shape[-1]:
                loader = partial(fetch, counts[:, index] if counts.ndim == 4 else counts, parts)
                contents[sent + received] = Table(
                    shape, np.dtype("complex64"), loader, rate=rate, ipix=True
                )
    return contents
