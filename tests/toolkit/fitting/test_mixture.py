import json
import pickle
import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from seaclutter import Mixture, fit_mixture
from seaclutter.checks import SampleError
from seaclutter.compendium.recordings import load_record
from seaclutter.compendium.summaries import load_summary
from seaclutter.fitting.mixture_intervals import IntervalProblem, problems
from seaclutter.mixture.acceleration import accelerated_em
from seaclutter.mixture.em import e_step, m_step
from seaclutter.mixture.orders import score_orders
from seaclutter.mixture.peaks import random_start
from seaclutter.mixture.search import best_mixtures

R = np.random.default_rng
TABLE_1 = Mixture([0.4, 0.6], [0, 0], [1, 2])


@pytest.fixture(scope="module")
def study():
    return runpy.run_path(str(Path(__file__).parents[2] / "studies" / "mixture_maxima.py"))


def at_peak_one(name, folder):
    x = load_record(name, folder, np.zeros).samples.astype(float)
    return x / abs(x).max()


def test_does_not_stop_early():
    r = R(5)
    fit = fit_mixture(r.normal(size=20000) * np.where(r.random(20000) < 0.4, 1, 2), 2)
    assert fit.status == "ok"
    assert fit.loglik == pytest.approx(-38512.55, abs=0.01)
    np.testing.assert_allclose(fit.model.sigmas, [1.015, 2.010], atol=0.002)


def test_small_units():
    r = R(6)
    x = 1e-5 * np.r_[r.normal(-3, 1, 1000), r.normal(3, 0.5, 1000)]
    np.testing.assert_allclose(fit_mixture(x).model.sigmas, [0.989e-5, 0.508e-5], rtol=1e-3)


@pytest.mark.parametrize("order", ["auto", "bic"])
def test_adc_steps_are_no_components(order):
    fit = fit_mixture(np.round(R(7).normal(0, 1, 5000)), order=order)
    assert fit.model.sigmas == pytest.approx([0.99], abs=0.005)


@pytest.mark.parametrize("order", ["auto", "bic"])
def test_rails_are_no_components(order):
    fit = fit_mixture(np.clip(R(8).normal(size=5000), -1.5, 1.5), order=order)
    assert fit.model.sigmas == pytest.approx([1.01], abs=0.005)
    assert fit.health.clipped == pytest.approx(0.139, abs=0.001)
    assert "peaks" in fit.orders[0].picked_by


def test_steps_and_rails_reach_the_maximum_of_the_interval_likelihood():
    x = np.clip(np.round(2 * TABLE_1.rvs(20_000, rng=2)), -6, 7)
    levels, counts = np.unique(x, return_counts=True)
    edges = np.r_[-np.inf, levels[:-1] + 0.5, np.inf]

    def cost(p):
        cdf = stats.norm.cdf(edges[:, None], p[1:3], p[3:]) @ [p[0], 1 - p[0]]
        return -counts @ np.log(np.diff(cdf))

    best = optimize.minimize(cost, [0.4, 0, 0, 2, 4], method="Nelder-Mead", tol=1e-7)
    fit = fit_mixture(x, start=Mixture([0.5, 0.5], [0, 0], [1, 5]))
    assert fit.loglik == pytest.approx(-best.fun, abs=1e-3)
    np.testing.assert_allclose(fit.model.sigmas, best.x[3:], rtol=1e-3)


ALPHA, MU, SIGMA = THETA = np.array([[0.2, 0.5, 0.3], [-2, 0, 1], [0.5, 1, 3]])


