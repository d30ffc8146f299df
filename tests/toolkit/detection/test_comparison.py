import numpy as np
import pytest
from scipy import stats

from seaclutter import Mixture, Pareto, Stable, compare, simulate_clutter
from seaclutter.compendium.recordings import load_record
from seaclutter.rivals.classic import LogNormal, Rayleigh, Weibull
from seaclutter.rivals.k import K

R = np.random.default_rng


@pytest.mark.parametrize(
    "law", [Pareto(3, 1), K(1), Weibull(1.4), LogNormal(0.8), Rayleigh()], ids=lambda law: law.name
)
def test_the_generating_law_comes_first_and_holds_its_rates(law):
    table = compare(law.rvs(50_000, rng=0))
    assert (len(table), table.index[0]) == (9, law.name)
    best = table.iloc[0]
    assert best["pfa 1e-02"] == pytest.approx(1e-2, abs=4 * np.sqrt(1e-2 / 50_000))
    assert abs(best["error_db 1e-02"]) < 0.3
    assert "pfa 1e-03" in table and "pfa 1e-04" not in table


@pytest.mark.parametrize(
    ("name", "law"),
    [
        ("gaussian", Mixture([1], [0], [1])),
        ("stable", Stable(1.5, 0)),
        ("mixture", Mixture([0.5, 0.5], [-2, 2], [1, 1])),
    ],
)
def test_a_signed_waveform_gets_its_own_laws(name, law):
    table = compare(law.rvs(10_000, rng=1))
    assert (len(table), table.index[0]) == (3, name)
    assert table.loc[name, "pfa 1e-01"] == pytest.approx(0.1, abs=0.01)  # both tails together


def test_only_the_parameters_that_were_fitted_are_counted():
    x = Pareto(3, 1, looks=4).rvs(2000, rng=0)
    free = {"rayleigh": 1, "weibull": 2, "pareto": 2, "pareto-noise": 3, "rayleigh-mixture": 5}
    assert compare(x, laws=list(free), looks=4)["parameters"].to_dict() == free
    assert compare(x, laws=["pareto"]).loc["pareto", "parameters"] == 3


def test_every_column_matches_a_plain_cross_validation():
    x = K(1).rvs(16_000, rng=2)
    fold = np.arange(16_000) // 1000 % 4
    fits = [stats.rayleigh(scale=np.sqrt(np.mean(x[fold != f] ** 2) / 2)) for f in range(4)]
    pairs = [(fit, x[fold == f]) for f, fit in enumerate(fits)]
    row = compare(x, laws=["rayleigh", "k"]).loc["rayleigh"]
    assert row["loglik"] == pytest.approx(sum(fit.logpdf(y).sum() for fit, y in pairs), abs=0.01)
    whole = stats.rayleigh(scale=np.sqrt(np.mean(x**2) / 2))
    assert row["ks"] == pytest.approx(stats.kstest(x, whole.cdf).statistic)
    assert row["pfa 1e-02"] == sum(np.sum(y > fit.isf(0.01)) for fit, y in pairs) / 16_000
    error = np.mean([20 * np.log10(fit.isf(0.01) / np.quantile(x, 0.99)) for fit in fits])
    assert row["error_db 1e-02"] == pytest.approx(error, abs=0.02)


def test_correlated_speckle_alone_does_not_pass_for_texture():
    records = (simulate_clutter(Rayleigh(), 20_000, s, doppler_width=0.01) for s in range(10))
    assert sum(compare(c, laws=["k", "rayleigh"]).index[0] == "rayleigh" for c in records) >= 7


def test_one_block_that_a_law_gets_badly_wrong_does_not_earn_it_a_tie():
    x = Rayleigh().rvs(16_000, rng=3)
    x[:200] *= 30
    assert compare(x).index[-1] == "rayleigh"


def test_the_ranking_is_free_of_units_and_kind():
    x = K(2).rvs(5000, rng=4)
    plain, other = compare(x), compare(20 * np.log10(1e-8 * x), kind="db")
    assert list(plain.index) == list(other.index)
    np.testing.assert_allclose(plain["behind"], other["behind"], atol=0.05)


def test_a_ping_that_no_fit_foresaw_leaves_the_scores_finite(recordings):
    table = compare(load_record("echosounder", recordings, np.zeros).samples)
    assert np.isfinite(table["loglik"]).all() and table.index[0] != "gaussian"


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (R(0).random((200, 2)), {}, "one record"),
        (R(0).random(100), {}, "too few"),
        (R(0).random(200), {"laws": ["stable"]}, "each law"),
        (R(0).random(200), {"laws": []}, "each law"),
    ],
)
def test_bad_input_names_its_cause(x, options, cause):
    with pytest.raises(ValueError, match=cause):
        compare(x, **options)
