"""Getting the bytes of a text file, plain, gzipped or zipped, within the size limit."""

import gzip
import zipfile
from pathlib import Path

from .table import Contents, Options, ReadError, listing, option
from .text import parse_text

# Text is held as bytes, as characters and as numbers, and counts this many times its length.
_COPIES = 4
_BLOCK = 2**26


def open_plain(path: Path, options: Options) -> Contents:
    """Read a text file."""
    options.admit(_COPIES * path.stat().st_size, "reading it as text (for binary, give --dtype)")
    return parse_text(path.read_bytes(), options)


def open_gzip(path: Path, options: Options) -> Contents:
    """Read a gzipped text file."""
    with gzip.open(path) as stream:
        data = stream.read(_BLOCK)
        # gzip does not declare its size reliably, so a long stream is measured and then read.
        size = more = len(data)
        while more:
            options.admit(_COPIES * size, "its first part alone, unpacked and read as text,")
            size += (more := len(stream.read(_BLOCK)))
        if size > len(data):
            stream.seek(0)
            data = stream.read()
    return parse_text(data, options)


def open_zip(path: Path, options: Options) -> Contents:
    """Read the text file in a zip archive."""
    with zipfile.ZipFile(path) as archive:
        members = {
            member.filename: member
            for member in archive.infolist()
            if not member.is_dir() and not Path(member.filename).name.startswith(".")
        }
        if "[Content_Types].xml" in members or "content.xml" in members:
            raise ReadError("is a workbook: save the sheet as CSV")
        if not members:
            raise ReadError("is empty")
        names = [name for name in members if options.member in (None, name)]
        if len(names) != 1:
            held = listing([repr(name) for name in members])
            raise ReadError(f"holds {held}; choose one file with {option('variable')}")
        member = members[names[0]]
        options.admit(_COPIES * member.file_size, f"unpacking {member.filename!r} as text")
        with archive.open(member) as stream:
            # With a count, no more is unpacked than was declared.
            data = stream.read(member.file_size)
    contents = parse_text(data, options)
    return Contents({member.filename: contents.tables[""]}, contents.rate, contents.notes)
