import numpy as np
import pytest
from scipy import optimize, stats

from seaclutter import Pareto
from seaclutter.compendium.clutter_fits import SEVEN, fit_seven, goodness_table
from seaclutter.compendium.clutter_particles import hunt_root
from seaclutter.compendium.clutter_searches import LOWER, UPPER, as_in_paper, sweeps
from seaclutter.compendium.published import published

Z = Pareto(2.5, 0.3).rvs(5000, rng=0) ** 2


@pytest.mark.parametrize("method", ["score", "mle"])
def test_the_typical_likelihood_swarm_ends_at_scipys_fit(method):
    a, _, scale = stats.lomax.fit(Z, floc=0)
    law, _ = as_in_paper(method, Z, rng=0, swarms=51)
    assert np.median(law.a) == pytest.approx(a, rel=0.01)
    assert np.median(law.b) == pytest.approx(1 / scale, rel=0.01)


def test_each_record_of_a_batch_gets_its_own_swarm():
    a = np.array([1.0, 4.0]).repeat(11)
    law, _ = as_in_paper("mle", Pareto(a[:, None], 0.5).rvs((22, 20_000), rng=1) ** 2, rng=2)
    assert np.median(law.a.reshape(2, 11), axis=1) == pytest.approx([1, 4], rel=0.05)


def test_the_swarms_cost_what_the_papers_settings_cost():
    costs = [as_in_paper(method, Z, rng=0)[1] for method in SEVEN[:-1]]
    assert costs == [0, 0, 5 * 11, 5 * 11, 5 * 11, 20 * 51]


def test_an_unknown_method_is_refused():
    with pytest.raises(ValueError, match="no method 'median'"):
        as_in_paper("median", Z, rng=0)


@pytest.mark.parametrize("method", LOWER)
def test_a_hunt_is_scored_against_the_true_root_and_stays_within_its_limits(method):
    hunt = hunt_root(method, Z, UPPER, runs=20, rng=0)
    root = optimize.brentq(lambda x: hunt.equation.residual(np.array([x]))[0], hunt.lower + 0.01, 9)
    assert hunt.root == pytest.approx(root, rel=1e-4)
    assert hunt.particles[hunt.unknown].between(hunt.lower, UPPER).all()
    assert len(hunt.particles) == 5 * (5 + 10)


def test_sweeps_vary_one_parameter_and_hold_the_other():
    (_, values, by_a, z), (_, _, by_b, _) = sweeps(2.5, 0.3, 3, 2, 4000, np.random.default_rng(0))
    assert values.tolist() == [0.1, 0.1, 5.05, 5.05, 10, 10]
    assert np.allclose([by_a.a, by_b.b], values)
    assert np.allclose([by_a.b, by_b.a], [[0.3], [2.5]])
    for a, row in zip(values, z, strict=True):
        assert stats.ks_1samp(row, stats.lomax(a, scale=1 / 0.3).cdf).pvalue > 1e-3


def test_a_stand_in_follows_the_papers_estimate_and_its_table_keeps_the_papers_numbers():
    fits = fit_seven("ipix", None, seed=0, runs=3)
    assert not fits.record.measured
    assert stats.ks_1samp(fits.amplitudes**2, stats.lomax(2.41, scale=1 / 0.33).cdf).pvalue > 1e-3
    table = goodness_table(fits, "clutter_table4")
    assert table.loc["fractional-zlogz", "K-S, paper"] == 1.74e-2
    expected = stats.ks_1samp(fits.amplitudes, fits.laws["mle"].cdf).statistic
    assert table.loc["mle", "K-S"] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["clutter_table4", "clutter_table5"])
def test_the_published_rmsd_is_the_root_of_the_published_msd(name):
    table = published(name)
    assert np.allclose(table["rmsd"] ** 2, table["msd"], rtol=0.025, atol=0)


def test_the_whole_ipix_record_gives_the_reference_estimates(recordings):
    exact = fit_seven("ipix-whole", recordings, seed=0, runs=1).exact
    reference = {
        "moments": (3.74108, 0.18241),
        "zlogz": (2.94198, 0.26526),
        "fractional-moments": (2.56415, 0.31074),
        "fractional-zlogz": (2.40187, 0.33916),
        "mle": (2.68548, 0.28869),
    }
    for method, pair in reference.items():
        assert (exact[method].a, exact[method].b) == pytest.approx(pair, rel=5e-5)
