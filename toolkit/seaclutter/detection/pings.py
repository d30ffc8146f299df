"""The pings in a hydrophone's waveform, their band, and the reverberation after each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft, ndimage

from ..checks import finite_range
from ..fitting.samples import pieces
from ..fitting.spectrum import require_rate
from ..numerics import Array, Samples
from .sonar import band_pass, envelope, remove_decay

FRAME = 256  # samples in each short-time spectrum
_LOUD = 100  # a ping's power over the background's, in its band
_LASTING = 9  # frames; a ping and its tail last longer, and a click does not
_NEARBY = 4096  # frames in which a much weaker arrival counts as an echo, not as a ping


@dataclass(frozen=True, eq=False)
class Pings:
    """What `find_pings` found; `len` gives the number of pings.

    Attributes
    ----------
    starts
        The sample at which each ping arrives.
    band
        (low, high) in hertz; NaN if there is no ping.
    spans : ndarray, shape (pings, 2)
        Each tail's first sample and its end: from the end of the direct blast until the level is
        back at the background, or the next ping arrives.
    rate, waveform
        As given.
    """

    starts: NDArray[np.intp]
    band: tuple[float, float]
    spans: NDArray[np.intp]
    rate: float
    waveform: Samples = field(repr=False)

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def tails(self) -> list[Samples]:
        """The waveform in each span, limited to the band."""
        return [self._tail(*span) for span in self.spans]

    @cached_property
    def flattened(self) -> list[Array]:
        """Each tail's envelope with its decay removed: amplitudes to fit or to set a level on."""
        window = round(32 * self.rate / (self.band[1] - self.band[0])) if len(self) else 0
        envelopes = (envelope(self._tail(*span)) for span in self.spans)
        return [remove_decay(x, min(window, len(x) // 2)).astype(float) for x in envelopes]

    def _tail(self, start: int, stop: int) -> Samples:
        # Filtering after the cut keeps the blast from ringing on into the tail.
        return band_pass(self.waveform[start:stop], self.band, self.rate)


def find_pings(x: ArrayLike, rate: float = 1.0) -> Pings:
    """Find a sonar's pings in a waveform, with their band and their reverberant tails.

    A ping rises 20 dB above the background in a band of about an octave or less, and rings on for
    over 2,000 samples. So clicks, drift and steady tones are not pings. Of several sonars, the one
    that stands out most is taken. The record is read in pieces, and tails are cut on first use.

    Parameters
    ----------
    x : array_like, shape (samples,)
        One channel of a real waveform.
    rate
        The sampling rate in hertz. By default the band is in cycles per sample.

    Examples
    --------
    >>> import numpy as np
    >>> import seaclutter as sc
    >>> t = np.arange(48_000) / 48_000
    >>> ping = np.sin(2 * np.pi * 12_000 * t) * np.exp(-20 * t)
    >>> x = np.r_[0 * t, ping, ping] + np.random.default_rng(0).normal(0, 0.001, 144_000)
    >>> pings = sc.find_pings(x, 48_000)
    >>> print((pings.starts / 48_000).round(3), np.mean(pings.band).round(-2))
    [1. 2.] 12000.0
    """
    x = np.asarray(x)
    if x.dtype.kind not in "iuf" or x.ndim != 1:
        raise ValueError("pings are sought in one channel of a real waveform")
    require_rate(rate)
    taper = _taper(x)
    bins, background = _band(x, taper)
    frames = np.empty((0, 3), np.intp)
    if bins.stop:
        level = np.hstack([part[:, bins].sum(axis=1, dtype=float) for part in _spectra(x, taper)])
        floor = np.quantile(ndimage.uniform_filter1d(level, _LASTING)[level > 0], 0.1)
        blasts = [one for one in _blasts(level, floor) if _rings(x, taper, one, bins, background)]
        frames = _with_tails(blasts, level, floor)
    if not len(frames):
        return Pings(frames[:, 0], (np.nan, np.nan), frames[:, 1:], rate, x)
    band = (bins.start - 0.5) * rate / FRAME, (bins.stop - 0.5) * rate / FRAME
    starts = np.array([_onset(x, frame) for frame in frames[:, 0]])
    return Pings(starts, band, frames[:, 1:] * FRAME, rate, x)


def _taper(x: Samples) -> Samples:
    """Hann's window, scaled so that the spectra fit float32, which is fast."""
    peak = np.abs([(float(piece.min()), float(piece.max())) for piece in pieces(x)]).max(initial=0)
    if not np.isfinite(peak):
        finite_range(x)
    window: Samples = np.hanning(FRAME + 1)[:-1] / (peak or 1)
    return window.astype(np.result_type(x, np.float32))


def _spectra(x: Samples, taper: Samples) -> Iterator[Samples]:
    """The power spectra of consecutive frames, a few thousand at a time."""
    for piece in pieces(x):
        frames = piece[: len(piece) // FRAME * FRAME].reshape(-1, FRAME) * taper
        yield np.abs(fft.rfft(frames.astype(np.float32, copy=False))) ** 2


def _band(x: Samples, taper: Samples) -> tuple[slice, Array]:
    """The bins of the greatest lasting rise, if they form a band, and the background's spectrum."""
    held, probes = np.zeros(FRAME // 2 + 1), []
    if len(x) < 4 * _LASTING * FRAME:
        return slice(0), held
    for spectra in _spectra(x, taper):
        lasting = spectra[: len(spectra) // 4 * 4].reshape(-1, 4, len(held)).min(axis=1)
        held = np.maximum(held, lasting.max(axis=0, initial=0))
        probes.append(spectra[:: len(x) // (1024 * FRAME) + 1].copy())
    probe = np.concatenate(probes)
    live = probe[probe.any(axis=1)] if probe.any() else probe
    # Noise's mean is 3.5 times its lower quartile, which pings and their tails scarcely lift.
    background = 3.5 * np.quantile(live, 0.25, axis=0) + 1e-12 * held.max()
    excess = np.maximum(held - 10 * background, 0)
    excess[:3] = excess[-1] = 0  # an offset or drift, and the Nyquist frequency
    if not excess.any():
        return slice(0), background
    edge = int((excess / background).argmax())  # may lie on a skirt, where the background is least
    centre = edge // 2 + int(excess[edge // 2 : 2 * edge].argmax())
    excess[: centre // 3] = excess[2 * centre :] = 0
    low, high = excess.cumsum().searchsorted(np.array([0.01, 0.99]) * excess.sum()).tolist()
    is_band = low > 3 and high < 2.5 * low
    return slice(low, high + 1) if is_band else slice(0), background


def _blasts(level: Array, floor: float) -> Iterator[slice]:
    """The frames of each loud arrival, from its rise until it stays 6 dB below its peak."""
    loudest = ndimage.maximum_filter1d(level, _NEARBY)
    # The level must fall well away before it counts again, or a ragged tail would be many pings.
    around = ndimage.maximum_filter1d(level, 2 * _LASTING + 1)
    groups = ndimage.label(around > np.maximum(_LOUD * floor / 4, loudest / 100))[0]
    for (group,) in ndimage.find_objects(groups):
        own, peak = level[group], level[group].max()
        if peak > max(_LOUD * floor, loudest[group].max() / 10):
            first, last = (own > peak / 30).argmax(), np.flatnonzero(own > peak / 4)[-1]
            yield slice(group.start + first, group.start + last + 2)


def _rings(x: Samples, taper: Samples, blast: slice, bins: slice, background: Array) -> bool:
    """Whether an arrival keeps its band 10 dB above both the background and the nearby bins."""
    frames = next(_spectra(x[blast.start * FRAME : (blast.stop + _LASTING) * FRAME], taper))
    nearby = np.r_[bins.start // 2 : bins.start, bins.stop : min(2 * bins.stop, len(background))]
    rises = frames / background
    # Where pings follow closely, the background has their own spectrum, and all bins rise alike.
    narrow = [
        v[:, bins].mean(axis=1) > 10 * np.median(v[:, nearby], axis=1) for v in (rises, frames)
    ]
    stands_out = np.any(narrow, axis=0) & (rises[:, bins].mean(axis=1) > 10)
    return bool(stands_out.sum() >= max(_LASTING - 1, (len(frames) - _LASTING) / 2))


def _with_tails(blasts: list[slice], level: Array, floor: float) -> NDArray[np.intp]:
    """Each ping's first frame, and its tail's first and end. A ping needs room for a tail."""
    if len(blasts) == 1 and blasts[0].start == 0:  # nothing arrived: the record is a tail already
        blasts = []
    faded = ndimage.median_filter(level, 8 * _LASTING + 1) < 2 * floor
    rows, ends = [], [blast.start - 2 for blast in blasts[1:]] + [len(level)]
    for blast, end in zip(blasts, ends, strict=False):
        if (least := blast.stop + _LASTING) <= end:
            further = np.append(faded[least:end], True).argmax()
            rows.append((blast.start, blast.stop, least + further))
    return np.array(rows, np.intp).reshape(-1, 3)


def _onset(x: Samples, frame: int) -> int:
    """The sample near `frame` at which the power steps up, by the likelihood of two variances."""
    start = max(frame - 2, 0) * FRAME
    steps = np.diff(x[start : (frame + 2) * FRAME].astype(float))
    power = (steps / abs(steps).max()) ** 2 + 1e-12
    before, count = power.cumsum()[:-1], np.arange(1, len(power))
    after = power[::-1].cumsum()[-2::-1]
    cost = count * np.log(before / count) + count[::-1] * np.log(after / count[::-1])
    best = int(cost.argmin())
    steps_up = after[best] / count[-1 - best] > 10 * before[best] / count[best]
    return start + best + 2 if steps_up else frame * FRAME
