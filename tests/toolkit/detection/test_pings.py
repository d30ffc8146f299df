import subprocess
import sys
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import seaclutter as sc

RATE, R = 48_000, np.random.default_rng


def pinging(starts, carrier, n=200_000):
    """10 ms tones, each with 0.7 s of reverberation, in noise and drift."""
    x, t = R(0).normal(0, 1e-3, n) + 0.3 * np.sin(np.arange(n) / 9000), np.arange(35_000)
    for start in starts:
        speckle = sc.simulate_clutter(sc.Rayleigh(), len(t), start, doppler_width=0.002)
        wave = np.where(t < 480, 1, 0.2 * speckle * np.exp(-t / 5000))
        x[start : start + len(t)] += (wave * np.exp(2j * np.pi * carrier / RATE * t)).real
    return x


@settings(max_examples=15)
@given(st.integers(0, 40_000), st.integers(2000, 21_000), st.sampled_from([1e-30, 1, 1e30]))
def test_pings_are_found_with_their_band_and_without_their_blast(first, carrier, unit):
    starts = first + np.array([0, 50_000, 115_000])
    pings = sc.find_pings(unit * pinging(starts, carrier), RATE)
    np.testing.assert_allclose(pings.starts, starts, atol=48)
    assert carrier - 800 < pings.band[0] < carrier < pings.band[1] < carrier + 800
    assert np.all(pings.spans[:, 0] >= starts + 480)
    for tail, flat in zip(pings.tails, pings.flattened, strict=True):
        assert 15_000 < len(tail) < 50_000 and abs(tail.mean()) < 1e-3 * unit
        assert np.median(flat[:5000]) == pytest.approx(np.median(flat[-5000:]), rel=0.3)


def test_wide_sweeps_are_found_with_no_quiet_between_them():
    pulse = sc.Pulse.lfm(2e-3, (60e3, 100e3), rate=250e3)
    one = sc.simulate_reverberation(pulse, (0.01, 0.12), rng=0).waveform
    pings = sc.find_pings(np.tile(one, 3), 250e3)
    np.testing.assert_allclose(pings.starts, np.arange(3) * len(one), atol=48)
    np.testing.assert_allclose(pings.band, (60e3, 100e3), rtol=0.05)


def test_other_sounds_are_not_pings():
    noise, t = R(1).normal(size=100_000), np.arange(100_000)
    narrow = sc.simulate_clutter(sc.Rayleigh(), 100_000, 0, doppler=0.16, doppler_width=0.002).real
    for x in (
        noise,
        noise + 100 * np.sin(t),
        noise + 1000 * narrow,
        R(0).normal(size=300 * RATE),
        noise + 1000 * narrow * np.exp(-t / 5000),
        noise * np.where(abs(t - 50_000) < 5000, 100, 1),
        R(2).standard_cauchy(100_000),
        np.r_[np.zeros(100_000), noise],
        np.zeros(100_000),
        np.ones(100_000, np.int16),
        noise[:10],
        noise[:0],
    ):
        pings = sc.find_pings(x, RATE)
        assert len(pings) == 0 and pings.tails == pings.flattened == []


def test_a_long_record_takes_little_memory_and_no_slow_import():
    x = np.tile((20_000 * pinging([9000], 12_000)).astype(np.int16), 50)
    tracemalloc.start()
    count, (_, peak) = len(sc.find_pings(x, RATE)), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 50 and peak < 3 * len(x)
    code = "import seaclutter as s, sys; s.find_pings; sys.exit('scipy.signal' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "count", "carrier"),
    [("OC02_02", 4, 12_000), ("CI04", 6, 12_000), ("OC02_03", 2, 2850), ("GR01", 0, None)],
)
def test_the_recordings_pings(recordings, name, count, carrier):
    sound = sc.read(next(recordings.glob(f"sonar/*{name}*")))
    pings = sc.find_pings(sound.samples, sound.rate)
    assert len(pings) == count
    assert not count or pings.band[0] < carrier < pings.band[1]
    for one, following in pairwise(pings.flattened if name.startswith("OC") else []):
        assert 0.005 < np.mean(following > sc.threshold(one, 1e-2).value) < 0.02


def test_bad_input_names_its_cause():
    for x, cause in ((np.ones((9, 2)), "one channel"), (np.full(20_000, np.nan), "NaN")):
        with pytest.raises(ValueError, match=cause):
            sc.find_pings(x, RATE)
