"""A researcher's own estimators and swarms, beside the paper's in Figures 9 and 13 to 15.

An estimator takes one record's intensities, and a swarm takes (cost, bounds, rng). See
docs/extending.md.
"""

from collections.abc import Callable, Iterable
from inspect import Parameter, signature
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..law import Rng
from ..numerics import Array
from ..pareto.estimators import Misfit
from ..pareto.law import Pareto
from ..plots.style import LOOKS
from .clutter_searches import UPPER, Records, law_at

Method = str | Callable[..., Any]


def named(methods: Iterable[Method]) -> dict[str, Method]:
    """Key the paper's methods by their names, and functions by labels that no other has.

    Examples
    --------
    >>> from seaclutter.compendium.clutter_methods import named
    >>> def two_quantiles(z): ...
    >>> list(named(["mle", two_quantiles, two_quantiles]))
    ['mle', 'Two quantiles', 'Two quantiles 2']
    """
    found: dict[str, Method] = {}
    labels = {look.label for look in LOOKS.values()}
    for method in methods:
        if isinstance(method, str):
            found[method] = method
            continue
        name = getattr(method, "__name__", "").replace("_", " ").strip()
        name = name[0].upper() + name[1:] if name and name != "<lambda>" else "Own method"
        numbered = (f"{name} {i}" if i > 1 else name for i in count(1))
        found[next(label for label in numbered if label not in {*found, *labels})] = method
    return found


def is_swarm(function: Callable[..., Any]) -> bool:
    """Whether a function needs more than the one argument of an estimator."""
    parameters = signature(function).parameters.values()
    return sum(p.default is Parameter.empty and "VAR" not in p.kind.name for p in parameters) > 1


def follow(
    swarm: Callable[..., Any], misfit: Misfit, upper: float, rng: Rng
) -> tuple[Array, Array]:
    """Run one search: the best point (a, b) that it tried, and its best cost after each trial."""
    if not is_swarm(swarm):
        raise ValueError("only a swarm has steps to follow; it takes (cost, bounds, rng)")
    points, values = [], []

    def cost(x: ArrayLike) -> Any:
        if np.shape(x)[-1:] != (2,):
            raise ValueError(f"the cost takes points (..., 2) of a and b, not shape {np.shape(x)}")
        points.append(trials := np.array(x, dtype=float).reshape(-1, 2))
        with np.errstate(all="ignore"):
            fun = misfit(law_at(trials))
        inside = (trials <= upper).all(axis=1)
        values.append(np.where(inside & np.isfinite(fun), fun, np.inf))
        return values[-1].reshape(np.shape(x)[:-1]).copy()[()]

    swarm(cost, np.array([(0, upper)] * 2, dtype=float), rng=np.random.default_rng(rng))
    fun = np.concatenate([[], *values])
    if not np.isfinite(fun).any():
        raise ValueError("the swarm never asked for the cost of a point inside its bounds")
    return np.concatenate(points)[fun.argmin()], np.minimum.accumulate(fun)


def estimate(
    method: Method, records: Records, seed: int, upper: float = UPPER, cost: str = "histogram"
) -> Pareto:
    """A law for each record. A swarm of one's own searches `cost`: "histogram" or "likelihood".

    Each method starts afresh from `seed`, so adding one leaves the others' results as they were.
    """
    if isinstance(method, str):
        return records.as_in_paper(method, seed, upper)[0]
    if is_swarm(method):
        rng = np.random.default_rng(seed)
        misfits = (getattr(Records(z, records.size), cost) for z in records.z)
        return law_at(np.array([follow(method, misfit, upper, rng)[0] for misfit in misfits]))
    laws = [method(z.copy()) for z in records.z]
    if not all(law is None or isinstance(law, Pareto) for law in laws):
        raise ValueError("an estimator must return sc.Pareto(a, b), or None if it has no estimate")
    tail, power = np.array([(law.tail, law.power) if law else (np.nan,) * 2 for law in laws]).T
    return Pareto.unchecked(tail=tail, power=power)
