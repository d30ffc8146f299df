"""Particle swarm optimisers (Yang and Li, 2023, Eqs. 16 to 22), many swarms at a time.

The costs that the paper gives them, Eqs. 19 and 23, are in `pareto.estimators`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .checks import require_choice, require_count
from .law import FINITE, Rng, within
from .numerics import Array, Indices

Cost = Callable[[Array], ArrayLike]
Schedule = float | tuple[float, float] | Callable[[float], float]
WALLS: dict[str, Callable[[Array], Array]] = {
    "reflect": lambda x: 1 - abs(1 - abs(x)),
    "clamp": lambda x: x.clip(0, 1),
}


def velocity(
    v: Array, x: Array, p: Array, g: Array, omega: float, c1_r1: Array, c2_r2: Array
) -> Array:
    """Eq. 18: inertia, a pull to the particle's own best `p`, and one to the swarm's best `g`."""
    return omega * v + (c1_r1 * (p - x) + c2_r2 * (g - x))


def falling_inertia(progress: Array, first: float, last: float) -> Array:
    """Eq. 20: ω, as `progress` = k / k_max goes from 0 to 1. It stays high for long."""
    return first - (first - last) * progress**2


def children(x: Array, v: Array, pc: float) -> tuple[Array, Array]:
    """Eq. 21: the positions and velocities of the children of parents (dims, 2, pairs).

    A child lies between its parents, and moves along their joint velocity at one parent's speed.
    """
    child_x = pc * x + (1 - pc) * x[:, ::-1]
    joint = v.sum(axis=1, keepdims=True)
    stretch = np.sqrt((v**2).sum(axis=0) / (joint**2).sum(axis=0))
    # Opposite velocities give no direction, so those children keep their parents'.
    return child_x, np.where(np.isfinite(stretch), joint * stretch, v)


def falling_crossover(progress: Array, first: float, last: float) -> Array:
    """Eq. 22: Pc, as `progress` goes from 0 to 1. It falls early."""
    return (first - last) * (1 - progress) ** 2 + last


@dataclass(frozen=True)
class History:
    """Every step of a search, step 0 being the random start. A swarm that has stopped stays put."""

    positions: Array  # (steps + 1, [swarms,] particles, dims)
    x: Array  # the best point so far, (steps + 1, [swarms,] dims)
    fun: Array  # its cost, (steps + 1, [swarms])


@dataclass(frozen=True)
class Best:
    """The outcome of a search; with `swarms`, each field has a leading axis.

    Attributes
    ----------
    x, fun
        The best point, shape (dims,), and its cost.
    steps, evaluations
        The steps taken before stopping, and the points whose cost they needed.
    history
        Kept only on request.
    """

    x: Array
    fun: Array
    steps: Indices
    evaluations: Indices
    history: History | None = None


class Settings(TypedDict, total=False):
    """The keywords that `pso` passes on to `hpso`."""

    particles: int
    steps: int
    c1: Schedule
    c2: Schedule
    speed: float
    walls: Literal["reflect", "clamp"]
    draws: Literal["coordinate", "particle"]
    swarms: int | None
    history: bool
    rng: Rng


def pso(
    cost: Cost,
    bounds: ArrayLike,
    *,
    inertia: Schedule = 0.4,
    stall: int | None = None,
    **settings: Unpack[Settings],
) -> Best:
    """Minimise by the plain swarm of Eq. 18: `hpso` with fixed inertia and no crossover.

    The defaults are the paper's: 20 particles, 50 steps, inertia 0.4 and c1 = c2 = 2.

    Examples
    --------
    >>> import seaclutter as sc
    >>> sc.pso(lambda x: ((x - [1, 2]) ** 2).sum(-1), [(-5, 5), (-5, 5)], rng=0).x.round(2)
    array([1., 2.])
    """
    return hpso(cost, bounds, inertia=inertia, stall=stall, pool=0.0, **settings)


@np.errstate(all="ignore")
def hpso(
    cost: Cost,
    bounds: ArrayLike,
    *,
    particles: int = 20,
    steps: int = 50,
    stall: int | None = 15,
    inertia: Schedule = (0.9, 0.4),
    crossover: Schedule = (0.9, 0.4),
    pool: float = 0.5,
    c1: Schedule = 2.0,
    c2: Schedule = 2.0,
    speed: float = 0.2,
    walls: Literal["reflect", "clamp"] = "reflect",
    draws: Literal["coordinate", "particle"] = "coordinate",
    replace: Literal["parents", "worst"] = "parents",
    swarms: int | None = None,
    history: bool = False,
    rng: Rng = None,
) -> Best:
    """Minimise by the hybrid swarm, with falling inertia and crossover; defaults are the paper's.

    Parameters
    ----------
    cost
        Maps positions ([swarms,] particles, dims) to costs ([swarms,] particles). NaN counts
        as infinitely bad.
    bounds
        A finite (low, high) per dimension, shape (dims, 2) or (swarms, dims, 2).
    steps, stall
        The two stopping rules: after `steps` steps, or once the best has not improved for
        `stall` steps (None: never).
    inertia, crossover, c1, c2
        ω, Pc (both the chance that a pair breeds and the mixing weight), and the pulls of Eq. 18.
        Each is a number, a function of the progress from 0 to 1, or (first, last), which follows
        Eq. 20, Eq. 22, or for a pull a straight line.
    pool
        The share of particles paired off after each step.
    speed
        The longest move in one step, as a share of the box. The paper leaves it open, as it does
        the next two.
    walls
        A particle that would leave the box is mirrored back ("reflect") or stops ("clamp").
    draws
        Whether r1 and r2 of Eq. 18 are drawn for each "coordinate" or once for each "particle".
    replace
        "parents": the pool is picked at random and children replace their parents, as in the
        paper. "worst", which is outside its text: the fittest breed, and the least fit make way.
    swarms
        Run this many independent swarms at once.
    history, rng
        Whether to keep every step; a seed or generator.

    Examples
    --------
    >>> import seaclutter as sc
    >>> sc.hpso(lambda x: (x[..., 0] - 2.7) ** 2, [(-10, 10)], swarms=3, rng=0).x.round(1).ravel()
    array([2.7, 2.7, 2.7])
    """
    for name, count in (("particles", particles), ("swarms", swarms), ("stall", stall)):
        if count is not None:
            require_count(name, count)
    if steps < 0 or not (0 <= pool <= 1 and 0 < speed <= 1):
        raise ValueError("need steps ≥ 0, a pool from 0 to 1, and a speed above 0 and at most 1")
    require_choice("walls", walls, WALLS)
    require_choice("draws", draws, ("coordinate", "particle"))
    require_choice("replace", replace, ("parents", "worst"))

    low, width = _box(bounds, swarms)
    generator = np.random.default_rng(rng)
    progress = np.arange(1, steps + 1) / max(steps, 1)
    omega = _by_step("inertia", inertia, progress, falling_inertia)
    pc = _by_step("crossover", crossover, progress, falling_crossover, most=1)
    own, social = _by_step("c1", c1, progress), _by_step("c2", c2, progress)
    pairs = round(pool * particles) // 2
    outer = slice(None) if swarms else 0  # a lone swarm has no axis of swarms

    def in_box(x: Array) -> Array:
        return (low + width * x).transpose(1, 2, 0)[outer]

    # The swarm lives in the unit box, dims first: NumPy is slow along a short last axis.
    shape = (len(low), swarms or 1, particles)
    x = generator.random(shape)  # Eq. 16
    v = generator.uniform(-speed, speed, shape)
    memory, trail = _Memory(x, steps, stall), []
    for step in range(steps + 1):
        positions = in_box(x)
        fun = _evaluate(cost, positions).reshape(shape[1:])
        memory.update(x, fun, step)
        if history:
            trail.append((positions, in_box(memory.g)[..., 0, :], memory.g_fun[outer]))
        if step >= memory.last_step.max():
            break
        if step and pairs:
            parents, places = _select(fun, pairs, replace, generator)
            _breed(x, v, parents, places, pc[step - 1], generator)
        r1, r2 = generator.random((2, *(shape if draws == "coordinate" else shape[1:])))
        v = velocity(v, x, memory.p, memory.g, omega[step], own[step] * r1, social[step] * r2)
        v = v.clip(-speed, speed)
        x = WALLS[walls](x + v)

    if not np.all(memory.g_fun < np.inf):
        raise ValueError("no finite cost was found anywhere within the bounds")
    taken = memory.last_step[outer]
    path = History(*map(np.array, zip(*trail, strict=True))) if history else None
    best_x = in_box(memory.g)[..., 0, :]
    return Best(best_x, memory.g_fun[outer], taken, particles * (taken + 1), path)


class _Memory:
    """Eq. 17: each particle's best position `p`, each swarm's `g`, and when each swarm stops."""

    def __init__(self, x: Array, steps: int, stall: int | None) -> None:
        _, swarms, particles = x.shape
        self.p, self.p_fun = x.copy(), np.full((swarms, particles), np.inf)
        self.g, self.g_fun = x[..., :1], np.full(swarms, np.inf)
        self.steps, self.stall = steps, stall or steps
        self.last_step = np.full(swarms, min(steps, self.stall))
        self._swarms = np.arange(swarms)

    def update(self, x: Array, fun: Array, step: int) -> None:
        better = (fun < self.p_fun) & (step <= self.last_step)[:, None]
        self.p = np.where(better, x, self.p)
        self.p_fun = np.where(better, fun, self.p_fun)
        leader = self.p_fun.argmin(axis=1)
        g_fun = self.p_fun[self._swarms, leader]
        self.last_step[g_fun < self.g_fun] = min(step + self.stall, self.steps)
        self.g = self.p[:, self._swarms, leader, None]
        self.g_fun = g_fun


def _by_step(
    name: str,
    schedule: Schedule,
    progress: Array,
    curve: Callable[[Array, float, float], Array] = lambda t, a, b: a + (b - a) * t,
    most: float = np.inf,
) -> Array:
    """A setting's value at each step. `curve` leads from the first of a pair to the last."""
    given = np.array([*map(schedule, progress)] if callable(schedule) else schedule, dtype=float)
    if given.shape not in ([progress.shape] if callable(schedule) else [(), (2,)]):
        raise ValueError(f"{name} must be a number, a pair, or a function that gives a number")
    within(given, f"{name} must be finite and from 0 to {most:g}", 0, min(most, FINITE))
    return given if callable(schedule) else curve(progress, *np.resize(given, 2))


