"""Does CFAR hold its design rate at any clutter power, and what does estimating the shape cost?"""

import sys

import numpy as np

from seaclutter import K, LogNormal, Pareto, Rayleigh, Weibull, cfar, detection_curve, fit_pareto
from seaclutter.detection.calibration import cfar_windows, level_laws, multiplier

PULSES, CELLS, PFA = 20_000, 500, 1e-4
rng, missed = np.random.default_rng(0), False

print(f"Shape known: achieved over design rate at {PFA:g}, ± its standard error")
gains = np.repeat([1e-6, 1.0, 1e6], PULSES // 3 + 1)[:PULSES, None]  # -120, 0 and 120 dB
for law in (Rayleigh(), Pareto(1.5, 1), Pareto(4, 1), K(0.5), Weibull(1.4), LogNormal(0.8)):
    x = gains * law.rvs((PULSES, CELLS), rng)
    for method in ("ca", "os"):
        # Neighbouring windows overlap, so the error comes from the scatter between pulses.
        per_pulse = cfar(x, law, PFA, method=method).hits[:, 3:-3].mean(axis=1) / PFA
        print(f"{law!r:<34} {method}", end="")
        for part in np.array_split(per_pulse, 3):
            error = part.std() / np.sqrt(len(part))
            print(f"  {part.mean():.2f} ± {error:.2f}", end="")
            missed |= abs(part.mean() - 1) > 3.5 * error  # 36 tries
        print(flush=True)

print("Shape estimated (Pareto, a = 2.5): mean achieved over design rate, its 10th to 90th")
print("percentile, and the threshold's rise in dB that brings the mean back to the design")
law, rates = Pareto(2.5, 1), np.geomspace(1e-9, 0.1, 81)
for method in ("ca", "os"):
    full = cfar_windows(method, 32, 2, None)[-1:]
    (level,) = level_laws(law, full)
    factors = np.log([multiplier(law, rate, level) for rate in rates])
    for n in (256, 1000, 10_000, 50_000):
        fits = (fit_pareto(law.rvs(n, rng)).model for _ in range(400))
        used = np.log([multiplier(fit, PFA, *level_laws(fit, full)) for fit in fits])
        rises = np.linspace(-1, 10, 1101)[:, None]
        achieved = np.exp(np.interp(-(used + rises * np.log(10) / 10), -factors, np.log(rates)))
        mean, plain = achieved.mean(axis=1) / PFA, achieved[100] / PFA
        low, high = np.quantile(plain, [0.1, 0.9])
        rise = np.interp(-1, -mean, rises[:, 0])
        print(f"{method} n = {n:<6} {plain.mean():.2f} ({low:.2f} to {high:.2f}) {rise:.2f} dB")

print("Signal-to-clutter ratio in dB at which half of all Rayleigh targets are detected")
scr = np.arange(0, 40, 0.1)
for law in (Rayleigh(), Pareto(2.5, 1)):
    for method in ("fixed", "ca", "os"):
        curve = detection_curve(law, scr, PFA, method=method)
        print(f"{law.name:<9} {method:<6} {np.interp(0.5, curve, scr):.1f}")
sys.exit(bool(missed))
