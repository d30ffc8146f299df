"""Compound clutter as a radar records it: correlated, in noise, or averaged over looks."""

from collections.abc import Callable

import numpy as np
from scipy import fft
from scipy.special import gammaincc, gammainccinv, ndtr

from ..law import Law, Rng
from ..numerics import Array, Complex, Samples
from ..speckle import white_speckle

_NARROWEST = 1e-6  # Doppler width; its padding is a million pulses
_MANY = 20_000  # samples, from which a spline through the texture's quantiles repays its cost
_ROUGHEST = 1e-5  # fourth difference of ln texture, for an error under 1e-6; steps exceed it


def simulate_clutter(
    law: Law,
    size: int | tuple[int, ...],
    rng: Rng = None,
    *,
    texture_time: float = 0.0,
    texture_cells: float = 0.0,
    doppler: float = 0.0,
    doppler_width: float | None = None,
) -> Samples:
    """Draw complex clutter, the root of a texture times Gaussian speckle.

    The amplitude follows `law` whatever the correlation. By default samples are independent.

    Parameters
    ----------
    law
        A compound law: Pareto, K, inverse-Gaussian, Rayleigh, a Rayleigh mixture, or Pareto or K
        plus noise, whose noise stays white. Array parameters broadcast against the range cells.
    size, rng
        The number of pulses, or (pulses, cells); and a seed or a generator.
    texture_time, texture_cells
        The texture is a transformed Gaussian first-order autoregression. These are the lags, in
        pulses and in range cells, at which that autoregression's correlation falls to 1/e.
    doppler, doppler_width
        Centre and standard deviation of the speckle's Gaussian spectrum, in cycles per pulse
        (hertz over the pulse rate). With no width the speckle is white.

    Returns
    -------
    ndarray, shape `size`
        I + jQ, time first. Averaging leaves no phase, so for a law with several `looks` it is
        the real amplitude: the root of the mean intensity of looks that share one texture.

    Examples
    --------
    >>> import seaclutter as sc
    >>> sc.simulate_clutter(sc.Pareto(2.5, 0.3), (1000, 4), rng=0, texture_time=100).shape
    (1000, 4)
    """
    shape = tuple(map(int, np.atleast_1d(size)))
    if not hasattr(law, "texture_isf"):
        raise ValueError(f"{type(law).__name__} is not a compound law, so it has no texture")
    if min(shape) < 1:
        raise ValueError(f"size must be positive, not {size}")
    if not (texture_time >= 0 and texture_cells >= 0):
        raise ValueError("texture_time and texture_cells must be zero or positive")
    if texture_cells and len(shape) < 2:
        raise ValueError("texture_cells needs range cells: give size as (pulses, cells)")
    if doppler_width is None and doppler:
        raise ValueError("white speckle has no Doppler centre: give doppler_width too")
    if doppler_width is not None and not (_NARROWEST <= doppler_width <= 1 and abs(doppler) <= 1):
        raise ValueError(
            "doppler (-1 to 1) and doppler_width (1e-6 to 1) are in cycles per pulse: "
            "divide hertz by the pulse rate"
        )

    rng = np.random.default_rng(rng)
    driver = rng.standard_normal(shape)
    for axis, lag in enumerate((texture_time, texture_cells)):
        if lag:
            driver = _autoregression(driver, lag, axis)
    power = _texture(law.texture_isf, driver)
    if power.shape != shape:
        raise ValueError(f"size {size} does not match the shape of the law's parameters")

    looks = getattr(law, "looks", 1.0)
    if doppler_width is None:
        if np.all(looks == 1):
            return np.sqrt(power) * white_speckle(shape, rng)
        return np.sqrt(power * rng.gamma(looks, 1 / looks, shape))

    def look() -> Complex:
        noise = getattr(law, "noise", 0.0)
        speckle = _shaped_speckle(shape, doppler, doppler_width, rng)
        clutter = np.sqrt(np.maximum(power - noise, 0)) * speckle
        return clutter + np.sqrt(noise) * white_speckle(shape, rng) if np.any(noise) else clutter

    if np.all(looks == 1):
        return look()
    # Whole looks add up to a gamma variable. A fraction of one is reached by matching quantiles.
    whole = np.ceil(looks)
    speckle = sum(np.where(i < whole, abs(look()) ** 2, 0) for i in range(int(np.max(whole))))
    speckle = speckle / np.maximum(power, np.finfo(float).tiny)
    if np.any(whole != looks):
        speckle = gammainccinv(looks, gammaincc(whole, speckle))
    return np.sqrt(power * speckle / looks)


@np.errstate(divide="ignore", invalid="ignore")
def _texture(isf: Callable[[Array | float], Array], driver: Array) -> Array:
    """The local mean power at each normal score. Quantiles are slow, so many are interpolated."""
    if driver.size > _MANY and np.ndim(isf(0.5)) == 0:
        from scipy.interpolate import CubicSpline

        scores = np.linspace(driver.min() - 0.1, driver.max() + 0.1, 1001)
        logs = np.log(isf(ndtr(-scores)))
        if abs(np.diff(logs, 4)).max() < _ROUGHEST:
            return np.exp(CubicSpline(scores, logs)(driver))
    return isf(ndtr(-driver))


def _autoregression(white: Array, lag: float, axis: int) -> Array:
    """Correlate unit normals along an axis, stationary from the first sample on."""
    from scipy.signal import lfilter  # slow to load, and independent samples do without it

    rho = np.exp(-1 / lag)
    gain = np.sqrt(1 - rho**2)
    return np.asarray(
        lfilter([gain], [1, -rho], white, axis, (1 - gain) * white.take([0], axis))[0]
    )


def _shaped_speckle(
    shape: tuple[int, ...], centre: float, width: float, rng: np.random.Generator
) -> Complex:
    """Draw speckle of mean power 1 with a Gaussian spectrum along the first axis."""
    # The correlation has died by lag 1/width. That much padding keeps the two ends unrelated.
    memory = int(np.ceil(1 / width))
    length = fft.next_fast_len(max(shape[0], memory) + memory)
    lags = fft.fftfreq(length, 1 / length)
    correlation = np.exp(-2 * (np.pi * width * lags) ** 2 + 2j * np.pi * centre * lags)
    gain = np.sqrt(np.maximum(fft.fft(correlation).real, 0))
    spectrum = white_speckle((*shape[:0:-1], length), rng) * gain
    return fft.ifft(spectrum, norm="ortho").T[: shape[0]]
