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


def waveform(ax: Axes, outline: pd.DataFrame, rate: float | None, peak: float = 1) -> None:
    """Draw a record's outline, scaled to `peak`. Without a `rate`, its times count samples."""
    low, high = outline[["min", "max"]].to_numpy().T
    gain = peak / max(-low.min(), high.max())
    ax.fill_between(outline.index, gain * low, gain * high, color=style.GREY, linewidth=0.4)
    ax.margins(x=0)
    ax.set(xlabel="Time (s)" if rate else "Sample")
    ax.set(ylabel="Pressure / peak" if peak == 1 else "Value")


def fit_panels(
    outline: pd.DataFrame,
    rate: float | None,
    x: Array,
    bars: Histogram,
    laws: Mapping[str, Law],
    errors: pd.DataFrame,
) -> Figure:
    """The paper's waveform, densities and squared errors, with the tails on a log axis too.

    Parameters
    ----------
    outline, rate
        As for `waveform`.
    x : ndarray, shape (n,)
    bars : Histogram
        The bins of the MSE. The peak is drawn on finer ones.
    laws : dict
        Keyed as in `style.LOOKS`, with a "mixture".
    errors : DataFrame
        The squared errors in each of `bars`. Each column gets a panel.
    """
    figure = plt.figure(figsize=(style.PAGE, 6.0))
    rows = figure.add_gridspec(3, 1, height_ratios=[1, 2, 1.35])
    wave = figure.add_subplot(rows[0], title="(a) Waveform")
    waveform(wave, outline, rate, np.abs(x).max())
    label = wave.get_ylabel()

    bulk, tails = rows[1].subgridspec(1, 2).subplots(squeeze=False)[0]
    fine = _around_peak(x, laws["mixture"], bars)
    grid = np.union1d(*(np.linspace(h.edges[0], h.edges[-1], 400) for h in (fine, bars)))
    curves = {name: law.pdf(grid) for name, law in laws.items()}
    for ax, shown in ((bulk, fine), (tails, bars)):
        ax.stairs(shown.density, shown.edges, fill=True, color=style.LIGHT_GREY, label="Histogram")
        for name, curve in curves.items():
            ax.plot(grid, curve, **style.line(name))
        ax.set(xlabel=label, ylabel="Density", xlim=shown.edges[[0, -1]])
        ax.locator_params(axis="x", nbins=6)
    bulk.set(title=f"(b) Density: the peak, in bins of {fine.width:.2g}")
    tails.set(title=f"The tails, in bins of {bars.width:.2g}", yscale="log")
    tails.set(ylim=(0.1 / (bars.n * bars.width), 2 * bulk.get_ylim()[1]))
    tails.minorticks_off()

    panels = (
        rows[2].subgridspec(1, errors.shape[1]).subplots(sharex=True, sharey=True, squeeze=False)[0]
    )
    floor, top = errors.mean().min() / 300, 40 * errors.max().max()
    for ax, name in zip(panels, errors.columns, strict=True):
        look = style.LOOKS[name]
        ax.stairs(errors[name], bars.edges, baseline=floor, fill=True, color=look.color)
        ax.set_title(f"(c) {look.label}" if ax is panels[0] else look.label)
        ax.text(
            0.04, 1, f"MSE {errors[name].mean():#.2g}", transform=ax.transAxes, va="top", size=8
        )
        ax.set(xlabel=label, xlim=bars.edges[[0, -1]], yscale="log", ylim=(floor, top))
        ax.minorticks_off()
    panels[0].set(ylabel="Squared error")
    panels[0].locator_params(axis="x", nbins=4, prune="both")
    panels[0].locator_params(axis="y", numticks=5)
    figure.legend(*bulk.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _around_peak(x: Array, law: Law, bars: Histogram) -> Histogram:
    """Where `law` is above 3 % of its peak, in 40 to 150 bins by Freedman and Diaconis's rule."""
    grid = np.linspace(bars.edges[0], bars.edges[-1], 4000)
    density = law.pdf(grid)
    low, high = grid[density >= 0.03 * density.max()][[0, -1]] + bars.width * np.array([-0.1, 0.1])
    width = 2 * np.ptp(np.quantile(x, [0.25, 0.75])) / np.cbrt(x.size)
    return histogram(x, max(40, round((high - low) / max(width, (high - low) / 150))), (low, high))
