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

from ..fitting.law import Array
from .em import expect, iterate, moved, plain_step
from .summary import Summary

# Turns powers of z into the derivatives of a component's density, over that density. Rows 0 to 2
# are by log weight, mean / sigma and log sigma; the second derivative by i and j is row i + j.
DERIVATIVES = np.array(
    [[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [-1, 0, 1, 0, 0], [0, -3, 0, 1, 0], [1, 0, -4, 0, 1]], float
)
PAIRS = np.add.outer(np.arange(3), np.arange(3))
# The information in one sample about those three, were its component known.
COMPLETE = np.array([[1.0], [1.0], [2.0]])
# The most that stretching may add to any of the three.
REACH = 1.0
FIRST_CAUTION = 0.03
LEAST_CAUTION = 1e-7
# A climb that gains less than this in a stretched step is on a ridge that is all but level.
CRAWL = 0.003


class Position(NamedTuple):
    """S mixtures, with the plain step from each resolved along P = 3 K directions."""

    theta: Array  # (S, 3, K)
    loglik: Array  # (S,)
    step: Array  # (S, 3, K)
    limit: Array  # (S, K)
    directions: Array  # (S, P, P), one to a column
    lengths: Array  # (S, P)
    fractions: Array  # (S, P)


class Summit(NamedTuple):
    """Where S climbs ended, and whether each stopped of its own accord."""

    theta: Array
    loglik: Array
    settled: NDArray[np.bool_]


def climb(
    data: Summary,
    theta: Array,
    tolerance: float,
    steps: int,
    margin: float = np.inf,
    watch: Callable[[Array], None] | None = None,
) -> Summit:
    """Accelerated EM from each of the mixtures `theta`, shape (S, 3, K).

    Parameters
    ----------
    tolerance : float
        A climb stops when it has less than this left to gain in log-likelihood.
    steps : int
        The most steps to take.
    margin : float
        A climb that will plainly end this far below the leader is given up.
    watch : callable, optional
        Is shown the mixtures that are still climbing, after each step.
    """
    here = _survey(data, theta)
    end = Summit(theta.copy(), here.loglik.copy(), np.ones(len(theta), dtype=bool))
    rows = np.arange(len(theta))
    caution, pace = np.full(rows.size, FIRST_CAUTION), np.full(rows.size, np.inf)
    for left in range(steps, 0, -1):
        promise = 0.5 * np.vecdot(here.lengths, here.lengths / (here.fractions + LEAST_CAUTION))
        hope = here.loglik + np.minimum(4 * promise, left * pace) + margin
        going = (promise > tolerance) & (pace > min(tolerance, CRAWL)) & (hope > end.loglik.max())
        if not going.all():
            if not going.any():
                return end
            here = Position(*(field[going] for field in here))
            rows, caution, pace = rows[going], caution[going], pace[going]
        there = _survey(data, _leap(data, here, caution))
        # A cautious step gains little however far there is to go.
        gain = (there.loglik - here.loglik) * np.maximum(1, 1e3 * caution)
        lost = ~(gain >= 0)
        if lost.any():
            for new, old in zip(there, here, strict=True):
                new[lost] = old[lost]
            gain[lost] = np.where(caution < 1, pace, 0)[lost]
        here, pace = there, gain
        caution = np.minimum(np.where(lost, 10, 0.2) * caution + LEAST_CAUTION, 1)
        end.theta[rows], end.loglik[rows] = here.theta, here.loglik
        if watch:
            watch(here.theta)
    end.settled[rows] = False
    return end


def _survey(data: Summary, theta: Array) -> Position:
    """The plain step from `theta`, and the fraction of the way that it goes in each direction."""
    count, _, k = theta.shape
    seen = expect(data, theta, powers=5)
    step, limit = plain_step(data, theta, seen)
    free = np.ones_like(theta)
    free[:, 1], free[:, 2] = not data.zero_mean, step[:, 2] > limit
    seen.shares[2] -= seen.shares[0]
    scores = (seen.shares[:3].transpose(1, 0, 2, 3) * data.root_weights).reshape(count, 3 * k, -1)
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
    return Position(theta, seen.loglik, step, limit, axes * scale, lengths, np.abs(fractions))


def _leap(data: Summary, here: Position, caution: Array) -> Array:
    """The plain step, stretched by up to 1 / `caution`."""
    fractions = caution[:, None] + (1 - caution[:, None]) * np.minimum(here.fractions, 1)
    extra = here.directions @ (here.lengths * (1 / fractions - 1))[..., None]
    extra *= REACH / np.abs(extra).max(axis=1, keepdims=True, initial=REACH)
    step = here.step + extra.reshape(here.step.shape)
    step[:, 2] = np.maximum(step[:, 2], here.limit)
    # Ridges curve, so a long leap lands beside one; a plain step climbs back on.
    return iterate(data, moved(here.theta, step))[0]
