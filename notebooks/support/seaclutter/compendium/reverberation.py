"""The sonar paper's experiments and claims, each shared by several notebooks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..histogram import Histogram, histogram
from ..law import Law
from ..mixture.law import Mixture
from ..mixture.orders import Order, choose, score_orders
from ..mixture.peaks import histogram_start
from ..mixture.search import best_mixture, best_mixtures
from ..mixture.tracing import trace_em
from ..numerics import Array
from ..plots.reverberation import fit_panels
from ..plots.style import LOOKS
from ..simulate.reverberation import Pulse, simulate_reverberation
from ..stable.estimators import by_likelihood, by_log_moments
from ..stable.law import Stable
from .published import published
from .results import Results

TWO_GAUSSIANS = Mixture([0.4, 0.6], [0, 0], [1, 2])
LFM = Pulse.lfm(2e-3, (60e3, 100e3), rate=250e3)
RECORDS = {7: "fm-tail", 8: "fish-school", 9: "pinger", 10: "echosounder-tail"}
"""The public record that takes the place of each figure's private one."""
STABLES = ["stable-log-moments", "stable"]
LOG_MOMENTS = {
    "stable-log-moments": "all pairs",
    "stable-pairs": "disjoint pairs",
    "stable-magnitudes": "magnitudes",
}
MSE = "mean squared difference (MSE) between the fitted density and the histogram, in 1/peak²"
TRUE_MSE = "mean squared difference (MSE) between the fitted and the true density, in 1/value²"
_DRAWN = ["gaussian", *STABLES, "mixture"]
_AS_IN_PAPER = {"stable": "stable-log-moments"}
_LABELS = {name: LOOKS[name].label for name in _DRAWN} | {
    "stable-pairs": "Stable, log moments of disjoint pairs",
    "stable-magnitudes": "Stable, log moments of magnitudes",
    "paper-start": "Mixture, paper's start alone",
}
_IN_PROSE = {
    "gaussian": "one Gaussian",
    "stable-log-moments": "the stable law by log moments",
    "stable": "the stable law by likelihood",
    "mixture": "the mixture",
    "paper-start": "the mixture from the paper's start alone",
}


