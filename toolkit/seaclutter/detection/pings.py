"""The pings in a hydrophone's waveform, their band, and the reverberation after each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, ndimage

from ..checks import finite_range
from ..fitting.spectrum import require_rate
from ..numerics import Array, Indices, Samples
from ..points import chunks
from .sonar import Band, band_pass, decay, envelope, remove_decay, require_band

# Levels are powers, over the lowest decile of the record's.
_LOUD = 100  # a ping's least level, which even noise of the narrowest band stays under
_RISE = 25  # 14 dB: more than speckle or a patch rises above the mean of what came before it
_ALIKE = 2  # the levels of a steady sonar's pings differ by less
_CLOSEST = 5  # so many such pings seldom come within the length of one tail
_WEAKEST = 1e-5  # of the loudest level; what is weaker is another sound, such as a whistle
_FADED = 10  # below this, reverberation is mixed with much noise
_SKIRT = 30  # the band ends 15 dB below its centre
_CYCLES = 12  # of the band's lowest frequency in a frame, so that the sampling rate does not matter
_LASTING = 3  # frames, whose median drops a click
_PIECE = 2**16  # samples transformed at a time
_TOO_WEAK = "nothing stands 20 dB above the background"
_NO_RISE = "what is loud is a click, covers all frequencies, leaves no tail or never rises by 14 dB"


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
    reason
        If there is no ping, the condition that failed.
    """

    starts: Indices
    band: Band
    spans: Indices
    rate: float
    waveform: Samples = field(repr=False)
    reason: str = ""

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def tails(self) -> list[Samples]:
        """The waveform in each span, limited to the band."""
        # Filtering after the cut keeps the blast from ringing on into the tail.
        return [band_pass(self.waveform[a:b], self.band, self.rate) for a, b in self.spans]

    @cached_property
    def decays(self) -> list[Array]:
        """The smooth curve that each tail's envelope follows, in the recording's units."""
        return [decay(envelope(tail)) for tail in self.tails]

    @cached_property
    def flattened(self) -> list[Array]:
        """Each tail's envelope over its decay: amplitudes to fit or to set a level on."""
        return [remove_decay(envelope(tail)) for tail in self.tails]


