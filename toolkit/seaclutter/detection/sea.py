"""The Doppler, texture time and noise of a record: what the simulator needs to imitate it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, ndimage, special

from ..checks import SampleError
from ..fitting.record import attempt, require_any
from ..fitting.samples import time_last
from ..fitting.spectrum import FEWEST, noise_floor, require_rate
from ..numerics import Samples
from .cells import iq_cells

_SURE = 5  # standard errors, since many lags are tried
_FAINTEST = 0.01  # of the amplitudes' variance: K with ν = 70, or a gain that wanders by 0.5 dB
_LAGS = 0.9  # texture times that are fitted; later lags add more scatter than information
_CENTROID = 0.426  # of exp(-k/T) over those lags, as a share of them
_FEWEST_TIMES = 30  # texture times in a record; with fewer, texture cannot be told from drift


@dataclass(frozen=True)
class Sea:
    """What `characterise` measured. Fields but `rate` are arrays for 2-D input.

    Attributes
    ----------
    doppler, doppler_width
        The centre and standard deviation of the speckle's spectrum, in hertz. White speckle has
        a centre of 0 and an infinite width. The centre's sign is as for `detect`.
    texture_time
        The seconds in which the texture's correlation falls to 1/e; 0 if the samples show no
        texture that outlasts the speckle, and NaN if the power changes too slowly to time.
    noise
        The intensity of white noise; NaN if the spectrum has no floor.
    status
        "ok"; "drifting" where `texture_time` is NaN; or why a column could not be measured.
    rate
        The pulse rate in hertz.
    """

    doppler: Any
    doppler_width: Any
    texture_time: Any
    noise: Any
    status: Any
    rate: float

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of `simulate_clutter` that imitate one record."""
        if np.ndim(self.doppler):
            raise ValueError("the settings are of one record: characterise a single column")
        width = self.doppler_width / self.rate
        return {
            "doppler": self.doppler / self.rate,
            "doppler_width": width if width < np.inf else None,
            "texture_time": self.texture_time * self.rate,
        }


def characterise(c: ArrayLike, rate: float = 1.0, *, axis: int = 0) -> Sea:
    """Measure the Doppler spectrum, texture time and noise of coherent clutter.

    Parameters
    ----------
    c : array_like of complex, shape (pulses,) or (pulses, cells)
        I/Q in time order, many texture times long. Each cell gets its own result.
    rate
        The pulse rate in hertz. By default, frequencies are in cycles per pulse, times in pulses.
    axis
        The axis of time.

    Examples
    --------
    >>> import seaclutter as sc
    >>> c = sc.simulate_clutter(
    ...     sc.K(1), 200_000, rng=0, texture_time=200, doppler=0.05, doppler_width=0.02
    ... )
    >>> sea = sc.characterise(c, rate=1000)
    >>> print(f"{sea.doppler:.0f} Hz, {sea.doppler_width:.0f} Hz, {sea.texture_time:.1f} s")
    50 Hz, 20 Hz, 0.2 s
    >>> alike = sc.simulate_clutter(sc.fit_clutter(c, "k").model, len(c), **sea.settings)
    """
    samples = time_last(c, axis)
    require_rate(rate)
    found = [attempt(_measure, column, rate) for column in np.atleast_2d(samples)]
    require_any(found)
    rows = [(*[np.nan] * 4, row.status) if isinstance(row, SampleError) else row for row in found]
    fields: Any = rows[0] if samples.ndim == 1 else map(np.array, zip(*rows, strict=True))
    return Sea(*fields, rate=rate)  # type: ignore[misc]


def _measure(c: Samples, rate: float) -> tuple[float, float, float, float, str]:
    (c,) = iq_cells(c, 0)
    live = ~np.isnan(c)
    if np.sum(live[1:] & live[:-1]) < FEWEST - 1:
        raise SampleError(f"too few samples that are not blanked: need {FEWEST}", "too-short")
    if np.ptp(c[live]) == 0:
        raise SampleError("the samples are constant", "constant")
    c = np.where(live, c - c[live].mean(), 0)
    # A blank spreads the clutter over the spectrum, so only unbroken stretches show the noise.
    noise = noise_floor(c[ndimage.grey_opening(live, (FEWEST,))])
    width = _doppler_width(c)
    centre = float(np.angle(np.vdot(c[:-1], c[1:]))) / (2 * np.pi) if width < np.inf else 0.0
    time = _texture_time(c, width)
    status = "drifting" if np.isnan(time) else "ok"
    return centre * rate, width * rate, time / rate, np.nan if noise is None else noise, status


def _doppler_width(c: Samples) -> float:
    """The σ of a Gaussian spectrum, whose correlation is exp(-2π²σ²k²) at lag k."""
    # The phase alone is free of the texture. Its correlation is a known function of the speckle's.
    grid = np.sin(np.linspace(0, np.pi / 2, 200))
    of_phase = np.pi / 4 * grid * special.hyp2f1(0.5, 0.5, 2, grid**2)
    rho = np.interp(abs(_correlation(np.sign(c))), of_phase, grid)
    chance = 4 / np.sqrt(np.count_nonzero(c))
    if rho[1] < chance:
        return np.inf
    # White noise adds to lag 0 alone, so start from lag 1 wherever lag 2 can be measured.
    near = int(rho[2] > chance)
    far = near + int(np.argmin(rho[near + 1 :] > 0.6 * rho[near]) or 1)
    fall = max(np.log(rho[near] / rho[far]), 1e-12)
    return float(np.sqrt(fall / (2 * (far**2 - near**2))) / np.pi)


def _texture_time(c: Samples, width: float) -> float:
    """The T of the amplitudes' correlation exp(-k/T), beyond the lags of the speckle's."""
    # Normal scores undo the texture's law, however heavy its tail. Their slow mean is drift.
    live = np.flatnonzero(c)
    scores = np.zeros(len(c))
    scores[live[abs(c[live]).argsort()]] = special.ndtri((np.arange(len(live)) + 0.5) / len(live))
    scores[live] -= ndimage.uniform_filter1d(scores[live], len(live) // 4)
    rho = _correlation(scores).real
    memory = int(0.4 / width) + 1
    # Bartlett's variance of one lag. Errors stay alike for `memory` lags, and average out beyond.
    variance = (2 * np.nansum(rho[:memory] ** 2) - 1) / len(live)
    rho[:memory] = np.nan
    rho[-1] = 0
    known = np.flatnonzero(~np.isnan(rho))
    rho = np.interp(range(memory, len(rho)), known, rho[known])
    sums = rho.cumsum()
    m = np.arange(len(sums)) + 1
    error = np.sqrt(variance / np.maximum(m / memory, 1))
    textured = sums / m > np.maximum(_SURE * error, _FAINTEST)
    # Find the m lags whose centroid is an exponential's. Removing the drift has lowered every lag
    # alike, which moves the centroid forward by a further m / len(c) of them.
    fallen = np.cumsum(rho * (m - 0.5)) < (_CENTROID - m / len(c)) * m * sums
    time = float(next(iter(m[textured & fallen]), 0) / _LAGS)
    return time if _FEWEST_TIMES * time < len(c) else np.nan


def _correlation(x: Samples) -> Samples:
    """The autocorrelation at lags up to a quarter of the record; NaN where blanks hide a lag."""
    size = fft.next_fast_len(len(x) * 5 // 4)
    sums, pairs = (fft.ifft(abs(fft.fft(y, size)) ** 2)[: len(x) // 4] for y in (x, x != 0))
    share = abs(pairs / pairs[0])
    return np.where(share > 0.1, sums / sums[0] / (share + 1e-30), np.nan)
