import numpy as np
import pytest
from scipy import stats

import seaclutter as sc
from seaclutter.fitting import intervals
from seaclutter.fitting.fit import SOUND
from seaclutter.fitting.inspection import one_record
from seaclutter.fitting.pareto_methods import METHODS
from seaclutter.pareto.law import cramer_rao

LAW = sc.Pareto(2.5, 0.3)
RAYLEIGH = sc.Pareto.from_tail(0, 2)


def covers(interval, truth):
    return np.mean((interval[0] <= truth) & (truth <= interval[1]))


def test_the_jackknife_of_a_mean_is_the_batch_means_error():
    x = np.random.default_rng(0).normal(size=1600)
    influences = intervals.jackknife(lambda part: part.values.mean(), one_record(x, "signed"))
    assert np.sqrt(influences @ influences) == pytest.approx(
        stats.sem(x.reshape(16, -1).mean(axis=1))
    )


def test_symmetric_influences_give_students_t():
    influences = np.arange(16.0) * 7 % 16
    found = intervals.critical_values(influences, 0.95, samples=1000)
    assert found == pytest.approx(stats.t(15).interval(0.95))


@pytest.mark.parametrize(("stride", "samples"), [(1, 1000), (7, 0)])
def test_blocks_count_as_three_if_they_drift_or_the_record_is_too_short(stride, samples):
    thirds = np.sqrt(15 / 2) * np.array(stats.t(2).interval(0.95))
    influences = np.arange(16.0) * stride % 16
    assert intervals.critical_values(influences, 0.95, samples) == pytest.approx(thirds)


@pytest.mark.parametrize(
    ("n", "width", "time"), [(64, 0.03, 30), (256, 0.03, 30), (256, 0.001, 100)]
)
def test_few_records_shorter_than_their_texture_are_sound_and_miss_the_level(n, width, time):
    law = sc.K(0.5)
    x = abs(sc.simulate_clutter(law, (n, 400), 5, texture_time=time, doppler_width=width))
    fit = sc.fit_clutter(x, "k")
    low, high = fit.interval(pfa=1e-4)
    missed = ~((low <= law.isf(1e-4)) & (law.isf(1e-4) <= high))
    assert np.mean(missed & np.isin(fit.status, SOUND)) < 0.1 + 2 * np.sqrt(0.09 / 400)


@pytest.mark.parametrize("offset", [0, 0.5])
@pytest.mark.parametrize(("n", "width", "time"), [(256, 0.03, 30), (1024, 0.001, 100)])
def test_sound_fits_of_a_few_independent_samples_are_still_covered(n, width, time, offset):
    c = sc.simulate_clutter(LAW, (n, 400), 3, texture_time=time, doppler_width=width)
    fit = sc.fit_pareto(c + offset)
    sound = np.isin(fit.status, SOUND)
    least = 0.9 - 2 * np.sqrt(0.09 / sound.sum())
    assert covers(np.array(fit.interval("tail"))[:, sound], LAW.tail) > least


def test_iq_that_keeps_to_one_phase_is_named_though_its_amplitudes_look_independent():
    c = sc.simulate_clutter(LAW, (64, 100), 0, doppler_width=0.0003)
    assert np.mean(np.isin(sc.fit_pareto(c).status, SOUND)) < 0.25
    assert np.isin(sc.fit_pareto(sc.simulate_clutter(LAW, (64, 100), 0)).status, SOUND).all()


def test_the_sandwich_agrees_with_refitting():
    fit = sc.fit_pareto(LAW.rvs(20_000, 0))
    refitted = intervals.jackknife(
        lambda part: fit.estimator(part).parameterisation.theta, fit.record
    )
    assert intervals.sandwich(fit.parameterisation, fit.record) == pytest.approx(refitted, abs=2e-4)


@pytest.mark.parametrize(
    ("law", "time"), [(LAW, 0), (LAW, 20), (sc.Pareto(60, 1), 0), (RAYLEIGH, 0)]
)
def test_coverage(law, time):
    runs = 150
    fit = sc.fit_pareto(abs(sc.simulate_clutter(law, (10_000, runs), 0, texture_time=time)))
    least = 0.95 - 3 * np.sqrt(0.95 * 0.05 / runs)
    low, high = fit.interval("a")
    assert covers((low, high), law.a) > least
    assert covers(fit.interval(pfa=1e-4), law.isf(1e-4)) > least
    if law is LAW:
        textbook = 1.96 * fit.model.a * cramer_rao(fit.model.a, 10_000)[0]
        if time:  # the negative control: ignoring correlation must fail
            assert covers((fit.model.a - textbook, fit.model.a + textbook), law.a) < 0.7
        else:
            assert np.mean((high - low) / (2 * textbook)) < 1.2


@pytest.mark.parametrize("method", METHODS)
def test_at_the_rayleigh_limit_an_interval_still_has_width(method):
    z = np.random.default_rng(2).exponential(size=200)
    fit = sc.fit_pareto(z, kind="intensity", method=method)
    low, high = fit.interval("a")
    assert 0 < low < 30 and high == np.inf
    low, high = fit.interval(pfa=1e-3)
    assert low < fit.model.isf(1e-3) < high


def test_at_the_gaussian_limit_alpha_still_has_a_range():
    fits = [sc.fit_stable(np.random.default_rng(seed).normal(size=2000)) for seed in range(4)]
    assert all(1.8 < fit.interval("alpha")[0] < 1.9995 for fit in fits)


def test_a_higher_level_is_wider():
    fit = sc.fit_pareto(LAW.rvs(5000, 0))
    (low, high), (lower, higher) = fit.interval("b"), fit.interval("b", level=0.99)
    assert lower < low < fit.model.b < high < higher


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"parameter": "c"}, "'a', 'b'"),
        ({"pfa": 2}, "pfa must"),
        ({"pfa": 0.1, "level": 95}, "level must"),
    ],
)
def test_bad_requests_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        sc.fit_pareto(LAW.rvs(100, 0)).interval(**options)
