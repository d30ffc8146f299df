"""EM for Gaussian mixtures (section 3.2.2).

`e_step` and `m_step` are the paper's two steps. `expect` and `plain_step` extend them to what a
fit needs: many mixtures at once, weighted points, intervals, and floors under the widths. There S
mixtures travel as ``theta``, of shape (S, 3, K): their log weights, means and log sigmas.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, softmax

from ..fitting.summary import Summary
from ..law import Array

LOG_ROOT_TWO_PI = float(0.5 * np.log(2 * np.pi))
# Shares below exp(-200) count for nothing, and subnormal numbers are slow.
NEGLIGIBLE = -200.0
# Stands in for the infinite end of a rail, in standard deviations.
FAR = 1e8


def e_step(x: Array, alpha: Array, mu: Array, sigma: Array) -> Array:
    """ω[i, k], the probability that component k made sample i (Eq. 7).

    `x` has shape (N,). The weights α (λ in Eq. 4), means μ and deviations σ have shape (K,).

    Examples
    --------
    >>> import seaclutter as sc
    >>> from seaclutter.mixture.em import e_step, m_step
    >>> x = sc.Mixture([0.3, 0.7], [-2, 2], [1, 1]).rvs(10_000, rng=0)
    >>> start = sc.Mixture([0.5, 0.5], [-1, 1], [2, 2])
    >>> alpha, mu, sigma = start.weights, start.means, start.sigmas
    >>> for _ in range(50):
    ...     alpha, mu, sigma = m_step(x, e_step(x, alpha, mu, sigma))
    >>> alpha.round(1), mu.round(1)
    (array([0.3, 0.7]), array([-2.,  2.]))
    """
    log_joint = np.log(alpha / sigma) - ((x[..., None] - mu) / sigma) ** 2 / 2
    omega: Array = softmax(log_joint, axis=-1)  # Bayes' rule, in logarithms against underflow
    return omega


def m_step(x: Array, omega: Array) -> tuple[Array, Array, Array]:
    """The α, μ and σ that maximise the expected log-likelihood, given ω (Eq. 9)."""
    total = omega.sum(axis=0)
    alpha = total / len(x)
    mu = x @ omega / total
    variance = (omega * (x[:, None] - mu) ** 2).sum(axis=0) / total
    return alpha, mu, np.sqrt(variance)


@dataclass(frozen=True, eq=False)
class Problem:
    """A likelihood to maximise, and its constraints.

    Attributes
    ----------
    summary
        The samples, as G weighted points and then I intervals.
    floors : ndarray, shape (G + I,)
        The least σ that the samples can support at each of those.
    zero_mean
        Whether every mean is held at zero.
    """

    summary: Summary
    floors: Array
    zero_mean: bool

    @cached_property
    def counts(self) -> Array:
        """How many samples each of the G + I entries stands for."""
        return np.append(self.summary.weights, self.summary.counts)


class Expectation(NamedTuple):
    """The E-step, with z = (x - μ) / σ.

    Attributes
    ----------
    loglik : ndarray, shape (S,)
    shares : ndarray, shape (J, S, K, G + I)
        ω times z⁰, z¹, ...; for an interval, times their means within it.
    sums : ndarray, shape (J, S, K)
        The same, added up over the samples.
    """

    loglik: Array
    shares: Array
    sums: Array


def expect(problem: Problem, theta: Array, powers: int = 3) -> Expectation:
    """`e_step` on a summary; three `powers` of z serve the M-step."""
    summary, counts = problem.summary, problem.counts
    log_weight, mean, log_sigma = theta.transpose(1, 0, 2)[..., None]
    precision = np.exp(-log_sigma)
    z = summary.points - mean
    z *= precision
    logs = z * z
    logs *= -0.5
    logs += log_weight - log_sigma - LOG_ROOT_TWO_PI
    if summary.counts.size:
        low, high = ((end - mean) * precision for end in (summary.low, summary.high))
        log_mass, moments = _truncated(low, high, powers)
        logs = np.concatenate([logs, log_weight + log_mass], axis=-1)

    shares = np.empty((powers, *logs.shape))
    top = logs.max(axis=1, keepdims=True)
    logs -= top
    omega = np.exp(np.maximum(logs, NEGLIGIBLE, out=logs), out=shares[0])
    total = omega.sum(axis=1, keepdims=True)
    omega /= total
    exact = summary.points.size
    for j in range(1, powers):
        np.multiply(shares[j - 1, ..., :exact], z, out=shares[j, ..., :exact])
        if summary.counts.size:
            np.multiply(omega[..., exact:], moments[j], out=shares[j, ..., exact:])
    sums = shares.reshape(-1, counts.size) @ counts
    loglik = (top + np.log(total))[:, 0] @ counts
    return Expectation(loglik, shares, sums.reshape(shares.shape[:3]))


def _truncated(a: Array, b: Array, powers: int) -> tuple[Array, list[Array]]:
    """ln P(a < z < b) for a standard normal z, and the mean of each power of z in there."""
    a, b = np.clip(a, -FAR, FAR), np.clip(b, -FAR, FAR)
    # Mirrored into the left tail, where the CDF keeps its digits.
    near, beyond = log_ndtr(np.minimum(b, -a)), log_ndtr(np.minimum(a, -b))
    log_mass = near + np.log(np.maximum(-np.expm1(beyond - near), 1e-300))
    at_a, at_b = (
        np.exp(np.clip(-0.5 * end * end - LOG_ROOT_TWO_PI - log_mass, NEGLIGIBLE, 40))
        for end in (a, b)
    )
    moments = [np.ones(1), at_a - at_b]
    for j in range(2, powers):
        at_a, at_b = at_a * a, at_b * b
        moments.append((j - 1) * moments[j - 2] + at_a - at_b)
    return log_mass, moments


def plain_step(
    problem: Problem, theta: Array, seen: Expectation, widen: bool = False
) -> tuple[Array, Array]:
    """`m_step` on a summary, as changes in log weight, mean / sigma and log sigma.

    No component is narrowed past the floor of the samples that it holds, or it would shrink on
    to one value. Stopping short of the M-step's maximum still never lowers the likelihood.
    With `widen`, one that is too narrow already is put right, whatever that costs.

    Returns
    -------
    step : ndarray, shape (S, 3, K)
    limit : ndarray, shape (S, K)
        The lowest change allowed in log sigma.
    """
    mass, first, second = seen.sums[:3]
    step = np.empty_like(theta)
    step[:, 0] = np.log(mass / mass.sum(axis=1, keepdims=True)) - theta[:, 0]
    step[:, 1] = shift = 0.0 if problem.zero_mean else first / mass
    variance = second / mass - shift * shift
    floor = seen.shares[0] @ (problem.counts * problem.floors) / mass
    limit = np.minimum(np.log(floor) - theta[:, 2], np.inf if widen else 0)
    step[:, 2] = np.maximum(0.5 * np.log(np.maximum(variance, 1e-300)), limit)
    return step, limit


def moved(theta: Array, step: Array) -> Array:
    """The mixtures after `step`, with weights that sum to 1."""
    after = theta + step
    after[:, 1] = theta[:, 1] + step[:, 1] * np.exp(theta[:, 2])
    after[:, 0] -= np.logaddexp.reduce(after[:, 0], axis=1, keepdims=True)
    return after


def iterate(problem: Problem, theta: Array, widen: bool = False) -> tuple[Array, Array]:
    """One plain EM iteration: the new mixtures, and the log-likelihood of the old."""
    seen = expect(problem, theta)
    return moved(theta, plain_step(problem, theta, seen, widen)[0]), seen.loglik
