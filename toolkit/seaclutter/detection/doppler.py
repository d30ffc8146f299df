"""Coherent detection: an adaptive matched filter at each Doppler frequency."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..checks import SampleError, require_count
from ..fitting.samples import require_share
from ..fitting.spectrum import require_rate
from ..numerics import Array, Mask, Samples
from .cells import iq_cells
from .level_curve import COUNTABLE, LevelCurve
from .likeness import deviation, outlying
from .matched import filter_bank, spectra, unit, whole_dwells

if TYPE_CHECKING:
    import pandas as pd

FEWEST_DWELLS = 10  # of clutter, to calibrate on
_OVERLAP = 4  # the calibration's dwells start so many times to a dwell
_MARGIN = 12  # dB on the second test's level, which a sea lifts as it rises further from its noise
_MOST_TARGETS = 0.1  # the share of the clutter's dwells that can be told from its spikes
_FLATTERED = 50  # filters suit the few dwells that trained them: by 1.8 dB on 10, 0.2 dB on 30
_SURE = 4  # times the scatter of the dwells' means, over √n: one record in 1,000 has as much
_FINE = 256  # pulses in a spectrum that is compared, so that a tone covers little of the sea's band
# For a change in the band's height, and in its shape: decibels that could treble the rate, and
# standard errors. The median change that chance gives a shape is 0.7 of those.
_HARMLESS = 6, 0.7
_CHANCE = 3, 1.5

Search = tuple[Array, float, float, Callable[[], float]]
"""Each dwell's contrast and frequency; the threshold; the alarms due; a call to `_departure`."""


@dataclass(frozen=True, eq=False)
class Dwells:
    """What `detect` found. The first three fields have shape (dwells,) or (dwells, cells).

    Attributes
    ----------
    hits
        Whether the dwell's `contrast` exceeds the `threshold`.
    doppler
        The frequency that stands out most, in hertz, whether or not it is a hit. It is positive
        where the phase of I + jQ advances: with the usual convention, for a target that approaches.
    contrast
        How far it stands above its level, in decibels. Both are NaN in a dwell that holds masked
        or blanked pulses, which is not tested.
    threshold
        In decibels; one for each cell, if each has its own clutter.
    extrapolates
        Whether the clutter is too short to test the threshold (under 10 false alarms expected).
    status, reason
        "ok" and "", or "unlike-calibration" and how the samples differ from the clutter.
    pulses, rate
        As given.
    """

    hits: Mask
    doppler: Array
    contrast: Array
    threshold: Array | float
    extrapolates: bool
    status: str
    reason: str
    pulses: int
    rate: float

    def table(self) -> "pd.DataFrame":
        """A row for each hit: its dwell and cell, the dwell's start in seconds, and the fields."""
        import pandas as pd

        dwell, cell = np.nonzero(self.hits.reshape(len(self.hits), -1))
        return pd.DataFrame(
            {
                "dwell": dwell,
                "cell": cell,
                "time": dwell * self.pulses / self.rate,
                "doppler": self.doppler[self.hits],
                "contrast": self.contrast[self.hits],
            }
        )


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
    over all frequencies. Here the mean is over nearby frequencies, which follows the sea's
    spectrum as it changes from dwell to dwell. A strong target can lift that mean, so it is capped
    at a multiple of the spectrum's floor. Either way the clutter's power plays no part.

    Parameters
    ----------
    c : array_like of complex, shape (n,) or (n, cells)
        The I/Q to search. Pulses beyond the last whole dwell are left out.
    clutter : array_like of complex, shape (m,) or (m, columns)
        I/Q of the same sea, at least 10 dwells and best 10 / `pfa` of them. Strong targets may
        fill up to a tenth. With as many columns as `c` has cells, each that long, each cell uses
        its own, or a neighbour's if a target fills that. Otherwise all the columns serve every
        cell.
    pfa
        The share of clutter's dwells that may give a hit, at any frequency. The threshold is set
        on `clutter`, for a rate that is lower by the standard error of its count.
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
    require_count("pulses", pulses, least=8, most=1024)
    require_rate(rate)
    cells = iq_cells(c, axis)
    sea = iq_cells(clutter, axis if np.ndim(clutter) == 2 else 0)
    if cells.shape[1] < pulses:
        raise SampleError(f"a dwell is {pulses} pulses, but axis {axis} has {cells.shape[1]}")

    own = len(sea) == len(cells) > 1 and sea.shape[1] >= FEWEST_DWELLS * pulses
    searches = _by_cell(cells, sea, pulses, pfa) if own else [_detector(sea, pulses, pfa)(cells)]
    scans, levels, dues, checks = zip(*searches, strict=True)
    contrast, doppler = (
        np.hstack(scans).reshape(2, len(cells), -1).mT if np.ndim(c) == 2 else scans[0]
    )
    threshold = np.array(levels) if own else levels[0]
    changes = [check() for check in checks]
    reason = (
        f"the samples{f' of cell {np.argmax(changes)}' if own else ''} are unlike the clutter, so "
        f"the rate may not hold: in the sea's band their spectra differ by {max(changes):.1f} dB"
    )
    status = ("unlike-calibration", reason) if any(changes) else ("ok", "")
    found = contrast > threshold, doppler * rate, contrast, threshold
    return Dwells(*found, min(dues) < COUNTABLE, *status, pulses, rate)


