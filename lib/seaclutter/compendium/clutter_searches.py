"""The radar paper's estimators as it runs them: its swarm settings, searching a and b themselves.

`fit_pareto` searches better coordinates for longer. These are for testing the paper's claims.
Intensities are one record (n,) or one a row (records, n); each row gets a swarm of its own.
"""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..fitting.law import Array, Rng
from ..pareto import costs, equations
from ..pareto.law import Pareto
from ..pareto.methods import CLOSED_FORMS, EQUATIONS
from ..swarm import Best, hpso, pso

Result = TypeVar("Result")

UPPER = 15.0
"""The upper limit of a and of b. The paper gives none; its largest true value is 10."""
LOWER = {"fractional-moments": 0.5, "fractional-zlogz": 0.25, "score": 0.15}
"""The paper's lower limits for the unknowns of f1, f2 and f3."""
SIX = ("moments", "zlogz", "fractional-moments", "fractional-zlogz", "score", "mle")
"""The estimators of Figure 9 and Tables 2 to 5, in the paper's order."""


def search_line(
    equation: equations.Equation,
    lower: float,
    upper: float = UPPER,
    *,
    particles: int = 5,
    steps: int = 10,
    **settings: Any,
) -> Best:
    """Look for the root of a function of Eq. 19 by PSO; `settings` go to `pso`.

    Examples
    --------
    >>> f1 = equations.fractional_moments(Pareto(2.5, 0.3).rvs(50_000, rng=0) ** 2)
    >>> search_line(f1, 0.5, steps=20, rng=0).x.round(1)
    array([2.5])
    """

    def cost(x: Array) -> Array:
        return abs(equation.residual(x[..., 0]))

    return pso(cost, [(lower, upper)], particles=particles, steps=steps, **settings)


def search_plane(
    misfit: costs.Misfit, solver: Callable[..., Best], upper: float = UPPER, **settings: Any
) -> Best:
    """Minimise a misfit over a and b, each from 0 to `upper`; `settings` go to `pso` or `hpso`."""
    return solver(lambda x: misfit(law_at(x)), [(0, upper)] * 2, **settings)


def law_at(positions: Array) -> Pareto:
    """The laws at positions (..., 2) in the plane of a and b."""
    a, b = positions[..., 0], positions[..., 1]
    return Pareto.unchecked(tail=1 / a, power=1 / (a * b))


def as_in_paper(
    method: str,
    z: Array,
    rng: Rng,
    upper: float = UPPER,
    *,
    swarms: int | None = None,
    size: int | None = 128,
) -> tuple[Pareto, Any]:
    """One estimate per record, and the cost evaluations that each took.

    Parameters
    ----------
    method
        One of `SIX`, or "histogram" for Eq. 23 by HPSO.
    z
        Intensities, shape (n,) or (records, n).
    rng, upper
        The seed and the upper limit of the swarms.
    swarms
        Search a single record this many times.
    size
        Likelihoods sum over about this many weighted points; None sums over every sample.

    Examples
    --------
    >>> law, evaluations = as_in_paper("mle", Pareto(2.5, 0.3).rvs(50_000, rng=0) ** 2, rng=0)
    >>> print(f"a = {law.a:.1f} after {evaluations} evaluations")
    a = 2.5 after 1020 evaluations
    """
    if method in CLOSED_FORMS:
        return CLOSED_FORMS[method][0](z), 0
    batch: dict[str, Any] = {"swarms": len(z) if z.ndim == 2 else swarms, "rng": rng}
    if method in LOWER:
        equation = equation_of(method, z, size)
        best = search_line(equation, LOWER[method], upper, **batch)
        return equation.law(best.x[..., 0]), best.evaluations
    if method == "mle":
        best = search_plane(costs.likelihood_misfit(z, size), pso, upper, **batch)
    elif method == "histogram":
        best = search_plane(costs.histogram_misfit(z), hpso, upper, **batch)
    else:
        raise ValueError(f"the paper has no method {method!r}")
    return law_at(best.x), best.evaluations


def equation_of(method: str, z: Array, size: int | None = 128) -> equations.Equation:
    """f1, f2 or f3 of Eq. 19, by its name in `LOWER`."""
    return costs.score(z, size) if method == "score" else EQUATIONS[method](z)


def sweeps(
    a: float, b: float, points: int, runs: int, n: int, rng: np.random.Generator
) -> Iterator[tuple[str, pd.Index, Pareto, Array]]:
    """The records of Figures 14 and 15: a from 0.1 to 10 at the given `b`, then the reverse.

    Yields
    ------
    swept, values, truth, z
        "a" or "b"; for each of the points × runs records its value and its law; and the
        intensities, shape (points × runs, n).
    """
    values = np.linspace(0.1, 10, points).round(2).repeat(runs)
    for swept, truth in (("a", Pareto(values, b)), ("b", Pareto(np.full_like(values, a), values))):
        x = Pareto.from_tail(truth.tail[:, None], truth.power[:, None]).rvs((len(values), n), rng)
        yield swept, pd.Index(values, name="true value"), truth, np.square(x, out=x)


def timed(job: Callable[[], Result], repeats: int) -> tuple[Result, float]:
    """What `job` returns, and the seconds that the fastest of `repeats` calls took."""
    seconds = []
    for _ in range(repeats):
        start = perf_counter()
        result = job()
        seconds.append(perf_counter() - start)
    return result, min(seconds)
