"""The panels of the report. No name from a user's file is drawn, so none is read as TeX."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from ...detection.recorded import Magnitude
from ...fitting.samples import CHUNK, from_intensity, thinned
from ...histogram import histogram
from ...plots import style
from .channel import Channel

_NAMES = {"iq": "Magnitude", "db": "Level (dB)", "signed": "Value"}


def plot_course(channel: Channel, rate: float | None) -> Figure:
    """The samples against time, each stroke spanning their extremes, and their correlation."""
    figure, (wave, lags) = plt.subplots(1, 2, figsize=(style.PAGE, 2.5), width_ratios=(2, 1))
    x, kind = channel.x, channel.fit.health.kind
    edges = np.linspace(0, len(x), min(len(x), 1200) + 1).astype(int)
    parts = (abs(part) if kind == "iq" else part for part in np.split(x, edges[1:-1]))
    extremes = np.array([(part.min(), part.max()) for part in parts], dtype=float)
    time = edges[:-1].repeat(2) / (rate or 1)
    wave.plot(time, extremes.ravel(), color=style.GREY, linewidth=0.5)
    wave.set(xlabel="Time (s)" if rate else "Sample", ylabel=_NAMES.get(kind, kind.title()))
    wave.set(title="Samples", xmargin=0)
    correlation = channel.course.correlation
    lags.axhline(0, color=style.BLACK, linewidth=0.6, linestyle="-")
    lags.plot(np.arange(1, len(correlation)), correlation[1:], linewidth=0.9)
    lags.set(title="Correlation of magnitudes", xlabel="Lag (samples)", xscale="log")
    lags.set(ylim=(min(-0.1, correlation.min() - 0.05), 1))
    return figure


def plot_laws(channel: Channel) -> Figure:
    """The laws over the histogram, and over the share of samples above each level."""
    figure, (bulk, tail) = plt.subplots(1, 2, figsize=(style.PAGE, 3.1))
    record, signed = channel.record, channel.record.signed
    some = thinned(record.values, min(record.n, CHUNK))
    some = some if signed else np.sqrt(some)
    low, high = np.quantile(some, [0.005, 0.995] if signed else [0, 0.98])
    span = (low if signed else 0.0, high) if low < high else None
    bars = histogram(some, int(np.clip(np.sqrt(record.n) / 2, 5, 80)), span)
    bulk.stairs(bars.density, bars.edges, fill=True, color=style.LIGHT_GREY)
    bulk.set(title="Density", xlabel="Value" if signed else "Amplitude", xmargin=0)
    bulk.locator_params("x", nbins=5)

    magnitudes = np.sort(abs(record.values) if signed else np.sqrt(record.values))
    ranks = np.unique(np.geomspace(1, record.n / 2, 150).astype(int))
    levels = np.unique(magnitudes[-ranks])
    levels = levels[levels > 0]
    # Half of the samples at a level count as above it, which is fair on ADC steps too.
    below = (magnitudes.searchsorted(levels) + magnitudes.searchsorted(levels, "right")) / 2
    shares = 1 - below / record.n
    tail.plot(20 * np.log10(levels), shares, **style.marked("data", linestyle="", zorder=1))
    grid = np.geomspace(levels[0], 1.6 * levels[-1], 200)
    for name, law in channel.laws.items():
        bulk.plot(bars.centres, bars.averaged(law), **style.line(name))
        beyond = (Magnitude(law) if signed else law).sf(grid)
        tail.plot(from_intensity(grid**2, "db"), beyond, **style.line(name))
    rail = min(abs(record.floor), abs(record.ceiling)) ** 2 if signed else record.ceiling
    if 0 < rail < np.inf:
        ends = from_intensity([rail, grid[-1] ** 2], "db")
        tail.axvspan(*ends, color=style.LIGHT_GREY, alpha=0.5, linewidth=0, label="Clipping")
    tail.set(title="Tail", xlabel="Level (dB re 1)", ylabel="Share of samples above")
    tail.set(yscale="log", ylim=(0.2 / record.n, 1))
    figure.legend(*tail.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure
