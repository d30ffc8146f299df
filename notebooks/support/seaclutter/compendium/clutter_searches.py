"""The radar paper's estimators as it runs them: its swarm settings, searching a and b themselves.

`fit_pareto` searches better coordinates for longer. These are for testing the paper's claims.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..law import Rng
from ..numerics import Array
from ..pareto import estimators
from ..pareto.estimators import Equation, Misfit
from ..pareto.law import Pareto
from ..points import condensed
from ..swarm import Best, hpso, pso

Result = TypeVar("Result")

SIX = ("moments", "zlogz", "fractional-moments", "fractional-zlogz", "score", "mle")
"""The estimators of Figure 9 and Tables 2 to 5, in the paper's order."""
CLOSED_FORMS = {"moments": estimators.by_moments, "zlogz": estimators.by_zlogz}
LOWER = {"fractional-moments": 0.5, "fractional-zlogz": 0.25, "score": 0.15}
"""The paper's lower limits for the unknowns of f1, f2 and f3."""
UPPER = 15.0
"""The upper limit of a and of b. The paper gives none; its largest true value is 10."""
READING: dict[str, Any] = {"walls": "clamp", "draws": "particle"}
"""Of the readings that the text allows, the one that serves HPSO best. Every swarm gets it."""
SWARMS: dict[str, Callable[..., Best]] = {
    "pso": pso,
    "hpso": hpso,
    "hpso-full": partial(hpso, stall=None),
    "pso-crossover": partial(hpso, inertia=0.4, stall=None),
    "pso-inertia": partial(pso, inertia=(0.9, 0.4)),
}

LINE_SETTINGS = list(product((2, 3, 6, 10, 18), (0.1, 0.2, 1.0), ("clamp", "reflect")))
LINE_RANGE = (
    "settings (upper limit 2 to 18 times the root; speed limit 0.1 to 1 of the range; either wall)"
)
"""What a 1-D search is judged over. In 10 steps, a slower swarm could not cross its range."""
PLANE_SETTINGS = list(product((12.0, 24.0), (0.05, 0.2, 1.0)))
PLANE_RANGE = "settings (upper limit 12 or 24; speed limit 0.05 to 1 of the range)"
"""What a 2-D search is judged over."""


def search_line(equation: Equation, lower: float, upper: float = UPPER, **settings: Any) -> Best:
    """Look for the root of a function of Eq. 19 with 5 particles and 10 steps, or `settings`."""

    def cost(x: Array) -> Array:
        return abs(equation.residual(x[..., 0]))

    settings = {**READING, "particles": 5, "steps": 10, **settings}
    return pso(cost, [(lower, upper)], **settings)


def search_plane(misfit: Misfit, swarm: str, upper: ArrayLike = UPPER, **settings: Any) -> Best:
    """Minimise a misfit by one of `SWARMS`, with a and b from 0 to `upper` (or a pair of them)."""
    box = np.column_stack([np.zeros(2), np.broadcast_to(upper, 2)])
    return SWARMS[swarm](lambda x: misfit(law_at(x)), box, **READING | settings)


def law_at(positions: Array) -> Pareto:
    """The laws at positions (..., 2) in the plane of a and b; NaN on its axes."""
    a, b = np.moveaxis(np.where(positions > 0, positions, np.nan), -1, 0)
    return Pareto.unchecked(tail=1 / a, power=1 / (a * b))


