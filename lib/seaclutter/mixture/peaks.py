"""The paper's start for EM, read off a histogram (section 3.2.1 and Figure 3)."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import ArrayLike

from ..checks import SampleError, require_count, waveform
from ..histogram import Histogram
from ..law import Rng
from ..numerics import Array
from .law import Mixture

MOST_COMPONENTS = 32
BINS = 100  # as in the paper
SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16
# In standard deviations of the noise: 100 flat bins span this much about once in a thousand.
PROMINENCE = 7.0
FULL_BIN, ENOUGH_BINS = 5, 30  # a count with a near normal root, and how many give a median
TYPICAL_DIFFERENCE = 0.6745 * 70**0.5  # the median size of a fourth difference of unit noise


@dataclass(frozen=True)
class Peaks:
    """The bells of a histogram, from left to right, in the paper's symbols.

    Attributes
    ----------
    centres, curve
        The lightly smoothed density on which the bells were found, shape (bins,).
    means, heights, minima
        Where the K_H maxima lie (μ), the density there, and where the minima between them lie (w).
    drops, spans
        How far each maximum stands above the higher of its two minima (h), and where its bell has
        fallen by `h_min`, shape (K_H, 2).
    sigmas
        For an outer bell, a third of the way to the end of the histogram. For an inner one, the
        width of the Gaussian with the same area and height.
    """

    centres: Array
    curve: Array
    means: Array
    heights: Array
    minima: Array
    drops: Array
    spans: Array
    sigmas: Array

    @property
    def count(self) -> int:
        """K_H, the number of peaks."""
        return self.means.size

    @property
    def h_min(self) -> float:
        """The smallest of `drops`."""
        return float(self.drops.min())

    @property
    def widths(self) -> Array:
        """The length of each of `spans` (e)."""
        return self.spans[:, 1] - self.spans[:, 0]

    @property
    def weights(self) -> Array:
        """Eq. 5."""
        return self.widths / float(self.widths.sum())

    def mixture(self, k: int) -> Mixture:
        """A component for each bell, and the heaviest in as many parts as make `k` ≥ K_H."""
        weights = self.weights
        heaviest = weights.argmax()
        extra = k - self.count
        parts = np.ones(self.count, dtype=int)
        parts[heaviest] += extra
        sigmas = self.sigmas.repeat(parts)
        if extra:
            sigmas[heaviest : heaviest + extra + 1] *= 2 ** np.linspace(-1, 1, extra + 1)
        return Mixture((weights / parts).repeat(parts), self.means.repeat(parts), sigmas)


def find_peaks(bars: Histogram, at_most: float = np.inf) -> Peaks:
    """The peaks that stand out of counting noise, or `at_most` the most prominent of them.

    Examples
    --------
    >>> from seaclutter.histogram import histogram
    >>> from seaclutter.mixture.peaks import Mixture, find_peaks
    >>> x = Mixture([0.3, 0.7], [-4, 2], [1, 1]).rvs(50_000, rng=0)
    >>> find_peaks(histogram(x)).means.round()
    array([-4.,  2.])
    """
    # An empty bin on each side lets a bell end within the curve.
    counts = np.concatenate([[0], np.convolve(bars.counts, SMOOTHING)[2:-2], [0]])
    centres = bars.edges[0] + bars.width * (np.arange(counts.size) - 0.5)
    turns = _turning_points(np.sqrt(counts), PROMINENCE * _noise(bars), at_most)
    tops, bottoms = turns[1::2], turns[::2]
    curve = counts / (bars.n * bars.width)
    means, heights = centres[tops], curve[tops]
    drops = heights - np.maximum(curve[bottoms[:-1]], curve[bottoms[1:]])
    spans = [
        [_descend(centres, curve, top, end, curve[top] - drops.min()) for end in ends]
        for top, *ends in zip(tops, bottoms[:-1], bottoms[1:], strict=True)
    ]
    areas = np.add.reduceat(curve, bottoms[:-1]) * bars.width
    sigmas = areas / (heights * np.sqrt(2 * np.pi))
    outer = np.array([means[0] - bars.edges[0], bars.edges[-1] - means[-1]]) / 3
    sigmas[[0, -1]] = outer if len(tops) > 1 else outer.mean()
    minima = centres[bottoms[1:-1]]
    return Peaks(centres[1:-1], curve[1:-1], means, heights, minima, drops, np.array(spans), sigmas)


def histogram_start(bars: Histogram, k: int) -> Mixture:
    """The paper's first guess at a mixture of `k` components.

    With fewer components than peaks, the least prominent peaks join their neighbours. With more,
    the heaviest is split into equal parts. The paper makes those parts identical, but EM never
    separates identical components, so here their widths run from half to twice the peak's.
    """
    require_order(k)
    return find_peaks(bars, at_most=k).mixture(k)


def random_start(x: ArrayLike, k: int, rng: Rng = None) -> Mixture:
    """The textbook start: equal weights, `k` of the samples as means, and their overall width."""
    x = waveform(x)
    require_order(k, x.size)
    return Mixture(1 / k, np.random.default_rng(rng).choice(x, k, replace=False), x.std())


def require_order(k: int, n: float = np.inf, name: str = "k") -> None:
    """Refuse what is no number of components, or has more parameters than there are samples."""
    require_count(name, k, MOST_COMPONENTS)
    if n < 3 * k:
        raise SampleError(f"too few samples for {k} components: need {3 * k}, got {n}", "too-short")


def _noise(bars: Histogram) -> float:
    """The deviation of the square root of a smoothed count.

    It is 1/2 before smoothing for independent samples. Correlated ones give a rougher histogram,
    which its fourth differences measure with little regard to its shape.
    """
    roots = np.sqrt(bars.counts[bars.counts >= FULL_BIN])
    differences = abs(np.diff(roots, 4)).tolist()
    rough = median(differences) / TYPICAL_DIFFERENCE if roots.size > ENOUGH_BINS else 0
    return float(max(0.5, rough) * np.linalg.norm(SMOOTHING))


def _turning_points(curve: Array, prominence: float, at_most: float) -> list[int]:
    """Minima and maxima in turn, after ironing out the smallest wiggles one at a time."""
    moves = np.flatnonzero(np.diff(curve))
    rising = curve[moves + 1] > curve[moves]
    bends = np.flatnonzero(rising[1:] != rising[:-1])
    turns = [0, *((moves[bends] + 1 + moves[bends + 1]) // 2).tolist(), curve.size - 1]
    levels = curve.tolist()
    while len(turns) > 3:
        swings = [abs(levels[a] - levels[b]) for a, b in pairwise(turns[1:-1])]
        if min(swings) >= prominence and len(turns) // 2 <= at_most:
            break
        at = 1 + swings.index(min(swings))
        del turns[at : at + 2]
    return turns


def _descend(centres: Array, curve: Array, top: int, end: int, level: float) -> float:
    """Where the curve first falls to `level` on the way from bin `top` to bin `end`."""
    path = np.arange(top, end + np.sign(end - top), np.sign(end - top))
    lowest = np.minimum.accumulate(curve[path])
    stop = int(np.argmax(lowest <= max(level, lowest[-1])))
    return float(np.interp(-level, -lowest[: stop + 1], centres[path[: stop + 1]]))
