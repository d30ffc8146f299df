import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import seaclutter as sc
from seaclutter.fitting.inspection import one_record
from seaclutter.fitting.likelihood import log_likelihood
from seaclutter.points import condense


@given(n=st.integers(1, 5000), seed=st.integers(0, 10**6), tied=st.booleans())
def test_condensing_keeps_the_first_moments(n, seed, tied):
    x = np.sort(np.random.default_rng(seed).standard_t(3, n).round(1 if tied else 15))
    points, weights = condense(x, None, 64)
    assert len(points) <= 70
    assert (weights > 0).all() and (np.diff(points) >= -1e-9).all()
    for r in range(4):
        assert weights @ points**r == pytest.approx((x**r).sum(), abs=1e-7)


def test_a_spike_does_not_blur_the_bulk():
    x = np.append(np.random.default_rng(0).normal(size=65_000), 1e7)
    groups = one_record(x, "signed").summary()
    summed = stats.cauchy.logpdf(groups.points, scale=0.1) @ groups.weights
    assert summed == pytest.approx(stats.cauchy.logpdf(x, scale=0.1).sum(), abs=0.002)


@pytest.mark.parametrize("n", [3000, 2_500_000])
@pytest.mark.parametrize("a", [0.1, 2.5, 100])
def test_the_grouped_likelihood_is_the_exact_one(n, a):
    law = sc.Pareto(a, 0.3)
    x = law.rvs(n, rng=0)
    grouped = log_likelihood(law, one_record(x).summary())
    assert grouped == pytest.approx(law.logpdf(x).sum(), abs=0.01)


def test_weighted_values_are_cut_by_weight():
    levels = np.arange(-30_000.0, 30_000)
    counts = 1e-3 + 100 * np.exp(-((levels / 300) ** 2))
    points, weights = condense(levels, counts, 1024)
    summed = stats.cauchy.logpdf(points, scale=20) @ weights
    assert summed == pytest.approx(stats.cauchy.logpdf(levels, scale=20) @ counts, abs=0.01)
