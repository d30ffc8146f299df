"""EM for Gaussian mixtures (section 3.2.2).

`e_step` and `m_step` are the paper's two steps, and `em` repeats them. A `Problem` takes them for
S mixtures at once, which travel as ``theta``, of shape (S, 3, K): their α, μ and σ.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..checks import waveform
from ..comb import Comb, find_comb
from ..numerics import Array
from ..points import condense, run_lengths
from .floors import comb_floor, sampling_floor
from .law import NEGLIGIBLE, Mixture, log_joint, log_sum

POINTS = 1024  # that stand for the samples: enough for a sharp peak anywhere
WIDEST = 1e80  # range of samples, since condensing sums their cubes
LEAST_WEIGHT = 1e-12  # in a start, since EM never revives a component of weight 0


def e_step(x: Array, alpha: Array, mu: Array, sigma: Array) -> Array:
    """ω[..., i, k], the probability that component k made sample i (Eq. 7).

    `x` has shape (N,). The weights α (λ in Eq. 4), means μ and deviations σ have shape (..., K).
    """
    return bayes(log_joint(x, alpha, mu, sigma)).mT


def bayes(logs: Array) -> Array:
    """Each component's share of the terms (..., K, N) whose `logs` these are, in their place."""
    logs -= logs.max(axis=-2, keepdims=True)
    shares = np.exp(np.maximum(logs, NEGLIGIBLE, out=logs), out=logs)
    shares *= 1 / shares.sum(axis=-2, keepdims=True)
    return shares


def m_step(x: Array, omega: Array, counts: Array | None = None) -> tuple[Array, Array, Array]:
    """The α, μ and σ that maximise the expected log-likelihood, given ω (Eq. 9).

    Each of `x` stands for one sample, or for as many as `counts` says.
    """
    counts = np.ones(x.shape[-1]) if counts is None else counts
    total = counts @ omega
    alpha = total / counts.sum()
    mu = np.vecdot(omega.mT, (counts * x)[..., None, :]) / total
    variance = (omega.mT * (x[..., None, :] - mu[..., None]) ** 2) @ counts / total
    return alpha, mu, np.sqrt(variance)


def em(x: ArrayLike, start: Mixture, *, steps: int = 1000, tolerance: float = 1e-6) -> Mixture:
    """The paper's plain EM on samples `x` (n,). The components of `start` keep their places.

    It stops after `steps`, or after a step that gains less than `tolerance` in log-likelihood.

    Examples
    --------
    >>> from seaclutter.mixture.em import Mixture, em
    >>> x = Mixture([0.3, 0.7], [-2, 2], [1, 1]).rvs(10_000, rng=0)
    >>> em(x, Mixture([0.5, 0.5], [-1, 1], [2, 2])).means.round(1)
    array([-2.,  2.])
    """
    problem = Problem.of_samples(x)
    *_, theta = problem.plain_path(problem.start(start), steps, tolerance)
    return Mixture(*theta[0])


def in_order(x: ArrayLike) -> Array:
    """One valid record (n,), sorted."""
    x = np.sort(waveform(x))
    if not 1 / WIDEST < x[-1] - x[0] < WIDEST:
        raise ValueError(f"the samples run from {x[0]:g} to {x[-1]:g}; rescale them nearer to 1")
    return x


@dataclass(frozen=True, eq=False)
class Problem:
    """A likelihood to maximise: N rising points, and how many samples each stands for.

    `floors` is the least σ that the samples support at each; `zero_mean` holds every μ at zero.
    """

    points: Array
    counts: Array
    floors: Array
    zero_mean: bool

    @classmethod
    def of_samples(cls, x: ArrayLike, zero_mean: bool = False) -> Self:
        """The problem of fitting a record (n,), which is checked and condensed."""
        x = in_order(x)
        return cls.of_points(*condense(x, None, POINTS), find_comb(x), zero_mean)

    @classmethod
    def of_points(cls, points: Array, counts: Array, comb: Comb | None, zero_mean: bool) -> Self:
        """The problem of fitting rising points, from samples that may lie on a `comb`."""
        points, counts = run_lengths(points, counts)
        floors = np.maximum(sampling_floor(points, counts), comb_floor(comb))
        return cls(points, counts, floors, zero_mean)

    def start(self, law: Mixture) -> Array:
        """`law` as a theta of shape (1, 3, K)."""
        if not isinstance(law, Mixture) or law.weights.ndim != 1:
            raise ValueError("EM needs one Mixture to start from")
        means = np.zeros(law.k) if self.zero_mean else law.means
        return np.array([[np.maximum(law.weights, LEAST_WEIGHT), means, law.sigmas]])

    def log_joint(self, theta: Array) -> Array:
        """The log of each component's term in the likelihood of each point, shape (S, K, N)."""
        return log_joint(self.points, *theta.swapaxes(0, 1))

    def loglik(self, theta: Array) -> Array:
        """The log-likelihood of each mixture."""
        return log_sum(self.log_joint(theta), axis=1) @ self.counts

    def moments(self, theta: Array, omega: Array) -> Array:
        """ω times z⁰ to z⁴, for z = (x - μ) / σ; shape (5, S, K, N)."""
        z = (self.points - theta[:, 1, :, None]) * (1 / theta[:, 2, :, None])
        moments = np.empty((5, *z.shape))
        moments[0] = omega
        for lower, higher in pairwise(moments):
            np.multiply(lower, z, out=higher)
        return moments

    def both_steps(self, theta: Array) -> tuple[Array, Array, Array, Array]:
        """ω (S, K, N), and the α, μ and σ that follow from it."""
        omega = e_step(self.points, *theta.swapaxes(0, 1))
        return omega.mT, *m_step(self.points, omega, self.counts)

    def iterate(self, theta: Array, widen: bool = False) -> tuple[Array, Array, Array]:
        """One EM iteration: the new mixtures, the ω of the old, and the least σ allowed (S, K).

        No component is narrowed past the floor of the samples that it holds, or it would shrink on
        to one value. Stopping short of the M-step's maximum still never lowers the likelihood.
        With `widen`, one that is too narrow already is put right, whatever that costs.
        """
        omega, alpha, mu, sigma = self.both_steps(theta)
        if self.zero_mean:
            sigma = np.hypot(mu, sigma)
            mu = np.zeros_like(mu)
        floor = omega @ (self.counts * self.floors) / (omega @ self.counts)
        if not widen:
            floor = np.minimum(floor, theta[:, 2])
        return np.array([alpha, mu, np.maximum(sigma, floor)]).swapaxes(0, 1), omega, floor

    def plain_path(self, theta: Array, steps: int, tolerance: float) -> Iterator[Array]:
        """One mixture `theta`, and the same after each step of plain EM."""
        yield theta
        before = -np.inf
        for _ in range(steps):
            (loglik,) = self.loglik(theta)
            if loglik - before < tolerance:
                return
            before = loglik
            theta = self.iterate(theta)[0]
            yield theta
