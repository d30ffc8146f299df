"""netCDF through xarray, with the layout of McMaster University's IPIX radar."""

import math
import re
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from ..numerics import Samples
from .names import is_axis, is_time, rate_of
from .table import Box, Contents, Options, ReadError, Table, as_complex

_SLOW_TIME = re.compile(r"(?!.*fast).*(time|ping|pulse|sweep)", re.I)
_ADC_CHANNELS = {"like_I": 0, "like_Q": 1, "cross_I": 2, "cross_Q": 3}
# What netCDF leaves in floats that were never written, unless the file names another fill value.
_DEFAULT_FILL = 9.969209968386869e36


def open_netcdf(path: Path, options: Options, hdf5: bool = False) -> Contents:
    """Describe the variables of a file, unpacked. Those in a group are ``group.name``."""
    # A rate needs only the step and its unit, and dates would fail on other calendars.
    if hdf5:
        groups = xr.open_groups(
            path, engine="h5netcdf", phony_dims="sort", mask_and_scale=False, decode_times=False
        )
    else:
        groups = {"/": xr.open_dataset(path, engine="scipy", decode_cf=False)}
    contents: Contents = {}
    for group, stored in groups.items():
        if "adc_data" in options.files.enter_context(stored):
            return _ipix(stored)
        for variable in stored.variables.values():
            if variable.dtype.kind == "f" and "missing_value" not in variable.attrs:
                variable.attrs.setdefault("_FillValue", variable.dtype.type(_DEFAULT_FILL))
        data = xr.decode_cf(stored, decode_times=False)
        data = data.set_coords([k for k in data if data[k].ndim == 1 and is_time(_title(data[k]))])
        for key in data.variables:
            name = f"{group}/{key}".strip("/").replace("/", ".")
            is_coordinate = key in data.coords and data[key].ndim
            contents[name] = "a coordinate" if is_coordinate else _table(data[key])
    return contents


def _table(data: xr.DataArray) -> Table:
    """Describe a variable, with the time axis and the rate that its dimensions give."""
    table = Table.of(data.variable, math.prod(data.encoding.get("chunksizes") or ()))
    table.fill_values = data.dtype.kind in "fc"
    table.unit = str(data.attrs.get("units"))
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
    unit = str(data.attrs.get("units", "")).partition(" since ")[0]
    return f"{data.name} ({unit})" if unit else str(data.name)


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
