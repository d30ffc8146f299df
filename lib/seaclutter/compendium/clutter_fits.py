"""The experiment of the radar paper's Figures 10 to 12 and Tables 3 to 5: one record, 7 fits."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..fitting.clutter import clutter_record
from ..fitting.law import Array
from ..goodness import goodness_of_fit
from ..histogram import Histogram, histogram
from ..pareto.fitting import fit_pareto
from ..pareto.law import Pareto
from .clutter_searches import SIX, as_in_paper
from .published import published
from .recordings import NamedRecord, load_record
from .results import Results

SEVEN = (*SIX, "histogram")
"""The paper's six fits to measured data, and the one that it proposes but does not try there."""


@dataclass(frozen=True)
class Fits:
    """Seven fits to one record; each dict is keyed by the names in `SEVEN`.

    Attributes
    ----------
    record, amplitudes, bars
        The record, its magnitudes (n,) and their histogram, which all fits are judged on.
    runs
        The laws that many swarms found on these same samples; one law for a closed form.
    laws
        The run with the median MSD, which stands for the paper's single run.
    exact
        Each estimator solved without a swarm.
    """

    record: NamedRecord
    amplitudes: Array
    bars: Histogram
    runs: dict[str, list[Pareto]]
    laws: dict[str, Pareto]
    exact: dict[str, Pareto]

    def goodness(self, laws: dict[str, Pareto]) -> pd.DataFrame:
        """MSD, RMSD and K-S, a row for each of `laws`."""
        samples = clutter_record(self.amplitudes)
        rows = [goodness_of_fit(samples, law, self.bars) for law in laws.values()]
        return pd.DataFrame(rows, index=list(laws), columns=["MSD", "RMSD", "K-S"])


def fit_seven(
    name: str, data: str | Path | None, seed: int, runs: int = 51, bins: int = 100
) -> Fits:
    """Load a radar record, or draw its stand-in from the paper's Table 3, and fit it seven ways.

    Parameters
    ----------
    name, data
        As for `load_record`: "ipix", "ipix-whole" or "xband", and the folder of recordings.
    seed
        For the stand-in and the swarms.
    runs
        Swarms per estimator.
    bins
        About this many, from zero to the largest amplitude.

    Examples
    --------
    >>> fits = fit_seven("xband", None, seed=0, runs=3)
    >>> fits.record.label, len(fits.runs["mle"])
    ('X-band (stand-in)', 3)
    """
    for_samples, for_swarms = np.random.default_rng(seed).spawn(2)
    printed = published("clutter_table3").query("method == 'mle'").set_index("record")
    stand_in = Pareto(*printed.loc[name.partition("-")[0], ["a", "b"]])
    record = load_record(name, data, lambda n: stand_in.rvs(n, for_samples))
    x = abs(record.samples).astype(float)
    bars = histogram(x, bins, (0, x.max()))

    found = {}
    for method in SEVEN:
        law, _ = as_in_paper(method, x**2, for_swarms, swarms=runs)
        pairs = zip(np.atleast_1d(law.tail), np.atleast_1d(law.power), strict=True)
        found[method] = sorted((Pareto.from_tail(*pair) for pair in pairs), key=bars.mse)
    typical = {method: laws[len(laws) // 2] for method, laws in found.items()}
    exact = {method: fit_pareto(x, method=method).model for method in SEVEN}
    return Fits(record, x, bars, found, typical, exact)


def goodness_table(fits: Fits, table: str) -> pd.DataFrame:
    """Our three measures for each fit beside those of the published `table`."""
    ours = fits.goodness(fits.laws | {"histogram-exact": fits.exact["histogram"]})
    printed = published(table, index_col=0).set_axis(ours.columns, axis=1)
    order = [f"{measure}{source}" for measure in ours for source in ("", ", paper")]
    return ours.join(printed.add_suffix(", paper"))[order]


def judge_ranking(results: Results, fits: Fits, table: pd.DataFrame) -> None:
    """The verdicts on which fits are best, from a `goodness_table`."""
    measures, where = ["MSD", "K-S"], fits.record.title
    high, low = table.loc[list(SIX[:2])], table.loc[list(SIX[2:])]

    def compared(source: str) -> str:
        return "; ".join(
            f"{m} {low[m + source].min():.3g} to {low[m + source].max():.3g}, against "
            f"{high[m + source].min():.3g} to {high[m + source].max():.3g}"
            for m in measures
        )

    results.verdict(
        f"Low-order moments and likelihood fit better than 2nd/4th moments and z log z ({where}).",
        (low[measures].to_numpy()[:, None] < high[measures].to_numpy()).ravel(),
        paper=compared(", paper"),
        ours=compared(""),
    )

    six = table.loc[list(SIX), measures]
    swarms = fits.goodness({str(i): law for i, law in enumerate(fits.runs["histogram"])})
    results.verdict(
        f"The histogram fit by HPSO fits measured clutter best ({where}).",
        table.loc["histogram"][measures] < six.min(),
        paper="concluded, but never run on measured data",
        ours="; ".join(
            f"{m} {table[m]['histogram']:.3g} (solved exactly, {table[m]['histogram-exact']:.3g}) "
            f"against {six[m].min():.3g} for the best other fit, which "
            f"{(swarms[m] < six[m].min()).sum()} of {len(swarms)} swarms beat"
            for m in measures
        ),
    )