@dataclass(frozen=True, eq=False)
class Trial:
    """Samples and the laws fitted to them.

    Attributes
    ----------
    x : ndarray, shape (n,)
    laws : dict of Law
        "mixture" is the best of many starts, and "paper-start" is from the histogram start alone.
    orders : dict
        For each of those two, a row for each number of components, if there was a choice.
    truth : Law or None
        The law that drew `x`, if there is one. Errors are then from it, not from the histogram.
    """

    x: Array
    laws: dict[str, Law]
    orders: dict[str, tuple[Order, ...]]
    truth: Law | None = None

    def squared_errors(self, bars: Histogram, laws: Mapping[str, Law]) -> pd.DataFrame:
        """The terms of Eq. 11: a row for each bin, a column for each law."""
        reference = bars.averaged(self.truth) if self.truth else bars.density
        return pd.DataFrame({k: (bars.averaged(law) - reference) ** 2 for k, law in laws.items()})

    def mse(self, bins: Sequence[int], **more: Law) -> pd.DataFrame:
        """Eq. 11, a row for each count of bins. K_B rests on the MSE, so it is chosen anew."""
        rows = {}
        for count in bins:
            bars, laws = histogram(self.x, count), self.laws | more
            for name, tried in self.orders.items():
                orders = [row._replace(mse=bars.mse(row.model)) for row in tried]
                laws[name] = orders[choose(orders, "parsimony") - 1].model
            rows[count] = self.squared_errors(bars, laws).mean()
        return pd.DataFrame(rows).T.rename_axis("bins")

    def draw(self, results: Results, outline: pd.DataFrame, rate: float | None, note: str) -> None:
        """Show and save the figure that the paper repeats from Figure 4 to Figure 10."""
        bars, laws = histogram(self.x), {name: self.laws[name] for name in _DRAWN}
        errors = self.squared_errors(bars, laws)
        laws |= {"truth": self.truth} if self.truth else {}
        figure = fit_panels(outline, rate, self.x, bars, laws, errors)
        densities = {name: bars.averaged(law) for name, law in laws.items()}
        numbers = pd.DataFrame({"value": bars.centres, "histogram": bars.density, **densities})
        results.figure(figure, numbers.join(errors.add_suffix(" squared error")), note=note)

    def scores(self) -> pd.DataFrame:
        """For each law: its MSE on 100 bins, its log-likelihood above the Gaussian's, and its tail.

        The tail ratio is how often the law expects the magnitudes that one sample in 1,000
        reaches, over how often they occur. 1 is right, and less means too many false alarms.
        """
        sizes = np.abs(self.x)
        level = np.quantile(sizes, 0.999)

        def beyond(law: Law) -> float:
            return float(law.sf(level) + law.cdf(-level))

        seen = beyond(self.truth) if self.truth else np.mean(sizes >= level)
        loglik = pd.Series({name: law.logpdf(self.x).mean() for name, law in self.laws.items()})
        return pd.DataFrame(
            {
                "MSE": self.mse([100]).iloc[0],
                "gain per sample": loglik - loglik["gaussian"],
                "tail ratio": {name: beyond(law) / seen for name, law in self.laws.items()},
            }
        ).rename_axis("law")

    def beside(self, printed: pd.DataFrame) -> pd.DataFrame:
        """The paper's parameters above ours, law by law; `printed` is from ``data/published``."""
        printed, parts = printed.replace({"model": _AS_IN_PAPER}), []
        for name, law in self.laws.items():
            ours = pd.DataFrame({key: np.atleast_1d(v) for key, v in law.parameters.items()})
            ours = ours.rename(columns={"weights": "weight", "means": "mean", "sigmas": "sigma"})
            parts += [
                printed[printed["model"] == name].assign(law=_LABELS[name], source="paper"),
                ours.assign(law=_LABELS[name], source="here", component=ours.index + 1),
            ]
        columns = ["weight", "mean", "sigma", "alpha", "beta", "scale", "loc"]
        return pd.concat(parts).set_index(["law", "source", "component"])[columns]


def from_histogram(x: Array, k: int) -> Mixture:
    """The mixture that accelerated EM reaches from the paper's start alone."""
    start = histogram_start(histogram(x), k)
    return trace_em(x, start, accelerate=True, tolerance=1e-3).models[-1]


def fit_laws(
    x: Array, k: int | None = None, truth: Law | None = None, likelihood: bool = True
) -> Trial:
    """Fit the paper's three laws and, if asked, the stable law by `likelihood` too.

    The mixtures have `k` components, or the paper's K_B among 1 to 8.
    """
    laws: dict[str, Law] = {
        "gaussian": Mixture(1, x.mean(), x.std()),
        "stable-log-moments": by_log_moments(x),
        **({"stable": by_likelihood(x)} if likelihood else {}),
    }
    if k:
        laws |= {"mixture": best_mixture(x, k), "paper-start": from_histogram(x, k)}
        return Trial(x, laws, {}, truth)
    orders = {
        "mixture": score_orders(x, best_mixtures(x, 8)),
        "paper-start": score_orders(x, [from_histogram(x, k) for k in range(1, 9)]),
    }
    laws |= {name: rows[choose(rows, "parsimony") - 1].model for name, rows in orders.items()}
    return Trial(x, laws, orders, truth)


def other_log_moments(x: Array) -> dict[str, Law]:
    """Two more readings of "the logarithmic moment method", both of a symmetric stable law.

    `by_log_moments` takes the moments of ln|Y| for Y the differences of all pairs. Here Y is the
    distance from the median, or the differences of disjoint pairs, drawn at random.
    """
    centre, shuffled = np.median(x), np.random.default_rng(0).permutation(x)

    def law(y: Array, terms: int) -> Stable:
        logs = np.log(np.abs(y[y != 0]))
        alpha = np.clip(6 * logs.var() / np.pi**2 - 0.5, 1 / 4, 100) ** -0.5
        scale = np.exp(logs.mean() - np.euler_gamma * (1 / alpha - 1)) / terms ** (1 / alpha)
        return Stable(alpha, 0, scale, centre)

    return {"stable-pairs": law(np.diff(shuffled)[::2], 2), "stable-magnitudes": law(x - centre, 1)}


