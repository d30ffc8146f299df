"""Confidence intervals from the scatter between blocks of time, so that correlation counts.

A block's *influence* is how far it moves an estimate. Influences have the blocks on their first
axis, and their squares sum to the estimate's variance.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ..law import Array, Law
from ..newton import derivatives, slopes
from ..points import chunks
from .likelihood import Parameterisation, cost, log_terms
from .record import Record
from .samples import count
from .summary import Summary, rail_intervals

BLOCKS = 16
NODES = 40  # in ln z, between which a sample's score is interpolated


def critical_values(influences: Array, level: float = 0.95) -> tuple[Array, Array]:
    """How far an interval reaches below and above an estimate, in standard errors.

    Student's t allows for the few blocks. A record that happens to lack a burst gives both a low
    estimate and a small scatter, so the side to which the influences are skewed gains the
    Edgeworth term for skewness.
    """
    t = stdtrit(len(influences) - 1, (1 + level) / 2)
    centred = influences - influences.mean(axis=0)
    scaled = centred / np.maximum(np.sqrt((centred**2).sum(axis=0)), 1e-300)
    skew = (scaled * scaled * scaled).sum(axis=0) * (2 * t**2 + 1) / 6
    return np.minimum(skew, 0) - t, np.maximum(skew, 0) + t


def time_blocks(record: Record) -> list[slice]:
    """The spans of time that are taken to be independent of each other."""
    return record.blocks(min(BLOCKS, record.n))


def jackknife(statistic: Callable[[Record], Any], record: Record) -> Array:
    """Each block's influence on a statistic, from leaving it out."""
    without = np.array([statistic(record.without(block)) for block in time_blocks(record)])
    return (without.mean(axis=0) - without) * np.sqrt(1 - 1 / len(without))  # type: ignore[no-any-return]


def sandwich(found: Parameterisation[Law], record: Record) -> Array:
    """The same for a likelihood maximum, by one Newton step a block, which a bound cannot stop."""
    theta, bounds, costs = found.theta, found.bounds, partial(cost, found.build, found.fixed)
    if record.signed:
        blocks = [record.take(block).summary(256) for block in time_blocks(record)]
        gradients = np.array([slopes(partial(costs, block), theta, bounds) for block in blocks])
        whole = record.summary(256)
    else:
        whole, weights = _binned(record)
        scores = slopes(lambda near: log_terms(found.at(near[:, None]), whole), theta, bounds)
        scores = np.nan_to_num(scores, posinf=0, neginf=0)
        gradients = -np.einsum("dg...,...bg->b...d", scores, weights, optimize=True)
    hessian = found.hessian
    if hessian is None:
        hessian = derivatives(partial(costs, whole), theta, bounds)[2]
    curvatures, axes = np.linalg.eigh(np.nan_to_num(hessian))
    # The floor gives a direction that the samples leave open a wide range, not an infinite one.
    curvatures = np.maximum(abs(curvatures), 1e-2)
    steps = np.einsum("b...i,...ij->b...j", gradients.mean(axis=0) - gradients, axes) / curvatures
    # Where the coordinates fold, every block's slope is zero and only the curvature can tell.
    folded, number = (steps**2).sum(axis=0) * curvatures < 1e-4, len(steps)
    if folded.any():
        waves = np.cos(
            np.pi * np.multiply.outer(np.arange(0.5, number) / number, folded.cumsum(-1))
        )
        steps += folded * waves * np.sqrt(2 / (number * curvatures))
    return np.einsum("b...j,...ij->b...i", steps, axes) / np.sqrt(1 - 1 / number)  # type: ignore[no-any-return]


