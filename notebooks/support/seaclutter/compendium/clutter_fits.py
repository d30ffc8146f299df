"""The experiment of the radar paper's Figures 10 to 12 and Tables 3 to 5: one record, 7 fits."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..goodness import ks_distance
from ..histogram import Histogram, histogram
from ..numerics import Array
from ..pareto.law import Pareto
from .clutter_searches import LOWER, PLANE_SETTINGS, SIX, UPPER, Records
from .published import published
from .results import Results

SEVEN = (*SIX, "histogram")
"""The paper's six fits to measured data, and the one that it proposes but does not try there."""
BINS = (50, 100, 200)
"""The numbers of bins that a verdict is judged over; the paper gives none."""


class Fits:
    """Seven fits to one record's amplitudes `x`, by `runs` swarms each; dicts are keyed by `SEVEN`.

    Attributes
    ----------
    runs
        The laws that many swarms found on these same samples; one law for a closed form.
    laws
        The run with the median MSD, which stands for the paper's single run.
    exact
        Each estimator solved without a swarm.
    rayleigh
        The control: a law of the same mean power, with almost no tail.

    Examples
    --------
    >>> import seaclutter as sc
    >>> from seaclutter.compendium.clutter_fits import Fits
    >>> fits = Fits(sc.Pareto(2.5, 0.3).rvs(20_000, rng=0), seed=0, runs=3)
    >>> print(f"a = {fits.laws['mle'].a:.1f}, the median of {len(fits.runs['mle'].a)} runs")
    a = 2.5, the median of 3 runs
    """

    def __init__(self, x: Array, seed: int, runs: int = 51) -> None:
        self.x, self.intensities, self._seed = x, Records(x**2), seed
        self._bars: dict[int, Histogram] = {}
        self.exact = {method: self.intensities.exact(method) for method in SEVEN}
        self.rayleigh = Pareto.from_tail(0, self.intensities.z.mean())
        self.runs = {method: self._search(method, UPPER, swarms=runs) for method in SEVEN}
        self.laws = {method: self._median(laws) for method, laws in self.runs.items()}

    def bars(self, bins: int = 100) -> Histogram:
        """The histogram that all fits are judged on."""
        if bins not in self._bars:
            # As in Eq. 23: bins out to the largest sample would put a spiky record into one.
            span = 0, min(self.x.max(), 10 * np.median(self.x))
            self._bars[bins] = histogram(self.x, bins, span)
        return self._bars[bins]

    def ks(self, law: Pareto) -> float:
        """A law's K-S distance from the record."""
        return ks_distance(self.x, law)

    def goodness(self, bins: int = 100) -> pd.DataFrame:
        """MSD, RMSD and K-S of each of `laws`, and of the exact histogram fit."""
        laws = pd.Series(self.laws | {"histogram-exact": self.exact["histogram"]})
        msd = laws.map(self.bars(bins).mse)
        return pd.DataFrame({"MSD": msd, "RMSD": np.sqrt(msd), "K-S": laws.map(self.ks)})

    def over_settings(self, runs: int) -> pd.DataFrame:
        """MSD and K-S as in `goodness`, for each of `BINS` and the 2-D swarms' `PLANE_SETTINGS`."""
        rows, laws = {}, self.laws | {"histogram-exact": self.exact["histogram"]}
        ks = {method: self.ks(law) for method, law in laws.items()}
        for upper, speed in PLANE_SETTINGS:
            for method in ("mle", "histogram"):
                laws[method] = self._median(self._search(method, upper, speed=speed, swarms=runs))
                ks[method] = self.ks(laws[method])
            for bins, (method, law) in product(BINS, laws.items()):
                rows[bins, upper, speed, method] = self.bars(bins).mse(law), ks[method]
        names = ["bins", "upper limit", "speed limit", "method"]
        return pd.DataFrame(rows, index=["MSD", "K-S"]).T.rename_axis(names)

    def _search(self, method: str, upper: float, **settings: Any) -> Pareto:
        """Swarms up to `upper`, or further if the record's own a or b would lie beyond it."""
        a, b = min(float(self.exact["mle"].a), 100), float(self.exact["mle"].b)
        box = np.maximum(upper, [1.5 * a, 1.5 * b])
        # As in Figure 7: with a limit far above the root, most searches for b end on the wall.
        line = 6 * max(b, LOWER["score"]) if method == "score" else box[0]
        limits = line if method in LOWER else box
        return self.intensities.as_in_paper(method, self._seed, limits, **settings)[0]

    def _median(self, laws: Pareto) -> Pareto:
        tail, power = np.atleast_1d(laws.tail, laws.power)
        msd = self.bars().squared_errors(Pareto.from_tail(tail[:, None], power[:, None])).mean(-1)
        middle = msd.argsort()[len(msd) // 2]
        return Pareto.from_tail(tail[middle], power[middle])


def beside_paper(ours: pd.DataFrame, table: str) -> pd.DataFrame:
    """MSD, RMSD and K-S for each method, each beside that of the published `table`."""
    printed = published(table, index_col=0).set_axis(ours.columns, axis=1)
    order = [f"{measure}{source}" for measure in ours for source in ("", ", paper")]
    return ours.join(printed.add_suffix(", paper"))[order]


def judge_ranking(
    results: Results, table: pd.DataFrame, varied: pd.DataFrame, where: str, over: str
) -> None:
    """The two verdicts on which fits are best.

    `table` is from `beside_paper`. `varied` is from `Fits.over_settings`, and `over` describes its
    settings.
    """
    high, low = list(SIX[:2]), list(SIX[2:])
    by_setting = {name: varied[name].unstack("method") for name in ("MSD", "K-S")}
    words = {"MSD": "MSD (density squared)", "K-S": "K-S distance"}

    def compared(source: str) -> str:
        return "; ".join(
            f"{words[name]} {scores[low].min():.3g} to {scores[low].max():.3g} for those four "
            f"fits, against {scores[high].min():.3g} to {scores[high].max():.3g} for the other two"
            for name, scores in ((name, table[name + source]) for name in words)
        )

    def wins(these: list[str], those: list[str]) -> Array:
        """For each setting and measure, whether all of `these` beat all of `those`."""
        return np.column_stack(
            [s[these].max(axis=1) < s[those].min(axis=1) for s in by_setting.values()]
        )

    results.verdict(
        f"Low-order moments and likelihood fit better than 2nd/4th moments and z log z ({where}).",
        wins(low, high),
        over=over,
        paper=compared(", paper"),
        ours=f"in the main table, {compared('')}. Each of the four must beat both on both scores",
    )
    exact = wins(["histogram-exact"], list(SIX)).all(axis=1)
    results.verdict(
        f"The histogram fit by HPSO fits measured clutter best ({where}).",
        wins(["histogram"], list(SIX)),
        over=over,
        paper="concluded, but never run on measured data",
        ours="in the main table, "
        + "; ".join(
            f"{words[name]} {table[name]['histogram']:.3g}, against "
            f"{table[name][list(SIX)].min():.3g} for the best other fit"
            for name in words
        )
        + f". It must win on both; solved exactly, it does in {exact.sum()} of the {exact.size}",
    )
