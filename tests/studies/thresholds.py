"""Does `threshold` hold its rate on simulated laws? And on later samples of real seas?"""

import os
import sys

import numpy as np

from seaclutter import Pareto, fit_map, simulate_clutter, threshold
from seaclutter.compendium.recordings import SOURCES, MissingRecordingError, load_record
from seaclutter.rivals.classic import LogNormal, Rayleigh, Weibull
from seaclutter.rivals.inverse_gaussian import InverseGaussian
from seaclutter.rivals.k import K
from seaclutter.rivals.mixed import NoisyPareto, RayleighMixture

# Each law with its texture time in pulses.
CASES = {
    "Rayleigh": (Rayleigh(), 0),
    "Pareto, a = 1.5": (Pareto(1.5, 1), 0),
    "Pareto, a = 3": (Pareto(3, 1), 0),
    "K, shape 1": (K(1), 0),
    "K, shape 2": (K(2), 0),
    "Inverse Gaussian, shape 1": (InverseGaussian(1), 0),
    "Weibull, shape 1.4": (Weibull(1.4), 0),
    "Log-normal, sigma 0.8": (LogNormal(0.8), 0),
    "Pareto in noise, 0 dB": (NoisyPareto(2.5, 1 / 1.5, 1), 0),
    "Rayleigh mixture": (RayleighMixture([0.7, 0.28, 0.02], [1, 4, 30]), 0),
    "Pareto, a = 2.5, slow texture": (Pareto(2.5, 1), 100),
    "K, shape 1, slow texture": (K(1), 100),
}
RECORDS, SIZE, PFA = 400, 50_000, 1e-4

rng = np.random.default_rng(0)
held = []
print(f"True over design rate at {PFA:g}: median (10th to 90th percentile). Then the share of")
print("records within a factor of 2, whose interval covers, and in which outliers were seen")
for name, (law, lag) in CASES.items():
    found = [
        threshold(simulate_clutter(law, SIZE, rng, texture_time=lag) if lag else law.rvs(SIZE, rng))
        for _ in range(RECORDS)
    ]
    rates = law.sf([f.value for f in found]) / PFA
    low, median, high = np.nanquantile(rates, [0.1, 0.5, 0.9])
    ends = np.array([f.interval for f in found]) - law.isf(PFA)
    covered = np.mean(ends.prod(axis=1) < 0)
    near = np.mean((rates > 0.5) & (rates < 2))
    spoilt = np.mean([f.outliers > 0 for f in found])
    print(f"{name:<30} {median:.2f} ({low:.2f} to {high:.2f})", end=" ")
    print(f"{near:.0%} {covered:.0%} {spoilt:.1%}", flush=True)
    held.append(1 / 1.5 <= median <= 1.5 and covered >= 0.9 and (near >= 0.8 or lag > 0))

WINDOWS = (16, 64, 256, 1024, 4096)
print(f"The median error of `fit_map`'s level in decibels, in windows of {WINDOWS}")
for name, (law, lag) in CASES.items():
    if not lag:
        maps = (fit_map(law.rvs((window, RECORDS), rng), pfa=PFA) for window in WINDOWS)
        errors = [20 * np.log10(np.nanmedian(each.threshold) / law.isf(PFA)) for each in maps]
        print(f"{name:<30}", *(f"{error:+5.1f}" for error in errors), flush=True)

print("Set on the first half of each recording: the second half over the design, and `later`")
try:
    for name in (name for name, source in SOURCES.items() if source.file.startswith("radar")):
        x = load_record(name, os.environ.get("SEACLUTTER_DATA", "data"), np.zeros).samples
        first, second = np.array_split(x, 2)
        for pfa in (1e-2, 1e-3):
            one = threshold(first, pfa)
            quarters = [np.mean(abs(part) > one.value) for part in np.array_split(second, 4)]
            inside = sum(one.later[0] <= rate <= one.later[1] for rate in quarters)
            low, high = np.divide(one.later, pfa)
            print(f"{name:<13} {pfa:<6g} {np.mean(quarters) / pfa:.2f}, ", end="")
            print(f"expected {low:.2f} to {high:.2f}; {inside} of 4 stretches inside")
except MissingRecordingError:
    print("skipped: the recordings are absent")
sys.exit(not all(held))
