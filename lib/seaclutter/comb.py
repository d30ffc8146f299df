"""Evenly spaced teeth in the values of a record.

An ADC leaves exact levels, which rescaling and dithering blur into teeth that share no exact step.
Both show as one isolated line in the Fourier transform of the values' distribution.
"""

from typing import NamedTuple

import numpy as np

from .numerics import Array

SAMPLES = 16_384  # at most are looked at
CELLS = 4096  # across the bulk; the transform is trusted up to 3/8 of a cycle in each
PADDING = 4  # frequencies for each cycle across the bulk
FEWEST_TEETH = 20  # fewer blurred teeth may well be the peaks of the law itself
_STRAYS = 500  # one sample in this many is left out at each end
_DEVIATIONS = 4.5  # noise reaches this height at none of the frequencies
_FUNDAMENTAL = 0.7  # the first line with this share of the highest rise; later ones are harmonics
_STRONG = 0.9  # a line this high may be exact levels, however few
_EXACT = 1 - 1e-4  # the height of a line when every sample lies on a tooth


class Comb(NamedTuple):
    """Teeth at ``tooth + j * spacing`` for whole numbers j, in the units of the samples."""

    spacing: float
    tooth: float


def find_comb(x: Array) -> Comb | None:
    """The coarsest comb in the finite samples `x`, shape (n,), with under 1,500 teeth; or None.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(0, 500, 20_000)
    >>> round(find_comb(49.3 * np.round(x / 49.3) + rng.normal(0, 2, x.size)).spacing, 1)
    49.3
    """
    few = np.sort(x[:: -(-x.size // SAMPLES)]).astype(float, copy=False)
    trim = few.size // _STRAYS
    bulk = few[trim : few.size - trim]
    width = bulk[-1] - bulk[0]
    if not width > 0:
        return None
    u = (bulk - bulk[0]) / width
    counts = np.bincount((u * (CELLS - 1) + 0.5).astype(np.intp))
    spectrum = np.abs(np.fft.rfft(counts, PADDING * CELLS)[: 3 * PADDING * CELLS // 8]) / u.size
    noise = _DEVIATIONS / np.sqrt(u.size)
    # The law's own transform fills the lowest frequencies; a line rises again after it has died.
    rise = spectrum - np.minimum.accumulate(spectrum)
    if rise.max() < noise:
        return None
    first = int(np.argmax(rise > _FUNDAMENTAL * rise.max()))
    line = first + int(np.argmax(spectrum[first : first + first // 3 + 2]))
    # Halfway to a comb's line the transform is low; that of a law with a few peaks need not be.
    isolated = spectrum[2 * line // 5 : 3 * line // 5 + 1].max() < max(noise, spectrum[line] / 4)
    if not isolated and spectrum[line] < _STRONG:
        return None
    frequency, strength = _sharpen(u, line / PADDING)
    # Most values recur on ADC levels, unlike in narrow, distant peaks.
    exact = abs(strength) > _EXACT and np.mean(bulk[1:] == bulk[:-1]) > 1 / 2
    teeth = frequency * (few[-1] - few[0]) / width
    # A step too fine for the cells folds back as a line that the samples themselves lack.
    real = abs(strength) > max(noise, spectrum[line] / 2)
    if not exact and not (real and isolated and teeth >= FEWEST_TEETH):
        return None
    spacing = width / frequency
    return Comb(float(spacing), float(bulk[0] + spacing * np.angle(strength) / (2 * np.pi)))


def _sharpen(u: Array, frequency: float) -> tuple[float, complex]:
    """The nearby frequency at which the samples line up best, and their mean phasor there."""
    middle = u.mean()
    lever = 2 * np.pi * (u - middle)
    powers = np.array([lever**j for j in range(3)], dtype=np.float32)
    for _ in range(3):  # Newton's steps, from within an eighth of a cycle
        # Single precision is ample for 1,500 turns, and ten times as fast.
        angle = (frequency * lever).astype(np.float32)
        strength, slope, bend = map(complex, powers @ np.cos(angle), powers @ np.sin(angle))
        frequency -= (slope / strength).imag / (bend / strength).real
    return frequency, strength / u.size * np.exp(2j * np.pi * frequency * middle)
