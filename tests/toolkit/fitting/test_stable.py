import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, signal, stats

from seaclutter import Mixture, Stable, fit_stable
from seaclutter.compendium.recordings import load_record

STUDY = runpy.run_path(Path(__file__).parents[2] / "studies" / "stable_recovery.py")
METHODS = ["mle", "log-moments"]
TRUTH = np.array([1.5, 0.3, 2, 1])
SAMPLES = Stable.from_s0(*TRUTH).rvs(20_000, rng=5)
BOUND = STUDY["cramer_rao"](TRUTH, SAMPLES.size)


def s0(model):
    return np.array([model.alpha, model.beta, model.scale, model.loc_s0])


def test_tiny_units():
    x = 1e-8 * stats.levy_stable.rvs(1.6, 0, size=2000, random_state=np.random.default_rng(14))
    model = fit_stable(x).model
    assert model.alpha == pytest.approx(1.643, abs=5e-4)
    assert model.scale / 1e-8 == pytest.approx(1.012, abs=5e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(0.7, 0.6), (1, -0.5), (1.5, 0.3)])
def test_known_parameters_are_recovered(shape, method):
    runs = 16
    bias, spread = STUDY["recovery"](shape, method, 5000, runs, np.random.default_rng(1))
    assert abs(bias).max() < 4 / np.sqrt(runs)
    assert spread.max() < (1 + 4 / np.sqrt(2 * runs) if method == "mle" else 4)


@pytest.mark.parametrize("shape", [(0.5, 0.7), (0.7, 1), (1, 0), (1.5, -1), (1.97, 0.5)])
def test_another_optimiser_finds_nothing_better_on_the_raw_samples(shape):
    x = Stable.from_s0(*shape).rvs(3000, rng=2)
    fit = fit_stable(x)
    assert fit.status == "ok"
    assert fit.loglik == pytest.approx(fit.model.logpdf(x).sum(), abs=0.01)
    search = optimize.minimize(
        lambda p: min(-Stable.from_s0(*p).logpdf(x).sum(), 1e300),
        [*shape, 1, 0],
        method="Nelder-Mead",
        bounds=[(0.3, 2), (-1, 1), (0.1, 10), (-5, 5)],
        options={"maxfev": 200},
    )
    assert fit.loglik > -search.fun - 0.01


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.floats(-18, 12), st.floats(-1e3, 1e3), st.sampled_from(METHODS))
def test_units_and_offsets_change_nothing_else(exponent, offset, method):
    unit, x = 10**exponent, SAMPLES[:2000]
    plain, moved = (s0(fit_stable(each, method).model) for each in (x, unit * (x + offset)))
    np.testing.assert_allclose(moved / [1, 1, unit, unit] - [0, 0, 0, offset], plain, atol=1e-4)


def test_light_tails_give_the_gaussian_fit():
    x = np.random.default_rng(3).uniform(size=5000)
    model = fit_stable(x).model
    assert (model.alpha, model.beta) == (2, 0)
    np.testing.assert_allclose([model.scale, model.loc], [x.std() / np.sqrt(2), x.mean()], 1e-3)


def test_on_several_peaks_the_fit_is_no_worse_than_a_gaussian():
    x = Mixture([0.2, 0.6, 0.2], [-1, 0, 1], [0.15, 0.15, 0.15]).rvs(5000, rng=8)
    assert fit_stable(x).loglik > stats.norm(*stats.norm.fit(x)).logpdf(x).sum() - 1e-3


def test_one_spike_does_not_move_the_bulk():
    x = np.append(np.random.default_rng(4).normal(size=5000), 1e9)
    fit = fit_stable(x)
    assert fit.status == "ok"
    assert 1.98 < fit.model.alpha < 2
    assert fit.model.scale == pytest.approx(x[:-1].std() / np.sqrt(2), rel=0.01)


@pytest.mark.parametrize(
    "damage",
    [
        lambda x: 2 * np.round(x / 2),
        lambda x: np.clip(x, -8, 10),
        lambda x: np.append(x, np.zeros(4000)),
    ],
    ids=["steps", "clipping", "padding"],
)
def test_the_likelihood_allows_for_the_recorder(damage):
    fit = fit_stable(damage(SAMPLES))
    assert fit.status == "ok"
    assert (abs(s0(fit.model) - TRUTH) < 5 * BOUND).all()


@pytest.mark.parametrize("method", METHODS)
def test_the_interval_for_alpha_is_about_as_wide_as_the_bound(method):
    low, high = fit_stable(SAMPLES, method).interval("alpha")
    assert 0.5 < (high - low) / (2 * 1.96 * BOUND[0]) < 2.5


def test_log_moments_survive_steps_and_own_up_to_clipping():
    stepped = fit_stable(np.round(SAMPLES).clip(-30_000, 30_000).astype(np.int16), "log-moments")
    assert stepped.model.alpha == pytest.approx(1.5, abs=10 * BOUND[0])
    assert fit_stable(np.clip(SAMPLES, -8, 10), "log-moments").status == "clipped"


def test_log_moments_do_not_take_neighbours_for_independent():
    smooth = signal.lfilter(np.ones(8) / 8 ** (1 / 1.5), 1, Stable(1.5).rvs(100_000, rng=6))
    assert fit_stable(smooth, "log-moments").model.scale == pytest.approx(1, rel=0.05)


def test_a_tail_beyond_the_likelihoods_range_says_so():
    x = Stable(0.15).rvs(2000, rng=7)
    assert fit_stable(x).status == "out-of-range"
    assert fit_stable(x, "log-moments").model.alpha == pytest.approx(0.15, rel=0.1)


def test_a_batch_equals_a_loop_and_a_bad_column_is_marked():
    x = SAMPLES[:3000].reshape(1000, 3).copy()
    x[5, 1] = np.nan
    fit = fit_stable(x)
    assert fit.status.tolist() == ["ok", "not-finite", "ok"]
    assert fit.model.alpha[2] == fit_stable(x[:, 2]).model.alpha
    assert np.isnan(fit.model.pdf(0)).tolist() == [False, True, False]
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["parameters"]["beta"][1] is None


@pytest.mark.parametrize("name", ["fm-tail", "fish-school", "pinger", "echosounder", "shrimp"])
def test_the_likelihood_converges_on_recordings(name, recordings):
    x = load_record(name, recordings, None).samples
    fit = fit_stable(x)
    assert fit.status in ("ok", "poor-tail", "too-correlated")
    assert (fit.status == "ok") == (name in ("pinger", "shrimp"))  # the others end 19 dB short
    assert fit.loglik > fit_stable(x, "log-moments").loglik


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ([], "empty"),
        ([1, 2], "too few"),
        (np.ones(50), "constant"),
        ([1, 2, np.nan, 4, 5], "NaN"),
        (np.arange(9) * 1j, "real"),
        (list("hello"), "numbers"),
    ],
)
def test_bad_samples_are_named(x, cause, method):
    with pytest.raises(ValueError, match=cause):
        fit_stable(x, method)


def test_an_unknown_method_lists_the_known_ones():
    with pytest.raises(ValueError, match="log-moments"):
        fit_stable(SAMPLES, "quantiles")


def test_at_the_gaussian_limit_intervals_reach_two_and_leave_beta_open():
    fit = fit_stable(Stable(2).rvs(3000, rng=0))
    low, high = fit.interval("alpha")
    assert 1.9 < low < high == 2
    assert fit.interval("beta") == (-1, 1)
