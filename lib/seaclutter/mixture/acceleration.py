"""Many plain EM steps for the price of two.

Near a maximum, an EM step covers a fixed fraction of the remaining way along each of a few
directions: the share of the information that survives not knowing which component made each
sample. Where components overlap, that is a thousandth or less. Louis's identity (J. R. Statist.
Soc. B 44, 226, 1982) gives the fractions from the E-step, so the plain step can be stretched to
the whole way. The stretched step is kept only if it gains. Steps are in ln α, μ / σ and ln σ.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..numerics import Array, Mask
from .em import Problem

# Turns z⁰ to z⁴ into the second derivatives of a component's density, over that density: that by
# coordinates i and j is row i + j. Keeping the weights' sum at 1 cancels row 0.
DERIVATIVES = np.array(
    [[0, 0, 0, 0, 0], [0, 1, 0, 0, 0], [-1, 0, 1, 0, 0], [0, -3, 0, 1, 0], [1, 0, -4, 0, 1]], float
)
PAIRS = np.add.outer(np.arange(3), np.arange(3))
COMPLETE = np.array([[1.0], [1.0], [2.0]])  # the information in a sample of known component
LONGEST_STRETCH = 1.0  # in any coordinate; a quadratic says nothing beyond it
# Damping limits a stretch to its inverse. It falls after a gain and rises after a loss.
FIRST_DAMPING, LEAST_DAMPING, EASE, TIGHTEN = 0.03, 1e-7, 0.2, 10
OPTIMISM = 4  # a run may gain this many times what its quadratic predicts


class Linearisation(NamedTuple):
    """S mixtures, with the plain step from each resolved along P = 3 K directions."""

    theta: Array  # (S, 3, K)
    loglik: Array  # (S,)
    step: Array  # (S, 3, K)
    floor: Array  # (S, K)
    directions: Array  # (S, P, P), one to a column
    lengths: Array  # (S, P)
    fractions: Array  # (S, P)


def accelerated_em(
    problem: Problem,
    theta: Array,
    tolerance: float,
    steps: int,
    margin: float = np.inf,
    callback: Callable[[Array], None] | None = None,
) -> tuple[Array, Array, Mask]:
    """Where EM ends from each of `theta` (S, 3, K), its log-likelihood, and whether it converged.

    A run stops with less than `tolerance` left to gain, or once it will plainly end `margin` below
    the best. After each step, `callback` is shown the mixtures that are still running.
    """
    here = _linearise(problem, theta)
    ends, logliks = theta.copy(), here.loglik.copy()
    running = np.ones(len(theta), bool)
    damping = np.full(len(theta), FIRST_DAMPING)
    last_gain = np.full(len(theta), np.inf)
    for left in range(steps, 0, -1):
        predicted = np.vecdot(here.lengths, here.lengths / (here.fractions + LEAST_DAMPING)) / 2
        hope = here.loglik + np.minimum(OPTIMISM * predicted, left * last_gain)
        gaining = (predicted > tolerance) & (last_gain > tolerance)
        going = gaining & (hope + margin > logliks.max())
        if not going.all():
            running[running] = going
            if not going.any():
                break
            here = Linearisation(*(field[going] for field in here))
            damping, last_gain = damping[going], last_gain[going]
        there = _linearise(problem, _stretched_step(problem, here, damping))
        gain = there.loglik - here.loglik
        lost = ~(gain >= 0)
        if lost.any():
            for new, old in zip(there, here, strict=True):
                new[lost] = old[lost]
            gain[lost] = np.where(damping < 1, last_gain, 0)[lost]
        here = there
        last_gain = gain
        damping = np.minimum(np.where(lost, TIGHTEN, EASE) * damping + LEAST_DAMPING, 1)
        ends[running], logliks[running] = here.theta, here.loglik
        if callback:
            callback(here.theta)
    return ends, logliks, ~running


def _linearise(problem: Problem, theta: Array) -> Linearisation:
    """The plain step from `theta`, and the fraction of the way that it goes in each direction."""
    runs, _, k = theta.shape
    after, omega, floor = problem.iterate(theta)
    step = (after - theta) / theta[:, 2:]
    step[:, ::2] = np.log(after[:, ::2] / theta[:, ::2])
    free = np.ones_like(theta)
    free[:, 1] = not problem.zero_mean
    free[:, 2] = after[:, 2] > floor

    # Louis: the observed information is the scores' square, less each component's own curvature.
    moments = problem.moments(theta, omega)
    sums = moments.reshape(5 * runs * k, -1) @ problem.counts
    moments[2] -= omega
    scores = np.concatenate(moments[:3], axis=1)
    scores *= np.sqrt(problem.counts)
    information = scores @ scores.mT
    own_blocks = np.einsum("sikjk->ijsk", information.reshape(runs, 3, k, 3, k))
    own_blocks -= (DERIVATIVES @ sums.reshape(5, -1)).reshape(5, runs, k)[PAIRS]

    root = np.sqrt(COMPLETE * after[:, :1] * problem.counts.sum())
    scale = (free / root).reshape(runs, -1, 1)
    fractions, axes = np.linalg.eigh(information * (scale * scale.mT))
    lengths = ((step * root * free).reshape(runs, 1, -1) @ axes)[:, 0]
    # Bayes' rule backwards, on the likeliest component, gives the density with no second E-step.
    loglik = (problem.log_joint(theta).max(axis=1) - np.log(omega.max(axis=1))) @ problem.counts
    # A negative fraction marks a saddle, which EM leaves just as slowly.
    return Linearisation(theta, loglik, step, floor, axes * scale, lengths, abs(fractions))


def _stretched_step(problem: Problem, here: Linearisation, damping: Array) -> Array:
    """The plain step, stretched by up to 1 / `damping`."""
    fractions = damping[:, None] + (1 - damping[:, None]) * np.minimum(here.fractions, 1)
    extra = here.directions @ (here.lengths * (1 / fractions - 1))[..., None]
    extra *= LONGEST_STRETCH / abs(extra).max(axis=1, keepdims=True, initial=LONGEST_STRETCH)
    step = (here.step + extra.reshape(here.step.shape)).swapaxes(0, 1)
    alpha, mu, sigma = here.theta.swapaxes(0, 1)
    widths = np.maximum(sigma * np.exp(step[2]), here.floor)
    stretched = np.array([alpha * np.exp(step[0]), mu + sigma * step[1], widths])
    # Ridges curve, so a long step ends beside one. A plain step returns to it, and makes Σα 1.
    return problem.iterate(stretched.swapaxes(0, 1))[0]
