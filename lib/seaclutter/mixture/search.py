"""The best mixture of each order: many starts race on the sketch, and the whole decides."""

from collections.abc import Callable, Iterator

import numpy as np

from ..law import Array
from .acceleration import climb
from .em import expect, iterate
from .starts import Bumps, splits
from .summary import Summary

BUMPS = 3
HEATS = 3  # plain steps that every start takes
RUNNERS = 12  # starts that go on to be accelerated
PARENTS = 2  # fits of one order that the next grows from
# In log-likelihood: maxima closer than the first are one; the sketch can misrank by the second.
ALIKE, CLOSE = 0.03, 4.0


def ladder(whole: Summary, sketch: Summary, given: Callable[[int], Array]) -> Iterator[Array]:
    """Yield the leading mixtures, shape (S, 3, K), for K = 1, 2, 3, ...

    The starts at each order are `given(K)` and those grown from the leaders of the order below.
    """
    leaders = iterate(sketch, np.zeros((1, 3, 1)))[0]
    yield leaders
    bumps = Bumps(sketch)
    while True:
        starts = [given(leaders.shape[-1] + 1)[None]]
        for parent in leaders[:PARENTS]:
            starts += [splits(parent, sketch.zero_mean), bumps.insertions(parent, BUMPS)]
        theta = np.concatenate(starts)
        for _ in range(HEATS):
            theta, loglik = iterate(sketch, theta)
        theta, loglik, _ = climb(sketch, theta[np.argsort(-loglik)[:RUNNERS]], ALIKE, 40, margin=1)
        leaders = _distinct(theta, loglik)
        if len(leaders) > 1:
            leaders = _distinct(leaders, expect(whole, leaders, powers=1).loglik)
        yield leaders


def polish(whole: Summary, theta: Array) -> tuple[Array, bool]:
    """Climb from each of `theta`; return the highest, shape (3, K), and whether it converged."""
    theta, loglik, settled = climb(whole, theta, tolerance=1e-3, steps=500, margin=0.1)
    best = loglik.argmax()
    # A last plain step is cheap, and with one component of exact samples it is the closed form.
    return iterate(whole, theta[[best]])[0][0], bool(settled[best])


def _distinct(theta: Array, loglik: Array) -> Array:
    """Up to three different mixtures that are close to the best, best first."""
    order = np.argsort(-loglik)
    new = np.append(True, -np.diff(loglik[order]) > ALIKE)
    return theta.take(order[new & (loglik[order] >= loglik.max() - CLOSE)][:3], axis=0)
