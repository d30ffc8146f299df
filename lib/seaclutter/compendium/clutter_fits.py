"""The experiment of the radar paper's Figures 10 to 12 and Tables 3 to 5: one record, 7 fits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..fitting.law import Array
from ..fitting.record import Record
from ..goodness import ks_distance
from ..histogram import Histogram, histogram
from ..pareto.fitting import fit_pareto
from ..pareto.law import Pareto
from .clutter_searches import LOWER, SIX, UPPER, Records
from .published import published
from .results import Results

SEVEN = (*SIX, "histogram")
"""The paper's six fits to measured data, and the one that it proposes but does not try there."""
BINS = (50, 100, 200)
"""The numbers of bins that a verdict is judged over; the paper gives none."""


@dataclass(frozen=True)
class Fits:
    """Seven fits to one record; each dict is keyed by the names in `SEVEN`.

    Attributes
    ----------
    amplitudes, record
        The samples (n,), and the same as `ks_distance` takes them.
    runs
        The laws that many swarms found on these same samples; one law for a closed form.
    laws
        The run with the median MSD, which stands for the paper's single run.
    exact
        Each estimator solved without a swarm.
    """

    amplitudes: Array
    record: Record
    runs: dict[str, Pareto]
    laws: dict[str, Pareto]
    exact: dict[str, Pareto]

    @property
    def rayleigh(self) -> Pareto:
        """The control: a law of the same mean power, with almost no tail."""
        return Pareto.from_tail(0, np.mean(self.amplitudes**2))

    def bars(self, bins: int = 100) -> Histogram:
        """The histogram that all fits are judged on."""
        return _bars(self.amplitudes, bins)

    def goodness(self, bins: tuple[int, ...]) -> pd.DataFrame:
        """MSD, RMSD and K-S of `laws` and the exact histogram fit, by number of bins and method."""
        laws = self.laws | {"histogram-exact": self.exact["histogram"]}
        ks = {method: ks_distance(self.record, law) for method, law in laws.items()}
        tables = {}
        for count in bins:
            msd = pd.Series(laws).map(self.bars(count).mse)
            tables[count] = pd.DataFrame({"MSD": msd, "RMSD": np.sqrt(msd), "K-S": pd.Series(ks)})
        return pd.concat(tables, names=["bins", "method"])


def _bars(x: Array, bins: int) -> Histogram:
    # As in Eq. 23: bins out to the largest sample would put a spiky record into one.
    return histogram(x, bins, (0, min(x.max(), 10 * np.median(x))))


def fit_seven(x: Array, seed: int, runs: int = 51, upper: float = UPPER, **settings: Any) -> Fits:
    """Fit amplitudes seven ways, with `runs` swarms each.

    `upper` and `settings` go to the 2-D searches. The 1-D search for b stops at six times its
    root, as in Figure 7: a limit of 15 would be far above it, and most runs would end on the wall.
    A limit is raised if the record's own a or b would lie beyond it.

    Examples
    --------
    >>> import seaclutter as sc
    >>> from seaclutter.compendium.clutter_fits import fit_seven
    >>> fits = fit_seven(sc.Pareto(2.5, 0.3).rvs(20_000, rng=0), seed=0, runs=3)
    >>> print(f"a = {fits.laws['mle'].a:.1f}, the median of {len(fits.runs['mle'].a)} runs")
    a = 2.5, the median of 3 runs
    """
    record, bars = Records(x**2), _bars(x, 100)
    exact = {method: record.exact(method) for method in SEVEN}
    needed = 1.5 * np.array([min(exact["mle"].a, 100), exact["mle"].b])
    plane = {"upper": np.maximum(upper, needed), **settings}
    searches: dict[str, dict[str, Any]] = {m: {"upper": max(UPPER, needed[0])} for m in LOWER}
    searches["score"]["upper"] = 6 * max(exact["mle"].b, LOWER["score"])
    searches |= {"mle": plane, "histogram": plane}
    found, typical = {}, {}
    for method in SEVEN:
        law, _ = record.as_in_paper(method, seed, swarms=runs, **searches.get(method, {}))
        tail, power = np.atleast_1d(law.tail, law.power)
        msd = bars.squared_errors(Pareto.from_tail(tail[:, None], power[:, None])).mean(axis=1)
        middle = msd.argsort()[len(msd) // 2]
        found[method], typical[method] = law, Pareto.from_tail(tail[middle], power[middle])
    inspected = fit_pareto(x).record
    assert inspected is not None
    return Fits(x, inspected, found, typical, exact)


def beside_paper(ours: pd.DataFrame, table: str) -> pd.DataFrame:
    """MSD, RMSD and K-S for each method, each beside that of the published `table`."""
    printed = published(table, index_col=0).set_axis(ours.columns, axis=1)
    order = [f"{measure}{source}" for measure in ours for source in ("", ", paper")]
    return ours.join(printed.add_suffix(", paper"))[order]


def judge_ranking(
    results: Results, table: pd.DataFrame, varied: pd.DataFrame, where: str, over: str
) -> None:
    """The two verdicts on which fits are best.

    `table` is from `beside_paper`. `varied` has the same measures for each of the settings that
    `over` describes, with the method as the last level of its index.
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
