"""The alpha-stable law and its estimators."""
