"""The old names of the estimators."""

from .estimators import Equation, by_moments, by_zlogz, f1, f2

fractional_moments, fractional_zlogz = f1, f2
__all__ = ["Equation", "by_moments", "by_zlogz", "fractional_moments", "fractional_zlogz"]
