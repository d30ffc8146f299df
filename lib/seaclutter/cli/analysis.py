"""The analysis that the commands give one channel: a model to suit it, with intervals and K-S."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..fitting.fit import Fit
from ..fitting.samples import SampleError, Samples, require_choice
from ..goodness import ks_distance
from ..reading import ReadError, Recording, read
from ..reading.table import option
from ..rivals.waveforms import SIGNED_LAWS, any_kind

KIND_NAMES = {
    "iq": "complex I/Q",
    "amplitude": "amplitudes",
    "intensity": "intensities",
    "db": "decibels",
    "signed": "a signed waveform",
}


class Parameter(NamedTuple):
    """An estimate and its 95 % interval. A mixture's `component` counts from 1."""

    name: str
    component: int | None
    value: float
    low: float
    high: float

    @property
    def label(self) -> str:
        """The name to print: "a", or "sigma 2" for a mixture's second `sigmas`."""
        return f"{self.name.removesuffix('s')} {self.component}" if self.component else self.name


@dataclass(frozen=True, eq=False)
class Analysis:
    """One channel's fit, with each parameter's interval and the Kolmogorov-Smirnov distance."""

    fit: Fit[Any]
    intervals: dict[str, tuple[Any, Any]]
    ks: float

    def __str__(self) -> str:
        numbers = ", ".join(f"{each.label} = {each.value:z.4g}" for each in self.parameters())
        return f"{self.fit.model.name} ({self.fit.status}): {numbers}"

    def parameters(self) -> list[Parameter]:
        """One entry for each number in the model."""
        return [
            Parameter(name, i + 1 if np.ndim(value) else None, *map(float, numbers))
            for name, value in self.fit.model.parameters.items()
            for i, numbers in enumerate(np.broadcast(value, *self.intervals[name]))
        ]


def read_settled(path: str, options: dict[str, Any], **choices: Any) -> Recording:
    """Read a file, refusing a layout that could be fitted in two ways.

    `options` are those of `read`, and `choices` those of `analyse`.
    """
    recording = read(path, **options)
    x = recording.samples
    if recording.may_be_iq and not choices.get("kind") and choices.get("model") not in SIGNED_LAWS:
        # Amplitudes are neither negative nor, unlike unsigned I/Q counts, whole.
        head = x[:4096]
        if (head < 0).any() or (head == head.round()).all():
            raise ReadError(
                f"{path}: are its two unnamed columns I and Q, or two channels? "
                f"Say {option('iq', True)} or {option('iq', False)}"
            )
    if x.ndim == 2 and len(x) < 16 and x.shape[1] > 4 * len(x) and "transpose" not in options:
        raise ReadError(
            f"{path}: has {x.shape[1]} channels of only {len(x)} samples; "
            f"if time is its last axis, say {option('transpose', True)}"
        )
    return recording


def channels_of(recording: Recording) -> list[tuple[str, Samples]]:
    """Each channel's name and samples."""
    columns = recording.samples.reshape(len(recording.samples), -1).T
    return list(zip(recording.channels, columns, strict=True))


def named_kind(name: str, x: Samples) -> str | None:
    """The kind that a channel's name declares for its real samples, if any.

    >>> [named_kind(name, np.ones(1)) for name in ("Power (dBm)", "intensity", "feedback")]
    ['db', 'intensity', None]
    """
    words = set(re.findall(r"[a-z]+", name.casefold()))
    if x.dtype.kind == "c":
        return None
    if words & {"db", "dbm", "dbw", "dbv", "dbfs", "dbsm", "decibel", "decibels"}:
        return "db"
    return "intensity" if words & {"intensity", "power"} else None


def analyse(
    x: Samples,
    name: str = "",
    *,
    model: str | None = None,
    method: str | None = None,
    kind: str | None = None,
    k: int | None = None,
) -> Analysis:
    """Fit one channel: by default Pareto to I/Q or non-negative samples, else a mixture.

    Parameters
    ----------
    x : ndarray, shape (n,)
    name
        The channel's name, which may say that it holds intensities or decibels.
    model, method, kind, k
        As for ``seaclutter fit``.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=5000)
    >>> analyse(x).fit.model.name, analyse(x**2, "power").fit.health.kind
    ('mixture', 'intensity')
    """
    if model not in SIGNED_LAWS:
        kind = kind or named_kind(name, x)
    if model is None:
        model = "mixture" if any_kind(x, kind) == "signed" else "pareto"
    fit = _fitted(x, model, method, kind, k)
    assert fit.record is not None
    intervals = {name: fit.interval(name) for name in fit.model.parameters}
    valid = fit.status != "out-of-range"
    return Analysis(fit, intervals, ks_distance(fit.record, fit.model) if valid else np.nan)


def analyse_all(recording: Recording, **choices: Any) -> list[Analysis | SampleError]:
    """Analyse every channel. A bad one gives its error, which is raised if all are bad."""
    results: list[Analysis | SampleError] = []
    for name, x in channels_of(recording):
        try:
            results.append(analyse(x, name, **choices))
        except SampleError as error:
            results.append(error)
    if all(isinstance(result, SampleError) for result in results):
        raise results[0]  # type: ignore[misc]
    return results


def _fitted(
    x: Samples, model: str, method: str | None, kind: str | None, k: int | None
) -> Fit[Any]:
    # Each family is imported only when it is wanted, to keep the command's start short.
    if k is not None and not model.endswith("mixture"):
        raise ValueError(f"the {model} model has no components to count")
    if kind is not None and (kind == "signed") != (model in SIGNED_LAWS):
        raise ValueError(f"the {model} model does not suit {KIND_NAMES.get(kind, kind)}")
    if model == "pareto":
        from ..pareto.fitting import fit_pareto

        return fit_pareto(x, kind=kind, method=method or "mle")
    if model == "stable":
        from ..stable.fitting import fit_stable

        return fit_stable(x, method or "mle")
    if model in SIGNED_LAWS:
        from ..mixture.fitting import fit_mixture
        from ..mixture.orders import RULES

        require_choice("a mixture's method", method or "em", ("em", *RULES))
        order = method if method in RULES else "auto"
        return fit_mixture(x, 1 if model == "gaussian" else k, order=str(order))
    from ..rivals.fitting import LAWS, fit_clutter

    require_choice("model", model, (*LAWS, *SIGNED_LAWS))
    require_choice(f"the {model} model's method", method or "mle", ("mle",))
    return fit_clutter(x, model, kind=kind, k=k)
