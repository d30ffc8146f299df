"""Simulated reverberation, as plain arrays."""
