import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import seaclutter as sc
from seaclutter.law import Law
from seaclutter.pareto.law import cramer_rao


@given(a=st.floats(0.05, 500), log_b=st.floats(-30, 30))
def test_the_intensity_is_lomax(a, log_b):
    law, peer = sc.Pareto(a, np.exp(log_b)), stats.lomax(a, scale=np.exp(-log_b))
    q = np.array([1 - 1e-9, 0.5, 1e-3, 1e-12])
    x = np.sqrt(peer.isf(q))
    assert law.logpdf(x) == pytest.approx(peer.logpdf(x**2) + np.log(2 * x), abs=1e-9)
    assert law.sf(x) == pytest.approx(peer.sf(x**2), rel=1e-9, abs=0)
    assert law.cdf(x) == pytest.approx(peer.cdf(x**2), rel=1e-9, abs=0)
    assert law.isf(q[1:]) == pytest.approx(x[1:], rel=1e-9, abs=0)


@pytest.mark.parametrize("tail", [0, 1e-300, 1e-15])
def test_the_limit_is_rayleigh(tail):
    law, peer = sc.Pareto.from_tail(tail, 2.0), stats.rayleigh()
    x = np.array([1e-8, 1, 30])
    assert law.logpdf(x) == pytest.approx(peer.logpdf(x))
    assert law.isf(1e-30) == pytest.approx(peer.isf(1e-30))
    assert law.moment([1, 2, 4]) == pytest.approx([peer.moment(r) for r in (1, 2, 4)])


def test_the_ends_of_the_range():
    law = sc.Pareto(2.5, 0.3)
    assert law.pdf([-1, 0, np.inf]).tolist() == [0, 0, 0]
    assert law.sf([-1, 0, np.inf]).tolist() == [1, 1, 0]
    assert law.isf([0, 1]).tolist() == [np.inf, 0]


def test_moments_match_quadrature_where_they_exist():
    law = sc.Pareto(1.5, 0.3)
    for r in (-1, 0.5, 2):
        expected = integrate.quad(lambda x, r=r: x**r * law.pdf(x), 0, np.inf)[0]
        assert law.moment(r) == pytest.approx(expected)
    assert law.moment(3) == law.moment(4) == np.inf


def test_draws_follow_the_law_and_not_another():
    z = sc.Pareto(2.5, 0.3).rvs(20_000, rng=0) ** 2
    assert stats.kstest(z, stats.lomax(2.5, scale=1 / 0.3).cdf).pvalue > 0.001
    assert stats.kstest(z, stats.lomax(2.8, scale=1 / 0.3).cdf).pvalue < 0.001


def test_the_texture_is_inverse_gamma():
    expected = stats.invgamma(2.5, scale=1 / 0.3).isf([0.9, 1e-4])
    assert sc.Pareto(2.5, 0.3).texture_isf([0.9, 1e-4]) == pytest.approx(expected)


def test_parameters_broadcast():
    law = sc.Pareto([[1], [2]], [1, 2, 3])
    assert law.rvs(rng=0).shape == (2, 3)
    assert law.pdf(0.7)[1, 2] == sc.Pareto(2, 3).pdf(0.7)


@pytest.mark.parametrize("b", [1e-60, 1, 1e60])
def test_the_inherited_quantile_agrees_with_the_closed_form(b):
    law, q = sc.Pareto([[0.3], [40]], b), [0.999, 1e-9]
    assert Law._level(law, np.log(q)) == pytest.approx(law.isf(q), rel=1e-10, abs=0)


def test_the_bound_is_the_inverse_of_the_fisher_information():
    a, law = 2.5, stats.lomax(2.5)

    def scores(z):
        return [1 - a * np.log1p(z), 1 - (a + 1) * z / (1 + z)]

    information = [
        [law.expect(lambda z, i=i, j=j: scores(z)[i] * scores(z)[j]) for i in (0, 1)]
        for j in (0, 1)
    ]
    assert cramer_rao(a, 100) == pytest.approx(np.sqrt(np.diag(np.linalg.inv(information)) / 100))


@pytest.mark.parametrize("pair", [(0, 1), (1, -1), (np.nan, 1), (np.inf, 1)])
def test_impossible_parameters_are_refused(pair):
    with pytest.raises(ValueError, match="positive and finite"):
        sc.Pareto(*pair)


@given(a=st.floats(0.05, 500), looks=st.floats(1.01, 100), log_b=st.floats(-30, 30))
def test_the_intensity_of_several_looks_is_beta_prime(a, looks, log_b):
    law = sc.Pareto(a, np.exp(log_b), looks)
    peer = stats.betaprime(looks, a, scale=np.exp(-log_b) / looks)
    x = np.append(law.ppf([1e-12, 0.01]), law.isf([0.5, 1e-6]))
    assert peer.cdf(x**2) == pytest.approx([1e-12, 0.01, 0.5, 1 - 1e-6], rel=1e-9, abs=0)
    assert law.logpdf(x) == pytest.approx(peer.logpdf(x**2) + np.log(2 * x), abs=1e-9)
    assert law.logsf(x[1:]) == pytest.approx(peer.logsf(x[1:] ** 2), rel=1e-9)


@pytest.mark.parametrize("q", [1e-30, 1e-5, 0.3])
def test_levels_of_several_looks_hold_in_both_far_tails(q):
    law = sc.Pareto([[0.2], [3], [1e9]], 1, looks=[1.001, 1.7, 150])
    np.testing.assert_allclose([law.cdf(law.ppf(q)), law.sf(law.isf(q))], q, rtol=1e-8)


@pytest.mark.parametrize("tail", [0, 1e-13])
def test_the_limit_of_several_looks_is_nakagami(tail):
    law, peer = sc.Pareto.from_tail(tail, 4.0, 3.85), stats.nakagami(3.85, scale=2)
    x = np.array([1e-3, 1, 8])
    assert law.logpdf(x) == pytest.approx(peer.logpdf(x), rel=1e-9)
    assert law.logsf(x) == pytest.approx(peer.logsf(x), rel=1e-9)
