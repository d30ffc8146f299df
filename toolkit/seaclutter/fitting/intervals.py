"""Confidence intervals from the scatter between blocks of time, so that correlation counts.

A block's *influence* is how far it moves an estimate. Influences have the blocks on their first
axis, and their squares sum to the estimate's variance.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ..law import Law
from ..newton import SPACING, Cost, derivatives, inside
from ..numerics import Array
from .correlation import BLOCKS
from .likelihood import Parameterisation, cost
from .record import Record
from .samples import PerRecord

# Entries in a block's summary. Few will do, since an error that all blocks share drops out.
_CLUTTER_SIZE, _WAVEFORM_SIZE = 16, 256
_FEWEST_BLOCKS = 3  # that they count as; with fewer, an interval says nothing at all
_LEAST_SPAN = 3  # correlation times; a shorter block is not independent of its neighbours
_LENIENCE = 2.0  # so that nine in ten records of independent blocks count them all
_LEAST_CURVATURE = 1e-2  # gives a direction that the samples leave open a wide, finite range
_NO_SCATTER = 1e-4  # the blocks' variance over the textbook's, where the coordinates fold
_MARGIN, _NUDGE = 1e-3, 1e-5  # a target's slope is taken this far inside the bounds, over this move


def critical_values(influences: Array, level: float, samples: Array) -> Array:
    """How far an interval reaches (2, ...) below and above an estimate, in standard errors.

    Student's t allows for the few blocks. Where neighbours are alike, a correlation outlasts them,
    and they count as fewer still; so they do if the record has few independent `samples`. A record
    that happens to lack a burst gives both a low estimate and a small scatter, so the side to which
    the influences are skewed gains the Edgeworth term.
    """
    number = len(influences)
    centred = influences - influences.mean(axis=0)
    scaled = centred / np.maximum(np.sqrt((centred**2).sum(axis=0)), 1e-300)
    # Von Neumann's ratio is 2 (1 - ρ) for a correlation ρ between neighbours.
    ratio = (np.diff(scaled, axis=0) ** 2).sum(axis=0)
    independent = np.minimum(_LENIENCE * number * ratio / (4 - ratio), samples / _LEAST_SPAN)
    spare = independent.clip(_FEWEST_BLOCKS, number) - 1
    t = stdtrit(number - 1, (1 + level) / 2)
    reach = stdtrit(spare, (1 + level) / 2) * np.sqrt((number - 1) / spare)
    skew = (scaled * scaled * scaled).sum(axis=0) * (2 * t**2 + 1) / 6
    return np.array([np.minimum(skew, 0) - reach, np.maximum(skew, 0) + reach])


def jackknife(statistic: Callable[[Record], ArrayLike], record: Record) -> Array:
    """Each block's influence on a statistic, from leaving it out."""
    rests = (np.r_[: block.start, block.stop : record.n] for block in record.blocks(BLOCKS))
    without = np.array([statistic(record.take(rest)) for rest in rests])
    return np.asarray((without.mean(axis=0) - without) * np.sqrt(1 - 1 / len(without)))


def sandwich(found: Parameterisation[Law], record: Record) -> Array:
    """The same for a likelihood maximum, by one Newton step a block, which a bound cannot stop."""
    theta, bounds = found.theta, found.bounds
    costs = partial(cost, found.build)
    size = _WAVEFORM_SIZE if record.signed else _CLUTTER_SIZE
    blocks = [record.take(block).summary(size) for block in record.blocks(BLOCKS)]
    gradients = np.array([_slopes(partial(costs, block), theta, bounds).T for block in blocks])
    gradients = np.nan_to_num(gradients, posinf=0, neginf=0)
    hessian = derivatives(partial(costs, record.summary(2 * size)), theta, bounds)[2]
    curvatures, axes = np.linalg.eigh(np.nan_to_num(hessian))
    curvatures = np.maximum(abs(curvatures), _LEAST_CURVATURE)
    steps = np.einsum("b...i,...ij->b...j", gradients.mean(axis=0) - gradients, axes) / curvatures
    # Where the coordinates fold, every block's slope is zero and only the curvature can tell.
    # Fast orthogonal cosines then stand in for the steps, with the textbook's variance.
    number = len(blocks)
    folded = (steps**2).sum(axis=0) * curvatures < _NO_SCATTER
    phases = np.pi * np.arange(0.5, number) / number
    waves = np.cos(np.multiply.outer(phases, number - folded.cumsum(-1)))
    steps += np.where(folded, waves * np.sqrt(2 / (number * curvatures)), 0)
    return np.asarray(np.einsum("b...j,...ij->b...i", steps, axes) / np.sqrt(1 - 1 / number))


def bounded_interval(
    found: Parameterisation[Law],
    influences: Array,
    target: Callable[[Law], PerRecord],
    critical: Callable[[Array], Array],
) -> Array:
    """The range of a target over the laws near the estimate, so it holds only possible values.

    `critical` gives the `critical_values` of the target's own influences.
    """
    theta = found.theta
    inside = np.clip(theta, found.bounds[:, 0] + _MARGIN, found.bounds[:, 1] - _MARGIN)

    def values(at: Array) -> Array:  # a target may be a list, such as a mixture's weights
        return np.zeros(at.shape[:-1]) + target(found.at(at))

    # A slope is also needed where the target is infinite, as the mean power is for a ≤ 1.
    near = np.stack([values(inside + move) for move in _NUDGE * np.eye(theta.shape[-1])], axis=-1)
    rises = np.nan_to_num(near - values(inside)[..., None], posinf=1e100, neginf=-1e100)
    rises[~rises.any(axis=-1), 0] = 1  # any direction will do for a constant
    slope = rises / abs(rises).max(axis=-1, keepdims=True)
    covariance = np.einsum("b...i,b...j->...ij", influences, influences)
    reaches = critical(np.einsum("b...i,...i->b...", influences, slope))
    ends = [values(_farthest(found.bounds, theta, covariance, slope, reach)) for reach in reaches]
    if slope.ndim > theta.ndim:  # each entry of a list has its own ends
        ends = [end.diagonal() for end in ends]
    ends.append(values(theta))
    return np.array([np.min(ends, axis=0), np.max(ends, axis=0)])


def _farthest(bounds: Array, theta: Array, covariance: Array, slope: Array, reach: Array) -> Array:
    """The point `reach` standard errors up `slope`, sliding along any bound that it meets."""
    reach = reach[..., None]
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
    return np.asarray(wall)


def _slopes(function: Cost, x: Array, bounds: Array) -> Array:
    """The derivatives (dims, ...) of a function at `x` (..., dims), or just inside `bounds`."""
    moves = SPACING * np.eye(x.shape[-1]).reshape(-1, *[1] * (x.ndim - 1), x.shape[-1])
    ahead, behind = np.split(function(inside(x, bounds) + np.concatenate([moves, -moves])), 2)
    return (ahead - behind) / (2 * SPACING)
