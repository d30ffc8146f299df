import numpy as np
import pytest
from scipy import signal

import seaclutter as sc
from seaclutter.fitting.spectrum import doppler_spectrum, noise_floor

LAW = sc.NoisyPareto(2, 1, noise=0.2)


def test_the_spectrum_is_welchs():
    c = sc.simulate_clutter(LAW, 5000, 0, doppler=0.1, doppler_width=0.05)
    f, density = signal.welch(c, 1, "blackman", 64, detrend=False, return_onesided=False)
    np.testing.assert_allclose(doppler_spectrum(c), np.fft.fftshift([f, density], axes=1))


@pytest.mark.parametrize(("doppler", "width", "time"), [(70, 20, 0.1), (-480, 60, 0.03)])
def test_simulated_settings_are_recovered(doppler, width, time):
    settings = {"doppler": doppler / 1e3, "doppler_width": width / 1e3, "texture_time": time * 1e3}
    sea = sc.characterise(1e-7 * sc.simulate_clutter(LAW, 100_000, 0, **settings), rate=1000)
    assert (sea.doppler, sea.doppler_width, sea.noise * 1e14) == pytest.approx(
        (doppler, width, 0.2), rel=0.1
    )
    assert sea.texture_time == pytest.approx(time, rel=0.3)
    assert sea.settings == pytest.approx(settings, rel=0.3)


def test_nothing_is_found_where_there_is_nothing():
    sea = sc.characterise(sc.simulate_clutter(sc.K(1), (3000, 20), 0))
    assert np.isnan(sea.noise).all() and np.isinf(sea.doppler_width).all()
    assert not sea.texture_time.any()
    for width in (0.15, 0.25):
        assert (
            noise_floor(sc.simulate_clutter(sc.Rayleigh(), 20_000, 0, doppler_width=width)) is None
        )


def test_power_that_a_fast_texture_spreads_is_not_taken_for_noise():
    c = sc.simulate_clutter(sc.K(1), 50_000, 0, doppler_width=0.02)
    assert noise_floor(c) < doppler_spectrum(c)[1].min() / 10


def test_padding_is_left_out_and_a_bad_column_gets_a_status():
    c = sc.simulate_clutter(LAW, (20_000, 3), 0, texture_time=50, doppler_width=0.03)
    c[15_000:, 0], c[:, 1], c[5, 2] = 0, 0, np.nan
    sea, one = sc.characterise(c), sc.characterise(c[:15_000, 0])
    assert sea.status.tolist() == ["ok", "too-short", "not-finite"]
    assert (sea.noise[0], sea.texture_time[0]) == (one.noise, one.texture_time)
    assert noise_floor(c[:, 0]) == pytest.approx(0.2, rel=0.1)
    with pytest.raises(ValueError, match="complex"):
        sc.characterise(abs(c))


N = 65_536
RANDOM = np.random.default_rng(0).random(N)


@pytest.mark.parametrize(
    "blank",
    [
        np.arange(N) % 4 == 0,
        np.arange(N) % 100 < 60,
        np.arange(N) % 100 > 3,
        RANDOM < 0.3,
        np.arange(N) % 4000 < 1000,
    ],
    ids=["every fourth", "bursts", "short bursts", "at random", "long gaps"],
)
def test_time_goes_on_across_blanked_pulses(blank):
    c = sc.simulate_clutter(LAW, N, 0, texture_time=100, doppler=0.05, doppler_width=0.03)
    sea = sc.characterise(np.where(blank, 0, c), rate=1000)
    assert (sea.doppler, sea.doppler_width) == pytest.approx((50, 30), rel=0.1)
    assert sea.texture_time == pytest.approx(0.1, rel=0.3)
    assert np.isnan(sea.noise) or sea.noise == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize(
    "gain", [np.geomspace(1, 1.41, N), np.geomspace(1, 4, N), 1 + 0.2 * (np.arange(N) > 20_000)]
)
def test_drift_is_not_taken_for_texture(gain):
    c = sc.simulate_clutter(sc.NoisyK(5, 1, 0.01), N, 0, texture_time=100, doppler_width=0.03)
    assert sc.characterise(gain * c).texture_time == pytest.approx(100, rel=0.4)
    assert sc.characterise(gain * sc.simulate_clutter(sc.Rayleigh(), N, 0)).texture_time == 0


def test_removing_the_drift_does_not_shorten_a_long_texture():
    c = sc.simulate_clutter(sc.K(1), (16_384, 40), 0, texture_time=256)
    ratios = sc.characterise(c).texture_time / 256
    assert ratios.mean() == pytest.approx(1, abs=3 * ratios.std() / np.sqrt(40))


def test_a_change_too_slow_to_time_is_named():
    noise = sc.simulate_clutter(sc.Rayleigh(), N, 0)
    sea = sc.characterise(noise * (1.5 + np.sin(np.arange(N) / 4000)))
    assert sea.status == "drifting" and np.isnan(sea.texture_time)
