"""Handing a file to the reader of its format, unpacking it first if need be."""

import gzip
import re
import zipfile
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import IO

from .arrays import open_npz, open_raw
from .table import Contents, Options, ReadError, listing, option

# Each format's first bytes, the suffixes that promise it, and its reader. That is imported only
# when needed, because most bring a slow library with them.
_FORMATS = {
    "sound": (rb"RIF[FX]|RF64|fLaC|OggS", ".wav .flac .mp3 .sf .htk .sds .mpc", "sound:open_sound"),
    "NPY": (rb"\x93NUMPY", ".npy", "arrays:open_npy"),
    "MAT": (rb".{124}(\x00\x01IM|\x01\x00MI)", ".mat", "matlab:open_mat"),
    "HDF5": (rb"(.{512})?\x89HDF", ".h5 .hdf5 .mat .nc .cdf", "hdf5:open_hdf5"),
    "netCDF-3": (rb"CDF[\x01\x02]", ".cdf .nc", "netcdf:open_netcdf"),
    "zip": (rb"PK(\x03\x04|\x05\x06)", ".zip .npz", "formats:open_zip"),
    "gzip": (rb"\x1f\x8b\x08", ".gz", "formats:open_gzip"),
}
# Those that are not read, with a package that opens each.
_OTHERS = {
    "TIFF": (rb"II[*+]\0|MM\0[*+]", ".tif .tiff", "tifffile"),
    "a picture": (rb"\x89PNG|\xff\xd8\xff.{3}(JFIF|Exif)", ".png .jpg", "Pillow"),
    "XTF": (rb"\x7b\x01[ -~]{4}", ".xtf", "pyxtf"),
    "Simrad raw": (rb".{4}(CON0|XML0)", "", "echopype"),
    "TDMS": (rb"TDS[mh]", ".tdms", "npTDMS"),
    "SigMF": (rb"(?!)", ".sigmf .sigmf-data .sigmf-meta", "sigmf"),
    "64-bit netCDF": (rb"CDF\x05", "", "netCDF4"),
    "Parquet": (rb"PAR1\x15", ".parquet", "pandas"),
    "a workbook": (rb"\xd0\xcf\x11\xe0", ".xlsx .ods", "pandas"),
    "JSON": (rb'[\[\s]*\{\s*"[ -~]{3}', ".json", "json"),
    "XML or a web page": (rb"\s*<(?=[ -~]{4})([?!]|[a-z].*(</|/>|=\"))", "", "lxml"),
}
_RAW_SUFFIXES = re.compile(r"|\.(bin|raw|dat|iq|pcm|cfile|(c?[siuf]|[sf]c)(8|16|32|64)?)")
_BYTE_ORDER_MARKS = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"\xef\xbb": "utf-8-sig"}
# Text is held as bytes, as characters and as numbers, and counts this many times its length.
_COPIES = 4


def open_file(path: Path, options: Options) -> Contents:
    """Describe a file by its first bytes, or failing those by its suffix."""
    with path.open("rb") as stream:
        head = stream.read(4096)
    known = _OTHERS | _FORMATS
    suffix = path.suffix.lower()
    found = [name for name in known if re.match(known[name][0], head, re.S)]
    promised = [name for name in known if suffix in known[name][1].split()]
    if options.dtype is not None and (options.offset or not found):
        return open_raw(path, options)
    if (name := next(iter(promised + found), "")) in _OTHERS:
        raise ReadError(f"is {name}, which is not read; open it with {_OTHERS[name][2]}")
    if options.dtype is not None and found[0] not in ("zip", "gzip"):
        raise ReadError(f"has a header ({found[0]}), so {option('dtype')} does not apply")
    if found and promised and found[0] not in promised:
        raise ReadError(f"is mislabelled: it is named {suffix} but holds {found[0]}")
    try:
        encoding = _BYTE_ORDER_MARKS.get(head[:2], options.encoding)
        start = head.decode(encoding, "replace")
    except LookupError:
        raise ReadError(f"{encoding!r} is not an encoding such as cp1252 or gbk") from None
    if found or promised:
        reader = _FORMATS[(found or promised)[0]][2]
    elif len(re.findall(r"[\0-\x08\x0e-\x19\x7f]", start)) <= len(start) / 200:
        options.admit(_COPIES * path.stat().st_size, "reading it as text")
        reader = "text:open_text"
        options = replace(options, encoding=encoding)
    elif re.match(rb"[ .\w]{4}|ID3", head):  # libsndfile would take many raw files for MP3
        reader = "sound:open_sound"
    else:
        raw = f"; if it is bare samples, give their {option('dtype')}"
        raise ReadError(
            f"is in no known format, nor text in {option('encoding', encoding)}"
            + (raw if _RAW_SUFFIXES.fullmatch(suffix) else "")
        )
    contents: Contents = resolve_name(f"{__package__}.{reader}")(path, options)
    return contents


def open_gzip(path: Path, options: Options) -> Contents:
    """Describe a gzipped file."""
    return _unpacked(gzip.GzipFile(path), path.stem, options)


def open_zip(path: Path, options: Options) -> Contents:
    """Describe the arrays of an NPZ file, or one file in any other zip archive."""
    archive = options.files.enter_context(zipfile.ZipFile(path))
    # Folders are passed over, and so are the hidden files that a Mac adds.
    members = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^/]*$", name)]
    if members and (path.suffix == ".npz" or all(name.endswith(".npy") for name in members)):
        return open_npz(archive, members)
    names = [name for name in members if name in options.variables] or members
    if len(names) != 1:
        held = listing([repr(name) for name in members])
        raise ReadError(f"holds {held}; choose with {option('variable')}" if held else "is empty")
    options.variables[:] = [name for name in options.variables if name not in names]
    contents = _unpacked(archive.open(names[0]), names[0], options)
    return {name or names[0]: table for name, table in contents.items()}


def _unpacked(stream: IO[bytes] | BufferedIOBase, name: str, options: Options) -> Contents:
    folder = options.files.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
    path = Path(folder, "unpacked" + Path(name).suffix)
    with stream, path.open("wb") as copy:
        if options.unpacked:
            raise ReadError("holds another archive; unpack it first")
        while copy.write(stream.read(2**24)):
            options.admit(_COPIES * copy.tell(), f"unpacking just the start of {name!r}")
    return open_file(path, replace(options, unpacked=True))
