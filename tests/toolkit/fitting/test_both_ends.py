"""A sound law explains the bulk and both ends of its record."""

import re

import numpy as np
import pytest

import seaclutter as sc
from seaclutter.compendium.recordings import load_record
from seaclutter.fitting.fit import SOUND

R, S, P = np.random.default_rng, sc.simulate_clutter, sc.Pareto(2.5, 0.3)
SEEDS = range(3)


def stated_miss(fit):
    """The rate and the signed decibels in a reason."""
    rate, miss, side = re.search(r"rate of (\S+) is (\S+) dB too (\w+)", fit.reason).groups()
    return float(rate), float(miss) * (1 if side == "high" else -1)


@pytest.mark.parametrize("gate", [0.01, 0.05, 0.2])
def test_gated_samples_are_named(gate):
    x = np.sort(P.rvs((20_000, 4), rng=0), axis=0)[int(gate * 20_000) :]
    x = R(0).permuted(x, axis=0)
    x[1, 1] = 1e-3  # one stray sample does not hide the gate
    x[:, 2] = (100 * x[:, 2]).round()
    batch = sc.fit_pareto(x)
    assert batch.status.tolist() == ["poor-fit"] * 4 and "gate" in batch[0].reason


@pytest.mark.parametrize("seed", SEEDS)
def test_looks_never_run_to_their_bound(seed):
    z = 5000 * R(seed).pareto(2, 5000)
    fit = sc.fit_pareto(z[z > 500], kind="intensity")
    assert fit.status == "poor-fit" and fit.model.looks < 999


@pytest.mark.parametrize("law", [P, sc.Rayleigh(), sc.K(1)], ids=lambda law: law.name)
@pytest.mark.parametrize("n", [300, 20_000])
@pytest.mark.parametrize("kind", [None, "intensity"])
def test_positive_decibels_are_not_taken_for_looks(law, n, kind):
    db = 20 * np.log10(law.rvs((n, 3), rng=1)) + [70, 100, 200]
    assert sc.fit_pareto(db, kind=kind).status.tolist() == ["poor-fit"] * 3


@pytest.mark.parametrize(
    ("law", "model"), [(sc.K(1), "pareto"), (sc.K(1), "lognormal"), (sc.Pareto(2, 1), "k")]
)
def test_a_contradicted_tail_is_named_with_its_miss(law, model):
    x = law.rvs((50_000, 2), rng=0)
    batch = sc.fit_clutter(x, model)
    for i in range(2):
        assert batch[i].status in ("poor-tail", "poor-fit")
    if model != "lognormal":  # which misses the bulk as well
        rate, miss = stated_miss(batch[1])
        level = np.quantile(x[:, 1], 1 - rate)
        assert miss == pytest.approx(20 * np.log10(batch[1].model.isf(rate) / level), abs=0.4)
        assert abs(miss) > 3


def test_a_spike_where_the_law_expects_its_largest_sample_hides_no_miss():
    x = sc.K(1).rvs(50_000, rng=0)
    plain = sc.fit_pareto(x)
    assert plain.model.a == pytest.approx(sc.fit_pareto(x, faults="none", looks=1).model.a)
    x[7] = plain.model.isf(1 / len(x))
    assert (plain.status, sc.fit_pareto(x).status) == ("poor-tail", "poor-tail")


def test_pareto_misses_the_tail_of_ipix_file_30_and_of_each_quarter(recordings):
    c = sc.read(recordings / "radar" / "ipix_real_target_30_clutter_only.npy", repair=True).samples
    fit = sc.fit_pareto(c)
    assert (fit.status, round(fit.model.a, 2)) == ("poor-tail", 0.62)
    assert stated_miss(fit) == pytest.approx((1e-3, 17), rel=0.05)
    assert not np.isin(sc.fit_pareto(c.reshape(4, -1).T).status, SOUND).any()


def test_a_record_too_correlated_to_check_is_not_sound():
    batch = sc.fit_pareto(S(P, (1024, 60), rng=0, texture_time=100, doppler_width=0.001))
    far = np.array([sc.ks_distance(batch[i].record, batch[i].model) > 0.2 for i in range(60)])
    assert far.any() and not np.isin(batch.status[far], SOUND).any()
    assert "too-correlated" in batch.status[far]


@pytest.mark.parametrize("texture_time", [0, 30])
def test_the_right_law_stays_sound(texture_time):
    for law, model in (P, "pareto"), (sc.K(0.5), "k"):
        c = S(law, (10_000, 50), rng=0, texture_time=texture_time, doppler_width=0.03)
        assert np.isin(sc.fit_clutter(abs(c), model).status, SOUND).mean() >= 0.98


def test_a_law_that_holds_ranks_above_a_likelier_one_that_does_not(recordings):
    table = sc.compare(load_record("fm-tail", recordings, None).samples)
    assert table["status"][:2].to_dict() == {"mixture": "ok", "stable": "poor-tail"}
    assert table.index[0] == "mixture" and table.loc["stable", "behind"] == 0


def test_the_ranking_gives_the_record_s_own_ks(recordings):
    c = sc.read(next((recordings / "radar").glob("2021*.mat")), variable="extracted_T2").samples
    ks = sc.compare(c, laws=["pareto", "rayleigh"])["ks"]
    assert ks.to_dict() == pytest.approx({"pareto": 0.007, "rayleigh": 0.040}, abs=5e-4)


