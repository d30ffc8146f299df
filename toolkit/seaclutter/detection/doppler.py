"""Coherent detection: an adaptive matched filter at each Doppler frequency."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import fft, linalg, ndimage

from ..checks import SampleError, finite_range
from ..fitting.inspection import clutter_record
from ..fitting.samples import require_share
from ..fitting.spectrum import require_rate
from ..numerics import Array, Samples
from ..points import chunks
from .calibration import TESTABLE, sampled_level
from .cells import live_cells, without_blanks

if TYPE_CHECKING:
    import pandas as pd

FEWEST_DWELLS = 10  # of clutter, to calibrate on
_ORDER = 16  # of the autoregression that describes the clutter's spectrum
_LOADING = 0.003  # a receiver's spurs lie 25 dB or more below the clutter; look no deeper
_SIDE, _GUARD = 16, 3  # neighbours and skipped frequencies on each side, at two to a Doppler bin
_AMPLE = 1000  # dwells of clutter; fewer may hold none of the sea's rarer bursts
_MOST = 1 << 16  # dwells calibrated on


@dataclass(frozen=True, eq=False)
class Dwells:
    """What `detect` found. The first three fields have shape (dwells,) or (dwells, cells).

    Attributes
    ----------
    hits
        Whether the dwell's `contrast` exceeds the `threshold`.
    doppler
        The frequency that stands out most, in hertz, whether or not it is a hit.
    contrast
        How far it stands above its neighbours, in decibels. Both are NaN in a dwell that holds
        masked or blanked pulses, which is not tested.
    threshold
        In decibels; one for each cell, if each has its own clutter.
    extrapolates
        Whether the clutter is too short to test the threshold (under 10 false alarms expected).
    pulses, rate
        As given.
    """

    hits: NDArray[np.bool_]
    doppler: Array
    contrast: Array
    threshold: Any
    extrapolates: bool
    pulses: int
    rate: float

    def table(self) -> "pd.DataFrame":
        """A row for each hit: its dwell and cell, the dwell's start in seconds, and the fields."""
        import pandas as pd

        dwell, cell = np.nonzero(self.hits.reshape(len(self.hits), -1))
        columns = {"dwell": dwell, "cell": cell, "time": dwell * self.pulses / self.rate}
        return pd.DataFrame(
            columns | {"doppler": self.doppler[self.hits], "contrast": self.contrast[self.hits]}
        )


