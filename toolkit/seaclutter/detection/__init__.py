"""From a fit to a detector: thresholds, CFAR and maps."""
