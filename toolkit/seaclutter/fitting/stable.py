"""Fitting the stable law to a waveform."""

from functools import partial

from ..checks import require_choice
from ..stable.estimators import START_SAMPLES, by_log_moments
from ..stable.law import LEAST_ALPHA, Stable
from ..stable.search import BOUNDS, LEAST_SEARCHED, most_likely
from .declared import Faults
from .estimation import Fitter
from .fit import Fit
from .inspection import Input, inspect
from .likelihood import Estimate, Parameterisation, log_likelihood
from .record import Record
from .samples import thinned

_ROUNDING = 1e-9  # an alpha this near its limit is on it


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
    return Fitter(estimators[method], method).fit(inspect(x, "signed", faults, axis))


def _by_log_moments(record: Record) -> Estimate[Stable]:
    model = by_log_moments(record.values, float(record.health.step))
    return Estimate(model, "clipped" if record.censored else _status(model, LEAST_ALPHA))


def _by_likelihood(record: Record) -> Estimate[Stable]:
    summary = record.summary()
    guess = by_log_moments(thinned(record.values, START_SAMPLES), float(record.health.step))
    best = most_likely(partial(log_likelihood, summary=summary), guess, *summary.as_points())
    bounds = BOUNDS.copy()
    bounds[0, 0] = 0  # intervals need the Gaussian as an edge, so keep one sign of √(2 - alpha)
    status = _status(best.law, LEAST_SEARCHED, best.converged)
    return Estimate(best.law, status, best.loglik, Parameterisation(best.build, best.theta, bounds))


def _status(model: Stable, least_alpha: float, converged: bool = True) -> str:
    if model.alpha < least_alpha + _ROUNDING:
        return "out-of-range"
    return "ok" if converged else "not-converged"
