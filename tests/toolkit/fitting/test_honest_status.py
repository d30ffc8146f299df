"""A fit that says "ok" is right: nothing is imagined on clean samples, and no fault is missed."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import seaclutter as sc
from seaclutter.fitting.pareto_methods import METHODS
from seaclutter.fitting.record import Health

R, S, P = np.random.default_rng, sc.simulate_clutter, sc.Pareto(2.5, 0.3)
IQ = S(P, 50_000, rng=0)
SOUND = ("ok", "rayleigh-limit")
FOUR_LOOKS = (lambda r: r.gamma(4, 1 / 4, 20_000) / r.gamma(2.5, 1, 20_000))(R(21))


def covers(fit, name, truth, level=0.99):
    low, high = fit.interval(name, level=level)
    return low <= truth <= high


def each_part(function, c):
    return function(c.real) + 1j * function(c.imag)


INT8 = each_part(lambda part: np.clip(part.round(), -128, 127), 50 * IQ)


def test_a_narrow_spectrum_is_not_an_offset():
    fit = sc.fit_pareto(S(P, 256, rng=6, texture_time=100, doppler_width=0.001))
    assert (fit.health, round(fit.model.a, 1)) == (Health("iq"), 2.9)
    batch = sc.fit_pareto(S(P, (64, 300), rng=0, texture_time=100, doppler_width=0.001))
    assert batch.n.all() and np.count_nonzero(batch.health.offset + batch.health.imbalance) <= 3
    assert sc.fit_pareto(S(P, (256, 500), rng=1, texture_time=100, doppler_width=0.001)).n.all()


@pytest.mark.parametrize(("sigma", "steps"), [(0.9, (1, 1)), (0.5, (1, 1)), (0.9, (1, 0.7))])
def test_coarse_steps_are_not_an_imbalance(sigma, steps):
    r = R(23)
    i, q = (
        (r.normal(at, sigma, 60_000) / s).round() * s
        for at, s in zip((0.3, -0.2), steps, strict=True)
    )
    fit = sc.fit_pareto(i + 1j * q)
    assert fit.status in SOUND and fit.interval("a")[1] == np.inf
    assert (fit.health.imbalance, fit.health.offset) == (0, pytest.approx(0.3 - 0.2j, abs=0.05))


@pytest.mark.parametrize("seed", [30, 64, 196, 283, 307, 487])
def test_a_slow_peak_is_not_a_rail(seed):
    x = abs(S(P, 1024, rng=seed, texture_time=1000, doppler_width=0.001))
    assert sc.fit_pareto((20 * np.log10(x)).round(), kind="db").health.clipped == 0


@pytest.mark.parametrize("gain", [None, 10, 1000])
def test_held_or_resampled_values_are_not_a_rail(gain):
    x = abs(IQ[:2000]) if gain is None else (gain * abs(IQ[:2000])).round()
    for each in (x.repeat(40), x[np.arange(0, 2000, 0.13).astype(int)]):
        health = sc.fit_pareto(each).health
        assert (health.clipped, health.padding) == (0, 0)


@pytest.mark.parametrize(
    "db",
    [
        np.sort(20 * np.log10(P.rvs(20_000, rng=0))).round(),
        20 * np.log10(abs(c := (3 * IQ).round())[c != 0]),
        (20 * np.log10(abs(c)[c != 0])).round(),
    ],
)
def test_the_reference_of_decibels_changes_nothing(db):
    fits = [sc.fit_pareto(db + constant, kind="db") for constant in (0, -60, -3, -6, 20)]
    assert [fit.model.a for fit in fits] == pytest.approx([fits[0].model.a] * 5, rel=1e-4)
    assert not any(fit.health.padding for fit in fits)


def test_minus_infinite_decibels_are_zeros():
    c = (3 * IQ).round()
    with np.errstate(divide="ignore"):
        fit = sc.fit_pareto(20 * np.log10(abs(c)), kind="db")
    assert fit.model.a == pytest.approx(sc.fit_pareto(c).model.a, rel=1e-3)


X = P.rvs(20_000, rng=0)


@pytest.mark.parametrize(
    ("x", "kind", "rounded_as"),
    [
        (np.sqrt((X**2).round(1)), "amplitude", "intensity"),
        ((2 * X).round() ** 2, "intensity", "amplitude"),
        (10 ** (3 * (20 * np.log10(X) / 3).round() / 20), "amplitude", "db"),
        (abs((1.5 * IQ).round()) ** 2, "intensity", "iq"),
    ],
)
def test_rounded_in_another_kind(x, kind, rounded_as):
    fit = sc.fit_pareto(x, kind=kind)
    assert (fit.status, fit.health.step_kind) == ("ok", rounded_as)
    assert fit.model.a == pytest.approx(2.5, abs=0.08)


@pytest.mark.parametrize(
    "x",
    [
        (1.5 * P.rvs(10_000, rng=0)).astype(int),
        each_part(np.trunc, 1.5 * IQ),
        (40 * abs(IQ)).astype(int),
    ],
)
def test_cut_not_rounded(x):
    fit = sc.fit_pareto(x)
    assert fit.status == "ok" and covers(fit, "a", 2.5)
    assert fit.model.a == pytest.approx(2.5, abs=0.2)


@pytest.mark.parametrize(("reading", "offset"), [(np.floor, -0.5), (np.round, 0)])
def test_every_sample_of_a_long_record_tells_a_cut_from_rounding(reading, offset):
    law = sc.Pareto(2.5, 0.3)
    fit = sc.fit_pareto(reading(100 * law.rvs(4_000_000, rng=1) / law.isf(0.5)))
    assert fit.health.offset == offset and covers(fit, "a", 2.5)


@pytest.mark.parametrize("gain", [1, 2, 3, 6])
@pytest.mark.parametrize("share", [0.05, 0.2])
def test_padding_scattered_among_true_zeros_is_left_out_or_the_steps_are_named(gain, share):
    x = (gain * abs(IQ)).round()
    fit = sc.fit_pareto(x * (R(0).random(len(x)) > share))
    assert fit.status in ("coarse-steps", "poor-fit") or covers(fit, "a", 2.5)
    assert sc.fit_pareto(x).status == "ok"


@pytest.mark.parametrize(
    ("law", "n", "steps", "share"), [(P, 4000, 4, 0.03), (sc.K(1), 20_000, 10, 0.12)]
)
def test_scattered_zeros_that_pass_for_a_cut_or_hide_true_ones_mislead_no_interval(
    law, n, steps, share
):
    x = (steps / law.isf(0.5) * law.rvs((n, 20), 0)).round() * (R(1).random((n, 20)) > share)
    fit = sc.fit_clutter(x, law.name)
    low, high = fit.interval("tail")
    assert np.sum((fit.status == "ok") & ~((low < law.tail) & (law.tail < high))) <= 2


def test_very_spiky_iq_that_was_rounded_is_not_taken_for_cut():
    c = 40 * S(sc.K(0.5), (5000, 10), rng=1)
    rounded, exact = (sc.fit_clutter(each, "k").model.tail for each in (c.round(), c))
    assert rounded == pytest.approx(exact, abs=0.05)


def test_where_the_rounding_is_not_settled_the_interval_spans_both_readings():
    x = (12 * P.rvs(300, rng=1)).round()
    rounded, cut = (sc.fit_pareto(x, faults={"offset": d}).interval("b") for d in (0, -0.5))
    assert sc.fit_pareto(x).interval("b") == pytest.approx((cut[0], rounded[1]), rel=1e-3)


@pytest.mark.parametrize("law", ["pareto", "k", "weibull"])
def test_clipping_hidden_by_abs(law):
    assert sc.fit_clutter(abs(INT8), law).status == "clipped"


@pytest.mark.parametrize("angle", [0, 0.17, 0.785, 2])
def test_clipping_hidden_by_a_rotation(angle):
    c = each_part(lambda part: np.clip(part.round(), -128, 127), 50 * S(P, (50_000, 4), rng=1))
    batch = sc.fit_pareto(c * np.exp(1j * angle))
    assert ((abs(batch.model.a - 2.5) < 0.2) | (batch.status == "clipped")).all()


def test_a_rail_of_i_survives_a_correction_that_mixes_q_into_it():
    c = (30 * IQ).round()
    i = c.real.clip(None, 110)
    fit = sc.fit_pareto(i + 0.031 * c.imag + 1j * c.imag)
    assert fit.health.clipped == pytest.approx(np.mean(i == 110), rel=0.1)
    assert sc.fit_pareto(c.real + 0.031 * c.imag + 1j * c.imag).health.clipped == 0


def test_targets_do_not_pass_for_looks():
    x = P.rvs(5000, rng=9)
    x[:150] = 30 * (1 + 0.03 * R(9).normal(size=150))
    assert sc.fit_pareto(x, method="truncated").model.looks == 1
    assert sc.fit_pareto(x, method="bipercentile").status == "ok"


def test_padding_beside_a_declared_offset_and_a_column_below_it():
    fit = sc.fit_pareto(np.pad(X + 2, (0, 4000)), faults={"offset": 2})
    assert (fit.health.padding, fit.model.a) == (4000, pytest.approx(sc.fit_pareto(X).model.a))
    assert sc.fit_pareto(np.c_[X + 2, X], faults={"offset": 2}).status.tolist() == ["ok", "invalid"]


def test_the_recordings_are_sound_but_for_the_magnitudes_of_clipped_iq(recordings):
    radar = recordings / "radar"
    low = sc.read(radar / "lo.zip", iq=True).samples
    assert (sc.fit_pareto(low).status, sc.fit_pareto(abs(low)).status) == ("ok", "clipped")
    sound = [
        sc.read(radar / "hi.zip", iq=True).samples,
        sc.read(radar / "ipix_real_target_30_clutter_only.npy", repair=True).samples,
        sc.read(next(radar.glob("2021*.mat")), variable="extracted_T2").samples,
        *(
            sc.read(next(radar.glob("1998*.mat")), variable=v).samples
            for v in ("hh", "hv", "vh", "vv")
        ),
    ]
    assert [sc.fit_pareto(c).status for c in sound] == ["ok", "poor-tail", *["ok"] * 5]
    assert [sc.fit_pareto(abs(c)).model.looks for c in sound] == [1] * 7
    for path in (recordings / "sonar").glob("*.wav"):
        assert sc.fit_mixture(sc.read(path).samples).status == "ok"


@pytest.mark.parametrize(
    "x",
    [
        R(0).random(5000),
        R(0).uniform(1, 2, 5000),
        np.frombuffer(b"RIFF$\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00" * 40, "u1"),
        np.append(np.frombuffer(b"RIFFWAVEfmt data", "f4"), X),
    ],
)
def test_what_is_not_clutter(x):
    fit = sc.fit_pareto(x)
    assert fit.status == "poor-fit" and "does not describe" in repr(fit)


def test_a_large_offset_in_a_few_coherence_times_is_found_or_the_fit_says_why_not():
    batch = sc.fit_pareto(S(P, (256, 100), 0, doppler_width=0.005) + 10)
    assert ((batch.health.offset != 0) | ~np.isin(batch.status, SOUND)).all()


def test_several_looks():
    fit = sc.fit_pareto(FOUR_LOOKS, kind="intensity")
    looks, a, _, scale = stats.betaprime.fit(FOUR_LOOKS, 4, 2.5, floc=0, scale=0.25)
    assert (fit.model.a, fit.model.looks, fit.model.b) == pytest.approx(
        (a, looks, 1 / (looks * scale)), 1e-3
    )
    assert (fit.status, round(fit.model.a, 2), round(fit.model.looks, 2)) == ("ok", 2.53, 3.85)
    assert covers(fit, "looks", 4) and covers(fit, "a", 2.5) and "looks" in repr(fit)
    fixed = sc.fit_pareto(FOUR_LOOKS, kind="intensity", looks=4)
    assert fixed.model.looks == 4 and np.ptp(fixed.interval("a")) < np.ptp(fit.interval("a"))
    assert sc.fit_pareto(FOUR_LOOKS, kind="intensity", looks=1).status == "poor-fit"


@pytest.mark.parametrize("method", METHODS[1:])
def test_the_papers_estimators_say_that_they_do_not_apply_to_several_looks(method):
    fit = sc.fit_pareto(FOUR_LOOKS, kind="intensity", method=method)
    if method == "truncated":
        assert fit.status == "ok" and covers(fit, "a", 2.5)
        return
    assert fit.status == "multi-look"
    with pytest.raises(ValueError, match="for one look"):
        sc.fit_pareto(FOUR_LOOKS, kind="intensity", method=method, looks=4)


@pytest.mark.parametrize(
    "law",
    [
        sc.Rayleigh(2, looks=3),
        sc.K(0.6, 2, looks=4),
        sc.InverseGaussian(1, 2, looks=2),
        sc.NoisyPareto(2, 1, 0.5, looks=4),
        sc.RayleighMixture([0.6, 0.3, 0.1], [1, 5, 40], looks=4),
    ],
    ids=lambda law: law.name,
)
def test_every_compound_law_finds_its_looks(law):
    x = law.rvs(10_000, rng=0)
    fit = sc.fit_clutter(x, law.name)
    assert fit.status == "ok" and covers(fit, "looks", law.looks)
    assert fit.loglik > law.logpdf(x).sum()


@pytest.mark.parametrize("n", [64, 256])
def test_speckle_that_stands_still_is_seldom_taken_for_looks(n):
    batch = sc.fit_pareto(abs(S(P, (n, 200), rng=0, doppler_width=0.001)))
    assert np.mean(batch.model.looks > 1) < np.mean(batch.status == "ambiguous-looks") / 2


def test_a_drifting_power_does_not_hide_the_looks_of_a_long_record():
    x = sc.Rayleigh(looks=16).rvs(20_000, rng=0) * np.geomspace(1, 1.6, 20_000)
    assert sc.fit_pareto(x).model.looks > 8


def test_the_k_law_says_when_its_shape_and_looks_could_be_swapped():
    x = sc.K(2, looks=5).rvs(20_000, rng=0)
    fit, told = sc.fit_clutter(x, "k"), sc.fit_clutter(x, "k", looks=5)
    assert (fit.status, told.status) == ("ambiguous-looks", "ok")
    assert covers(fit, "shape", 2) and covers(told, "shape", 2)


def test_looks_carry_through_batches_maps_comparisons_and_thresholds():
    law = sc.Pareto(2.5, 1, looks=[1, 4, 1, 8])
    x = law.rvs((8000, 4), rng=0)
    batch = sc.fit_pareto(x)
    assert batch.model.looks == pytest.approx(law.looks, rel=0.2)
    for i in range(4):
        alone = sc.fit_pareto(x[:, i]).interval("a")
        assert [end[i] for end in batch.interval("a")] == pytest.approx(alone, rel=1e-4)
        assert batch[i].interval("a") == pytest.approx(alone, rel=1e-4)
    for levels in (sc.fit_map(x, 4000, pfa=1e-2).threshold, sc.threshold(x, 1e-2).value):
        assert abs(np.log(law.sf(levels) / 1e-2)).max() < 4 / np.sqrt(40)
    table = sc.compare(x[:, 1], laws=["pareto", "k", "lognormal"])
    assert (table.index[0], table["parameters"].iloc[0]) == ("pareto", 3)


@settings(max_examples=40)
@given(
    law=st.sampled_from(
        [
            P,
            sc.Rayleigh(),
            sc.K(1),
            sc.NoisyPareto(1, 1, 5),
            sc.RayleighMixture([0.9, 0.1], [1, 30]),
        ]
    ),
    n=st.sampled_from([64, 1000, 30_000]),
    width=st.sampled_from([None, 0.03]),
    seed=st.integers(0, 10**6),
)
def test_one_look_stays_one_and_is_never_called_clipped(law, n, width, seed):
    fit = sc.fit_pareto(abs(S(law, n, seed, texture_time=20, doppler_width=width)))
    assert fit.model.looks == 1 and fit.status != "clipped"


def test_declared_faults_override_the_inspection():
    assert sc.fit_pareto(INT8 + 0.25, faults="none").health == Health("iq")
    assert sc.fit_pareto(IQ + 3, faults={"offset": 0}).health == Health("iq")
    assert sc.fit_pareto(IQ + 3j, faults={"offset": 3j}).model.a == pytest.approx(
        sc.fit_pareto(IQ).model.a
    )
    dithered = np.minimum(X, 2) + R(0).uniform(0, 0.01, len(X)) * (X > 2)
    fit = sc.fit_pareto(dithered, faults={"rails": (None, 2)})
    assert fit.model.a == pytest.approx(sc.fit_pareto(np.minimum(X, 2)).model.a)
    few = (3 * X[:30]).astype(int)
    told = sc.fit_pareto(few, faults={"step": 1, "offset": -0.5})
    assert told.model.tail == pytest.approx(
        sc.fit_pareto(few + 0.5, faults={"step": 1, "offset": 0}).model.tail
    )
    waveform = np.clip(R(8).normal(size=5000), -1.5, 1.5) + R(0).normal(0, 1e-3, 5000)
    sigmas = sc.fit_mixture(waveform, faults={"rails": (-1.49, 1.49)}).model.sigmas
    assert sigmas == pytest.approx([1.01], abs=0.01)


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (X, {"faults": "all"}, "a dict of step"),
        (X, {"faults": {"step": -1}}, "step must"),
        (X, {"faults": {"rails": (2, 1)}}, "rails are"),
        (X, {"faults": {"offset": 1j}}, "only I/Q"),
        (X, {"faults": {"offset": 1}}, "above some samples"),
        (X.round(), {"faults": "none"}, "some samples are zero"),
        (X, {"looks": 0.5}, "looks must"),
        (IQ, {"faults": {"rails": (50, 60)}}, "clipped"),
        (IQ, {"looks": 2}, "one look"),
    ],
)
def test_bad_declarations_are_named(x, options, cause):
    with pytest.raises(ValueError, match=cause):
        sc.fit_pareto(x, **options)


def test_a_function_from_an_array_to_a_law_is_an_estimator():
    x = sc.Rayleigh(2).rvs((4000, 2), rng=0)
    fit = sc.fit_with(lambda z: sc.Rayleigh(z.mean()), x)
    assert fit.model.power == pytest.approx(np.mean(x**2, axis=0))
    assert np.array(fit.interval("power")) == pytest.approx(
        np.array(sc.fit_clutter(x, "rayleigh").interval("power")), rel=0.01
    )
    assert sc.fit_with(lambda z: sc.Rayleigh(z.mean()), x[:, 0].clip(0, 2)).status == "clipped"
    assert sc.fit_with(lambda z: sc.Rayleigh(z.max()), x[:, 0]).status == "poor-fit"
