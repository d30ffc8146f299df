"""What recording does to samples must be found, reported and allowed for."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import seaclutter as sc
from seaclutter.fitting.inspection import one_record
from seaclutter.fitting.record import Health

R = np.random.default_rng
X = np.sqrt(R(1).pareto(2.5, 5000) / 0.3)
STEPPED = np.round(np.sqrt(R(4).pareto(2.5, 5000) / 0.3))
IQ = sc.simulate_clutter(sc.Pareto(2.5, 0.3), 50_000, rng=0)
A_OF_IQ = sc.fit_pareto(IQ).model.a


def clip(c, share):
    rail = np.quantile(abs(IQ.real), 1 - share)
    return np.clip(c.real, -rail, rail) + 1j * np.clip(c.imag, -rail, rail)


@pytest.mark.parametrize("unit", [1, 1e-7, 3.3])
def test_zeros_and_adc_steps(unit):
    fit = sc.fit_pareto(STEPPED * unit)
    assert (fit.model.a, fit.model.b * unit**2) == pytest.approx((2.4456, 0.3163), abs=1e-4)
    assert (fit.n, fit.health.step) == (5000, pytest.approx(unit))
    law = stats.lomax(fit.model.a, scale=1 / (fit.model.b * unit**2))
    low, high = np.maximum(STEPPED - 0.5, 0), STEPPED + 0.5
    densities = (law.sf(low**2) - law.sf(high**2)) / (unit * (high - low))
    assert fit.loglik == pytest.approx(np.log(densities).sum())
    assert sc.fit_pareto(STEPPED * unit, method="zlogz").status == "coarse-steps"


@pytest.mark.parametrize(
    ("kind", "samples"),
    [
        ("intensity", np.round(abs(IQ) ** 2)),
        ("db", 3 * np.round(20 * np.log10(abs(IQ)) / 3)),
        ("db", np.maximum(20 * np.log10(abs(IQ)), -6)),
        ("amplitude", np.round(abs(IQ) * 9)),
        ("amplitude", np.round(abs(IQ) * 200)),
        ("amplitude", np.minimum(np.round(abs(IQ) * 80), 255).astype("u1")),
        ("iq", np.round(IQ)),
        ("iq", np.round(IQ * 3 + 0.5 + 0.5j) - 0.5 - 0.5j),
        ("iq", np.round(IQ * 20) + 128 + 128j),
    ],
)
def test_steps_and_floors_in_every_kind(kind, samples):
    # 0.08 is two standard errors of a, far more than the rounding should cost.
    fit = sc.fit_pareto(samples, kind=kind)
    assert (fit.status, fit.n) == ("ok", 50_000)
    assert fit.model.a == pytest.approx(A_OF_IQ, abs=0.08)


def test_saturation_is_censoring():
    rail = np.quantile(X, 0.95)
    fit = sc.fit_pareto(np.minimum(X, rail))

    def cost(p):
        law = stats.lomax(np.exp(p[0]), scale=np.exp(p[1]))
        return -law.logpdf(X[rail > X] ** 2).sum() - 250 * law.logsf(rail**2)

    best = optimize.minimize(cost, [1, 1], method="Nelder-Mead", options={"xatol": 1e-7})
    assert fit.model.a == pytest.approx(np.exp(best.x[0]), rel=1e-4)
    assert fit.health.clipped == 0.05
    assert sc.fit_pareto(np.minimum(X, rail), method="moments").status == "clipped"


@pytest.mark.parametrize("scattered", [False, True])
@pytest.mark.parametrize("clean", [X, np.round(X * 1000), np.round(X * 6), IQ, np.round(IQ * 30)])
def test_blanked_samples_are_left_out_and_counted(clean, scattered):
    extra = len(clean) // 4
    padded = np.insert(
        clean, R(0).integers(len(clean), size=extra) if scattered else [0] * extra, 0
    )
    fit = sc.fit_pareto(padded)
    assert fit.model.a == pytest.approx(sc.fit_pareto(clean).model.a, rel=0.02)
    assert fit.health.padding == pytest.approx(extra, rel=0.02)
    assert fit.n + fit.health.padding == len(padded)


def test_padding_is_told_from_true_zeros_on_coarse_steps():
    fit = sc.fit_pareto(np.concatenate([STEPPED[:2000], np.zeros(1000), STEPPED[2000:]]))
    assert fit.model.a == pytest.approx(2.4456, rel=0.005)


@pytest.mark.parametrize(
    ("faulty", "reported"),
    [
        (clip(IQ, 0.03), "clipped"),
        (IQ * np.minimum(1, 3 / abs(IQ)), "clipped"),
        (IQ + IQ.real.std() / 2, "offset"),
        (IQ.real + 1j * (0.6 * IQ.imag + 0.3 * IQ.real), "imbalance"),
        (clip(1.3 * IQ.real + 1j * IQ.imag + 0.4 - 0.5j, 0.03), "offset"),
    ],
)
@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_receiver_faults_are_corrected_and_reported(faulty, reported, dtype):
    fit = sc.fit_pareto(faulty.astype(dtype))
    assert fit.model.a == pytest.approx(A_OF_IQ, abs=0.15)
    assert getattr(fit.health, reported)
    assert reported in repr(fit)
    batch = sc.fit_pareto(np.column_stack([IQ, faulty]).astype(dtype))
    assert batch.model.a == pytest.approx([A_OF_IQ, fit.model.a], rel=1e-4)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f2", "f4"])
def test_narrow_types_fit_as_their_float64_values(dtype):
    top = 250 if dtype == "u1" else 32000
    x = np.round(X / X.max() * top).astype(dtype)
    assert sc.fit_pareto(x).model.a == pytest.approx(sc.fit_pareto(x.astype(float)).model.a)


@given(
    a=st.sampled_from([0.3, 2.5, 100]),
    n=st.sampled_from([20, 256, 20_000]),
    width=st.sampled_from([None, 0.02]),
    seed=st.integers(0, 10**6),
)
def test_sound_clutter_is_left_alone(a, n, width, seed):
    width = width if n > 1000 else None
    c = sc.simulate_clutter(sc.Pareto(a, 1), n, seed, doppler_width=width)
    assert one_record(c).health == Health("iq")
    assert one_record(abs(c).astype("f4")).health == Health("amplitude")
    assert one_record(c.real, "signed").health == Health("signed")


def test_held_samples_are_neither_steps_nor_rails():
    assert one_record(np.repeat(X, 4)).health == Health("amplitude")


@given(sigma=st.floats(0.7, 300), seed=st.integers(0, 10**6))
def test_rounding_alone_is_only_a_step(sigma, seed):
    x = np.round(R(seed).normal(0, sigma, 5000))
    assert one_record(x, "signed").health == Health("signed", step=1.0)


@pytest.mark.parametrize(("step", "rail"), [(0, 1.5), (1, 2), (0.01, 1.5)])
def test_a_clipped_waveform_is_censored_at_both_rails(step, rail):
    x = R(8).normal(size=5000)
    x = np.clip(np.round(x / step) * step if step else x, -rail, rail)
    record = one_record(x, "signed")
    assert (record.floor, record.ceiling) == pytest.approx((-rail, rail))
    assert record.health.clipped == np.isclose(abs(x), rail).mean()
    assert record.summary().n == pytest.approx(5000)


def test_zeros_in_a_waveform_are_padding_unless_it_was_rectified():
    x = R(0).normal(size=4000)
    assert one_record(np.append(x, np.zeros(500)), "signed").health.padding == 500
    assert one_record(np.append(x + 50, np.zeros(500)), "signed").health.padding == 500
    rectified = one_record(np.maximum(x, 0), "signed")
    assert (rectified.health.padding, rectified.floor) == (0, 0)


def test_rounding_towards_zero_makes_no_peak():
    x = 100 * sc.Mixture([0.5, 0.5], [0, 0], [1, 5]).rvs(65_000, rng=0)
    assert sc.fit_mixture(x.astype("i2")).model.sigmas == pytest.approx([100, 500], rel=0.03)


@pytest.mark.parametrize("law", ["pareto", "lognormal", "pareto-noise"])
def test_steps_stay_workable_under_an_enormous_tail(law):
    fit = sc.fit_clutter(np.round(sc.Pareto(0.1, 10).rvs(3000, rng=0)), law)
    assert np.isfinite([fit.loglik, *fit.interval(pfa=0.01)]).all()


def test_the_rounding_of_float64_itself_is_no_step():
    assert one_record(1e7 + 1e-7 * R(0).normal(size=5000), "signed").health.step == 0


@pytest.mark.parametrize("gain", [2, 5, 10])
@pytest.mark.parametrize("unit", [1, 0.0137])
def test_amplitudes_that_were_rounded_down(gain, unit):
    x = np.floor(abs(IQ) * gain) * unit
    fit = sc.fit_pareto(np.append(x, np.zeros(5000)))
    assert fit.model.a == pytest.approx(A_OF_IQ, abs=0.08)
    assert fit.health.offset == pytest.approx(-unit / 2)
    found = sc.threshold(x, 1e-2)
    assert found.exceedances == np.count_nonzero(x > found.value)
    assert 0.6e-2 < found.exceedances / len(x) < 1.4e-2


@given(
    law=st.sampled_from([sc.Pareto(0.7, 1), sc.K(shape=0.3), sc.Weibull(1.4, 1), sc.Rayleigh()]),
    median=st.floats(1.5, 30),
    seed=st.integers(0, 10**6),
)
def test_rounded_amplitudes_are_not_shifted(law, median, seed):
    x = law.rvs(20_000, rng=seed)
    assert one_record(np.round(x * median / np.median(x))).health.offset == 0


@pytest.mark.parametrize("gain", [4, 10, 30])
def test_iq_that_was_cut_towards_zero(gain):
    cut = np.trunc(IQ.real * gain) + 1j * np.trunc(IQ.imag * gain)
    kept = cut.copy()
    assert sc.fit_pareto(cut).model.a == pytest.approx(A_OF_IQ, abs=0.08)
    assert np.array_equal(cut, kept)


@pytest.mark.parametrize("sigma", [2, 3, 10])
@pytest.mark.parametrize("seed", range(3))
def test_a_coarse_waveform_that_was_cut_towards_zero(sigma, seed):
    fit = sc.fit_mixture(R(seed).normal(0, sigma, 10_000).astype(int))
    assert fit.model.sigmas == pytest.approx([sigma], rel=0.03)


@pytest.mark.parametrize("gain", [1.5, 4, 20])
@pytest.mark.parametrize("level", [0, 0.5 + 0.5j])
def test_magnitudes_of_stepped_iq_fit_as_the_iq_does(gain, level):
    c = np.round(IQ * gain + level) - level
    fit = sc.fit_pareto(abs(c).astype("f4"))
    assert fit.model.a == pytest.approx(sc.fit_pareto(c).model.a, rel=1e-3)
    assert (fit.health.clipped, fit.health.padding) == (0, 0)
    assert sc.ks_distance(fit.record, fit.model) < 0.02


@pytest.mark.parametrize("level", [-60, 0, 60])
@pytest.mark.parametrize("stepped", [False, True])
def test_decibels_padded_with_zeros(level, stepped):
    db = 20 * np.log10(X[:800]) + level
    db = db.round() if stepped else db
    padded = np.append(db, np.zeros(200))
    fit = sc.fit_pareto(padded, kind="db")
    assert fit.model.a == pytest.approx(sc.fit_pareto(db, kind="db").model.a, rel=0.01)
    batch = sc.fit_pareto(np.column_stack([padded, padded]), kind="db")
    assert batch.model.a == pytest.approx([fit.model.a] * 2)


@pytest.mark.parametrize("step", [0, 0.5, 1])
@pytest.mark.parametrize("rail", [10, 13])
def test_decibels_clipped_at_full_scale_and_at_a_floor(step, rail):
    db = np.clip(20 * np.log10(abs(IQ)) - rail, -20, 0)
    fit = sc.fit_pareto(np.round(db / step) * step if step else db, kind="db")
    assert fit.health.padding == 0
    assert fit.model.a == pytest.approx(A_OF_IQ, abs=0.08)


@pytest.mark.parametrize("gate", [0.3, 0.7])
@pytest.mark.parametrize("x", [abs(IQ), np.round(abs(IQ) * 100) / 100])
def test_squelched_samples_are_censored_not_dropped(x, gate):
    fit = sc.fit_pareto(np.where(x < gate, 0, x))
    assert fit.model.a == pytest.approx(A_OF_IQ, abs=0.08)
    assert fit.health.clipped == pytest.approx((x < gate).mean(), abs=0.01)


def test_a_narrow_doppler_spectrum_is_seldom_taken_for_an_offset():
    c = [sc.simulate_clutter(sc.Pareto(2.5, 1), 256, s, doppler_width=0.005) for s in range(100)]
    assert sum(one_record(each).health != Health("iq") for each in c) <= 5


def test_a_table_with_nullable_columns():
    table = pd.DataFrame(X.reshape(-1, 2))
    assert sc.fit_pareto(table.astype("Float64")).model.a == pytest.approx(
        sc.fit_pareto(table).model.a
    )


def test_padding_and_true_zeros_beside_an_offset():
    c = np.round(2 * IQ[:10_000] + 1)
    padded = np.append(c, np.zeros(2000))
    found = sc.threshold(padded, 1e-2)
    assert (found.n, found.exceedances) == (len(c), np.count_nonzero(abs(c) > found.value))
    assert sc.compare(padded).index[0] == "pareto"


def test_truncation_on_steps():
    def truncated(x):
        return sc.fit_pareto(x, method="truncated")

    assert truncated(np.round(abs(IQ) * 25)).model.a == pytest.approx(
        truncated(IQ).model.a, abs=0.05
    )
    assert truncated(np.round(IQ * 2)).status == "coarse-steps"
