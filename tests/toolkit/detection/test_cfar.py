import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from seaclutter import (
    K,
    Mixture,
    NoisyK,
    NoisyPareto,
    Pareto,
    Rayleigh,
    Weibull,
    cfar,
    detection_curve,
    fit_pareto,
    read,
)
from seaclutter import simulate_clutter as S
from seaclutter.detection import calibration


def multiplier(law, pfa, method="ca", reference=32, rank=None):
    (level,) = calibration.level_laws(
        law, calibration.cfar_windows(method, reference, 0, rank)[-1:]
    )
    return calibration.multiplier(law, pfa, level)


@pytest.mark.parametrize("cells", [2, 6, 32, 200])
@pytest.mark.parametrize("pfa", [1e-2, 1e-6, 1e-10])
def test_multipliers_match_the_closed_forms_for_rayleigh_clutter(cells, pfa):
    mean = multiplier(Rayleigh(7.0), pfa, reference=cells)
    assert (1 + mean / cells) ** -cells / pfa == pytest.approx(1, rel=0.01)
    ordered = multiplier(Rayleigh(7.0), pfa, reference=cells, method="os")
    left = cells - np.arange(3 * cells // 4)
    assert np.prod(left / (left + ordered)) / pfa == pytest.approx(1, rel=0.01)


@settings(max_examples=12)
@given(st.integers(1, 5), st.integers(0, 3), st.integers(1, 20), st.sampled_from(["ca", "os"]))
def test_each_cell_is_judged_by_its_nearest_cells_beyond_the_guard(side, guard, extra, method):
    z = np.random.default_rng(extra).exponential(size=(2 * (side + guard) + extra, 2))
    options = {"method": method, "reference": 2 * side, "guard": guard}
    found = cfar(z, Rayleigh(), 0.1, kind="intensity", axis=0, **options)
    for cell in range(len(z)):
        room = min(cell, len(z) - 1 - cell) - guard
        if room < 1:
            assert found.threshold[cell, 1] == np.inf
            continue
        own = side if room >= side else 2 ** int(np.log2(room))
        distance = abs(np.arange(len(z)) - cell) - guard
        near = np.sort(z[(distance > 0) & (distance <= own), 1])
        rank = None if method == "ca" else int(np.ceil(3 * side // 2 * own / side))
        factor = multiplier(Rayleigh(), 0.1, method=method, reference=2 * own, rank=rank)
        level = near.mean() if method == "ca" else near[rank - 1]
        assert found.threshold[cell, 1] == pytest.approx(factor * level)
    np.testing.assert_array_equal(found.hits, z > found.threshold)


@pytest.mark.parametrize("law", [Pareto(1.5, 1), K(0.3), Weibull(1.2)], ids=lambda law: law.name)
@pytest.mark.parametrize("method", ["ca", "os"])
def test_the_rate_is_the_design_at_any_power(law, method):
    x = law.rvs((2000, 200), rng=0) * np.geomspace(1e-9, 1e9, 2000)[:, None]
    found = cfar(x, law, 3e-3, method=method)
    assert (found.basis, found.status, found.reason) == ("law", "ok", "")
    per_pulse = found.hits[:, 3:-3].mean(axis=1)
    assert per_pulse.mean() == pytest.approx(3e-3, abs=3.5 * stats.sem(per_pulse))
    assert (wrong := cfar(x, Rayleigh(), 3e-3, method=method)).hits.mean() > 3 * 3e-3
    assert wrong.status == "unlike-calibration"


def test_a_steep_fall_with_range_raises_no_extra_alarms_at_the_ends():
    x = K(1).rvs((20_000, 40), rng=4) * (1 + np.arange(40) / 8) ** -1.5
    rates = cfar(x, K(1), 1e-2, reference=16).hits.mean(axis=0)
    assert 0 < rates[3:-3].min() < rates.max() < 1e-2 + 4 * np.sqrt(1e-2 / 20_000)


def test_a_strong_neighbour_masks_a_target_only_from_the_mean():
    x = Rayleigh().rvs(200, rng=1)
    x[[100, 106]] = 8, 1e9
    assert np.flatnonzero(cfar(x, Rayleigh(), 1e-6).hits).tolist() == [106]
    assert np.flatnonzero(cfar(x, Rayleigh(), 1e-6, method="os").hits).tolist() == [100, 106]


def test_blanked_cells_cause_no_false_alarms():
    x = Rayleigh().rvs((3000, 120), rng=2)
    x[:, :20] = x[:, 50:75] = 0
    x[0] = 0
    for method in ("ca", "os"):
        found = cfar(x, Rayleigh(), 1e-3, method=method)
        assert found.hits[found.threshold < np.inf].mean() == pytest.approx(
            1e-3, abs=4 * np.sqrt(1e-3 / 225_000)
        )
        assert not found.hits[x == 0].any()


def assert_near_design(hits, pfa, records=1):
    """Alarms come in runs, so the error is from blocks. A calibration's own adds as much again."""
    blocks = [block.mean() for block in np.array_split(hits.ravel(), 50)]
    assert hits.mean() == pytest.approx(pfa, abs=3.5 * np.sqrt(records) * stats.sem(blocks))


@pytest.mark.parametrize(
    ("law", "settings"),
    [
        (K(1), {"texture_time": 200, "doppler_width": 0.03}),
        (Rayleigh(looks=2), {"doppler_width": 0.05}),
    ],
    ids=["both", "speckle"],
)
def test_correlated_neighbours_are_allowed_for_from_a_law_or_a_record(law, settings):
    x, recorded = S(law, 200_000, 0, **settings), 1e5 * S(law, 200_000, 1, **settings)
    for clutter in (law, recorded):
        found = cfar(x, clutter, 1e-3)
        assert (found.basis, found.extrapolates, found.status) == ("clutter", False, "ok")
        assert_near_design(found.hits, 1e-3, records=2)


def sea(size, seed, **how):
    usual = {"texture_time": 300, "doppler": 0.05, "doppler_width": 0.03}
    return S(NoisyK(1, 1, 0.001), size, seed, **usual | how)


def test_a_sea_is_like_its_own_law_at_any_length_slope_or_rounding():
    for seed, n in enumerate([40, 100, 1000, 20_000] * 3):
        x = K(1).rvs(n, seed) * np.exp(np.arange(n) / 500 * (seed % 2))
        found = cfar(np.round(20 * x) if seed % 3 else x, K(1), method="os")
        assert (found.basis, found.status) == ("law", "ok")


WINDOWED = np.fft.fft(S(Rayleigh(), (100, 256), 0) * np.hanning(256))


@pytest.mark.parametrize(
    ("x", "clutter"),
    [
        (sea((600, 300), 1, doppler_width=0.02), sea(100_000, 0, doppler_width=0.02)),
        (sea(40_000, 1, texture_time=20), sea(40_000, 0)),
        (K(1).rvs(40_000, 1), K(3).rvs(40_000, 0)),
        (K(1).rvs(1000, 1), np.ones(1000)),
        (WINDOWED[0], Rayleigh()),
        (S(Pareto(2.5, 1), 50_000, 0, texture_time=5000), Pareto(2.5, 1)),
        (S(K(1), 1000, 0) + 128, K(1)),
        (S(K(1), 9000, 0, doppler_width=0.03), Weibull(1.2)),
        (1 + 0.9 * np.sin(np.arange(20_000) / 3), Rayleigh()),
    ],
    ids=[
        "axis",
        "faster",
        "spikier",
        "constant",
        "windowed",
        "slow",
        "offset",
        "correlated",
        "sine",
    ],
)
def test_samples_unlike_the_calibration_are_named(x, clutter):
    found = cfar(x, clutter)
    assert found.status == "unlike-calibration" and "on the samples themselves" in found.reason


def test_a_windowed_spectrum_that_can_test_the_rate_holds_it():
    found = cfar(WINDOWED, Rayleigh(), 3e-3)
    assert (found.basis, found.status) == ("clutter", "ok")
    assert_near_design(found.hits, 3e-3)


@pytest.mark.parametrize("method", ["ca", "os"])
@pytest.mark.parametrize("pfa", [1e-4, 0.05])
def test_targets_do_not_make_a_sea_unlike_its_calibration(method, pfa):
    x, recorded = K(1).rvs((2, 200, 300), 0)
    x[:, [50, 51, 200]] += 31
    x[np.random.default_rng(0).random(x.shape) < 0.005] += 100
    for clutter, basis in ((recorded, "clutter"), (K(1), "law")):
        found = cfar(x, clutter, pfa, method=method)
        assert (found.basis, found.status) == (basis, "ok")


@pytest.mark.parametrize("kind", ["buoy", "buoys", "fluctuating", "moving"])
def test_targets_in_the_calibration_are_set_aside_and_found(kind):
    c, echo = K(1).rvs((600, 300), 0), np.zeros((600, 300))
    if kind == "moving":
        echo[np.arange(600), 20 + np.arange(600) // 3] = 31
    else:
        echo[:, slice(50, 290, 40) if kind == "buoys" else 50] = 31
    if kind == "fluctuating":
        echo *= Rayleigh().rvs((600, 1), 1)
    found = cfar(c + echo, c + echo)
    # 18 alarms are due, and the multiplier goes as the rate to the power of -1/4.
    assert found.multiplier == pytest.approx(multiplier(K(1), 1e-4), rel=3 / 4 / np.sqrt(18))
    assert found.hits[echo > 0].mean() > 0.9 and found.status == "ok"


def with_moving_targets(count, decibels, fluctuating, width=1):
    """K(1) clutter with targets at random places, which hide one another where they meet."""
    c, rng = K(1).rvs((600, 300), 0), np.random.default_rng(1)
    echoes = 10 ** (decibels / 20) * (Rayleigh().rvs(count, rng) if fluctuating else np.ones(count))
    rows, cells = np.arange(count) % 600, rng.integers(300 - width, size=count)
    c[rows[:, None], cells[:, None] + np.arange(width)] += echoes[:, None]
    return c


@pytest.mark.parametrize(
    "targets", [(600, 20, False), (100, 20, False), (600, 20, True), (600, 25, True)], ids=str
)
def test_moving_targets_that_reach_down_to_the_spikes_are_set_aside_and_named(targets):
    c = with_moving_targets(*targets)
    for x in (c, K(1).rvs(5000, 2)):
        found = cfar(x, c)
        assert found.status == "targets-or-spikes" and "set aside as targets" in found.reason
        assert found.multiplier == pytest.approx(multiplier(K(1), 1e-4), rel=0.6)  # 2 dB


@pytest.mark.parametrize(
    "targets", [(40, 20, False), (600, 25, False, 3), (1800, 30, False)], ids=str
)
def test_moving_targets_above_a_gap_leave_the_multiplier_and_the_status(targets):
    c = with_moving_targets(*targets)
    found, clean = cfar(c, c), K(1).rvs((600, 300), 0)
    assert found.multiplier == pytest.approx(cfar(clean, clean).multiplier, rel=3 / 4 / np.sqrt(18))
    assert found.status == "ok"


@pytest.mark.parametrize(
    "law",
    [Pareto(0.6, 1), Pareto(2.5, 1, looks=16), K(0.1), NoisyPareto(2.5, 1 / 1.5, 1)],
    ids=["Pareto", "looks", "K", "under noise"],
)
def test_the_spikes_of_a_sea_are_not_set_aside(law):
    x = law.rvs((600, 300), 0)
    found = cfar(x, x, 2e-4)
    assert found.hits.sum() == pytest.approx(36, abs=2 * np.sqrt(36)) and found.status == "ok"


@pytest.mark.parametrize("step", [1, 3])
def test_steps_of_decibels_are_not_gaps_below_targets(step):
    x = step * np.round(20 * np.log10(K(1).rvs((200, 300), 0)) / step) + 100
    found = cfar(x, x, 5e-4, method="os", kind="db")
    assert found.hits.sum() < 30 + 2 * np.sqrt(30) and found.status == "ok"


def test_the_spikes_of_real_seas_are_not_set_aside(recordings):
    high = read(recordings / "radar/hi.zip", iq=True).samples
    spiky = read(recordings / "radar/ipix_real_target_30_clutter_only.npy", repair=True).samples
    for c in (high, spiky):
        # The second has some 25 glitches of one pulse, 15 to 27 dB high, which are set aside.
        assert cfar(c, c, 1e-3).hits.sum() == pytest.approx(131, abs=3 * np.sqrt(131))
        assert cfar(c, c, 1e-4).status == "ok"


@pytest.mark.parametrize("clutter", [Rayleigh(), Rayleigh().rvs(200_000, 9)], ids=["law", "record"])
def test_a_small_change_that_trebles_the_rate_is_named(clutter):
    for seed in range(3):
        assert cfar(Pareto(20, 1).rvs(150_000, seed), clutter).status == "unlike-calibration"
        assert cfar(Rayleigh().rvs(150_000, seed), clutter).status == "ok"


def test_samples_calibrate_themselves_as_a_copy_would():
    c = with_moving_targets(100, 30, False)[:100]
    np.testing.assert_array_equal(cfar(c, c).threshold, cfar(c, c.copy()).threshold)


@pytest.mark.parametrize("method", ["ca", "os"])
def test_a_rate_rarer_than_the_record_is_extrapolated(method):
    law = Pareto(3, 1)
    found = [cfar(np.ones(50), law.rvs(20_000, seed), 2e-5, method=method) for seed in range(8)]
    errors = np.log([each.multiplier / multiplier(law, 2e-5, method=method) for each in found])
    assert abs(errors.mean()) < 3 * stats.sem(errors) < 0.4
    assert all(each.extrapolates for each in found)


def test_every_kind_and_layout_gives_the_same_hits():
    c, recorded = S(K(1), (2, 40, 300), 0, texture_cells=2)
    hits = cfar(c, recorded, 1e-2).hits
    for kind, f in {"amplitude": abs, "db": lambda c: 20 * np.log10(abs(c))}.items():
        assert (hits == cfar(f(c).T, f(recorded).T, 1e-2, kind=kind, axis=0).hits.T).all()
    assert (cfar(abs(c) ** 2, recorded, 1e-2, kind="intensity").hits == hits).all()


@pytest.mark.parametrize("gap", ["masked", "nan", "zero", "-inf dB"])
@pytest.mark.parametrize("clutter", [K(1), K(1).rvs(2000, 0)], ids=["law", "recorded"])
def test_masked_and_blanked_cells_are_untested_and_in_no_window(gap, clutter):
    x, out = K(1).rvs((6, 200), 5), np.random.default_rng(0).random((6, 200)) < 0.2
    kind = "db" if gap == "-inf dB" else None
    spoilt = {
        "masked": np.ma.array(np.where(out, 1e9, x), mask=out),
        "nan": np.ma.masked_invalid(np.where(out, np.nan, x)),
        "zero": np.where(out, 0, x),
        "-inf dB": np.where(out, -np.inf, 20 * np.log10(x)),
    }[gap]
    found = cfar(spoilt, clutter, 0.05, kind=kind, method="os")
    assert np.isinf(found.threshold[out]).all() and not found.hits[out].any()
    alone = cfar(spoilt[3, ~out[3]], clutter, 0.05, kind=kind, method="os")
    np.testing.assert_allclose(found.threshold[3, ~out[3]], alone.threshold)


def test_samples_that_round_to_zero_are_not_blanks():
    x = np.round(3 * Rayleigh().rvs(5000, 0))
    x[2000:2500] = 0
    untested = np.isinf(cfar(x, Rayleigh()).threshold)
    assert untested[2000:2500].all() and untested.sum() < 510 < np.sum(x == 0)


def test_the_rate_holds_on_the_second_half_of_a_recording(recordings):
    for name in ("hi", "lo"):
        first, second = np.split(read(recordings / f"radar/{name}.zip", iq=True).samples, 2)
        assert 0.5e-3 < cfar(second, first, 1e-3).hits.mean() < 2e-3


def test_detection_curves_with_looks_match_the_closed_forms():
    scr_db, bar = np.array([0.0, 4, 8]), stats.gamma.isf(1e-4, 4)
    scr, close = 10 ** (scr_db / 10), {"atol": 4 * 0.5 / np.sqrt(100_000)}
    law = Rayleigh(3.0, looks=4)
    fluctuating, steady = stats.gamma.sf(bar / (1 + scr), 4), stats.ncx2.sf(2 * bar, 8, 8 * scr)
    np.testing.assert_allclose(detection_curve(law, scr_db), fluctuating, **close)
    np.testing.assert_allclose(detection_curve(law, scr_db, target="steady"), steady, **close)
    assert multiplier(law, 1e-4) == pytest.approx(stats.f.isf(1e-4, 8, 8 * 32), rel=2e-3)


def test_detection_curves_match_the_closed_forms():
    scr_db = np.array([0.0, 8, 12, 20])
    scr, close = 10 ** (scr_db / 10), {"atol": 4 * 0.5 / np.sqrt(100_000)}
    np.testing.assert_allclose(
        detection_curve(Rayleigh(3.0), scr_db), 1e-4 ** (1 / (1 + scr)), **close
    )
    steady = stats.ncx2.sf(2 * np.log(1e4), 2, 2 * scr)
    np.testing.assert_allclose(
        detection_curve(Rayleigh(3.0), scr_db, target="steady"), steady, **close
    )
    averaged = (1 + (1e-4 ** (-1 / 8) - 1) / (1 + scr)) ** -8
    found = detection_curve(Rayleigh(3.0), scr_db, method="ca", reference=8)
    np.testing.assert_allclose(found, averaged, **close)


def test_a_detection_curve_matches_the_detector_in_spiky_clutter():
    law, rng = K(0.7), np.random.default_rng(3)
    c = law.rvs((5000, 41), rng) * np.exp(2j * np.pi * rng.random((5000, 41)))
    c[:, 20] += 10 ** (15 / 20)
    expected = detection_curve(law, 15, 1e-3, target="steady", method="os")
    assert 0.2 < expected < 0.8
    assert cfar(c, law, 1e-3, method="os").hits[:, 20].mean() == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("method", ["fixed", "ca", "os"])
def test_a_curve_on_recorded_samples_is_that_of_their_law(method):
    x = np.ma.array(S(K(1), (300, 300), 0), mask=np.arange(90_000) % 301 == 0)
    found = detection_curve(1e5 * x, [10, 15, 20], 1e-2, method=method)
    expected = detection_curve(K(1), [10, 15, 20], 1e-2, method=method)
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_a_curve_for_a_real_sea_follows_its_own_quantile(recordings):
    c = read(recordings / "radar/ipix_real_target_30_clutter_only.npy", repair=True).samples
    z = abs(c) ** 2
    expected = np.exp(-np.quantile(z, 0.999) / (101 * z.mean()))
    assert detection_curve(c, 20, 1e-3) == pytest.approx(expected, abs=0.02)


def test_only_a_sound_fit_sets_a_curve():
    fit = fit_pareto(Pareto(3, 1).rvs(5000, 0))
    assert detection_curve(fit, 15) == detection_curve(fit.model, 15)
    two_seas = np.random.default_rng(0).permutation(
        np.r_[Rayleigh().rvs(3000, 0), 50 + K(9).rvs(3000, 0)]
    )
    with pytest.raises(ValueError, match="cannot set a curve"):
        detection_curve(fit_pareto(two_seas), 15, power=1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cfar(np.ones((100, 14)), K(1)), "axis -1 has 14"),
        (lambda: cfar(np.full(100, np.nan), K(1)), "NaN"),
        (lambda: cfar(-np.ones(100), K(1)), "negative"),
        (lambda: cfar(np.ones(100), K(1), reference=7), "even"),
        (lambda: cfar(np.ones(100), K(1), guard=-1), "guard"),
        (lambda: cfar(np.ones(100), K(1), method="os", rank=33), "rank"),
        (lambda: cfar(np.ones(100), K([1, 2])), "one valid law"),
        (lambda: cfar(np.ones(100), Mixture([1], [0], [1])), "law of clutter"),
        (lambda: cfar(np.ones(100), K(1), 1e-12), "at least"),
        (lambda: cfar(np.ones(100), K(1).rvs(300, 0)), "too short"),
        (lambda: cfar(np.ones(100), "k"), "array of numbers"),
        (lambda: detection_curve(K(1), 10, method="doppler"), "complex I/Q"),
        (lambda: detection_curve(Pareto(0.6, 1), 10), "power="),
        (lambda: detection_curve(K(1), np.nan), "finite"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("seed", range(3))
def test_a_calibration_of_few_waves_is_named_and_one_of_many_is_not(seed):
    def status(time):
        c = S(Pareto(2.5, 1), (600, 600), seed, texture_time=time)
        return cfar(c[:, :300], c[:, 300:]).status

    assert (status(3000), status(30)) == ("short-calibration", "ok")
