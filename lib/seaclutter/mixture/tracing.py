"""EM one step at a time, for teaching and for comparing starts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..numerics import Array
from .acceleration import accelerated_em
from .em import Problem
from .law import Mixture


class Trace(NamedTuple):
    """The start, then the mixture after each step, with their log-likelihoods."""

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
    """Run `em` from `start` on samples `x` (n,), and keep every step.

    With `accelerate` the steps are those of `best_mixture`, each with two E-steps, and they stop
    with less than `tolerance` left to gain. `zero_mean` holds every mean at zero.
    """
    problem = Problem.of_samples(x, zero_mean)
    path = [problem.start(start)]
    if accelerate:
        accelerated_em(problem, path[0], tolerance, steps, callback=path.append)
    else:
        path = list(problem.plain_path(path[0], steps, tolerance))
    models = tuple(Mixture(*theta[0]) for theta in path)
    return Trace(models, np.concatenate([problem.loglik(theta) for theta in path]))
