"""Refusing what is invalid, with an error that names the cause."""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from .numerics import Array, Samples

FEWEST = 4  # samples: two parameters, and as many again to tell them by
# Beyond these, squares of intensities leave the range of float64.
SMALLEST, LARGEST = 1e-140, 1e140


class SampleError(ValueError):
    """Samples that cannot be fitted. In a batch, `status` marks their column instead."""

    def __init__(self, message: str, status: str = "invalid") -> None:
        super().__init__(message)
        self.status = status


def require_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of `choices`."""
    if value not in choices:
        raise ValueError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def require_count(name: str, value: int, most: float = np.inf, least: int = 1) -> None:
    """Refuse what is not a whole number from `least` to `most`."""
    if not (np.issubdtype(type(value), np.integer) and least <= value <= most):
        span = f"from {least} to {most}" if most < np.inf else f"of at least {least}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}")


def finite_range(x: Samples) -> tuple[float, float]:
    """The least and greatest of a real record, which must be finite."""
    low, high = float(x.min()), float(x.max())
    if not np.isfinite([low, high]).all():
        where = int(np.isfinite(x).argmin())
        what = "NaN" if np.isnan(x[where]) else "infinite"
        raise SampleError(f"sample {where} is {what}; all samples must be finite", "not-finite")
    return low, high


def real_column(x: ArrayLike) -> Samples:
    """`x`, which must be one record of real samples (n,)."""
    x = np.asarray(x)
    if x.ndim != 1 or not x.size or x.dtype.kind not in "iuf":
        raise ValueError(f"need one column of real samples, not {x.dtype} of shape {x.shape}")
    return x


def waveform(x: ArrayLike, fewest: int = FEWEST) -> Array:
    """A `real_column` as floats; its samples must be finite and not all the same."""
    x = real_column(x)
    if len(x) < fewest:
        raise SampleError(f"too few samples: need {fewest}, got {len(x)}", "too-short")
    low, high = finite_range(x)
    if low == high:
        raise SampleError("the samples are constant", "constant")
    return x.astype(float, copy=False)
