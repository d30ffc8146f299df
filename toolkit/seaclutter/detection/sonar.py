"""From a hydrophone's waveform to amplitudes that the clutter fits and detectors can take."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import fft


def matched_filter(x: ArrayLike, replica: ArrayLike) -> NDArray[np.inexact]:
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

    x, replica = _waveform(x, "the record"), _waveform(replica, "the replica")
    energy = np.vdot(replica, replica).real
    if replica.ndim != 1 or len(replica) > len(x) or energy == 0:
        raise ValueError("the replica must be one non-zero pulse, no longer than the record")
    kernel = np.expand_dims(replica[::-1].conj() / energy, tuple(range(1, x.ndim)))
    return np.asarray(signal.oaconvolve(x, kernel, mode="valid", axes=0))


def band_pass(x: ArrayLike, band: tuple[float, float], rate: float = 1.0) -> NDArray[np.inexact]:
    """Keep one band of a record, with no delay; the arguments are those of `envelope`."""
    x = _waveform(x, "the record")
    least = -rate / 2 if np.iscomplexobj(x) else 0
    if np.shape(band) != (2,) or not least <= band[0] < band[1] <= rate / 2:
        raise ValueError(
            f"band must be (low, high) from {least:g} to {rate / 2:g}, not {band}; "
            "for hertz, give the rate too"
        )
    width, centre = (band[1] - band[0]) / rate, (band[0] + band[1]) / (2 * rate)
    # A Blackman window: 74 dB down beyond edges that are a quarter of the band wide.
    reach = min(int(12 / width), len(x) - 1)
    lags = np.arange(-reach, reach + 1)
    taps = width * np.sinc(width * lags) * np.blackman(len(lags))
    taps = taps * np.exp(2j * np.pi * centre * lags)
    taps = taps if np.iscomplexobj(x) else 2 * taps.real
    # Mirrored ends continue a drift, where zeros would turn it into a step in every band.
    padded = np.pad(
        x - x.mean(axis=0) * (least == 0),
        [(reach, reach)] + [(0, 0)] * (x.ndim - 1),
        mode="reflect",
    )
    return np.asarray(matched_filter(padded, taps) * np.vdot(taps, taps).real)


def envelope(
    x: ArrayLike, band: tuple[float, float] | None = None, rate: float = 1.0
) -> NDArray[np.float64]:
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
    x = _waveform(x, "the record") if band is None else band_pass(x, band, rate)
    if np.iscomplexobj(x):
        return np.asarray(np.abs(x), dtype=np.float64)
    # A record often starts 60 dB louder than it ends. The taper keeps that start out of the mean,
    # and the padding keeps it from wrapping round on to the end.
    rising, length = np.arange(1.0, len(x) + 1), fft.next_fast_len(len(x) * 9 // 8, real=True)
    taper = rising * rising[::-1]
    direct = x.T - (x.T @ taper / taper.sum())[..., None]
    spectrum = fft.rfft(direct, length)
    spectrum *= -1j  # the Hilbert transform, by real transforms, which take half the time
    quadrature = fft.irfft(spectrum, length, overwrite_x=True)[..., : len(x)]
    return np.asarray(np.sqrt(direct**2 + quadrature**2).T)


def remove_decay(x: ArrayLike, window: int) -> NDArray[np.inexact]:
    """Divide out the slow fall of reverberation with range.

    The level is the median magnitude in half-overlapping windows, joined by straight lines in
    decibels. Unlike a running RMS, it is not lifted by an echo, so targets keep their height.

    Parameters
    ----------
    x : array_like, shape (samples,) or (samples, channels)
        An envelope, a waveform or complex samples.
    window
        Samples in a window: many resolution cells, yet short against the decay.

    Returns
    -------
    ndarray, shaped as `x`
        The record with a local median magnitude of 1.

    Examples
    --------
    >>> import numpy as np
    >>> import seaclutter as sc
    >>> flat = sc.remove_decay(np.exp(-np.arange(1000) / 100), window=101)
    >>> bool(np.allclose(flat, 1))
    True
    """
    from scipy import interpolate  # slow to load

    x = _waveform(x, "the record")
    if not 3 <= window < len(x):
        raise ValueError(f"window must be from 3 to {len(x) - 1} samples, not {window}")
    last = len(x) - window
    starts = np.linspace(0, last, 1 + -(-last // (window // 2))).round().astype(int)
    medians = np.median(sliding_window_view(np.abs(x), window, axis=0)[starts], axis=-1)
    if not medians.all():
        first = starts[np.nonzero(medians == 0)[0][0]]
        raise ValueError(f"the window from sample {first} is mostly zeros: cut the silence out")
    level = interpolate.make_interp_spline(starts + (window - 1) / 2, np.log(medians), k=1)
    return np.asarray(x * np.exp(-level(np.arange(len(x)))))


def _waveform(x: ArrayLike, name: str) -> NDArray[np.inexact]:
    values = np.asarray(x)
    if values.dtype.kind not in "iufc" or values.ndim == 0 or values.size == 0:
        raise ValueError(f"{name} must be an array of numbers, with time first")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} holds NaN or infinite values")
    return values.astype(np.result_type(values, np.float64), copy=False)
