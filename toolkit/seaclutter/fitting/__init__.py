"""What every fit stands on: samples, their inspection and summary, the likelihood, `Fit`."""
