"""The Gaussian mixture law of reverberation, and its fit by EM."""