def test_the_step_on_intervals_is_the_papers_on_the_values_expected_within_them():
    edges, counts = np.array([-np.inf, -1.5, 0, 0.5, 2, np.inf]), np.array([3.0, 9, 4, 7, 2])
    x = np.arange(-30, 30, 1e-3) + 5e-4
    density, cell = stats.norm.pdf(x[:, None], MU, SIGMA) @ ALPHA, edges.searchsorted(x) - 1
    copies = density * (counts / np.bincount(cell, density))[cell]
    expected = m_step(x, e_step(x, ALPHA, MU, SIGMA), copies)
    ends = np.array([edges[:-1], edges[1:]])
    problem = IntervalProblem(np.empty(0), counts, np.zeros(5), False, ends)
    assert problem.iterate(THETA[None])[0][0] == pytest.approx(np.array(expected), abs=1e-6)


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(1, 5), st.sampled_from([0, 0.5]))
def test_no_step_on_intervals_lowers_the_likelihood(seed, k, step):
    x = np.clip(R(seed).standard_t(3, 1500), -3, 2)
    x = step * np.round(x / step) if step else x
    problem, _ = problems(fit_mixture(x, 1).record.summary(), step, None, False)
    path = list(problem.plain_path(problem.start(random_start(x, k, seed)), 10, -np.inf))
    accelerated_em(problem, path[-1], 1e-6, 10, callback=path.append)
    assert np.diff(problem.loglik(np.concatenate(path))).min() > -1e-8


def test_an_offset_in_single_precision():
    fit = fit_mixture((1e4 + R(9).normal(size=2000)).astype("f4"))
    assert fit.model.sigmas == pytest.approx([1.0016], abs=1e-4)


def test_a_small_narrow_component():
    r = R(10)
    fit = fit_mixture(np.r_[r.normal(0, 1, 5000), r.normal(1, 0.05, 250)], 2)
    assert fit.loglik == pytest.approx(-7323.04, abs=0.01)
    assert (fit.model.weights[1], fit.model.means[1]) == pytest.approx((0.046, 1), abs=5e-4)


def test_the_doubled_zero_of_truncation_is_no_component():
    x = (100 * Mixture([0.5, 0.5], [0, 0], [1, 5]).rvs(65_000, rng=0)).astype("i2")
    fit = fit_mixture(x)
    assert fit.model.sigmas == pytest.approx([100, 500], rel=0.03)
    assert min(row.model.sigmas.min() for row in fit.orders) > 1.5


def test_noise_fainter_than_a_step_is_still_measured():
    x = np.round(Mixture([0.9, 0.1], [0, 0], [0.4, 20]).rvs(65_000, rng=0))
    assert fit_mixture(x).model.sigmas == pytest.approx([0.4, 20], rel=0.03)


def test_the_teeth_of_a_blurred_comb_are_no_components():
    x = 50 * np.round(R(0).normal(0, 8, 30_000)) + R(1).normal(0, 2, 30_000)
    assert fit_mixture(x, order="bic").model.sigmas == pytest.approx([400], rel=0.02)


@pytest.mark.parametrize(
    "second", [[1e9], 1e8 + R(1).normal(size=30), 1e-8 * R(1).normal(size=3000), [-1e30, 1e3]]
)
def test_scales_far_apart_leave_the_main_component_alone(second):
    x = R(0).normal(size=3000)
    fit = fit_mixture(np.r_[x, second])
    assert abs(fit.model.sigmas - x.std()).min() < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_a_coarse_summary_of_many_samples_invents_no_components(seed):
    assert fit_mixture(TABLE_1.rvs(1_500_000, rng=seed), max_k=5).model.k == 2


def test_a_few_levels_still_show_two_components():
    x = np.round(Mixture([0.6, 0.4], [-0.5, 1], [0.4, 0.7]).rvs(100_000, rng=0))
    assert fit_mixture(x, max_k=3).model.means == pytest.approx([-0.5, 1], abs=0.1)


@pytest.mark.parametrize("size", [30, 66_666])
def test_a_distant_cluster_is_one_component_of_its_own_width(size):
    far = 1e5 + R(4).normal(size=size)
    fit = fit_mixture(np.r_[R(3).normal(size=200_000), far], max_k=5)
    assert fit.model.sigmas == pytest.approx([1, far.std()], rel=0.01)


