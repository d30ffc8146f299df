"""A user's own recording in the place of ours: where the paper notebooks reach the tool kit."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..pareto.likelihood import by_likelihood
from .recordings import NamedRecord

File = str | Path | Mapping[str, Any]
_OPTION = re.compile(r"--\S+ \((\w+)=([^)]*)\)")  # as in "--repair (repair=True)"
_MOST_BIAS = 0.02  # in 1 + 1/a, so 7 % of a = 2.5: less than the paper's estimators differ by


def own_waveform(file: File) -> NamedRecord:
    """A waveform, or the real part of I/Q, without its padding."""
    from ..fitting.inspection import one_record

    own = read_own(file)
    if own.samples.real.min() >= 0:
        raise ValueError(f"{own.title} has no negative sample, so it is no waveform")
    return replace(own, samples=one_record(own.samples.real, "signed").values)


def own_clutter(file: File, power: np.floating) -> NamedRecord:
    """Corrected amplitudes of this mean power, if the paper's plain estimators can handle them."""
    from ..fitting.pareto import fit_pareto

    own = read_own(file)
    if own.samples.dtype.kind != "c" and own.samples.min() < 0:
        raise ValueError(f"{own.title} has negative samples; clutter is I/Q or amplitudes")
    fit = fit_pareto(own.samples)
    record, health = fit.record, fit.health
    z = record.values
    if record.coarse:  # or the steps would beat against the bins of Eq. 23
        step = health.step if record.from_iq else np.ptp(record.cells(z), axis=0)
        dither = np.random.default_rng(0).uniform(-0.5, 0.5, (len(z), 2)) @ [1, 1j]
        z = abs(np.sqrt(z) + step * dither) ** 2
    plain = by_likelihood(z)
    if abs((1 + plain.tail) / (1 + fit.model.tail) - 1) > _MOST_BIAS:
        cause = "clipping" if record.censored else "coarse steps or several looks"
        raise ValueError(
            f"the paper's estimators cannot allow for the {cause} of {own.title} (a = "
            f"{plain.a:.3g}, not {fit.model.a:.3g}); use sc.fit_pareto, or set file = None"
        )
    done = {
        "offset removed": health.offset,
        "I/Q imbalance undone": health.imbalance,
        "padding left out": health.padding,
        "samples spread over their ADC steps": record.coarse,
        f"{health.clipped:.2%} clipped and left so": health.clipped,
    }
    credit = ", ".join([str(own.credit), *filter(done.get, done)])
    return replace(own, samples=np.sqrt(z * power / z.mean()), credit=credit)


def read_own(file: File) -> NamedRecord:
    """One channel of a user's recording, given its path or the arguments of `seaclutter.read`."""
    from ..reading import ReadError, read

    options = dict(file) if isinstance(file, Mapping) else {"path": str(file)}
    if "path" not in options:
        raise ValueError('a dict for a file needs its "path"')
    path = Path(options["path"]).expanduser()
    retry = f"file = {str(options)[:-1]}, "
    try:
        recording = read(**options | {"path": path})
    except ReadError as error:  # its advice is for the command line and for sc.read
        advice = _OPTION.sub(lambda m: f"{retry}{m[1]!r}: {m[2] or '...'}}}", str(error))
        raise ReadError(advice) from None
    x = recording.samples
    if x.ndim != 1:
        choice = "'iq': True" if recording.may_be_iq else "'channels': 0"
        raise ValueError(f"{path.name} has {x.shape[1]} channels, not one: set {retry}{choice}}}")
    x = x[~np.isnan(x)] if recording.missing else x  # the file's own fill values
    # Tables hold the title, and a spreadsheet would take "=..." for a formula.
    title = path.name if path.name[0].isalnum() else f"./{path.name}"
    credit = ", ".join(["your own file", *recording.notes])
    return NamedRecord(path.stem, title, x, recording.rate, credit)
