"""Simulated clutter and reverberation, as plain arrays."""
