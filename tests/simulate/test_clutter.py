import numpy as np
import pytest
from scipy import special, stats

from seaclutter import Pareto, simulate_clutter
from seaclutter.rivals.classic import Rayleigh, Weibull
from seaclutter.rivals.inverse_gaussian import InverseGaussian
from seaclutter.rivals.k import K
from seaclutter.rivals.mixed import NoisyPareto, RayleighMixture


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
    class Spy:
        def texture_isf(self, q):
            self.driver = special.ndtri(q)
            return np.ones_like(q)

    spy = Spy()
    simulate_clutter(spy, (2000, 200), 1, texture_time=10, texture_cells=3)
    error = np.sqrt(10 * 3 / spy.driver.size)
    assert correlation(spy.driver, 10) == pytest.approx(1 / np.e, abs=4 * error)
    assert correlation(spy.driver.T, 3) == pytest.approx(1 / np.e, abs=4 * error)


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
        (K(1), 10, {"texture_time": -1}, "zero or positive"),
        (K(1), 10, {"texture_cells": 2}, "range cells"),
        (K(1), 10, {"doppler": 0.1}, "doppler_width too"),
        (K(1), 10, {"doppler": 60, "doppler_width": 20}, "cycles per pulse"),
    ],
)
def test_bad_input_names_its_cause(law, size, options, cause):
    with pytest.raises(ValueError, match=cause):
        simulate_clutter(law, size, 0, **options)
