"""What a detector checks: targets among its calibration, and whether the sea is still the same."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..numerics import Array

_BLOCKS = 16  # few enough that each outlasts the sea's waves, and enough to show their scatter
_RECORDS = 20  # of clutter with a power-law tail, one in so many has a value taken for a target


@dataclass(frozen=True, eq=False, kw_only=True)
class Checked:
    """What every detector says of its own calibration."""

    extrapolates: bool
    reason: str

    @property
    def status(self) -> str:
        """Either "ok", or "unlike-calibration" if the rate may not hold; `reason` says why."""
        return "unlike-calibration" if self.reason else "ok"


def change(own: Array, known: Array, centre: Callable[..., Array]) -> Array:
    """How far the centre of `own` (n, k) lies from that of `known` (m, k), and chance's share.

    The second is a standard error. It comes from blocks of `known`, so it allows for correlation.
    """
    count = min(_BLOCKS, len(known))
    blocks = centre(known[: len(known) // count * count].reshape(count, -1, known.shape[1]), axis=1)
    error = blocks.std(axis=0) * np.sqrt((1 + len(known) / len(own)) / (count - 1))
    return np.array([centre(own, axis=0) - centre(known, axis=0), error])


def fence(values: Array, share: float) -> Array:
    """The level above which values (..., n) are not clutter, if under `share` of them are targets.

    It continues a power law, the heaviest tail that clutter has, through two lower quantiles.
    """
    low, high = np.quantile(values, [1 - 5 * share, 1 - share], -1, keepdims=True) + 1e-30
    steps = np.log(_RECORDS * share * values.shape[-1]) / np.log(5)
    return np.asarray(high * (high / low) ** steps)
