"""The generalized Pareto law of sea clutter and its estimators (Yang and Li, 2023)."""
