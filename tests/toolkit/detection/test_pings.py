import subprocess
import sys
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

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


def train(rate, band, period, gains, pulse=0.01, decay=None, shape=None, rng=0):
    """Sweeps with reverberation from 15 dB down, and their starts. 0 dB is 40 dB over the noise."""
    rng, (low, high) = R(rng), band
    t = np.arange(round(period * rate)) / rate
    sweep = np.exp(2j * np.pi * (low * t + (high - low) * t**2 / (2 * pulse)))[t < pulse]
    parts = [0 * t[: len(t) // 2 + rng.integers(300)]]
    for gain in gains:
        scatterers = rng.normal(size=len(t)) * np.exp(-t / (decay or period / 6))
        echoes = signal.fftconvolve(scatterers, sweep.real)[: len(t)] * 0.18 / len(sweep) ** 0.5
        if shape:
            echoes *= rng.gamma(shape, 1 / shape, 999)[(t / 0.05).astype(int)] ** 0.5
        echoes[: len(sweep)] += sweep.real
        parts.append(141 * 10 ** (gain / 20) * echoes)
    x = np.concatenate(parts)
    return x + rng.normal(size=len(x)), len(parts[0]) + len(t) * np.arange(len(gains))


TONE = (12_000, 12_000)
TRAINS = {
    "low band": (256_000, (3500, 3500), 0.3, [0] * 3),
    "lower band": (1_000_000, (1000, 1000), 0.3, [0] * 3, 0.05),
    "near half the rate": (8000, (3500, 3500), 1, [0] * 3),
    "wide band": (RATE, (4000, 12_000), 0.5, [0] * 6),
    "nearly the whole band": (25_600, (4000, 12_000), 0.5, [0] * 6),
    "a decade wide": (RATE, (2000, 20_000), 0.6, [0] * 4, 0.1),
    "no reverberation": (RATE, (4000, 12_000), 0.2, [0] * 6, 0.01, 1e-4),
    "fast": (RATE, TONE, 0.1, [0] * 30, 0.002),
    "fast, with no quiet": (RATE, TONE, 0.1, [0] * 30, 0.005, 0.1),
    "fast, at a low rate": (8000, (2000, 2000), 0.1, [0] * 30),
    "faster": (192_000, (38_000, 38_000), 0.01, [0] * 94, 0.001),
    "growing": (RATE, TONE, 0.5, range(0, 24, 4)),
    "fading": (RATE, TONE, 0.5, range(20, -4, -4)),
    "one is louder": (RATE, TONE, 0.5, [0, 0, 12, 0, 0, 0]),
    "one is far louder": (RATE, TONE, 0.5, [0, 30, 0, 0], 0.01, 0.04),
    "weak in a loud one's tail": (RATE, TONE, 0.5, [40, 20, 35, 15], 0.01, 0.1),
    "unequal, with no reverberation": (RATE, TONE, 0.2, [0, 12, 0, 30, 0], 0.01, 1e-4),
}


@pytest.mark.parametrize("name", TRAINS)
def test_any_train_is_counted_and_timed(name):
    rate, (low, high), *_ = TRAINS[name]
    x, starts = train(*TRAINS[name])
    pings = sc.find_pings(x, rate)
    np.testing.assert_allclose(pings.starts / rate, starts / rate, atol=2e-3)
    fringe = (high - low) / 10
    assert 0.6 * low < pings.band[0] < low + fringe and high - fringe < pings.band[1] < 1.4 * high
    assert len(pings.flattened) == len(starts) and not pings.reason


def test_patchy_reverberation_seldom_passes_for_a_ping():
    records = (train(RATE, TONE, 1, [20] * 4, decay=0.3, shape=0.5, rng=i) for i in range(12))
    assert sum(len(sc.find_pings(x, RATE)) != 4 for x, _ in records) <= 1


@pytest.mark.parametrize("echo", [0.1, 0.3])
def test_echoes_and_knocks_are_not_counted(echo):
    x, starts = train(RATE, TONE, 1, [20] * 3, decay=0.1)
    for start in starts:
        x[start + 14_000 :][:480] += echo * x[start:][:480]
        x[start + 42_000 :][:2000] += R(start).normal(0, 100, 2000)
    np.testing.assert_allclose(sc.find_pings(x, RATE).starts, starts, atol=48)


def test_the_caller_may_give_the_band_or_the_starts():
    loud, _ = train(RATE, TONE, 0.5, [10] * 6)
    weak, starts = train(RATE, (3000, 3000), 0.7, [0] * 4, rng=1)
    x = loud[: len(weak)] + weak
    assert len(sc.find_pings(x, RATE)) == 6
    pings = sc.find_pings(x, RATE, band=(2700, 3300))
    np.testing.assert_allclose(pings.starts, starts, atol=48)
    assert pings.band == (2700, 3300)

    faint = weak + R(2).normal(0, 300, len(weak))
    assert not sc.find_pings(faint, RATE)
    given = sc.find_pings(faint, RATE, band=(2700, 3300), starts=starts)
    assert given.starts.tolist() == starts.tolist() and len(given.flattened) == 4


@pytest.mark.parametrize("shape", [2, None])
def test_flattening_keeps_the_texture_and_adds_none(shape):
    x, _ = train(RATE, (11_000, 13_000), 2, [20] * 4, decay=0.3, shape=shape)
    flat = np.concatenate(sc.find_pings(x, RATE).flattened)
    inverse_shape = np.mean(flat**4) / np.mean(flat**2) ** 2 / 2 - 1
    # 120 patches give 1 / 2 a standard error of 0.08, and each tail's curve takes up 4 of its 30.
    assert inverse_shape == (pytest.approx(0.43, abs=0.16) if shape else pytest.approx(0, abs=0.05))


def test_the_decay_gives_a_level_in_the_recordings_units():
    x, _ = train(RATE, (10_000, 14_000), 1, [20], decay=0.2)
    pings = sc.find_pings(x, RATE)
    (curve,), (flat,), (tail,) = pings.decays, pings.flattened, pings.tails
    np.testing.assert_allclose(curve * flat, sc.envelope(tail))
    assert np.log(curve[4800] / curve[28_800]) == pytest.approx(0.5 / 0.2, rel=0.05)
    for half in np.array_split(sc.envelope(tail) > np.quantile(flat, 0.9) * curve, 2):
        assert half.mean() == pytest.approx(0.1, abs=0.025)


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
        assert pings.reason


def test_the_reason_tells_a_weak_sound_from_a_loud_one():
    noise = R(1).normal(size=50_000)
    assert "no frequency ever rises" in sc.find_pings(noise).reason
    assert "20 dB above the background" in sc.find_pings(noise, band=(0.1, 0.2)).reason
    noise[20_000:30_000] *= 100
    assert "covers all frequencies" in sc.find_pings(noise).reason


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
    for starts in [0.5, 1.5], [900, 100], [-1], [20_000]:
        with pytest.raises(ValueError, match="starts must be"):
            sc.find_pings(np.ones(20_000), RATE, starts=starts)
    with pytest.raises(ValueError, match="give the rate"):
        sc.find_pings(np.ones(20_000), band=(100, 200))
