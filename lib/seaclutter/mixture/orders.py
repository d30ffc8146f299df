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


class Order(NamedTuple):
    """The best mixture with one number of components.

    `aic` and `bic` are Eq. 10; lower is better. `effective_bic` has the log-likelihood and the
    sample size divided by how many samples count as one. `mse` is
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


def score_orders(x: ArrayLike, models: Sequence[Mixture], repeats: float = 1) -> tuple[Order, ...]:
    """A row for each of `models`, of rising order, on samples of which `repeats` count as one."""
    x = waveform(x)
    orders = [model.k for model in models]
    if not orders or orders != sorted(set(orders)):
        raise ValueError(f"need mixtures of rising order, not of orders {orders}")
    logliks = [float(model.logpdf(x).sum()) for model in models]
    bars = histogram(x, BINS)
    return tabulate(x, models, logliks, bars, find_peaks(bars).count, repeats)


def tabulate(
    x: Array,
    models: Sequence[Mixture],
    logliks: Sequence[float],
    bars: Histogram,
    peaks: int,
    repeats: float,
    zero_mean: bool = False,
) -> tuple[Order, ...]:
    """`score_orders`, where the log-likelihoods, the histogram and its K_H are known."""
    largest = max(x.max(), -x.min())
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
