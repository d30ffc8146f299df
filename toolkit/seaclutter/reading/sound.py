"""WAV, FLAC and any other sound that soundfile opens."""

import math
import re
from pathlib import Path

import numpy as np
import soundfile

from ..numerics import Samples
from .table import Box, Contents, Options, ReadError, Table, option

# A recorder that streams its output leaves a size near one of these in the header.
_UNKNOWN_SIZES = (2**31, 2**32, 2**63)
# A fit makes its own float64 copy, and a longer record should not be held twice at that size.
_MOST_DOUBLES = 2**26
_BLOCK = 2**16
_UNCOMPRESSED = "(WAV|WAVEX|RF64|AIFF|CAF|AU) (PCM|FLOAT|DOUBLE)"
_TRUNCATED = "is truncated: it was cut short of the samples that its header declares"


def _open(path: Path) -> soundfile.SoundFile:
    sound = soundfile.SoundFile(path)
    # This stops soundfile's seek after each read, which fails at the end of a streamed FLAC.
    sound.seekable = lambda: False
    return sound


def open_sound(path: Path, options: Options) -> Contents:
    """Describe a sound file, whose samples load as exact fractions of full scale."""
    sound = options.files.enter_context(_open(path))
    _check_length(path, sound, options)
    frames = sound.frames
    if frames > 2**62:  # not stated
        with _open(path) as counted:
            frames = sum(iter(lambda: len(counted.read(_BLOCK, "int16")), 0))
    dtype = np.dtype("float64" if sound.subtype in ("PCM_32", "ALAC_32", "DOUBLE") else "float32")

    def fetch(box: Box) -> Samples:
        shape = [side.stop - side.start for side in box]
        samples = np.empty(shape, dtype if math.prod(shape) <= _MOST_DOUBLES else np.float32)
        if samples.dtype != dtype:
            table.notes.append("the samples were rounded to float32, to halve their memory")
        if box[0].start:
            sound.seek(box[0].start)
        for part in np.split(samples, range(_BLOCK, len(samples), _BLOCK)):
            block = sound.read(len(part), part.dtype.name, always_2d=True)
            if len(block) < len(part):
                raise ReadError(_TRUNCATED)
            part[:] = block[:, box[1]]
        return samples

    names = list(map(str, range(sound.channels)))
    table = Table(
        (frames, len(names)), dtype, fetch, time=0, names=names, rate=float(sound.samplerate)
    )
    return {"": table}


def _check_length(path: Path, sound: soundfile.SoundFile, options: Options) -> None:
    """Refuse a file that disagrees with its header, which libsndfile only logs."""
    # The log is cut at 2 kB, which the peaks of many channels fill before the data's size comes.
    log = sound.extra_info
    sizes = "data|SSND|Data Size|riff|Riff size" + ("|RIF[FX]|FORM" if len(log) > 2000 else "")
    for declared, held in re.findall(rf"(?:{sizes}) *: (\d+) \(should be (\d+)\)", log):
        stated = all(abs(int(declared) - size) > 2**16 for size in _UNKNOWN_SIZES)
        if stated and int(declared) > int(held):
            raise ReadError(_TRUNCATED)
    if re.search("end-of-stream bit|Junk after the last page|truncated file", log):
        raise ReadError(_TRUNCATED)
    if not re.match(_UNCOMPRESSED, f"{sound.format} {sound.subtype}"):
        return
    with path.open("rb") as stream, soundfile.SoundFile(stream) as measured:
        measured.seek(0, soundfile.SEEK_END)
        spare = path.stat().st_size - stream.tell()
        rest = stream.read(_BLOCK).lstrip(b"\0")
    # Only a little padding, a chunk or a tag may follow the samples.
    tagged = re.match(rb"\w[\w ]{3}.{0,3}\0|ID3|TAG|APET|list|junk|levl", rest, re.S)
    if (rest or spare > _BLOCK) and not tagged and not (options.span and sound.frames):
        raise ReadError(
            f"has a stale header, as when a recorder stops early: it declares {sound.frames} "
            f"samples, but {spare} more bytes follow; mend it with `sox --ignore-length`, "
            f"or read no further than declared with {option('span')}"
        )
