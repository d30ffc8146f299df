"""Fits for each range cell and window of time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from ..fitting.fit import Fit
from ..fitting.law import Array
from ..fitting.samples import (
    FEWEST,
    Samples,
    chunks,
    from_intensity,
    require_choice,
    require_share,
    time_last,
    to_intensity,
)
from ..rivals.fitting import LAWS, fit_clutter
from ..rivals.waveforms import SIGNED_LAWS, any_kind, fit_signed
from .tails import Tail, recorded_intensities
from .thresholds import choose_level

if TYPE_CHECKING:
    import pandas as pd

CHECKED_FROM = 1000  # a shorter window has too little tail to speak against its law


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
    threshold, basis, pfa, kind
        As in `Threshold`.
    fit
        The batch of fits, window by window: `fit[w * cells + c]` is window w of cell c.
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
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, rows)


def fit_map(
    x: ArrayLike,
    window: int | None = None,
    *,
    law: str | None = None,
    pfa: float = 1e-4,
    kind: str | None = None,
    axis: int = 0,
) -> Map:
    """Fit every range cell in every window of time. Cells and windows are never pooled.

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
        The false-alarm rate of the thresholds. They are the law's quantiles, but in windows of
        1,000 pulses or more only where the tail bears the law out, as in `threshold`.
    kind, axis
        As in `threshold`.

    Examples
    --------
    >>> from seaclutter import Pareto
    >>> x = Pareto(a=[1.0, 2.0, 5.0], b=1.0).rvs((100_000, 3), rng=0)
    >>> fit_map(x, window=50_000).parameters["tail"].round(1)
    array([[1. , 0.5, 0.2],
           [1. , 0.5, 0.2]])
    """
    require_share("pfa", pfa)
    records = np.atleast_2d(time_last(x, axis))
    cells, pulses = records.shape
    window = pulses if window is None else window
    if not (isinstance(window, int | np.integer) and FEWEST <= window <= pulses):
        raise ValueError(f"window must be a whole number from {FEWEST} to {pulses}, not {window}")
    if law is not None:
        require_choice("law", law, (*LAWS, *SIGNED_LAWS))
    if law in SIGNED_LAWS and kind not in (None, "signed"):
        raise ValueError(f"the {law} law is for signed waveforms, not for kind={kind!r}")
    if law is not None and kind is None and records.dtype.kind != "c":
        kind = "signed" if law in SIGNED_LAWS else "amplitude"
    kind = "signed" if law in SIGNED_LAWS else any_kind(records, kind)

    start = np.minimum(np.arange(0, pulses, window), pulses - window)
    if window < pulses:
        spans = sliding_window_view(records, window, axis=1).swapaxes(0, 1)
        records = spans[start].reshape(-1, window)
    if kind == "signed":
        fit = fit_signed(records.T, law or "mixture")
    else:
        fit = fit_clutter(records.T, law or "pareto", kind=kind)

    def grid(values: Any) -> Any:
        return values.reshape(len(start), cells, *values.shape[1:])

    parameters = {name: grid(values) for name, values in fit.model.parameters.items()}
    levels, basis = _levels(fit, records, pfa)
    return Map(
        start,
        int(window),
        parameters,
        grid(fit.status),
        grid(fit.n),
        grid(_mean_powers(fit, records)),
        grid(from_intensity(levels, kind)),
        grid(basis),
        pfa,
        kind,
        fit,
    )


def _mean_powers(fit: Fit[Any], records: Samples) -> Array:
    kind = "amplitude" if fit.health.kind == "signed" else fit.health.kind
    parts = chunks(len(records), max((1 << 16) // records.shape[1], 1))
    with np.errstate(over="ignore", invalid="ignore"):  # only in windows that were refused
        sums = np.concatenate([to_intensity(records[part], kind).sum(axis=1) for part in parts])
    return sums / np.where(fit.n > 0, fit.n, np.nan)  # type: ignore[no-any-return]


def _levels(fit: Fit[Any], records: Samples, pfa: float) -> tuple[Array, NDArray[np.str_]]:
    """Each window's threshold as an intensity, and its basis."""
    fitted, signed = fit.n > 0, fit.health.kind == "signed"
    basis = np.where(fitted, fit.model.name, fit.status)
    levels = np.full(len(records), np.nan)
    if not signed:
        levels[fitted] = (fit.model.isf(pfa) ** 2)[fitted]
    for i in np.flatnonzero(fitted if signed else fit.n >= CHECKED_FROM).tolist():
        one = fit[i]
        assert one.record is not None
        tail = Tail.of(recorded_intensities(records[i], one.record), pfa, one.record)
        levels[i], basis[i], _ = choose_level(one.record, tail, [] if signed else [one], pfa)
    return levels, basis
