import numpy as np
import pytest
from scipy import optimize, stats

import seaclutter as sc
from seaclutter.compendium.clutter_fits import SEVEN, Fits, beside_paper
from seaclutter.compendium.clutter_particles import RootSearch
from seaclutter.compendium.clutter_searches import LOWER, Records, simulate, sweeps
from seaclutter.compendium.published import published
from seaclutter.compendium.summaries import load_summary

Z = sc.Pareto(2.5, 0.3).rvs(5000, rng=0) ** 2


@pytest.mark.parametrize(("method", "upper"), [("score", 1.8), ("mle", 15)])
def test_the_typical_likelihood_swarm_ends_at_scipys_fit(method, upper):
    a, _, scale = stats.lomax.fit(Z, floc=0)
    law, _ = Records(Z).as_in_paper(method, 0, upper, swarms=51)
    assert np.median(law.a) == pytest.approx(a, rel=0.01)
    assert np.median(law.b) == pytest.approx(1 / scale, rel=0.01)


def test_each_record_of_a_batch_gets_its_own_swarm():
    records = simulate(sc.Pareto(np.array([1.0, 4.0]).repeat(11), 0.5), 20_000, rng=1)
    law, _ = records.as_in_paper("mle", rng=2)
    assert np.median(law.a.reshape(2, 11), axis=1) == pytest.approx([1, 4], rel=0.05)


@pytest.mark.parametrize("method", SEVEN)
def test_a_batch_solved_exactly_equals_the_public_fit_of_each_record(method):
    records = simulate(sc.Pareto([0.1, 0.7, 2.5, 10], [0.3, 10, 0.1, 1]), 20_000, rng=3)
    batch = records.exact(method)
    for z, a, b in zip(records.z, batch.a, batch.b, strict=True):
        one = sc.fit_pareto(z, kind="intensity", method=method).model
        assert (a, b) == pytest.approx((one.a, one.b), rel=1e-3)


def test_the_likelihoods_summary_moves_no_root_by_a_tenth_of_a_standard_error():
    a = np.array([0.1, 0.3, 1, 3, 10])
    records = simulate(sc.Pareto(a, 0.3), 10_000, rng=4)
    found, _ = records.as_in_paper("mle", 0, (15, 1), particles=40, steps=100)
    assert (abs(found.a / records.exact("mle").a - 1) < 0.1 * (a + 1) / 100).all()


def test_a_clamped_swarm_never_settles_where_a_or_b_is_zero():
    law, _ = Records(Z).as_in_paper("hpso", 0, 100, speed=1, swarms=200)
    assert (law.a > 0).all() and (law.b > 0).all()


def test_the_swarms_cost_what_the_papers_settings_cost():
    costs = [Records(Z).as_in_paper(method, rng=0)[1] for method in SEVEN[:-1]]
    assert costs == [0, 0, 5 * 11, 5 * 11, 5 * 11, 20 * 51]


def test_an_unknown_method_is_refused():
    with pytest.raises(ValueError, match="no method 'median'"):
        Records(Z).as_in_paper("median", rng=0)


@pytest.mark.parametrize("method", LOWER)
def test_a_root_search_is_scored_against_the_true_root_and_stays_within_its_limits(method):
    search = RootSearch(method, Z, rng=0)
    root = optimize.brentq(
        lambda x: search.equation.residual(np.array([x]))[0], search.lower + 0.01, 9
    )
    assert search.root == pytest.approx(root, rel=1e-4)
    positions = search.figure(6, "f")[1][search.unknown]
    assert positions.between(search.lower, 6.001 * root).all()
    assert len(positions) == 5 * (5 + 10)


def test_sweeps_vary_one_parameter_and_hold_the_other():
    both = sweeps(2.5, 0.3, 3, 2, 4000, np.random.default_rng(0))
    (_, values, by_a, records), (_, _, by_b, _) = both
    assert values.tolist() == [0.1, 0.1, 5.05, 5.05, 10, 10]
    assert np.allclose([by_a.a, by_b.b], values)
    assert np.allclose([by_a.b, by_b.a], [[0.3], [2.5]])
    for a, row in zip(values, records.z, strict=True):
        assert stats.ks_1samp(row, stats.lomax(a, scale=1 / 0.3).cdf).pvalue > 1e-3


def test_a_goodness_table_has_scipys_distance_beside_the_papers_numbers():
    fits = Fits(np.sqrt(Z), seed=0, runs=3)
    table = beside_paper(fits.goodness(), "clutter_table4")
    assert table.loc["fractional-zlogz", "K-S, paper"] == 1.74e-2
    expected = stats.ks_1samp(fits.x, fits.laws["mle"].cdf).statistic
    assert table.loc["mle", "K-S"] == pytest.approx(expected)


@pytest.mark.parametrize(("a", "b"), [(0.6, 400), (20, 0.05)])
def test_the_limits_make_room_for_a_record_unlike_the_papers(a, b):
    fits = Fits(sc.Pareto(a, b).rvs(50_000, rng=0), seed=0, runs=11)
    for method in ("fractional-zlogz", "mle"):
        assert fits.laws[method].tail == pytest.approx(fits.exact[method].tail, rel=0.15)


@pytest.mark.parametrize("name", ["clutter_table4", "clutter_table5"])
def test_the_published_rmsd_is_the_root_of_the_published_msd(name):
    table = published(name)
    assert np.allclose(table["rmsd"] ** 2, table["msd"], rtol=0.025, atol=0)


def test_the_summary_of_the_whole_ipix_record_gives_the_reference_estimates():
    exact = Fits(load_summary("ipix-whole").samples, seed=0, runs=1).exact
    reference = {
        "moments": (3.74108, 0.18241),
        "zlogz": (2.94198, 0.26526),
        "fractional-moments": (2.56415, 0.31074),
        "fractional-zlogz": (2.40187, 0.33916),
        "mle": (2.68548, 0.28869),
    }
    for method, pair in reference.items():
        assert (exact[method].a, exact[method].b) == pytest.approx(pair, rel=5e-5)
