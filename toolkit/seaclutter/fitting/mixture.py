"""Fit a Gaussian mixture to a waveform."""

from functools import partial

import numpy as np

from ..checks import SampleError, finite_range, require_choice
from ..comb import find_comb
from ..histogram import Histogram, aligned_edges, binned
from ..law import Array, Rng
from ..mixture.floors import problems
from ..mixture.law import Mixture
from ..mixture.orders import RULES, Order, choose, redundancy
from ..mixture.peaks import find_peaks, histogram_start
from ..mixture.search import from_theta, refine, search, to_theta
from .declared import Faults
from .estimation import fit_records
from .fit import Fit
from .inspection import Input, inspect
from .likelihood import Estimate, Parameterisation
from .record import Record
from .summary import Summary

STARTS = ("best", "histogram", "random")
MOST_COMPONENTS = 32


def fit_mixture(
    x: Input,
    k: int | None = None,
    *,
    order: str = "auto",
    max_k: int = 8,
    start: str | Mixture = "best",
    zero_mean: bool = False,
    rng: Rng = None,
    faults: Faults = None,
    axis: int = 0,
) -> Fit[Mixture]:
    """Fit a Gaussian mixture by maximum likelihood, with accelerated EM.

    ADC steps count as intervals and clipped samples as censored; zero padding is left out.

    Parameters
    ----------
    x : array_like, shape (n,) or (n, columns)
        Real samples in time order, in any units. Each column gets its own fit.
    k : int, optional
        The number of components, up to 32. By default `order` chooses among 1 to `max_k`.
    order : {"auto", "bic", "aic", "parsimony"}
        "auto" is BIC at the effective number of independent samples. "parsimony" is the
        paper's K_B.
    max_k : int
    start : {"best", "histogram", "random"} or Mixture
        "best" is multi-start EM: from the paper's histogram start, and from the fit with one
        component fewer, with one split or one added. The others run EM from one start alone.
    zero_mean : bool
        Hold every mean at zero.
    rng : int or Generator, optional
        For the random start; every other fit is deterministic.
    faults : "none" or dict, optional
        The step, rails or offset, if they are known; as in `fit_pareto`.
    axis : int
        The time axis.

    Returns
    -------
    Fit
        Components run from left to right; neighbours that share a centre, to within half the
        narrower one's σ, run from narrow to wide. `orders` has an `Order` for each K tried.

    Examples
    --------
    >>> import seaclutter as sc
    >>> x = sc.Mixture([0.4, 0.6], [0, 0], [1, 2]).rvs(200_000, rng=0)
    >>> sc.fit_mixture(x).model.sigmas.round(1)
    array([1., 2.])
    """
    require_choice("order", order, RULES)
    if isinstance(start, Mixture):
        if start.weights.ndim != 1 or k not in (None, start.k):
            raise ValueError(
                f"the start has shape {start.weights.shape}, which does not suit k={k}"
            )
        k = start.k
    else:
        require_choice("start", start, STARTS)
    for name, value in (("max_k", max_k), ("k", 1 if k is None else k)):
        whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
        if not (whole and 1 <= value <= MOST_COMPONENTS):
            raise ValueError(
                f"{name} must be a whole number from 1 to {MOST_COMPONENTS}, not {value!r}"
            )
    tried = range(1, max_k + 1) if k is None else range(k, k + 1)
    estimator = partial(
        estimate, tried=tried, rule=order, start=start, zero_mean=zero_mean, rng=rng
    )
    return fit_records(inspect(x, "signed", faults, axis), estimator, "em")


def random_start(x: Array, k: int, rng: Rng = None) -> Mixture:
    """The textbook start: equal weights, `k` of the samples as means, and their overall width."""
    return Mixture(1 / k, np.random.default_rng(rng).choice(x, k, replace=False), x.std())