def _evaluate(cost: Cost, positions: Array) -> Array:
    fun = np.asarray(cost(positions))
    if fun.shape != positions.shape[:-1]:
        raise ValueError(
            f"cost must map shape {positions.shape} to {positions.shape[:-1]}, "
            f"one value per particle, but returned {fun.shape}"
        )
    return fun


def _box(bounds: ArrayLike, swarms: int | None) -> tuple[Array, Array]:
    """The lower corner and the widths, shaped (dims, swarms or 1, 1)."""
    box = np.array(within(bounds, "bounds must be finite"), ndmin=3)
    if box.ndim != 3 or box.shape[2] != 2 or len(box) not in (1, swarms):
        raise ValueError(
            f"bounds must have shape (dims, 2) or (swarms, dims, 2), not {np.shape(bounds)}"
        )
    low, high = box.T[..., None]
    if not (low < high).all():
        raise ValueError("bounds must have each low below its high")
    return low, high - low


def _select(
    fun: Array, pairs: int, replace: str, generator: np.random.Generator
) -> tuple[Indices, Indices]:
    """The pairs in the pool, and the particles that their children would replace.

    `fun` is (swarms, particles). Both results are (swarms × pairs, 2) indices into its entries.
    """
    swarms, particles = fun.shape
    if replace == "parents":
        parents = places = generator.random(fun.shape).argsort()[:, : 2 * pairs]
    else:
        ranked = fun.argsort()
        parents = generator.permuted(ranked[:, : 2 * pairs], axis=1)
        places = ranked[:, -2 * pairs :]
    first = particles * np.arange(swarms)[:, None]
    return (first + parents).reshape(-1, 2), (first + places).reshape(-1, 2)


def _breed(
    x: Array, v: Array, parents: Indices, places: Indices, pc: float, generator: np.random.Generator
) -> None:
    """Let each pair of `parents` breed with chance `pc`; its children take `places`."""
    breeds = generator.random(len(parents)) < pc
    parents, places = parents[breeds].T, places[breeds].T
    x, v = x.reshape(len(x), -1), v.reshape(len(v), -1)
    x[:, places], v[:, places] = children(x.take(parents, axis=1), v.take(parents, axis=1), pc)
