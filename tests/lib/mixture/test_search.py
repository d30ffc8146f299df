import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from seaclutter import Mixture
from seaclutter.mixture.em import e_step, em, m_step
from seaclutter.mixture.orders import score_orders
from seaclutter.mixture.search import best_mixture, best_mixtures

R = np.random.default_rng
TABLE_1 = Mixture([0.4, 0.6], [0, 0], [1, 2])


def test_it_reaches_the_maximum_that_a_general_optimiser_finds():
    x = TABLE_1.rvs(2000, rng=0)
    best = optimize.minimize(
        lambda p: -np.log(stats.norm.pdf(x[:, None], p[1:3], p[3:]) @ [p[0], 1 - p[0]]).sum(),
        [0.4, 0, 0, 1, 2],
        method="Nelder-Mead",
    )
    model = best_mixture(x, 2)
    assert model.logpdf(x).sum() == pytest.approx(-best.fun, abs=0.01)
    np.testing.assert_allclose(model.sigmas, best.x[3:], rtol=0.01)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("place, width", [(2.0, 0.03), (12.0, 0.3)], ids=["flank", "apart"])
def test_a_small_component_is_found(place, width, seed):
    truth = Mixture([0.998, 0.002], [0, place], [1, width])
    x = truth.rvs(50_000, seed)
    assert best_mixture(x, 2).logpdf(x).sum() > em(x, truth).logpdf(x).sum() - 0.5


def test_it_runs_the_papers_steps_within_ten_files():
    x = TABLE_1.rvs(5000, rng=0)
    called = set()
    sys.setprofile(lambda frame, *_: called.add(frame.f_code))
    try:
        best_mixture(x, 3)
    finally:
        sys.setprofile(None)
    package = Path(m_step.__code__.co_filename).parents[1]
    files = {Path(code.co_filename) for code in called if "site-packages" not in code.co_filename}
    ours = {file for file in files if package.name in file.parts} - {Path(__file__)}
    assert {e_step.__code__, m_step.__code__} <= called
    assert all(package in file.parents for file in ours)
    assert 1 < len(ours) <= 10


def test_one_search_gives_every_order_and_the_criteria_find_the_true_one():
    x = Mixture([0.3, 0.5, 0.2], [-4, 0, 3], [1, 0.7, 0.4]).rvs(6000, rng=0)
    rows = score_orders(x, best_mixtures(x, 5))
    assert [row.k for row in rows] == [1, 2, 3, 4, 5]
    assert (np.diff([row.loglik for row in rows]) > 0).all()
    assert {"peaks", "bic", "auto"} <= set(rows[2].picked_by)
    assert rows[0].bic == pytest.approx(
        2 * np.log(6000) - 2 * stats.norm.logpdf(x, x.mean(), x.std()).sum()
    )
    np.testing.assert_allclose(rows[2].model.means, best_mixture(x, 3).means)


@settings(max_examples=30)
@given(st.integers(0, 999), st.sampled_from([9, 40, 3000]), st.integers(-30, 30))
def test_ties_and_outliers_in_any_units_give_a_finite_likelihood(seed, n, exponent):
    rng = R(seed)
    z = rng.normal(size=n)
    x = rng.choice([z**5, np.round(2 * z), z.clip(0, 1), z > 0]) * 10.0**exponent
    x[:2] = 0, rng.choice([1, 1e9]) * 10.0**exponent
    assert np.isfinite(best_mixture(x, 3).logpdf(x)).all()


@pytest.mark.parametrize(
    "x, k, cause",
    [
        ([1, 2, np.inf, 4], 1, "infinite"),
        ([3.0] * 9, 1, "constant"),
        (1e200 * np.arange(9), 1, "rescale"),
        (1e-200 * np.arange(9), 1, "rescale"),
        (np.ones((9, 2)), 1, "one column"),
        (np.arange(9), 4, "too few samples for 4 components"),
        (np.arange(9), 0, "whole number"),
        (np.arange(9), 2.0, "whole number"),
        (np.arange(9), True, "whole number"),
    ],
)
def test_bad_input_is_named(x, k, cause):
    with pytest.raises(ValueError, match=cause):
        best_mixture(x, k)


@pytest.mark.parametrize("models", [[], [TABLE_1, TABLE_1], [TABLE_1, Mixture(1, 0, 1)]])
def test_orders_must_rise(models):
    with pytest.raises(ValueError, match="rising order"):
        score_orders(np.arange(9), models)
