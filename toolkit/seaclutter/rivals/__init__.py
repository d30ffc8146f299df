"""The laws of amplitude that compete with Pareto's, and their likelihood fits."""
