"""The panels that the sonar paper's figures share."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..histogram import Histogram, histogram
from ..law import Law
from ..numerics import Array
from . import style

LOOKS = {
    "Gaussian": "gaussian",
    "Stable, log moments": "stable-log-moments",
    "Mixture, plain EM": "mixture",
    "Stable, likelihood": "stable",
    "True law": "truth",
}
"""The key in `style.LOOKS` of each law that is drawn as a curve."""
# Fixed, since an automatic layout takes as long as the fits.
MARGINS = {"left": 0.1, "right": 0.98, "bottom": 0.14, "top": 0.96, "wspace": 0.35, "hspace": 0.5}
PEAK_FLOOR = 0.03  # of the highest bin: what is lower shows only on the log axis


def waveform(ax: Axes, outline: pd.DataFrame, rate: float | None, peak: float = 1) -> None:
    """Draw a record's outline, scaled to `peak`. Without a `rate`, its times count samples."""
    low, high = outline[["min", "max"]].to_numpy().T
    gain = peak / max(-low.min(), high.max())
    ax.fill_between(outline.index, gain * low, gain * high, color=style.GREY, linewidth=0.4)
    ax.margins(x=0)
    ax.set_xlabel("Time (s)" if rate else "Sample")
    ax.set_ylabel("Pressure / peak" if peak == 1 else "Value")


def fit_panels(
    outline: pd.DataFrame,
    rate: float | None,
    x: Array,
    bars: Histogram,
    laws: Mapping[str, Law],
    errors: pd.DataFrame,
) -> tuple[Figure, pd.DataFrame]:
    """The layout of Figures 4 to 10, and the numbers in it.

    `outline` and `rate` are as for `waveform`, and `bars` are the bins of the MSE of the samples
    `x`. `errors` has each law's squared error in each bin. Only the `laws` in `LOOKS` get curves.
    """
    figure = plt.figure(figsize=(style.PAGE, 6.8), layout="none")
    axes = figure.subplot_mosaic("ww;pt;sm", height_ratios=[1, 2, 2], gridspec_kw=MARGINS)
    wave, peak, tails, sums, totals = axes.values()
    waveform(wave, outline, rate, np.abs(x).max())
    wave.set_title("(a) Waveform")

    fine = _around_peak(x, bars)
    for ax, shown in ((peak, fine), (tails, bars)):
        ax.stairs(shown.density, shown.edges, fill=True, color=style.LIGHT_GREY, label="Histogram")
        ax.set(xlabel=wave.get_ylabel(), ylabel="Density", xlim=shown.edges[[0, -1]])
    grid = np.union1d(*(np.linspace(h.edges[0], h.edges[-1], 400) for h in (fine, bars)))
    running = errors.cumsum() / len(errors)
    for name in filter(laws.__contains__, LOOKS):
        look = style.line(LOOKS[name], label=name)
        density = laws[name].pdf(grid)
        peak.plot(grid, density, **look)
        tails.plot(grid, density, **look)
        if name in errors:
            sums.plot(bars.edges[1:], running[name], **look)
    peak.set_title("(b) Density: the peak")
    limits = 0.1 / (bars.n * bars.width), 2 * peak.get_ylim()[1]
    tails.set(title="The tails", yscale="log", ylim=limits)

    mse = errors.mean()
    sums.set(title="(c) Squared error, summed from the left", xlabel=wave.get_ylabel())
    sums.set(ylabel="Part of the MSE", yscale="log", ylim=(mse.min() / 30, 2 * mse.max()))
    _compare(totals, mse)
    for ax in (peak, tails, sums, totals):
        ax.minorticks_off()
        ax.locator_params(axis="x", nbins=4)
    for ax in (tails, sums):
        ax.yaxis.set_major_formatter("{x:g}")
    figure.legend(*peak.get_legend_handles_labels(), loc="lower center", ncols=3)
    densities = {name: bars.averaged(law) for name, law in laws.items()}
    numbers = pd.DataFrame({"value": bars.centres, "histogram": bars.density, **densities})
    return figure, numbers.join(errors.add_suffix(" squared error"))


def _compare(ax: Axes, mse: "pd.Series[float]") -> None:
    """Each MSE on a linear axis: a factor of 8 makes a bar 8 times as long."""
    rivals = mse.drop("Gaussian")  # it would dwarf the others, so the title has it
    colors = [style.LOOKS[LOOKS.get(name, "data")].color for name in rivals.index]
    drawn = ax.barh(rivals.index.str.replace(", ", ",\n"), rivals, 0.6, color=colors)
    ax.bar_label(drawn, fmt="%#.2g", padding=3, size=8)
    ax.set(title=f"MSE; the Gaussian's is {mse['Gaussian']:#.2g}", xlabel="MSE")
    ax.set(xlim=(0, 1.4 * rivals.max()))
    ax.invert_yaxis()


def _around_peak(x: Array, bars: Histogram) -> Histogram:
    """The span of the high bins, in 40 to 150 finer ones by Freedman and Diaconis's rule."""
    high = bars.centres[bars.counts >= PEAK_FLOOR * bars.counts.max()]
    span = high[0] - bars.width, high[-1] + bars.width
    width = 2 * np.ptp(np.quantile(x, [0.25, 0.75])) / np.cbrt(x.size)
    return histogram(x, max(40, round(np.ptp(span) / max(width, np.ptp(span) / 150))), span)
