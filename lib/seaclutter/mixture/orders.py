"""How many components? The criteria of section 3.2.3, and one that allows for correlation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..checks import require_choice, waveform
from ..histogram import Histogram, histogram
from ..numerics import Array
from .law import Mixture
from .peaks import BINS, find_peaks

RULES = ("auto", "aic", "bic", "parsimony")
# Section 4 says "5 %" and section 5.2 "5‰"; only an absolute 0.005 gives the K_B of Table 4.
NEGLIGIBLE_MSE = 0.005
BLOCKS = 16
SHORTEST_BLOCK, LONGEST_BLOCK = 32, 2**15
CHANCE = 3.5  # standard errors, below which an autocorrelation counts as none
CAUTION = 3  # four quarters give a rough variance, so it must be this far below ρ's to overrule it


class Order(NamedTuple):
    """The best mixture with one number of components.

    `aic` and `bic` are Eq. 10; lower is better. `effective_bic` has the log-likelihood and the
    sample size divided by `redundancy`, and is NaN when there is no order to choose. `mse` is
    Eq. 11, for the samples scaled to a peak of 1. `picked_by` names the rules of `choose` that
    pick this row, and "peaks" for the paper's K_H.
    """

    k: int
    loglik: float
    aic: float
    bic: float
    effective_bic: float
    mse: float
    model: Mixture
    picked_by: tuple[str, ...] = ()


def score_orders(x: ArrayLike, models: Sequence[Mixture]) -> tuple[Order, ...]:
    """A row for each of `models`, of rising order, on the samples `x` (n,) in time order."""
    x = waveform(x)
    orders = [model.k for model in models]
    if not orders or orders != sorted(set(orders)):
        raise ValueError(f"need mixtures of rising order, not of orders {orders}")
    logliks = [float(model.logpdf(x).sum()) for model in models]
    bars = histogram(x, BINS)
    return tabulate(x, models, logliks, bars, find_peaks(bars).count)


def tabulate(
    x: Array,
    models: Sequence[Mixture],
    logliks: Sequence[float],
    bars: Histogram,
    peaks: int,
    zero_mean: bool = False,
) -> tuple[Order, ...]:
    """`score_orders`, where the log-likelihoods, the histogram and its K_H are known."""
    largest = max(x.max(), -x.min())
    repeats = redundancy(x) if len(models) > 1 else np.nan
    rows = []
    for model, loglik in zip(models, logliks, strict=True):
        free = (2 if zero_mean else 3) * model.k - 1
        aic = 2 * free - 2 * loglik
        bic = free * np.log(x.size) - 2 * loglik
        effective = free * np.log(x.size / repeats) - 2 * loglik / repeats
        mse = bars.mse(model) * largest**2
        rows.append(Order(model.k, loglik, aic, bic, effective, mse, model))
    picks = {"peaks": peaks} | {rule: choose(rows, rule) for rule in RULES}
    return tuple(
        row._replace(picked_by=tuple(rule for rule in picks if picks[rule] == row.k))
        for row in rows
    )


def choose(orders: Sequence[Order], rule: str = "auto") -> int:
    """The number of components that `rule` picks among `orders`.

    "aic", "bic" and "auto" take the lowest AIC, BIC and effective BIC. "parsimony" is the paper's
    K_B: the fewest components whose MSE is within 0.005 of that of the AIC's and BIC's choices.
    """
    require_choice("order", rule, RULES)
    if rule == "parsimony":
        picks = choose(orders, "aic"), choose(orders, "bic")
        best = min(row.mse for row in orders if row.k in picks)
        return min(row.k for row in orders if row.mse <= best + NEGLIGIBLE_MSE)
    criterion = "effective_bic" if rule == "auto" else rule
    return min(orders, key=lambda row: getattr(row, criterion)).k


def redundancy(x: Array) -> float:
    """How many consecutive samples of `x` say as much about its shape as one independent sample.

    A mixture feeds on skewness and kurtosis. In Gaussian noise with autocorrelation ρ, their
    variances grow by the sums of ρ³ and ρ⁴ over all lags; the sum of abs(ρ)³ covers both. It is
    taken within 16 blocks, and the median is kept, so that a decay or a change of regime, which is
    what the mixture is there to describe, does not pass for correlation. A steady tone is the
    exception: its ρ never dies, yet every cycle shows its whole shape. It is told from noise by its
    power, which does not wander.

    Examples
    --------
    >>> import numpy as np
    >>> from seaclutter.mixture.orders import redundancy
    >>> white = np.random.default_rng(0).normal(size=8000)
    >>> round(redundancy(white)), round(redundancy(white.repeat(10)))
    (1, 10)
    """
    length = min(max(x.size // BLOCKS, SHORTEST_BLOCK), LONGEST_BLOCK, x.size)
    starts = np.linspace(0, x.size - length, min(BLOCKS, x.size // length)).astype(int)
    blocks = np.array([x[start : start + length] for start in starts], dtype=float)
    blocks = blocks[np.ptp(blocks, axis=1) > 0]
    if not blocks.size:
        return 1.0
    blocks -= blocks[:, :1]  # exact, even for values that differ only in their last bit
    blocks /= np.abs(blocks).max(axis=1, keepdims=True)
    blocks -= blocks.mean(axis=1, keepdims=True)
    spectra = np.fft.rfft(blocks.astype(np.float32), 2 ** length.bit_length())
    covariance = np.fft.irfft(spectra.real**2 + spectra.imag**2)[:, : length // 2 + 1]
    rho = np.abs(covariance[:, 1:] / covariance[:, :1])
    rho[rho < CHANCE / np.sqrt(length)] = 0
    as_noise = 1 + 2 * np.vecdot(rho * rho, rho)
    power = blocks[:, : length // 4 * 4].reshape(len(blocks), 4, -1) ** 2
    wander = power.mean(axis=2).var(axis=1, ddof=1) / (power.var(axis=(1, 2)) + 1e-12)
    measured = np.minimum(as_noise, CAUTION * wander * (length // 4))
    # Samples that are held, not interpolated, repeat more than ρ³ allows for.
    changes = [(blocks[:, lag:] != blocks[:, :-lag]).mean(axis=1) for lag in (length // 3, 1)]
    return float(max(1, np.median(np.maximum(measured, changes[0] / changes[1]))))
