"""From a hydrophone's waveform to amplitudes that the clutter fits and detectors can take."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import polynomial
from numpy.typing import ArrayLike
from scipy import fft, special

from ..numerics import Array, Samples

Band = tuple[float, float]
_BLOCKS = 32  # medians that a decay is fitted to: each drops an echo, and together they trace it


def matched_filter(x: ArrayLike, replica: ArrayLike) -> Samples:
    """Correlate a record with the transmitted pulse.

    Parameters
    ----------
    x : array_like, shape (samples,) or (samples, channels)
        A real waveform, or complex baseband.
    replica : array_like, shape (length,)
        The pulse, at the same sampling rate.

    Returns
    -------
    ndarray, shape (samples - length + 1, ...)
        An echo that starts at sample i peaks at i, with its amplitude relative to the replica.
        Delays at which the pulse would overhang the record are left out: their power falls away.

    Examples
    --------
    >>> import numpy as np
    >>> import seaclutter as sc
    >>> pulse = np.sin(0.01 * np.arange(100) ** 2)
    >>> output = sc.matched_filter(np.pad(3 * pulse, (40, 60)), pulse)
    >>> int(output.argmax()), round(float(output.max()), 6)
    (40, 3.0)
    """
    from scipy import signal  # slow to load, and finding pings does without it

    x = _waveform(x)
    replica = _waveform(replica, "the replica")
    energy = np.vdot(replica, replica).real
    if replica.ndim != 1 or len(replica) > len(x) or not energy:
        raise ValueError("the replica must be one non-zero pulse, no longer than the record")
    kernel = np.array(replica[::-1].conj() / energy, ndmin=x.ndim).T
    return signal.oaconvolve(x, kernel, mode="valid", axes=0)


def require_band(band: Band, least: float, rate: float) -> Band:
    """Refuse what is not a band between `least` and half the rate."""
    if np.shape(band) != (2,) or not least <= band[0] < band[1] <= rate / 2:
        raise ValueError(
            f"band must be (low, high) from {least:g} to {rate / 2:g}, not {band}; "
            "for hertz, give the rate too"
        )
    return band


def band_pass(x: ArrayLike, band: Band, rate: float = 1.0) -> Samples:
    """Keep one band of a record, with no delay; the arguments are those of `envelope`."""
    x = _waveform(x).T
    real = np.isrealobj(x)
    low, high = require_band(band, 0 if real else -rate / 2, rate)
    # A mirrored copy continues a drift, where wrapping round would make a step in every band.
    mirrored = np.concatenate([x, x[..., ::-1]], axis=-1)
    frequency = fft.fftfreq(mirrored.shape[-1], 1 / rate)
    # Soft edges ring briefly. These are 87 dB down a quarter of the band outside it.
    gain = special.expit(40 * np.minimum(frequency - low, high - frequency) / (high - low))
    kept = fft.ifft(fft.fft(mirrored) * gain * (frequency != 0 if real else 1)).T[: x.shape[-1]]
    return 2 * kept.real if real else kept


def envelope(x: ArrayLike, band: Band | None = None, rate: float = 1.0) -> Array:
    """Return the amplitude of a band-pass waveform, or the magnitude of complex samples.

    Parameters
    ----------
    x : array_like, shape (samples,) or (samples, channels)
        A real waveform's mean is removed first, since an offset is no part of its band.
    band
        (low, high), such as `find_pings(x, rate).band`. What lies outside is removed first.
        Without it the envelope follows whatever is strongest, even drift or hum.
    rate
        The sampling rate, in the units of `band`.

    Examples
    --------
    >>> import numpy as np
    >>> import seaclutter as sc
    >>> t = np.arange(1000) / 1000
    >>> x = 2 * np.cos(2 * np.pi * 200 * t) + 50 * t
    >>> sc.envelope(x, band=(150, 250), rate=1000)[500:504].round(2)
    array([2., 2., 2., 2.])
    """
    x = _waveform(x) if band is None else band_pass(x, band, rate)
    if np.iscomplexobj(x):
        return abs(x)
    # A record often starts 60 dB louder than it ends. The taper keeps that start out of the mean,
    # and the padding keeps it from wrapping round on to the end.
    rising = np.arange(1.0, len(x) + 1)
    direct = (x - np.average(x, 0, rising * rising[::-1])).T
    length = fft.next_fast_len(len(x) * 9 // 8, real=True)
    spectrum = fft.rfft(direct, length)
    spectrum *= -1j  # the Hilbert transform, by real transforms, which take half the time
    quadrature = fft.irfft(spectrum, length, overwrite_x=True)[..., : len(x)]
    return np.asarray(np.sqrt(direct**2 + quadrature**2).T)


def remove_decay(x: ArrayLike, window: int | None = None) -> Samples:
    """Divide out the slow fall of reverberation with range.

    The level follows the median magnitude in half-overlapping windows. Unlike a running RMS, it
    is not lifted by an echo, so targets keep their height.

    Parameters
    ----------
    x : array_like, shape (samples,) or (samples, channels)
        An envelope, a waveform or complex samples, from one ping.
    window
        By default the level is one smooth curve, which leaves the texture. Given the samples in a
        window, it joins their medians, and so also removes any texture that lasts as long.

    Returns
    -------
    ndarray, shaped as `x`
        The record with a median magnitude near 1 throughout.

    Examples
    --------
    >>> import numpy as np
    >>> import seaclutter as sc
    >>> flat = sc.remove_decay(np.exp(-np.arange(1000) / 100))  # a fall of 87 dB
    >>> print(flat[100::200].round(1))
    [1. 1. 1. 1. 1.]
    """
    x = _waveform(x)
    return x / decay(x, window)


def decay(x: Samples, window: int | None = None) -> Array:
    """The level that `remove_decay` divides by."""
    from scipy import interpolate  # slow to load

    size = len(x) // _BLOCKS // 2 * 2 + 3 if window is None else window
    if not 3 <= size < len(x):
        raise ValueError(f"window must be from 3 to {len(x) - 1} samples, not {size}")
    last = len(x) - size
    starts = np.linspace(0, last, 1 + -(-last // (size // 2))).round().astype(int)
    medians = np.median(sliding_window_view(abs(x), size, axis=0)[starts], axis=-1)
    if not medians.all():
        raise ValueError("a window of the record is mostly zeros: cut the silence out")
    centres = starts + (size - 1) / 2
    times = np.arange(len(x))
    if window:
        logs = interpolate.make_interp_spline(centres, np.log(medians), k=1)(times)
    else:
        # Log time from a little before the tail suits both spreading's power law and absorption.
        cubic = polynomial.polyfit(np.log(centres / len(x) + 1 / 8), np.log(medians), 3)
        logs = polynomial.polyval(np.log(times / len(x) + 1 / 8), cubic).T
    return np.asarray(np.exp(logs))


def _waveform(x: ArrayLike, name: str = "the record") -> Samples:
    values = np.asarray(x)
    if values.dtype.kind not in "iufc" or not (values.ndim and values.size):
        raise ValueError(f"{name} must be an array of numbers, with time first")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} holds NaN or infinite values")
    return values.astype(np.result_type(values, np.float64), copy=False)
