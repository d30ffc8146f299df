"""What every law shares with scipy's frozen distributions."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import seaclutter as sc
from seaclutter.law import Law

# Each makes a law, or a batch of them, from a parameter near 2.
MAKERS = {
    "rayleigh": sc.Rayleigh,
    "weibull": sc.Weibull,
    "lognormal": lambda p: sc.LogNormal(p / 4),
    "pareto": lambda p: sc.Pareto(p, 0.3),
    "pareto, 4 looks": lambda p: sc.Pareto(p, 0.3, looks=4),
    "k": sc.K,
    "inverse-gaussian": sc.InverseGaussian,
    "pareto-noise": lambda p: sc.NoisyPareto(p, 0.3, 1),
    "k-noise": lambda p: sc.NoisyK(p, 1, 1, looks=2),
    "rayleigh-mixture": lambda p: sc.RayleighMixture(
        np.multiply.outer(p * 0 + 1, [0.5, 0.5]), np.multiply.outer(p, [1, 5])
    ),
    "mixture": lambda p: sc.Mixture([0.5, 0.5], 0, np.multiply.outer(p, [1, 5])),
    "stable": lambda p: sc.Stable(1.5, 0.3, p),
}
every_law = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


@dataclass(frozen=True)
class Logistic(Law):
    """A law of a user's own, with the three methods that are required."""

    loc: float
    scale: float

    def logpdf(self, x):
        return stats.logistic.logpdf(x, self.loc, self.scale)

    def logsf(self, x):
        return stats.logistic.logsf(x, self.loc, self.scale)

    def rvs(self, size=None, rng=None):
        return stats.logistic.rvs(self.loc, self.scale, size, rng)


@pytest.mark.parametrize(
    ("law", "peer"),
    [
        (sc.Rayleigh(2.0), stats.rayleigh()),
        (sc.Rayleigh(4.0, looks=2.5), stats.nakagami(2.5, scale=2)),
        (sc.Weibull(0.7, 2.0), stats.weibull_min(0.7, scale=2)),
        (sc.LogNormal(0.6, 2.0), stats.lognorm(0.6, scale=2)),
        (sc.Pareto(2.5, 0.25), stats.burr12(2, 2.5, scale=2)),
        (sc.K(0.5, 2.0), stats.expon()),
        (sc.Mixture([0.5, 0.5], 1e6, 2), stats.norm(1e6, 2)),
        (sc.Stable(2, 0, 2**0.5, 1), stats.norm(1, 2)),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_methods_are_scipys(law, peer):
    q = np.array([1e-30, 1e-3, 0.5, 0.99])
    np.testing.assert_allclose(law.ppf(q), peer.ppf(q), rtol=1e-8)
    np.testing.assert_allclose(law.logcdf(peer.ppf(q)), np.log(q), rtol=1e-8)
    np.testing.assert_allclose(law.interval(0.9), peer.interval(0.9), rtol=1e-8)
    assert law.support() == peer.support()
    assert (law.mean(), law.var(), law.std()) == pytest.approx((*peer.stats(), peer.std()))


def test_moments_that_do_not_exist():
    assert (sc.Pareto(0.4, 1).mean(), sc.Pareto(0.4, 1).var()) == (np.inf, np.inf)
    assert np.isfinite(sc.NoisyPareto(0.9, 1, 1).mean())
    assert sc.NoisyPareto(0.9, 1, 1).var() == np.inf
    assert (sc.Stable(1.5, 0.3, loc=2).mean(), sc.Stable(1.5).var()) == (2, np.inf)
    assert np.isnan(sc.Stable(1).mean())


def test_a_mixtures_variance_counts_the_spread_of_its_means():
    law = sc.Mixture([0.25, 0.75], [-3, 1], [2, 1])
    assert (law.mean(), law.var()) == pytest.approx((0, 0.25 * 13 + 0.75 * 2))


def test_a_fully_skewed_stable_law_lives_on_a_half_line():
    assert sc.Stable(0.5, 1, loc=3).support() == (3, np.inf)
    assert sc.Stable(1.5, 1).support() == (-np.inf, np.inf)


@settings(max_examples=30, deadline=None)
@given(st.floats(-10, 10), st.floats(-18, 18))
def test_a_users_law_gets_its_levels_in_any_units(loc, exponent):
    unit, q = 10**exponent, np.array([0, 1e-12, 0.3, 0.9, 1])
    law, peer = Logistic(loc * unit, unit), stats.logistic(loc)
    np.testing.assert_allclose(law.isf(q) / unit, peer.isf(q), atol=1e-9)
    np.testing.assert_allclose(law.ppf(q) / unit, peer.ppf(q), atol=1e-9)


@every_law
def test_probplot_draws_a_straight_line(make):
    law = make(2.0)
    (expected, ordered), _ = stats.probplot(law.rvs(500, rng=0), dist=law)
    assert abs(law.cdf(ordered) - law.cdf(expected)).max() < stats.kstwo.isf(1e-3, 500)


@every_law
def test_each_law_of_a_batch_gets_its_own_draws(make):
    batch = make(np.array([[2.0], [3.0]]))
    with pytest.raises(ValueError, match="shape of the parameters"):
        batch.rvs(2000)
    assert abs(stats.spearmanr(*batch.rvs((2, 2000), rng=0)).statistic) < 4 / np.sqrt(2000)
    assert np.shape(make(2.0).rvs(rng=0)) == ()


@every_law
def test_what_is_printed_can_be_read_by_that_name(make):
    law = make(2.0)
    for name, value in (law.parameters | law.printed).items():
        np.testing.assert_array_equal(getattr(law, name), value)
    assert ("looks" in law.parameters) == (getattr(law, "looks", 1) != 1)
    names = {"array": np.array, type(law).__name__: type(law)}
    assert eval(repr(law), names).sf(1) == pytest.approx(law.sf(1))
    assert pickle.loads(pickle.dumps(law)).sf(1) == law.sf(1)


def test_paretos_power_is_never_printed_as_if_it_were_its_mean_power():
    assert sc.Pareto(2.5, 0.3).printed == pytest.approx(
        {"a": 2.5, "b": 0.3, "tail": 0.4, "mean_power": 1 / (0.3 * 1.5)}
    )
    noisy = sc.NoisyPareto(2.5, 0.3, 2)
    assert list(noisy.parameters) == ["a", "b", "tail", "power", "noise"]
    assert "power" not in noisy.printed
    assert noisy.printed["mean_power"] == pytest.approx(2 + 1 / (0.3 * 1.5))


@every_law
def test_a_missing_column_of_a_batch_stays_missing(make):
    law = make(2.0)
    batch = law.stack([law, None])
    assert list(batch.parameters) == list(law.parameters)
    for method in ("isf", "ppf", "logpdf", "sf"):
        expected = [getattr(law, method)(0.01), np.nan]
        np.testing.assert_allclose(getattr(batch, method)(0.01), expected, rtol=1e-8)


@every_law
def test_no_values_give_no_results(make):
    for method in ("isf", "logpdf", "logsf"):
        assert getattr(make(2.0), method)(np.empty(0)).shape == (0,)


@pytest.mark.parametrize("method", ["isf", "ppf", "interval"])
def test_what_is_no_probability_is_refused(method):
    with pytest.raises(ValueError, match="between 0 and 1"):
        getattr(sc.K(1), method)(95)
