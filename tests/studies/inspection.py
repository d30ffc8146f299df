"""Is a fit that says "ok" right? Simulated laws, lengths, correlations and recordings, crossed.

Targets: on clean records, a correction moves the 1e-4 level by over 0.5 dB in under 2 %. Among the
fits that say "ok" or "rayleigh-limit", 90 % of the 95 % intervals cover the truth in each kind of
case that holds 100 independent samples or more. Of the clean records that hold as many, under 2 %
get an unsound status.
"""

import argparse
import re
import sys
from itertools import product

import numpy as np
import pandas as pd

import seaclutter as sc
from seaclutter.fitting.fit import SOUND

# Each law, with the model that is fitted to it.
LAWS = {
    "Rayleigh": (sc.Pareto.from_tail(0, 1), "pareto"),
    "Pareto 2.5": (sc.Pareto(2.5, 0.3), "pareto"),
    "Pareto 0.8": (sc.Pareto(0.8, 1), "pareto"),
    "K 0.5": (sc.K(0.5), "k"),
    "K 3": (sc.K(3), "k"),
    "inverse Gaussian 1": (sc.InverseGaussian(1), "inverse-gaussian"),
}
RECORDS = {64: 40, 256: 40, 1024: 30, 10_000: 16, 100_000: 4}  # of each length
CORRELATIONS = [
    (None, 0),
    (0.03, 0),
    (0.001, 0),
    (0.03, 30),
    (0.001, 100),
]  # Doppler width, texture time
PFA = 1e-4


def parts(function, c):
    return function(c.real) + 1j * function(c.imag)


def db(x):
    return 20 * np.log10(abs(x))


# Each recording: its kind, its looks, the median amplitude, and what it does to the clutter.
RECORDINGS = {
    "clean I/Q": ("iq", 1, 1, lambda c: c),
    "clean amplitude": ("amplitude", 1, 1, abs),
    "clean dB": ("db", 1, 1, db),
    "I/Q, 1.5 steps": ("iq", 1, 1.5, np.round),
    "I/Q, 20 steps": ("iq", 1, 20, np.round),
    "amplitude, 2 steps": ("amplitude", 1, 2, lambda c: abs(c).round()),
    "amplitude, 20 steps": ("amplitude", 1, 20, lambda c: abs(c).round()),
    "intensity, 4 steps": ("intensity", 1, 2, lambda c: (abs(c) ** 2).round()),
    "steps of 2 dB": ("db", 1, 1, lambda c: 2 * (db(c) / 2).round()),
    "magnitudes of I/Q, 3 steps": ("amplitude", 1, 3, lambda c: abs(c.round())),
    "amplitude, rounded as intensity": ("amplitude", 1, 3, lambda c: (abs(c) ** 2).round() ** 0.5),
    "amplitude, cut, 2 steps": ("amplitude", 1, 2, lambda c: np.floor(abs(c))),
    "amplitude, cut, 20 steps": ("amplitude", 1, 20, lambda c: np.floor(abs(c))),
    "I/Q, cut, 3 steps": ("iq", 1, 3, lambda c: parts(np.trunc, c)),
    "amplitude, rail": ("amplitude", 1, 1, lambda c: abs(c).clip(0, 2.2)),
    "dB, floor and rail": ("db", 1, 1, lambda c: db(c).clip(-10, 7)),
    "I/Q, steps and rails": ("iq", 1, 60, lambda c: parts(lambda p: p.round().clip(-128, 127), c)),
    "I/Q, offset": ("iq", 1, 1, lambda c: c + 0.5),
    "I/Q, steps, offset and imbalance": (
        "iq",
        1,
        20,
        lambda c: (1.1 * c.real + 0.889j * c.imag + 128 + 128j).round(),
    ),
    "2 looks": ("intensity", 2, 1, np.square),
    "8 looks": ("amplitude", 8, 1, abs),
    "4 looks, 10 steps": ("amplitude", 4, 10, np.round),
}


