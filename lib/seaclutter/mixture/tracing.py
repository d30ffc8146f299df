"""EM one step at a time, for teaching and for comparing starts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..numerics import Array
from .acceleration import accelerated_em
from .em import Problem
from .law import Mixture


class Trace(NamedTuple):
    """The start, then the mixture after each step; components keep their places.

    Attributes
    ----------
    models : tuple of Mixture
    logliks : ndarray, shape (steps + 1,)
    """

    models: tuple[Mixture, ...]
    logliks: Array


def trace_em(
    x: ArrayLike,
    start: Mixture,
    *,
    accelerate: bool = False,
    steps: int = 1000,
    tolerance: float = 1e-6,
    zero_mean: bool = False,
) -> Trace:
    """Run EM from `start` and keep every step.

    Parameters
    ----------
    x : array_like, shape (n,)
    start : Mixture
    accelerate : bool
        Take the steps that `best_mixture` takes, each with two E-steps, instead of plain ones.
    steps : int
        The most steps to take.
    tolerance : float
        In total log-likelihood. Plain EM stops after a step that gains less; accelerated EM
        stops when it has less left to gain.
    zero_mean : bool
        Hold every mean at zero.

    Examples
    --------
    >>> import numpy as np
    >>> import seaclutter as sc
    >>> from seaclutter.mixture.tracing import trace_em
    >>> x = sc.Mixture([0.4, 0.6], [0, 0], [1, 2]).rvs(5000, rng=0)
    >>> trace = trace_em(x, sc.Mixture([0.5, 0.5], [-1, 1], [1, 1]), steps=20)
    >>> len(trace.models), bool((np.diff(trace.logliks) > 0).all())
    (21, True)
    """
    problem = Problem.of_samples(x, zero_mean)
    path = [problem.start(start)]
    if accelerate:
        accelerated_em(problem, path[0], tolerance, steps, callback=path.append)
    else:
        path = list(problem.plain_path(path[0], steps, tolerance))
    models = tuple(Mixture(*theta[0]) for theta in path)
    return Trace(models, np.concatenate([problem.loglik(theta) for theta in path]))
