"""The best mixture of each order: many starts race on the sketch, and the whole decides."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ..fitting.law import Array
from .acceleration import Summit, climb
from .em import expect, iterate
from .starts import Bumps, splits, twinned
from .summary import Summary

BUMPS = 3
HEATS = 5  # plain steps that every start takes
RUNNERS = 16  # starts that go on to be accelerated
FEW_LEVELS = 16  # entries in a summary that needs no sketch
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
    # Points make a poor sketch of a few ADC levels, and save no time.
    track = whole if whole.weights.size <= FEW_LEVELS else sketch
    while True:
        starts = [given(leaders.shape[-1] + 1)[None]]
        for parent in leaders[:PARENTS]:
            starts += [splits(parent, sketch.zero_mean), bumps.insertions(parent, BUMPS)]
        theta = np.concatenate(starts)
        for _ in range(HEATS):
            theta, loglik = iterate(track, theta, widen=True)
        theta, loglik, _ = climb(track, theta[np.argsort(-loglik)[:RUNNERS]], ALIKE, 40, margin=1)
        theta = np.append(_distinct(theta, loglik), [twinned(leaders[0])], axis=0)
        loglik = expect(whole, theta, powers=1).loglik
        # The order below stays in the running only if the sketch has misled all the others.
        gained = loglik[:-1].max() > loglik[-1] - ALIKE
        leaders = _distinct(theta[:-1], loglik[:-1]) if gained else theta[-1:]
        yield leaders


def polish(whole: Summary, theta: Array) -> Summit:
    """Climb from each of `theta`, shape (S, 3, K), and keep the highest."""
    ends = climb(whole, theta, tolerance=1e-3, steps=500, margin=0.1)
    best = [int(ends.loglik.argmax())]
    # A last plain step is cheap, and with one component of exact samples it is the closed form.
    return Summit(iterate(whole, ends.theta[best])[0], ends.loglik[best], ends.settled[best])


def polish_in_turn(whole: Summary, rungs: Iterable[Array]) -> Iterator[Summit]:
    """Polish the leaders of rising orders, so that none ends below the one before."""
    below = None
    for leaders in rungs:
        summit = polish(whole, leaders)
        if below and below.loglik > summit.loglik:
            summit = below._replace(theta=twinned(below.theta[0])[None])
        yield (below := summit)


def _distinct(theta: Array, loglik: Array) -> Array:
    """Up to three different mixtures that are close to the best, best first."""
    order = np.argsort(-loglik)
    new = np.append(True, -np.diff(loglik[order]) > ALIKE)
    leaders: Array = theta[order[new & (loglik[order] >= loglik.max() - CLOSE)][:3]]
    return leaders
