"""Sonar reverberation from point scatterers (Sun et al. 2023, Eqs. 1 to 3).

One omnidirectional sonar in water of constant depth and sound speed; single scattering, with no
multipath, Doppler or dependence on grazing angle.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy  # which loads its slow `signal` only when that is used

from ..checks import require_count
from ..law import POSITIVE, Rng, within
from ..numerics import Array, Complex
from ..speckle import white_speckle

SOUND_SPEED = 1500.0  # m/s
_MOST_SAMPLES = 50_000_000  # 800 MB for each part
_DENSEST = 1e6  # scatterers in a metre; far fewer already give Rayleigh's law
_LOUDEST = 300  # dB; a level above it is a mistake of units
_NEAREST = 1.0  # m; the reference range, inside which spherical spreading has no meaning


@dataclass(frozen=True)
class Pulse:
    """A rectangular pulse whose frequency runs linearly from `start` to `stop`.

    `duration` is in seconds. The frequencies are in hertz, between 0 and half the sampling `rate`.

    Examples
    --------
    >>> import seaclutter as sc
    >>> sc.Pulse.lfm(2e-3, (60e3, 100e3), rate=250e3).samples.shape
    (500,)
    >>> sc.Pulse.cw(10e-3, 4e3, rate=25e3).centre
    4000.0
    """

    duration: float
    start: float
    stop: float
    rate: float

    def __post_init__(self) -> None:
        within(self.rate, "the rate must be positive and finite", POSITIVE)
        rule = f"the pulse must last 1 to {_MOST_SAMPLES:,} samples"
        within(self.duration * self.rate, rule, 1, _MOST_SAMPLES)
        if not all(0 < frequency < self.rate / 2 for frequency in (self.start, self.stop)):
            raise ValueError(
                f"the pulse's frequencies ({self.start:g} to {self.stop:g} Hz) must lie "
                f"between 0 and half the rate ({self.rate / 2:g} Hz)"
            )

    @classmethod
    def lfm(cls, duration: float, band: tuple[float, float], rate: float) -> "Pulse":
        """A linear sweep from ``band[0]`` to ``band[1]`` hertz, up or down."""
        return cls(duration, *band, rate)

    @classmethod
    def cw(cls, duration: float, frequency: float, rate: float) -> "Pulse":
        """A tone of one frequency."""
        return cls(duration, frequency, frequency, rate)

    @property
    def centre(self) -> float:
        """The centre frequency in hertz."""
        return (self.start + self.stop) / 2

    @property
    def samples(self) -> Complex:
        """The analytic signal, of unit amplitude; its real part is what is sent."""
        t = np.arange(round(self.duration * self.rate)) / self.rate
        sweep = (self.stop - self.start) / self.duration
        return np.exp(2j * np.pi * (self.start + sweep * t / 2) * t)


@dataclass(frozen=True, eq=False)
class Reverberation:
    """Simulated echoes. Pressures are analytic signals, relative to the pulse at 1 m.

    `time` (samples,) is in seconds since the pulse began. The parts are complex, (samples,) or
    (samples, pings); `seabed` is the same in every ping, and the others are drawn anew.
    `diffuse_power` (samples,) is their expected squared amplitude without the seabed: 2σ² in Eq. 3.
    """

    time: Array
    surface: Complex
    volume: Complex
    seabed: Complex
    noise: Complex
    diffuse_power: Array

    @property
    def pressure(self) -> Complex:
        """The sum of the parts, p(t) of Eq. 1."""
        return self.surface + self.volume + self.seabed + self.noise

    @property
    def waveform(self) -> Array:
        """What a hydrophone records: the real part (Eq. 2)."""
        return self.pressure.real

    @property
    def envelope(self) -> Array:
        """The amplitude: over pings, Rice at each delay (Eq. 3), or Rayleigh with no seabed."""
        return np.abs(self.pressure)


def thorp_absorption(frequency: float) -> float:
    """Absorption in sea water by Thorp's formula, in dB/km, at a frequency in hertz."""
    f2 = (frequency / 1e3) ** 2
    return 0.11 * f2 / (1 + f2) + 44 * f2 / (4100 + f2) + 2.75e-4 * f2 + 0.003


