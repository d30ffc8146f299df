"""Particle swarm optimisers (Yang and Li, 2023, Eqs. 16 to 22), many swarms at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .fitting.law import Array, Rng


@dataclass(frozen=True)
class History:
    """Every step of a search, step 0 being the random start.

    Attributes
    ----------
    positions
        Shape (steps + 1, [swarms,] particles, dims).
    x, fun
        The best point so far and its cost, shapes (steps + 1, [swarms,] dims) and
        (steps + 1, [swarms]). They stay put once a swarm has stopped.
    """

    positions: Array
    x: Array
    fun: Array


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
    fun: Any
    steps: Any
    evaluations: Any
    history: History | None = None


class Settings(TypedDict, total=False):
    """The keywords that `pso` passes on to `hpso`."""

    particles: int
    steps: int
    c1: float
    c2: float
    speed: float
    swarms: int | None
    history: bool
    rng: Rng


def pso(
    cost: Callable[[Array], ArrayLike],
    bounds: ArrayLike,
    *,
    inertia: float | tuple[float, float] = 0.4,
    stall: int | None = None,
    **settings: Unpack[Settings],
) -> Best:
    """Minimise by the plain swarm of Eq. 18: `hpso` with fixed inertia and no crossover.

    The defaults are the paper's: 20 particles, 50 steps, inertia 0.4 and c1 = c2 = 2.

    Examples
    --------
    >>> pso(lambda x: ((x - [1, 2]) ** 2).sum(-1), [(-5, 5), (-5, 5)], rng=0).x.round(2)
    array([1., 2.])
    """
    return hpso(cost, bounds, inertia=inertia, stall=stall, pool=0.0, **settings)


def hpso(
    cost: Callable[[Array], ArrayLike],
    bounds: ArrayLike,
    *,
    particles: int = 20,
    steps: int = 50,
    stall: int | None = 15,
    inertia: float | tuple[float, float] = (0.9, 0.4),
    crossover: float | tuple[float, float] = (0.9, 0.4),
    pool: float = 0.5,
    c1: float = 2.0,
    c2: float = 2.0,
    speed: float = 0.2,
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
        A finite (low, high) per dimension, shape (dims, 2) or (swarms, dims, 2). Particles
        bounce off the walls.
    steps, stall
        The two stopping rules: after `steps` steps, or once the best has not improved for
        `stall` steps (None: never).
    inertia, crossover
        ω and Pc: constant, or (first, last) for the schedules of Eqs. 20 and 22. The paper uses
        Pc both as the chance that a pair breeds and as the mixing weight, and so do we.
    pool
        The share of particles paired off at random after each step.
    c1, c2
        The pulls towards a particle's own best and the swarm's.
    speed
        The longest move in one step, as a share of the box. The paper gives no value.
    swarms
        Run this many independent swarms at once.
    history
        Keep every step.
    rng
        A seed or generator.

    Examples
    --------
    >>> best = hpso(lambda x: (np.log(x[..., 0]) - 1) ** 2, [(-10, 10)], swarms=3, rng=0)
    >>> best.x.round(1).ravel()
    array([2.7, 2.7, 2.7])
    """
    for name, count in (("particles", particles), ("swarms", swarms), ("stall", stall)):
        if count is not None and count < 1:
            raise ValueError(f"{name} must be at least 1, not {count}")
    if steps < 0 or not (0 <= pool <= 1 and 0 < speed <= 1):
        raise ValueError("need steps ≥ 0, a pool from 0 to 1, and a speed above 0 and at most 1")
    low, width = _box(bounds, swarms)
    generator = np.random.default_rng(rng)
    progress = np.arange(1, steps + 1) / max(steps, 1)
    (omega_first, omega_last), (pc_first, pc_last) = np.resize(inertia, 2), np.resize(crossover, 2)
    omega = omega_first - (omega_first - omega_last) * progress**2  # Eq. 20
    pc = (pc_first - pc_last) * (1 - progress) ** 2 + pc_last  # Eq. 22
    pairs = round(pool * particles) // 2

    # The swarm lives in the unit box, dims first: NumPy is slow along a short last axis.
    shape = (len(low), swarms or 1, particles)
    which = slice(None) if swarms else 0
    x = generator.random(shape)
    v = generator.uniform(-speed, speed, shape)
    own_x, own_fun = x.copy(), np.full(shape[1:], np.inf)
    first_particle = np.arange(shape[1]) * particles
    stopped_at, running = np.full(shape[1], steps), np.ones((shape[1], 1), bool)
    record, improved_at = np.full(shape[1], np.inf), np.zeros(shape[1], int)
    pulls = np.empty((2, *shape))
    trail = []

    with np.errstate(all="ignore"):
        for step in range(steps + 1):
            positions = (low + width * x).transpose(1, 2, 0)[which]
            fun = np.asarray(cost(positions))
            if fun.shape != positions.shape[:-1]:
                raise ValueError(
                    f"cost must map shape {positions.shape} to {positions.shape[:-1]}, "
                    f"one value per particle, but returned {fun.shape}"
                )
            better = (fun < own_fun) & running
            np.copyto(own_fun, fun, where=better)
            own_x = np.where(better, x, own_x)
            leader = first_particle + own_fun.argmin(axis=1)
            best_x = own_x.reshape(len(low), -1).take(leader, axis=1)[..., None]
            best_fun = own_fun.take(leader)
            if history:
                trail.append((positions, (low + width * best_x)[..., 0].T[which], best_fun[which]))
            if stall:
                improved_at[best_fun < record] = step
                record = best_fun
                stopped_at[improved_at == step - stall] = step
                running = (stopped_at > step)[:, None]
            if step == steps or (stall and not running.any()):
                break

            if step and pairs:
                _breed(x, v, pairs, pc[step - 1], generator)
            to_own, to_best = generator.random(out=pulls)
            v *= omega[step]  # Eq. 18
            v += c1 * to_own * (own_x - x) + c2 * to_best * (best_x - x)
            np.minimum(np.maximum(v, -speed, out=v), speed, out=v)
            x = 1 - abs(1 - abs(x + v))

    if not (best_fun < np.inf).all():
        raise ValueError("no finite cost was found anywhere within the bounds")
    return Best(
        (low + width * best_x)[..., 0].T[which],
        best_fun[which],
        stopped_at[which],
        particles * (stopped_at[which] + 1),
        History(*map(np.array, zip(*trail, strict=True))) if history else None,
    )


