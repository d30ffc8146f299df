"""The one table of all models, and the fit of any of them by name."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..checks import SampleError, require_choice
from ..fitting.declared import Faults
from ..fitting.estimation import Fitter
from ..fitting.fit import Fit
from ..fitting.inspection import Input, inspect
from ..fitting.likelihood import Estimate
from ..fitting.looks import loglik_as_decibels
from ..fitting.pareto import fit_pareto
from ..fitting.pareto_methods import maximum_likelihood
from ..fitting.record import Batch, Record
from ..fitting.samples import clutter_kind, thinned
from ..fitting.stable import fit_stable
from ..law import Law
from ..numerics import Samples
from . import estimators

# Clutter in decibels has quartiles this far apart (one look gives 6.8), and no wider range.
_QUARTILES_DB = (1, 60)
_WIDEST_DB = 600
_LOPSIDED = 1.15  # a waveform's lower tail is shorter, in lengths of its upper one
_LUCK = 3  # the log-likelihood by which a waveform may pass for decibels
KIND_NAMES = {
    "iq": "complex I/Q",
    "amplitude": "amplitudes",
    "intensity": "intensities",
    "db": "decibels",
    "signed": "a signed waveform",
}


class Model(NamedTuple):
    """A model: its fit of inspected samples, and its options."""

    fit: Callable[..., Fit[Any]]
    options: tuple[str, ...] = ()


def _by(
    estimator: Callable[..., Estimate[Law]],
    records: Record | Batch,
    looks: float | None = None,
    batched: bool = True,
    **options: object,
) -> Fit[Law]:
    settle = estimators.settle_k_looks if estimator is estimators.k_law else None
    return Fitter(partial(estimator, **options), "mle", batched, looks, settle).fit(records)


def _noisy(plain: estimators.Plain, records: Record | Batch, **options: Any) -> Fit[Law]:
    by_spectrum = records.kind == "iq" and "noise" not in options
    estimator = estimators.noisy_by_spectrum if by_spectrum else estimators.noisy
    return _by(estimator, records, batched=not by_spectrum, plain=plain, **options)


def _mixture(records: Record | Batch, k: int | None = None, method: str = "auto") -> Fit[Law]:
    from ..fitting.mixture import fit_mixture  # clutter should not wait for the signed laws to load

    return fit_mixture(records, k, order=method)


CLUTTER = {
    "rayleigh": Model(partial(_by, estimators.rayleigh), ("looks",)),
    "pareto": Model(fit_pareto, ("looks", "method")),
    "k": Model(partial(_by, estimators.k_law), ("looks",)),
    "inverse-gaussian": Model(partial(_by, estimators.inverse_gaussian), ("looks",)),
    "weibull": Model(partial(_by, estimators.weibull, looks=1)),
    "lognormal": Model(partial(_by, estimators.lognormal, looks=1)),
    "pareto-noise": Model(partial(_noisy, maximum_likelihood), ("looks", "noise")),
    "k-noise": Model(partial(_noisy, estimators.k_law), ("looks", "noise")),
    "rayleigh-mixture": Model(
        partial(_by, estimators.rayleigh_mixture, batched=False), ("looks", "k")
    ),
}
SIGNED = {
    "gaussian": Model(partial(_mixture, k=1), ("method",)),
    "stable": Model(fit_stable, ("method",)),
    "mixture": Model(_mixture, ("k", "method")),
}
MODELS = CLUTTER | SIGNED


def fit_clutter(
    x: Input,
    law: str = "k",
    *,
    kind: str | None = None,
    looks: float | None = None,
    faults: Faults = None,
    axis: int = 0,
    noise: float | None = None,
    k: int | None = None,
) -> Fit[Any]:
    """Fit a law of clutter amplitude by maximum likelihood.

    ADC steps, clipped rails, zero padding and I/Q faults are allowed for, as in `fit_pareto`.

    Parameters
    ----------
    x : array_like, shape (n,) or (n, columns)
        Complex I/Q or amplitudes. Each column gets its own fit.
    law
        "rayleigh", "pareto", "k", "inverse-gaussian", "weibull", "lognormal", "pareto-noise",
        "k-noise" or "rayleigh-mixture".
    kind, looks, faults, axis
        As in `fit_pareto`. Weibull's law and the log-normal have no looks.
    noise
        For the noisy laws: the noise's mean intensity (never in decibels), if it is known. For
        I/Q the default is the floor of the Doppler spectrum, where that has one.
    k
        For "rayleigh-mixture": the number of components, 3 by default.

    Returns
    -------
    Fit
        Its status is "rayleigh-limit" where a compound law finds no texture.

    Examples
    --------
    >>> import seaclutter as sc
    >>> fit = sc.fit_clutter(sc.K(shape=1.5, power=2.0).rvs(50_000, rng=0), "k")
    >>> print(f"{fit.model.shape:.1f} {fit.model.power:.1f} {fit.status}")
    1.5 2.0 ok
    """
    require_choice("law", law, CLUTTER)
    return fit_model(x, law, kind=kind, faults=faults, axis=axis, looks=looks, noise=noise, k=k)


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
        require_choice("kind", kind, KIND_NAMES)
        if model and (model in SIGNED) != (kind == "signed"):
            raise ValueError(f"the {model} model does not suit {KIND_NAMES[kind]}")
        return kind
    if model in SIGNED:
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
    x = thinned(x, 4096).astype(float)
    x = x[np.isfinite(x)]
    if len(x) < 16:
        return False
    low, lower, middle, upper, high = np.quantile(x, [0.02, 0.25, 0.5, 0.75, 0.98])
    least, most = _QUARTILES_DB
    if not (least < upper - lower < most and np.ptp(x) < _WIDEST_DB):
        return False
    # Speckle gives decibels a long lower tail. The term in 1/√n allows for chance.
    if middle - low > (_LOPSIDED + 6 / np.sqrt(len(x))) * (high - middle):
        return True
    # A waveform is even-sided, and centred on zero.
    as_gaussian = -np.log(2 * np.pi * np.mean(x**2)) / 2 - 0.5
    as_laplace = -np.log(2 * abs(x).mean()) - 1
    return bool(loglik_as_decibels(x) > len(x) * max(as_gaussian, as_laplace) + _LUCK)
