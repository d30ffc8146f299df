"""`fit_clutter`: any law of clutter by maximum likelihood."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..fitting.clutter import clutter_record
from ..fitting.fit import Estimator, Fit, fit_columns
from ..fitting.samples import clutter_kind, require_choice, time_last
from ..pareto.fitting import fit_pareto
from ..pareto.methods import estimate as estimate_pareto
from . import estimators


class Candidate(NamedTuple):
    """A law's estimator and its number of free parameters."""

    estimator: Estimator[Any]
    size: int


LAWS = {
    "rayleigh": Candidate(estimators.rayleigh, 1),
    "pareto": Candidate(estimate_pareto, 2),
    "k": Candidate(estimators.k_law, 2),
    "inverse-gaussian": Candidate(estimators.inverse_gaussian, 2),
    "weibull": Candidate(estimators.weibull, 2),
    "lognormal": Candidate(estimators.lognormal, 2),
    "pareto-noise": Candidate(estimators.noisy_pareto, 3),
    "rayleigh-mixture": Candidate(estimators.rayleigh_mixture, 5),
}
MOST_COMPONENTS = 8


def fit_clutter(
    x: ArrayLike,
    law: str = "k",
    *,
    kind: str | None = None,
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
        "rayleigh", "pareto", "k", "inverse-gaussian", "weibull", "lognormal", "pareto-noise"
        or "rayleigh-mixture".
    kind
        "intensity" or "db", if the samples are not amplitudes.
    axis
        The axis of time.
    noise
        For "pareto-noise": the noise's mean intensity (never in decibels), if it is known.
    k
        For "rayleigh-mixture": the number of components, 3 by default.

    Returns
    -------
    Fit
        Its status is "rayleigh-limit" where a compound law finds no texture.

    Examples
    --------
    >>> from seaclutter.rivals.k import K
    >>> fit = fit_clutter(K(shape=1.5, power=2.0).rvs(50_000, rng=0), "k")
    >>> print(f"{fit.model.shape:.1f} {fit.model.power:.1f} {fit.status}")
    1.5 2.0 ok
    """
    require_choice("law", law, LAWS)
    estimator = LAWS[law].estimator
    if noise is not None:
        if law != "pareto-noise" or not 0 <= noise < np.inf:
            raise ValueError('noise is a finite power, zero or more, for law="pareto-noise"')
        estimator = partial(estimators.noisy_pareto, noise=noise)
    if k is not None:
        if law != "rayleigh-mixture" or k not in range(1, MOST_COMPONENTS + 1):
            raise ValueError(f'k is from 1 to {MOST_COMPONENTS}, for law="rayleigh-mixture"')
        estimator = partial(estimators.rayleigh_mixture, k=int(k))
    if law == "pareto":
        return fit_pareto(x, kind=kind, axis=axis)  # which fits many columns at once
    samples = time_last(x, axis)
    inspect = partial(clutter_record, kind=clutter_kind(samples, kind))
    return fit_columns(samples, inspect, estimator, "mle")
