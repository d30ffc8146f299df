"""Each method of `fit_pareto` as an estimator of an inspected record, exact or by a swarm."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import digamma

from ..law import Rng
from ..newton import Cost, minimise
from ..numerics import Array
from ..pareto import estimators
from ..pareto.law import SPIKINESS_BOUNDS, Pareto, from_spikiness, to_spikiness
from ..pareto.likelihood import maximum
from ..points import condensed
from ..swarm import hpso, pso
from .estimation import ignored_fault
from .likelihood import Estimate, Parameterisation, cost, most_likely, status_of
from .looks import looked, more_looks
from .record import Record
from .samples import thinned
from .summary import Summary

_LOG_VARIANCE_LEFT = np.pi**2 / 6 - 1.25  # of ln z in speckle, once a and b are fitted
_QUANTILES = (0.3, 0.8)  # far enough apart to show the tail, and low enough to escape targets
_TINY = 1e-9  # a 1/a that stands for the Rayleigh limit where a must be finite

Search = Callable[[Cost, Array], Array]


def two_quantiles(z: Array) -> estimators.Equation:
    """Not in the paper: match two quantiles, which a few targets can shift only a little."""
    lower, upper = np.quantile(z, _QUANTILES, axis=-1)
    near, far = -np.log1p(-np.array(_QUANTILES))
    spread = np.log(upper / lower)[..., None]

    def log_expm1(y: Array) -> Array:
        return y + np.log(-np.expm1(-y))

    return estimators.Equation(
        lambda a: log_expm1(far / a) - log_expm1(near / a) - spread,
        lambda a: estimators.law_of(a, b=np.expm1(near / a) / lower),
        lowest=0.0,
    )


CLOSED_FORMS = {"moments": (estimators.by_moments, 2.0), "zlogz": (estimators.by_zlogz, 1.0)}
EQUATIONS: dict[str, Callable[[Array], estimators.Equation]] = {
    "fractional-moments": estimators.f1,
    "fractional-zlogz": estimators.f2,
    "bipercentile": two_quantiles,
}
METHODS = ("mle", *CLOSED_FORMS, *EQUATIONS, "score", "histogram", "truncated")


def maximum_likelihood(record: Record) -> Estimate[Pareto]:
    """Eq. 15 for one record or many, extended to ADC cells and rails where those matter."""
    if record.coarse or record.censored:
        return most_likely(
            from_spikiness, record.summary(), _pilot(record.values), SPIKINESS_BOUNDS
        )
    law, log_mean = maximum(record.values)
    loglik = record.n * (log_mean / 2 - np.log(law.power / 2) - 1 - law.tail)  # Eqs. 13 and 14
    # Several looks raise the mean of ln z above that of the single-look law.
    a = 1 / (law.tail + _TINY)
    excess = log_mean - np.log(a * law.power) - digamma(1) + digamma(a)
    looks_score = excess * np.sqrt(record.n * (1 + law.tail) / _LOG_VARIANCE_LEFT)
    found = _around(law, True)
    return Estimate(law, status_of(found), loglik, found, (), looks_score)


def by_method(
    record: Record, method: str, solver: str, looks: float | None, rng: Rng
) -> Estimate[Pareto]:
    """One of the single-look methods. The likelihood says whether it applies to the record."""
    z, likeliest = record.values, maximum_likelihood(record)
    search = partial(_by_swarm, solver=solver, rng=rng)
    fault = ignored_fault(record)
    lowest = 0.0  # the least a that the method can estimate
    if method in CLOSED_FORMS:
        closed_form, lowest = CLOSED_FORMS[method]
        law = closed_form(z)
    elif method in EQUATIONS:
        equation = EQUATIONS[method](z)
        lowest = equation.lowest
        if solver == "exact":
            law = equation.solve()
        else:
            law = _root(equation, lambda s: lowest + 1 / (np.expm1(s) + _TINY), search)
    elif method == "histogram" and solver == "exact":
        law = estimators.by_histogram(z)
    elif method == "histogram":
        misfit = estimators.histogram_misfit(z)
        law = from_spikiness(*search(lambda theta: misfit(from_spikiness(*theta.T)), _pilot(z)))
    elif method == "score" and solver != "exact":
        law = _score_by_swarm(z, search)
    else:  # the root of f3 is the likelihood's maximum, which allows for steps and rails
        law, fault = likeliest.model, ""
        if solver != "exact":
            function = partial(cost, from_spikiness, record.summary())
            law = from_spikiness(*search(function, _pilot(z)))

    if looks is None and method == "bipercentile":
        fault = "multi-look" if _looks_of_weakest(record, _QUANTILES[1]) > 1 else fault
    elif looks is None:
        found = more_looks(likeliest, record)
        fault = "multi-look" if found.chosen else "ambiguous-looks" if found.ambiguous else fault
    # A moment that does not exist still has a sample value, and gives a believable shape just
    # inside the range. Only an estimator without a range can tell.
    if lowest * likeliest.model.tail >= 1:
        fault = fault or "out-of-range"
    around = _around(law, method in ("mle", "score"))
    return Estimate(law, fault or status_of(around), None, around)


def truncated(
    record: Record, solver: str, keep: float, looks: float | None, rng: Rng
) -> Estimate[Pareto]:
    """The likelihood of the weakest samples, given that they are the weakest."""
    z = record.values
    build = partial(looked, from_spikiness, looks or _looks_of_weakest(record, keep))
    weakest = _below(record, float(np.quantile(z, keep, method="higher")))
    function = partial(cost, build, weakest)
    if solver == "exact":
        theta, _, converged = minimise(function, _pilot(z), SPIKINESS_BOUNDS)
    else:
        theta, converged = _by_swarm(function, _pilot(z), solver, rng), np.array(True)
    found = Parameterisation(build, theta, SPIKINESS_BOUNDS, False)
    # No circle parts the kept I/Q cells from the rest, so the kept range is ill defined.
    ragged = record.from_iq and ignored_fault(replace(record, ceiling=np.inf))
    return Estimate(found.law, ragged or status_of(found, converged), None, found)


def _looks_of_weakest(record: Record, share: float) -> Array | float:
    """The looks that the weakest samples show, with the others, and so any targets, censored."""
    record = replace(record, ceiling=min(np.quantile(record.values, share), record.ceiling))
    usable = record.n - sum(record.on_rails) > 32  # fewer cannot show their looks
    several = more_looks(maximum_likelihood(record), record).estimate if usable else None
    return several.model.looks if several else 1.0


def _around(law: Pareto, is_maximum: bool) -> Parameterisation[Pareto]:
    return Parameterisation(from_spikiness, to_spikiness(law).T, SPIKINESS_BOUNDS, is_maximum)


def _pilot(z: Array) -> Array:
    """A quick estimate from part of the record, to start a search from."""
    return to_spikiness(maximum(thinned(z, 1024))[0]).T


def _below(record: Record, level: float) -> Summary:
    """A summary whose likelihood is that of the samples below `level`, given that they are."""
    level = min(level, float(record.ceiling))
    # One sample at the level ensures a last, open interval, which starts where the rest end.
    kept = np.append(record.values[record.values < level], level)
    summary = replace(record, values=kept, ceiling=level).summary()
    # Dividing by the probability of the kept range is an interval with a negative count.
    summary.ends[:, -1] = 0.0, summary.ends[0, -1]
    summary.counts[-1] = 1 - summary.n
    return summary


def _score_by_swarm(z: Array, search: Search) -> Pareto:
    """f3 vanishes like b² as b → 0. Dividing that out keeps a swarm from the false root."""
    f3 = estimators.f3(*condensed(z, 256))
    median = np.median(thinned(z))
    levelled = f3._replace(residual=lambda b: f3.residual(b) * (1 + f3.law(b).a) ** 2)
    law = _root(levelled, lambda s: np.expm1(np.log(2) * np.expm1(s) + 1e-5) / median, search)
    beats_the_limit = law.tail + np.log(law.power / z.mean()) < -1e-12
    return law if beats_the_limit else Pareto.from_tail(0, z.mean())


def _root(equation: estimators.Equation, unknown: Cost, search: Search) -> Pareto:
    """Search the spikiness, which `unknown` turns into the equation's a or b."""
    (best,) = search(lambda s: abs(equation.residual(unknown(s[:, 0]))), np.array([2.0]))
    return equation.law(unknown(best))


@np.errstate(all="ignore")
def _by_swarm(function: Cost, start: Array, solver: str, rng: Rng) -> Array:
    """Minimise over the spikiness and, if `start` has two entries, the log median."""
    spread = np.exp(start[0])
    box = [(0.0, min(2 * start[0] + 1, SPIKINESS_BOUNDS[0, 1]))]
    box += [(middle - spread, middle + spread) for middle in start[1:]]
    # The stall rule would end searches early, while the inertia is still high.
    found = (hpso if solver == "hpso" else pso)(function, box, steps=100, stall=None, rng=rng)
    # A bouncing particle never rests on the wall, where the Rayleigh limit is.
    limit = np.append(0.0, found.x[1:])
    return limit if function(limit[None])[0] <= found.fun else found.x
