import numpy as np
import pytest
from scipy import signal

from seaclutter import Mixture, fit_mixture
from seaclutter.fitting.redundancy import redundancy
from seaclutter.histogram import histogram
from seaclutter.mixture.orders import Order, choose

R = np.random.default_rng


def narrow_band(seed):
    band = signal.butter(4, [3950, 4050], "band", fs=25_000, output="sos")
    return signal.sosfilt(band, R(seed).normal(size=50_000))


def test_rows_hold_the_criteria_of_the_paper():
    x = 7 * Mixture([0.3, 0.5, 0.2], [-4, 0, 3], [1, 0.7, 0.4]).rvs(6000, rng=0)
    fit = fit_mixture(x)
    assert [row.k for row in fit.orders] == list(range(1, 9))
    assert (np.diff([row.loglik for row in fit.orders]) > -1e-6).all()
    assert {"peaks", "bic", "auto"} <= set(fit.orders[2].picked_by)
    peak = abs(x).max()
    for row in fit.orders[:3]:
        law, loglik = row.model, row.model.logpdf(x).sum()
        scaled = Mixture(law.weights, law.means / peak, law.sigmas / peak)
        assert row.aic == pytest.approx(2 * (3 * row.k - 1) - 2 * loglik, abs=0.01)
        assert row.bic == pytest.approx(np.log(6000) * (3 * row.k - 1) - 2 * loglik, abs=0.01)
        assert row.mse == pytest.approx(histogram(x / peak).mse(scaled))
        assert row.loglik == pytest.approx(fit_mixture(x, row.k).loglik)
    for rule in ("aic", "bic", "parsimony"):
        assert fit_mixture(x, order=rule).model.k == choose(fit.orders, rule)


@pytest.mark.parametrize(
    "errors, k_b",
    [
        ({1: 0.0107, 3: 0.0031, 6: 0.0015}, 3),
        ({1: 0.0170, 3: 0.0027, 5: 0.0015}, 3),
        ({3: 0.0189, 4: 0.0013}, 4),
        ({3: 0.0230, 5: 0.0013, 6: 0.0006}, 5),
    ],
)
def test_parsimony_gives_the_k_b_of_table_4(errors, k_b):
    rows = [Order(k, 0, -k, -k, -k, mse, None) for k, mse in errors.items()]
    assert choose(rows, "parsimony") == k_b


def test_narrow_band_noise_fools_bic_but_not_the_default():
    fits = [fit_mixture(narrow_band(seed), max_k=4) for seed in range(30)]
    assert sum(fit.model.k == 1 for fit in fits) >= 27
    assert sum(choose(fit.orders, "bic") > 1 for fit in fits) >= 10


def test_a_real_mixture_is_still_seen_through_correlation():
    assert fit_mixture(narrow_band(0) * np.repeat([1, 4], 25_000), max_k=4).model.k == 2


def test_samples_listed_component_by_component_are_not_taken_for_correlated():
    x = R(1).normal(np.repeat([-9, -4, 0, 5, 11], 1000), 1)
    assert redundancy(x) < 1.1
    assert fit_mixture(x).model.k == 5


def test_redundancy_of_an_autoregression():
    x = signal.lfilter([1], [1, -0.9], R(2).normal(size=400_000))
    assert redundancy(x) == pytest.approx((1 + 0.9**3) / (1 - 0.9**3), rel=0.1)


def test_a_steady_tone_is_not_redundant():
    assert redundancy(np.sin(0.7 * np.arange(50_000))) < 2


def test_spurious_maxima_in_short_records_are_seldom_components():
    orders = [fit_mixture(R(seed).normal(size=200), max_k=2).model.k for seed in range(100)]
    assert orders.count(1) >= 90
