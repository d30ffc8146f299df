"""Panels that several notebooks of the radar paper share."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..histogram import Histogram
from ..law import Law
from . import style

LABELS = {method: look.label for method, look in style.LOOKS.items()} | {
    "histogram": "Histogram fit, HPSO"
}
"""Each method's name in legends and tables, for ``DataFrame.rename``."""


def two_panels(width: float, height: float, **options: Any) -> tuple[Figure, Any]:
    """Two panels side by side, or one above the other if `width` (inches) is a column's."""
    if width > 1.5 * style.COLUMN:
        return plt.subplots(1, 2, figsize=(width, height), **options)
    return plt.subplots(2, 1, figsize=(width, 1.5 * height), **options)


def legend_below(ax: Axes, columns: int = 4) -> None:
    """Put the legend of `ax` under its whole figure, in as many of `columns` as fit.

    The figure grows by what the legend needs beyond two rows, so that the panels keep their size.
    """
    figure = ax.get_figure(root=True)
    assert figure is not None
    entries = ax.get_legend_handles_labels()
    for ncols in range(columns, 0, -1):
        legend = figure.legend(*entries, loc="outside lower center", ncols=ncols, columnspacing=1)
        width, height = np.divide(legend.get_window_extent().size, figure.dpi)
        if width < 0.98 * figure.get_figwidth() or ncols == 1:
            break
        legend.remove()
    figure.set_figheight(figure.get_figheight() + max(height - 0.4, 0))


def plain_log_x(ax: Axes, ticks: Sequence[float]) -> None:
    """Make the x axis logarithmic, with these ticks as plain numbers."""
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())


def fits_figure(
    bars: Histogram, laws: Mapping[str, Law], band: Sequence[float] = ()
) -> tuple[Figure, pd.DataFrame]:
    """Laws over a histogram, and their ratio to it; returns the densities in its bins, too.

    `band` is a range of amplitude to shade, as the paper's heavy tail.
    """
    densities = pd.DataFrame(
        {"data": bars.density} | {method: bars.averaged(law) for method, law in laws.items()},
        index=pd.Index(bars.centres, name="amplitude"),
    )
    figure, panels = plt.subplots(2, 2, figsize=(style.PAGE, 5.3))
    (body, tail), (body_ratio, tail_ratio) = panels
    x = np.linspace(0, bars.edges[-1], 400)
    looks = {method: style.line(method, label=LABELS[method], linewidth=1.1) for method in laws}
    for ax in (body, tail):
        ax.stairs(bars.density, bars.edges, fill=True, color=style.LIGHT_GREY, label="Samples")
        for method, law in laws.items():
            ax.plot(x, law.pdf(x), **looks[method])
        ax.set(xlabel="Amplitude $x$", ylabel="Probability density", xlim=(0, x[-1]))
    body.set(title="(a) The body")
    tail.set(title="(b) The tail", yscale="log", ylim=(0.3 / (bars.n * bars.width), None))

    # Ratios are taken in wider bins, each with 10 samples or more, or noise would hide the fits.
    starts, below = [0], np.append(0, bars.counts.cumsum())
    for i in range(len(bars.counts)):
        enough = min(below[i] - below[starts[-1]], below[-1] - below[i]) >= 10
        if enough and i - starts[-1] >= len(bars.counts) / 20:
            starts.append(i)
    edges, counts = bars.edges[[*starts, -1]], np.add.reduceat(bars.counts, starts)
    centres, noise = (edges[1:] + edges[:-1]) / 2, 1 / np.sqrt(counts)
    ratios = {method: bars.n * np.diff(law.cdf(edges)) / counts for method, law in laws.items()}
    inside = max(int((counts.cumsum() < 0.95 * bars.n).sum()), 2)
    for ax, part in ((body_ratio, slice(inside)), (tail_ratio, slice(None))):
        limits = centres[part], 1 - noise[part], 1 + noise[part]
        ax.fill_between(*limits, color=style.SKY, alpha=0.2, lw=0, label="Counting noise, ±1 sd")
        ax.axhline(1, color=style.BLACK, linewidth=0.6, linestyle="-")
        for method, ratio in ratios.items():
            size = 6.5 if method == "score" else 3.5  # or it would hide under the 2-D likelihood
            look = looks[method] | {"marker": style.LOOKS[method].marker, "markersize": size}
            ax.plot(centres[part], ratio[part], **look)
        ax.set(xlabel="Amplitude $x$", ylabel="Fit / histogram", xlim=0)
    body_ratio.set(title="(c) Their ratio in the body")
    tail_ratio.set(title="(d) Their ratio throughout", xlim=(0, x[-1]))
    tail_ratio.fill_between([], [], color=style.LIGHT_GREY, label="Samples")
    if len(band) and band[0] < x[-1]:
        label = f"The paper's tail, {band[0]:g} to {band[1]:g}"
        for ax in (tail, tail_ratio):
            ax.axvspan(
                band[0], band[1], color=style.ORANGE, alpha=0.15, lw=0, label=label, zorder=0
            )
    legend_below(tail_ratio)
    return figure, densities.rename(columns=LABELS)
