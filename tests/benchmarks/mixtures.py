"""Gaussian mixtures, against scikit-learn and, if Rscript has it, mclust."""

import shutil
import subprocess
import time
import warnings
from functools import cache, partial
from tempfile import NamedTemporaryFile

import numpy as np
from inputs import TABLE_1, TABLE_5, recordings, waveforms
from sklearn.mixture import GaussianMixture
from timing import Row, Timed, lead, timed

import seaclutter as sc
from seaclutter.mixture.search import best_mixture

# EM needs a sixth as many steps for this pair as for Table 1's, whose widths are closer.
WIDE_PAIR = sc.Mixture([0.7, 0.3], [0, 0], [1, 3])
FOUR = sc.Mixture([0.4, 0.3, 0.2, 0.1], [0, 0, 1, -2], [1, 2, 0.5, 4])

# Each tolerance in turn until the goal is met; only that last run is timed.
MCLUST = """
suppressMessages(library(mclust)); a <- commandArgs(TRUE); set.seed(0)
x <- readBin(a[1], "double", 1e7); G <- eval(parse(text = a[2]))
for (tol in 10^-(5:12)) {
  took <- system.time(m <- Mclust(x, G, "V", control = emControl(tol = tol), verbose = FALSE))[[3]]
  loglik <- if (is.null(m)) -1e300 else m$loglik
  cat(took, format(loglik, digits = 15), "\n"); flush(stdout())
  if (loglik >= as.numeric(a[3]) || took > as.numeric(a[4]) / 2) break
}
"""


@cache
def has_mclust():
    command = ["Rscript", "-e", "library(mclust)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def by_mclust(x, orders, goal, limit):
    with NamedTemporaryFile() as file, NamedTemporaryFile("w") as script:
        x.tofile(file.name)
        print(MCLUST, file=script, flush=True)
        command = ["Rscript", script.name, file.name, *map(str, (orders, goal, limit))]
        try:
            output = subprocess.check_output(command, timeout=2 * limit)
        except subprocess.TimeoutExpired as stopped:
            output = stopped.output
    seconds, loglik = map(float, output.split()[-2:])
    return Timed(max(seconds, 1e-3), loglik, loglik < goal)


def by_sklearn(x, k, goal, limit):
    """EM from scikit-learn's own start, timed up to the very step that reaches `goal`."""
    model = GaussianMixture(
        k,
        tol=0,
        max_iter=25,
        reg_covar=1e-12 * x.var(),
        warm_start=True,
        random_state=0,
        covariance_type="spherical",
    )
    spent, before = 0.0, -np.inf
    while True:
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            logliks = len(x) * np.array(model.fit(x[:, None]).lower_bounds_)
        took = time.perf_counter() - start
        if logliks[-1] >= goal:
            step = np.argmax(logliks >= goal)
            return Timed(spent + took * (step + 1) / len(logliks), logliks[step])
        spent += took
        if spent > limit or logliks[-1] < before + 1e-7:
            return Timed(spent, logliks[-1], unfinished=True)
        before = logliks[-1]


def sklearn_orders(x):
    fits = [GaussianMixture(k, random_state=0).fit(x[:, None]) for k in range(1, 9)]
    return len(x) * min(fits, key=lambda fit: fit.bic(x[:, None])).score(x[:, None])


def mixture_rows(rng):
    cases = [
        (name, law.k, law.rvs(n, rng), target)
        for n, target in ((1000, None), (65_000, 200), (1_000_000, 1000))
        for name, law in (("Table 1", TABLE_1), ("Table 5", TABLE_5))
    ]
    for name, law in (("widths 1 and 3", WIDE_PAIR), ("four overlapping", FOUR)):
        cases.append((name, law.k, law.rvs(65_000, rng), 200))
    cases += [(name, k, x, 200) for name, x in waveforms(65_000, rng).items() for k in (2, 5)]
    cases += [(name, 5, x, None) for name, x in recordings("fm-tail", "pinger").items()]
    for name, k, x, target in cases:
        x = x.astype(float)
        ours = timed(partial(sc.fit_mixture, x, k))
        loglik = ours.result.model.logpdf(x).sum()
        task = (x, k, loglik - 0.5, 20 + len(x) / 10_000)
        peers = {"scikit-learn": by_sklearn(*task)}
        if has_mclust():
            peers["mclust"] = by_mclust(*task)
        # The faster of those that arrived; if none did, the one that kept going longest.
        rank = {
            n: (p.unfinished, -p.seconds if p.unfinished else p.seconds) for n, p in peers.items()
        }
        best = min(rank, key=rank.get)
        accuracy = lead(loglik, peers[best].result)
        yield Row(f"Mixture, K = {k}", name, len(x), ours, best, peers[best], accuracy, target)
        plain = timed(partial(best_mixture, x, k))
        accuracy = lead(plain.result.logpdf(x).sum(), loglik)
        yield Row(f"`best_mixture`, K = {k}", name, len(x), plain, "`fit_mixture`", ours, accuracy)
        if name.startswith("Table") and len(x) == 65_000 and best != "scikit-learn":
            peer = peers["scikit-learn"]
            yield Row(
                f"Mixture, K = {k}",
                name,
                len(x),
                ours,
                "scikit-learn",
                peer,
                lead(loglik, peer.result),
                100,
            )


def order_rows(rng):
    cases = {"Table 1": TABLE_1.rvs(65_000, rng), "Table 5": TABLE_5.rvs(65_000, rng)}
    for name, x in (cases | waveforms(65_000, rng) | recordings("fm-tail")).items():
        x = x.astype(float)
        ours = timed(partial(sc.fit_mixture, x, order="bic"))
        peer_name, target = ("mclust", 50) if has_mclust() else ("scikit-learn", 1)
        peer = (
            by_mclust(x, "1:8", -1e301, 300) if has_mclust() else timed(partial(sklearn_orders, x))
        )
        accuracy = lead(ours.result.model.logpdf(x).sum(), peer.result)
        yield Row("Orders 1 to 8", name, len(x), ours, peer_name, peer, accuracy, target)
