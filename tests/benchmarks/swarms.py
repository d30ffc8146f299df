"""Swarms of 20 particles for 50 steps, with the paper's settings, on a bowl in two dimensions."""

from contextlib import chdir
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import turboswarm
from timing import Row, timed

import seaclutter as sc
from seaclutter.compendium.clutter_searches import READING

BOX = [(-5.0, 5.0)] * 2


def bowl(x):
    return (x**2).sum(axis=-1)


def by_turboswarm(seed):
    # Its built-in bowl never calls back into Python, which is its fastest way.
    settings = {"n_particles": 20, "max_iter": 50, "w": 0.4, "c1": 2, "c2": 2}
    return turboswarm.minimize(
        "sphere", BOX, seed=seed, record_history=False, **settings
    ).best_value


def swarm_rows(rng):
    with TemporaryDirectory() as folder, chdir(folder):  # pyswarms writes a log where it runs
        from pyswarms.single import GlobalBestPSO

        def by_pyswarms():
            swarm = GlobalBestPSO(20, 2, {"c1": 2, "c2": 2, "w": 0.4}, np.transpose(BOX))
            return swarm.optimize(bowl, 50, verbose=False)[0]

        peers = {
            "pyswarms": (timed(by_pyswarms), 3),
            "turboswarm": (timed(partial(by_turboswarm, 0)), None),
        }
    for name, search in (("PSO", sc.pso), ("HPSO", sc.hpso)):
        ours = timed(partial(search, bowl, BOX, stall=None, rng=rng))
        for peer_name, (peer, target) in peers.items():
            accuracy = f"cost {ours.result.fun:.0e}, peer {peer.result:.0e}"
            target = target if name == "PSO" else None  # the peers do no crossover
            yield Row(f"One swarm, {name}", "", None, ours, peer_name, peer, accuracy, target)

    peer = timed(lambda: [by_turboswarm(seed) for seed in range(1000)])
    for name, reading in (("PSO", {}), ("PSO as in the notebooks", READING)):
        ours = timed(partial(sc.pso, bowl, BOX, swarms=1000, rng=rng, **reading))
        costs = np.median(ours.result.fun), np.median(peer.result)
        accuracy = "median cost {:.0e}, peer {:.0e}".format(*costs)
        yield Row(f"1,000 swarms, {name}", "", None, ours, "turboswarm loop", peer, accuracy, 3)
