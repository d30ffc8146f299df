"""Starts with K + 1 components, grown from a fit with K."""

import numpy as np

from ..fitting.law import Array
from .em import NEGLIGIBLE, moved
from .summary import Summary

# Steps (see `em.moved`) that halve a component and keep its variance: shape (way, half, 3).
SIDE_BY_SIDE = [[np.log(0.5), shift, np.log(0.75) / 2] for shift in (-0.5, 0.5)]
NESTED = [[np.log(0.5), 0.0, np.log(width)] for width in (0.6, 1.28)]


def splits(theta: Array, zero_mean: bool) -> Array:
    """Each component of `theta`, shape (3, K), halved side by side, and into narrow and wide."""
    ways = np.array([NESTED] if zero_mean else [NESTED, SIDE_BY_SIDE])
    k = theta.shape[1]
    each = np.arange(k)
    copies = np.empty((len(ways), k, 3, k + 1))
    copies[..., :k], copies[..., k] = theta, theta.T
    steps = np.zeros_like(copies)
    steps[:, each, :, each], steps[..., k] = ways[:, 0], ways[:, None, 1]
    return moved(copies.reshape(-1, 3, k + 1), steps.reshape(-1, 3, k + 1))


def twinned(theta: Array) -> Array:
    """The very same law as `theta`, shape (3, K), with its heaviest component as two halves."""
    heaviest = theta[0].argmax()
    twins = np.column_stack([theta, theta[:, heaviest]])
    twins[0, [heaviest, -1]] -= np.log(2)
    return twins


class Bumps:
    """A few hundred Gaussians of every width and place, to try as one more component.

    No split finds a small, narrow component on the flank of a large one; this does.
    """

    def __init__(self, data: Summary) -> None:
        count = data.points.size
        self.points, self.weights = data.points, data.weights[:count]
        # Runs of 2, 4, 8, ... points, each overlapping the next by half.
        runs = [
            (first, first + 2**level)
            for level in range(1, count.bit_length() + 1)
            for first in range(0, max(count - 2 ** (level - 1), 1), max(2 ** (level - 1), 2))
        ]
        first, last = np.array(runs).T[..., None]
        inside = ((np.arange(count) >= first) & (np.arange(count) < last)) * self.weights
        inside /= inside.sum(axis=1, keepdims=True)
        self.means = inside @ self.points * (not data.zero_mean)
        squares = (self.points - self.means[:, None]) ** 2
        spread = 1.2 * np.sqrt(np.vecdot(inside, squares))
        self.sigmas = np.maximum(spread, inside @ data.resolution[:count])
        squares *= -0.5 / self.sigmas[:, None] ** 2
        self.bells = np.exp(np.maximum(squares, NEGLIGIBLE)) / self.sigmas[:, None]

    def insertions(self, theta: Array, count: int) -> Array:
        """`theta`, shape (3, K), with each of up to `count` unlike bumps that help it most."""
        log_weight, mean, log_sigma = theta[..., None]
        logs = log_weight - log_sigma - 0.5 * ((self.points - mean) * np.exp(-log_sigma)) ** 2
        inverse = 1 / np.exp(np.maximum(logs, -60)).sum(axis=0)
        # With weight a, a bump gains the sum of ln(1 + a * excess) over the samples.
        n = self.weights.sum()
        slope = self.bells @ (inverse * self.weights) - n
        useful = slope > 1e-9 * n
        excess = self.bells[useful] * inverse - 1
        unexplained = (excess > 20) @ self.weights / n
        share = np.clip(slope[useful] / (excess**2 @ self.weights), unexplained, 0.5)
        score = excess / (1 + share[:, None] * excess)
        share = np.clip(share + score @ self.weights / (score**2 @ self.weights), share / 2, 0.5)
        gain = np.log(1 + share[:, None] * excess) @ self.weights

        means, sigmas = self.means[useful], self.sigmas[useful]
        grown = np.zeros((count, 3, theta.shape[1] + 1))
        grown[..., :-1] = theta
        for found in range(count):
            if not gain.any():
                return grown[:found]
            j = gain.argmax()
            grown[found, 0] += np.log1p(-share[j])
            grown[found, :, -1] = np.log(share[j]), means[j], np.log(sigmas[j])
            variance = sigmas**2 + sigmas[j] ** 2
            overlap = 2 * sigmas * sigmas[j] / variance
            gain[overlap * np.exp(-0.5 * (means - means[j]) ** 2 / variance) > 0.3] = 0
        return grown
