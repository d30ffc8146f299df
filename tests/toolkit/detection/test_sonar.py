import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from seaclutter.detection.sonar import envelope, matched_filter, remove_decay

R = np.random.default_rng


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(1, 40), st.integers(0, 200), st.booleans())
def test_matched_filter_is_a_correlation_in_each_channel(length, extra, baseband):
    rng = R(length)
    x, replica = rng.normal(size=(length + extra, 2)), rng.normal(size=length)
    if baseband:
        x, replica = x + 1j * x[::-1], replica * np.exp(1j * np.arange(length))
    expected = np.correlate(x[:, 1], replica) / np.sum(np.abs(replica) ** 2)
    np.testing.assert_allclose(matched_filter(x, replica)[:, 1], expected, atol=1e-9)


def test_envelope_recovers_a_modulation_from_integers_with_an_offset():
    time = np.arange(4000)
    modulation = 10_000 * (1 + 0.5 * np.cos(2 * np.pi * time / 500))
    counts = np.round(modulation * np.cos(2 * np.pi * time / 8) + 9000).astype(np.int16)
    np.testing.assert_allclose(envelope(counts)[400:-400], modulation[400:-400], rtol=3e-3)


@pytest.mark.parametrize("baseband", [False, True])
def test_a_band_keeps_drift_and_other_tones_out_of_the_envelope(baseband):
    t = np.arange(20_000) / 48_000
    modulation = 1 + 0.5 * np.cos(2 * np.pi * 30 * t)
    x = modulation * np.exp(2j * np.pi * 12_000 * t) + 20 * np.exp(2j * np.pi * 9000 * t)
    x = (x if baseband else x.real) + 1000 * np.exp(-10 * t)
    both = envelope(np.c_[x, 2 * x], band=(11_500, 12_500), rate=48_000)
    np.testing.assert_allclose(both[600:-600], np.outer(modulation, [1, 2])[600:-600], rtol=0.02)


def test_the_chain_makes_decaying_noise_rayleigh_and_keeps_an_echo():
    n, pulse = 60_000, np.sin(0.6 * np.arange(200) + 0.003 * np.arange(200) ** 2)
    decay = (1 + np.arange(n) / 3000) ** -2.0
    x = R(0).normal(size=n) * decay
    x[40_000:40_200] += 2 * decay[40_000] * pulse
    raw = envelope(matched_filter(x, pulse))
    flat = remove_decay(raw, 3000)

    rayleigh = stats.rayleigh(scale=1 / np.sqrt(2 * np.log(2)))
    assert stats.kstest(flat[::20], rayleigh.cdf).pvalue > 0.01
    assert stats.kstest((raw / np.median(raw))[::20], rayleigh.cdf).pvalue < 1e-9
    assert abs(flat.argmax() - 40_000) <= 2
    assert abs(raw.argmax() - 40_000) > 30_000


@pytest.mark.parametrize(("spreading", "absorption"), [(0, 6), (1, 0), (1.5, 2)])
def test_the_smooth_curve_follows_spreading_and_absorption(spreading, absorption):
    time = np.linspace(0.05, 1, 20_000)
    flat = remove_decay(time**-spreading * np.exp(-absorption * time))
    assert abs(20 * np.log10(flat)).max() < 1


@pytest.mark.parametrize("window", [51, None])
def test_decay_is_removed_per_channel_in_any_units(window):
    x = R(1).normal(size=500) * np.exp(-np.arange(500) / 100)
    both = remove_decay(np.c_[x, 1e-12 * x], window)
    np.testing.assert_allclose(both, np.c_[remove_decay(x, window), remove_decay(x, window)])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: matched_filter(np.ones(5), np.ones(6)), "no longer"),
        (lambda: matched_filter(np.ones(5), np.zeros(2)), "non-zero"),
        (lambda: envelope([1.0, np.nan]), "NaN"),
        (lambda: envelope(np.ones(9), band=(100, 200)), "give the rate"),
        (lambda: envelope([]), "array of numbers"),
        (lambda: remove_decay(np.ones(10), 10), "window"),
        (lambda: remove_decay(np.r_[np.ones(50), np.zeros(50)], 10), "silence"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