class Detector(NamedTuple):
    """The clutter's offset and inverse covariance R⁻¹, and pᴴR⁻¹p for each Doppler vector p."""

    offset: np.complex128
    inverse: Samples
    gains: Samples

    def scan(self, dwells: Samples, index: NDArray[np.intp]) -> Array:
        """The contrast, and the cycles per pulse, of what stands out most in `dwells[index]`."""
        parts = chunks(len(index), (1 << 15) // len(self.inverse))
        return np.hstack([self._best(dwells[index[part]] - self.offset) for part in parts])

    def _best(self, x: Samples) -> Array:
        pulses, size, rows = x.shape[1], len(self.gains), np.arange(len(x))[:, None]
        side = _side(pulses)
        # Single precision halves the time, and suffices once each dwell has a power of 1.
        x *= 1 / np.sqrt(np.vecdot(x, x).real[:, None] + 1e-300)
        y = x.astype(np.complex64) @ self.inverse.T
        power = self._bank(y)
        mean = ndimage.uniform_filter1d(power, side, mode="wrap")
        level = np.roll(mean, _GUARD + (side + 1) // 2, axis=1)
        level += np.roll(mean, -_GUARD - 1 - side // 2, axis=1)
        best = (power / np.maximum(level, 1e-20)).argmax(axis=1)[:, None]

        # A tone's sidelobes would hold its contrast under 25 dB however strong it was. So fit it,
        # between the bank's frequencies, and take the neighbours' level from what is left.
        low, top, high = np.sqrt(power[rows, (best + np.arange(-1, 2)) % size]).T
        shift = np.clip((high - low) / np.maximum(4 * top - 2 * (low + high), 1e-20), -1, 1)
        frequency = (best[:, 0] + shift) / size
        p = np.vander(np.exp(2j * np.pi * frequency), pulses, increasing=True).astype(y.dtype)
        filtered = p @ self.inverse.T
        output, gain = np.vecdot(p, y), np.vecdot(p, filtered).real
        rest = self._bank(y - (output / gain)[:, None] * filtered)
        steps = _GUARD + 1 + np.arange(side)
        level = rest[rows, (best + np.r_[-steps, steps]) % size].mean(axis=1)
        peak = abs(output) ** 2 / gain
        return np.array([peak / (level + 1e-20), (frequency + 0.5) % 1 - 0.5])

    def _bank(self, y: Samples) -> Array:
        """|pᴴy|² / pᴴR⁻¹p at two frequencies to a Doppler bin, for y = R⁻¹x."""
        power: Array = np.abs(fft.fft(y, len(self.gains))) ** 2
        return power / self.gains


def detect(
    c: ArrayLike,
    clutter: ArrayLike,
    pfa: float = 1e-2,
    *,
    pulses: int = 64,
    rate: float = 1.0,
    axis: int = 0,
) -> Dwells:
    """Detect targets by their Doppler, one dwell of pulses at a time.

    In a dwell x, the filter for Doppler vector p gives ``|pᴴR⁻¹x|² / pᴴR⁻¹p``. R comes from
    Tyler's covariance of `clutter`. The adaptive normalised matched filter divides that by its mean
    over all frequencies. Here the mean is over the nearest 16 bins, which follows the sea's
    spectrum as it changes from dwell to dwell. Either way the clutter's power plays no part.

    Parameters
    ----------
    c : array_like of complex, shape (n,) or (n, cells)
        The I/Q to search. Pulses beyond the last whole dwell are left out.
    clutter : array_like of complex, shape (m,) or (m, columns)
        Target-free I/Q of the same sea, at least 10 dwells and best 10 / `pfa` of them. With as
        many columns as `c` has cells, each that long, each cell uses its own. Otherwise all the
        columns serve every cell.
    pfa
        The share of clutter's dwells that may give a hit, at any frequency. The threshold is set
        on `clutter` and raised by its standard error, or by two on under 1,000 dwells.
    pulses
        Pulses in a dwell, from 8 to 1024. Longer dwells find weaker targets, if they are steady.
    rate
        The pulse rate in hertz. By default, frequencies are in cycles per pulse, times in pulses.
    axis
        The axis of time.

    Examples
    --------
    >>> import numpy as np
    >>> import seaclutter as sc
    >>> sea = sc.simulate_clutter(sc.K(1), 40_000, rng=0, texture_time=300, doppler_width=0.03)
    >>> c = sea[:640].copy()
    >>> c[128:192] += 0.3 * np.exp(2j * np.pi * 0.25 * np.arange(64))
    >>> found = sc.detect(c, sea[640:], pfa=1e-3, rate=1000)
    >>> print(np.flatnonzero(found.hits), found.doppler[found.hits].round())
    [2] [250.]
    """
    require_share("pfa", pfa)
    if not isinstance(pulses, int | np.integer) or not 8 <= pulses <= 1024:
        raise ValueError(f"pulses must be a whole number from 8 to 1024, not {pulses}")
    require_rate(rate)
    cells, live = _cells(c, axis, "the samples")
    sea, usable = _cells(clutter, axis if np.ndim(clutter) == 2 else 0, "the clutter")
    count = cells.shape[1] // pulses
    if not count:
        raise SampleError(f"a dwell is {pulses} pulses, but axis {axis} has {cells.shape[1]}")

    own = len(sea) == len(cells) > 1 and sea.shape[1] >= FEWEST_DWELLS * pulses
    parts = [slice(i, i + 1) for i in range(len(sea))] if own else [slice(None)]
    contrast, doppler = np.full((2, len(cells), count), np.nan)
    thresholds, extrapolates = np.full(len(parts), np.inf), False
    for i, part in enumerate(parts):
        tested = live[part, : count * pulses].reshape(-1, count, pulses).all(axis=-1)
        if not tested.any():
            continue
        detector, thresholds[i] = _train(sea[part], usable[part], pulses, pfa)
        dwells = cells[part, : count * pulses].reshape(-1, pulses)
        contrast[part][tested], doppler[part][tested] = detector.scan(
            dwells, np.flatnonzero(tested)
        )
        extrapolates |= bool(usable[part].sum() / pulses * pfa < TESTABLE)
    contrast, doppler = (v.T if np.ndim(c) == 2 else v[0] for v in (contrast, doppler))
    contrast, thresholds = 10 * np.log10(contrast + 1e-300), 10 * np.log10(thresholds)
    threshold = thresholds if own else float(thresholds[0])
    return Dwells(
        contrast > threshold, doppler * rate, contrast, threshold, extrapolates, pulses, rate
    )


def tyler(x: Samples, loading: float = 0.0) -> Samples:
    """Tyler's covariance of vectors x (count, size), with a mean of 1 on its diagonal.

    It is the fixed point of R ∝ Σ x xᴴ / (xᴴR⁻¹x), in which no vector's power counts.
    """
    identity = np.eye(x.shape[1])
    covariance = identity.astype(complex)
    for _ in range(50):
        distances = np.vecdot(x, x @ np.linalg.inv(covariance).T).real
        before, covariance = covariance, (x.T / np.maximum(distances, 1e-300)) @ x.conj()
        covariance = covariance / covariance.diagonal().real.mean() + loading * identity
        if abs(covariance - before).max() < 1e-3:
            break
    return covariance


def _cells(c: ArrayLike, axis: int, name: str) -> tuple[Samples, NDArray[np.bool_]]:
    """I/Q as (cells, pulses), and which pulses are neither masked nor blanked."""
    samples, live = live_cells(c, axis)
    if samples.dtype.kind != "c" or samples.ndim > 2:
        raise ValueError(f"{name} must be complex I/Q of one cell or several; for others, use cfar")
    if not np.isfinite(samples).all():
        finite_range(abs(samples).ravel())
    return np.atleast_2d(samples), np.atleast_2d(without_blanks(samples, live, "iq"))


def _train(
    sea: Samples, live: NDArray[np.bool_], pulses: int, pfa: float
) -> tuple[Detector, float]:
    """The detector for clutter (columns, pulses), and its threshold as a ratio."""
    # Columns are laid end to end, and no dwell may span a join or a blank.
    gaps, whole, first = (~live).cumsum(axis=1), np.zeros(sea.shape, bool), np.s_[:, : 1 - pulses]
    whole[first] = live[first] & (gaps[:, pulses - 1 :] == gaps[first])
    anywhere, count = np.flatnonzero(whole), whole[:, ::pulses].sum()
    starts = anywhere[anywhere % sea.shape[1] % (pulses // 4) == 0]
    if count < FEWEST_DWELLS:
        raise SampleError(
            f"the clutter is too short: it needs {FEWEST_DWELLS} whole dwells of {pulses} pulses",
            "too-short",
        )
    offset = np.complex128(clutter_record(sea[live][: 1 << 17], "iq").health.offset)
    dwells = sliding_window_view(sea.ravel(), pulses)
    snapshots = dwells[anywhere[:: len(anywhere) // 4096 + 1], : _ORDER + 1] - offset

    # A small covariance is well measured even on a short record. The autoregression that it
    # implies extends it to the length of a dwell.
    taps = np.linalg.inv(tyler(snapshots / abs(snapshots).max(), _LOADING))[:, 0]
    correlation = fft.ifft(1 / np.abs(fft.fft(taps, 8192)) ** 2)[:pulses]
    inverse = np.linalg.inv(linalg.toeplitz(correlation / correlation[0]))
    gains = fft.ifft(fft.fft(inverse, 2 * pulses, axis=0), 2 * pulses, norm="forward").diagonal()
    detector = Detector(offset, inverse.astype(np.complex64), gains.real.astype(np.float32))

    contrast = detector.scan(dwells, starts[:: len(starts) // _MOST + 1])[0]
    # In Gaussian clutter this has an exponential tail, which extrapolates well.
    score = np.log1p(contrast / _side(pulses))
    blocks = np.array_split(np.arange(len(score)), 8)
    error = np.sqrt(7) * np.std([sampled_level(np.delete(score, part), pfa) for part in blocks])
    level = sampled_level(score, pfa) + error
    if count < _AMPLE:  # then never undercut white noise, and allow twice the error
        level = max(level, np.log(2 * pulses / pfa) / _side(pulses)) + error
    return detector, _side(pulses) * float(np.expm1(level))


def _side(pulses: int) -> int:
    """The neighbours on each side of a frequency: fewer where they would meet round the back."""
    return min(_SIDE, pulses - _GUARD - 1)
