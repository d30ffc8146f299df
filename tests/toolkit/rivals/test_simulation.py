import numpy as np
import pytest
from scipy import special, stats

from seaclutter import Pareto, simulate_clutter
from seaclutter.rivals.classic import Rayleigh, Weibull
from seaclutter.rivals.inverse_gaussian import InverseGaussian
from seaclutter.rivals.k import K
from seaclutter.rivals.mixed import NoisyK, NoisyPareto, RayleighMixture


def correlation(c, lag):
    return np.mean(c[lag:] * c[:-lag].conj()) / np.mean(abs(c) ** 2)


@pytest.mark.parametrize(
    "law",
    [
        Pareto(2.5, 0.3),
        Rayleigh(2),
        K(0.5, 2),
        InverseGaussian(0.5, 2),
        NoisyPareto(2.5, 0.3, 2),
        NoisyK(0.5, 2, 1),
        RayleighMixture([0.2, 0.8], [9, 1]),
    ],
    ids=lambda law: law.name,
)
def test_every_pulse_follows_the_law_whatever_the_correlation(law):
    slow = simulate_clutter(law, (4, 3000), 0, texture_time=50, doppler=0.1, doppler_width=0.02)
    for c in (simulate_clutter(law, 3000, 0), slow[0], slow[-1]):
        assert stats.kstest(abs(c), law.cdf).pvalue > 1e-3
        assert stats.kstest(np.angle(c), stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 1e-3


def test_the_textures_lags_are_where_its_driver_falls_to_one_over_e():
    class LogNormalTexture:
        def texture_isf(self, q):
            return np.exp(-special.ndtri(q))

    textured, speckle = (
        simulate_clutter(law, (2000, 200), 1, texture_time=10, texture_cells=3)
        for law in (LogNormalTexture(), Rayleigh())
    )
    driver = 2 * np.log(abs(textured / speckle))
    error = np.sqrt(10 * 3 / driver.size)
    assert correlation(driver, 10) == pytest.approx(1 / np.e, abs=4 * error)
    assert correlation(driver.T, 3) == pytest.approx(1 / np.e, abs=4 * error)


@pytest.mark.parametrize(
    "law", [K(0.3), K(0.01), Pareto(0.5, 1), RayleighMixture([0.2, 0.8], [9, 1])], ids=repr
)
def test_a_long_records_texture_is_the_laws_own_quantile(law):
    texture = abs(simulate_clutter(law, 25_000, 6) / simulate_clutter(Rayleigh(), 25_000, 6)) ** 2
    driver = np.random.default_rng(6).standard_normal(25_000)
    expected = law.texture_isf(stats.norm.sf(driver))
    np.testing.assert_allclose(texture, expected, rtol=1e-6, atol=1e-300)


@pytest.mark.parametrize("looks", [4, 2.5])
@pytest.mark.parametrize("options", [{}, {"texture_time": 50, "doppler_width": 0.02}])
def test_several_looks_give_the_laws_real_amplitude(looks, options):
    x = simulate_clutter(NoisyK(4, 2, 0.5, looks), (2, 4000), 7, **options)
    assert x.dtype == float
    assert stats.kstest(x[1], NoisyK(4, 2, 0.5, looks).cdf).pvalue > 1e-3
    assert stats.kstest(x[1], NoisyK(4, 2, 0.5, looks + 2).cdf).pvalue < 1e-3


def test_the_intensity_of_several_looks_is_as_correlated_as_that_of_one():
    z = simulate_clutter(Rayleigh(1, [3, 2.5] * 100), (200, 200), 8, doppler_width=0.03) ** 2
    expected = np.exp(-4 * (np.pi * 0.03 * 4) ** 2)
    assert correlation(z - 1, 4) == pytest.approx(expected, abs=0.03)


def test_speckle_has_its_doppler_spectrum_and_unrelated_ends():
    c = simulate_clutter(Rayleigh(), (100, 4000), 2, doppler=-0.1, doppler_width=0.03)
    for lag in (1, 4, 9):
        expected = np.exp(-2 * (np.pi * 0.03 * lag) ** 2 - 0.2j * np.pi * lag)
        assert correlation(c, lag) == pytest.approx(expected, abs=0.02)
    assert abs(correlation(c, 99)) < 4 / np.sqrt(4000)


def test_samples_are_independent_by_default_and_noise_stays_white():
    c = simulate_clutter(K(3), 50_000, 3)
    assert abs(correlation(c, 1)) < 0.02
    assert abs(np.corrcoef(abs(c[1:]), abs(c[:-1]))[0, 1]) < 0.02
    noisy = simulate_clutter(NoisyPareto(1e9, 1e-9, noise=3), (500, 400), 4, doppler_width=0.01)
    assert correlation(noisy, 1) == pytest.approx(1 / 4, abs=0.02)


def test_each_cell_may_have_its_own_law():
    c = simulate_clutter(Rayleigh([1, 100]), (10_000, 2), 5)
    np.testing.assert_allclose(np.mean(abs(c) ** 2, axis=0), [1, 100], rtol=0.04)


@pytest.mark.parametrize(
    ("law", "size", "options", "cause"),
    [
        (Weibull(1.0), 10, {}, "not a compound law"),
        (K(1), 0, {}, "size"),
        (K([[1], [2]]), 10, {}, "shape of the law's parameters"),
        (K(1), 10, {"texture_time": -1}, "zero or positive"),
        (K(1), 10, {"texture_cells": 2}, "range cells"),
        (K(1), 10, {"doppler": 0.1}, "doppler_width too"),
        (K(1), 10, {"doppler": 60, "doppler_width": 20}, "cycles per pulse"),
    ],
)
def test_bad_input_names_its_cause(law, size, options, cause):
    with pytest.raises(ValueError, match=cause):
        simulate_clutter(law, size, 0, **options)
