"""Confidence intervals from the scatter between blocks of time, so that correlation counts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtrit

from .law import Array, Law
from .likelihood import Parameterisation, negative_log_likelihood, summary
from .newton import Cost, derivatives, slopes
from .record import Record

BLOCKS = 16


def arms(pulls: Array, level: float = 0.95) -> tuple[Array, Array]:
    """How far an interval reaches below and above an estimate, in standard errors.

    `pulls` (blocks, ...) says how far each block draws the estimate. Student's t allows for the
    few blocks. A record that happens to lack a burst gives both a low estimate and a small
    scatter, so the arm that the pulls lean towards gains the Edgeworth term for skewness.
    """
    t = stdtrit(len(pulls) - 1, (1 + level) / 2)
    pulls = pulls - pulls.mean(axis=0)
    scaled = pulls / np.maximum(np.sqrt((pulls**2).sum(axis=0)), 1e-300)
    lean = (scaled**3).sum(axis=0) * (2 * t**2 + 1) / 6
    return np.minimum(lean, 0) - t, np.maximum(lean, 0) + t


def time_blocks(record: Record) -> list[slice]:
    """The spans of time that are taken to be independent of each other."""
    return record.blocks(min(BLOCKS, record.n))


def jackknife(statistic: Callable[[Record], Any], record: Record) -> Array:
    """Each block's pull on a statistic, from leaving it out; their squares sum to the variance."""
    without = np.array([statistic(record.without(block)) for block in time_blocks(record)])
    return (without.mean(axis=0) - without) * np.sqrt(1 - 1 / len(without))  # type: ignore[no-any-return]


def sandwich(chart: Parameterisation[Law], record: Record) -> Array:
    """The same for a likelihood maximum, by one Newton step a block, which a bound cannot stop."""

    def cost(part: Record) -> Cost:
        return partial(negative_log_likelihood, chart.build, (chart.summarise or summary)(part))

    parts = [record.take(block) for block in time_blocks(record)]
    gradients = np.array([slopes(cost(part), chart.theta, chart.bounds) for part in parts])
    hessian = derivatives(cost(record), chart.theta, chart.bounds)[2]
    curvatures, axes = np.linalg.eigh(hessian)
    # The floor gives a direction that the samples leave open a wide range, not an infinite one.
    curvatures = np.maximum(abs(curvatures), 1e-2)
    steps = (gradients.mean(axis=0) - gradients) @ axes / curvatures
    # Where a chart folds, every block's slope is zero and only the curvature can tell.
    folded = (steps**2).sum(axis=0) * curvatures < 1e-4
    waves = np.cos(np.pi * np.outer(np.arange(0.5, len(steps)) / len(steps), folded.cumsum()))
    steps += folded * waves * np.sqrt(2 / (len(steps) * curvatures))
    return steps @ axes.T / np.sqrt(1 - 1 / len(steps))  # type: ignore[no-any-return]


def plain_interval(estimate: Any, pulls: Array, level: float = 0.95) -> tuple[Any, Any]:
    """The interval for a statistic that its `pulls` move in a straight line."""
    error = np.sqrt((pulls**2).sum(axis=0))
    below, above = arms(pulls, level)
    return estimate + below * error, estimate + above * error


def chart_interval(
    chart: Parameterisation[Law], pulls: Array, target: Callable[[Law], Any], level: float
) -> tuple[Any, Any]:
    """The range of a target over the laws near the estimate, so it holds only possible values."""
    inside = np.clip(chart.theta, chart.bounds[:, 0] + 1e-3, chart.bounds[:, 1] - 1e-3)
    here, *near = (
        target(chart.build(*p)) for p in [inside, *(inside + 1e-5 * np.eye(len(inside)))]
    )
    estimate, covariance = np.ravel(target(chart.law)), pulls.T @ pulls
    ends = np.array([estimate, estimate], dtype=float)
    for i, rise in enumerate(np.reshape(np.subtract(near, here), (len(inside), -1)).T):
        slope = rise / (abs(rise).max() or 1.0)
        reached = [
            np.ravel(target(chart.build(*_farthest(chart, chart.theta, covariance, slope, arm))))[i]
            for arm in arms(pulls @ slope, level)
        ]
        ends[:, i] = np.sort([*reached, estimate[i]])[[0, -1]]
    low, high = ends.reshape(2, *np.shape(here))
    return low, high


def _farthest(
    chart: Parameterisation[Law], theta: Array, covariance: Array, slope: Array, arm: Any
) -> Array:
    """The point `arm` standard errors up `slope`, sliding along any bound that it meets."""
    low, high = chart.bounds.T
    for _ in theta:
        variance = slope @ covariance @ slope
        if variance < 1e-20:
            break
        end = theta + arm * covariance @ slope / np.sqrt(variance)
        wall = np.clip(end, low, high)
        j = abs(wall - end).argmax()
        if abs(wall[j] - end[j]) < 1e-12:
            return wall  # type: ignore[no-any-return]
        drag = covariance[j] / covariance[j, j]
        shift = wall[j] - theta[j]
        theta = theta + drag * shift
        theta[j] = wall[j]
        arm = np.sign(arm) * np.sqrt(max(arm**2 - shift**2 / covariance[j, j], 0.0))
        covariance = covariance - np.outer(drag, covariance[j])
    return np.clip(theta, low, high)
