"""How correlation lessens what a waveform says about the number of its components."""

import numpy as np

from ..numerics import Array
from .correlation import BLOCKS

SHORTEST_BLOCK, LONGEST_BLOCK = 32, 2**15
CHANCE = 3.5  # standard errors, below which an autocorrelation counts as none
CAUTION = 3  # four quarters give a rough variance, so it must be this far below ρ's to overrule it


def redundancy(x: Array) -> float:
    """How many consecutive samples of `x` say as much about its shape as one independent sample.

    A mixture feeds on skewness and kurtosis. In Gaussian noise with autocorrelation ρ, their
    variances grow by the sums of ρ³ and ρ⁴ over all lags; the sum of abs(ρ)³ covers both. It is
    taken within 16 blocks, and the median is kept, so that a decay or a change of regime, which is
    what the mixture is there to describe, does not pass for correlation. A steady tone is the
    exception: its ρ never dies, yet every cycle shows its whole shape. It is told from noise by its
    power, which does not wander.

    Examples
    --------
    >>> import numpy as np
    >>> from seaclutter.fitting.redundancy import redundancy
    >>> white = np.random.default_rng(0).normal(size=8000)
    >>> round(redundancy(white)), round(redundancy(white.repeat(10)))
    (1, 10)
    """
    length = min(max(x.size // BLOCKS, SHORTEST_BLOCK), LONGEST_BLOCK, x.size)
    starts = np.linspace(0, x.size - length, min(BLOCKS, x.size // length)).astype(int)
    blocks = np.array([x[start : start + length] for start in starts], dtype=float)
    blocks = blocks[np.ptp(blocks, axis=1) > 0]
    if not blocks.size:
        return 1.0
    blocks -= blocks[:, :1]  # exact, even for values that differ only in their last bit
    blocks /= np.abs(blocks).max(axis=1, keepdims=True)
    blocks -= blocks.mean(axis=1, keepdims=True)
    spectra = np.fft.rfft(blocks.astype(np.float32), 2 ** length.bit_length())
    covariance = np.fft.irfft(spectra.real**2 + spectra.imag**2)[:, : length // 2 + 1]
    rho = np.abs(covariance[:, 1:] / covariance[:, :1])
    rho[rho < CHANCE / np.sqrt(length)] = 0
    as_noise = 1 + 2 * np.vecdot(rho * rho, rho)
    power = blocks[:, : length // 4 * 4].reshape(len(blocks), 4, -1) ** 2
    wander = power.mean(axis=2).var(axis=1, ddof=1) / (power.var(axis=(1, 2)) + 1e-12)
    measured = np.minimum(as_noise, CAUTION * wander * (length // 4))
    # Samples that are held, not interpolated, repeat more than ρ³ allows for.
    changes = [(blocks[:, lag:] != blocks[:, :-lag]).mean(axis=1) for lag in (length // 3, 1)]
    return float(max(1, np.median(np.maximum(measured, changes[0] / changes[1]))))