def estimate(
    record: Record,
    tried: range = range(1, 9),
    rule: str = "auto",
    start: str | Mixture = "best",
    zero_mean: bool = False,
    rng: Rng = None,
) -> Estimate[Mixture]:
    """Fit each number of components in `tried` to a checked record, and choose one by `rule`."""
    if record.n < 3 * tried[0]:
        raise SampleError(
            f"too few samples for {tried[0]} components: need {3 * tried[0]}, got {record.n}",
            "too-short",
        )
    tried = range(tried.start, min(tried.stop, record.n // 3 + 1))
    summary, comb = record.summary(), find_comb(record.values)
    full, coarse = problems(summary, record.health.step, comb, zero_mean)
    span = finite_range(record.values)
    bars = binned(record.values, aligned_edges(span, 100, comb))
    unclipped = _without_rails(bars, summary)
    peaks = find_peaks(unclipped)

    def single_start(k: int) -> Array:
        if isinstance(start, Mixture):
            law = start
        elif start == "random":
            law = random_start(record.values, k, rng)
        else:
            law = peaks.mixture(k) if k >= peaks.count else histogram_start(unclipped, k)
        return to_theta(law, zero_mean)

    if start == "best":
        results = search(full, coarse, single_start, tried)
    else:
        results = [refine(full, single_start(k)[None]) for k in tried]

    peak = max(map(abs, span))
    repeats = redundancy(record.values) if len(tried) > 1 else np.nan
    orders = []
    for k, result in zip(tried, results, strict=True):
        model = from_theta(_sorted(result.theta[0]))
        loglik = float(result.loglik[0] - summary.log_widths)
        free = (2 if zero_mean else 3) * k - 1
        aic, bic = 2 * free - 2 * loglik, free * np.log(record.n) - 2 * loglik
        effective = free * np.log(record.n / repeats) - 2 * loglik / repeats
        orders.append(Order(k, loglik, aic, bic, effective, bars.mse(model) * peak**2, model))
    picks = {"peaks": peaks.count} | {name: choose(orders, name) for name in RULES}
    rows = tuple(
        row._replace(picked_by=tuple(name for name in picks if picks[name] == row.k))
        for row in orders
    )
    best = rows[picks[rule] - tried.start]
    status = "ok" if results[best.k - tried.start].converged else "not-converged"
    return Estimate(best.model, status, best.loglik, _parameterisation(best.model, zero_mean), rows)


def _without_rails(bars: Histogram, summary: Summary) -> Histogram:
    """The piles on clipped rails are no peaks of the law."""
    counts = bars.counts.copy()
    counts[0] -= summary.counts[np.isinf(summary.low)].sum()
    counts[-1] -= summary.counts[np.isinf(summary.high)].sum()
    return Histogram(bars.edges, np.maximum(counts, 0), bars.n)


def _sorted(theta: Array) -> Array:
    theta = theta[:, theta[1].argsort()]
    apart = np.diff(theta[1]) > np.exp(np.minimum(theta[2, 1:], theta[2, :-1])) / 2
    return theta[:, np.lexsort([theta[2], np.append(0, apart.cumsum())])]


def _parameterisation(model: Mixture, zero_mean: bool) -> Parameterisation[Mixture]:
    """Coordinates around `model`: changes in its log sigmas, log odds and means / sigma."""
    size = (2 if zero_mean else 3) * model.k - 1
    return Parameterisation(
        partial(_displaced, model), np.zeros(size), np.tile([-20.0, 20.0], (size, 1))
    )


def _displaced(model: Mixture, *theta: Array) -> Mixture:
    k, change = model.k, np.stack(np.broadcast_arrays(*theta), axis=-1)
    weights = model.weights * np.exp(np.insert(change[..., k : 2 * k - 1], 0, 0.0, axis=-1))
    shift = change[..., 2 * k - 1 :] if len(theta) >= 2 * k else np.zeros_like(weights)
    return Mixture.unchecked(
        weights=weights / weights.sum(axis=-1, keepdims=True),
        means=model.means + model.sigmas * shift,
        sigmas=model.sigmas * np.exp(change[..., :k]),
    )
