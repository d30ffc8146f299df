"""Maximum likelihood for each rival law: its coordinates, its start, and Newton's method.

All but the Rayleigh mixture take a batch of records as well as one.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from ..checks import require_count
from ..fitting.likelihood import Estimate, Parameterisation, most_likely
from ..fitting.record import Record
from ..fitting.spectrum import noise_floor
from ..law import Law
from ..numerics import Array
from ..pareto.law import SPIKINESS_BOUNDS, Pareto
from .classic import LogNormal, Rayleigh, Weibull
from .inverse_gaussian import InverseGaussian
from .k import K
from .mixed import NoisyK, NoisyPareto, RayleighMixture, noise_power

Plain = Callable[[Record], Estimate[Pareto | K]]

FREE = (-np.inf, np.inf)
_SPECKLE_VARIANCE = np.pi**2 / 6  # of ln z, for Rayleigh amplitude
# Added to the coordinates of the law without noise; the third is ln(1 + noise/clutter).
_NOISY_STARTS = [(0, 0, 0), *((more, -d, d) for more in (0.1, 0.4, 1) for d in (0.3, 1, 2, 4))]
_NOISY_BOUNDS = np.array([*SPIKINESS_BOUNDS, (0, 30)])
_TIE = 1e-2  # a gain in log-likelihood that the search's tolerance, on a flat ridge, could explain
_USUAL_LOOKS = 16  # a radar seldom averages more
_SPECTRUM_SAMPLES = 1 << 22  # are plenty for its floor
_MOST_COMPONENTS = 8
_NEWCOMERS = 10  # starts for each further component of a mixture
_NEWCOMER_WEIGHT = 0.05
_EM_STEPS = 20  # are enough to tell the starts apart


def rayleigh(record: Record) -> Estimate[Rayleigh]:
    """The mean intensity, refined where there are steps or rails."""
    theta = np.log(record.values.mean(axis=-1, keepdims=True))
    if record.coarse or record.censored:
        return most_likely(_rayleigh, record.summary(), theta, [FREE])
    found = Parameterisation(_rayleigh, theta, np.array([FREE]))
    log_power = theta[..., 0]
    mean_log = np.log(record.values).mean(axis=-1)
    loglik = record.n * (mean_log / 2 + np.log(2) - log_power - 1)
    excess = mean_log - log_power + np.euler_gamma  # several looks raise the mean of ln z
    score = excess * np.sqrt(record.n / (_SPECKLE_VARIANCE - 1))
    return Estimate(found.law, np.full(score.shape, "ok"), loglik, found, looks_score=score)


def weibull(record: Record) -> Estimate[Weibull]:
    """From the shape and scale that match the mean and variance of ln z."""
    mean, variance = _log_moments(record)
    shape = 2 * np.sqrt(_SPECKLE_VARIANCE / variance)
    start = np.array([np.log(shape), mean / 2 + np.euler_gamma / shape]).T
    return most_likely(_weibull, record.summary(), start, [FREE] * 2)


def lognormal(record: Record) -> Estimate[LogNormal]:
    """The mean and deviation of ln x, refined where there are steps or rails."""
    logs = np.log(record.values)
    theta = np.array([np.log(logs.std(axis=-1) / 2), logs.mean(axis=-1) / 2]).T
    if record.coarse or record.censored:
        return most_likely(_lognormal, record.summary(), theta, [FREE] * 2)
    found = Parameterisation(_lognormal, theta, np.array([FREE] * 2))
    loglik = -record.n * (theta.sum(axis=-1) + (np.log(2 * np.pi) + 1) / 2)
    return Estimate(found.law, "ok", loglik, found)


def k_law(record: Record) -> Estimate[K]:
    """In ln(1 + 1/ν), whose ordinary value 0 is the Rayleigh limit, and ln power."""
    tail, log_texture = _texture_moments(record)
    start = np.array([np.log1p(tail), log_texture - special.digamma(1 / tail) - np.log(tail)]).T
    return most_likely(_k, record.summary(), start, SPIKINESS_BOUNDS)


def settle_k_looks(estimate: Estimate[K]) -> Estimate[K]:
    """The K law is the same with ν and the looks swapped, so above 1 the samples cannot say which.

    The looks are taken as the larger, unless that is more than a radar is likely to average.
    """
    law = estimate.model
    found = estimate.coordinates
    ambiguous = (law.tail > 0) & (law.tail < 1) & (estimate.status == "ok")
    usual = np.maximum(law.shape, law.looks) < _USUAL_LOOKS
    swap = ambiguous & ((law.looks < law.shape) == usual)
    swapped = np.array([np.log1p(1 / law.looks), found.theta[..., 1], np.log(law.shape)]).T
    found = replace(found, theta=np.where(swap[..., None], swapped, found.theta))
    status = np.where(ambiguous, "ambiguous-looks", estimate.status)
    return Estimate(found.law, status, estimate.loglik, found)


def inverse_gaussian(record: Record) -> Estimate[InverseGaussian]:
    """In ln(1 + 1/λ) and the texture's harmonic mean, which a heavy tail leaves alone."""
    tail, log_texture = _texture_moments(record)
    start = np.array([np.log1p(tail), log_texture - tail / 2]).T
    return most_likely(_inverse_gaussian, record.summary(), start, [(0, 60), FREE])


