"""Pareto estimates against the Cramér–Rao bound, and swarms against the exact solver."""

import sys

import numpy as np

import seaclutter as sc
from seaclutter.fitting.pareto_methods import CLOSED_FORMS, METHODS
from seaclutter.pareto.law import cramer_rao

N, RUNS, SWARM_RUNS = 50_000, 1000, 60
SHAPES = (0.1, 0.3, 1, 2.5, 5, 10)
LIMITS = {"mle": 1.1, "histogram": 2.0}

rng = np.random.default_rng(0)
missed = False
landed = {}
print(f"RRMSE over the bound for (a, b) in {RUNS} simulated records, n = {N}, b from 1e-12 to 1e12")
for a in SHAPES:
    errors = {method: [] for method in LIMITS}
    for run in range(RUNS):
        b = 10 ** rng.uniform(-12, 12)
        x = sc.Pareto(a, b).rvs(N, rng)
        for method in LIMITS:
            model = sc.fit_pareto(x, method=method).model
            errors[method].append([model.a / a - 1, model.b / b - 1])
        for method in set(METHODS) - set(CLOSED_FORMS) if run < SWARM_RUNS else ():
            exact = sc.fit_pareto(x, method=method)
            for solver in ("pso", "hpso") if exact.status != "out-of-range" else ():
                model = sc.fit_pareto(x, method=method, solver=solver, rng=run).model
                gaps = np.abs([model.a / exact.model.a - 1, model.b / exact.model.b - 1])
                landed.setdefault((method, solver), []).append((gaps < cramer_rao(a, N)).all())
    ratios = {
        m: np.sqrt(np.mean(np.square(e), axis=0)) / cramer_rao(a, N) for m, e in errors.items()
    }
    print(f"a = {a:<4}", *(f"{m} {r[0]:.2f}, {r[1]:.2f}" for m, r in ratios.items()), sep="   ")
    missed |= any(ratios[method].max() > limit for method, limit in LIMITS.items())

print("Swarms within one standard error of the exact solver")
for (method, solver), hits in sorted(landed.items()):
    print(f"{method:<20}{solver:<6}{sum(hits)} of {len(hits)}")
    missed |= np.mean(hits) < 0.99

shapes = []
for _ in range(200):
    z = sc.Pareto(2.5, 0.3).rvs(N, rng) ** 2
    z[rng.choice(N, N // 50, replace=False)] = 100 * z.mean() * rng.exponential(size=N // 50)
    methods = ("mle", "bipercentile", "truncated")
    shapes.append([sc.fit_pareto(z, kind="intensity", method=m).model.a for m in methods])
medians = np.median(abs(np.divide(shapes, 2.5) - 1), axis=0)
print("Median error in a with 2 % targets at 100 times the mean power")
print(*(f"{m} {error:.1%}" for m, error in zip(methods, medians, strict=True)), sep="   ")
sys.exit(bool(missed or medians[-1] >= 0.05))
