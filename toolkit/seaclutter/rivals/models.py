"""The one table of all models, and the fit of any of them by name."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..checks import SampleError, require_choice
from ..fitting.declared import Faults
from ..fitting.estimation import Options, fit_records
from ..fitting.fit import Estimator, Fit
from ..fitting.inspection import Input, inspect
from ..fitting.looks import loglik_as_decibels
from ..fitting.pareto import fit_pareto
from ..fitting.pareto_methods import maximum_likelihood
from ..fitting.record import Batch, Record
from ..fitting.samples import KINDS, clutter_kind, thinned
from ..fitting.stable import fit_stable
from ..law import Law
from ..numerics import Samples
from . import estimators

MOST_COMPONENTS = 8
# Clutter in decibels has quartiles this far apart (one look gives 6.8), and no wider range.
_QUARTILES_DB = (1, 60)
_WIDEST_DB = 600
_OFF_CENTRE = 0.4  # a waveform's median is nearer to 0, in distances between the quartiles
_LOPSIDED = 1.15  # a waveform's lower tail is shorter, in lengths of its upper one
KIND_NAMES = {
    "iq": "complex I/Q",
    "amplitude": "amplitudes",
    "intensity": "intensities",
    "db": "decibels",
    "signed": "a signed waveform",
}


class Model(NamedTuple):
    """A model: its fit of inspected samples, its number of free parameters, and its options."""

    fit: Callable[..., Fit[Any]]
    size: int
    options: tuple[str, ...] = ()
    signed: bool = False


def _by(
    estimator: Estimator[Law],
    records: Record | Batch,
    looks: float | None = None,
    batched: bool = True,
) -> Fit[Law]:
    settle = estimators.settle_k_looks if estimator is estimators.k_law else None
    return fit_records(records, estimator, "mle", Options(batched, looks, settle))


def _noisy(
    plain: estimators.Plain,
    records: Record | Batch,
    noise: float | None = None,
    looks: float | None = None,
) -> Fit[Law]:
    if noise is not None and not 0 <= noise < np.inf:
        raise ValueError(f"noise must be a finite power, zero or more, not {noise}")
    if noise is None and records.kind == "iq":
        return _by(partial(estimators.noisy_by_spectrum, plain), records, looks, batched=False)
    return _by(partial(estimators.noisy, plain, noise=noise), records, looks)


def _rayleigh_mixture(records: Record | Batch, k: int = 3, looks: float | None = None) -> Fit[Law]:
    if k not in range(1, MOST_COMPONENTS + 1):
        raise ValueError(f"k is from 1 to {MOST_COMPONENTS} for a Rayleigh mixture, not {k}")
    return _by(partial(estimators.rayleigh_mixture, k=int(k)), records, looks, batched=False)


def _mixture(records: Record | Batch, k: int | None = None, method: str = "auto") -> Fit[Law]:
    from ..fitting.mixture import fit_mixture  # clutter should not wait for the signed laws to load

    return fit_mixture(records, k, order=method)


MODELS = {
    "rayleigh": Model(partial(_by, estimators.rayleigh), 1, ("looks",)),
    "pareto": Model(fit_pareto, 2, ("looks", "method")),
    "k": Model(partial(_by, estimators.k_law), 2, ("looks",)),
    "inverse-gaussian": Model(partial(_by, estimators.inverse_gaussian), 2, ("looks",)),
    "weibull": Model(partial(_by, estimators.weibull, looks=1), 2),
    "lognormal": Model(partial(_by, estimators.lognormal, looks=1), 2),
    "pareto-noise": Model(partial(_noisy, maximum_likelihood), 3, ("looks", "noise")),
    "k-noise": Model(partial(_noisy, estimators.k_law), 3, ("looks", "noise")),
    "rayleigh-mixture": Model(_rayleigh_mixture, 5, ("looks", "k")),
    "gaussian": Model(partial(_mixture, k=1), 2, ("method",), signed=True),
    "stable": Model(fit_stable, 4, ("method",), signed=True),
    "mixture": Model(_mixture, 2, ("k", "method"), signed=True),
}
CLUTTER = [name for name, model in MODELS.items() if not model.signed]
SIGNED = [name for name in MODELS if name not in CLUTTER]


def fit_model(
    x: Input,
    name: str | None = None,
    *,
    kind: str | None = None,
    faults: Faults = None,
    axis: int = 0,
    **options: float | str | None,
) -> Fit[Any]:
    """Fit any model; by default Pareto's to clutter, and a Gaussian mixture to a waveform."""
    records = inspect(x, any_kind(x, kind, name), faults, axis)
    name = name or ("mixture" if records.kind == "signed" else "pareto")
    model = MODELS[name]
    given = {key: value for key, value in options.items() if value is not None}
    for key in set(given) - set(model.options):
        if (key, given.pop(key)) not in (("looks", 1), ("method", "mle")):
            lacks = {"k": "components to count", "method": "other method than 'mle'"}.get(key, key)
            raise ValueError(f"the {name} model has no {lacks}")
    return model.fit(records, **given)


def any_kind(x: Input, kind: str | None, model: str | None = None) -> str:
    """What samples are: as `kind` says, or as suits the `model`, or as their values show.

    With neither, real samples are amplitudes, or a signed waveform if some are negative.
    """
    if model is not None:
        require_choice("the model", model, MODELS)
    if isinstance(x, Record | Batch):
        kind = kind or x.kind
    if kind is not None:
        require_choice("kind", kind, (*KINDS, "signed"))
        if model and MODELS[model].signed != (kind == "signed"):
            raise ValueError(f"the {model} model does not suit {KIND_NAMES[kind]}")
        return kind
    if model and MODELS[model].signed:
        return "signed"
    samples = np.asarray(x)
    if model or samples.dtype.kind not in "if" or not np.fmin.reduce(samples, None, initial=0) < 0:
        return clutter_kind(samples, None)
    column_is_enough = samples.ndim == 2 and len(samples) > 64
    if _may_be_decibels(samples[:, 0] if column_is_enough else samples.ravel()):
        raise SampleError(
            'these samples may be decibels or a signed waveform: say kind="db" or kind="signed"'
        )
    return "signed"


def _may_be_decibels(x: Samples) -> bool:
    """Whether real samples spread as clutter does in decibels, and unlike a waveform."""
    x = thinned(x[np.isfinite(x)] if len(x) < 1 << 20 else x, 4096).astype(float)
    if len(x) < 16 or not np.isfinite(x).all():
        return False
    low, lower, middle, upper, high = np.quantile(x, [0.02, 0.25, 0.5, 0.75, 0.98])
    least, most = _QUARTILES_DB
    if not (least < upper - lower < most and np.ptp(x) < _WIDEST_DB):
        return False
    # Speckle gives decibels a long lower tail; a waveform is even-sided, and centred on zero.
    # The terms in 1/√n allow for chance.
    if abs(middle) > (_OFF_CENTRE + 4 / np.sqrt(len(x))) * (upper - lower):
        return True
    if (middle - low) / (high - middle + 1e-9) > _LOPSIDED + 6 / np.sqrt(len(x)):
        return True
    as_gaussian = -(np.log(2 * np.pi * x.var()) + 1) / 2
    as_laplace = -np.log(2 * abs(x - middle).mean()) - 1
    return bool(loglik_as_decibels(x) > len(x) * max(as_gaussian, as_laplace) + 1)
