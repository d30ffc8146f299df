"""What a detector checks: targets among its calibration, and whether the sea is still the same."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..numerics import Array, Mask

_BLOCKS = 16  # few enough that each outlasts the sea's waves, and enough to show their scatter
_EXCESS = 20  # so one record in 20 loses its largest value, if its tail is a power law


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


def outlying(values: Array, share: float) -> Mask:
    """Which values are targets, if those are under `share` of them.

    A power law, the heaviest tail that clutter has, is drawn through two quantiles of the rest.
    Targets start where `_EXCESS` times as many values lie beyond as it allows.
    """
    falling, top = np.sort(values)[::-1], int(share * len(values)) + 1
    high, low = falling.take([top, 5 * top], mode="clip") + 1e-30
    steps = np.log(_EXCESS * top / np.arange(1, top + 1)) / np.log(5)
    beyond = falling[:top] > high * (high / low) ** steps
    return values >= float(falling[:top].min(where=beyond, initial=np.inf))
