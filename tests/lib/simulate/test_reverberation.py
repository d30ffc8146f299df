import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

from seaclutter.simulate.reverberation import Pulse, simulate_reverberation, thorp_absorption

LFM = Pulse.lfm(2e-3, (60e3, 100e3), rate=250e3)
CW = Pulse.cw(10e-3, 4e3, rate=25e3)


def at_one_delay(pulse, **options):
    """Envelopes of 1,500 pings at 0.1 s, the fixed amplitude, and sigma of Eq. 3."""
    echo = simulate_reverberation(pulse, (0.1, 0.1001), rng=1, pings=1500, **options)
    return echo.envelope[0], abs(echo.seabed[0, 0]), np.sqrt(echo.diffuse_power[0] / 2)


def test_the_sweep_is_scipys_chirp():
    t = np.arange(500) / 250e3
    np.testing.assert_allclose(LFM.samples.real, signal.chirp(t, 60e3, 2e-3, 100e3), atol=1e-9)


@pytest.mark.parametrize("pulse", [LFM, CW])
@pytest.mark.parametrize("noise", [None, -85])
def test_the_envelope_is_rayleigh_without_a_seabed(pulse, noise):
    envelope, _, sigma = at_one_delay(pulse, seabed=None, noise=noise)
    assert stats.kstest(envelope, stats.rayleigh(scale=sigma).cdf).pvalue > 0.001


@pytest.mark.parametrize("pulse", [LFM, CW])
def test_a_fixed_seabed_makes_it_rice_and_not_rayleigh(pulse):
    envelope, fixed, sigma = at_one_delay(pulse, seabed=-25)
    assert stats.kstest(envelope, stats.rice(fixed / sigma, scale=sigma).cdf).pvalue > 0.001
    same_power = stats.rayleigh(scale=np.sqrt(sigma**2 + fixed**2 / 2))
    assert stats.kstest(envelope, same_power.cdf).pvalue < 1e-6


def test_sparse_scatterers_keep_the_power_and_add_spikes():
    envelope, _, sigma = at_one_delay(LFM, seabed=None, volume=None, scatterers=1e-3)
    power = envelope**2 / (2 * sigma**2)
    assert abs(power.mean() - 1) < 4 * stats.sem(power)
    assert np.mean(power**2) > 3  # 2 for Rayleigh


@pytest.mark.parametrize(("part", "thickness"), [("surface", 1), ("volume", 20), ("seabed", 1)])
def test_the_level_follows_the_sonar_equation(part, thickness):
    levels = {"surface": None, "volume": None, "seabed": None, part: -40}
    echo = simulate_reverberation(LFM, (0.1, 0.9), rng=2, absorption=10, **levels)
    r = 750 * (echo.time - 1e-3)
    patch = 2 * np.pi * r * 1.5 * thickness
    level = -40 - 40 * np.log10(r) - 2 * 10 * r / 1000 + 10 * np.log10(patch)
    ratios = (echo.envelope**2 / 10 ** (level / 10)).reshape(40, -1).mean(axis=1)
    assert abs(ratios.mean() - 1) < 4 * stats.sem(ratios) < 0.05


def test_the_echo_keeps_to_the_pulses_band():
    echo = simulate_reverberation(LFM, (0.1, 0.2), rng=3)
    frequency, power = signal.periodogram(echo.waveform, LFM.rate)
    assert power[(frequency > 55e3) & (frequency < 105e3)].sum() > 0.98 * power.sum()


def test_nothing_returns_before_the_round_trip():
    echo = simulate_reverberation(CW, (0, 0.1), rng=4, water_depth=70, sonar_depth=25)
    for part, distance in ((echo.surface, 25), (echo.seabed, 45)):
        arrival = echo.time[np.argmax(abs(part) > 1e-12)]
        assert arrival == pytest.approx(distance / 750, abs=2 / CW.rate)


def test_absorption_matches_tabulated_values():
    assert thorp_absorption(1e3) == pytest.approx(0.07, rel=0.05)
    assert thorp_absorption(100e3) == pytest.approx(34, rel=0.05)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(0, 2), st.floats(1e-3, 0.05), st.none() | st.integers(1, 3), st.integers(0, 9))
def test_a_seed_gives_one_finite_record(start, length, pings, seed):
    one, two = (
        simulate_reverberation(CW, (start, start + length), seed, pings=pings, noise=-120)
        for _ in range(2)
    )
    assert one.waveform.shape == one.time.shape + ((pings,) if pings else ())
    assert np.isfinite(one.waveform).all()
    np.testing.assert_array_equal(one.waveform, two.waveform)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window": (0.2, 0.1)}, "window"),
        ({"window": (0, np.nan)}, "window"),
        ({"window": (0, 1e6)}, "more than"),
        ({"pings": 0}, "pings"),
        ({"sonar_depth": 30}, "not in water"),
        ({"scatterers": 0}, "scatterers"),
        ({"absorption": -1}, "absorption"),
        ({"seabed": np.nan}, "seabed"),
    ],
)
def test_bad_settings_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        simulate_reverberation(CW, **{"window": (0.1, 0.2), **options})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((1e-3, 20e3, 25e3), "half the rate"), ((0, 4e3, 25e3), "must last"), ((1, 1, 0), "rate")],
)
def test_bad_pulses_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Pulse.cw(*arguments)