def test_one_component_is_the_mean_and_deviation():
    x = R(0).standard_t(2, 10_000)
    model = fit_mixture(x, 1).model
    assert (*model.means, *model.sigmas) == pytest.approx((x.mean(), x.std()), rel=1e-9)


@settings(max_examples=15)
@given(st.floats(-18, 18), st.floats(-100, 100), st.integers(0, 99))
def test_units_and_offset_change_nothing_else(exponent, offset, seed):
    x, unit = Mixture([0.2, 0.5, 0.3], [-3, 0, 0], [0.5, 1, 4]).rvs(3000, rng=seed), 10**exponent
    plain, moved = fit_mixture(x, 3), fit_mixture(unit * (x + offset), 3)
    np.testing.assert_allclose(moved.model.sigmas / unit, plain.model.sigmas, rtol=1e-5)
    np.testing.assert_allclose(moved.model.means / unit - offset, plain.model.means, atol=1e-5)
    assert moved.loglik + x.size * np.log(unit) == pytest.approx(plain.loglik, abs=1e-4)


def test_zero_mean_components():
    x = 0.1 + TABLE_1.rvs(5000, rng=1)
    best = optimize.minimize(
        lambda p: -np.log(stats.norm.pdf(x[:, None], 0, p[1:]) @ [p[0], 1 - p[0]]).sum(),
        [0.4, 1, 2],
        method="Nelder-Mead",
    )
    fit = fit_mixture(x, zero_mean=True)
    assert not any(row.model.means.any() for row in fit.orders)
    assert fit.loglik == pytest.approx(-best.fun, abs=0.01)
    assert fit.orders[1].aic == pytest.approx(2 * 3 + 2 * best.fun, abs=0.02)


@pytest.mark.parametrize("start", ["histogram", "random", TABLE_1])
def test_a_single_start_reaches_an_easy_maximum(start):
    x = TABLE_1.rvs(5000, rng=2)
    fit = fit_mixture(x, 2, start=start, rng=0)
    assert fit.loglik == pytest.approx(fit_mixture(x, 2).loglik, abs=0.01)


def test_a_given_start_is_followed_even_to_a_lesser_maximum():
    x = Mixture([0.6, 0.3, 0.1], [-10, 0, 10], 1).rvs(3000, rng=3)
    fit = fit_mixture(x, start=Mixture([0.9, 0.1], [-7, 10], [5, 1]))
    assert fit.model.means[1] == pytest.approx(10, abs=0.3)
    assert fit.loglik < fit_mixture(x, 2).loglik - 100


def test_a_batch_equals_a_loop_and_survives_a_bad_column():
    x = np.column_stack([TABLE_1.rvs(4000, rng=4), R(4).normal(size=4000), np.ones(4000)])
    fit = fit_mixture(x, max_k=3)
    assert list(fit.status) == ["ok", "ok", "constant"]
    for column in range(2):
        alone = fit_mixture(x[:, column], max_k=3)
        assert fit.loglik[column] == alone.loglik
        assert fit.model.isf(1e-3)[column] == pytest.approx(alone.model.isf(1e-3))
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["model"] == "mixture"


@pytest.mark.parametrize("zero_mean", [False, True])
def test_intervals_cover_the_truth(zero_mean):
    fits = (fit_mixture(TABLE_1.rvs(8000, rng=seed), 2, zero_mean=zero_mean) for seed in range(20))
    low, high = np.array([fit.interval("sigmas") for fit in fits]).transpose(1, 0, 2)
    assert ((low < TABLE_1.sigmas) & (TABLE_1.sigmas < high)).sum(axis=0).min() >= 16
    assert (high - low).max() < 0.6


def test_a_fit_survives_pickling():
    fit = fit_mixture(TABLE_1.rvs(2000, rng=5), 2)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fit)).model.sigmas, fit.model.sigmas)