@dataclass
class Records:
    """Intensities, and the functions that the swarms search on them.

    Attributes
    ----------
    z
        One record (n,), or one a row (records, n). Each row gets a swarm of its own.
    size
        Likelihoods sum over about this many weighted points; None sums over every sample.

    Examples
    --------
    >>> import seaclutter as sc
    >>> from seaclutter.compendium.clutter_searches import Records
    >>> record = Records(sc.Pareto(2.5, 0.3).rvs(50_000, rng=0) ** 2)
    >>> law, evaluations = record.as_in_paper("mle", rng=0)
    >>> print(f"a = {law.a:.1f} after {evaluations} evaluations")
    a = 2.5 after 1020 evaluations
    """

    z: Array
    size: int | None = 128

    @cached_property
    def likelihood(self) -> Misfit:
        """Minus Eq. 13."""
        return estimators.likelihood_misfit(*self._summary)

    @cached_property
    def histogram(self) -> Misfit:
        """The weighted squared errors of Eq. 23."""
        return estimators.histogram_misfit(self.z)

    def equation(self, method: str) -> Equation:
        """f1, f2 or f3 of Eq. 19, by its name in `LOWER`."""
        if method == "score":
            return estimators.f3(*self._summary)
        return (estimators.f1 if method == "fractional-moments" else estimators.f2)(self.z)

    @cached_property
    def _summary(self) -> tuple[Array, Array]:
        return condensed(self.z, self.size)

    def as_in_paper(
        self, method: str, rng: Rng, upper: Any = UPPER, **settings: Any
    ) -> tuple[Pareto, Any]:
        """One estimate for each record, and the cost evaluations that each took.

        `method` is one of `SIX`, "histogram" for Eq. 23 by HPSO, or one of `SWARMS` for Eq. 23 by
        that swarm. `upper` is as for `search_line` or `search_plane`, and `settings` go to the
        swarm; `swarms` searches a single record many times.
        """
        if method in CLOSED_FORMS:
            return CLOSED_FORMS[method](self.z), 0
        settings |= {"rng": rng} | ({"swarms": len(self.z)} if self.z.ndim == 2 else {})
        if method in LOWER:
            equation = self.equation(method)
            best = search_line(equation, LOWER[method], upper, **settings)
            return equation.law(best.x[..., 0]), best.evaluations
        if method == "mle":
            best = search_plane(self.likelihood, "pso", upper, **settings)
        elif method == "histogram" or method in SWARMS:
            swarm = "hpso" if method == "histogram" else method
            best = search_plane(self.histogram, swarm, upper, **settings)
        else:
            raise ValueError(f"the paper has no method {method!r}")
        return law_at(best.x), best.evaluations

    def exact(self, method: str) -> Pareto:
        """One of `SIX` or "histogram", solved without a swarm."""
        if method in CLOSED_FORMS:
            return CLOSED_FORMS[method](self.z)
        if method in ("score", "mle"):
            return estimators.by_likelihood(self.z)
        if method in LOWER:
            return self.equation(method).solve()
        return estimators.by_histogram(self.z)


def simulate(truth: Pareto, n: int, rng: Rng) -> Records:
    """A record of `n` independent samples for each of the laws in `truth`."""
    x = Pareto.from_tail(truth.tail[:, None], truth.power[:, None]).rvs((len(truth.tail), n), rng)
    return Records(np.square(x, out=x), size=32)  # within a tenth of a standard error, and quick


def sweeps(
    a: float, b: float, points: int, runs: int, n: int, rng: np.random.Generator
) -> Iterator[tuple[str, pd.Index, Pareto, Records]]:
    """The records of Figures 14 and 15: a from 0.1 to 10 at the given `b`, then the reverse.

    Yields
    ------
    swept, values, truth, records
        "a" or "b"; and for each of the points × runs records its value, law and intensities.
    """
    values = np.linspace(0.1, 10, points).round(2).repeat(runs)
    for swept, truth in (("a", Pareto(values, b)), ("b", Pareto(np.full_like(values, a), values))):
        yield swept, pd.Index(values, name="true value"), truth, simulate(truth, n, rng)


def timed(job: Callable[[], Result], repeats: int) -> tuple[Result, float]:
    """What `job` returns, and the seconds that the fastest of `repeats` calls took.

    A call of over 50 ms is steady enough, and is not repeated.
    """
    seconds: list[float] = []
    while len(seconds) < repeats and sum(seconds[-1:]) < 0.05:
        start = perf_counter()
        result = job()
        seconds.append(perf_counter() - start)
    return result, min(seconds)
