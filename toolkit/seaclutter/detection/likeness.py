"""What a detector checks: targets among its calibration, and whether the sea is still the same."""

import numpy as np

from ..fitting.correlation import BLOCKS
from ..numerics import Array, Mask

_SHALLOWEST = 100  # the least rank through which a power law is drawn, for a steady exponent
_EXCESS = 2  # times what that law allows; spiky seas under noise reach 1.6
_LUCK = 100  # one record in this many loses its largest value, if its tail is a power law


def deviation(values: Array) -> Array:
    """√n times the standard error of each row's mean, for `values` (rows, n).

    It comes from blocks, so it allows for correlation.
    """
    rows, n = values.shape
    size = n // BLOCKS or 1
    blocks = values[:, n % size :].reshape(rows, -1, size).mean(axis=2)
    return np.asarray(blocks.std(axis=1, ddof=1) * size**0.5)


def outlying(values: Array, share: float) -> Mask:
    """Which values are targets, if those are under `share` of them.

    A power law is the heaviest tail that clutter has. For each rank, one is drawn through two lower
    values. If far more lie beyond than it allows, targets start where their surplus is greatest.
    """
    top = int(share * len(values)) + 1
    used = min(5 * top, len(values))
    falling = np.sort(np.partition(values, -used)[-used:])[::-1] + 1e-30
    ranks = np.arange(1, top + 1)
    depth = np.clip(3 * ranks, _SHALLOWEST, top)
    high, low = falling.take([depth, 5 * depth], mode="clip")
    # On an ADC's steps the two may be tied, so the first moves up to the next step.
    high = falling[np.maximum(np.searchsorted(-falling, -1.02 * high) - 1, 0)]
    allowed = depth * 5 ** (np.log(high / falling[:top]) / np.log(high / low + 1e-9))
    surplus = np.where(ranks > (_EXCESS + _LUCK / ranks) * allowed, ranks - allowed, 0)
    return values > float(falling[np.append(0, surplus).argmax()])
