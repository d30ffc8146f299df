"""`fit_clutter`: any law of clutter by maximum likelihood."""

from typing import Any

from ..checks import require_choice
from ..fitting.declared import Faults
from ..fitting.fit import Fit
from ..fitting.inspection import Input
from .models import CLUTTER, fit_model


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
