"""Fits for each range cell and window of time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import FEWEST, require_count
from ..fitting.check import TOLERATED_MISS
from ..fitting.declared import Faults
from ..fitting.fit import Fit
from ..fitting.samples import require_share, time_last
from ..fitting.windows import inspect_windows
from ..law import Law
from ..numerics import Array, Samples
from ..points import chunks
from ..rivals.models import any_kind, fit_model
from .levels import Fields, Levels, joined

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Map:
    """Fits over time and range. Arrays have shape (windows, cells), with NaN where none was made.

    Attributes
    ----------
    start, window
        The first pulse of each window, shape (windows,), and the pulses in one.
    parameters
        The law's parameters by name. For Pareto, `tail` is 1/a.
    status, n
        As in `Fit`.
    power
        The measured mean intensity, never in decibels.
    threshold, basis, pfa, kind, outliers
        As in `Threshold`. `basis` is "short-window" where the window cannot settle its level: a
        heavier tail than it has shown could put that over 3 dB higher.
    fit
        The batch of fits, window by window: `fit[w * cells + c]` is window w of cell c.
    lowest_pfa
        The lowest rate that the receiver allows. Below it, `basis` is "unreachable".
    """

    start: NDArray[np.int_]
    window: int
    parameters: dict[str, Array]
    status: NDArray[np.str_]
    n: NDArray[np.int_]
    power: Array
    threshold: Array
    basis: NDArray[np.str_]
    pfa: float
    kind: str
    fit: Fit[Any]
    lowest_pfa: Array
    outliers: NDArray[np.int_]

    def __repr__(self) -> str:
        windows, cells = self.status.shape
        return f"Map of {windows} windows of {self.window} × {cells} cells\n{self.fit}"

    def table(self) -> "pd.DataFrame":
        """A row for each window and cell; a mixture's lists get a column for each component."""
        import pandas as pd

        rows = pd.MultiIndex.from_product(
            [self.start, range(self.status.shape[1])], names=["start", "cell"]
        )
        columns: dict[str, Any] = {"n": self.n, "status": self.status}
        for name, values in self.parameters.items():
            if values.ndim == 2:
                columns[name] = values
            else:
                columns |= {f"{name}_{i + 1}": values[..., i] for i in range(values.shape[-1])}
        columns |= {"mean_power": self.power, "threshold": self.threshold, "basis": self.basis}
        columns["outliers"] = self.outliers
        if self.lowest_pfa.any():
            columns["lowest_pfa"] = self.lowest_pfa
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, rows)


def fit_map(
    x: ArrayLike,
    window: int | None = None,
    *,
    law: str | None = None,
    pfa: float = 1e-4,
    kind: str | None = None,
    looks: float | None = None,
    faults: Faults = None,
    axis: int = 0,
) -> Map:
    """Fit every range cell in every window of time. Cells and windows are never pooled.

    Faults belong to the receiver, so each cell is inspected once, over all its pulses.

    Parameters
    ----------
    x : array_like, shape (pulses,) or (pulses, cells)
    window
        Pulses in a window; by default, all. If windows do not divide the record, the last one
        overlaps its neighbour, so that no pulse is left out.
    law
        Any law of `fit_clutter`, "pareto" by default; for a signed waveform, "gaussian", "stable"
        or "mixture", the default.
    pfa
        The false-alarm rate of the thresholds. They come from each window's own samples, as in
        `threshold`, whatever the law.
    kind, looks, faults, axis
        As in `threshold`.

    Examples
    --------
    >>> import seaclutter as sc
    >>> x = sc.Pareto(a=[1.0, 2.0, 5.0], b=1.0).rvs((100_000, 3), rng=0)
    >>> sc.fit_map(x, window=50_000).parameters["tail"].round(1)
    array([[1. , 0.5, 0.2],
           [1. , 0.5, 0.2]])
    """
    require_share("pfa", pfa)
    channels = np.atleast_2d(time_last(x, axis))
    cells, pulses = channels.shape
    window = pulses if window is None else window
    require_count("window", window, least=FEWEST, most=pulses)
    kind = any_kind(channels.T, kind, law)
    start = np.minimum(np.arange(0, pulses, window), pulses - window)
    fit = fit_model(inspect_windows(channels, start, window, kind, faults), law, looks=looks)
    found = [(rows, _fields(part, pfa)) for rows, part in fit.parts if isinstance(part, Fit)]

    def grid(values: Samples) -> Samples:
        return values.reshape(len(start), cells, *values.shape[1:])

    fields = {name: grid(values) for name, values in joined(found, len(fit.n)).items()}
    return Map(
        start,
        int(window),
        {name: grid(values) for name, values in fit.model.parameters.items()},
        grid(fit.status),
        grid(fit.n),
        power=fields["power"],
        threshold=fields["value"],
        basis=np.where(grid(fit.n), fields["basis"], grid(fit.status)),
        pfa=pfa,
        kind=kind,
        fit=fit,
        lowest_pfa=np.nan_to_num(fields["lowest_pfa"]),
        outliers=fields["outliers"],
    )


def _fields(fit: Fit[Law], pfa: float) -> Fields:
    """The mean power and the threshold of windows that were fitted alike."""
    levels = Levels(fit.record, fit.status)
    energy = sum(levels.take(span).sum(axis=-1) for span in chunks(fit.record.n))
    fields = levels.at(pfa) | {"power": energy / fit.record.n}
    unsettled = levels.intensity(pfa, heaviest=True) > TOLERATED_MISS * levels.intensity(pfa)
    return fields | {"basis": np.where(unsettled, "short-window", fields["basis"])}
