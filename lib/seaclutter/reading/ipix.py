"""The netCDF files of McMaster University's IPIX radar."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy.io import netcdf_file

from ..fitting.samples import Samples
from .table import Contents, Options, ReadError, Table, as_complex, listing

_ADC_CHANNELS = {"like_I": 0, "like_Q": 1, "cross_I": 2, "cross_Q": 3}


def open_ipix(path: Path, options: Options) -> Contents:
    """Describe an IPIX file: one table of pulses by range bins for each polarisation."""
    with netcdf_file(path, mmap=True, maskandscale=False) as file:
        names = list(file.variables)
        if "adc_data" not in names:
            raise ReadError(f"is netCDF but not IPIX's: no adc_data among {listing(names)}")
        shape = file.variables["adc_data"].shape
        transmitted = getattr(file, "TX_polarization", b"A").decode().strip("\0 ").lower()
        wanted = {"PRF", *(f"adc_{part}" for part in _ADC_CHANNELS)}.intersection(names)
        scalars = {name: file.variables[name].data.ravel()[0].item() for name in wanted}
    if len(shape) != (4 if transmitted == "a" else 3):
        raise ReadError(f"adc_data has shape {shape}, but TX_polarization is {transmitted!r}")

    def load(lead: tuple[int, ...], parts: list[int], rows: slice, bins: Sequence[int]) -> Samples:
        with netcdf_file(path, mmap=True, maskandscale=False) as file:
            where = (rows, *lead)
            i, q = (file.variables["adc_data"].data[where][..., part][:, bins] for part in parts)
        # netCDF-3 has no unsigned byte, so Dartmouth's counts from 128 up read as negative.
        return as_complex(*(part.view(np.uint8) if part.itemsize == 1 else part for part in (i, q)))

    tables = {}
    for index, sent in enumerate("hv" if transmitted == "a" else transmitted):
        for receiver, received in ("like", sent), ("cross", "v" if sent == "h" else "h"):
            keys = f"{receiver}_I", f"{receiver}_Q"
            parts = [int(scalars.get(f"adc_{key}", _ADC_CHANNELS[key])) for key in keys]
            if min(parts) >= 0 and max(parts) < shape[-1]:
                loader = partial(load, (index,) if transmitted == "a" else (), parts)
                tables[sent + received] = Table(shape[0], shape[-2], np.dtype("complex64"), loader)
    return Contents(tables, scalars.get("PRF"), ipix=True)
