"""The sonar paper's experiments, each shared by a figure and a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..fitting.fit import Fit
from ..fitting.law import Array, Law
from ..histogram import Histogram, histogram
from ..mixture.fitting import fit_mixture
from ..mixture.law import Mixture
from ..plots.reverberation import fit_panels
from ..plots.style import LOOKS
from ..simulate.reverberation import Pulse, simulate_reverberation
from ..stable.fitting import fit_stable
from .published import published
from .recordings import NamedRecord, load_record
from .results import Results

TWO_GAUSSIANS = Mixture([0.4, 0.6], [0, 0], [1, 2])
LFM = Pulse.lfm(2e-3, (60e3, 100e3), rate=250e3)
CW = Pulse.cw(10e-3, 4e3, rate=25e3)  # the paper gives no length
RECORDS = {7: "fm-tail", 8: "fish-school", 9: "pinger", 10: "echosounder"}
"""The public record that stands for the private one of each figure."""
RARE = 1e-3
STABLES = ["stable-log-moments", "stable"]
_AS_IN_PAPER = {"stable": "stable-log-moments"}
_LABELS = {name: LOOKS[name].label for name in ("gaussian", *STABLES, "mixture")}


@dataclass(frozen=True, eq=False)
class Trial:
    """One waveform and the laws fitted to it, keyed as in `plots.style.LOOKS`.

    Attributes
    ----------
    x : ndarray, shape (n,)
    bars : Histogram
    fits : dict of Fit
    truth : Law or None
        The law that drew `x`, if there is one. Errors are then measured from it, not from `bars`.
    """

    x: Array
    bars: Histogram
    fits: dict[str, Fit[Law]]
    truth: Law | None = None

    @property
    def laws(self) -> dict[str, Law]:
        """The fitted laws."""
        return {name: fit.model for name, fit in self.fits.items()}

    def densities(self) -> pd.DataFrame:
        """The histogram and each law's density, averaged over the same bins."""
        laws = self.laws | ({"truth": self.truth} if self.truth else {})
        columns = {name: self.bars.averaged(law) for name, law in laws.items()}
        index = pd.Index(self.bars.centres, name="value")
        return pd.DataFrame({"histogram": self.bars.density, **columns}, index=index)

    def squared_errors(self) -> pd.DataFrame:
        """The terms of Eq. 11: a row for each bin, a column for each law."""
        densities = self.densities()
        reference = densities["truth" if self.truth else "histogram"]
        return densities[list(self.fits)].sub(reference, axis=0) ** 2

    def draw(self, results: Results, rate: float | None, start: float = 0, note: str = "") -> None:
        """Show and save the figure that the paper repeats from Figure 4 to Figure 10."""
        densities, errors = self.densities(), self.squared_errors()
        figure = fit_panels(self.x, rate, start, densities, errors)
        results.figure(figure, densities.join(errors.add_suffix(" squared error")), note=note)

    def scores(self) -> pd.DataFrame:
        """For each law: its MSE, its log-likelihood above the Gaussian's, and its tail.

        The tail ratio is how often the law expects the magnitudes that one sample in 1,000
        reaches, over how often they occur. 1 is right, and less means too many false alarms.
        """
        sizes = np.abs(self.x)
        level = np.quantile(sizes, 1 - RARE)
        if self.truth:
            seen = self.truth.sf(level) + self.truth.cdf(-level)
        else:
            seen = np.mean(sizes >= level)
        baseline = self.fits["gaussian"].loglik
        return pd.DataFrame(
            {
                "MSE": self.squared_errors().mean(),
                "gain per sample": {k: (f.loglik - baseline) / f.n for k, f in self.fits.items()},
                "tail ratio": {
                    k: (f.sf(level) + f.cdf(-level)) / seen for k, f in self.laws.items()
                },
            }
        ).rename_axis("law")

    def parameters(self) -> pd.DataFrame:
        """A row for each law and component, in the layout of the published tables."""
        rows = []
        for name, law in self.laws.items():
            if isinstance(law, Mixture):
                parts = enumerate(zip(law.weights, law.means, law.sigmas, strict=True), 1)
                rows += [
                    {"model": name, "component": i, "weight": w, "mean": m, "sigma": s}
                    for i, (w, m, s) in parts
                ]
            else:
                rows.append({"model": name, "component": 1, **law.parameters})
        return pd.DataFrame(rows)


def fit_laws(x: Array, k: int | None = None, truth: Law | None = None) -> Trial:
    """Fit the paper's three laws, and the stable law by likelihood too.

    The mixture has `k` components, or the paper's K_B among 1 to 8.
    """
    fits: dict[str, Fit[Law]] = {
        "gaussian": fit_mixture(x, 1),
        "stable-log-moments": fit_stable(x, "log-moments"),
        "stable": fit_stable(x),
        "mixture": fit_mixture(x, k, order="parsimony"),
    }
    return Trial(x, histogram(x), fits, truth)


def to_peak_one(x: ArrayLike) -> Array:
    """The paper's amplitude normalisation, which sets the units of every MSE."""
    x = np.asarray(x, dtype=float)
    return np.asarray(x / np.abs(x).max())