def to_peak_one(x: ArrayLike) -> Array:
    """The paper's amplitude normalisation, which sets the units of every MSE."""
    x = np.asarray(x, dtype=float)
    return np.asarray(x / np.abs(x).max())


def cw(duration: float) -> Pulse:
    """The paper's tone, whose length it does not give."""
    return Pulse.cw(duration, 4e3, rate=25e3)


def two_gaussians(n: int, seed: int, run: int = 0, likelihood: bool = True) -> Trial:
    """Figure 4 and Table 1."""
    x = TWO_GAUSSIANS.rvs(n, np.random.default_rng([seed, run]))
    return fit_laws(x, 2, TWO_GAUSSIANS, likelihood)


def simulated(
    pulse: Pulse, window: Sequence[float], k: int, seed: int, run: int = 0, likelihood: bool = True
) -> Trial:
    """Figures 5 and 6, and Tables 2 and 3: one ping in the simulator's default sea."""
    echo = simulate_reverberation(pulse, (window[0], window[1]), np.random.default_rng([seed, run]))
    return fit_laws(to_peak_one(echo.waveform), k, likelihood=likelihood)


def over_sizes(sizes: Sequence[int], seed: int, runs: int) -> pd.DataFrame:
    """The MSEs of `two_gaussians` at each size. Only the first has the slow fit by likelihood."""
    trials = {
        f"n = {n:,}": [two_gaussians(n, seed, run, n == sizes[0]) for run in range(runs)]
        for n in sizes
    }
    return _errors(trials, [100])


def over_windows(
    pings: Sequence[tuple[Pulse, Sequence[float]]], k: int, seed: int, runs: int, bins: list[int]
) -> pd.DataFrame:
    """The same for `simulated`, at each pulse and window and at 100 and other counts of bins."""
    trials = {
        f"{pulse.duration * 1e3:g} ms, {window[0]:g} to {window[1]:g} s": [
            simulated(pulse, window, k, seed, run, (pulse, window) == pings[0])
            for run in range(runs)
        ]
        for pulse, window in pings
    }
    return _errors(trials, sorted({100, *bins}))


def _errors(trials: Mapping[str, list[Trial]], bins: list[int]) -> pd.DataFrame:
    rows = {
        (setting, run): trial.mse(bins, **other_log_moments(trial.x))
        for setting, runs in trials.items()
        for run, trial in enumerate(runs)
    }
    return pd.concat(rows, names=["setting", "run"])


def spread(errors: pd.DataFrame, printed: pd.DataFrame) -> pd.DataFrame:
    """At the first setting and 100 bins: each law's MSE, and its ratio to the Gaussian's."""
    mse = errors.xs((errors.index[0][0], 100), level=("setting", "bins"))
    ratio, paper = mse.div(mse["gaussian"], axis=0), printed_mse(printed)
    columns = {"paper": paper, "first run": mse.iloc[0], "median": mse.median()}
    columns |= {"10 %": mse.quantile(0.1), "90 %": mse.quantile(0.9)}
    columns |= {"paper's ratio": paper / paper["gaussian"], "median ratio": ratio.median()}
    return pd.DataFrame(columns, index=mse.columns).rename_axis("law")


def medians(errors: pd.DataFrame) -> pd.DataFrame:
    """At each setting, the median MSE of the Gaussian and the mixture, and the median ratios."""
    names = {"mixture": "mixture", "paper-start": "paper's start", **LOG_MOMENTS}
    mse = errors[["gaussian", "mixture"]].set_axis(["Gaussian's MSE", "mixture's MSE"], axis=1)
    ratios = errors[list(names)].div(errors["gaussian"], axis=0).rename(columns=names)
    return _median_run(mse.join(ratios.add_prefix("ratio: ")))


