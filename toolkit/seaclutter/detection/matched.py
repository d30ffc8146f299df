"""The adaptive matched filter at each Doppler frequency, and the two tests of its outputs."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, linalg, ndimage

from ..fitting.spectrum import taper
from ..numerics import Array, Samples
from ..points import chunks

_ORDER = 16  # of the autoregression that describes the clutter's spectrum
_LOADING = 0.003  # a receiver's spurs lie 25 dB or more below the clutter; look no deeper
_ROUNDS = 8  # of Tyler's iteration; more change no detection on the recordings


class Bank:
    """The clutter's inverse covariance R⁻¹, and pᴴR⁻¹p for two Doppler vectors p to a bin."""

    def __init__(self, dwells: Samples) -> None:
        # A small covariance is well measured even on a short record. The autoregression that it
        # implies extends it to the length of a dwell.
        pulses = dwells.shape[1]
        snapshots = whole_dwells(dwells, min(_ORDER + 1, pulses), most=1 << 16)
        taps = np.linalg.inv(tyler(snapshots / abs(snapshots).max(), _LOADING))[:, 0]
        correlation = fft.ifft(abs(fft.fft(taps, 8192)) ** -2)[:pulses]
        # Single precision halves the time, and suffices where every power is near 1.
        self.inverse = np.linalg.inv(linalg.toeplitz(correlation / correlation[0])).astype("c8")
        gains = fft.ifft(fft.fft(self.inverse, 2 * pulses, axis=0), 2 * pulses, norm="forward")
        self.gains = gains.diagonal().real.copy()

    def scan(self, dwells: Samples) -> Array:
        """Each test's greatest contrast, and its cycles per pulse: shape (2, tests, dwells)."""
        parts = chunks(len(dwells), (1 << 15) // len(self.inverse))
        return np.dstack([self._best(dwells[part]) for part in parts])

    def _best(self, x: Samples) -> Array:
        count, pulses = x.shape
        size = 2 * pulses
        x = (x * (np.vecdot(x, x).real[:, None] + 1e-300) ** -0.5).astype("c8")
        power = abs(fft.fft(x @ self.inverse.T, size)) ** 2 / self.gains

        # The first test is against the neighbours. A real target's line has a width of its own,
        # so in long dwells the guard and the window keep to fixed bands of frequencies.
        guard = (pulses + 63) // 64
        side = min(max(16, pulses // 12), pulses - guard - 1)
        mean = ndimage.uniform_filter1d(power, side, mode="wrap")
        near = np.roll(mean, guard + (side + 1) // 2, 1) + np.roll(mean, -guard - 1 - side // 2, 1)
        # The second is against the spectrum's lower quartile, which targets hardly lift. It is
        # raised where the clutter is weak, or a burst at the edge of its band would pass.
        floor = 10 ** (np.sort(spectra_db(x))[:, pulses // 4, None] / 10) * (pulses + self.gains)
        ratios = power / np.maximum([near / 2, floor], 1e-20)

        best = ratios.argmax(axis=-1)
        low, top, high = (power[range(count), (best + k) % size] ** 0.5 for k in (-1, 0, 1))
        shift = np.clip((high - low) / np.maximum(4 * top - 2 * (low + high), 1e-20), -1, 1)
        return np.array([ratios.max(axis=-1), ((best + shift) / size + 0.5) % 1 - 0.5])


def tyler(x: Samples, loading: float = 0.0) -> Samples:
    """Tyler's covariance of vectors x (count, size), with a mean of 1 on its diagonal.

    It is the fixed point of R ∝ Σ x xᴴ / (xᴴR⁻¹x), in which no vector's power counts.
    """
    covariance = identity = np.eye(x.shape[1])
    for _ in range(_ROUNDS):
        distances = np.vecdot(x, x @ np.linalg.inv(covariance).T).real + 1e-300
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


def spectra_db(x: Samples) -> Array:
    """Each dwell's spectrum in decibels, tapered so that a strong tone stays in its place."""
    amplitudes: Array = abs(fft.fft(x * taper(x.shape[1]).astype(x.dtype)))
    return 20 * np.log10(amplitudes + float(np.finfo(x.dtype).tiny))
