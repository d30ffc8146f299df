"""Do the calibrated detectors hold their rates, and what do they find?

python tests/studies/detection.py [simulated] [stationary] [changed] [targets] [sea] [recordings]
    [methods]

The last two need the recordings, in data/ or $SEACLUTTER_DATA.
"""

import os
import sys
from itertools import product
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

import seaclutter as sc
from seaclutter import simulate_clutter as simulate
from seaclutter.detection.matched import tyler

DATA = Path(os.environ.get("SEACLUTTER_DATA") or "data")
UNLIKE = "unlike-calibration"
CORRELATED = {"texture_time": 200, "doppler": 0.05, "doppler_width": 0.03}


def numbers(values, form=".2f"):
    return " ".join(format(value, form) for value in values)


def rate(found, pfa):
    return f"{found.hits.mean() / pfa:.2f}{'*' if found.reason else ' '}"


def radar():
    def read(name, **options):
        return sc.read(next(DATA.glob(f"radar/{name}*")), **options).samples

    return {
        "hi": read("hi.zip", iq=True),
        "lo": read("lo.zip", iq=True),
        "file 30": read("*clutter_only", repair=True),
        "X-band": read("2021", variable="extracted_T2"),
        **{f"Grimsby {name}": read("1998", variable=name) for name in ("hh", "hv", "vh", "vv")},
    }, read("*with_target", repair=True)


def simulated():
    print("Achieved over design rate at 1e-3 ± its standard error, over 8 records of 1,000,000")
    print("pulses, each calibrated on another whose power differs by up to 120 dB")
    for law, settings in [
        (sc.Rayleigh(), {}),
        (sc.K(0.5), {}),
        (sc.K(1), CORRELATED),
        (sc.NoisyPareto(2, 1, 0.1), CORRELATED),
    ]:
        rates = []
        for seed, gain in enumerate(np.geomspace(1e-6, 1e6, 8)):
            x, clutter = simulate(law, (1_000_000, 2), seed, **settings).T * [[gain], [1]]
            found = sc.cfar(x, clutter, 1e-3), sc.cfar(x, law, 1e-3), sc.detect(x, clutter, 1e-3)
            rates.append([each.hits.mean() / 1e-3 for each in found])
        means, errors = np.mean(rates, axis=0), np.std(rates, axis=0, ddof=1) / np.sqrt(8)
        print(f"{law} {'correlated' if settings else 'independent'}")
        for name, mean, error in zip(("cfar", "cfar, law", "detect"), means, errors, strict=True):
            print(f"  {name:<10} {mean:.2f} ± {error:.2f}", flush=True)
    print("detect at 1e-2 on little clutter: mean ratio over 30 calibrations, by dwells")
    law = sc.NoisyK(1, 1, 0.01)
    x = simulate(law, 200_000, 100, **CORRELATED)
    for dwells in (10, 30, 100, 300, 1000):
        seas = (simulate(law, 64 * dwells, seed, **CORRELATED) for seed in range(30))
        print(f"  {dwells:<5} {np.mean([sc.detect(x, c).hits.mean() for c in seas]) / 1e-2:.2f}")