def simulate_reverberation(
    pulse: Pulse,
    window: tuple[float, float],
    rng: Rng = None,
    *,
    pings: int | None = None,
    water_depth: float = 20.0,
    sonar_depth: float = 10.0,
    surface: float | None = -40.0,
    volume: float | None = -60.0,
    seabed: float | None = -35.0,
    noise: float | None = None,
    absorption: float | None = None,
    scatterers: float = 10.0,
) -> Reverberation:
    """Sum the echoes of a Poisson field of point scatterers (Eq. 1).

    Parameters
    ----------
    pulse : Pulse
        What is sent. Its rate is the rate of the result.
    window : (float, float)
        When listening starts and stops, in seconds after the pulse began.
    pings : int, optional
        Repeat the experiment over the same seabed, one column a ping.
    water_depth, sonar_depth : float
        Metres.
    surface, volume, seabed : float or None
        Scattering strengths in dB, per square or cubic metre. None leaves the part out.
    noise : float or None
        The power of white noise, in dB relative to the pulse at 1 m.
    absorption : float, optional
        dB/km. By default, Thorp's value at the pulse's centre frequency.
    scatterers : float
        Their mean number per square or cubic metre. It leaves the mean power unchanged; when few
        lie within one pulse length, the envelope is spikier than Rayleigh.

    Examples
    --------
    >>> import seaclutter as sc
    >>> pulse = sc.Pulse.lfm(2e-3, (60e3, 100e3), rate=250e3)
    >>> echo = sc.simulate_reverberation(pulse, (0.05, 0.25), rng=0)
    >>> echo.waveform.shape
    (50000,)
    >>> bool(echo.envelope[:1000].mean() > 10 * echo.envelope[-1000:].mean())
    True
    """
    if not 0 <= window[0] <= window[1] - 1 / pulse.rate < math.inf:
        raise ValueError(f"the window must start at 0 s or later and hold a sample, not {window}")
    if not 0 <= sonar_depth <= water_depth < math.inf:
        raise ValueError(f"a sonar at {sonar_depth} m is not in water {water_depth} m deep")
    columns = 1 if pings is None else pings
    require_count("pings", columns)
    within(scatterers, "scatterers must be above 0 and at most 1e6", POSITIVE, _DENSEST)
    absorption = thorp_absorption(pulse.centre) if absorption is None else absorption
    within(absorption, "absorption must be zero or more dB/km", 0)
    levels = {"surface": surface, "volume": volume, "seabed": seabed, "noise": noise}
    for name, level in levels.items():
        if level is not None and not level < _LOUDEST:
            raise ValueError(f"{name} must be a level below {_LOUDEST} dB or None, not {level}")
    power = {name: 0 if level is None else 10 ** (level / 10) for name, level in levels.items()}
    first, stop = (round(edge * pulse.rate) for edge in window)
    signal = pulse.samples
    if (stop - first + signal.size) * columns > _MOST_SAMPLES:
        raise ValueError(f"the window and pings ask for more than {_MOST_SAMPLES:,} samples")

    # One shell of range for each sample of delay, from a pulse length before the window.
    thickness = SOUND_SPEED / (2 * pulse.rate)
    r = np.arange(first - signal.size + 1, stop) * thickness
    ring = np.where(r >= _NEAREST, 2 * np.pi * r * thickness, 0)
    height = water_depth - sonar_depth
    extent = {
        "surface": ring * (r >= sonar_depth),
        "volume": ring * (np.minimum(r, sonar_depth) + np.minimum(r, height)),
        "seabed": ring * (r >= height),
    }
    r = np.maximum(r, _NEAREST)
    round_trip = 10 ** (-2e-4 * absorption * r) / r**4  # in power; 2 ways / 10 dB / 1000 m

    random = np.random.default_rng(rng)
    shape = (stop - first, columns)

    def echoes(part: str, draws: int) -> Complex:
        if not power[part]:
            return np.zeros(shape, complex)
        # Each scatterer's amplitude and phase are complex Gaussian, so the N in a shell sum to
        # sqrt(N) times one such draw: the cost does not grow with their number.
        counts = random.poisson(scatterers * extent[part], (draws, r.size))
        strength = counts * (power[part] / scatterers * round_trip)
        shells = np.sqrt(strength) * white_speckle(counts.shape, random)
        received = scipy.signal.fftconvolve(shells, signal[None], "valid", axes=1)
        return np.broadcast_to(received.T, shape)

    parts = {part: echoes(part, 1 if part == "seabed" else columns) for part in extent}
    white = white_speckle(shape, random) if power["noise"] else np.zeros(shape, complex)
    parts["noise"] = np.sqrt(power["noise"]) * white
    diffuse = round_trip * sum(power[part] * extent[part] for part in ("surface", "volume"))
    in_pulse = scipy.signal.fftconvolve(diffuse, np.ones(signal.size), "valid")
    expected = np.maximum(in_pulse, 0) + power["noise"]
    parts = {name: part if pings else part[:, 0] for name, part in parts.items()}
    return Reverberation(np.arange(first, stop) / pulse.rate, **parts, diffuse_power=expected)