def find_pings(
    x: ArrayLike, rate: float = 1.0, *, band: Band | None = None, starts: ArrayLike | None = None
) -> Pings:
    """Find a sonar's pings in a waveform, with their band and their reverberant tails.

    A ping is an arrival whose level in the band stands 14 dB above what came just before it. In
    the tail of a louder ping it must also bring a tail of its own, which an echo does not. Clicks,
    drift and steady tones are not pings. The record is read in pieces, and tails are cut on first
    use.

    Parameters
    ----------
    x : array_like, shape (samples,)
        One channel of a real waveform.
    rate
        The sampling rate in hertz. By default the band is in cycles per sample.
    band
        The sonar's (low, high). By default, that of the sound that stands out most.
    starts : array_like of int, optional
        The sample at which each ping arrives, if that is known.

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
    if len(x):
        finite_range(x)
    if starts is not None and (
        min(np.diff(np.r_[-1, starts, len(x)])) < 1 or np.mod(starts, 1).any()
    ):
        raise ValueError(f"starts must be rising whole sample numbers, below {len(x)}")
    none = partial(Pings, np.empty(0, int), (np.nan, np.nan), np.empty((0, 2), int), rate, x)
    band = _band(x, rate) if band is None else require_band(band, 0, rate)
    if band is None:
        return none("no frequency ever rises above its own background")
    low, high = band
    # A frame must also be long enough to tell a narrow band from its neighbours.
    frame = fft.next_fast_len(int(rate / min(max(low, high / 8) / _CYCLES, high - low)) + 1)
    inside = abs(fft.rfftfreq(frame, 0.5 / rate) - low - high) <= high - low
    power = np.hstack([part @ inside for part in _spectra(x, frame)])
    power = np.fmax(power / np.quantile(power[power > 0] if power.any() else 1, 0.1), 1)
    if starts is None:
        starts = _starts(x, frame, ndimage.median_filter(power, _LASTING), band, rate)
    rows = []
    for start, following in pairwise(np.append(starts, len(x)).astype(int)):
        first = start // frame
        own = power[first : following // frame]
        # The blast ends a frame after it is last within 6 dB of its peak.
        blast = max(np.flatnonzero(own > own.max(initial=2 * _LOUD) / 4), default=0) + 2
        if blast < len(own):  # else there is no room for a tail
            # The tail ends where the level is mostly faded, so that a brief dip does not end it.
            end = min(blast + np.sign(own[blast:] - _FADED).cumsum().argmax() + _LASTING, len(own))
            rows.append([start, (first + blast) * frame, (first + end) * frame])
    if not rows:
        failed = _TOO_WEAK if power.max() < _LOUD else _NO_RISE
        return none(f"in the band from {low:.5g} to {high:.5g}, {failed}")
    found = np.array(rows)
    return Pings(found[:, 0], band, found[:, 1:], rate, x)


def _spectra(x: Samples, frame: int, every: int = 1) -> Iterator[Samples]:
    """The power spectra of consecutive frames, a piece of the record at a time."""
    whole = x[: len(x) // frame * frame] if len(x) > frame else np.zeros(frame)
    frames = whole.reshape(-1, frame)[::every]
    for part in chunks(len(frames), _PIECE // frame + 1):
        yield abs(fft.rfft(frames[part] * np.hanning(frame).astype("f4"))) ** 2


def _band(x: Samples, rate: float, frame: int = 256) -> Band | None:
    """The band that most exceeds its own background at some time."""
    highest = np.max([part.max(axis=0) for part in _spectra(x, frame)], axis=0)
    # Pings and their tails scarcely lift the lowest decile, and noise stays under 200 times it.
    background = np.quantile(np.vstack([*_spectra(x, frame, len(x) // _PIECE + 1)]), 0.1, axis=0)
    excess = highest - 200 * background
    excess[:2] = excess[-1] = 0  # an offset or drift, and half the rate
    if excess.max() <= 0:
        return None
    # The plain ratio would choose a skirt, where the background is least.
    centre = (excess / np.sqrt(background + 1e-12 * excess.max())).argmax()
    if centre < 8:  # too few cycles in a frame to tell the band
        return _band(x, rate, 4 * frame)
    strong = excess > excess[centre] / _SKIRT
    # The filter closes the gaps that a quick sweep leaves between one frame and the next.
    runs, _ = ndimage.label(ndimage.maximum_filter1d(strong, centre // 3))
    bins = np.flatnonzero(strong & (runs == runs[centre])).tolist()
    return (bins[0] - 0.5) / frame * rate, min((bins[-1] + 0.5) / frame, 0.5) * rate


def _starts(x: Samples, frame: int, level: Array, band: Band, rate: float) -> list[np.intp]:
    """The sample at which each ping arrives."""
    # A first look shows for how many frames a tail stays above the background.
    unfaded = np.cumsum(level > _FADED)[[*_arrivals(level, 0), -1]]
    starts = []
    for k in _arrivals(level, np.diff(unfaded).max(initial=0)):
        first = max(k - 2, 0) * frame
        near = x[first : (k + 2) * frame]
        spectrum = next(_spectra(near, frame)).sum(axis=0)[2:]
        if spectrum.max() > _LOUD * np.quantile(spectrum, 0.1):  # a knock fills every bin
            # The start is the sample at which the power steps up.
            step = envelope(near, band, rate) ** 2
            starts.append(first + np.cumsum(step - step.mean() / 3).argmin())
    return starts


def _arrivals(level: Array, tail: int) -> list[int]:
    """The frames in which the level begins a new decay, where a `tail` lasts so many frames."""
    sums = np.r_[0, level.cumsum(dtype=float)]
    peak = level.max()  # of the last ping; the record may begin in the tail of one as loud as any
    least = max(_LOUD, _WEAKEST * peak)
    rising = (level > least) & (np.diff(level, prepend=0) > 0)
    arrivals = []
    last = 0
    for k in np.flatnonzero(rising).tolist():
        weaker = _ALIKE * level[k] < peak
        # "Just before" is a third of the time since the last ping. What may be a patch of that
        # ping's tail is held against a third of the whole tail, which no lull in the texture fills.
        span = max(k - last, tail if weaker else tail // _CLOSEST) // 3 + 1
        since = max(k - span, last)
        before = (sums[k] - sums[since]) / (k - since) if k else peak / _RISE**2
        if level[k] > _RISE * before and peak > _FADED * before:
            # After an echo or a patch the level goes on falling, unless it has faded already.
            after = np.median(level[k : k + span // 3 + _LASTING])
            if not weaker or after > before - least / _FADED:
                arrivals.append(k)
                last = k
                peak = 0
        peak = max(peak, level[k])
    return arrivals if last else []  # a record that only decays is a tail already
