"""Panels that several notebooks of the radar paper share."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..compendium.clutter_particles import RootHunt
from ..histogram import Histogram
from ..law import Law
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


def particles_figure(hunt: RootHunt, name: str) -> Figure:
    """Particles on their curve, whose symbol is `name`: a row per swarm size, a column per step."""
    residual, particles, unknown, root = (
        hunt.equation.residual,
        hunt.particles,
        hunt.unknown,
        hunt.root,
    )
    sizes, steps = (particles.index.unique(level) for level in (0, 1))
    near_root = root * (1 + np.outer([-1, 1], np.geomspace(1e-6, 0.1, 20)))
    grid = np.sort(np.append(np.geomspace(1.02 * hunt.lower, hunt.upper, 200), near_root))
    curve = abs(residual(grid))
    floor = 10 ** np.floor(np.log10(abs(residual(np.array([1.0001 * root])))[0]))

    figure, panels = plt.subplots(
        len(sizes), len(steps), figsize=(style.PAGE, 3.3), sharex=True, sharey=True, squeeze=False
    )
    panels[0, 0].set(yscale="log", ylim=(floor / 2, 2 * curve.max()))
    panels[0, 0].yaxis.set_minor_locator(NullLocator())
    plain_log_x(
        panels[0, 0], [tick for tick in (0.3, 1, 3, 10, 30) if hunt.lower < tick < hunt.upper]
    )
    swarms = particles[unknown].groupby(level=[0, 1])
    for ax, (_, positions) in zip(panels.flat, swarms, strict=True):
        x = positions.to_numpy()
        ax.plot(grid, curve, color=style.GREY, linewidth=0.9)
        height = abs(residual(x)).clip(floor, curve.max())
        ax.plot(x, height, "o", color=style.INDIGO, markeredgecolor="white", mew=0.5, markersize=5)
    for ax, step in zip(panels[0], steps, strict=True):
        ax.set_title(f"Step {step}")
    for ax, size in zip(panels[:, 0], sizes, strict=True):
        ax.set_ylabel(f"$|{name}({unknown})|$, {size} particles")
    figure.supxlabel(f"Trial value of ${unknown}$")
    return figure
