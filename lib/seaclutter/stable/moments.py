"""The stable law from logarithmic moments (Kuruoğlu 2001), the paper's estimator."""

import math

import numpy as np

from ..law import Array
from ..points import run_lengths
from .law import LEAST_ALPHA, Stable
from .standard import drift

# A sum over all n² pairs is a sum over the lags between sorted samples. Past the first few lags its
# terms are smooth, so the trapezoid rule in the logit of the lag needs only a few more.
_EXACT_LAGS, _LOGIT_STEP = 8, 0.7
_SHARES = 1 / (1 + np.exp(-np.arange(-14, 6, _LOGIT_STEP)))
_QUANTILES = (np.arange(128) + 0.5) / 128


def log_moments(x: Array, step: float = 0.0) -> Stable:
    """Estimate all four parameters from samples (n,) that were rounded to multiples of `step`.

    Combinations of independent samples are stable too, and free of the location. The difference
    Y = X1 − X2 is symmetric, and::

        var ln|Y| = π²/6 (1/2 + 1/α²),    mean ln|Y| = γ (1/α − 1) + ln(2^(1/α) scale),

    where γ is Euler's constant. Z = X1 + X2 − 2 X3 has skewness β' = β (2 − 2^α) / (2 + 2^α), and
    its mean sign is 2/(πα) arctan(β' tan(πα/2)). The location then matches the medians.

    The means run over all pairs and triples, so the order of the samples does not matter, and
    correlated neighbours are not mistaken for independent ones.
    """
    x = _spread_out(np.sort(x), step)
    mean, variance = _log_gap_moments(x)
    alpha = float(np.clip(6 * variance / np.pi**2 - 0.5, 1 / 4, LEAST_ALPHA**-2)) ** -0.5
    scale = math.exp(mean - np.euler_gamma * (1 / alpha - 1)) / 2 ** (1 / alpha)

    ranks = (np.arange(len(x)) + 0.5) / len(x)
    levels = np.interp(_QUANTILES, ranks, x)
    sign = 2 * np.interp((levels[:, None] + levels) / 2, x, ranks).mean() - 1
    reach = drift(alpha, (2 - 2**alpha) / (2 + 2**alpha))  # β' tan(πα/2) when β = 1
    skew = math.tan(np.pi * alpha / 2 * sign)
    beta = float(np.clip(skew / reach, -1, 1)) if reach else 0.0

    offset = scale * Stable.from_s0(alpha, beta).isf(0.5)
    return Stable.from_s0(alpha, beta, scale, np.interp(0.5, ranks, x) - offset)


def _spread_out(x: Array, step: float) -> Array:
    """Spread sorted samples evenly over their ADC cells, since a gap of zero has no logarithm."""
    if not step:
        return x
    counts = run_lengths(x)[1].astype(int)
    place = np.arange(len(x)) + 0.5 - (counts.cumsum() - counts).repeat(counts)
    return np.asarray(x + step * (place / counts.repeat(counts) - 0.5))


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
