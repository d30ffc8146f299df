"""The settings that the radar notebooks give every swarm, and the plane that it searches."""

import numpy as np

from ..numerics import Array
from ..pareto.estimators import law_of
from ..pareto.law import Pareto
from ..swarm import Settings

READING: Settings = {"walls": "clamp", "draws": "particle"}
"""Of the readings that the paper's text allows, the one that serves HPSO best."""


def law_at(positions: Array) -> Pareto:
    """The laws at positions (..., 2) in the plane of a and b; NaN on its axes."""
    return law_of(*np.moveaxis(np.where(positions > 0, positions, np.nan), -1, 0))