def noisy(record: Record, plain: Plain, noise: float | None = None) -> Estimate[Law]:
    """A `plain` law's own coordinates and, unless the noise is known, ln(1 + noise/clutter)."""
    without = plain(record)
    own = without.coordinates
    build = partial(_plus_noise, own.build)
    theta = np.insert(own.theta, 2, 0, axis=-1)
    starts = np.array([theta + move for move in _NOISY_STARTS])
    if noise is not None:
        build = partial(build, noise=float(noise_power(noise)))
        return most_likely(build, record.summary(), starts[..., :2], own.bounds)
    best = most_likely(partial(_diluted, build), record.summary(), starts, _NOISY_BOUNDS)
    found = best.coordinates
    # The Rayleigh limit cannot tell noise from clutter; there, and on any tie, report none.
    gained = best.loglik > without.loglik + _TIE
    found = replace(found, theta=np.where(gained[..., None], found.theta, theta))
    status = np.where(gained, best.status, without.status)
    return Estimate(found.law, status, np.where(gained, best.loglik, without.loglik), found)


def noisy_by_spectrum(record: Record, plain: Plain) -> Estimate[Law]:
    """`noisy` for one I/Q record, with the noise of its spectrum's floor if it has one."""
    assert record.iq is not None
    i, q = record.iq[:, :_SPECTRUM_SAMPLES]
    noise = noise_floor(i + 1j * q - record.health.offset)
    if noise is None:
        return noisy(record, plain)
    if record.coarse:  # the cells hold the noise of rounding
        noise = max(noise - float(record.health.step) ** 2 / 6, 0.0)
    known = noisy(record, plain, noise)
    found = known.coordinates
    # The floor is an estimate too, so the intervals come from reruns, in all three coordinates.
    theta = np.append(found.theta, np.log1p(noise / np.exp(found.theta[1])))
    rerun = Parameterisation(partial(_diluted, found.build), theta, _NOISY_BOUNDS, is_maximum=False)
    return replace(known, parameterisation=rerun)


def rayleigh_mixture(record: Record, k: int = 3) -> Estimate[RayleighMixture]:
    """Grow one component at a time, each where it raises the likelihood most."""
    require_count("a Rayleigh mixture's k", k, _MOST_COMPONENTS)
    summary = record.summary(512)  # finer, as each component's tail is a cliff in ln z
    x, counts = summary.as_points()
    z = x**2
    span = (np.log(z[0]) - 3, np.log(z[-1]) + 3)
    found = single = most_likely(_mixture, summary, np.log([z @ counts / record.n]), [span])
    for size in range(2, k + 1):
        bounds = [span] * size + [(-40, 40)] * (size - 1)
        found = most_likely(_mixture, summary, _one_more(found.model, z, counts), bounds)
    # Several looks resolve components that one look merges.
    spread = np.append(
        np.log(np.quantile(record.probe, np.linspace(0.2, 0.97, k))), np.zeros(k - 1)
    )
    found = replace(found, parameterisation=replace(found.coordinates, restarts=(spread,)))
    return replace(found, status="rayleigh-limit") if found.loglik < single.loglik + _TIE else found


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
    power = np.exp(log_harmonic + spikiness)
    return InverseGaussian.unchecked(tail=np.expm1(spikiness), power=power)


def _plus_noise(build: Callable[..., Pareto | K], *theta: Array, noise: Array) -> Law:
    law = NoisyK if build is _k else NoisyPareto
    return law.unchecked(**vars(build(*theta)), noise=noise)


def _diluted(build: Callable[..., Law], spikiness: Array, log_level: Array, dilution: Array) -> Law:
    return build(spikiness, log_level, noise=np.expm1(dilution) * np.exp(log_level))


def _mixture(*theta: Array) -> RayleighMixture:
    """From k log powers, then k - 1 log odds against the first component."""
    k = (len(theta) + 1) // 2
    logs = np.moveaxis(np.array([theta[:k], (0 * theta[0], *theta[k:])]), 1, -1)
    powers, odds = np.exp(np.take_along_axis(logs, logs[:1].argsort(), -1))
    return RayleighMixture.unchecked(weights=odds / odds.sum(axis=-1, keepdims=True), powers=powers)


def _one_more(law: RayleighMixture, z: Array, counts: Array) -> Array:
    """Starts for `_mixture`: `law` with a newcomer at each of several powers, settled by EM."""
    powers = np.array([[*law.powers, new] for new in np.geomspace(z[0], z[-1], _NEWCOMERS)])
    weights = np.append(law.weights, _NEWCOMER_WEIGHT)
    for _ in range(_EM_STEPS):
        logs = np.log(weights / powers)[..., None] - z / powers[..., None]
        shares = special.softmax(logs, axis=-2) + 1e-100
        weights = shares @ counts
        powers = shares @ (counts * z) / weights
    return np.column_stack([np.log(powers), np.log(weights[:, 1:] / weights[:, :1])])


def _log_moments(record: Record) -> tuple[Array, Array]:
    """The mean and variance of ln z."""
    x, weights = record.summary().as_points()
    logs = 2 * np.log(x)
    mean = np.average(logs, 0, weights)
    return mean, np.average((logs - mean) ** 2, 0, weights)


def _texture_moments(record: Record) -> tuple[Array, Array]:
    """A rough 1/shape, and the texture's mean logarithm, from what ln z has beyond speckle's."""
    mean, variance = _log_moments(record)
    # The excess is trigamma(shape), which is near tail + 0.7 tail².
    excess = np.maximum(variance - _SPECKLE_VARIANCE, 0.01)
    return (np.sqrt(1 + 2.8 * excess) - 1) / 1.4, mean + np.euler_gamma
