"""The best mixture of each order: multi-start EM on a few points, refined on all of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..comb import find_comb
from ..histogram import Histogram, aligned_edges
from ..numerics import Array
from ..points import condense
from .acceleration import accelerated_em
from .em import POINTS, Problem, in_order
from .law import Mixture, log_joint, log_sum
from .peaks import BINS, find_peaks, histogram_start, require_order

COARSE, COARSE_UP_TO = 240, 50_000  # points that starts are tried on, for up to so many samples
FEW_POINTS = 16  # ADC levels, which coarse points would stand for poorly, and with no saving
PARENTS, FINALISTS = 2, 3  # fits of one order that the next grows from, and that are refined
PLAIN_STEPS = 5  # that every start takes
SHORTLIST, SHORT_RUN = 12, 40  # starts that go on to be accelerated, and for how many steps
# In log-likelihood: maxima closer than the first are one; the coarse points can err by the second.
ALIKE, CLOSE = 0.03, 4.0
HOPELESS, TIE = 1.0, 0.1  # how far below the best a short run, and a long one, is given up
LONG_RUN, TOLERANCE = 500, 1e-3  # steps, and the log-likelihood that they may leave ungained
# Ways to halve a standard normal and keep its variance: the α, μ and σ of the two halves.
IDENTICAL = np.array([[0.5, 0.5], [0, 0], [1, 1]])
NESTED = np.array([[0.5, 0.5], [0, 0], [0.6, 1.28]])
SIDE_BY_SIDE = np.array([[0.5, 0.5], [-0.5, 0.5], [0.866, 0.866]])
INSERTIONS = 3  # starts that add a component to each parent
WIDER = 1.2  # a run of points has no tails, so its Gaussian is widened
LOG_RATIO = 43  # of two densities, at most: the square of their ratio fits single precision
LOG_FAINTEST = -70  # of a density, which keeps clear of slow subnormal numbers
LEAST_SLOPE = 1e-6  # of a candidate's gain with its weight; less is rounding
SAME_OVERLAP = 0.3  # candidates that overlap more lead to one maximum


class Maximum(NamedTuple):
    """Where a search ended."""

    model: Mixture
    loglik: float
    converged: bool


def best_mixture(x: ArrayLike, k: int) -> Mixture:
    """The likeliest mixture of `k` components for samples `x` (n,), by many starts of EM.

    Components run from left to right; neighbours that share a centre, to within half the narrower
    one's σ, run from narrow to wide.

    Examples
    --------
    >>> from seaclutter.mixture.search import Mixture, best_mixture
    >>> x = Mixture([0.4, 0.6], [0, 0], [1, 2]).rvs(200_000, rng=0)
    >>> best_mixture(x, 2).sigmas.round(1)
    array([1., 2.])
    """
    return _best(x, k, k)[0]


def best_mixtures(x: ArrayLike, most: int) -> list[Mixture]:
    """`best_mixture` for 1 to `most` components, from one search."""
    return _best(x, 1, most)


def _best(x: ArrayLike, fewest: int, most: int) -> list[Mixture]:
    x = in_order(x)
    require_order(most, x.size, "the number of components")
    comb = find_comb(x)
    full = Problem.of_points(*condense(x, None, POINTS), comb, False)
    coarse = Problem.of_points(*coarsened(full.points, full.counts), comb, False)
    edges = aligned_edges((x[0], x[-1]), BINS, comb)
    counts = np.diff(x.searchsorted(edges[1:-1]), prepend=0.0, append=x.size)  # as x is sorted
    bars = Histogram(edges, counts, x.size)
    return [found.model for found in search(full, coarse, bars, range(fewest, most + 1))]


def coarsened(points: Array, counts: Array) -> tuple[Array, Array]:
    """A few hundred points to try starts on. They err by about n / size⁴ in log-likelihood."""
    return condense(points, counts, round(COARSE * max(counts.sum() / COARSE_UP_TO, 1) ** 0.25))


def search(full: Problem, coarse: Problem, bars: Histogram, orders: range) -> list[Maximum]:
    """The best mixture of each order, from the histogram and from the order below, grown by one."""
    width = max(np.ptp(coarse.points), coarse.floors.max())
    best = coarse.iterate(coarse.start(Mixture(1, coarse.points.mean(), width)))[0]
    peaks = find_peaks(bars)
    candidates = Candidates(coarse)
    ways = [NESTED] if full.zero_mean else [NESTED, SIDE_BY_SIDE]
    rough = full if full.counts.size <= FEW_POINTS else coarse
    found: list[Maximum] = []
    for k in range(1, orders.stop):
        if k > 1:
            start = peaks.mixture(k) if k >= peaks.count else histogram_start(bars, k)
            starts = [*full.start(start)]
            starts += [_split(best[0], j, way) for way in ways for j in range(k - 1)]
            for parent in best[:PARENTS]:
                starts += candidates.insertions(parent)
            best = _multi_start(full, rough, np.array(starts), best[0])
        if k in orders:
            maximum = refine(full, best)
            if found and found[-1].loglik > maximum.loglik:  # no order may end below the last
                below = full.start(found[-1].model)[0]
                maximum = found[-1]._replace(model=_sorted(_split(below, 0, IDENTICAL)))
            found.append(maximum)
    return found


def refine(full: Problem, theta: Array) -> Maximum:
    """Run EM to convergence from each of `theta` (S, 3, K), and keep the highest."""
    theta, loglik, converged = accelerated_em(full, theta, TOLERANCE, LONG_RUN, TIE)
    best = loglik.argmax()
    # A last plain step is cheap, and with one component of exact samples it is the closed form.
    theta = full.iterate(theta[[best]])[0]
    return Maximum(_sorted(theta[0]), full.loglik(theta).item(), converged[best])


def _sorted(theta: Array) -> Mixture:
    _, mu, sigma = theta = theta[:, theta[1].argsort()]
    apart = np.diff(mu) > np.minimum(sigma[1:], sigma[:-1]) / 2
    return Mixture(*theta[:, np.lexsort([sigma, np.append(0, apart.cumsum())])])


def _multi_start(full: Problem, rough: Problem, theta: Array, below: Array) -> Array:
    """The few best maxima near the starts `theta`; `below` is the best fit of the order below."""
    for _ in range(PLAIN_STEPS):
        theta = rough.iterate(theta, widen=True)[0]
    if len(theta) > SHORTLIST:
        theta = theta[np.argsort(-rough.loglik(theta))[:SHORTLIST]]
    theta = _distinct(*accelerated_em(rough, theta, ALIKE, SHORT_RUN, HOPELESS)[:2])
    theta = np.append(theta, [_split(below, 0, IDENTICAL)], axis=0)
    loglik = full.loglik(theta)
    # The order below is kept only if the coarse points have misled all the others.
    gained = loglik[:-1].max() > loglik[-1] - ALIKE
    return _distinct(theta[:-1], loglik[:-1]) if gained else theta[-1:]


def _distinct(theta: Array, loglik: Array) -> Array:
    """The few different mixtures that are close to the best, best first."""
    order = np.argsort(-loglik)
    new = np.append(True, -np.diff(loglik[order]) > ALIKE)
    close = loglik[order] >= loglik.max() - CLOSE
    best: Array = theta[order[new & close][:FINALISTS]]
    return best


def _split(theta: Array, j: int, way: Array) -> Array:
    """`theta` (3, K) with component `j` in two halves, which differ from it in this `way`."""
    alpha, mu, sigma = theta[:, j]
    halves = way * [[alpha], [sigma], [sigma]] + [[0], [mu], [0]]
    return np.concatenate([theta[:, :j], halves, theta[:, j + 1 :]], axis=1)


class Candidates:
    """A few hundred Gaussians of every width and place, to try as one more component.

    No split finds a small, narrow component on the flank of a large one; this does. Each is fitted
    to a run of 2, 4, 8, ... points. They only serve as starts, so are scored in single precision.
    """

    def __init__(self, coarse: Problem) -> None:
        self.points = coarse.points
        size = self.points.size
        counts = coarse.counts[:size]
        origin = 0 if coarse.zero_mean else self.points[size // 2]
        x = self.points - origin
        terms = counts * np.array([np.ones(size), x, x**2, coarse.floors[:size]])
        # Longer runs are two neighbouring blocks, so they overlap by half.
        lengths = 2 << np.arange(size.bit_length())
        blocks = [np.add.reduceat(terms.T, np.arange(0, size, length)) for length in lengths]
        total, *sums = np.concatenate([blocks[0], *(each[:-1] + each[1:] for each in blocks)]).T
        mean, square, floor = sums / total
        if coarse.zero_mean:
            mean[:] = 0
        self.mu = origin + mean
        self.sigma = np.maximum(WIDER * np.sqrt(abs(square - mean**2)), floor)
        logs = log_joint(self.points, np.ones(1), self.mu, self.sigma)
        self.densest = logs.max(axis=0)  # densities are relative to this, so they have no units
        self.densities = np.exp(np.maximum(logs - self.densest, LOG_FAINTEST), dtype=np.float32)
        self.shares = (counts / counts.sum()).astype(np.float32)

    def insertions(self, theta: Array) -> Iterator[Array]:
        """`theta` (3, K), with each of the few unlike candidates that help it most."""
        lead = self.densest - log_sum(log_joint(self.points, *theta))
        to_ratio = np.exp(np.minimum(lead, LOG_RATIO), dtype=np.float32)
        # With weight a, a candidate gains the mean of ln(1 + a * excess): two steps find a.
        slope = self.densities @ (to_ratio * self.shares) - 1
        useful = slope > LEAST_SLOPE
        excess = self.densities[useful] * to_ratio - 1
        a = np.minimum(slope[useful] / (excess**2 @ self.shares), 0.5)
        score = excess / (1 + a[:, None] * excess)
        # EM's step is the longer for points that the mixture leaves unexplained.
        stride = np.maximum(1 / (score**2 @ self.shares), a)
        a = np.clip(a + stride * (score @ self.shares), a / 2, 0.5)
        gain = np.log(1 + a[:, None] * excess) @ self.shares

        mu, sigma = self.mu[useful], self.sigma[useful]
        for _ in range(INSERTIONS):
            if not gain.any():
                return
            j = gain.argmax()
            yield np.column_stack([theta * [[1 - a[j]], [1], [1]], [a[j], mu[j], sigma[j]]])
            variance = sigma**2 + sigma[j] ** 2
            overlap = 2 * sigma * sigma[j] / variance * np.exp(-((mu - mu[j]) ** 2) / variance / 2)
            gain[overlap > SAME_OVERLAP] = 0
