"""The old names of the swarms' costs."""

from ..fitting.law import Array
from ..fitting.summary import condensed
from . import estimators
from .estimators import Equation, Misfit, histogram_misfit

__all__ = ["Misfit", "histogram_misfit", "likelihood_misfit", "score"]


def score(z: Array, size: int | None = 128) -> Equation:
    return estimators.f3(*condensed(z, size))


def likelihood_misfit(z: Array, size: int | None = 128) -> Misfit:
    return estimators.likelihood_misfit(*condensed(z, size))
