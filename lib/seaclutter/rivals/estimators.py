"""Maximum likelihood for each rival law: its coordinates, its start, and one Newton climb."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..fitting.fit import Estimate
from ..fitting.law import Array
from ..fitting.likelihood import LawT, Parameterisation, log_likelihood, maximise, summary
from ..fitting.record import Record
from ..fitting.summary import Summary
from ..pareto.law import SPIKINESS_BOUNDS, from_spikiness
from .classic import LogNormal, Rayleigh, Weibull
from .inverse_gaussian import InverseGaussian
from .k import K
from .mixed import NoisyPareto, RayleighMixture

FREE = (-inf, inf)
_SPECKLE_VARIANCE = np.pi**2 / 6  # of ln z, for Rayleigh amplitude
_NOISY_STARTS = [(s, d) for s in (0.05, 0.15, 0.3, 0.6, 1.0) for d in (0.3, 1.0, 2.0, 4.0)]


def rayleigh(record: Record) -> Estimate[Rayleigh]:
    """The mean intensity, refined where there are steps or rails."""
    power = record.values.mean()
    if record.coarse or record.censored:
        return _climb(_rayleigh, summary(record), [[np.log(power)]], [FREE])
    chart = Parameterisation(_rayleigh, np.log([power]), np.array([FREE]))
    loglik = np.log(record.values).sum() / 2 + record.n * (np.log(2 / power) - 1)
    return Estimate(chart.law, "ok", loglik, chart)


def weibull(record: Record) -> Estimate[Weibull]:
    """Climb from the shape and scale that match the mean and variance of ln z."""
    groups = summary(record)
    mean, variance = _log_moments(groups)
    shape = 2 * np.sqrt(_SPECKLE_VARIANCE / variance)
    start = [np.log(shape), mean / 2 + np.euler_gamma / shape]
    return _climb(_weibull, groups, [start], [FREE] * 2)


def lognormal(record: Record) -> Estimate[LogNormal]:
    """The mean and deviation of ln x, refined where there are steps or rails."""
    if record.coarse or record.censored:
        groups = summary(record)
        mean, variance = _log_moments(groups)
        return _climb(_lognormal, groups, [[np.log(variance / 4) / 2, mean / 2]], [FREE] * 2)
    logs = np.log(record.values)
    theta = np.array([np.log(logs.std() / 2), logs.mean() / 2])
    chart = Parameterisation(_lognormal, theta, np.array([FREE] * 2))
    loglik = -record.n * (chart.theta.sum() + np.log(2 * np.pi * np.e) / 2)
    return Estimate(chart.law, "ok", loglik, chart)


def k_law(record: Record) -> Estimate[K]:
    """Climb in ln(1 + 1/ν), whose ordinary value 0 is the Rayleigh limit, and ln power."""
    groups = summary(record)
    tail, log_texture = _texture_moments(groups)
    by_logs = [np.log1p(tail), log_texture - special.digamma(1 / tail) - np.log(tail)]
    # E[z ln z] / E[z] - E[ln z] = 1 + 1/ν: the better start, unless spikes rule the mean.
    x, weights = groups.as_points()
    z, shares = x**2, weights / groups.n
    spread = shares @ ((z / (shares @ z) - 1) * np.log(z))
    by_zlogz = [np.log(np.maximum(spread, 1.0)), np.log(shares @ z)]
    between = np.linspace(by_logs, by_zlogz, 4)
    return _climb(_k, groups, between, SPIKINESS_BOUNDS)


def inverse_gaussian(record: Record) -> Estimate[InverseGaussian]:
    """Climb in ln(1 + 1/λ) and the texture's harmonic mean, which a heavy tail leaves alone."""
    groups = summary(record)
    tail, log_texture = _texture_moments(groups)
    start = [np.log1p(tail), log_texture - tail / 2]
    return _climb(_inverse_gaussian, groups, [start], [(0, 60), FREE])


def noisy_pareto(record: Record, noise: float | None = None) -> Estimate[NoisyPareto]:
    """Climb in Pareto's own coordinates and, unless the noise is known, ln(1 + noise/clutter)."""
    groups = summary(record)
    spikiness, median = np.log1p(_texture_moments(groups)[0]), 2 * np.log(groups.quantile(0.5))
    if noise is None:
        # The Rayleigh limit cannot tell noise from clutter; there, and on any tie, report none.
        bounds = np.array([*SPIKINESS_BOUNDS, (0, 30)])
        plain = _climb(from_spikiness, groups, [[spikiness, median]], SPIKINESS_BOUNDS)
        assert plain.chart is not None
        chart = Parameterisation(_noisy, np.append(plain.chart.theta, 0.0), bounds)
        starts = [chart.theta, *([s, median, d] for s, d in _NOISY_STARTS)]
        noisy = _climb(_noisy, groups, starts, bounds)
        if _gain(noisy, plain) > 1e-4:
            return noisy
        return Estimate(chart.law, plain.status, plain.loglik, chart)
    starts = [[s, median - d] for s, d in [(spikiness, 0.0), *_NOISY_STARTS]]
    return _climb(
        partial(_known_noise, noise), groups, starts, [SPIKINESS_BOUNDS[0], (median - 20, inf)]
    )


