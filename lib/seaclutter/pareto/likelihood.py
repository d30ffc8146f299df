"""Maximum likelihood (Eqs. 13 to 15), for one record of intensities (n,) or many (..., n).

For a given b, the best 1/a is L = mean ln(1 + bz) (Eq. 14). That leaves one equation in b,
L (1 - U) = U with U = mean bz / (1 + bz) (Eq. 15).
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, zeta

from ..law import POSITIVE, within
from ..newton import Which, find_roots
from ..numerics import Array, Mask
from ..points import chunks, condensed
from .law import Pareto

LIGHTEST = 1e6  # a shape beyond this is reported as the Rayleigh limit
_POINTS = 16  # times n^¼ stand for n samples, since their error in Eq. 13 goes as n / points⁴
_FEW = 1000  # samples, taken as they are: condensing so few costs one record more than it saves
_SINGLE = np.finfo(np.float32)
_LAST_STEP = 3e-4  # in ln b; the error that remains after it is about its square
_REACH = 60.0  # in ln b, from the start to the top of the bracket
_ROWS = 128  # records fitted at a time, so that their points stay in the cache
_SHORT = 64  # records this short often have more than one maximum
_ODD_SPREAD = 0.4  # so may those whose variance of ln z differs from their law's by this share
_SCANNED = 40  # values of b tried on those
_LIGHT = 0.5  # 1 / (a - 2), up to which the moments are a better start than the variance of ln z

# Under the law, ln z has the variance ψ'(1) + ψ'(a) and the mean ψ(1) - ψ(a) - ln b.
_SHAPES = np.geomspace(30, 0.002, 400)
_LOG_VARIANCES = zeta(2, 1) + zeta(2, _SHAPES)
_LOG_MEANS = digamma(1) - digamma(_SHAPES)


def intensities(z: ArrayLike) -> Array:
    """`z` as floats, refusing what cannot be the intensities of clutter."""
    z = within(z, "intensities (of I/Q, abs(c) ** 2) must be real, positive and finite", POSITIVE)
    if z.ndim == 0 or z.shape[-1] < 4 or z.size == 0:
        raise ValueError(f"too few samples: need 4 along the last axis of shape {z.shape}")
    return z


def by_likelihood(z: ArrayLike) -> Pareto:
    """The highest maximum of Eq. 13, or the Rayleigh limit where that is higher.

    Examples
    --------
    >>> import seaclutter as sc
    >>> from seaclutter.pareto.estimators import by_likelihood
    >>> law = by_likelihood(sc.Pareto(2.5, 0.3).rvs(50_000, rng=0) ** 2)
    >>> print(f"a = {law.a:.1f}, b = {law.b:.1f}")
    a = 2.5, b = 0.3
    """
    return maximum(intensities(z))[0]


def maximum(z: Array) -> tuple[Pareto, Array]:
    """`by_likelihood` of valid samples, and their mean of ln z, which completes Eq. 13."""
    if z.ndim == 1:
        tail, power, log_mean = _maximum(z)
    else:
        rows = z.reshape(-1, z.shape[-1])
        parts = [_maximum(rows[part]) for part in chunks(len(rows), _ROWS)]
        tail, power, log_mean = np.concatenate(parts, axis=1).reshape(3, *z.shape[:-1])
    return Pareto.unchecked(tail=tail, power=power), log_mean


@np.errstate(all="ignore")
def _maximum(z: Array) -> tuple[Array, Array, Array]:
    n = z.shape[-1]
    points = round(_POINTS * n**0.25) if n > _FEW else None
    # Where single precision has the range, it is twice as fast and its errors cancel.
    single = points and _SINGLE.tiny < z.min() < z.max() < _SINGLE.max
    z, shares = condensed(z, points, np.float32 if single else float)
    log_z = np.log(z)
    mean, log_mean = np.vecdot(z, shares), np.vecdot(log_z, shares)
    log_variance = np.vecdot(log_z * log_z, shares) - log_mean**2
    # The slope of the likelihood in 1/a at the Rayleigh limit. If it rises, there is a maximum.
    rise = np.vecdot(z * z, shares) / (2 * mean**2) - 1
    by_moments = np.log(rise / (mean * (1 + rise)))
    by_log_variance = np.interp(log_variance, _LOG_VARIANCES, _LOG_MEANS) - log_mean
    start = np.where(rise < _LIGHT, by_moments, by_log_variance)[()]
    tail, power = _climb(z, shares, start, mean * 0, mean)

    spread = log_variance / (np.pi**2 / 6 + zeta(2, 1 / (tail + 1 / LIGHTEST)))
    doubtful = (n <= _SHORT) | (abs(spread - 1) > _ODD_SPREAD)
    if np.count_nonzero(doubtful):
        z, shares, tail, power = z[doubtful], shares[doubtful], np.array(tail), np.array(power)
        found = _climb(z, shares, _scan(z, shares), tail[doubtful], power[doubtful])
        tail[doubtful], power[doubtful] = found
    return tail[()], power[()], log_mean


def _climb(z: Array, shares: Array, log_b: Array, tail: Array, power: Array) -> tuple[Array, Array]:
    """1/a and 1/(ab) at the maximum uphill of `log_b`, where that beats `tail` and `power`."""
    found = np.empty(log_b.shape)

    def look(log_b: Array, which: Which) -> tuple[Array, Array, Mask]:
        bz, w = np.exp(log_b)[..., None] * z[which], shares[which]
        lifted = 1 + bz  # its log is thrice as fast as log1p, and exact enough up to LIGHTEST
        u = bz / lifted
        L, U, square = np.vecdot(np.log(lifted), w), np.vecdot(u, w), np.vecdot(u * u, w)
        # Eq. 15 divided by LU, which takes away its false root at b = 0.
        miss = 1 / U - 1 / L - 1
        slope = (U - square) / U**2 - U / L**2
        step = np.log1p(miss / abs(slope))  # Newton's step in b, in which the miss is straighter
        found[which] = L + step * (U + step * (U - square) / 2)
        return miss, step, (abs(step) < _LAST_STEP) | ((1 / LIGHTEST > L) & (miss < 0))

    least = -np.log(10 * LIGHTEST * np.vecdot(z, shares))  # as 1/a is at most b times the mean
    b = np.exp(find_roots(look, log_b, least, log_b + _REACH, first_reach=2.0))
    found = found[()]
    # Per sample, the log-likelihood at a maximum is a constant less ln(power) + tail.
    better = (np.log(found / (b * power)) + found < tail) & (found > 1 / LIGHTEST)
    return np.where(better, found, tail)[()], np.where(better, found / b, power)[()]


def _scan(z: Array, shares: Array) -> Array:
    """ln b at the highest peak of each row's likelihood on a grid, or NaN if it has none."""
    grid = np.linspace(-np.log(z.max(axis=1)) - 2, -np.log(z.min(axis=1)) + 3, _SCANNED)
    tails = np.array([np.vecdot(np.log1p(b[:, None] * z), shares) for b in np.exp(grid)])
    height = grid - np.log(tails) - tails
    peak = (height[1:-1] > height[:-2]) & (height[1:-1] >= height[2:])
    best = np.where(peak, height[1:-1], -np.inf).argmax(axis=0) + 1
    return np.where(peak.any(axis=0), grid[best, np.arange(len(z))], np.nan)
