"""DC offset and I/Q imbalance, found from the phase, which is uniform in any clutter."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .samples import SampleError, Samples, thinned

BLOCKS = 16
NEGLIGIBLE = 0.03  # a mean phasor this short moves 1/a by about 0.002


def phasors(c: Samples) -> Samples:
    """exp(j·phase), and 0 where there is no phase."""
    return c * (1 / np.maximum(abs(c), np.finfo(c.dtype).tiny))  # type: ignore[no-any-return]


def is_biased(u: Samples) -> NDArray[np.bool_]:
    """Whether phasors (..., n) point one way, beyond the scatter between blocks of time."""
    length = u.shape[-1] // BLOCKS
    if length < 2:
        return np.zeros(u.shape[:-1], bool)
    means = u[..., : BLOCKS * length].reshape(*u.shape[:-1], BLOCKS, length).mean(axis=-1)
    lean, scatter = abs(means.mean(axis=-1)), means.std(axis=-1, ddof=1)
    biased = np.asarray(lean > np.maximum(NEGLIGIBLE, 4.5 * scatter / np.sqrt(BLOCKS)))
    if biased.any():
        biased[biased] = lean[biased] > _reach(_looks(u[biased])) * scatter[biased]
    return biased


def _reach(looks: Any) -> Any:
    """The mean that complex Gaussian looks exceed once in 100, in their standard deviations."""
    return np.sqrt((0.01 ** (-1 / (looks - 1)) - 1) * (looks - 1) / looks)


def _looks(u: Samples) -> Any:
    """How many independent blocks phasors (rows, n) hold: few, if the Doppler spectrum is narrow.

    Only their swing across the mean counts. Along it, a slow texture moves them too.
    """
    count = min(4 * BLOCKS, u.shape[-1])
    means = u[:, : u.shape[-1] // count * count].reshape(len(u), count, -1).mean(axis=-1)
    swing = (means * means.mean(axis=-1, keepdims=True).conj()).imag.astype(float)
    # (1 - r) / (1 + r) for the correlation r between neighbours
    falls, rises = ((swing[:, 1:] + sign * swing[:, :-1]) ** 2 for sign in (-1, 1))
    return np.clip(count * falls.sum(axis=-1) / (rises.sum(axis=-1) + 1e-300), 3, BLOCKS)


def is_lopsided(c: Samples) -> NDArray[np.bool_]:
    """Whether each record shows an offset or an imbalance."""
    u = phasors(thinned(c))
    return is_biased(u) | is_biased(u * u)


def find_faults(c: Samples) -> tuple[complex, complex]:
    """The offset d and imbalance k in c = d + s + k·conj(s); 0 where the record shows none."""
    whole, u = thinned(c, 1 << 17), phasors(thinned(c))
    offset = imbalance = 0j
    # An offset skews the doubled phases too, though less, and must not pass for an imbalance.
    if is_biased(u) or (abs(u.mean()) > abs((u * u).mean()) and is_biased(u * u)):
        whole = whole.astype(complex)
        offset = complex(np.median(whole.real), np.median(whole.imag))
        for _ in range(8):  # a reweighted mean, since spiky clutter may have no plain one
            z = abs(whole - offset) ** 2
            weights = 1 / (z + max(np.median(z), 1e-6 * z.mean()))
            offset = complex(whole @ weights / weights.sum())
        u = phasors(thinned(c) - offset)
    if is_biased(u * u):
        imbalance = complex(np.mean(phasors(whole - offset) ** 2))  # its expectation is exactly k
    if abs(imbalance) > 0.9:
        raise SampleError("I and Q are nearly proportional, or one is dead: this is not I/Q data")
    return offset, imbalance


def corrected(c: Samples, offset: complex, imbalance: complex) -> Samples:
    """The circular signal behind `c`, at the same mean power."""
    c = c - np.complex128(offset)
    if not imbalance:
        return c
    gain = np.sqrt(1 + abs(imbalance) ** 2) / (1 - abs(imbalance) ** 2)
    return (c - imbalance * c.conj()) * gain  # type: ignore[no-any-return]


def nearest_amplitude(
    rail: float, direction: complex, offset: complex, imbalance: complex
) -> float:
    """The least corrected amplitude at which I (direction 1) or Q (direction 1j) meets `rail`."""
    distance = abs(rail - (offset / direction).real)
    return float(distance * np.sqrt(1 + abs(imbalance) ** 2) / abs(1 + imbalance * direction**2))