def trials(rng, recordings):
    for (name, (law, model)), (n, runs), (width, lag) in product(
        LAWS.items(), RECORDS.items(), CORRELATIONS
    ):
        # The integrated correlation times of the speckle's intensity and of the texture.
        time = max(1, (1 / (2 * np.sqrt(np.pi) * width) if width else 0) + 2 * lag * (law.tail > 0))
        needed = sorted({looks for _, looks, *_ in recordings.values()})
        laws = {looks: law.unchecked(**vars(law) | {"looks": looks}) for looks in needed}
        seas = {
            looks: sc.simulate_clutter(each, (n, runs), rng, texture_time=lag, doppler_width=width)
            for looks, each in laws.items()
        }
        for recording, (kind, looks, median, record) in recordings.items():
            gain = median / laws[looks].isf(0.5)
            x = record(gain * seas[looks])
            try:
                fit = sc.fit_clutter(x, model, kind=kind)
            except ValueError:  # every record is constant or wholly clipped
                continue
            row = {"recording": recording, "law": name, "n": n, "correlation": f"{width}, {lag}"}
            row |= {"status": fit.status, "enough": n / time >= 100, "moved": np.nan}
            truths = {"tail": law.tail, "level": gain * laws[looks].isf(PFA)}
            for target, (low, high) in zip(
                truths, (fit.interval("tail"), fit.interval(pfa=PFA)), strict=True
            ):
                row[target] = (low <= truths[target]) & (truths[target] <= high)
            if recording.startswith("clean"):
                plain = sc.fit_clutter(x, model, kind=kind, looks=1, faults="none")
                row["moved"] = ~(abs(db(fit.model.isf(PFA) / plain.model.isf(PFA))) <= 0.5) * 1.0
            yield pd.DataFrame(row)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    parser.add_argument(
        "--only", default="", help="run the clean recordings and those matching this"
    )
    args = parser.parse_args()
    chosen = {
        name: each for name, each in RECORDINGS.items() if re.search(f"clean|{args.only}", name)
    }
    table = pd.concat(trials(np.random.default_rng(args.seed), chosen))
    table["sound"] = table["status"].isin(SOUND)
    pd.set_option("display.width", 200, "display.float_format", "{:.1%}".format)
    pd.set_option("display.max_columns", None)
    moved = table.pivot_table("moved", ["recording", "n"], "correlation")
    print(f"{len(table):,} fits. Clean records whose level a correction moved:", moved, sep="\n")

    print(f"Over all clean records: {table['moved'].mean():.1%}")

    clean = table[table["recording"].str.startswith("clean")].assign(unsound=lambda t: ~t["sound"])
    unsound = clean.groupby("enough")["unsound"].mean()
    print("\nClean records with an unsound status:")
    print(clean.pivot_table("unsound", "n", "correlation"))
    print(
        f"{unsound[True]:.1%} with 100 independent samples or more, {unsound[False]:.1%} with fewer"
    )
    frozen = clean["correlation"].str.startswith("0.001") & ~clean["enough"]
    print(f"{clean['unsound'].mean():.1%} of all; {clean['unsound'][~frozen].mean():.1%}", end=" ")
    print("without those of the fewer whose speckle is frozen (a Doppler width of 0.001)")

    few = table[table["sound"] & ~table["enough"]]
    print("\nCoverage of the sound fits with under 100 independent samples")
    print(few.pivot_table(["tail", "level"], "n", "correlation"))
    print(few[["tail", "level"]].mean().to_string())
    short = table[~table["enough"]].assign(misled=lambda t: t["sound"] & ~t["level"])
    print("The share of all those records that are sound and miss the level")
    print(short.pivot_table("misled", "n", "correlation"))

    enough = table[table["enough"]]
    sound = enough[enough["sound"]]
    covered = sound.groupby("recording", sort=False)[["tail", "level"]].mean()
    covered["sound"] = enough.groupby("recording")["sound"].mean()
    print(
        "\nWith 100 independent samples or more: coverage, and the share that is sound",
        covered,
        sep="\n",
    )
    least = covered[["tail", "level"]].min().min()
    for factor in ("law", "n", "correlation"):
        alone = sound.groupby(factor, sort=False)[["tail", "level"]].mean()
        least = min(least, alone.min().min())
        pairs = sound.groupby(["recording", factor])[["tail", "level"]].agg(["mean", "size"])
        shares, sizes = pairs.xs("mean", axis=1, level=1), pairs["tail", "size"]
        low = shares[shares.min(axis=1) < 0.9 - 2 * np.sqrt(0.09 / sizes)].assign(fits=sizes)
        print(
            "",
            alone,
            f"Pairs of recording and {factor} clearly under 90 %:",
            low.dropna() if len(low.dropna()) else "none",
            sep="\n",
        )
    return table, int(table["moved"].mean() >= 0.02 or unsound[True] >= 0.02 or least < 0.9)


if __name__ == "__main__":
    sys.exit(main()[1])
