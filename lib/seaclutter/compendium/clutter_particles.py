"""The experiment of the radar paper's Figures 5 to 7: small swarms on one function of Eq. 19."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..fitting.law import Array, Rng
from ..pareto.equations import Equation
from ..pareto.fitting import fit_pareto
from ..pareto.law import cramer_rao
from ..plots import style
from ..plots.clutter import plain_log_x
from .clutter_searches import LOWER, equation_of, search_line
from .results import Results

SIZES = (5, 10)
STEPS = (1, 5, 10, 15, 20)


@dataclass(frozen=True)
class RootHunt:
    """Many swarms in search of one root.

    Attributes
    ----------
    equation, unknown, lower, upper
        The function searched, the name of its argument, and the limits of the swarms drawn.
    root, tolerance
        The exact root, and its Cramér–Rao standard error.
    particles
        Where the first swarm of each size was at each of `STEPS`.
    found
        The share of swarms whose best point is within `tolerance` of the root, with a row per
        upper limit and swarm size and a column per step.
    runs
        The number of swarms behind each share.
    """

    equation: Equation
    unknown: str
    lower: float
    upper: float
    root: float
    tolerance: float
    particles: pd.DataFrame
    found: pd.DataFrame
    runs: int


def hunt_root(method: str, z: Array, upper: float, runs: int, rng: Rng) -> RootHunt:
    """Run swarms of both sizes on the intensities `z`, up to `upper`, a third and thrice that."""
    equation, lower = equation_of(method, z), LOWER[method]
    exact = fit_pareto(z, kind="intensity", method=method).model
    unknown = "b" if method == "score" else "a"
    root = float(getattr(exact, unknown))
    tolerance = root * float(cramer_rao(exact.a, len(z))["ab".index(unknown)])
    settings: dict[str, Any] = {
        "steps": STEPS[-1],
        "swarms": runs,
        "rng": np.random.default_rng(rng),
    }

    found, snapshots = {}, {}
    for limit, size in product((upper / 3, upper, 3 * upper), SIZES):
        trail = search_line(
            equation, lower, limit, particles=size, history=True, **settings
        ).history
        assert trail is not None
        found[f"{limit:g}", size] = (abs(trail.x[STEPS, :, 0] - root) < tolerance).mean(axis=1)
        for step in STEPS if limit == upper else ():
            snapshots[size, step] = pd.DataFrame({unknown: trail.positions[step, 0, :, 0]})
    shares = pd.DataFrame(found, index=[f"step {step}" for step in STEPS]).T
    return RootHunt(
        equation,
        unknown,
        lower,
        upper,
        root,
        tolerance,
        pd.concat(snapshots, names=["particles", "step", "particle"]),
        shares.rename_axis(["upper limit", "particles"]),
        runs,
    )


def judge_small_swarm(results: Results, hunt: RootHunt, name: str, data: str) -> None:
    """The verdict on 5 particles and 10 steps: enough means 9 runs in 10, at each upper limit."""
    shares = hunt.found["step 10"].xs(5, level="particles")
    results.verdict(
        f"5 particles and 10 steps are enough to find the root of {name}.",
        shares >= 0.9,
        paper="one run, which succeeds",
        ours="within one standard error of the root in "
        + ", ".join(f"{share:.0%} of runs up to {limit}" for limit, share in shares.items()),
        data=f"{data}; {hunt.runs} swarms for each upper limit of {hunt.unknown}",
    )


def particles_figure(hunt: RootHunt, name: str) -> Figure:
    """Particles on their curve, whose symbol is `name`: a row per swarm size, a column per step."""
    residual, particles, unknown, root = (
        hunt.equation.residual,
        hunt.particles,
        hunt.unknown,
        hunt.root,
    )
    sizes, steps = (particles.index.unique(level) for level in (0, 1))
    near_root = root * (1 + np.outer([-1, 1], np.geomspace(1e-6, 0.1, 20)))
    grid = np.sort(np.append(np.geomspace(1.02 * hunt.lower, hunt.upper, 200), near_root))
    curve = abs(residual(grid))
    floor = 10 ** np.floor(np.log10(abs(residual(np.array([1.0001 * root])))[0]))

    figure, panels = plt.subplots(
        len(sizes), len(steps), figsize=(style.PAGE, 3.3), sharex=True, sharey=True, squeeze=False
    )
    panels[0, 0].set(yscale="log", ylim=(floor / 2, 2 * curve.max()))
    panels[0, 0].yaxis.set_minor_locator(NullLocator())
    plain_log_x(
        panels[0, 0], [tick for tick in (0.3, 1, 3, 10, 30) if hunt.lower < tick < hunt.upper]
    )
    swarms = particles[unknown].groupby(level=[0, 1])
    for ax, (_, positions) in zip(panels.flat, swarms, strict=True):
        x = positions.to_numpy()
        ax.plot(grid, curve, color=style.GREY, linewidth=0.9)
        height = abs(residual(x)).clip(floor, curve.max())
        ax.plot(x, height, "o", color=style.INDIGO, markeredgecolor="white", mew=0.5, markersize=5)
    for ax, step in zip(panels[0], steps, strict=True):
        ax.set_title(f"Step {step}")
    for ax, size in zip(panels[:, 0], sizes, strict=True):
        ax.set_ylabel(f"$|{name}({unknown})|$, {size} particles")
    figure.supxlabel(f"Trial value of ${unknown}$")
    return figure
