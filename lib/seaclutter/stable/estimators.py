"""The stable law from a waveform: by logarithmic moments, as in the paper, or by likelihood."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from ..checks import waveform
from ..numerics import Array
from ..points import condense, run_lengths
from .law import LEAST_ALPHA, Stable
from .search import most_likely
from .standard import drift

START_SAMPLES = 1 << 15  # their moments are start enough for the likelihood of any number
_POINTS = 1024  # stand for the samples in the likelihood; they resolve the sharpest peak
_QUANTILES = (np.arange(128) + 0.5) / 128  # stand for X1 and X2 in the mean sign

# A sum over all n² pairs is a sum over the lags between sorted samples. Past the first few lags its
# terms are smooth, so the trapezoid rule in the logit of the lag needs only a few more.
_EXACT_LAGS = 8
_LOGIT_STEP = 0.7
_SHARES = expit(np.arange(-14, 6, _LOGIT_STEP))


def by_log_moments(x: ArrayLike, step: float | None = None) -> Stable:
    """Estimate all four parameters from real samples (n,), after Kuruoğlu (2001).

    Combinations of independent samples are stable too, and free of the location. The difference
    Y = X1 − X2 is symmetric, and::

        var ln|Y| = π²/6 (1/2 + 1/α²),    mean ln|Y| = γ (1/α − 1) + ln(2^(1/α) scale),

    where γ is Euler's constant. Z = X1 + X2 − 2 X3 has skewness β' = β (2 − 2^α) / (2 + 2^α), and
    its mean sign is 2/(πα) arctan(β' tan(πα/2)). The location then matches the medians.

    The means run over all pairs and triples, so correlated neighbours do not pass for independent
    ones. A gap of zero has no logarithm, so tied samples are spread over the ADC `step`: by default
    the least gap between neighbouring values that both recur.
    """
    x = _spread_ties(np.sort(waveform(x, fewest=3)), step)  # X1, X2 and X3
    mean, variance = _log_gap_moments(x)
    alpha = float(np.clip(6 * variance / np.pi**2 - 1 / 2, 2**-2, LEAST_ALPHA**-2)) ** -0.5
    scale = math.exp(mean - np.euler_gamma * (1 / alpha - 1)) / 2 ** (1 / alpha)

    ranks = (np.arange(len(x)) + 0.5) / len(x)
    levels = np.interp(_QUANTILES, ranks, x)
    mean_sign = 2 * np.interp((levels[:, None] + levels) / 2, x, ranks).mean() - 1
    skew = math.tan(np.pi * alpha / 2 * mean_sign)
    full_skew = drift(alpha, (2 - 2**alpha) / (2 + 2**alpha))  # β' tan(πα/2) when β = 1
    beta = np.clip(skew / full_skew, -1, 1) if full_skew else 0.0

    loc = np.interp(0.5, ranks, x) - scale * Stable.from_s0(alpha, beta).isf(0.5)
    return Stable.from_s0(alpha, beta, scale, loc)


def by_likelihood(x: ArrayLike) -> Stable:
    """The likeliest law for real samples (n,), with alpha from 0.25 to 2.

    Ties are spread as in `by_log_moments`, or the law could gain by narrowing onto one of them.
    """
    x = _spread_ties(np.sort(waveform(x)), None)
    points, weights = condense(x, None, _POINTS)
    guess = by_log_moments(x[:: len(x) // START_SAMPLES | 1])
    return most_likely(lambda law: law.logpdf(points) @ weights, guess, points, weights).law


def _spread_ties(x: Array, step: float | None) -> Array:
    """Sorted samples, with each run of equal ones spread evenly over its ADC cell."""
    levels, counts = run_lengths(x)
    if step is None:
        gaps = np.diff(levels)[(counts[:-1] > 1) & (counts[1:] > 1)]
        step = gaps.min() if len(gaps) else 0.0
    if not step:
        return x
    runs = counts.astype(int)
    place = np.arange(len(x)) + 0.5 - (runs.cumsum() - runs).repeat(runs)
    return np.sort(x + step * (place / runs.repeat(runs) - 0.5))


def _log_gap_moments(x: Array) -> tuple[float, float]:
    """The mean and variance of ln|X1 - X2| over all unequal pairs of sorted samples."""
    exact = min(_EXACT_LAGS, len(x) - 1)
    rest = len(x) - 1 - exact
    lags = np.append(np.arange(1.0, exact + 1), exact + np.ceil(rest * _SHARES))
    weights = np.append(np.ones(exact), rest * _LOGIT_STEP * _SHARES * (1 - _SHARES))
    sums = np.zeros(3)
    for lag, weight in zip(*run_lengths(lags, weights), strict=True):
        gaps = x[int(lag) :] - x[: -int(lag)]
        logs = np.log(gaps if gaps.min() > 0 else gaps[gaps > 0])
        sums += weight * np.array([len(logs), logs.sum(), logs @ logs])
    mean, square = sums[1:] / sums[0]
    return mean, square - mean**2
