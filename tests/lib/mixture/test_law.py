import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from seaclutter import Mixture

PARTS = [0.2, 0.5, 0.3], [-2.0, 0.0, 3.0], [0.5, 2.0, 0.1]
LAW = Mixture(*PARTS)
PEER = stats.Mixture(
    [stats.Normal(mu=m, sigma=s) for m, s in zip(*PARTS[1:], strict=True)], weights=PARTS[0]
)


@pytest.mark.parametrize("shape", [(), (7,), (3, 4), (3, 4000)])
@pytest.mark.parametrize(
    "ours, theirs",
    [("pdf", "pdf"), ("logpdf", "logpdf"), ("cdf", "cdf"), ("sf", "ccdf")],
)
def test_agrees_with_scipy(ours, theirs, shape):
    x = np.random.default_rng(0).uniform(-30, 30, shape)
    found = getattr(LAW, ours)(x)
    assert np.shape(found) == shape
    np.testing.assert_allclose(found, getattr(PEER, theirs)(x), rtol=1e-12)


def test_far_tails_keep_their_digits():
    widest = stats.norm(0, 2)
    assert LAW.logpdf(500) == pytest.approx(np.log(0.5) + widest.logpdf(500))
    assert LAW.logsf(500) == pytest.approx(np.log(0.5) + widest.logsf(500))
    assert LAW.logsf(-30) == pytest.approx(-0.5 * widest.cdf(-30), rel=1e-9, abs=0)
    assert list(LAW.logpdf([-np.inf, np.inf])) == [-np.inf, -np.inf]
    assert list(LAW.sf([-np.inf, np.inf])) == [1, 0]


@given(st.floats(-12, -1e-3))
def test_isf_inverts_sf(exponent):
    assert LAW.sf(LAW.isf(10**exponent)) == pytest.approx(10**exponent, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "law", [LAW, Mixture([0.5, 0.5], 0, [1e-9, 1e9]), Mixture([0.3, 0.7], [-1e3, 1e3], 1)]
)
def test_isf_is_exact_in_both_tails_and_across_gaps(law):
    q = np.r_[10.0 ** -np.arange(1, 300, 7), np.linspace(0.01, 0.99, 99)]
    np.testing.assert_allclose(law.sf(law.isf(q)), q, rtol=1e-9)
    assert law.cdf(law.isf(1 - 2.0**-50)) == pytest.approx(2.0**-50, rel=1e-9, abs=0)
    assert list(law.isf([0, 1])) == [np.inf, -np.inf]
    with pytest.raises(ValueError, match="probability"):
        law.isf(1.5)


def test_draws_follow_the_law():
    x = LAW.rvs(50_000, rng=1)
    assert stats.kstest(x, PEER.cdf).pvalue > 0.001
    assert stats.kstest(x, Mixture([0.22, 0.48, 0.3], *PARTS[1:]).cdf).pvalue < 0.001


def test_each_of_several_mixtures_draws_its_own():
    several = Mixture([[0.5, 0.5], [0.1, 0.9]], [[0, 10], [20, 30]], 1)
    np.testing.assert_allclose(several.rvs((40_000, 2), rng=2).mean(axis=0), [5, 29], atol=0.1)
    assert several.rvs(rng=2).shape == (2,)
    assert np.isscalar(LAW.rvs(rng=2))


def test_responsibilities_are_bayes_rule():
    x = np.linspace(-4, 4, 9)
    joint = PARTS[0] * stats.norm.pdf(x[:, None], *PARTS[1:])
    np.testing.assert_allclose(LAW.responsibilities(x), joint / joint.sum(1, keepdims=True))


def test_a_stack_of_unequal_orders_equals_a_loop():
    laws = [LAW, Mixture(1, 5, 2)]
    both, x = Mixture.stack([*laws, None]), np.linspace(-5, 5, 11)
    for method in ("pdf", "logpdf", "sf", "logsf"):
        found = getattr(both, method)(x[:, None])
        np.testing.assert_allclose(found.T[:2], [getattr(law, method)(x) for law in laws])
        assert np.isnan(found[:, 2]).all()
    np.testing.assert_allclose(both.isf(0.1), [*(law.isf(0.1) for law in laws), np.nan])


@pytest.mark.parametrize(
    "parts, cause",
    [
        (([0.5, 0.6], [0, 0], [1, 1]), "sum to 1"),
        (([1.5, -0.5], [0, 0], [1, 1]), "non-negative"),
        (([0.5, 0.5], [0, np.nan], [1, 1]), "means"),
        (([0.5, 0.5], [0, 0], [1, 0]), "sigmas"),
        (([0.5, 0.5], [0, 0, 0], [1, 1]), "shape"),
        (([], [], []), "sum to 1"),
    ],
)
def test_bad_parameters_are_named(parts, cause):
    with pytest.raises(ValueError, match=cause):
        Mixture(*parts)
