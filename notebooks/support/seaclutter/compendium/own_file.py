"""A user's own recording in the place of ours: where the paper notebooks reach the tool kit."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .recordings import NamedRecord

File = str | Path | Mapping[str, Any]


def own_waveform(file: File) -> NamedRecord:
    """A waveform, or the real part of I/Q, without its padding."""
    from ..fitting.inspection import signed_record

    own = read_own(file)
    if own.samples.real.min() >= 0:
        raise ValueError(f"{own.title} has no negative sample, so it is no waveform")
    return replace(own, samples=signed_record(own.samples.real).values)


def own_clutter(file: File, power: np.floating) -> NamedRecord:
    """Amplitudes, scaled to this mean power."""
    own = read_own(file)
    if own.samples.dtype.kind != "c" and own.samples.min() < 0:
        raise ValueError(f"{own.title} has negative samples; clutter is I/Q or amplitudes")
    x = abs(own.samples).astype(float)
    return replace(own, samples=x * np.sqrt(power / (np.mean(x**2) or 1)))


def read_own(file: File) -> NamedRecord:
    """One channel of a user's recording, given its path or the arguments of `seaclutter.read`."""
    from ..reading import read

    options = dict(file) if isinstance(file, Mapping) else {"path": file}
    if "path" not in options:
        raise ValueError('a dict for a file needs its "path"')
    path = Path(options.pop("path")).expanduser()
    recording = read(path, **options)
    if recording.samples.ndim != 1:
        choice = '"iq": True' if recording.may_be_iq else '"channels": 0'
        raise ValueError(
            f"{path.name} has {len(recording.channels)} channels, and one is needed: "
            f'give the file as {{"path": "{path.name}", {choice}}}'
        )
    x = recording.samples
    x = x[~np.isnan(x)] if recording.missing else x  # the file's own fill values
    # Tables hold the title, and a spreadsheet would take "=..." for a formula.
    title = path.name if path.name[0].isalnum() else f"./{path.name}"
    return NamedRecord(path.stem, title, x, recording.rate, "your own file")
