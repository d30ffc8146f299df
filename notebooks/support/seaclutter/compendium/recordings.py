"""Whole records, in time order: the named ones, their simulated stand-ins, and a user's own."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..checks import require_choice
from ..numerics import Samples
from .downloads import downloads


class MissingRecordingError(FileNotFoundError):
    """The data folder lacks a recording. The runner skips such a notebook."""


@dataclass(frozen=True, eq=False)
class NamedRecord:
    """Samples (time first) at ``rate`` hertz. ``credit`` is None for a simulated stand-in."""

    name: str
    title: str
    samples: Samples = field(repr=False)
    rate: float | None
    credit: str | None

    @property
    def measured(self) -> bool:
        """False for a stand-in."""
        return self.credit is not None

    @property
    def label(self) -> str:
        """The title, marked when the samples are a stand-in."""
        return self.title if self.measured else f"{self.title} (stand-in)"


def _read(path: Path, gain: float = 1, **options: Any) -> Samples:
    from ..reading import read  # a stand-in should not wait for the readers

    return gain * read(path, **options).samples


_ipix_text = partial(_read, iq=True)
# The owners scale each cell to power 2. The clutter cell's gain keeps the target's excess.
_FILE_30_CLUTTER_POWER = 330.372712  # counts²
_ipix_wrapped = partial(_read, gain=(2 / _FILE_30_CLUTTER_POWER) ** 0.5, repair=True)


def _xband(path: Path) -> Samples:
    cell = _read(path, variable="extracted_T2")
    return cell / math.sqrt(np.mean(abs(cell) ** 2))


def _ek80_element(path: Path) -> Samples:
    return np.array(json.loads(path.read_bytes())["RAW3"]["quadrant_signals"]["Q1"]["real"])


class Source(NamedTuple):
    """Samples ``start:stop`` of what ``load`` finds in ``file``."""

    title: str
    file: str
    start: int
    stop: int
    rate: float
    load: Callable[[Path], Samples] = _read


_FILE_30 = "radar/ipix_real_target_30_{}.npy".format
_SANCTSOUND = "sonar/SanctSound_{}Z.wav".format

SOURCES = {
    "ipix": Source("IPIX, high sea", "radar/hi.zip", 0, 50_000, 1000, _ipix_text),
    "ipix-whole": Source("IPIX, high sea, whole", "radar/hi.zip", 0, 131_072, 1000, _ipix_text),
    "ipix-calm": Source("IPIX, low sea", "radar/lo.zip", 0, 131_072, 1000, _ipix_text),
    "ipix-spiky": Source("IPIX, spiky", _FILE_30("clutter_only"), 0, 131_072, 1000, _ipix_wrapped),
    "ipix-target": Source("IPIX, target", _FILE_30("with_target"), 0, 131_072, 1000, _ipix_wrapped),
    "ipix-grimsby": Source(
        "IPIX, Grimsby",
        "radar/19980223_191919_antstep.mat",
        0,
        60_000,
        np.nan,  # this extract does not keep its pulse rate
        partial(_read, variable="hh"),
    ),
    "xband": Source(
        "X-band", "radar/20210106155330_01_staring_T2_range800.mat", 0, 6940, 1697, _xband
    ),
    "fm-tail": Source(
        "FM ping's tail", _SANCTSOUND("OC02_03_sonar_20191209T194850"), 25_000, 73_000, 48_000
    ),
    "fish-school": Source(
        "Fish school", "sonar/CRIMAC_Svf.json", 1500, 6500, 93_750, _ek80_element
    ),
    "pinger": Source(
        "Pinger (a direct tone with echoes)",
        _SANCTSOUND("HI03_02_Pinger_20191210T055810"),
        98_000,
        124_000,
        44_100,
    ),
    "echosounder-tail": Source(
        "Echo sounder's ping and tail",
        "sonar/SanctSound_OC02_02_echosounder_20190905T020206Z_48dBGain.wav",
        33_000,
        81_000,
        48_000,
    ),
    "echosounder": Source(
        "Echo sounder",
        _SANCTSOUND("CI04_04_sonar_echosounder_20200202T071340"),
        134_000,
        182_000,
        48_000,
    ),
    "shrimp": Source(
        "Snapping shrimp", _SANCTSOUND("GR01_01_snappingshrimp_20181228T004950"), 0, 240_000, 48_000
    ),
}


def load_record(
    name: str, data: str | Path | None, stand_in: Callable[[int], Samples] | None = None
) -> NamedRecord:
    """Load a named record from the data folder, or simulate its stand-in.

    Parameters
    ----------
    name : str
        A key of `SOURCES`.
    data : str, Path or None
        The folder of recordings. None asks for the stand-in; a folder never falls back on it.
    stand_in : callable, optional
        Takes the record's length and returns simulated samples.

    Examples
    --------
    >>> import numpy as np
    >>> from seaclutter.compendium.recordings import load_record
    >>> record = load_record("xband", None, np.random.default_rng(0).standard_normal)
    >>> record.label, record.samples.shape
    ('X-band (stand-in)', (6940,))
    """
    require_choice("the record", name, SOURCES)
    title, file, start, stop, rate, load = SOURCES[name]
    if data is None:
        if stand_in is None:
            raise ValueError(f"{name!r} needs the folder of recordings, or a stand-in")
        return NamedRecord(name, title, stand_in(stop - start), rate, None)
    download, path = downloads()[file], Path(data, file)
    if not path.is_file():
        raise MissingRecordingError(f"{path} is missing; `seaclutter data` fetches it")
    if not download.is_intact(Path(data)):
        raise ValueError(f"{path} is not the published file; `seaclutter data` fetches it again")
    return NamedRecord(name, title, load(path)[start:stop], rate, download.credit)
