"""Summaries of measured records: all that the papers' figures need, and none of the samples."""

from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..checks import waveform
from ..numerics import Array, Indices
from .files import write_whole
from .own_file import File, own_clutter, own_waveform
from .places import ROOT
from .recordings import NamedRecord, load_record

FOLDER = ROOT / "data" / "summaries"
CLUTTER = ("ipix", "ipix-whole", "ipix-calm", "ipix-spiky", "xband")
WAVEFORMS = ("fm-tail", "fish-school", "pinger", "echosounder-tail", "shrimp")
BLOCKS, BINS, MOST_LEVELS, SPANS = 16, 2**18, 2**14, 400
CUTS = 4  # short blocks in a waveform's block: alternate ones then share its decay
_LABELS = ("name", "title", "credit", "rate")
Statistics = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class RecordSummary(NamedRecord):
    """Fine histograms of a record in blocks of time, and what else depends on sample order.

    `statistics` is what is stored. `samples` are representative values made from it, block after
    block: amplitudes for clutter, else signed values.
    """

    statistics: Statistics = field(repr=False)

    @property
    def n(self) -> int:
        """The number of samples summarised."""
        return len(self.samples)

    @property
    def short_blocks(self) -> list[Array]:
        """The samples of each stored block of time, in no meaningful order within it."""
        return np.split(self.samples, self.statistics["counts"].sum(axis=1).cumsum()[:-1])

    @property
    def blocks(self) -> list[Array]:
        """The same in 16 blocks, however many are stored."""
        return np.array_split(self.samples, BLOCKS)

    @property
    def redundancy(self) -> float:
        """Consecutive real samples that count as one. Representative values show no correlation."""
        return float(self.statistics["redundancy"])

    @property
    def outline(self) -> pd.DataFrame:
        """A waveform's `outline`."""
        if "outline" not in self.statistics:
            raise ValueError(f"{self.title} is no waveform, so it has no outline")
        return _by_time(self.statistics["outline"], self.n, self.rate)

    def save(self, path: str | Path) -> None:
        """Write the summary as an NPZ file."""
        stored = {key: value for key in _LABELS if (value := getattr(self, key)) is not None}
        stored |= self.statistics
        content = BytesIO()
        np.savez_compressed(content, **stored)
        write_whole(path, content.getvalue())


def summarise(
    x: ArrayLike, rate: float | None = None, title: str = "Record", credit: str | None = None
) -> RecordSummary:
    """Summarise one record.

    Parameters
    ----------
    x : array_like, shape (n,)
        At least 400 samples: I/Q or amplitudes, or a waveform, which is told by its two signs.
    rate : float, optional
        In hertz.
    title, credit : str
        What the record is, and whose. Without a credit, `Results` labels it as simulated.

    Examples
    --------
    >>> import seaclutter as sc
    >>> from seaclutter.compendium.summaries import summarise
    >>> x = sc.Pareto(2.5, 0.3).rvs(20_000, rng=0)
    >>> ratio = sc.fit_pareto(summarise(x).samples).model.a / sc.fit_pareto(x).model.a
    >>> print(f"{ratio:.3f}")
    1.000
    """
    return _summary(NamedRecord(title, title, np.asarray(x), rate, credit))


def _summary(record: NamedRecord) -> RecordSummary:
    from ..fitting.redundancy import redundancy  # opening a summary needs no tool kit

    x = record.samples
    x = waveform(abs(x) if np.iscomplexobj(x) else x, fewest=SPANS)
    found = {**_count(x), "redundancy": np.array(redundancy(x))}
    if x.min() < 0:
        found["outline"] = outline(x).to_numpy(np.float32)
    return RecordSummary(**vars(replace(record, samples=_expand(found))), statistics=found)


