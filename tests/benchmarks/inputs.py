"""What the benchmark runs on: simulated records of several characters, and the recordings."""

import os
from pathlib import Path

import numpy as np

import seaclutter as sc
from seaclutter.compendium.recordings import load_record

SIZES = (1000, 50_000, 1_000_000)
DATA = Path(os.environ.get("SEACLUTTER_DATA") or "data").resolve()

TABLE_1 = sc.Mixture([0.4, 0.6], [0, 0], [1, 2])
TABLE_5 = sc.Mixture(
    [0.255, 0.036, 0.032, 0.372, 0.305],
    [0.420, 0.847, -0.752, 0.060, -0.272],
    [0.196, 0.068, 0.059, 0.115, 0.221],
)


def recordings(*names):
    """The named records, if the recordings are present."""
    present = (DATA / "radar" / "hi.zip").exists()
    return {name: load_record(name, DATA, None).samples for name in names if present}


def with_spikes(x, rng):
    return x * np.where(rng.random(x.shape) < 0.001, 100, 1)


def clutter(law, size, rng):
    """Amplitudes from `law(shape)`: typical first, then the awkward kinds."""
    typical = law(2.5).rvs(size, rng)
    return {
        "typical": typical,
        "heavy-tailed": law(0.5).rvs(size, rng),
        "near-Rayleigh": law(50).rvs(size, rng),
        "quantised": np.round(8 * typical / np.median(typical)),
        "impulsive": with_spikes(typical, rng),
    }


def waveforms(size, rng):
    """Signed samples of the awkward kinds."""
    return {
        "heavy-tailed": rng.standard_t(3, size),
        "near-Gaussian": rng.standard_t(30, size),
        "quantised": np.round(8 * TABLE_1.rvs(size, rng)),
        "impulsive": with_spikes(TABLE_1.rvs(size, rng), rng),
    }