def _by_cell(cells: Samples, sea: Samples, pulses: int, pfa: float) -> Iterator[Search]:
    """Search each cell with the detector of its own column of `sea`, unless a target fills that.

    The previous cell's detector serves instead if it finds the same sea there, yet too many hits.
    """
    # The first cell has none before it, so it takes the last of the most complete columns.
    detector = _detector(sea[np.isfinite(sea).sum(axis=1).argsort(stable=True)[-1:]], pulses, pfa)
    for x, y in zip(cells[:, None], sea[:, None], strict=True):
        scan, threshold, _, check = detector(y)
        filled = np.mean(scan[0] > threshold) > _MOST_TARGETS + 3 * pfa and not check()
        if len(whole_dwells(x, pulses)) and not filled:  # a dead cell needs no clutter
            detector = _detector(y, pulses, pfa)
        yield detector(x)


def _detector(sea: Samples, pulses: int, pfa: float) -> Callable[[Samples], Search]:
    """Train on `sea`, less the dwells that hold targets, and give the function that searches."""
    known = whole_dwells(sea, pulses)
    if len(known) < FEWEST_DWELLS:
        raise SampleError(
            f"the clutter is too short: it needs {FEWEST_DWELLS} whole dwells of {pulses} pulses",
            "too-short",
        )
    if (known == known[0, 0]).all():
        raise SampleError("the clutter is constant", "constant")
    sea = sea - _offset(known)
    dwells = whole_dwells(sea, pulses, _OVERLAP)
    for _ in range(2):
        bank = filter_bank(dwells)
        ratios = bank(dwells)[0]
        # A strong target stands out in one dwell, and a weak one by lasting.
        lasting = np.exp(ndimage.uniform_filter1d(np.log(ratios), 4 * _OVERLAP))
        clear = ~np.any([outlying(x, _MOST_TARGETS) for x in (*ratios, *lasting)], axis=0)
        if clear.all():
            break
        dwells = dwells[ndimage.minimum_filter1d(clear, 2 * _OVERLAP + 1)]
    due = len(known) * pfa
    levels = LevelCurve.of(ratios).level(pfa / (1 + due**-0.5)) * (1 + _FLATTERED / len(known) ** 2)
    threshold, second = 10 * np.log10(levels)

    def search(c: Samples) -> Search:
        own = whole_dwells(c, pulses)
        c = c - _offset(own if len(own) >= FEWEST_DWELLS else known)
        ratios, frequencies = bank(c[:, : c.shape[1] // pulses * pulses].reshape(-1, pulses))
        decibels = 10 * np.log10(ratios) - [[0], [second + _MARGIN - threshold]]
        scan = np.array([decibels.max(axis=0), decibels.argmax(axis=0).choose(frequencies)])
        return scan, threshold, due, lambda: _departure(c, sea, pulses)

    return search


def _offset(dwells: Samples) -> complex:
    """The DC offset, if it is beyond chance. A target must fill half the dwells to move it."""
    means = dwells.mean(axis=1)
    centre = complex(np.median(means.real), np.median(means.imag))
    return centre if abs(centre) * len(means) ** 0.5 > _SURE * np.median(abs(means - centre)) else 0


def _departure(c: Samples, sea: Samples, pulses: int) -> float:
    """By how many decibels the sea's band has risen or changed shape; 0 if harmless or chance.

    It is a median over the sea's band, so a target must cover half of that to move it.
    """
    for size in (_FINE, pulses):
        own, known = (
            10 * np.log10(spectra(unit(whole_dwells(x, size, 2, most=1 << 16)))) for x in (c, sea)
        )
        if len(own) and len(known) >= FEWEST_DWELLS:
            break
    else:
        return 0
    usual = known.mean(axis=0)
    band = usual > usual.min() + np.ptp(usual) / 3  # clear of the floor, however narrow it is
    shift = own.mean(axis=0) - usual
    height = np.median(shift[band])
    found = np.array([height - np.median(shift[~band]), np.median(abs(shift[band] - height))])

    heights = known[:, band].mean(axis=1)
    spread = deviation(np.vstack([heights - known[:, ~band].mean(axis=1), known.T[band] - heights]))
    scatter = np.array([spread[0], np.median(spread[1:])])
    chance = _CHANCE * scatter * np.sqrt(1 / len(own) + 1 / len(known))
    return float(found.max(where=found > np.maximum(chance, _HARMLESS), initial=0))
