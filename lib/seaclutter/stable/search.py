"""The stable law that maximises a log-likelihood, by Newton's method."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..newton import minimise
from ..numerics import Array
from .law import Stable
from .standard import SHARP

LogLikelihood = Callable[[Stable], Array]
"""Maps a law, whose parameters are numbers or columns (m, 1), to one value or m."""

# Below this the peak is so sharp that the likelihood has a local maximum at every sample near it.
LEAST_SEARCHED = 0.25
_TOLERANCE = 1e-4  # in log-likelihood
# The density is good to about 1e-9, so its finite differences need longer steps than those of a
# closed form. The coordinates are therefore divided by this.
_STRETCH = 5.0
# The coordinates are √(2 - alpha), beta, ln scale and the shift. A root of either sign makes the
# Gaussian an interior point, and resolves faint tails near it.
_ROOT = math.sqrt(2 - LEAST_SEARCHED)
BOUNDS = np.array([(-_ROOT, _ROOT), (-1, 1), (-50, 50), (-np.inf, np.inf)]) / _STRETCH
# A start needs two heavy tails, so that no sample is impossible.
_START_ALPHA = 1.98
_START_BETA = 0.9


class Maximum(NamedTuple):
    """Where a search ended: at the law ``build(*theta)``."""

    build: Callable[..., Stable]
    theta: Array
    loglik: float
    converged: bool

    @property
    def law(self) -> Stable:
        """The law found."""
        return self.build(*self.theta)


def most_likely(loglik: LogLikelihood, guess: Stable, points: Array, weights: Array) -> Maximum:
    """Climb from `guess`, and from the Gaussian of the weighted `points` if that is likelier.

    On samples with several peaks, the first search can end on one of them.
    """
    best = _climb(loglik, guess)
    variance = np.cov(points, aweights=weights, bias=True)
    gaussian = Stable(2, 0, np.sqrt(variance / 2), np.average(points, weights=weights))
    if loglik(gaussian) > best.loglik + _TOLERANCE:
        return max(best, _climb(loglik, gaussian), key=lambda found: found.loglik)
    return best


def _climb(loglik: LogLikelihood, guess: Stable) -> Maximum:
    alpha = np.clip(guess.alpha, LEAST_SEARCHED, _START_ALPHA)
    beta = np.clip(guess.beta, -_START_BETA, _START_BETA)
    peak_width = guess.scale * math.sqrt(math.gamma(1 / alpha) / math.gamma(3 / alpha))
    # Search in whichever form keeps the peak still while alpha and beta move.
    form, origin = (Stable, guess.loc) if alpha < SHARP else (Stable.from_s0, guess.loc_s0)
    build = partial(_build, form, origin, guess.scale, peak_width)

    start = np.array([math.sqrt(2 - alpha), beta, 0, 0]) / _STRETCH
    found = minimise(lambda theta: -loglik(build(*theta.T[..., None])), start, BOUNDS, _TOLERANCE)
    theta, highest = np.append(abs(found.x[0]), found.x[1:]), -found.fun
    gaussian = theta * [0, 0, 1, 1]
    if (at_limit := loglik(build(*gaussian))) > highest - _TOLERANCE:
        theta, highest = gaussian, at_limit
    return Maximum(build, theta, float(highest), bool(found.converged))


def _build(
    form: Callable[..., Stable], origin: Array, scale: Array, peak_width: Array, *theta: Array
) -> Stable:
    root, beta, log_scale, shift = _STRETCH * np.array(theta)
    beta = np.clip(beta, -1, 1)  # stretching can round past the bound
    return form(2 - root**2, beta, scale * np.exp(log_scale), origin + peak_width * shift)
