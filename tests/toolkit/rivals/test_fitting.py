import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from seaclutter import Pareto, fit_clutter, fit_pareto
from seaclutter.rivals.classic import LogNormal, Rayleigh, Weibull
from seaclutter.rivals.inverse_gaussian import InverseGaussian
from seaclutter.rivals.k import K
from seaclutter.rivals.mixed import NoisyPareto, RayleighMixture
from seaclutter.rivals.models import CLUTTER

TRUTHS = [
    Rayleigh(9.0),
    Weibull(1.4, 3.0),
    LogNormal(0.6, 3.0),
    K(1.2, 9.0),
    InverseGaussian(0.7, 9.0),
    NoisyPareto(2.0, 0.2, 5.0),
    RayleighMixture([0.6, 0.35, 0.05], [2.0, 15.0, 200.0]),
]
every_truth = pytest.mark.parametrize("truth", TRUTHS, ids=lambda law: law.name)


def test_k_fit_is_the_maximum_of_the_textbook_density():
    x = K(0.8, 3.0).rvs(5000, rng=1)

    def cost(theta):
        nu, c = np.exp(theta)
        return -np.log(
            4 * c * (c * x) ** nu * special.kv(nu - 1, 2 * c * x) / special.gamma(nu)
        ).sum()

    best = optimize.minimize(cost, [0, 0], method="Nelder-Mead", options={"xatol": 1e-7})
    (nu, c), fit = np.exp(best.x), fit_clutter(x, "k")
    assert (fit.model.shape, fit.model.power) == pytest.approx((nu, nu / c**2), rel=1e-5)
    assert fit.loglik == pytest.approx(-best.fun, abs=1e-3)


@pytest.mark.parametrize(
    ("law", "peer"), [("weibull", stats.weibull_min), ("lognormal", stats.lognorm)]
)
def test_classic_fits_match_scipy(law, peer):
    x = K(2.0).rvs(3000, rng=2)
    shape, _, scale = peer.fit(x, floc=0)
    assert list(fit_clutter(x, law).model.parameters.values()) == pytest.approx(
        [shape, scale], 1e-4
    )


@every_truth
def test_a_fit_is_at_least_as_likely_as_the_truth_and_not_much_more(truth):
    x = truth.rvs(20_000, rng=3)
    fit = fit_clutter(x, truth.name)
    assert fit.status == "ok"
    assert fit.loglik == pytest.approx(fit.model.logpdf(x).sum(), abs=0.01)
    free = fit.parameterisation.theta.size
    assert 0 < 2 * (fit.loglik - truth.logpdf(x).sum()) < stats.chi2.isf(1e-3, free)
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["model"] == truth.name
    assert pickle.loads(pickle.dumps(fit)).loglik == fit.loglik


@every_truth
def test_steps_and_a_rail_are_allowed_for(truth):
    x = np.minimum(truth.rvs(50_000, rng=4), np.ceil(truth.isf(0.01))).round()
    fit = fit_clutter(x, truth.name, faults={"offset": 0})  # else the interval also spans a cut
    low, high = fit.interval(pfa=0.01, level=0.999)
    assert low < truth.isf(0.01) < high < 1.15 * low


@settings(derandomize=True, deadline=None, max_examples=24)
@given(st.sampled_from(list(CLUTTER)), st.integers(-40, 40), st.integers(0, 99))
def test_units_change_nothing(law, exponent, seed):
    x, scale = K(1.0).rvs(500, rng=seed), 10.0**exponent
    plain, scaled = fit_clutter(x, law), fit_clutter(20 * np.log10(scale * x), law, kind="db")
    assert scaled.model.isf(1e-3) == pytest.approx(scale * plain.model.isf(1e-3), rel=2e-3, abs=0)
    assert scaled.loglik + 500 * np.log(scale) == pytest.approx(plain.loglik, abs=1e-3)


@pytest.mark.parametrize("law", ["k", "inverse-gaussian", "pareto-noise"])
def test_a_sample_without_texture_is_the_rayleigh_limit(law):
    z = np.random.default_rng(2).exponential(size=200)
    fit = fit_clutter(z, law, kind="intensity")
    assert (fit.status, fit.model.tail) == ("rayleigh-limit", 0)
    assert fit.model.isf(1e-4) ** 2 == pytest.approx(z.mean() * np.log(1e4), rel=1e-5)
    low, high = fit.interval("tail")
    assert low == 0 < high


def test_ignoring_noise_underrates_the_tail_and_knowing_it_helps():
    truth = NoisyPareto(2.5, 1 / 1.5, noise=1.0)
    x = truth.rvs(50_000, rng=5)
    unknown, known = (fit_clutter(x, "pareto-noise", noise=noise) for noise in (None, 1.0))
    assert truth.sf(fit_pareto(x).model.isf(1e-6)) > 1e-5
    assert known.model.noise == 1.0
    (low, high), wide = known.interval("a"), unknown.interval("a")
    assert low < 2.5 < high < low + np.ptp(wide)


@pytest.mark.parametrize(
    "x", [K(0.1).rvs(5000, 0), Pareto(0.3, 1).rvs(5000, 0)], ids=["k", "pareto"]
)
def test_nested_laws_never_fit_worse_on_extreme_clutter(x):
    assert fit_clutter(x, "pareto-noise").loglik > fit_pareto(x).loglik - 0.01
    mixtures = [fit_clutter(x, "rayleigh-mixture", k=k) for k in (1, 2, 3, 5)]
    assert np.all(np.diff([fit.loglik for fit in mixtures]) > 0)
    assert np.all(np.diff(mixtures[-1].model.powers) > 0)


def test_several_looks_resolve_components_that_one_look_merges():
    truth = RayleighMixture([0.6, 0.4], [1, 3], looks=16)
    x = truth.rvs(5000, rng=0)
    assert fit_clutter(x, "rayleigh-mixture", k=2, looks=16).loglik > truth.logpdf(x).sum()


@pytest.mark.parametrize("law", CLUTTER)
def test_a_batch_equals_a_loop_and_survives_a_bad_column(law):
    x = K(1.0).rvs((400, 3), rng=6)
    x[5, 1] = np.nan
    batch = fit_clutter(x, law)
    assert batch.status[1] == "not-finite"
    assert batch.model.isf(1e-3)[2] == pytest.approx(fit_clutter(x[:, 2], law).model.isf(1e-3))
    assert np.isnan(batch.model.isf(1e-3)[1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"law": "gamma"}, "law must"),
        ({"noise": 1}, "noise"),
        ({"law": "k-noise", "noise": -1}, "finite power"),
        ({"law": "rayleigh-mixture", "k": 0}, "k must"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        fit_clutter([1, 2, 3, 4, 5], **options)


@pytest.mark.parametrize("seed", range(4))
def test_a_component_that_a_rail_hides_is_named_whichever_it_is(seed):
    x = RayleighMixture([0.9, 0.1], [1, 1e6]).rvs(5000, seed).clip(0, 4)
    assert fit_clutter(x, "rayleigh-mixture", k=2).status == "not-converged"
    assert fit_clutter(x[x < 4], "rayleigh-mixture", k=2).status != "not-converged"
