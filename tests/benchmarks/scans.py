"""What radars record: whole-number I/Q with an offset, in many cells."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from clutter import loglik_lead, lomax
from interfaces import python
from scipy import stats
from timing import Row, lead, timed

import seaclutter as sc

LAW, OFFSET = sc.Pareto(2.5, 0.3 / 20**2), 128 + 128j  # the median amplitude is 20 steps
DATA = "integer I/Q"


def counts(size, rng):
    return (sc.simulate_clutter(LAW, size, rng) + OFFSET).round()


def lomax_loop(c, most=200):
    """scipy is handed the intensities without the offset. It is timed on some cells, and scaled."""
    z = abs(c[:, :most] - OFFSET) ** 2
    loop = timed(lambda: sc.Pareto.stack([lomax(cell) for cell in z.T]))
    return loop._replace(seconds=loop.seconds * c.shape[1] / z.shape[1])


def errors(ours, peer):
    """The RMS error in 1/a of each side, over the cells that both fitted."""
    tails = (tail[: len(peer.tail)] for tail in (ours, peer.tail))
    return "RMS error in 1/a {:.3f} and {:.3f}".format(
        *(np.mean((t - LAW.tail) ** 2) ** 0.5 for t in tails)
    )


def scan_rows(rng):
    c = counts(50_000, rng)
    ours, peer = timed(partial(sc.fit_pareto, c)), timed(partial(lomax, abs(c - OFFSET) ** 2))
    accuracy = loglik_lead(np.maximum(abs(c - OFFSET), 0.25), ours.result.model, peer.result)
    yield Row("Pareto", DATA, c.size, ours, "lomax.fit", peer, accuracy, 60)

    c = counts((2560, 400), rng)
    ours, peer = timed(partial(sc.fit_map, c, 256), 1), lomax_loop(np.hstack(np.split(c, 10)))
    accuracy = errors(ours.result.fit.model.tail, peer.result)
    yield Row("fit_map, 4,000 windows", DATA, c.size, ours, "lomax.fit loop", peer, accuracy, 200)

    peer = lomax_loop(c)
    jobs = {
        "Pareto, 400 cells": (
            lambda: sc.fit_pareto(c).model.tail,
            partial(errors, peer=peer.result),
            100,
        ),
        "Pareto, 400 cells, with intervals": (
            lambda: sc.fit_pareto(c).interval("a"),
            lambda ends: f"{np.mean((ends[0] < LAW.a) & (ends[1] > LAW.a)):.0%} cover",
            40,
        ),
        "K law, 400 cells": (lambda: sc.fit_clutter(c, "k"), lambda _: "", 30),
        "threshold, 400 cells": (lambda: sc.threshold(c), lambda _: "", 20),
    }
    for job, (call, accuracy, target) in jobs.items():
        ours = timed(call, 1)
        yield Row(job, DATA, c.size, ours, "lomax.fit loop", peer, accuracy(ours.result), target)

    c = counts((3000, 1320), rng)
    peer = lomax_loop(c, 100)
    yield Row(
        "threshold, a scan", DATA, c.size, timed(partial(sc.threshold, c)), "lomax.fit loop", peer
    )
    with TemporaryDirectory() as folder:
        np.save(path := Path(folder, "scan.npy"), c)
        for name, *options in (
            ["fit", "--pfa", "1e-4"],
            ["report", "-o", Path(folder, "scan.html")],
        ):
            ours = timed(python("-m", "seaclutter", name, path, *options), 0)
            yield Row(f"seaclutter {name}, a scan", DATA, c.size, ours, "lomax.fit loop", peer)

    z = sc.Pareto(2.5, 0.3, looks=4).rvs(50_000, rng) ** 2
    ours = timed(partial(sc.fit_pareto, z, kind="intensity"))
    peer = timed(partial(stats.betaprime.fit, z, floc=0))
    theirs = np.sum(stats.betaprime.logpdf(z, *peer.result) + np.log(2 * np.sqrt(z)))
    yield Row(
        "Pareto with looks",
        "4 looks",
        z.size,
        ours,
        "betaprime.fit",
        peer,
        lead(ours.result.loglik, theirs),
        2,
    )
