"""The Doppler, texture time and noise of a record: what the simulator needs to make its twin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, special

from ..checks import SampleError, finite_range
from ..fitting.samples import time_last
from ..fitting.spectrum import FEWEST, noise_floor, require_rate
from ..numerics import Samples


@dataclass(frozen=True)
class Sea:
    """What `characterise` measured. Fields but `rate` are arrays for 2-D input.

    Attributes
    ----------
    doppler, doppler_width
        The centre and standard deviation of the speckle's spectrum, in hertz. White speckle has
        a centre of 0 and an infinite width.
    texture_time
        The seconds in which the texture's correlation falls to 1/e; 0 if the samples show no
        texture that outlasts the speckle.
    noise
        The intensity of white noise; NaN if the spectrum has no floor.
    status
        "ok", or why a column could not be measured.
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
        """The keywords of `simulate_clutter` for a twin of one record."""
        if np.ndim(self.doppler):
            raise ValueError("a twin is of one record: characterise a single column")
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
    >>> twin = sc.simulate_clutter(sc.fit_clutter(c, "k").model, len(c), **sea.settings)
    """
    samples = time_last(c, axis)
    if samples.dtype.kind != "c":
        raise ValueError("Doppler needs complex I/Q samples, and these are real")
    require_rate(rate)
    rows, errors = [], []
    for column in np.atleast_2d(samples):
        try:
            rows.append((*_measure(column, rate), "ok"))
        except SampleError as error:
            errors.append(error)
            rows.append((np.nan, np.nan, np.nan, np.nan, error.status))
    if len(errors) == len(rows):
        raise errors[0]
    fields: Any = rows[0] if samples.ndim == 1 else map(np.array, zip(*rows, strict=True))
    return Sea(*fields, rate=rate)  # type: ignore[misc]


def _measure(c: Samples, rate: float) -> tuple[float, float, float, float]:
    finite_range(abs(c))
    c = c[c != 0].astype(complex)  # padding has no phase, and would pass for a calm spell
    if len(c) < FEWEST:
        raise SampleError(f"too few samples besides zeros: need {FEWEST}", "too-short")
    if (c == c[0]).all():
        raise SampleError("the samples are constant", "constant")
    noise = noise_floor(c)
    c -= c.mean()
    width = _doppler_width(c)
    centre = np.angle(np.vdot(c[:-1], c[1:])) / (2 * np.pi) if width < np.inf else 0.0
    time = _texture_time(c, float(centre), width)
    return float(centre * rate), width * rate, time / rate, np.nan if noise is None else noise


def _doppler_width(c: Samples) -> float:
    """The σ of a Gaussian spectrum, whose correlation is exp(-2π²σ²k²) at lag k."""
    # The phase alone is free of the texture. Its correlation is a known function of the speckle's.
    grid = np.sin(np.linspace(0, np.pi / 2, 200))
    of_phase = np.pi / 4 * grid * special.hyp2f1(0.5, 0.5, 2, grid**2)
    rho = np.interp(abs(_correlation(np.sign(c))), of_phase, grid)
    chance = 4 / np.sqrt(len(c))
    if rho[1] < chance:
        return np.inf
    # White noise adds to lag 0 alone, so start from lag 1 wherever lag 2 can be measured.
    near = int(rho[2] > chance)
    far = near + 1 + int(np.append(rho[near + 1 :] < 0.6 * rho[near], True)[:-1].argmax())
    fall = max(np.log(rho[near] / rho[far]), 1e-12)
    return float(np.sqrt(fall / (2 * (far**2 - near**2))) / np.pi)


def _texture_time(c: Samples, centre: float, width: float) -> float:
    """The T of the exp(-k/T) that best fits the amplitudes' correlation beyond the speckle's."""
    memory = int(np.ceil(0.4 / width)) or 1
    rho = _rank_correlation(abs(c))
    if len(rho) < 4 * memory:
        return 0.0
    time, height = _exponential(rho[memory:], len(rho))
    # Bartlett's error of one lag. Errors stay alike for `memory` lags, and average out beyond.
    error = np.sqrt((2 * rho[:memory] @ rho[:memory] - 1) / len(c))
    if height < 4 * error / np.sqrt(max(time / (2 * memory), 1)):
        return 0.0
    if width < 0.05:
        # A Wiener filter drops the noise and flattens the band, for more looks at each wave.
        size = fft.next_fast_len(len(c))
        bell = np.exp(
            -np.minimum((((fft.fftfreq(size) - centre + 0.5) % 1 - 0.5) / width) ** 2, 400) / 4
        )
        rho = _rank_correlation(abs(fft.ifft(fft.fft(c, size) * bell / (bell**2 + 0.03))[: len(c)]))
    # Fit as far as the correlation's fall to 1/e, and no further: later lags add more scatter than
    # information, and a swell turns them negative.
    for _ in range(4):
        fitted = _exponential(rho[memory : 2 * memory + int(time) + 2], len(rho))[0]
        time = float(np.sqrt(time * fitted))
    return time


def _rank_correlation(x: Samples) -> Samples:
    """The autocorrelation of normal scores, which undo the texture's law however heavy its tail."""
    scores = np.empty(len(x))
    scores[x.argsort()] = special.ndtri((np.arange(len(x)) + 0.5) / len(x))
    return _correlation(scores).real


def _exponential(rho: Samples, longest: int) -> tuple[float, float]:
    """T and A of the least-squares fit of A exp(-k/T) to `rho`, with far lags taken in groups."""
    edges = np.unique(np.geomspace(1, len(rho) + 1, 100).round().astype(int)) - 1
    sums, counts = np.add.reduceat(rho, edges[:-1]), np.diff(edges)
    times = np.geomspace(0.5, longest, 1000)
    decays = np.exp(-np.minimum((edges[:-1] + (counts - 1) / 2) / times[:, None], 50))
    products, squares = decays @ sums, decays**2 @ counts
    best = np.argmax(products / np.sqrt(squares))
    return float(times[best]), float(products[best] / squares[best])


def _correlation(x: Samples) -> Samples:
    """The autocorrelation at lags from 0 to a quarter of the record."""
    lags = len(x) // 4
    products: Samples = fft.ifft(abs(fft.fft(x, fft.next_fast_len(len(x) + lags))) ** 2)[:lags]
    return products / float(products[0].real)