def _median_run(errors: pd.DataFrame) -> pd.DataFrame:
    return errors.groupby(["setting", "bins"], sort=False).median()


def judge_runs(
    results: Results, errors: pd.DataFrame, printed: pd.DataFrame, subject: str, over: str, mse: str
) -> None:
    """Give the verdicts that Tables 1 to 3 share, on the medians of the runs at each setting.

    `over` names the settings, and `mse` says what the errors are.
    """
    ratios, paper = errors.div(errors["gaussian"], axis=0), printed_mse(printed)
    error, ratio, paper_ratio = _median_run(errors), _median_run(ratios), paper / paper["gaussian"]
    data = f"Simulated, {errors.index.unique('run').size} runs at each setting"
    results.verdict(
        f"On {subject}, the mixture's mean squared error is under 0.004.",
        error["mixture"] < 0.004,
        control=error["gaussian"] < 0.004,
        over=f"cases ({over})",
        paper=f"{paper['mixture']:.2g}",
        ours=f"the median {mse}, is {span(error['mixture'])}; from the paper's start alone, "
        f"{span(error['paper-start'])}; for one Gaussian, the control, {span(error['gaussian'])}",
        data=data,
    )
    results.verdict(
        f"On {subject}, the mixture's mean squared error is under a tenth of the Gaussian's.",
        ratio["mixture"] < 0.1,
        over=f"cases ({over})",
        paper=f"{paper_ratio['mixture']:.2g} times the Gaussian's",
        ours=f"the mixture's {mse}, is {span(ratio['mixture'])} times the Gaussian's in the median "
        f"run; from the paper's start alone, {span(ratio['paper-start'])} times",
        data=data,
    )
    about_a_tenth = 0.15  # the largest ratio that the paper itself calls so
    by_estimator = "; ".join(
        f"{span(ratio[name])} from {words} ({(ratios[name] < about_a_tenth).mean():.0%})"
        for name, words in LOG_MOMENTS.items()
    )
    results.verdict(
        f"On {subject}, the stable law's mean squared error is about a tenth of the Gaussian's.",
        ratio[list(LOG_MOMENTS)].to_numpy().ravel() < about_a_tenth,
        over=f"cases (three log-moment estimators, with {over})",
        paper=f"{paper_ratio['stable-log-moments']:.2g} times the Gaussian's, in one run",
        ours=f"we ask that the stable law's {mse}, be under {about_a_tenth} times the Gaussian's "
        f"in the median run. By estimator, that ratio (and the share of single runs that pass) is "
        f"{by_estimator}",
        data=data,
    )


def published_mixture(figure: int) -> Mixture:
    """The mixture that Table 5 gives for Figure 7, 8, 9 or 10."""
    rows = published("reverberation_table5").query(f"figure == {figure} and model == 'mixture'")
    return Mixture(rows["weight"], rows["mean"], rows["sigma"])


def printed_mse(printed: pd.DataFrame) -> "pd.Series[float]":
    """The MSE of each law in Table 1, 2 or 3."""
    return printed.groupby("model", sort=False)["mse"].first().rename(_AS_IN_PAPER)


def printed_errors() -> pd.DataFrame:
    """Table 6: a row for each figure and a column for each law."""
    return published("reverberation_table6", index_col="figure").rename(columns=_AS_IN_PAPER)


def labelled(frame: pd.DataFrame) -> pd.DataFrame:
    """A table with the laws named as in the figures."""
    return frame.rename(index=_LABELS, columns=_LABELS)


def span(values: ArrayLike) -> str:
    """The least and the greatest of `values`, as a phrase for a verdict."""
    return " to ".join(
        dict.fromkeys(f"{end:.2g}" for end in np.quantile(np.asarray(values), [0, 1]))
    )


def mse_text(mse: "pd.DataFrame | pd.Series[float]") -> str:
    """The MSE of each law, or its range, as a phrase for a verdict."""
    return "; ".join(f"{span(values)} for {_IN_PROSE[str(name)]}" for name, values in mse.items())
