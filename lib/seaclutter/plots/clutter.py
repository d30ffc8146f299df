"""Panels that several notebooks of the radar paper share."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..fitting.law import Law
from ..histogram import Histogram
from . import style

LABELS = {method: look.label for method, look in style.LOOKS.items()} | {
    "histogram": "Histogram fit, HPSO"
}
"""Each method's name in legends and tables, for ``DataFrame.rename``."""


def legend_below(ax: Axes, columns: int = 4) -> None:
    """Put the legend of `ax` under its whole figure, clear of the data."""
    handles, labels = ax.get_legend_handles_labels()
    ax.figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def plain_log_x(ax: Axes, ticks: list[float]) -> None:
    """Make the x axis logarithmic, with these ticks as plain numbers."""
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())


def fits_figure(bars: Histogram, laws: Mapping[str, Law]) -> tuple[Figure, pd.DataFrame]:
    """Laws over a histogram, on a linear and a log axis; returns the densities drawn, too."""
    densities = pd.DataFrame(
        {"data": bars.density} | {method: bars.averaged(law) for method, law in laws.items()},
        index=pd.Index(bars.centres, name="amplitude"),
    )
    figure, (body, tail) = plt.subplots(1, 2, figsize=(style.PAGE, 3.3))
    for ax in (body, tail):
        ax.stairs(bars.density, bars.edges, fill=True, color=style.LIGHT_GREY, label="Samples")
        for method in laws:
            ax.plot(densities[method], **style.line(method, label=LABELS[method], linewidth=1.1))
        ax.set(xlabel="Amplitude $x$", ylabel="Probability density", xlim=(0, bars.edges[-1]))
    body.set(title="(a) The body")
    tail.set(title="(b) The tail", yscale="log", ylim=(0.3 / (bars.n * bars.width), None))
    legend_below(body)
    return figure, densities.rename(columns=LABELS)
