"""EM for Gaussian mixtures (Eqs. 6 to 9), and its acceleration.

Everything works on S mixtures at once. They travel as ``theta``, of shape (S, 3, K): the log
weights, means and log standard deviations of K components.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from ..fitting.law import Array
from .law import LOG_ROOT_TWO_PI
from .summary import Summary

# Shares below exp(-200) count for nothing, and subnormal numbers are slow.
NEGLIGIBLE = -200.0
# Stands in for the infinite end of a rail, in standard deviations.
FAR = 1e8


class Expectation(NamedTuple):
    """The E-step, with z = (x - mean) / sigma.

    Attributes
    ----------
    loglik : ndarray, shape (S,)
    shares : ndarray, shape (J, S, K, G + I)
        Each component's share of each entry (Eq. 7) times z⁰, z¹, ... there.
    sums : ndarray, shape (J, S, K)
        The same, added up over the samples.
    """

    loglik: Array
    shares: Array
    sums: Array


def expect(data: Summary, theta: Array, powers: int = 3) -> Expectation:
    """Share the samples among the components; three `powers` of z serve the M-step."""
    log_weight, mean, log_sigma = theta.transpose(1, 0, 2)[..., None]
    precision = np.exp(-log_sigma)
    exact = data.points.size
    shares = np.empty((powers, *mean.shape[:2], data.weights.size))
    logs = shares[0]
    z = (data.points - mean) * precision
    np.subtract(log_weight - log_sigma - LOG_ROOT_TWO_PI, 0.5 * z * z, out=logs[..., :exact])
    if data.low.size:
        log_mass, moments = _truncated(
            (data.low - mean) * precision, (data.high - mean) * precision, powers
        )
        logs[..., exact:] = log_weight + log_mass
    top = logs.max(axis=1, keepdims=True)
    logs -= top
    share = np.exp(np.maximum(logs, NEGLIGIBLE, out=logs), out=logs)
    total = share.sum(axis=1, keepdims=True)
    share /= total
    for j in range(1, powers):
        np.multiply(shares[j - 1, ..., :exact], z, out=shares[j, ..., :exact])
        if data.low.size:
            np.multiply(share[..., exact:], moments[j], out=shares[j, ..., exact:])
    sums = shares.reshape(-1, data.weights.size) @ data.weights
    loglik = (top + np.log(total))[:, 0] @ data.weights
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
    data: Summary, theta: Array, seen: Expectation, widen: bool = False
) -> tuple[Array, Array]:
    """The M-step (Eq. 9), as changes in log weight, mean / sigma and log sigma.

    No component is narrowed past the resolution of the samples it holds, or it would shrink on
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
    step[:, 1] = shift = 0.0 if data.zero_mean else first / mass
    variance = second / mass - shift * shift
    floor = seen.shares[0] @ (data.weights * data.resolution) / mass
    limit = np.minimum(np.log(floor) - theta[:, 2], np.inf if widen else 0)
    step[:, 2] = np.maximum(0.5 * np.log(np.maximum(variance, 1e-300)), limit)
    return step, limit


def moved(theta: Array, step: Array) -> Array:
    """The mixtures after `step`, with weights that sum to 1."""
    after = theta + step
    after[:, 1] = theta[:, 1] + step[:, 1] * np.exp(theta[:, 2])
    after[:, 0] -= np.logaddexp.reduce(after[:, 0], axis=1, keepdims=True)
    return after


def iterate(data: Summary, theta: Array, widen: bool = False) -> tuple[Array, Array]:
    """One plain EM iteration: the new mixtures, and the log-likelihood of the old."""
    seen = expect(data, theta)
    return moved(theta, plain_step(data, theta, seen, widen)[0]), seen.loglik