@pytest.mark.parametrize(
    ("sigma", "offset"), [(0.5, 0), (0.4, 0.1 + 0.05j), (0.6, 0.45 + 0.4j), (0.45, 128.2 + 127.5j)]
)
def test_no_law_wins_by_fitting_the_lattice(sigma, offset):
    c = (sigma * R(0).normal(size=(10_000, 2)) @ [1, 1j] + offset).round()
    table = sc.compare(c, laws=["rayleigh", "lognormal", "weibull", "k"])
    assert table.index[0] == "rayleigh"
    spiked, plain = (sc.fit_clutter(c, name) for name in ("rayleigh-mixture", "rayleigh"))
    assert spiked.loglik < plain.loglik + 7  # as four spare parameters are in 99 records of 100
    assert plain.model.power == pytest.approx(2 * sigma**2, rel=0.05)


@pytest.mark.parametrize(
    ("fitter", "x"),
    [
        (sc.fit_pareto, sc.Pareto(2.5, 0.3, looks=4).rvs(5000, rng=0)),
        (sc.fit_pareto, sc.Pareto(2.5, 0.3, looks=4).rvs(500, rng=1)),
        (sc.fit_pareto, (20 * sc.Pareto(2.5, 0.3, looks=4).rvs(5000, rng=2)).round()),
        (sc.fit_pareto, R(0).random(5000)),
        (sc.fit_mixture, sc.Mixture([0.5, 0.5], [0, 0], [1, 3]).rvs(5000, rng=0)),
    ],
)
def test_sorted_samples_give_the_result_of_unsorted_ones(fitter, x):
    plain = fitter(x)
    batch = fitter(np.c_[np.sort(x), x, np.sort(x)[::-1]])
    for fit in fitter(np.sort(x)), batch[0], batch[2]:
        assert fit.status == plain.status
        assert fit.model.isf([0.5, 1e-3]) == pytest.approx(plain.model.isf([0.5, 1e-3]), 1e-3, 1e-3)


@pytest.mark.parametrize("slope", [1.5, 2.5])
def test_a_rounded_drift_is_not_taken_for_sorted_samples(slope):
    drift = (40 + 30j + (slope + 0.4j) * np.arange(65)).round()
    fit = sc.fit_pareto(drift)
    assert fit.status not in SOUND
    assert (fit.record.iq[0] == drift.real).all()


@pytest.mark.parametrize("top", [2047, 2048])
def test_magnitudes_of_clipped_iq_are_named_for_every_seed(top):
    c = (900 * S(P, (40_000, 12), rng=1)).round()
    x = np.hypot(c.real.clip(-2048, top), c.imag.clip(-2048, top))
    assert sc.fit_pareto(x).status.tolist() == ["clipped"] * 12


@pytest.mark.parametrize("steady", [0.8, 1.4, 3])
def test_a_steady_echo_is_not_called_clipped(steady):
    batch = sc.fit_pareto(abs(S(sc.Rayleigh(), (20_000, 4), rng=3) + steady))
    assert "clipped" not in batch.status and not batch.health.clipped.any()


def test_short_slow_records_have_finite_fits():
    c = (30 * S(P, (16, 3000), rng=0, texture_time=100, doppler_width=0.03)).round()
    c[:, 0] = (30 * S(P, 16, rng=2977, texture_time=100, doppler_width=0.03)).round()
    batch = sc.fit_pareto(c)
    assert batch.n[0] and np.isfinite((batch.model.power + batch.health.offset)[batch.n > 0]).all()


@pytest.mark.parametrize("kind", [None, "signed"])
def test_a_law_that_is_nan_is_never_sound(kind):
    fit = sc.fit_with(lambda _: sc.Rayleigh.unchecked(power=np.nan), P.rvs(500, rng=0), kind=kind)
    assert fit.status == "not-converged"


@pytest.mark.parametrize("mean", [0.2, 0.7, 1.5, 3])
def test_counts_are_not_clipped_at_zero(mean):
    assert sc.fit_mixture(R(0).poisson(mean, 5000), k=1).health.clipped == 0


def test_a_law_is_not_held_to_another_law_s_bound():
    x = sc.InverseGaussian(1 / 200, 1).rvs((20_000, 400), rng=0)[:, 374]
    fit = sc.fit_clutter(x, "inverse-gaussian", looks=1)
    assert (fit.status, round(fit.model.tail)) == ("ok", 200)  # where Pareto's search ends


@pytest.mark.parametrize("kind", ["amplitude", "intensity"])
def test_rails_that_no_sample_could_be_within_are_refused(kind):
    with pytest.raises(ValueError, match="upper rail is -1"):
        sc.fit_pareto(P.rvs(500, rng=0), kind=kind, faults={"rails": (-20, -1)})


@pytest.mark.parametrize("law", ["pareto", "k", "weibull"])
def test_one_silent_sample_among_decibels_hardly_moves_a_fit(law):
    levels = 20 * np.log10(sc.Pareto(3, 1).rvs(2000, rng=0) / 9)
    silent, plain = (
        sc.fit_clutter(x, law, kind="db") for x in (np.append(levels, -np.inf), levels)
    )
    assert silent.status == plain.status
    assert silent.model.isf(1e-3) == pytest.approx(plain.model.isf(1e-3), rel=0.01)