def outline(x: Array, rate: float | None = None) -> pd.DataFrame:
    """A waveform's "min", "max" and "rms" in up to 400 spans, by "time" in seconds or samples."""
    spans = np.split(x, np.unique(np.arange(SPANS) * len(x) // SPANS)[1:])
    rows = [[span.min(), span.max(), np.mean(span**2) ** 0.5] for span in spans]
    return _by_time(np.array(rows), len(x), rate)


def summarise_recording(name: str, data: str | Path) -> RecordSummary:
    """Summarise a named record from the folder of recordings, as ``data/summaries`` holds it."""
    return _summary(load_record(name, data))


def load_summary(name: str, file: File | None = None) -> RecordSummary:
    """The committed summary of a named record or, in its place, that of a user's file.

    Parameters
    ----------
    name : str
        One of `CLUTTER` or `WAVEFORMS`.
    file : path or dict, optional
        A recording of one channel, or the arguments of `seaclutter.read` that pick one. Clutter
        is scaled to the named record's mean power, since the paper's limits depend on the units.
        Of I/Q that stands for a waveform, the real part is taken, and padding is left out.

    Examples
    --------
    >>> from seaclutter.compendium.summaries import load_summary
    >>> record = load_summary("xband")
    >>> record.title, record.n, len(record.blocks)
    ('X-band', 6940, 16)
    """
    if name not in CLUTTER + WAVEFORMS:
        raise ValueError(f"no summary is named {name!r}; there are {CLUTTER + WAVEFORMS}")
    with np.load(FOLDER / f"{name}.npz") as stored:
        arrays = dict(stored)
    labels = {key: arrays.pop(key).item() for key in _LABELS}
    ours = RecordSummary(**labels, samples=_expand(arrays), statistics=arrays)
    if file is None:
        return ours
    if name in WAVEFORMS:
        return _summary(own_waveform(file))
    return _summary(own_clutter(file, np.mean(ours.samples**2)))


def _count(x: Array) -> Statistics:
    """The "counts" of each block in each bin, shape (blocks, bins), and what the bins are.

    Values that recur, as on ADC steps, have a bin each: the "levels". Other bins are equally wide
    in asinh(x / unit), and their "grid" is (unit, least, greatest).
    """
    levels, index = np.unique(x.astype(np.float32), return_inverse=True)
    if len(levels) <= min(MOST_LEVELS, x.size // 2):
        bins, size = {"levels": levels}, len(levels)
    else:
        grid = np.array([np.quantile(abs(x[x != 0]), 0.1), x.min(), x.max()])
        index = _edges(grid)[1:-1].searchsorted(x, "right")
        bins, size = {"grid": grid, "fill": _fill(np.sort(x), np.sort(index), _edges(grid))}, BINS
    cuts = CUTS if x.min() < 0 else 1
    parts = [part for each in np.array_split(index, BLOCKS) for part in np.array_split(each, cuts)]
    counts = np.array([np.bincount(part, minlength=size) for part in parts])
    return {**bins, "counts": counts.astype(np.min_scalar_type(counts.max()))}


def _edges(grid: Array) -> Array:
    low, high = np.arcsinh(grid[1:] / grid[0])
    return np.sinh(np.linspace(low, high, BINS + 1)) * float(grid[0])


def _fill(x: Array, index: Indices, edges: Array) -> NDArray[Any]:
    """The share of each bin that its sorted values would fill if all their gaps were typical.

    A comb's teeth can be far narrower than a bin, and logarithmic moments feel those small gaps.
    """
    inside = (np.diff(index) == 0) & (np.diff(x) > 0)
    gaps = np.bincount(index[1:][inside], minlength=BINS)
    logs = np.bincount(index[1:][inside], np.log(np.diff(x)[inside]), BINS)
    typical = np.exp(logs / np.maximum(gaps, 1)) * (gaps > 0)
    share = typical * np.bincount(index, minlength=BINS) / np.diff(edges)
    return np.asarray(np.minimum(share, 1), np.float16)


def _expand(found: Statistics) -> Array:
    """Values spread evenly within each bin, dealt to the blocks in a seeded order."""
    totals = found["counts"].sum(axis=0, dtype=int)
    index = np.arange(len(totals)).repeat(totals)
    if "levels" in found:
        values = found["levels"][index].astype(float)
    else:
        rank = (np.arange(len(index)) + 0.5 - (totals.cumsum() - totals)[index]) / totals[index]
        place = index + 0.5 + (rank - 0.5) * found["fill"][index]
        values = np.interp(place, np.arange(BINS + 1), _edges(found["grid"]))
        values[[0, -1]] = found["grid"][1:]  # the papers' bins and units rest on the extremes
    rng = np.random.default_rng(0)
    counts = found["counts"].T
    block = counts.nonzero()[1].repeat(counts[counts > 0])
    block = block[np.argsort(index + rng.random(len(index)))]
    return np.concatenate([rng.permutation(values[block == each]) for each in np.unique(block)])


def _by_time(rows: Array, n: int, rate: float | None) -> pd.DataFrame:
    time = (np.arange(len(rows)) + 0.5) * n / len(rows) / (rate or 1)
    return pd.DataFrame(rows.astype(float), pd.Index(time, name="time"), ["min", "max", "rms"])
