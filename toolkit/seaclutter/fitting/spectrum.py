"""The Doppler spectrum of I/Q samples, and the thermal noise that its floor reveals."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from ..law import POSITIVE, within
from ..numerics import Array, Samples

FEWEST = 256  # samples; fewer cannot tell a floor from a trough
_MOST = 1 << 18  # samples transformed; a longer record is sampled evenly


def require_rate(rate: float) -> None:
    """Refuse what is not a sampling rate."""
    within(rate, "rate must be a positive number of hertz", POSITIVE)


def doppler_spectrum(c: Samples) -> tuple[Array, Array]:
    """Welch's estimate of one record's spectrum, from half-overlapping Blackman windows.

    Their size is a power of two near √n, from 16 to 256.

    Parameters
    ----------
    c : ndarray of complex, shape (n,)

    Returns
    -------
    frequencies, density : ndarray, shape (size,)
        Cycles per pulse, rising from -0.5, and intensity per cycle per pulse. The density's mean
        is the record's power, so white noise lies at its own intensity.

    Examples
    --------
    >>> import numpy as np
    >>> from seaclutter.fitting.spectrum import doppler_spectrum
    >>> frequencies, density = doppler_spectrum(3 * np.exp(0.5j * np.pi * np.arange(1000)))
    >>> print(frequencies[density.argmax()], density.mean().round(6))
    0.25 9.0
    """
    density = np.mean(abs(_transforms(c)) ** 2, axis=0)
    return fft.fftshift(fft.fftfreq(len(density))), fft.fftshift(density)


def noise_floor(c: Samples) -> float | None:
    """The intensity of the white noise in one I/Q record, or None if its spectrum has no floor.

    A floor is a quarter of the spectrum or more that is flat, and well below the clutter's peak.
    White speckle has none. Zero padding is left out.

    Examples
    --------
    >>> import seaclutter as sc
    >>> from seaclutter.fitting.spectrum import noise_floor
    >>> law = sc.NoisyPareto(a=3, b=1, noise=0.2)
    >>> c = sc.simulate_clutter(law, 50_000, rng=0, texture_time=100, doppler_width=0.02)
    >>> print(f"{noise_floor(c):.1f}")
    0.2
    """
    if len(c) < FEWEST:
        return None
    transforms = _transforms(c)
    size = transforms.shape[1]
    if transforms.size < FEWEST:
        return None
    density = np.mean(abs(transforms) ** 2, axis=0)
    smooth = ndimage.uniform_filter1d(density, size // 8 + 1, mode="wrap")
    least, height = smooth.min(), np.ptp(smooth)
    ripple = min((0.25 + 20 / np.sqrt(transforms.size)) * least, 0.07 * height)
    flat = smooth - least < ripple
    # The trough between a wide spectrum's skirts is flat too, but only as a parabola is.
    if not flat.any() or flat.mean() < max(1 / 8, np.sqrt(ripple / height)):
        return None
    return float(density[flat].mean() * _steady_share(transforms, flat))


def _steady_share(transforms: Samples, flat: Samples) -> float:
    """The share of the floor that remains as the clutter fades.

    Clipping and a fast texture also spread power over the spectrum, but in step with the clutter.
    """
    size = len(flat)
    floor, clutter = (
        abs(fft.ifft(transforms * bins) / taper(size))[:, size // 4 : -size // 4].ravel() ** 2
        for bins in (flat, ~flat)
    )
    weak = clutter <= np.median(clutter[::7])
    floor, clutter = floor[weak] / floor.mean(), clutter[weak] / clutter[weak].mean() - 1
    share = floor.mean() - floor @ clutter / (clutter @ clutter)  # a straight line, at no clutter
    return max(float(share), 0.0) if share < 1 - 6 / np.sqrt(len(floor) * flat.mean()) else 1.0


def _transforms(c: Samples) -> Samples:
    """The spectrum of each window that is not mostly zeros, shape (windows, size)."""
    size = min(2 ** int(np.clip(np.log2(len(c)) / 2, 4, 8)), len(c))
    windows = sliding_window_view(c, size)[:: max(size // 2, len(c) * size // (2 * _MOST), 1)]
    live = np.count_nonzero(windows[:, :: max(size // 16, 1)], axis=1)
    return fft.fft(windows[2 * live >= live.max()] * taper(size))


def taper(size: int) -> Array:
    window = np.blackman(size + 1)[:-1]
    return window / np.linalg.norm(window)
