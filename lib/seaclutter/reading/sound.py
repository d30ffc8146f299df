"""WAV and FLAC, through soundfile."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from ..fitting.samples import Samples
from .table import Contents, Options, ReadError, Table

# A recorder that streams its output leaves a size near one of these in the header.
_UNKNOWN_SIZES = (2**31, 2**32)
# A fit makes its own float64 copy, and a longer record should not be held twice at that size.
_MOST_DOUBLES = 2**26


def open_sound(path: Path, options: Options) -> Contents:
    """Describe a sound file, whose samples load as exact fractions of full scale."""
    info = soundfile.info(path)
    # libsndfile reads a short file without complaint, and only logs the difference.
    short = re.search(r"^data : (\d+) \(should be (\d+)\)", info.extra_info, re.MULTILINE)
    if short and all(abs(int(short[1]) - size) > 2**16 for size in _UNKNOWN_SIZES):
        raise ReadError(f"is truncated: it holds {short[2]} of its {short[1]} bytes of samples")
    declared = re.search(r"frame count \d+ does not match value from 'ds64'", info.extra_info)
    if declared:
        raise ReadError("is truncated: it holds fewer samples than its header declares")
    dtype = np.dtype("float64" if info.subtype in ("PCM_32", "DOUBLE") else "float32")

    notes: list[str] = []

    def load(rows: slice, columns: Sequence[int]) -> Samples:
        shape = rows.stop - rows.start, len(columns)
        samples = np.empty(shape, dtype if math.prod(shape) <= _MOST_DOUBLES else np.float32)
        if samples.dtype != dtype:
            notes.append("the samples were rounded to float32, to halve their memory")
        every_column = list(columns) == list(range(info.channels))
        with soundfile.SoundFile(path) as sound:
            sound.seek(rows.start)
            for start in range(0, len(samples), 2**16):
                part = samples[start : start + 2**16]
                block = sound.read(
                    len(part), part.dtype.name, out=part if every_column else None, always_2d=True
                )
                if len(block) < len(part):
                    raise ReadError("is truncated: it holds fewer samples than its header declares")
                if not every_column:
                    part[:] = block[:, columns]
        return samples

    names = tuple(map(str, range(info.channels)))
    return Contents(
        {"": Table(info.frames, info.channels, dtype, load, names)}, info.samplerate, notes
    )
