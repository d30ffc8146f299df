"""A researcher's own estimators and swarms in Figures 9 and 13 to 15; see docs/extending.md."""

from collections.abc import Callable, Container, Iterable
from functools import partial
from inspect import signature

import numpy as np
from numpy.typing import ArrayLike

from ..law import Rng
from ..numerics import Array
from ..pareto.estimators import Misfit, by_likelihood, by_moments
from ..pareto.law import Pareto
from ..swarm import hpso, pso
from .clutter_searches import READING, law_at

Method = Callable[..., object]
_IN_ANY_FIGURE: dict[str, Method] = {
    "moments": by_moments,
    "mle": by_likelihood,
    "pso": partial(pso, **READING),
    "hpso": partial(hpso, **READING),
}


def named(methods: Iterable[str | Method], found: Container[str]) -> dict[str, Method | None]:
    """Each method's label, and its function unless the notebook has `found` its results."""
    labelled: dict[str, Method | None] = {}
    for method in methods:
        if callable(method):
            label = getattr(method, "__name__", "own").strip("<_>").replace("_", " ").capitalize()
            while label in labelled:
                label += " again"
            labelled[label] = method
        elif method in found or method in _IN_ANY_FIGURE:
            labelled[method] = None if method in found else _IN_ANY_FIGURE[method]
        else:
            raise ValueError(f"this figure has no method {method!r}; give it as a function")
    return labelled


def follow(swarm: Method, misfit: Misfit, upper: float, rng: Rng) -> tuple[Array, Array]:
    """Run one search: the best point (a, b) that it tried, and its best cost after each trial."""
    points: list[Array] = []
    values: list[float] = []

    @np.errstate(all="ignore")
    def cost(x: ArrayLike) -> Array:
        if np.shape(x)[-1:] != (2,):
            raise ValueError(f"the cost takes points (..., 2) of a and b, not shape {np.shape(x)}")
        trials = np.array(x, float).reshape(-1, 2)
        fun = np.fmin(misfit(law_at(np.where(trials <= upper, trials, 0))), np.inf)
        points.extend(trials)
        values.extend(fun)
        return fun.reshape(np.shape(x)[:-1])[()]

    swarm(cost, np.array([(0.0, upper)] * 2), rng=np.random.default_rng(rng))
    if not np.isfinite(values).any():
        raise ValueError("the swarm never asked for the cost of a point inside its bounds")
    return points[np.argmin(values)], np.minimum.accumulate(values)


def estimate(
    method: Method, z: Array, misfit_of: Callable[[Array], Misfit], upper: float, rng: Rng
) -> tuple[Pareto, ArrayLike]:
    """A law for each record of z (records, n), NaN where there is none, and the evaluations."""
    try:
        signature(method).bind(z)
    except TypeError:  # a swarm needs more than an estimator's one argument
        rng = np.random.default_rng(rng)
        best, costs = zip(*(follow(method, misfit_of(row), upper, rng) for row in z), strict=True)
        return law_at(np.array(best)), list(map(len, costs))
    laws = []
    for row in z:
        law = method(row.copy()) or law_at(np.zeros(2))
        if not isinstance(law, Pareto):
            raise ValueError("an estimator must return sc.Pareto(a, b), or None for no estimate")
        laws.append(law)
    return Pareto.stack(laws), 0
