"""Maps over time and range, and hits over time and Doppler."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..fitting.samples import from_intensity, to_intensity
from ..plots import style
from .doppler import Dwells
from .maps import Map


def plot_map(found: Map, rate: float | None = None) -> Figure:
    """Draw a `Map`'s 1/a, power and threshold over time and range cell; gaps are left grey.

    Parameters
    ----------
    found
        From `fit_map`. For a law without a `tail`, its first parameter stands in for 1/a.
    rate
        The pulse rate in hertz, to give time in seconds rather than pulses.
    """
    panels = {}
    name = "tail" if "tail" in found.parameters else next(iter(found.parameters))
    if found.parameters[name].ndim == 2:
        inverse = "1/a" if "a" in found.parameters else "1/shape"
        panels[f"Spikiness, {inverse}" if name == "tail" else name] = found.parameters[name]
    panels["Mean power (dB)"] = from_intensity(found.power, "db")
    threshold = from_intensity(to_intensity(found.threshold, found.kind), "db")
    panels[f"Threshold at {found.pfa:g} (dB)"] = threshold

    times = np.append(found.start, found.start[-1] + found.window) / (rate or 1)
    cells = np.arange(found.power.shape[1] + 1) - 0.5
    fig, axes = plt.subplots(1, len(panels), figsize=(style.PAGE, 2.8), sharey=True)
    for ax, (title, values) in zip(axes, panels.items(), strict=True):
        fig.colorbar(ax.pcolormesh(cells, times, values, rasterized=True), ax=ax)
        ax.set(title=title, xlabel="Range cell", facecolor=style.LIGHT_GREY)
        ax.locator_params("x", integer=True, min_n_ticks=1)
        ax.grid(False)
    axes[0].set_ylabel("Time (s)" if rate else "Pulse")
    return fig


def plot_dwells(c: ArrayLike, found: Dwells, names: Sequence[str] | None = None) -> Figure:
    """Draw the spectrum of I/Q over time and Doppler, with a ring round each hit.

    Parameters
    ----------
    c : array_like of complex, shape (n,) or (n, cells)
        What `detect` searched, time first. Of many cells, the four with most hits are drawn.
    found
        From `detect`.
    names
        The cells' names, in place of their numbers.
    """
    count, pulses = len(found.hits), found.pulses
    hits, doppler = found.hits.reshape(count, -1), found.doppler.reshape(count, -1)
    dwells = np.nan_to_num(np.asarray(c)[: count * pulses]).reshape(count, pulses, -1)
    cells = np.sort(np.argsort(-hits.sum(axis=0), kind="stable")[:4])
    dwell = pulses / found.rate
    lowest = -(pulses // 2 + 0.5) / dwell  # the edge of the first Doppler bin
    extent = (0, count * dwell, lowest, lowest + found.rate)
    size = (style.PAGE, 0.8 + 2 * len(cells))
    fig, axes = plt.subplots(len(cells), figsize=size, sharex=True, squeeze=False)
    for ax, cell in zip(axes[:, 0], cells, strict=True):
        spectra = np.fft.fft(dwells[:, :, cell] * np.hanning(pulses), norm="ortho")
        power = from_intensity(abs(np.fft.fftshift(spectra, axes=1).T) ** 2, "db")
        low, high = np.quantile(power[power > -np.inf], [0.1, 0.9995]) if spectra.any() else (0, 1)
        image = ax.imshow(power, "Greys", vmin=low, vmax=high, origin="lower", extent=extent)
        fig.colorbar(image, ax=ax, label="Power (dB)")
        own = np.flatnonzero(hits[:, cell])
        ax.plot(
            (own + 0.5) * dwell, doppler[own, cell], "o", color=style.VERMILION, mfc="none", mew=0.7
        )
        name = f"Cell {names[cell] if names else cell}: " if hits.shape[1] > 1 else ""
        ax.set_title(f"{name}{len(own):,} hits in {count:,} dwells", parse_math=False)
        ax.set(aspect="auto", ylabel="Doppler (Hz)" if found.rate != 1 else "Cycles per pulse")
        ax.grid(False)
    axes[-1, 0].set_xlabel("Time (s)" if found.rate != 1 else "Pulse")
    return fig
