"""How often 95 % intervals cover the truth, on independent and on correlated clutter."""

import sys

import numpy as np

import seaclutter as sc
from seaclutter.pareto.law import cramer_rao

LAW, N, RUNS, PFA = sc.Pareto(2.5, 0.3), 50_000, 1000, 1e-4
TARGETS = {0: (0.93, 0.97), 100: (0.91, 1), 500: (0.85, 1)}


def textbook_errors(model):
    """Standard errors of a and of the quantile, from the Fisher information in (ln a, ln b)."""
    a, level = model.a, model.isf(PFA)
    covariance = np.linalg.inv(N * np.array([[1, a / (a + 1)], [a / (a + 1), a / (a + 2)]]))
    slope = level / 2 * np.array([np.log(PFA) / a / (1 - PFA ** (1 / a)), -1])
    return np.array([a * cramer_rao(a, N)[0], np.sqrt(slope @ covariance @ slope)])


rng = np.random.default_rng(0)
truth = np.array([LAW.a, LAW.isf(PFA)])
missed = False
print(f"{RUNS} simulated records of {N} samples; each pair is for a and for the {PFA:g} quantile")
for time, (least, most) in TARGETS.items():
    rows = []
    for _ in range(RUNS):
        fit = sc.fit_pareto(sc.simulate_clutter(LAW, N, rng, texture_time=time))
        low, high = np.transpose([fit.interval("a"), fit.interval(pfa=PFA)])
        reach = 1.96 * textbook_errors(fit.model)
        off = abs([fit.model.a, fit.model.isf(PFA)] - truth)
        rows.append([(low < truth) & (truth < high), off < reach, (high - low) / (2 * reach)])
    ours, textbook, width = np.mean(rows, axis=0)
    print(
        f"texture time {time:<4} coverage {ours}  textbook {textbook}  width ratio {width.round(2)}"
    )
    missed |= ours.min() < least or ours.max() > most or (time == 0 and width.max() > 1.2)
sys.exit(bool(missed))
