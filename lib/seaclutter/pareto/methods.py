"""Each method as an estimator of one checked record, solved exactly or by a swarm."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..fitting.fit import Estimate
from ..fitting.law import Array, Rng
from ..fitting.likelihood import Parameterisation, negative_log_likelihood, summary
from ..fitting.newton import Cost, Minimum, minimise
from ..fitting.record import Record
from ..fitting.samples import thinned
from ..fitting.summary import Summary, condensed
from ..swarm import hpso, pso
from . import estimators
from .law import SPIKINESS_BOUNDS, Pareto, from_spikiness, to_spikiness
from .profile import by_likelihood

CLOSED_FORMS = {"moments": (estimators.by_moments, 2.0), "zlogz": (estimators.by_zlogz, 1.0)}
EQUATIONS: dict[str, Callable[[Array], estimators.Equation]] = {
    "fractional-moments": estimators.f1,
    "fractional-zlogz": estimators.f2,
    "bipercentile": estimators.two_quantiles,
}
METHODS = ("mle", *CLOSED_FORMS, *EQUATIONS, "score", "histogram", "truncated")


def estimate(
    record: Record, method: str = "mle", solver: str = "exact", keep: float = 0.95, rng: Rng = 0
) -> Estimate[Pareto]:
    """Estimate a and b as `fit_pareto` describes."""
    z = record.values
    likelihood = method == "mle" or (method == "score" and solver == "exact")
    if likelihood and solver == "exact" and not (record.coarse or record.censored):
        law, loglik, converged = by_likelihood(z)
        return Estimate(law, _status(law, converged), loglik, _chart(law))

    search = partial(_search, solver=solver, rng=rng)
    if likelihood or method == "truncated":
        summarise: Callable[[Record], Summary] = summary
        if not likelihood:
            summarise = partial(_below, level=float(np.quantile(z, keep, method="higher")))
        cost = partial(negative_log_likelihood, from_spikiness, summarise(record))
        best = search(cost, _pilot(z))
        law, loglik = from_spikiness(*best.x), -best.fun if likelihood else None
        # No circle parts the kept I/Q cells from the rest, so the kept range is ill defined.
        ragged = not likelihood and record.from_iq and record.coarse and _few_steps(z)
        status = "coarse-steps" if ragged else _status(law, best.converged)
        return Estimate(law, status, loglik, _chart(law, summarise))

    lowest, converged = 0.0, True
    if method in CLOSED_FORMS:
        closed_form, lowest = CLOSED_FORMS[method]
        law = closed_form(z)
    elif method in EQUATIONS:
        equation = EQUATIONS[method](z)
        lowest = equation.lowest
        if solver == "exact":
            law = equation.solve()
        else:
            law = _root(equation, lambda s: lowest + 1 / (np.expm1(s) + 1e-9), search)
    elif method == "score":
        median = np.median(thinned(z))
        f3 = estimators.f3(*condensed(z, 256))
        equation = f3._replace(residual=lambda b: f3.residual(b) * (1 + f3.law(b).a) ** 2)
        law = _root(equation, lambda s: np.expm1(np.log(2) * np.expm1(s) + 1e-7) / median, search)
        if law.tail + np.log(law.power / z.mean()) > -1e-12:  # no root beats the limit
            law = Pareto.from_tail(0, z.mean())
    else:
        misfit = estimators.histogram_misfit(z)
        best = search(lambda theta: len(z) * misfit(from_spikiness(*theta.T)), _pilot(z))
        law, converged = from_spikiness(*best.x), best.converged

    status = _status(law, converged)
    if record.censored:
        status = "clipped"
    elif record.coarse and _few_steps(z):
        status = "coarse-steps"
    # A moment that does not exist still has a sample value, and gives a believable shape just
    # inside the range. Only an estimator without a range can tell.
    elif lowest and by_likelihood(z).law.tail * lowest >= 1:
        status = "out-of-range"
    return Estimate(law, status, chart=_chart(law, None))


def _status(law: Pareto, converged: bool) -> str:
    return "not-converged" if not converged else "ok" if law.tail else "rayleigh-limit"


def _chart(
    law: Pareto, summarise: Callable[[Record], Summary] | None = summary
) -> Parameterisation[Pareto]:
    return Parameterisation(from_spikiness, to_spikiness(law), SPIKINESS_BOUNDS, summarise)


def _pilot(z: Array) -> Array:
    """A quick estimate from part of the record, to start a search from."""
    return to_spikiness(by_likelihood(thinned(z, 1024)).law)


def _few_steps(z: Array) -> bool:
    """Whether the steps are so coarse that methods which ignore them are biased."""
    probe = np.sort(thinned(z))
    return len(np.unique(probe[: len(probe) // 2 + 1])) < 12


def _below(record: Record, level: float) -> Summary:
    """Groups whose likelihood is that of the samples below `level`, given that they are."""
    level = min(level, record.ceiling)
    # One sample at the level ensures a last, open interval, which starts where the rest end.
    kept = np.append(record.values[record.values < level], level)
    groups = replace(record, values=kept, ceiling=level).summary(256)
    # Dividing by the probability of the kept range is an interval with a negative count.
    return replace(
        groups,
        low=np.append(groups.low[:-1], 0.0),
        high=np.append(groups.high[:-1], groups.low[-1]),
        counts=np.append(groups.counts[:-1], 1 - groups.n),
    )


def _root(
    equation: estimators.Equation, unknown: Callable[[Array], Array], search: Callable[..., Minimum]
) -> Pareto:
    best = search(lambda s: abs(equation.residual(unknown(s[:, 0]))), np.array([2.0]))
    return equation.law(unknown(best.x[0]))


def _search(cost: Cost, start: Array, solver: str, rng: Rng) -> Minimum:
    """Minimise over the spikiness and, if `start` has two entries, the log median."""
    if solver == "exact":
        best = minimise(cost, start, SPIKINESS_BOUNDS)
    else:
        spread = np.exp(start[0])
        box = [(0.0, min(2 * start[0] + 1, SPIKINESS_BOUNDS[0, 1]))]
        box += [(middle - spread, middle + spread) for middle in start[1:]]
        # The stall rule would end searches early, while the inertia is still high.
        found = (hpso if solver == "hpso" else pso)(cost, box, steps=100, stall=None, rng=rng)
        # A bouncing particle never rests on the wall, where the Rayleigh limit is.
        limit = np.append(0.0, found.x[1:])
        with np.errstate(all="ignore"):
            at_limit = float(cost(limit[None])[0])
        best = Minimum(limit, at_limit, True)
        if not at_limit <= found.fun:
            best = Minimum(found.x, found.fun, True)
    return best._replace(converged=best.converged and best.x[0] < 0.999 * SPIKINESS_BOUNDS[0, 1])