def rayleigh_mixture(record: Record, k: int = 3) -> Estimate[RayleighMixture]:
    """Grow one component at a time, each where it raises the likelihood most."""
    groups = record.summary()  # finer, as each component's tail is a cliff in ln z
    x, weights = groups.as_points()
    span = 2 * np.log(x[[0, -1]]) + [-3, 3]
    theta = np.log([x**2 @ weights / weights.sum()])
    found = single = _climb(_mixture, groups, [theta], [span])
    for size in range(2, k + 1):
        bounds = [span] * size + [(-40, 40)] * (size - 1)
        starts = _em_steps(x**2, weights, *_one_more(found.model, groups))
        found = _climb(_mixture, groups, starts, bounds)
    return found._replace(status="rayleigh-limit") if _gain(found, single) < 1e-4 else found


# Each law from its coordinates.


def _rayleigh(log_power: Array) -> Rayleigh:
    return Rayleigh.unchecked(power=np.exp(log_power))


def _weibull(log_shape: Array, log_scale: Array) -> Weibull:
    return Weibull.unchecked(shape=np.exp(log_shape), scale=np.exp(log_scale))


def _lognormal(log_sigma: Array, log_median: Array) -> LogNormal:
    return LogNormal.unchecked(sigma=np.exp(log_sigma), median=np.exp(log_median))


def _k(spikiness: Array, log_power: Array) -> K:
    return K.unchecked(tail=np.expm1(spikiness), power=np.exp(log_power))


def _inverse_gaussian(spikiness: Array, log_harmonic: Array) -> InverseGaussian:
    tail, power = np.expm1(spikiness), np.exp(log_harmonic + spikiness)
    return InverseGaussian.unchecked(tail=tail, power=power)


def _noisy(spikiness: Array, log_median: Array, dilution: Array) -> NoisyPareto:
    clutter = from_spikiness(spikiness, log_median - dilution)
    power = -np.expm1(-dilution) * np.exp(log_median) / np.log(2)
    return NoisyPareto.unchecked(**vars(clutter), noise=power)


def _known_noise(noise: float, spikiness: Array, log_median: Array) -> NoisyPareto:
    return NoisyPareto.unchecked(**vars(from_spikiness(spikiness, log_median)), noise=noise)


def _mixture(*theta: Array) -> RayleighMixture:
    """From k log powers, then k - 1 log odds against the first component."""
    k = (len(theta) + 1) // 2
    powers = np.exp(np.stack(theta[:k], axis=-1))
    odds = np.exp(np.stack([0 * theta[0], *theta[k:]], axis=-1))
    order = powers.argsort(axis=-1)
    weights = np.take_along_axis(odds / odds.sum(axis=-1, keepdims=True), order, -1)
    return RayleighMixture.unchecked(weights=weights, powers=np.take_along_axis(powers, order, -1))


def _one_more(law: RayleighMixture, groups: Summary) -> tuple[Array, Array]:
    """Weights and powers (starts, k + 1): `law` with a newcomer at each of several ranks."""
    rare = np.geomspace(1 / groups.n, 0.3, 5)
    newcomers = groups.quantile(np.append(rare, 1 - rare)) ** 2
    # Halving a component changes nothing, so that start keeps a larger fit from being worse.
    twin = np.append(law.weights, law.weights[-1] / 2)
    twin[-2] /= 2
    weights = [np.append(law.weights * (1 - share), share) for share in np.tile(rare, 2)]
    powers = [np.append(law.powers, power) for power in (*newcomers, law.powers[-1])]
    return np.array([*weights, twin]), np.array(powers)


def _em_steps(z: Array, counts: Array, weights: Array, powers: Array) -> Array:
    """Let every start settle by a few EM steps; return them in the coordinates of `_mixture`."""
    for _ in range(20):
        logs = np.log(weights / powers)[..., None] - z / powers[..., None]
        shares = special.softmax(logs, axis=-2) + 1e-100
        weights = shares @ counts
        powers = shares @ (counts * z) / weights
    return np.log(np.column_stack([powers, weights[:, 1:] / weights[:, :1]]))  # type: ignore[no-any-return]


def _climb(
    build: Callable[..., LawT], groups: Summary, starts: Any, bounds: ArrayLike
) -> Estimate[LawT]:
    """Maximise the likelihood from the best of `starts`, shape (starts, dims)."""
    starts = np.clip(starts, *np.transpose(bounds))
    best = log_likelihood(build(*starts.T[..., None]), groups).argmax() if len(starts) > 1 else 0
    chart, loglik, converged = maximise(build, groups, starts[best], bounds)
    status = "rayleigh-limit" if getattr(chart.law, "tail", None) == 0 else "ok"
    return Estimate(chart.law, status if converged else "not-converged", loglik, chart)


def _gain(one: Estimate[Any], other: Estimate[Any]) -> float:
    assert one.loglik is not None and other.loglik is not None
    return float(one.loglik - other.loglik)


def _log_moments(groups: Summary) -> tuple[float, float]:
    """The mean and variance of ln z."""
    x, weights = groups.as_points()
    logs = 2 * np.log(x)
    mean = np.average(logs, weights=weights)
    return float(mean), float(np.average((logs - mean) ** 2, weights=weights))


def _texture_moments(groups: Summary) -> tuple[float, float]:
    """A rough 1/shape, and the texture's mean logarithm, from what ln z has beyond speckle's."""
    mean, variance = _log_moments(groups)
    excess = max(variance - _SPECKLE_VARIANCE, 0.01)  # trigamma(shape), near tail + 0.7 tail²
    return (np.sqrt(1 + 2.8 * excess) - 1) / 1.4, mean + np.euler_gamma
