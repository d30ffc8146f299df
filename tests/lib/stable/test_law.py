import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from seaclutter import Stable

ALPHAS = st.floats(0.5, 2) | st.sampled_from([0.5, 1 - 1e-7, 1, 1 + 3e-6, 1.004, 2 - 1e-9, 2])
BETAS = st.floats(-1, 1) | st.sampled_from([-1, 0, 1 - 1e-10, 1])
WIDE = np.sinh(np.linspace(-14.5, 14.5, 201))
quick = settings(derandomize=True, deadline=None, max_examples=60)


def test_the_far_tail():
    assert Stable(1.5, 0).sf(1000) == pytest.approx(6.3081496e-6, rel=1e-7, abs=0)


def test_near_alpha_one():
    np.testing.assert_allclose(Stable(1.004).pdf([20, 1000]), [7.8616142e-4, 3.1015813e-7], 1e-7)


def test_the_parameters_are_in_the_s1_form():
    assert Stable(1.1, 0.5).pdf(0) == pytest.approx(0.04233, abs=5e-6)
    assert Stable.from_s0(1.1, 0.5).pdf(0) == pytest.approx(0.2901, abs=5e-5)


def test_against_high_precision_values():
    study = runpy.run_path(Path(__file__).parents[2] / "studies" / "stable_accuracy.py")
    cases = study["cases"](20, np.random.default_rng(1))
    errors = [error for case in cases for error in study["errors"](*case)]
    assert len(errors) > 25
    assert max(errors) < 1e-7


@pytest.mark.parametrize("count", [201, 20_001])
@pytest.mark.parametrize(
    ("law", "exact"),
    [
        (Stable(2, 0.3, 3, 1), stats.norm(1, 3 * np.sqrt(2))),
        (Stable(1, 0, 3, 1), stats.cauchy(1, 3)),
        (Stable(0.5, 1, 3, 1), stats.levy(1, 3)),
        (Stable(0.5, -1, 3, 1), stats.levy_l(1, 3)),
    ],
)
def test_the_closed_forms(law, exact, count):
    x = np.sinh(np.linspace(-14.5, 14.5, count))
    for name in ("pdf", "cdf", "sf"):
        np.testing.assert_allclose(getattr(law, name)(x), getattr(exact, name)(x), 1e-7, 1e-15)
    q = np.array([0, 1e-6, 0.01, 0.5, 0.9, 1 - 1e-6, 1])
    np.testing.assert_allclose(law.isf(q), exact.isf(q), 1e-7)


def test_a_light_tail_keeps_its_logarithm_after_the_density_underflows():
    x = np.logspace(-12, 0, 50)
    exact = -0.5 * np.log(2 * np.pi * x**3) - 0.5 / x
    np.testing.assert_allclose(Stable(0.5, 1).logpdf(x), exact, 1e-8)


@pytest.mark.parametrize("alpha", [0.1, 0.3, 0.9, 1, 1.7])
def test_the_centre_and_the_extremes(alpha):
    law = Stable(alpha)
    assert law.pdf(0) == pytest.approx(special.gamma(1 + 1 / alpha) / np.pi, rel=1e-7)
    power = np.log(special.gamma(alpha) * np.sin(np.pi * alpha / 2) / np.pi) - alpha * np.log(1e300)
    assert law.logsf(1e300) == pytest.approx(power, rel=1e-9)
    np.testing.assert_array_equal(law.sf([-np.inf, np.inf, np.nan]), [1, 0, np.nan])
    np.testing.assert_array_equal(law.pdf([-np.inf, np.inf, np.nan]), [0, 0, np.nan])


@pytest.mark.parametrize("shape", [(0.7, 0.4), (1, -0.6), (1.3, 1), (1.8, -0.2)])
def test_scale_and_location_are_scipys(shape):
    x = np.array([-4, -0.5, 2.5, 9])
    # The unfrozen law: scipy's frozen one leaves out the shift at alpha = 1.
    expected = stats.levy_stable.pdf(x, *shape, loc=1, scale=2.5)
    np.testing.assert_allclose(Stable(*shape, 2.5, 1).pdf(x), expected, 1e-6)


@quick
@given(ALPHAS, BETAS)
def test_the_density_integrates_to_the_survival_function(alpha, beta):
    law = Stable.from_s0(alpha, beta)
    x = np.linspace(-5, 5, 20_001)
    assert integrate.simpson(law.pdf(x), x=x) == pytest.approx(law.sf(-5) - law.sf(5), abs=1e-7)


@quick
@given(ALPHAS, BETAS)
def test_many_points_give_what_few_do(alpha, beta):
    law = Stable.from_s0(alpha, beta)
    many = np.append(WIDE, np.random.default_rng(0).standard_cauchy(5000))
    for function in (law.pdf, law.sf, law.cdf):
        np.testing.assert_allclose(function(many)[: WIDE.size], function(WIDE), 1e-7, 1e-19)


@quick
@given(ALPHAS | st.floats(0.25, 0.5), BETAS)
def test_isf_inverts_sf(alpha, beta):
    law = Stable.from_s0(alpha, beta, 2, -1)
    q = np.array([1e-9, 1e-4, 0.3, 0.5, 0.8, 1 - 1e-4])
    np.testing.assert_allclose(law.sf(law.isf(q)), q, 1e-6)


@pytest.mark.parametrize("alpha", [0.3, 0.8, 1 - 1e-9, 1, 1.001, 1.5, 2])
@pytest.mark.parametrize("beta", [-1, 0, 0.6])
def test_draws_follow_the_law(alpha, beta):
    law = Stable(alpha, beta, 3, 2)
    assert stats.kstest(law.rvs(20_000, rng=3), law.cdf).pvalue > 1e-4


def test_parameters_broadcast():
    law = Stable([[0.8], [1], [2]], 0.5, [1, 2], -1)
    for name in ("pdf", "sf", "isf"):
        loop = [[getattr(Stable(a, 0.5, s, -1), name)(0.2) for s in (1, 2)] for a in (0.8, 1, 2)]
        np.testing.assert_allclose(getattr(law, name)(0.2), loop, 1e-9)
    assert law.rvs(rng=0).shape == (3, 2)
    assert law.rvs((5, 3, 2), rng=0).shape == (5, 3, 2)
    assert np.ndim(Stable(1.5).rvs(rng=0)) == 0
    assert Stable(1.5).pdf([]).shape == (0,)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ((2.1, 0), "alpha"),
        ((0.05, 0), "alpha"),
        ((np.nan, 0), "alpha"),
        (("1.5", 0), "alpha"),
        ((1.5, [0, -1.1]), "beta"),
        ((1.5, 0, 0), "scale"),
        ((1.5, 0, 1, np.inf), "loc"),
        (([1, 2], [0, 0, 0]), "shape"),
    ],
)
def test_bad_parameters_are_named(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        Stable(*parameters)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="complex"):
        Stable(1.5).pdf(1j)
    with pytest.raises(ValueError, match="probability"):
        Stable(1.5).isf(1.2)