def two_gaussians(n: int, seed: int, run: int = 0) -> Trial:
    """Figure 4 and Table 1."""
    x = TWO_GAUSSIANS.rvs(n, np.random.default_rng([seed, run]))
    return fit_laws(x, 2, TWO_GAUSSIANS)


def simulated(pulse: Pulse, window: tuple[float, float], k: int, seed: int, run: int = 0) -> Trial:
    """Figures 5 and 6, and Tables 2 and 3: one ping in the simulator's default sea."""
    echo = simulate_reverberation(pulse, window, np.random.default_rng([seed, run]))
    return fit_laws(to_peak_one(echo.waveform), k)


def published_mixture(figure: int) -> Mixture:
    """The mixture that Table 5 gives for Figure 7, 8, 9 or 10."""
    rows = published("reverberation_table5").query(f"figure == {figure} and model == 'mixture'")
    return Mixture(rows["weight"], rows["mean"], rows["sigma"])


def sonar_record(figure: int, data: str | Path | None, seed: int) -> NamedRecord:
    """The record of Figure 7, 8, 9 or 10, or draws from its published mixture."""
    law, rng = published_mixture(figure), np.random.default_rng([seed, figure])
    return load_record(RECORDS[figure], data, partial(law.rvs, rng=rng))


def measured(record: NamedRecord) -> Trial:
    """Figures 7 to 10, and Tables 5 and 6."""
    return fit_laws(to_peak_one(record.samples))


def beside_paper(trial: Trial, printed: pd.DataFrame) -> pd.DataFrame:
    """The paper's parameters above ours, law by law; `printed` is from ``data/published``."""
    printed = printed.replace({"model": _AS_IN_PAPER}).assign(source="paper")
    rows = pd.concat([printed, trial.parameters().assign(source="here")])
    rows = pd.concat([rows[rows["model"] == name] for name in trial.fits])
    rows["law"] = rows["model"].map(_LABELS)
    columns = ["weight", "mean", "sigma", "alpha", "beta", "scale", "loc"]
    return rows.set_index(["law", "source", "component"])[columns]


def labelled(frame: pd.DataFrame) -> pd.DataFrame:
    """A table with the laws named as in the figures."""
    return frame.rename(index=_LABELS, columns=_LABELS)


def printed_mse(printed: pd.DataFrame) -> "pd.Series[float]":
    """The MSE of each law in Table 1, 2 or 3."""
    return printed.groupby("model", sort=False)["mse"].first().rename(_AS_IN_PAPER)


def printed_errors() -> pd.DataFrame:
    """Table 6: a row for each figure and a column for each law."""
    return published("reverberation_table6", index_col="figure").rename(columns=_AS_IN_PAPER)


def over_runs(trials: Sequence[Trial], printed: pd.DataFrame) -> pd.DataFrame:
    """Each law's MSE in the paper, in the first run, and over all runs, and its ratio to the
    Gaussian's in the same run."""
    mse = pd.DataFrame([trial.squared_errors().mean() for trial in trials])
    ratio, paper = mse.div(mse["gaussian"], axis=0), printed_mse(printed)
    columns = {"paper": paper, "first run": mse.iloc[0], "median": mse.median()}
    columns |= {"10 %": mse.quantile(0.1), "90 %": mse.quantile(0.9)}
    columns |= {"paper's ratio": paper / paper["gaussian"], "median ratio": ratio.median()}
    return pd.DataFrame(columns, index=mse.columns).rename_axis("law")


def judge_runs(results: Results, errors: pd.DataFrame, subject: str, data: str) -> None:
    """Give the verdicts that Tables 1 to 3 share, from the table that `over_runs` makes."""
    mixture, ratios = errors.loc["mixture"], errors["median ratio"]
    paper_ratios = errors["paper's ratio"]
    results.verdict(
        f"On {subject}, the mixture's MSE is under 0.004 and under a tenth of the Gaussian's.",
        [errors["median"]["mixture"] < 0.004, ratios["mixture"] < 0.1],
        paper=f"{mixture['paper']:.2g}, which is {paper_ratios['mixture']:.2g} of the Gaussian's",
        ours=f"median {mixture['median']:.2g} (10 % to 90 %: {mixture['10 %']:.2g} to "
        f"{mixture['90 %']:.2g}), which is {ratios['mixture']:.2g} of the Gaussian's",
        data=data,
    )
    results.verdict(
        f"On {subject}, the stable law's MSE is about a tenth of the Gaussian's, or less.",
        ratios[STABLES] < 0.15,  # the largest ratio that the paper itself calls about a tenth
        paper=f"{paper_ratios['stable-log-moments']:.2g} of the Gaussian's",
        ours=f"median {ratios['stable-log-moments']:.2g} by logarithmic moments and "
        f"{ratios['stable']:.2g} by likelihood, where we count under 0.15 as about a tenth",
        data=data,
    )


def mse_text(mse: "pd.Series[float]") -> str:
    """The MSE of each law, as a phrase for a verdict."""
    return "; ".join(f"{_LABELS[str(name)]} {value:.2g}" for name, value in mse.items())