def _binned(record: Record) -> tuple[Summary, Array]:
    """Clutter shared out between even nodes in ln z, and the weights (..., blocks, nodes).

    A law is then evaluated on the nodes alone, however many samples and blocks there are.
    """
    if "_binned" in vars(record):
        return vars(record)["_binned"]  # type: ignore[no-any-return]
    z, spans = record.values.reshape(-1, record.n), time_blocks(record)
    floor, ceiling = (np.reshape(end, (-1, 1)) for end in (record.floor, record.ceiling))
    low = np.log(z.min(axis=1, keepdims=True))
    high = np.log(np.minimum(record.largest.reshape(-1, 1), ceiling))
    spacing = (high - low + 1e-9) / (NODES - 3)  # with a spare node at each end
    moments, rails = np.zeros((3, len(z), len(spans), NODES)), np.zeros((len(z), len(spans), 2))
    origin = NODES * np.arange(len(z))[:, None] + 1 - low / spacing
    for i, span in enumerate(spans):
        for part in chunks(span.stop - span.start):
            block = z[:, span][:, part]
            place = np.log(block) / spacing + origin
            if record.censored:
                below, above = block <= floor, block >= ceiling
                rails[:, i] += np.column_stack([count(below), count(above)])
                place = place[~(below | above)]
            nearest = np.rint(place.ravel())
            node, beyond = nearest.astype(int), place.ravel() - nearest
            for moment, terms in zip(moments, (None, beyond, beyond**2), strict=True):
                moment[:, i] += np.bincount(node, terms, len(z) * NODES).reshape(-1, NODES)
    total, first, second = moments  # Lagrange's weights on each sample's three nearest nodes
    to_next, to_previous = (second + first) / 2, (second - first) / 2
    weights = total - second + np.roll(to_next, 1, -1) + np.roll(to_previous, -1, -1)
    nodes = np.exp(low + spacing * np.arange(-1, NODES - 1)).T
    totals, none = weights.sum(axis=1).T, nodes[:0]
    points, intervals = [np.sqrt(nodes), totals], np.array([none] * 3)
    if record.coarse and not record.from_iq:
        ends = np.array(record.cells(nodes))
        ends[1] = np.maximum(ends[1], ends[0] * (1 + 1e-5))  # float64 must tell the ends apart
        points, intervals = [none, none], np.array([*ends, totals])
    if record.censored:
        intervals = np.append(intervals, rail_intervals(record, *rails.sum(axis=1).T), axis=1)
        weights = np.append(weights, rails, axis=-1)
    whole = Summary(*points, *intervals)
    whole, weights = (whole[0], weights[0]) if record.values.ndim == 1 else (whole, weights)
    whole = replace(whole, iq_step=record.health.step * (record.coarse and record.from_iq))
    return vars(record).setdefault("_binned", (whole, weights))  # type: ignore[no-any-return]


def plain_interval(estimate: Any, influences: Array, level: float = 0.95) -> tuple[Any, Any]:
    """The interval for a statistic that its `influences` move in a straight line."""
    error = np.sqrt((influences**2).sum(axis=0))
    below, above = critical_values(influences, level)
    return estimate + below * error, estimate + above * error


def bounded_interval(
    found: Parameterisation[Law], influences: Array, target: Callable[[Law], Any], level: float
) -> tuple[Any, Any]:
    """The range of a target over the laws near the estimate, so it holds only possible values."""
    theta, lead = found.theta, found.theta.shape[:-1]
    inside = np.clip(theta, found.bounds[:, 0] + 1e-3, found.bounds[:, 1] - 1e-3)

    estimate = target(found.law)

    def values(at: Array) -> Array:  # a target may be a list, such as a mixture's weights
        value = np.broadcast_to(target(found.at(at)), np.shape(estimate) or lead)
        return value.reshape(*lead, -1).astype(float)

    # A slope is also needed where the target is infinite, as the mean power is for a ≤ 1.
    near = np.stack([values(inside + move) for move in 1e-5 * np.eye(theta.shape[-1])], axis=-1)
    rises = np.nan_to_num(near - values(inside)[..., None], posinf=1e100, neginf=-1e100)
    rises[..., 0] += ~rises.any(axis=-1)
    covariance = np.einsum("b...i,b...j->...ij", influences, influences)
    ends = np.array([values(theta)] * 2)
    for i, rise in enumerate(np.moveaxis(rises, -2, 0)):
        slope = rise / abs(rise).max(axis=-1, keepdims=True)
        for reach in critical_values(np.vecdot(influences, slope), level):
            reached = values(_farthest(found.bounds, theta, covariance, slope, reach))[..., i]
            ends[0, ..., i] = np.minimum(ends[0, ..., i], reached)
            ends[1, ..., i] = np.maximum(ends[1, ..., i], reached)
    low, high = ends if np.ndim(estimate) > len(lead) else ends[..., 0]
    return low, high


def _farthest(bounds: Array, theta: Array, covariance: Array, slope: Array, reach: Any) -> Array:
    """The point `reach` standard errors up `slope`, sliding along any bound that it meets."""
    reach = np.asarray(reach)[..., None]
    for _ in bounds:
        towards = np.vecdot(covariance, slope[..., None, :])
        variance = np.vecdot(towards, slope)[..., None]
        end = theta + reach * towards / np.sqrt(np.where(variance > 1e-20, variance, np.inf))
        wall = np.clip(end, *bounds.T)
        beyond = abs(wall - end)
        hit = (beyond == beyond.max(axis=-1, keepdims=True)) & (beyond > 1e-12)
        if not hit.any():
            break
        column = np.vecdot(covariance, hit[..., None, :])
        own = np.vecdot(column, hit)[..., None] + 1e-300
        shift = np.vecdot(wall - theta, hit)[..., None]
        theta = np.where(hit, wall, theta + column * shift / own)
        reach = np.sign(reach) * np.sqrt(np.maximum(reach**2 - shift**2 / own, 0.0))
        covariance = covariance - column[..., None] * (column / own)[..., None, :]
    return wall  # type: ignore[no-any-return]