def stationary():
    print("Stationary seas called unlike their calibration, of 20 for each kind and length")
    seas = [
        (sc.Rayleigh(), {}),
        (sc.Pareto(2, 1), {}),
        (sc.K(0.5), {"texture_time": 3000, "doppler_width": 0.01}),
        (sc.NoisyK(1, 1, 0.001), CORRELATED),
        (sc.NoisyPareto(2, 1, 0.1), CORRELATED),
    ]
    rng, called = np.random.default_rng(0), {}
    for law, settings in seas:
        for searched, known in ((640, 6400), (6400, 3200), (12_800, 64_000)):
            for _ in range(20):
                x, clutter = (simulate(law, n, rng, **settings) for n in (searched, known))
                scans = (simulate(law, (n // 200, 200), rng, **settings) for n in (searched, known))
                found = {
                    "cfar along time": sc.cfar(x, clutter),
                    "cfar along range": sc.cfar(*scans),
                    "cfar, law": None if settings else sc.cfar(x, law, method="os"),
                    "detect": sc.detect(x, clutter),
                }
                for name, each in found.items():
                    if each:
                        called.setdefault(name, []).append(each.status)
            print(law, searched, known, [each[-20:].count(UNLIKE) for each in called.values()])
    for name, each in called.items():
        short = each.count("short-calibration")
        print(f"{name:<17} {each.count(UNLIKE)} unlike and {short} too short, of {len(each)}")


def changed():
    print("Achieved over design rate once the sea has changed; * if the status is not ok")
    law = sc.NoisyK(1, 1, 0.001)
    clutter = simulate(law, 64_000, 0, **CORRELATED)
    for name, values in {
        "doppler": (0.053, 0.055, 0.06, 0.07),
        "doppler_width": (0.02, 0.032, 0.034, 0.037, 0.045),
        "texture_time": (20, 50, 1000),
    }.items():
        for value in values:
            x = simulate(law, 256_000, 1, **CORRELATED | {name: value})
            found = rate(sc.cfar(x, clutter, 1e-3), 1e-3), rate(sc.detect(x, clutter), 1e-2)
            print(f"{name} {value}: cfar {found[0]}, detect {found[1]}")
    narrow = CORRELATED | {"doppler_width": 0.008}
    clutter = simulate(law, 64_000, 0, **narrow)
    for doppler in (0.051, 0.052, 0.053, 0.054):
        x = simulate(law, 512_000, 1, **narrow | {"doppler": doppler})
        found = [rate(sc.detect(x, clutter, pulses=n), 1e-2) for n in (64, 256)]
        print(f"width 0.008, doppler {doppler}: detect at 64 and 256 pulses", *found)
    for a in (40, 30, 20, 15, 10):
        x = sc.Pareto(a, 1).rvs(2_000_000, 1)
        found = rate(sc.cfar(x, sc.Rayleigh()), 1e-4)
        named = sum(sc.cfar(part, sc.Rayleigh()).status != "ok" for part in np.split(x, 20))
        print(f"Pareto, a = {a}, taken for Rayleigh at 1e-4: cfar {found}; {named} of 20 parts *")


def targets():
    print(
        "cfar(c, c)'s multiplier on 600 × 300 cells of K(1), where the law's is 36, with a target"
    )
    print("at a random cell in each of the first rows; 6 records, * if the status is not ok")
    for rows, echo in product((600, 100), ("steady", "fluctuating")):
        for decibels in (15, 18, 20, 25, 30):
            print(f"{rows} {echo:<11} {decibels} dB", end="")
            for rng in map(np.random.default_rng, range(6)):
                c = sc.K(1).rvs((600, 300), rng)
                gains = 1 if echo == "steady" else sc.Rayleigh().rvs(rows, rng)
                c[range(rows), rng.integers(300, size=rows)] += gains * 10 ** (decibels / 20)
                found = sc.cfar(c, c)
                print(f" {found.multiplier:4.0f}{'*' if found.reason else ' '}", end="")
            print(flush=True)
    print("No targets, and a Pareto texture (a = 2.5) that outlasts the 600 rows; 40 pairs:")
    pairs = (
        simulate(sc.Pareto(2.5, 1), (600, 2, 300), seed, texture_time=1000) for seed in range(40)
    )
    found = [sc.cfar(c[:, 0], c[:, 1]) for c in pairs]
    rates = np.array([each.hits.mean() / 1e-4 for each in found])
    print("rates that pass as ok:", numbers(rates[[each.status == "ok" for each in found]]))
    print("rate over design, median and 90th percentile:", numbers(np.quantile(rates, [0.5, 0.9])))


def sea():
    print("Estimate over truth, least and greatest of 10 records of 131,072 pulses")
    for law in (sc.NoisyK(0.5, 1, 1), sc.NoisyK(1, 1, 0.01), sc.NoisyPareto(2.5, 1.5, 0.1)):
        for width, time in ((0.01, 100), (0.03, 30), (0.03, 300), (0.08, 1000)):
            settings = {"doppler": 0.07, "doppler_width": width, "texture_time": time}
            found = sc.characterise(simulate(law, (131_072, 10), 0, **settings))
            print(f"{law} width {width}, time {time}:", end="")
            for name, truth in (settings | {"noise": law.noise}).items():
                ratios = getattr(found, name) / truth
                print(f"  {name} {numbers([ratios.min(), ratios.max()])}", end="")
            print(flush=True)
    law = sc.NoisyK(0.5, 1, 1)
    records = (simulate(law, 131_072, seed, **CORRELATED) for seed in range(10))
    print("K with noise, ν = 0.5 at 0 dB:", end=" ")
    print(numbers(sc.fit_clutter(c, "k-noise").model.shape for c in records))


def recordings():
    print("Alarms/due on the second half, calibrated on the first: cfar at 1e-3, then detect at")
    print("1e-2 with 64 and 256 pulses; after the bar, with the halves exchanged; * if not ok")
    records, target = radar()
    for name, c in records.items():
        print(f"{name:<11}", end="")
        for clutter, x in (np.split(c, 2), np.split(c, 2)[::-1]):
            trials = [(sc.cfar(x, clutter, 1e-3), 1e-3)]
            trials += [(sc.detect(x, clutter, pulses=n), 1e-2) for n in (64, 256)]
            for found, pfa in trials:
                due = found.hits.size * pfa
                print(f" {found.hits.sum():>3}/{due:<4.3g} {rate(found, pfa)}", end="")
            print("|", end="")
        print()
    first = np.split(records["file 30"], 2)[0]
    shares = [sc.detect(target, first, pulses=n).hits.mean() for n in (64, 256, 1024)]
    print(f"File 30's target is found in {numbers(shares, '.1%')} of dwells of 64, 256, 1,024")


def rivals(clutter, pulses):
    """Detectors from dwells to hits at 1e-2, on Tyler's covariance of whole dwells."""
    train = sliding_window_view(clutter, pulses)[::16]
    inverse = np.linalg.inv(tyler(train, 1e-4))
    bank = np.fft.fft(np.eye(pulses), 2 * pulses)
    gains = np.vecdot(bank.conj(), inverse @ bank.conj(), axis=0).real

    def statistic(x, added=0.0):
        y = x @ inverse.T
        return abs(y @ bank) ** 2 / gains / (np.vecdot(x, y).real[:, None] + added)

    def detector(function):
        level = np.quantile(function(train).max(axis=1), 0.99)
        return lambda x: function(x).max(axis=1) > level

    levels = np.quantile(statistic(train), 0.99, axis=0)
    levels = ndimage.uniform_filter1d(levels, pulses // 16 + 1, mode="wrap")
    # Under an inverse-gamma texture, the likelihood ratio adds the scale 1/b to the denominator.
    scale = min(1 / sc.fit_pareto(clutter).model.b, 1e6 * clutter.var())
    return {
        "normalised matched filter": detector(statistic),
        "with a level for each bin": detector(lambda x: statistic(x) / levels),
        "Pareto likelihood ratio": detector(lambda x: statistic(x, scale)),
        "detect": lambda x: sc.detect(x.ravel(), clutter, pulses=pulses).hits,
    }


def methods():
    print("Simulated targets at -25 to 5 dB, added to the second halves of the seven long records:")
    print("the share found at any Doppler and within 0.1 of zero, and the worst rate over design")
    records = [c for c in radar()[0].values() if len(c) > 50_000]
    for pulses in (64, 256):
        rng, scores = np.random.default_rng(0), {}
        for clutter, later in (np.split(c, 2) for c in records):
            dwells = sliding_window_view(later, pulses)[::pulses]
            scenes = []
            for span in (0.5, 0.1):  # half the targets are steady, and half waver
                echoes = [
                    simulate(sc.Rayleigh(), (pulses, 200), rng, doppler_width=width).T
                    for width in (3e-4, 2e-3)
                ]
                turns = np.exp(2j * np.pi * rng.uniform(-span, span, (400, 1)) * np.arange(pulses))
                gains = clutter.std() * 10 ** rng.uniform(-1.25, 0.25, (400, 1))
                scenes.append(rng.choice(dwells, 400) + gains * turns * np.vstack(echoes))
            for name, hits in rivals(clutter, pulses).items():
                scores.setdefault(name, []).append([hits(x).mean() for x in (*scenes, dwells)])
        for name, rows in scores.items():
            found, worst = np.mean(rows, axis=0)[:2], np.max(rows, axis=0)[2] / 1e-2
            print(f"{pulses:<4} {name:<26} {numbers(found, '.0%')} {worst:.1f}", flush=True)


PARTS = {
    part.__name__: part
    for part in (simulated, stationary, changed, targets, sea, recordings, methods)
}
for name in sys.argv[1:] or list(PARTS)[: None if (DATA / "radar").exists() else 5]:
    PARTS[name]()
