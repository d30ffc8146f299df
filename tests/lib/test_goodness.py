import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from seaclutter import Pareto
from seaclutter.goodness import goodness_of_fit, ks_distance, segmented_msd
from seaclutter.histogram import Histogram, histogram

LAW = Pareto(2.5, 0.3)
N = 50_000


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 20_000), st.floats(0.5, 2), st.sampled_from([0, 1, 15]), st.integers(0, 99))
def test_ks_is_scipys_with_or_without_ties(n, error, decimals, seed):
    x, law = LAW.rvs(n, rng=seed).round(decimals), Pareto(2.5 * error, 0.3)
    expected = stats.ks_1samp(x, law.cdf, method="asymp").statistic
    assert ks_distance(x, law) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("x", "cause"), [([], "one column"), ([[1.0]], "one column"), ([1j], "real"), ([np.nan], "NaN")]
)
def test_ks_refuses_what_is_not_a_column_of_numbers(x, cause):
    with pytest.raises(ValueError, match=cause):
        ks_distance(x, LAW)


def test_msd_of_the_true_law_is_counting_noise():
    x = LAW.rvs(N, rng=4)
    bars = histogram(x, span=(0, 8))
    share = np.diff(LAW.cdf(bars.edges))
    variance = share * (1 - share) / (N * bars.width**2)
    found = goodness_of_fit(x, LAW, bars)
    assert abs(found.msd - variance.mean()) < 3 * np.sqrt(2 * (variance**2).sum()) / 100
    assert found.rmsd**2 == pytest.approx(found.msd)


def test_segments_by_hand():
    bars = Histogram(np.arange(6.0), np.array([2.0, 2, 1, 5, 0]), 10)
    edges, msd = segmented_msd(bars, stats.uniform(0, 5), segments=2)
    assert edges.tolist() == [0, 2, 5]
    assert msd == pytest.approx([0, (0.1**2 + 0.3**2 + 0.2**2) / 3])


@pytest.mark.parametrize("segments", [0, 101, 2.5])
def test_impossible_segments_are_refused(segments):
    with pytest.raises(ValueError, match="from 1 to 100"):
        segmented_msd(histogram(LAW.rvs(1000, rng=0)), LAW, segments)
