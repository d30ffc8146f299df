"""Exact maximum likelihood (Eq. 15) in one or two passes, for one record or many.

For a given b the best 1/a is L = mean ln(1 + bz), which leaves one equation:
1/U - 1/L = 1, with U = mean u and u = bz / (1 + bz). Since ln(1 + (1 + δ)bz) is
ln(1 + bz) + ln(1 + δu), the power sums of u from one pass give L and U at every nearby b, and
Newton's method runs on six numbers instead of on the samples.

Everything here takes intensities (n,) or (columns, n); the algebra runs on scalars for the first.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import digamma, zeta

from ..fitting.law import Array
from ..fitting.samples import chunks, thinned
from .law import Pareto

TILE = 1 << 15  # samples worked on at a time, so that the temporaries stay in cache
_BIT = np.log(2) / 2**20
SHORT = 64  # records this short often have more than one maximum

# The variance of ln z is ψ'(1) + ψ'(a), and its mean is ψ(1) - ψ(a) - ln b.
_SHAPES = np.geomspace(30, 0.002, 400)
_LOG_VARIANCES = zeta(2, 1) + zeta(2, _SHAPES)
_LOG_MEANS = digamma(1) - digamma(_SHAPES)


class Maximum(NamedTuple):
    """The fitted law, the log-likelihood of the amplitudes, and whether the search ended."""

    law: Pareto
    loglik: Any
    converged: Any
    looks_score: Any  # how far mean ln z lies above what one look would give, in deviations


@np.errstate(over="ignore")
def by_likelihood(z: Array) -> Maximum:
    """The global maximum over all shapes, the Rayleigh limit included."""
    z, n = np.asarray(z, dtype=float), z.shape[-1]
    mean, mean_square, log_mean = _means(_plain_and_log_sums, z)
    rough_mean, rough_square = _means(_rough_log_sums, z[..., :: n // TILE | 1])
    log_variance = rough_square - rough_mean**2
    rise = mean_square / (2 * mean**2) - 1  # the slope of the likelihood in 1/a at the limit
    b = np.exp(np.interp(log_variance, _LOG_VARIANCES, _LOG_MEANS) - log_mean)
    b = np.where(rise < 0.15, rise / (mean * (1 + abs(rise))), b)  # Eq. 8, best for light tails

    tail, power, converged = np.zeros(b.shape), np.array(mean), np.ones(b.shape, bool)

    def ascend_from(b: Array, active: Any) -> None:
        """Move the active records to the maximum above `b`, if that beats what they have."""
        for _ in range(100):
            if not np.count_nonzero(active):
                return
            rows = () if z.ndim == 1 else np.flatnonzero(active)
            b[rows], found, done = _advance(z, rows, b[rows])
            level = found / b[rows]
            take = done & (found + np.log(level / power[rows]) < tail[rows]) & (found > 1e-7)
            tail[rows] = np.where(take, found, tail[rows])
            power[rows] = np.where(take, level, power[rows])
            active[rows] = ~done
        converged[active] = False

    ascend_from(b, np.array(rise > 0))
    # Samples that spread in ln z as the fitted law says have one maximum; for others, look.
    expected = np.pi**2 / 6 + zeta(2, 1 / (tail[()] + 1e-9))
    doubtful = np.array((n <= SHORT) | (abs(log_variance / expected - 1) > 0.4))
    if np.count_nonzero(doubtful):
        b[doubtful] = _scan(thinned(z, 256)[doubtful])
        ascend_from(b, np.array(doubtful & (b > 0)))

    law = Pareto.unchecked(tail=tail[()], power=power[()])
    loglik = n * (log_mean / 2 - np.log(law.power / 2) - 1 - law.tail)
    a = 1 / (law.tail + 1e-9)
    excess = log_mean - np.log(a * law.power) - digamma(1) + digamma(a)
    return Maximum(law, loglik, converged[()], excess * np.sqrt(n * (1 + law.tail) / 0.395))


def _advance(z: Array, rows: Any, b: Any) -> tuple[Any, Any, Any]:
    """One pass: the new b, L there, and whether it is the root."""
    log0, p1, p2, p3, p4, p5, p6 = _means(_power_sums, z, rows, b)
    reach = 0.6 * p5 / (p6 + 1e-300)  # of the series, with room to spare
    least = np.maximum(-reach, -0.95)
    d = last = 0.0
    for _ in range(4):
        log = log0 + d * (
            p1 - d * (p2 / 2 - d * (p3 / 3 - d * (p4 / 4 - d * (p5 / 5 - d * p6 / 6))))
        )
        slope = p1 - d * (p2 - d * (p3 - d * (p4 - d * (p5 - d * p6))))
        bend = p2 - d * (2 * p3 - d * (3 * p4 - d * (4 * p5 - d * 5 * p6)))
        u = (1 + d) * slope
        gap = 1 / u - 1 / log - 1
        fall = (slope - (1 + d) * bend) / u**2 - slope / log**2
        # With the absolute slope, each step is uphill in likelihood even near a minimum.
        last, d = d, np.minimum(np.maximum(d + gap / (abs(fall) + 1e-300), least), reach)
    step = d - last
    log = log + step * (slope - step * bend / 2)
    solved = (abs(gap) < 1e-4 * abs(fall)) & (d**6 * p6 < 1e-7 * u**2 * abs(fall))
    return b * (1 + d), log, solved | (log < 1e-7)


def _scan(z: Array) -> Array:
    """The b of each row's highest interior peak on a grid, or 0 if it has none."""
    logs = np.linspace(-np.log(z.max(axis=1)) - 2, -np.log(z.min(axis=1)) + 3, 40, axis=1)
    tails = np.empty(logs.shape)
    for part in chunks(len(z), max(TILE // (40 * z.shape[1]), 1)):
        tails[part] = np.log1p(np.exp(logs[part, :, None]) * z[part, None]).mean(axis=2)
    height = logs - np.log(tails) - tails
    peak = (height[:, 1:-1] > height[:, :-2]) & (height[:, 1:-1] >= height[:, 2:])
    best = np.where(peak, height[:, 1:-1], -np.inf).argmax(axis=1) + 1
    return np.exp(logs[np.arange(len(z)), best]) * peak.any(axis=1)  # type: ignore[no-any-return]


def _plain_and_log_sums(z: Array) -> list[Array]:
    return [np.add.reduce(z, -1), np.vecdot(z, z), _sum_of_logs(z)]


def _rough_log_sums(z: Array) -> list[Array]:
    """Σ ln z and Σ ln² z, well enough for a start: a float's bits rise as its logarithm does."""
    rough = (z.view(np.int64) >> 32).astype(np.int32).astype(float)
    rough -= 0x3FF00000  # the bits of 1.0
    return [np.add.reduce(rough, -1) * _BIT, np.vecdot(rough, rough) * _BIT**2]


def _sum_of_logs(y: Array) -> Array:
    """Σ ln y, as the logarithms of products of eight, unless those leave the range of floats."""
    whole = y.shape[-1] // 8 * 8
    if whole and y.size > 2048:
        products = np.multiply.reduce(y[..., :whole].reshape(*y.shape[:-1], 8, -1), -2)
        if products.min() > 1e-150 and products.max() < np.inf:
            total = _sum_of_logs(products)
            return total + _sum_of_logs(y[..., whole:]) if whole < y.shape[-1] else total
    return np.add.reduce(np.log(y), -1)  # type: ignore[no-any-return]


def _power_sums(z: Array, b: Array) -> list[Array]:
    u = z * b[..., None]
    u2 = u + 1
    log_sum = _sum_of_logs(u2)
    if np.count_nonzero(faint := log_sum < 1e-3 * z.shape[-1]):  # 1 + bz has lost its digits
        log_sum = np.array(log_sum)
        log_sum[faint] = np.log1p(u[faint]).sum(axis=-1)
    u /= u2
    np.square(u, out=u2)
    sums = [log_sum, np.add.reduce(u, -1), np.vecdot(u, u), np.vecdot(u, u2), np.vecdot(u2, u2)]
    u *= u2
    return [*sums, np.vecdot(u, u2), np.vecdot(u, u)]


def _means(sums: Callable[..., list[Array]], z: Array, rows: Any = (), *b: Array) -> Array:
    """The means behind `sums`, for the chosen rows (default all), worked out tile by tile."""
    n = z.shape[-1]

    def along(block: Array, *b: Array) -> Array:
        if n <= TILE:
            return np.array(sums(block, *b))
        return np.sum([sums(block[..., part], *b) for part in chunks(n, TILE)], axis=0)  # type: ignore[no-any-return]

    if z.ndim == 1:
        return np.divide(along(z, *b), n)
    count = len(rows) or len(z)
    tiles = [
        along(z[part if count == len(z) else rows[part]], *(each[part] for each in b))
        for part in chunks(count, max(TILE // n, 1))
    ]
    return np.divide(np.concatenate(tiles, axis=1), n)
