"""Which cells a detector may use: those that are neither masked nor blanked."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from ..checks import SampleError
from ..fitting.inspection import clutter_record
from ..numerics import Samples

_RUN = 16  # zeros in a row that are taken for blanking even where the ADC can give zero


def live_cells(x: ArrayLike, axis: int) -> tuple[Samples, NDArray[np.bool_]]:
    """The samples with `axis` last, and which of them are not masked. Masked ones are set to 0."""
    samples = np.asarray(x)
    if samples.dtype.kind not in "iufc" or samples.ndim == 0 or samples.size == 0:
        raise ValueError("the samples must be an array of numbers")
    mask = np.broadcast_to(np.ma.getmask(x) if np.ma.isMaskedArray(x) else False, samples.shape)
    samples = np.where(mask, 0, samples) if mask.any() else samples
    return np.moveaxis(samples, axis, -1), ~np.moveaxis(mask, axis, -1)


def without_blanks(samples: Samples, live: NDArray[np.bool_], kind: str) -> NDArray[np.bool_]:
    """`live`, less the zeros that are blanking rather than weak samples rounded to zero."""
    if kind == "db":
        live = live & (samples > -np.inf)
    zeros = live & (samples == 0)
    if not zeros.any():
        return live
    try:
        padding = clutter_record(samples[live], kind).health.padding
    except SampleError:  # too few values to show a step
        padding = zeros.sum()
    if padding < 0.9 * zeros.sum():
        runs = (ndimage.grey_opening(zeros, (_RUN,), axes=(axis,)) for axis in range(zeros.ndim))
        zeros = np.any(list(runs), axis=0) & bool(padding)
    return np.where(zeros, False, live)
