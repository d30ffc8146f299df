import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import seaclutter as sc
from seaclutter.pareto import estimators
from seaclutter.pareto.estimators import by_histogram, by_likelihood

R = np.random.default_rng
PLAIN = [getattr(estimators, name) for name in dir(estimators) if name.startswith("by_")]


@given(
    n=st.sampled_from([300, 1000, 1100, 20_000]),
    a=st.sampled_from([0.05, 0.3, 1, 2.5, 8]),
    log_unit=st.floats(-100, 100),
    seed=st.integers(0, 10**6),
)
def test_the_likelihoods_a_is_the_exact_root(n, a, log_unit, seed):
    z = R(seed).pareto(a, n) * np.exp(log_unit)
    law = by_likelihood(z)

    def equation_15(log_b):
        bz = np.exp(log_b) * z
        u = np.mean(bz / (1 + bz))
        return np.log1p(bz).mean() * (1 - u) - u

    if law.tail:
        b = np.exp(optimize.brentq(equation_15, np.log(law.b) - 1, np.log(law.b) + 1))
        assert law.a == pytest.approx(1 / np.log1p(b * z).mean(), rel=1e-3)
    else:
        assert z.std() < z.mean()


@pytest.mark.parametrize("n", [200, 5000])
def test_with_no_maximum_it_is_the_rayleigh_limit(n):
    z = R(0).uniform(0.1, 2, n)
    law = by_likelihood(z)
    assert (law.a, law.power) == (np.inf, pytest.approx(z.mean(), rel=1e-6))


@pytest.mark.parametrize("estimator", PLAIN)
@pytest.mark.parametrize("n", [30, 3000])
def test_a_batch_equals_a_loop(estimator, n):
    z = sc.Pareto(np.array([0.3, 1, 3, 6, 50, 900]).reshape(2, 3, 1), 1).rvs((2, 3, n), rng=0) ** 2
    tails = [[estimator(row).tail for row in rows] for rows in z]
    np.testing.assert_allclose(estimator(z).tail, tails, rtol=1e-5, atol=1e-7)


def test_the_histogram_fit_is_the_least_misfit():
    z = R(0).pareto(2.5, 5000)
    misfit = estimators.histogram_misfit(z)
    peer = optimize.minimize(lambda p: misfit(sc.Pareto(*np.exp(p)[:, None]))[0], [1, 0], tol=1e-9)
    law = by_histogram(z)
    assert (law.a, law.b) == pytest.approx(np.exp(peer.x), rel=1e-3)


@pytest.mark.parametrize("estimator", PLAIN)
@pytest.mark.parametrize(
    ("z", "message"),
    [
        ([1, 2, np.nan, 4], "not nan"),
        ([1, 2, -3, 4], "not -3"),
        ([1, 2, 0, 4], "not 0"),
        ([1, 2, np.inf, 4], "not inf"),
        ([1, 2], "too few"),
        ([1j, 2, 3, 4], "I/Q"),
    ],
)
def test_invalid_samples_are_refused(estimator, z, message):
    with pytest.raises(ValueError, match=message):
        estimator(z)


def test_the_likelihood_fit_can_be_read_in_four_files():
    z, files = R(0).pareto(2.5, 5000), set()
    sys.setprofile(lambda frame, *_: files.add(frame.f_globals.get("__name__", "")))
    try:
        by_likelihood(z)
    finally:
        sys.setprofile(None)
    assert 1 < len({name for name in files if name.startswith("seaclutter")}) <= 4


def test_bare_estimators_batch_too():
    z = sc.Pareto([[1], [4]], 1).rvs((2, 3000), rng=0) ** 2
    trial = sc.Pareto(np.full((2, 1), 2.0), np.ones((2, 1)))
    for i in (0, 1):
        assert estimators.by_zlogz(z).a[i] == pytest.approx(estimators.by_zlogz(z[i]).a)
        alone = estimators.f1(z[i]).solve()
        assert estimators.f1(z).solve().b[i] == pytest.approx(alone.b)
        expected = -stats.lomax.logpdf(z[i], 2).mean()
        assert estimators.likelihood_misfit(z)(trial)[i, 0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("n", [500, 3000, 50_000])
@pytest.mark.parametrize("stray", [1e-280, 1e-60, 1e40])
@pytest.mark.parametrize("a", [0.3, 3, 30])
def test_one_stray_sample_leaves_the_likelihoods_root_exact(a, stray, n):
    z = sc.Pareto(a, 1).rvs(n, 0) ** 2
    z[1] = stray
    assert by_likelihood(z).tail == pytest.approx(estimators.by_score(z).tail, abs=1e-4)
