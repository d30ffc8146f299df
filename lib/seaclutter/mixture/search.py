"""The best mixture of each order: multi-start EM on a coarse summary, refined on the full one."""

from collections.abc import Callable

import numpy as np

from ..law import Array
from .acceleration import Result, accelerated_em
from .em import Problem, expect, iterate, moved
from .law import Mixture

INSERTIONS = 3  # starts that add a component to each parent
PLAIN_STEPS = 5  # that every start takes
SHORTLIST = 16  # starts that go on to be accelerated
FEW_LEVELS = 16  # entries in a summary that needs no coarse one
PARENTS = 2  # fits of one order that the next grows from
# In log-likelihood: maxima closer than the first are one; the coarse summary can err by the second.
ALIKE, CLOSE = 0.03, 4.0

# Steps (see `em.moved`) that halve a component and keep its variance: shape (half, 3).
SIDE_BY_SIDE = [[np.log(0.5), shift, np.log(0.75) / 2] for shift in (-0.5, 0.5)]
NESTED = [[np.log(0.5), 0.0, np.log(width)] for width in (0.6, 1.28)]


def search(
    full: Problem, coarse: Problem, given: Callable[[int], Array], orders: range
) -> list[Result]:
    """The best mixture for each of `orders`; none ends below the one before.

    The starts at each order are `given(K)` and those grown from the best of the order below.
    """
    points, mean = coarse.summary.points, 0.0 if full.zero_mean else coarse.summary.quantile(0.5)
    width = max(abs(points - mean).max(), coarse.floors.max())
    best = iterate(coarse, np.array([[[0.0], [mean], [np.log(width)]]]))[0]
    candidates = Candidates(coarse)
    # Points stand poorly for a few ADC levels, and save no time.
    rough = full if full.counts.size <= FEW_LEVELS else coarse
    results: list[Result] = []
    for k in range(1, orders.stop):
        if k > 1:
            starts = [given(k)[None]]
            for parent in best[:PARENTS]:
                starts += [_splits(parent, full.zero_mean), candidates.insertions(parent)]
            best = _multi_start(full, rough, np.concatenate(starts), best[0])
        if k in orders:
            result = refine(full, best)
            if results and results[-1].loglik > result.loglik:
                result = results[-1]._replace(theta=_duplicated(results[-1].theta[0])[None])
            results.append(result)
    return results


def refine(full: Problem, theta: Array) -> Result:
    """Run EM to convergence from each of `theta`, shape (S, 3, K), and keep the highest."""
    ends = accelerated_em(full, theta, tolerance=1e-3, steps=500, margin=0.1)
    best = [int(ends.loglik.argmax())]
    # A last plain step is cheap, and with one component of exact samples it is the closed form.
    theta = iterate(full, ends.theta[best])[0]
    return Result(theta, expect(full, theta, powers=1).loglik, ends.converged[best])


def to_theta(law: Mixture, zero_mean: bool) -> Array:
    """The log weights, means and log sigmas of `law`, shape (3, K)."""
    means = np.zeros(law.k) if zero_mean else law.means
    return np.array([np.log(np.maximum(law.weights, 1e-12)), means, np.log(law.sigmas)])


def from_theta(theta: Array) -> Mixture:
    """The inverse of `to_theta`."""
    return Mixture.unchecked(weights=np.exp(theta[0]), means=theta[1], sigmas=np.exp(theta[2]))


def _multi_start(full: Problem, rough: Problem, theta: Array, below: Array) -> Array:
    """The few best maxima near the starts `theta`; `below` is the best fit of the order below."""
    for _ in range(PLAIN_STEPS):
        theta, loglik = iterate(rough, theta, widen=True)
    shortlist = theta[np.argsort(-loglik)[:SHORTLIST]]
    theta, loglik, _ = accelerated_em(rough, shortlist, ALIKE, steps=40, margin=1)
    theta = np.append(_distinct(theta, loglik), [_duplicated(below)], axis=0)
    loglik = expect(full, theta, powers=1).loglik
    # The order below is kept only if the coarse summary has misled all the others.
    gained = loglik[:-1].max() > loglik[-1] - ALIKE
    return _distinct(theta[:-1], loglik[:-1]) if gained else theta[-1:]


def _distinct(theta: Array, loglik: Array) -> Array:
    """Up to three different mixtures that are close to the best, best first."""
    order = np.argsort(-loglik)
    new = np.append(True, -np.diff(loglik[order]) > ALIKE)
    best: Array = theta[order[new & (loglik[order] >= loglik.max() - CLOSE)][:3]]
    return best


