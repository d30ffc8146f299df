"""Maps over time and range, and achieved against design false-alarm rates."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..detection.maps import Map
from ..fitting.samples import from_intensity, to_intensity
from . import style


def plot_map(found: Map, rate: float | None = None) -> Figure:
    """Draw a `Map`'s 1/a, power and threshold over time and range cell; gaps are left grey.

    Parameters
    ----------
    found
        From `fit_map`. For a law without a `tail`, its first parameter stands in for 1/a.
    rate
        The pulse rate in hertz, to give time in seconds rather than pulses.
    """
    kind = "amplitude" if found.kind == "signed" else found.kind
    panels: dict[str, Any] = {}
    name = "tail" if "tail" in found.parameters else next(iter(found.parameters))
    if found.parameters[name].ndim == 2:
        inverse = "1/a" if "a" in found.parameters else "1/shape"
        panels[f"Spikiness, {inverse}" if name == "tail" else name] = found.parameters[name]
    panels["Mean power (dB)"] = from_intensity(found.power, "db")
    threshold = from_intensity(to_intensity(found.threshold, kind), "db")
    panels[f"Threshold at {found.pfa:g} (dB)"] = threshold

    times = np.append(found.start, found.start[-1] + found.window) / (rate or 1)
    cells = np.arange(found.power.shape[1] + 1) - 0.5
    fig, axes = plt.subplots(1, len(panels), figsize=(style.PAGE, 2.8), sharey=True)
    for ax, (title, values) in zip(axes, panels.items(), strict=True):
        fig.colorbar(ax.pcolormesh(cells, times, values, rasterized=True), ax=ax)
        ax.set(title=title, xlabel="Range cell", facecolor=style.LIGHT_GREY)
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        ax.grid(False)
    axes[0].set_ylabel("Time (s)" if rate else "Pulse")
    return fig


def rate_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """From `compare`'s table: achieved over design false-alarm rate, a column for each design."""
    rates = table.filter(like="pfa ").rename(columns=lambda name: float(name.split()[1]))
    return rates.div(rates.columns.to_series())


def draw_rate_ratios(ax: Axes, ratios: pd.DataFrame, least: float = 0.02) -> None:
    """Draw each row of `rate_ratios`, over a band for a factor of 1.5.

    Ratios below `least`, zero among them, are drawn at `least`.
    """
    ax.axhspan(1 / 1.5, 1.5, color=style.LIGHT_GREY, linewidth=0)
    for name, row in ratios.iterrows():
        ax.plot(row.index, row.clip(lower=least), **style.marked(str(name)))
    ax.set(xscale="log", yscale="log", xlabel="Design rate", ylabel="Achieved / design")
    ax.xaxis.set_inverted(True)
