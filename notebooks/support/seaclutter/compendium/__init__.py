"""What the notebooks share: their inputs, their saved results and the runner."""
