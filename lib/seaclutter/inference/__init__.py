"""What every fitter shares: the likelihood, its maximum, intervals and the `Fit`."""