def _splits(theta: Array, zero_mean: bool) -> Array:
    """Each component of `theta`, shape (3, K), halved side by side, and into narrow and wide."""
    ways = np.array([NESTED] if zero_mean else [NESTED, SIDE_BY_SIDE])
    k = theta.shape[1]
    each = np.arange(k)
    copies = np.empty((len(ways), k, 3, k + 1))
    copies[..., :k], copies[..., k] = theta, theta.T
    steps = np.zeros_like(copies)
    steps[:, each, :, each], steps[..., k] = ways[:, 0], ways[:, None, 1]
    return moved(copies.reshape(-1, 3, k + 1), steps.reshape(-1, 3, k + 1))


def _duplicated(theta: Array) -> Array:
    """The very same law as `theta`, shape (3, K), with its heaviest component as two halves."""
    heaviest = theta[0].argmax()
    halves = np.column_stack([theta, theta[:, heaviest]])
    halves[0, [heaviest, -1]] -= np.log(2)
    return halves


class Candidates:
    """A few hundred Gaussians of every width and place, to try as one more component.

    No split finds a small, narrow component on the flank of a large one; this does. They only
    serve as starts, so they are scored in single precision.
    """

    def __init__(self, coarse: Problem) -> None:
        points, weights = coarse.summary.points, coarse.summary.weights
        count = points.size
        # Each is fitted to a run of 2, 4, 8, ... points, which overlaps the next by half.
        halves = 2 ** np.arange(count.bit_length())
        firsts = [np.arange(0, max(count - half, 1), max(half, 2)) for half in halves.tolist()]
        first = np.concatenate(firsts)
        lengths = np.minimum(2 * halves.repeat([len(f) for f in firsts]), count - first)
        starts = lengths.cumsum() - lengths
        members = np.arange(lengths.sum()) + (first - starts).repeat(lengths)
        mass = weights[members]

        def average(values: Array) -> Array:
            return np.add.reduceat(mass * values, starts) / np.add.reduceat(mass, starts)

        self.means = average(points[members]) * (not coarse.zero_mean)
        spread = np.sqrt(average((points[members] - self.means.repeat(lengths)) ** 2))
        self.sigmas = np.maximum(1.2 * spread, average(coarse.floors[members]))
        self.points, self.shares = points, (weights / weights.sum()).astype(np.float32)
        # Densities are relative to this, so that no units overflow single precision.
        self.log_unit = np.log(self.sigmas).mean()
        z = points - self.means[:, None]
        z *= 1 / self.sigmas[:, None]
        logs = z.clip(-1e9, 1e9, out=z).astype(np.float32)
        logs *= logs
        logs *= -0.5
        logs += (self.log_unit - np.log(self.sigmas))[:, None].astype(np.float32)
        self.log_densities = logs

    def insertions(self, theta: Array) -> Array:
        """`theta`, shape (3, K), with each of the few unlike candidates that help it most."""
        log_weight, mean, log_sigma = theta[..., None]
        logs = log_weight - log_sigma - 0.5 * ((self.points - mean) * np.exp(-log_sigma)) ** 2
        density = np.exp(np.maximum(logs + self.log_unit, -35)).sum(axis=0)
        ratio = self.log_densities - np.log(density).astype(np.float32)
        np.exp(ratio.clip(-30, 43, out=ratio), out=ratio)
        # With weight a, a candidate gains the mean of ln(1 + a * excess) over the samples.
        slope = ratio @ self.shares - 1
        useful = slope > 1e-6
        excess = ratio[useful] - 1
        unexplained = (excess > 20).astype(np.float32) @ self.shares
        a = np.clip(slope[useful] / (excess**2 @ self.shares), unexplained, 0.5)
        score = excess / (1 + a[:, None] * excess)
        a = np.clip(a + score @ self.shares / (score**2 @ self.shares), a / 2, 0.5)
        gain = np.log(1 + a[:, None] * excess) @ self.shares

        means, sigmas = self.means[useful], self.sigmas[useful]
        grown = np.zeros((INSERTIONS, 3, theta.shape[1] + 1))
        grown[..., :-1] = theta
        for found in range(INSERTIONS):
            if not gain.any():
                return grown[:found]
            j = gain.argmax()
            grown[found, 0] += np.log1p(-float(a[j]))
            grown[found, :, -1] = np.log(float(a[j])), means[j], np.log(sigmas[j])
            variance = sigmas**2 + sigmas[j] ** 2
            overlap = 2 * sigmas * sigmas[j] / variance
            gain[overlap * np.exp(-0.5 * (means - means[j]) ** 2 / variance) > 0.3] = 0
        return grown
