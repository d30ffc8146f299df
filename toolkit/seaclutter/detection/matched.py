"""The adaptive matched filter at each Doppler frequency, and the two tests of its outputs."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, linalg, ndimage

from ..fitting.spectrum import taper
from ..numerics import Array, Samples
from ..points import chunks

_PER_BIN = 4  # frequencies; with 2, a tone's own sidelobes would hold its contrast near 22 dB
_SLOPE = 2.33  # steps that a tone lies from a frequency, over the imbalance of the two beside it
_ORDER = 16  # of the autoregression that describes the clutter's spectrum
_LOADING = 0.003  # a receiver's spurs lie 25 dB or more below the clutter; look no deeper
_CACHED = 1 << 15  # pulses scanned at a time
_ROUNDS = 5  # of Tyler's iteration; more find no more targets on the recordings


def filter_bank(clutter: Samples) -> Callable[[Samples], Array]:
    """Fit the filters to dwells of `clutter`, and give the function that scans other dwells.

    That gives each test's greatest contrast, and its cycles per pulse: shape (2, tests, dwells).
    """
    pulses = clutter.shape[1]
    size = _PER_BIN * pulses
    # A small covariance is well measured even on a short record. The autoregression that it
    # implies extends it to the length of a dwell.
    snapshots = whole_dwells(clutter, min(_ORDER + 1, pulses), most=1 << 16)
    taps = linalg.inv(tyler(unit(snapshots), _LOADING))[:, 0]
    correlation = fft.ifft(abs(fft.fft(taps, 8192)) ** -2)[:pulses]
    whitening = linalg.inv(linalg.toeplitz(correlation / correlation[0])).T
    steering = fft.fft(np.eye(pulses, dtype="c8"), size)
    gains = np.vecdot(steering.T, fft.fft(whitening, size).T).real  # pᴴR⁻¹p
    # A real target's line has a width of its own, so in long dwells the guard and the window keep
    # to fixed bands of frequencies. The shortest have too few bins, and take half bins.
    spacing, guard = (_PER_BIN, pulses // 128) if pulses > 12 else (_PER_BIN // 2, 1)
    side = min(max(8, pulses // 24), size // spacing // 2 - guard)

    def scan(x: Samples) -> Array:
        power = abs(fft.fft(x @ whitening, size)) ** 2 / gains + 1e-12
        # The first test is against neighbours a whole number of bins away, which lie near the
        # nulls between a tone's sidelobes.
        mean = ndimage.uniform_filter1d(power.reshape(len(x), -1, spacing), side, 1, mode="wrap")
        near = np.roll(mean, guard + (side + 1) // 2, 1) + np.roll(mean, -guard - 1 - side // 2, 1)
        weak = power / near.reshape(-1, size)
        # The second is against the spectrum's lower quartile, which targets hardly lift. Outputs
        # weigh less where the clutter is weak, or a burst at the edge of its band would pass.
        strong = (power / (pulses + gains)).max(axis=1) / np.sort(spectra(x))[:, pulses // 4]

        best = np.array([weak.argmax(axis=1), power.argmax(axis=1)])
        low, high = (power[range(len(x)), (best + k) % size] for k in (-1, 1))
        steps = best + _SLOPE * (high - low) / (high + low)
        return np.array([[2 * weak.max(axis=1), strong], (steps / size + 0.5) % 1 - 0.5])

    return lambda x: np.dstack([scan(unit(x[part])) for part in chunks(len(x), _CACHED // pulses)])


def unit(x: Samples) -> Samples:
    """Each row at a length of 1. Then single precision suffices, which halves the time."""
    return np.asarray(x * (np.vecdot(x, x).real[:, None] + 1e-300) ** -0.5, "c8")


def tyler(x: Samples, loading: float = 0.0) -> Samples:
    """Tyler's covariance of vectors x (count, size), with a mean of 1 on its diagonal.

    It is the fixed point of R ∝ Σ x xᴴ / (xᴴR⁻¹x), in which no vector's power counts.
    """
    covariance = identity = np.eye(x.shape[1], dtype=x.dtype)
    for _ in range(_ROUNDS):
        distances = np.vecdot(x, x @ np.linalg.inv(covariance).T).real + 1e-30
        covariance = (x.T / distances) @ x.conj()
        covariance = covariance / covariance.diagonal().real.mean() + loading * identity
    return covariance


def whole_dwells(c: Samples, pulses: int, overlap: int = 1, most: int = 1 << 22) -> Samples:
    """The dwells of c (cells, pulses) that hold no NaN, thinned to about `most` pulses in all."""
    if c.shape[1] < pulses:
        return np.empty((0, pulses))
    dwells = sliding_window_view(c, pulses, axis=1)[:, :: pulses // overlap]
    cell, start = np.nonzero(~np.isnan(dwells).any(axis=-1))
    step = len(cell) * pulses // most + 1
    return dwells[cell[::step], start[::step]]


def spectra(x: Samples) -> Array:
    """The power spectra of `unit` dwells, tapered so that a strong tone stays in its place."""
    return abs(fft.fft(x * taper(x.shape[1]).astype("f4"))) ** 2 + 1e-18
