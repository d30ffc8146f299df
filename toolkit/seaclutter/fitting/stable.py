"""Fitting the stable law to a waveform."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..checks import require_choice
from ..points import thinned
from ..stable.law import LEAST_ALPHA, Stable
from ..stable.moments import log_moments
from ..stable.standard import SHARP
from .declared import Faults
from .estimation import fit_records
from .fit import Fit
from .inspection import Input, inspect
from .likelihood import Estimate, Parameterisation, log_likelihood, maximise
from .record import Record
from .summary import Summary

# The density is good to about 1e-9, so its finite differences need longer steps than those of a
# closed form. The optimiser's coordinates are therefore the parameters divided by this.
_STRETCH = 5.0
_TOLERANCE = 1e-4  # in log-likelihood
# Below this the peak is so sharp that the likelihood has a local maximum at every sample near it.
_LEAST_BY_LIKELIHOOD = 0.25


def fit_stable(
    x: Input, method: str = "mle", *, faults: Faults = None, axis: int = 0
) -> Fit[Stable]:
    """Fit all four parameters of the alpha-stable law to real samples.

    Parameters
    ----------
    x : array_like, shape (n,) or (n, columns)
        Signed values, such as a hydrophone's pressure, in any units. Each column gets its own fit.
    method : {"mle", "log-moments"}
        Maximum likelihood, which allows for ADC steps and clipping, or the logarithmic moments
        that the sonar paper uses.
    faults : "none" or dict, optional
        The step, rails or offset, if they are known; as in `fit_pareto`.
    axis : int
        The axis of time.

    Returns
    -------
    Fit
        Its model is a `Stable` in the S1 form. The status is "out-of-range" if alpha ends on its
        lower limit (0.25 for the likelihood, 0.1 for the moments), and "clipped" for logarithmic
        moments of a clipped record.

    Examples
    --------
    >>> import seaclutter as sc
    >>> x = sc.Stable(1.5, 0.5, scale=2).rvs(50_000, rng=0)
    >>> model = sc.fit_stable(x).model
    >>> f"{model.alpha:.1f}, {model.beta:.1f}, {model.scale:.1f}"
    '1.5, 0.5, 2.0'
    """
    estimators = {"mle": _by_likelihood, "log-moments": _by_log_moments}
    require_choice("method", method, estimators)
    return fit_records(inspect(x, "signed", faults, axis), estimators[method], method)


def _by_log_moments(record: Record) -> Estimate[Stable]:
    model = log_moments(record.values, record.health.step)
    return Estimate(model, "clipped" if record.censored else _status(model, LEAST_ALPHA))


def _by_likelihood(record: Record) -> Estimate[Stable]:
    summary = record.summary()
    best = _maximise_from(summary, log_moments(thinned(record.values, 1 << 15), record.health.step))
    # On several peaks, that search can settle on one of them while a wide Gaussian does better.
    values, weights = summary.as_points()
    mean = np.average(values, weights=weights)
    gaussian = Stable(2, 0, np.sqrt(np.average((values - mean) ** 2, weights=weights) / 2), mean)
    if log_likelihood(gaussian, summary) > best[1] + _TOLERANCE:
        best = max(best, _maximise_from(summary, gaussian), key=lambda result: result[1])
    found, loglik, converged = best
    model = found.law
    return Estimate(model, _status(model, _LEAST_BY_LIKELIHOOD, converged), loglik, found)


def _maximise_from(summary: Summary, guess: Stable) -> tuple[Parameterisation[Stable], float, bool]:
    # Start with two heavy tails, so that no sample is impossible.
    alpha, beta = np.clip(guess.alpha, _LEAST_BY_LIKELIHOOD, 1.98), np.clip(guess.beta, -0.9, 0.9)
    # Search in whichever form keeps the peak still while alpha and beta move.
    make, origin = (Stable, guess.loc) if alpha < SHARP else (Stable.from_s0, guess.loc_s0)
    peak_width = guess.scale * math.sqrt(math.gamma(1 / alpha) / math.gamma(3 / alpha))
    build = partial(_build, make, origin, guess.scale, peak_width)

    reach = math.sqrt(2 - _LEAST_BY_LIKELIHOOD)
    start = np.array([math.sqrt(2 - alpha), beta, 0, 0]) / _STRETCH
    bounds = np.array([(-reach, reach), (-1, 1), (-50, 50), (-np.inf, np.inf)]) / _STRETCH
    found, loglik, converged = maximise(build, summary, start, bounds, tolerance=_TOLERANCE)
    # Intervals need the Gaussian as an edge, so keep only one sign of the root.
    bounds[0, 0] = 0
    found = Parameterisation(build, np.append(abs(found.theta[0]), found.theta[1:]), bounds)
    gaussian = replace(found, theta=found.theta * [0, 0, 1, 1])
    if (at_limit := float(log_likelihood(gaussian.law, summary))) > loglik - _TOLERANCE:
        return gaussian, at_limit, converged
    return found, loglik, converged


def _build(
    make: Callable[..., Stable], origin: float, scale: float, peak_width: float, *theta: Any
) -> Stable:
    # alpha = 2 - root² makes the Gaussian an interior point, and resolves faint tails near it.
    root, beta, log_scale, shift = _STRETCH * np.array(theta)
    beta = np.clip(beta, -1, 1)  # stretching can round past the bound
    return make(2 - root**2, beta, scale * np.exp(log_scale), origin + peak_width * shift)


def _status(model: Stable, least_alpha: float, converged: bool = True) -> str:
    if model.alpha < least_alpha + 1e-9:
        return "out-of-range"
    return "ok" if converged else "not-converged"
