"""The stable law from logarithmic moments (Kuruoğlu 2001), the paper's estimator."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..law import Array
from .law import LEAST_ALPHA, Stable
from .standard import drift

_PAIRS = 1 << 15  # a short record is paired in several ways, to use about this many


def log_moments(x: Array, step: float = 0.0) -> Stable:
    """Estimate all four parameters from samples (n,) that were rounded to multiples of `step`.

    Combinations of independent samples are stable too, and free of the location. The difference
    Y = X1 − X2 is symmetric, and

        var ln|Y| = π²/6 (1/2 + 1/α²),    mean ln|Y| = γ (1/α − 1) + ln(2^(1/α) scale),

    where γ is Euler's constant. Z = X1 + X2 − 2 X3 has skewness β' = β (2 − 2^α) / (2 + 2^α), and
    its mean sign is 2/(πα) arctan(β' tan(πα/2)). The location then matches the medians.
    """
    # Neighbours in a waveform are not independent, so partners come from a fixed shuffle.
    random = np.random.default_rng(0)
    shuffled, n = random.permutation(x), len(x)
    if step:  # or differences of zero would have no logarithm
        shuffled += step * (random.random(n) - 0.5)
    lags = max(1, min(_PAIRS // n, (n - 1) // 2))
    rolled = sliding_window_view(np.append(shuffled, shuffled[: 2 * lags]), n)
    first, second, third = rolled[0], rolled[1 : lags + 1], rolled[2::2]

    gaps = np.abs(first - second)
    logs = np.log(gaps[gaps > 0])
    alpha = float(np.clip(6 * logs.var() / np.pi**2 - 0.5, 1 / 4, LEAST_ALPHA**-2)) ** -0.5
    scale = math.exp(logs.mean() - np.euler_gamma * (1 / alpha - 1)) / 2 ** (1 / alpha)

    sign = np.sign((first - third) + (second - third)).mean()
    reach = drift(alpha, (2 - 2**alpha) / (2 + 2**alpha))  # β' tan(πα/2) when β = 1
    skew = math.tan(np.clip(np.pi * alpha / 2 * sign, -1.5, 1.5))
    beta = float(np.clip(skew / reach, -1, 1)) if reach else 0.0

    offset = float(Stable.from_s0(alpha, beta).isf(0.5))
    return Stable.from_s0(alpha, beta, scale, np.median(shuffled) - scale * offset)