def _box(bounds: ArrayLike, swarms: int | None) -> tuple[Array, Array]:
    """The lower corner and the widths, shaped (dims, swarms or 1, 1)."""
    box = np.array(bounds, dtype=float, ndmin=3)
    if box.ndim != 3 or box.shape[2] != 2 or len(box) not in (1, swarms):
        raise ValueError(
            f"bounds must have shape (dims, 2) or (swarms, dims, 2), not {np.shape(bounds)}"
        )
    low, high = box.T[..., None]
    if not (np.isfinite(box).all() and (low < high).all()):
        raise ValueError("bounds must be finite, with each low below its high")
    return low, high - low


def _breed(x: Array, v: Array, pairs: int, pc: float, generator: np.random.Generator) -> None:
    """Replace random pairs by their children, in place (Eq. 21)."""
    dims, swarms, particles = x.shape
    chosen = generator.random((swarms, particles)).argsort()[:, : 2 * pairs]
    chosen += particles * np.arange(swarms)[:, None]
    parents = chosen.reshape(-1, 2)[generator.random(swarms * pairs) < pc].T
    x, v = x.reshape(dims, -1), v.reshape(dims, -1)
    places, speeds = x.take(parents, axis=1), v.take(parents, axis=1)
    x[:, parents] = pc * places + (1 - pc) * places[:, ::-1]
    joint = speeds.sum(axis=1, keepdims=True)
    stretch = np.sqrt((speeds**2).sum(axis=0) / (joint**2).sum(axis=0))
    # Opposite velocities give no direction, so those children keep their parents'.
    v[:, parents] = np.where(np.isfinite(stretch), joint * stretch, speeds)
