"""Many plain EM steps for the price of two.

Near a maximum, an EM step covers a fixed fraction of the remaining way along each of a few
directions: the share of the information that survives not knowing which component made each
sample. Where components overlap, that is a thousandth or less. Louis's identity (J. R. Statist.
Soc. B 44, 226, 1982) gives the fractions from the E-step, so the plain step can be stretched to
the whole way. The stretched step is kept only if it gains.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..law import Array
from .em import Problem, expect, iterate, moved, plain_step

# Turns powers of z into the derivatives of a component's density, over that density. Rows 0 to 2
# are by log weight, mean / sigma and log sigma; the second derivative by i and j is row i + j.
DERIVATIVES = np.array(
    [[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [-1, 0, 1, 0, 0], [0, -3, 0, 1, 0], [1, 0, -4, 0, 1]], float
)
PAIRS = np.add.outer(np.arange(3), np.arange(3))
# The information in one sample about those three, were its component known.
COMPLETE = np.array([[1.0], [1.0], [2.0]])
# The most that stretching may add to any of the three.
LONGEST_STRETCH = 1.0
FIRST_DAMPING = 0.03
LEAST_DAMPING = 1e-7
# A run that gains less than this in a stretched step is on a ridge that is all but level.
LEAST_GAIN = 0.003


class Linearisation(NamedTuple):
    """S mixtures, with the plain step from each resolved along P = 3 K directions."""

    theta: Array  # (S, 3, K)
    loglik: Array  # (S,)
    step: Array  # (S, 3, K)
    limit: Array  # (S, K)
    directions: Array  # (S, P, P), one to a column
    lengths: Array  # (S, P)
    fractions: Array  # (S, P)


class Result(NamedTuple):
    """Where S runs of EM ended, and whether each converged."""

    theta: Array
    loglik: Array
    converged: NDArray[np.bool_]


def accelerated_em(
    problem: Problem,
    theta: Array,
    tolerance: float,
    steps: int,
    margin: float = np.inf,
    callback: Callable[[Array], None] | None = None,
) -> Result:
    """Accelerated EM from each of the mixtures `theta`, shape (S, 3, K).

    Parameters
    ----------
    tolerance : float
        A run stops when it has less than this left to gain in log-likelihood.
    steps : int
        The most steps to take.
    margin : float
        A run that will plainly end this far below the best is given up.
    callback : callable, optional
        Is shown the mixtures that are still running, after each step.
    """
    here = _linearise(problem, theta)
    end = Result(theta.copy(), here.loglik.copy(), np.ones(len(theta), dtype=bool))
    rows = np.arange(len(theta))
    damping, last_gain = np.full(rows.size, FIRST_DAMPING), np.full(rows.size, np.inf)
    for left in range(steps, 0, -1):
        predicted = 0.5 * np.vecdot(here.lengths, here.lengths / (here.fractions + LEAST_DAMPING))
        bound = here.loglik + np.minimum(4 * predicted, left * last_gain) + margin
        gaining = (predicted > tolerance) & (last_gain > min(tolerance, LEAST_GAIN))
        going = gaining & (bound > end.loglik.max())
        if not going.all():
            if not going.any():
                return end
            here = Linearisation(*(field[going] for field in here))
            rows, damping, last_gain = rows[going], damping[going], last_gain[going]
        there = _linearise(problem, _stretched_step(problem, here, damping))
        # A damped step gains little however far there is to go.
        gain = (there.loglik - here.loglik) * np.maximum(1, 1e3 * damping)
        lost = ~(gain >= 0)
        if lost.any():
            for new, old in zip(there, here, strict=True):
                new[lost] = old[lost]
            gain[lost] = np.where(damping < 1, last_gain, 0)[lost]
        here, last_gain = there, gain
        damping = np.minimum(np.where(lost, 10, 0.2) * damping + LEAST_DAMPING, 1)
        end.theta[rows], end.loglik[rows] = here.theta, here.loglik
        if callback:
            callback(here.theta)
    end.converged[rows] = False
    return end


def _linearise(problem: Problem, theta: Array) -> Linearisation:
    """The plain step from `theta`, and the fraction of the way that it goes in each direction."""
    count, _, k = theta.shape
    seen = expect(problem, theta, powers=5)
    step, limit = plain_step(problem, theta, seen)
    free = np.ones_like(theta)
    free[:, 1], free[:, 2] = not problem.zero_mean, step[:, 2] > limit
    seen.shares[2] -= seen.shares[0]
    scores = seen.shares[:3].transpose(1, 0, 2, 3) * np.sqrt(problem.counts)
    scores = scores.reshape(count, 3 * k, -1)
    information = scores @ scores.mT
    curvature = (DERIVATIVES @ seen.sums.reshape(5, -1)).reshape(5, count, k)
    # Keeping the weights' sum at 1 cancels their own curvature.
    curvature[0] = 0
    own_blocks = np.einsum("sikjk->ijsk", information.reshape(count, 3, k, 3, k))
    own_blocks -= curvature[PAIRS]
    root = np.sqrt(COMPLETE * seen.sums[0][:, None])
    scale = (free / root).reshape(count, -1, 1)
    fractions, axes = np.linalg.eigh(information * (scale * scale.mT))
    lengths = ((step * root * free).reshape(count, 1, -1) @ axes)[:, 0]
    # A negative fraction marks a saddle, which EM leaves just as slowly.
    return Linearisation(theta, seen.loglik, step, limit, axes * scale, lengths, np.abs(fractions))


def _stretched_step(problem: Problem, here: Linearisation, damping: Array) -> Array:
    """The plain step, stretched by up to 1 / `damping`."""
    fractions = damping[:, None] + (1 - damping[:, None]) * np.minimum(here.fractions, 1)
    extra = here.directions @ (here.lengths * (1 / fractions - 1))[..., None]
    extra *= LONGEST_STRETCH / np.abs(extra).max(axis=1, keepdims=True, initial=LONGEST_STRETCH)
    step = here.step + extra.reshape(here.step.shape)
    step[:, 2] = np.maximum(step[:, 2], here.limit)
    # Ridges curve, so a long step ends beside one; a plain step returns to it.
    return iterate(problem, moved(here.theta, step))[0]
