"""Panels that several notebooks of the radar paper share."""

from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..numerics import Array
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
    ax.set_xticks([], minor=True)


def particles_figure(
    cost: Callable[[Array], Array], grid: Array, trails: Sequence[Array], steps: Sequence[int]
) -> Figure:
    """A row for each swarm's positions (steps + 1, particles, 1), on its cost along `grid`."""
    figure, panels = plt.subplots(len(trails), len(steps), sharex=True, sharey=True)
    figure.set_size_inches(style.PAGE, 3.3)
    curve = cost(grid[:, None])
    for row, trail in zip(panels, trails, strict=True):
        row[0].set_ylabel(f"$|f|$, {trail.shape[1]} particles")
        for ax, step in zip(row, steps, strict=True):
            height = np.fmin(cost(trail[step]), curve.max()).clip(curve.min())
            ax.loglog(grid, curve, color=style.GREY)
            ax.plot(trail[step], height, "o", color=style.INDIGO, mec="white", markersize=5)
            ax.set_title(f"Step {step}")
    ax.set_yticks([], minor=True)
    plain_log_x(ax, [tick for tick in (0.3, 1, 3, 10, 30, 100) if grid[0] < tick < grid[-1]])
    return figure
