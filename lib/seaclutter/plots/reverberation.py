"""The panels that the sonar paper's figures share."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..fitting.law import Array
from . import style


def waveform(ax: Axes, x: Array, rate: float | None, start: float = 0.0) -> None:
    """Plot samples scaled to peak 1 against time, or unscaled ones against their number.

    The line is rasterised, so that a PDF stays small and carries no measured samples.
    """
    time = np.arange(len(x)) if rate is None else start + np.arange(len(x)) / rate
    ax.plot(time, x, color=style.GREY, linewidth=0.4, linestyle="-", rasterized=True)
    ax.margins(x=0)
    if rate is None:
        ax.set(xlabel="Sample", ylabel="Value")
    else:
        ax.set(xlabel="Time (s)", ylabel="Pressure / peak")


def fit_panels(
    x: Array, rate: float | None, start: float, densities: pd.DataFrame, errors: pd.DataFrame
) -> Figure:
    """The paper's waveform, densities and squared errors, and the densities again on a log axis.

    Parameters
    ----------
    x, rate, start
        As for `waveform`.
    densities : DataFrame
        Indexed by bin centre: the column "histogram", then one for each key of `style.LOOKS`.
    errors : DataFrame
        The squared errors in the same bins.
    """
    figure, ((wave, bulk), (error, tails)) = plt.subplots(2, 2, figsize=(style.PAGE, 5))
    waveform(wave, x, rate, start)
    bars, centres = densities["histogram"].to_numpy(), densities.index.to_numpy()
    width = centres[1] - centres[0]
    edges = np.append(centres - width / 2, centres[-1] + width / 2)
    for ax in (bulk, tails):
        ax.stairs(bars, edges, fill=True, color=style.LIGHT_GREY, label="Histogram")
        for name in densities.columns.drop("histogram"):
            ax.plot(densities[name], **style.line(name))
    for name in errors.columns:
        error.plot(errors[name], **style.line(name, linewidth=1))

    wave.set(title="(a) Waveform")
    shared = {"xlabel": wave.get_ylabel(), "xlim": edges[[0, -1]]}
    middle = np.clip(np.quantile(x, [0.01, 0.99]) + 3 * width * np.array([-1, 1]), *edges[[0, -1]])
    bulk.set(title="(b) Density, in the bulk", ylabel="Density", **shared | {"xlim": middle})
    worst, one_sample = errors.to_numpy().max(), 1 / (len(x) * width)
    error.set(title="(c) Squared error", ylabel="Density²", ylim=(1e-8 * worst, 3 * worst))
    tails.set(title="(d) Density, with the tails", ylabel="Density")
    tails.set(ylim=(0.1 * one_sample, 2 * densities.to_numpy().max()))
    for ax in (error, tails):
        ax.set(yscale="log", **shared)
        ax.minorticks_off()
    for ax in (bulk, error, tails):
        ax.locator_params(axis="x", nbins=6)
    figure.legend(*bulk.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
