"""Fit a Gaussian mixture to a waveform."""

from functools import partial

import numpy as np

from ..checks import finite_range, require_choice
from ..comb import find_comb
from ..histogram import aligned_edges, binned
from ..law import Rng
from ..mixture.law import Mixture
from ..mixture.orders import RULES, choose, tabulate
from ..mixture.peaks import BINS, find_peaks, histogram_start, random_start, require_order
from ..mixture.search import refine, search
from ..numerics import Array
from .declared import Faults
from .estimation import Fitter
from .fit import Fit
from .inspection import Input, inspect
from .likelihood import Estimate, Parameterisation
from .mixture_intervals import problems
from .record import Record
from .redundancy import redundancy

STARTS = ("best", "histogram", "random")
REACH = 20.0  # of a refit in any coordinate: as good as unbounded, yet its exp is finite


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
    require_order(max_k, name="max_k")
    if k is not None:
        require_order(k)
    tried = range(1, max_k + 1) if k is None else range(k, k + 1)
    estimator = partial(
        estimate, tried=tried, rule=order, start=start, zero_mean=zero_mean, rng=rng
    )
    return Fitter(estimator, "em").fit(inspect(x, "signed", faults, axis))


def estimate(
    record: Record,
    tried: range,
    rule: str,
    start: str | Mixture,
    zero_mean: bool,
    rng: Rng,
) -> Estimate[Mixture]:
    """Fit each number of components in `tried` to a checked record, and choose one by `rule`."""
    require_order(tried.start, record.n)
    tried = range(tried.start, min(tried.stop, record.n // 3 + 1))
    summary = record.summary()
    x = record.values
    comb = find_comb(x)
    full, coarse = problems(summary, record.health.step, comb, zero_mean)
    bars = unclipped = binned(x, aligned_edges(finite_range(x), BINS, comb))
    if record.censored:  # the piles on its rails are no peaks of the law
        unclipped = binned(x[(x > record.floor) & (x < record.ceiling)], bars.edges)

    def single_start(k: int) -> Mixture:
        if isinstance(start, Mixture):
            return start
        if start == "random":
            return random_start(x, k, rng)
        return histogram_start(unclipped, k)

    if start == "best":
        found = search(full, coarse, unclipped, tried)
    else:
        found = [refine(full, full.start(single_start(k))) for k in tried]
    models = [each.model for each in found]
    logliks = [float(each.loglik - summary.log_widths) for each in found]
    peaks = find_peaks(unclipped).count
    repeats = redundancy(x) if len(models) > 1 else np.nan
    rows = tabulate(x, models, logliks, bars, peaks, repeats, zero_mean)
    best = tried.index(choose(rows, rule))
    status = "ok" if found[best].converged else "not-converged"
    model = models[best]
    return Estimate(model, status, logliks[best], _parameterisation(model, zero_mean), rows)


def _parameterisation(model: Mixture, zero_mean: bool) -> Parameterisation[Mixture]:
    """Coordinates around `model`: changes in its log sigmas, log odds and means / sigma."""
    size = (2 if zero_mean else 3) * model.k - 1
    return Parameterisation(
        partial(_displaced, model), np.zeros(size), np.tile([-REACH, REACH], (size, 1))
    )


def _displaced(model: Mixture, *theta: Array) -> Mixture:
    k = model.k
    log_sigmas, log_odds, shifts = np.split(np.stack(theta, axis=-1), [k, 2 * k - 1], axis=-1)
    weights = model.weights * np.exp(np.insert(log_odds, 0, 0.0, axis=-1))
    return Mixture.unchecked(
        weights=weights / weights.sum(axis=-1, keepdims=True),
        means=model.means + model.sigmas * (shifts if shifts.size else 0 * weights),
        sigmas=model.sigmas * np.exp(log_sigmas),
    )
