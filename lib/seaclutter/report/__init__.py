"""What notebooks/report.ipynb needs beyond the fits: health checks, plain words and its page."""
