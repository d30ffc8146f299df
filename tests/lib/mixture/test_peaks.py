import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seaclutter import Mixture
from seaclutter.histogram import Histogram, histogram
from seaclutter.mixture.peaks import find_peaks, histogram_start

R = np.random.default_rng
THREE = Mixture([0.3, 0.5, 0.2], [-8, 0, 8], [1, 1, 1])


def noiseless(law):
    edges = np.linspace(-11, 11, 441)
    return Histogram(edges, 1e9 * np.diff(law.cdf(edges)), 10**9)


def test_the_papers_quantities_match_their_closed_forms():
    peaks = find_peaks(noiseless(THREE))
    heights = THREE.weights / np.sqrt(2 * np.pi)
    np.testing.assert_allclose(peaks.means, THREE.means, atol=0.03)
    np.testing.assert_allclose(peaks.heights, heights, rtol=0.01)
    np.testing.assert_allclose(peaks.minima, [-4, 4], atol=0.2)
    assert peaks.h_min == pytest.approx(heights[2], rel=0.01)
    widths = 2 * np.sqrt(-2 * np.log(1 - peaks.h_min / heights[:2]))
    np.testing.assert_allclose(peaks.widths[:2], widths, rtol=0.01)
    np.testing.assert_allclose(peaks.weights, peaks.widths / peaks.widths.sum())
    np.testing.assert_allclose(peaks.sigmas, 1, rtol=0.02)


@pytest.mark.parametrize("n", [30, 1000, 200_000])
@pytest.mark.parametrize("draw", ["normal", "uniform", "standard_cauchy"])
def test_counting_noise_makes_no_peaks(draw, n):
    counts = [find_peaks(histogram(getattr(R(seed), draw)(size=n))).count for seed in range(10)]
    assert counts == [1] * 10


@pytest.mark.parametrize("blur", [0, 0.05])
@pytest.mark.parametrize("step", [0.03, 0.11, 0.3])
def test_a_comb_makes_no_peaks(step, blur):
    rng = R(1)
    x = step * (np.round(rng.normal(size=100_000) / step) + rng.normal(0, blur, 100_000))
    assert find_peaks(histogram(x)).count == 1


def test_three_peaks_show_in_a_thousand_samples():
    assert find_peaks(histogram(THREE.rvs(1000, rng=2))).count == 3


def test_with_too_few_components_the_faintest_peak_goes():
    np.testing.assert_allclose(histogram_start(noiseless(THREE), 2).means, [-8, 0], atol=0.03)


@settings(max_examples=60)
@given(st.integers(1, 10), st.integers(4, 3000), st.integers(1, 100), st.integers(0, 99))
def test_any_order_gets_a_start_with_unlike_components(k, n, bins, seed):
    start = histogram_start(histogram(THREE.rvs(n, rng=seed), bins), k)
    assert start.weights.sum() == pytest.approx(1)
    assert (start.weights > 0).all()
    assert len(set(zip(start.means, start.sigmas, strict=True))) == k