def test_a_long_record_takes_less_than_twice_its_size():
    x = R(0).standard_normal(8_000_000, dtype="f4")
    tracemalloc.start()
    fit_mixture(x, max_k=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 8 * x.size


@pytest.mark.parametrize(
    "x, options, cause",
    [
        ([], {}, "empty"),
        ([1, 2, np.nan, 4], {}, "NaN"),
        ([3.0] * 9, {}, "constant"),
        (np.arange(9) * 1j, {}, "real"),
        (list("abcd"), {}, "numbers"),
        (np.arange(9), {"k": 4}, "too few samples for 4 components"),
        (np.arange(9), {"k": 0}, "k must be"),
        (np.arange(9), {"k": 2.5}, "k must be"),
        (np.arange(9), {"max_k": 1000}, "max_k must be"),
        (np.arange(9), {"order": "best"}, "order must be"),
        (np.arange(9), {"start": "kmeans"}, "start must be"),
        (np.arange(9), {"start": TABLE_1, "k": 3}, "does not suit"),
    ],
)
def test_bad_input_is_named(x, options, cause):
    with pytest.raises(ValueError, match=cause):
        fit_mixture(x, **options)


@st.composite
def awkward_records(draw):
    """Runs of noise, steps, constants and spikes, on scales far apart."""
    rng, runs = R(draw(st.integers(0, 99))), []
    for _ in range(draw(st.integers(1, 4))):
        z = rng.normal(size=draw(st.sampled_from([1, 2, 5, 40, 700, 3000])))
        shape = draw(st.sampled_from([z, 0 * z, np.round(2 * z), np.clip(z, -1, 1), z**5]))
        scale = draw(st.sampled_from([1, 1, 1e-9, 1e-3, 1e6]))
        runs.append(scale * shape + draw(st.sampled_from([0, 0, 0.37, -5, 1e7])))
    return np.concatenate(runs)


@settings(max_examples=60)
@given(
    awkward_records(),
    st.sampled_from(["best", "best", "histogram", "random", TABLE_1]),
    st.booleans(),
)
def test_any_record_gets_a_valid_law_or_a_named_refusal(x, start, zero_mean):
    try:
        fit = fit_mixture(x, max_k=4, start=start, zero_mean=zero_mean, rng=0)
    except SampleError as error:
        assert error.status in ("too-short", "constant", "clipped")
        return
    for row in fit.orders:
        assert Mixture(**row.model.parameters).k == row.k
        assert np.isfinite([row.loglik, row.mse]).all()


def test_random_mixtures_reach_em_from_the_truth(study):
    assert min(study["lead_over_truth"](seed) for seed in range(12)) > -0.5


def test_the_fm_tail(recordings, study):
    x = at_peak_one("fm-tail", recordings)
    assert fit_mixture(x, 3).model.logpdf(x).sum() >= 49_676
    assert study["lead_over_peer"](x, 2, study["restarts"](x, 2))[0] > -0.5


@pytest.mark.parametrize("name", ["fm-tail", "fish-school", "pinger", "echosounder"])
def test_the_summary_scores_recordings_as_their_samples_do(name, recordings, study):
    x = at_peak_one(name, recordings)
    fit = fit_mixture(x)
    for row in fit.orders:
        exact = study["score"](
            row.model.parameters.values(), x, fit.record.floor, fit.record.ceiling
        )
        assert row.loglik == pytest.approx(exact, abs=5)


@pytest.mark.parametrize("name", ["fm-tail", "fish-school", "pinger", "echosounder-tail"])
def test_the_plain_search_agrees_on_the_measured_records(name):
    x = load_summary(name).samples
    rows = score_orders(x, best_mixtures(x, 4))
    for plain, inspected in zip(rows, fit_mixture(x, max_k=4).orders, strict=True):
        assert plain.loglik == pytest.approx(inspected.model.logpdf(x).sum(), abs=0.5)
        assert plain.picked_by == inspected.picked_by


def test_the_pinger_has_three_peaks_and_no_component_on_a_tooth(recordings):
    fit = fit_mixture(load_record("pinger", recordings, np.zeros).samples * 32768)
    assert "peaks" in fit.orders[2].picked_by
    assert min(row.model.sigmas.min() for row in fit.orders) > 49.3
