import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from seaclutter import Pareto, ks_distance, simulate_clutter
from seaclutter.fitting.inspection import one_record
from seaclutter.goodness import goodness_of_fit
from seaclutter.histogram import histogram

LAW = Pareto(2.5, 0.3)
N = 50_000
NOISE = 1.95 / np.sqrt(N)  # a true law's distance stays below this 999 times in 1000


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(4, 20_000), st.floats(0.2, 20), st.floats(0.5, 2), st.integers(0, 99))
def test_ks_of_continuous_amplitudes_is_scipys(n, a, error, seed):
    x, law = Pareto(a, 0.3).rvs(n, rng=seed), Pareto(a * error, 0.3)
    expected = stats.ks_1samp(x, law.cdf, method="asymp").statistic
    assert ks_distance(one_record(x), law) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("n", [1000, 1_500_000])
def test_ks_of_signed_values_is_scipys_to_a_fiftieth_of_its_noise(n):
    x = np.random.default_rng(1).normal(size=n)
    expected = stats.ks_1samp(x, stats.norm.cdf, method="asymp").statistic
    assert ks_distance(one_record(x, "signed"), stats.norm) == pytest.approx(
        expected, abs=0.02 / n**0.5
    )


def test_ks_on_steps_is_the_gap_at_the_cell_edges():
    x = np.random.default_rng(2).normal(size=N).round()
    law, edges = stats.norm(0.1, 1.2), np.arange(-8.5, 9)
    expected = abs((x[:, None] < edges).mean(axis=0) - law.cdf(edges)).max()
    assert ks_distance(one_record(x, "signed"), law) == pytest.approx(expected)


def recorded(fault):
    c = simulate_clutter(LAW, N, rng=3)
    x = abs(c)
    return {
        "amplitude steps": (x.round(), None),
        "intensity steps": ((x**2).round(), "intensity"),
        "decibel steps": (3 * (20 * np.log10(x) / 3).round(), "db"),
        "I/Q steps": ((4 * c).round() / 4, None),
        "I/Q steps off centre": ((4 * c - 0.3 - 0.5j).round() / 4 + (0.3 + 0.5j) / 4, None),
        "a ceiling": (x.clip(max=2), None),
        "two rails": (x.clip(0.5, 2), None),
        "steps and a ceiling": ((2 * x).round().clip(max=5) / 2, None),
        "clipped I and Q": (c.real.clip(-2, 2) + 1j * c.imag.clip(-2, 2), None),
    }[fault]


@pytest.mark.parametrize(
    "fault",
    [
        "amplitude steps",
        "intensity steps",
        "decibel steps",
        "I/Q steps",
        "I/Q steps off centre",
        "a ceiling",
        "two rails",
        "steps and a ceiling",
        "clipped I and Q",
    ],
)
def test_ks_forgives_the_recording_but_not_a_wrong_law(fault):
    record = one_record(*recorded(fault))
    assert ks_distance(record, LAW) < NOISE
    assert ks_distance(record, Pareto(2.5, 0.4)) > 5 * NOISE
    assert ks_distance(record, Pareto(2.5, 0.22)) > 5 * NOISE


def test_ks_on_a_very_coarse_iq_lattice_stays_near_its_stated_floor():
    record = one_record((2 * simulate_clutter(LAW, N, rng=3)).round() / 2)
    assert ks_distance(record, LAW) < 0.01 + NOISE


def test_ks_of_a_missing_law_is_missing():
    record = one_record(LAW.rvs(100, rng=0))
    assert np.isnan(ks_distance(record, Pareto.unchecked(tail=np.nan, power=np.nan)))


def test_goodness_of_fit_allows_for_the_steps_of_a_record_but_not_of_an_array():
    x = LAW.rvs(N, rng=4).round()
    record, bars = one_record(x), histogram(x)
    assert goodness_of_fit(record, LAW, bars).ks == ks_distance(record, LAW) < NOISE
    assert goodness_of_fit(x, LAW, bars).ks > 0.1
