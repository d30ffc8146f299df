"""Evenly spaced teeth in the values of a record.

An ADC leaves exact levels. Rescaling and dithering afterwards blur each level into a tooth a
few counts wide, which no search for a common step finds. Both show as one isolated line in the
Fourier transform of the values' distribution.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SAMPLES = 16_384
CELLS = 4096
PADDING = 4
# Fewer blurred teeth than this may well be the peaks of the law itself.
FEWEST_TEETH = 20


class Comb(NamedTuple):
    """Teeth at ``tooth + j * spacing`` for whole numbers j, in the units of the samples."""

    spacing: float
    tooth: float


def find_comb(x: NDArray[np.float64]) -> Comb | None:
    """The coarsest comb in the finite samples `x`, shape (n,), or None.

    Combs with more than about 1,500 teeth across the bulk of the samples are not looked for.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(0, 500, 20_000)
    >>> find_comb(x) is None
    True
    >>> round(find_comb(49.3 * np.round(x / 49.3) + rng.normal(0, 2, x.size)).spacing, 1)
    49.3
    """
    few = np.sort(x[:: -(-x.size // SAMPLES)]).astype(float, copy=False)
    trim = few.size // 500
    bulk = few[trim : few.size - trim]
    width = bulk[-1] - bulk[0]
    if not width > 0:
        return None
    u = (bulk - bulk[0]) / width
    counts = np.bincount((u * (CELLS - 1) + 0.5).astype(np.intp))
    spectrum = np.abs(np.fft.rfft(counts, PADDING * CELLS)[: 3 * PADDING * CELLS // 8]) / u.size
    noise = 4.5 / np.sqrt(u.size)
    # The law's own transform fills the lowest frequencies; a line rises again after it has died.
    rise = spectrum - np.minimum.accumulate(spectrum)
    if rise.max() < noise:
        return None
    first = int(np.argmax(rise > 0.7 * rise.max()))
    line = first + int(np.argmax(spectrum[first : first + first // 3 + 2]))
    isolated = spectrum[2 * line // 5 : 3 * line // 5 + 1].max() < max(noise, spectrum[line] / 4)
    if not isolated and spectrum[line] < 0.9:
        return None
    frequency, strength = _sharpen(u, line / PADDING)
    exact = abs(strength) > 1 - 1e-4
    teeth = frequency * (few[-1] - few[0]) / width
    # A step too fine for the cells folds back as a line that the samples themselves lack.
    real = abs(strength) > max(noise, spectrum[line] / 2)
    if not (exact and _repeats(bulk)) and not (real and isolated and teeth >= FEWEST_TEETH):
        return None
    spacing = width / frequency
    return Comb(float(spacing), float(bulk[0] + spacing * np.angle(strength) / (2 * np.pi)))


def _repeats(ordered: NDArray[np.float64]) -> bool:
    """Whether most values recur, as on ADC levels and unlike in narrow, distant peaks."""
    return bool(2 * np.count_nonzero(ordered[1:] == ordered[:-1]) > ordered.size)


def _sharpen(u: NDArray[np.float64], frequency: float) -> tuple[float, complex]:
    """The nearby frequency at which the samples line up best, and their mean phasor there."""
    middle = float(u.mean())
    lever = (2 * np.pi * (u - middle)).astype(np.float32)
    for _ in range(3):
        turns = frequency * (u - middle)
        # Single precision is ample for the fraction of a turn, and ten times as fast.
        angle = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
        parts = np.array([np.cos(angle), np.sin(angle)])
        strength, slope, bend = (complex(*(parts @ lever**j).tolist()) / u.size for j in range(3))
        curvature = (bend * strength.conjugate()).real
        if curvature <= 0:
            break
        frequency -= (slope * strength.conjugate()).imag / curvature
    return frequency, strength * complex(np.exp(2j * np.pi * frequency * middle))
