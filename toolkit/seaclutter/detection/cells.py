"""Which cells a detector may use: those that are neither masked nor blanked."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..checks import SampleError, finite_range
from ..fitting.inspection import one_record
from ..fitting.samples import clutter_kind, to_intensity
from ..numerics import Array, Mask, Samples

_RUN = 16  # zeros in a row that are taken for blanking even where the ADC can give zero


def intensities(x: ArrayLike, kind: str | None, axis: int) -> Array:
    """Checked intensities with `axis` last, and NaN where a cell is masked or blanked."""
    x = np.ma.asarray(x)
    if x.dtype.kind not in "iufc" or x.ndim == 0 or x.size == 0:
        raise ValueError("samples must be an array of numbers (and a fit's law is its .model)")
    x = np.moveaxis(x, axis, -1)
    samples, live = x.filled(0), ~np.ma.getmaskarray(x)
    kind = clutter_kind(samples, kind)
    z = to_intensity(samples, kind)
    finite_range(z.ravel())
    if kind == "db":
        live &= z > 0
    elif kind != "iq" and samples.min() < 0:
        raise SampleError('some samples are negative; pass kind="db", or a waveform\'s envelope')
    zeros = live & (samples == 0)
    if zeros.any():
        live &= ~_blanks(zeros, samples[live], kind)
    z[~live] = np.nan
    return z


def iq_cells(c: ArrayLike, axis: int) -> Samples:
    """I/Q as (cells, pulses), with NaN where a pulse is masked or blanked."""
    if not np.iscomplexobj(c) or np.ndim(c) > 2:
        raise ValueError("Doppler needs complex I/Q, of one cell or several")
    dead = np.isnan(intensities(c, None, axis))
    return np.atleast_2d(np.where(dead, np.nan, np.moveaxis(np.asarray(c, complex), axis, -1)))


def _blanks(zeros: Mask, samples: Samples, kind: str) -> Mask:
    """The `zeros` that are blanking, rather than weak samples rounded to zero."""
    try:
        padding = one_record(samples, kind).health.padding
    except SampleError:  # too few values to show a step
        return zeros
    if padding >= 0.9 * zeros.sum():
        return zeros
    runs = [ndimage.grey_opening(zeros, (_RUN,), axes=(axis,)) for axis in range(zeros.ndim)]
    return np.asarray(np.any(runs, axis=0) & (padding > 0))
