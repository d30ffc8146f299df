"""Telling a file's format from its first bytes, and opening it."""

import re
from importlib import import_module
from pathlib import Path

from .table import Contents, Options, ReadError

# Each format's first bytes, the suffixes that promise it, and its opener. An opener's module is
# imported only when needed, because some bring a slow library with them.
_FORMATS = {
    "WAV": (rb"(RIFF|RIFX|RF64)....WAVE", ".wav", "sound.open_sound"),
    "FLAC": (rb"fLaC", ".flac", "sound.open_sound"),
    "NPY": (rb"\x93NUMPY", ".npy", "arrays.open_npy"),
    "NPZ": (rb"PK\x03\x04.{26}[^\0]+?\.npy", ".npz .zip", "arrays.open_npz"),
    "MAT v7.3": (rb"MATLAB 7\.3|.{512}\x89HDF", ".mat .h5 .hdf5", "hdf5.open_hdf5"),
    "MAT v5": (rb".{124}(\x00\x01IM|\x01\x00MI)", ".mat", "matlab.open_mat"),
    "HDF5": (rb"\x89HDF", ".h5 .hdf5 .mat .nc", "hdf5.open_hdf5"),
    "netCDF": (rb"CDF[\x01\x02]", ".cdf .nc", "ipix.open_ipix"),
    "zip": (rb"PK(\x03\x04|\x05\x06)", ".zip .xlsx .ods", "packed.open_zip"),
    "gzip": (rb"\x1f\x8b", ".gz", "packed.open_gzip"),
    "text": (rb"", ".csv .tsv .txt", "packed.open_plain"),
}


def identify(path: Path) -> str:
    """Return the name of a file's format, unless its suffix promises another."""
    with path.open("rb") as stream:
        head = stream.read(1024)
    found = next(name for name, (magic, _, _) in _FORMATS.items() if re.match(magic, head, re.S))
    suffix = path.suffix.lower()
    promised = [name for name, (_, suffixes, _) in _FORMATS.items() if suffix in suffixes.split()]
    if promised and found not in promised:
        if found == "text":
            raise ReadError(f"is mislabelled or damaged: it does not start as {promised[-1]} does")
        raise ReadError(f"is mislabelled: it is named {suffix} but holds {found}")
    return found


def open_as(form: str, path: Path, options: Options) -> Contents:
    """Describe a file of a known format."""
    module, _, opener = _FORMATS[form][2].partition(".")
    contents: Contents = getattr(import_module(f".{module}", __package__), opener)(path, options)
    return contents
