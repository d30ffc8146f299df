import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from seaclutter import Pareto, fit_map, fit_pareto, read, simulate_clutter, threshold
from seaclutter.compendium.recordings import SOURCES, load_record
from seaclutter.detection.thresholds import thresholds
from seaclutter.rivals.classic import LogNormal, Rayleigh
from seaclutter.rivals.k import K
from seaclutter.rivals.mixed import RayleighMixture

R = np.random.default_rng
PARETO = Pareto(2.5, 0.3)


def within(ratio, factor=1.5):
    return 1 / factor <= ratio <= factor


@pytest.mark.parametrize(
    "law", [PARETO, K(1), LogNormal(0.8), Rayleigh()], ids=lambda law: law.name
)
def test_the_level_holds_its_rate_under_each_law(law):
    found = [threshold(law.rvs(50_000, seed)) for seed in range(5)]
    assert within(np.median([law.sf(one.value) for one in found]) / 1e-4)
    assert {(one.basis, one.outliers) for one in found} == {("curve", 0)}
    assert sum(one.interval[0] < law.isf(1e-4) < one.interval[1] for one in found) >= 4
    assert all(one.extrapolates for one in found)


def test_a_law_that_fits_only_the_bulk_is_not_used():
    truth = RayleighMixture([0.6, 0.3, 0.1], [1, 10, 100])
    x = truth.rvs(50_000, 0)
    found = threshold(x, 1e-3)
    assert truth.sf(fit_pareto(x).model.isf(1e-3)) < 1e-5
    assert (found.basis, found.extrapolates) == ("curve", False)
    assert within(truth.sf(found.value) / 1e-3)
    assert found.exceedances == np.count_nonzero(x > found.value)


def decibels(ratio):
    return abs(20 * np.log10(ratio))


def test_levels_of_slow_spiky_clutter_are_in_order():
    c = simulate_clutter(K(0.5), 32768, rng=17, texture_time=1000, doppler_width=0.01)
    found = thresholds(c, [1e-2, 2e-3, 1e-3, 5e-4, 1e-4, 1e-5])
    assert (np.diff([one.value for one in found]) > 0).all()


def test_a_real_cell_gets_its_own_quantile_and_no_level_far_past_its_largest_sample(recordings):
    c = read(recordings / "radar/ipix_real_target_30_clutter_only.npy", repair=True).samples
    third = np.array_split(c.ravel(), 4)[2]
    common, rare = thresholds(third, [1e-3, 1e-4])
    assert decibels(common.value / np.quantile(abs(third), 1 - 1e-3)) < 0.3
    assert common.value < rare.value < 1.1 * abs(third).max()


@pytest.mark.parametrize("name", [n for n, each in SOURCES.items() if "radar" in each.file])
def test_each_half_and_quarter_of_a_real_sea_gets_its_countable_levels(recordings, name):
    whole = load_record(name, recordings, np.zeros).samples
    rates = np.geomspace(1e-2, 1e-5, 7)
    for x in [*np.array_split(whole, 2), *np.array_split(whole, 4)]:
        levels = np.array([one.value for one in thresholds(x, rates)])
        countable = rates * len(x) >= 30
        assert (np.diff(levels[~np.isnan(levels)]) > 0).all()  # three of these receivers clip
        assert (decibels(levels / np.quantile(abs(x), 1 - rates))[countable] < 1.5).all()


def test_a_spike_is_reported_and_moves_no_level():
    x = Rayleigh().rvs(20_000, rng=0)
    clean = threshold(x, 1e-6)
    x[7] = 100
    found = threshold(x, 1e-6)
    assert (clean.outliers, found.outliers, found.exceedances) == (0, 1, 1)
    assert decibels(found.value / clean.value) < 0.1
    assert decibels(found.value / Rayleigh().isf(1e-6)) < 1


@pytest.mark.parametrize("pfa", [1e-4, 1e-6])
def test_a_steady_echo_in_the_clutter_is_no_rail(pfa):
    found = threshold(abs(simulate_clutter(Rayleigh(), 20_000, rng=3) + 1.4), pfa)
    assert (found.status, found.lowest_pfa) == ("ok", 0)
    assert decibels(found.value / stats.rice.isf(pfa, 1.4 * 2**0.5, scale=0.5**0.5)) < 1


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.sampled_from(["uniform", "cauchy", "halfnorm", "expon"]), st.floats(-2.4, -0.1))
def test_any_testable_rate_holds_on_fresh_draws(family, exponent):
    law, pfa = getattr(stats, family), 10**exponent
    found = threshold(law.rvs(size=3000, random_state=1), pfa)
    rate = law.sf(found.value) + law.cdf(-found.value)
    assert within(rate / pfa, max(1.4, np.exp(3 / np.sqrt(3000 * pfa))))
    assert found.interval[0] < found.value < found.interval[1]


@pytest.mark.parametrize("law", [PARETO, RayleighMixture([0.6, 0.3, 0.1], [1, 10, 100])])
def test_the_level_comes_in_the_inputs_kind_and_units(law):
    c = simulate_clutter(law, 20_000, 1)
    level = threshold(c).value
    assert threshold(1e-9 * abs(c)).value == pytest.approx(1e-9 * level, rel=1e-4, abs=0)
    assert threshold(abs(c) ** 2, kind="intensity").value == pytest.approx(level**2, rel=1e-4)
    decibels = threshold(20 * np.log10(abs(c)), kind="db")
    assert decibels.value == pytest.approx(20 * np.log10(level), abs=1e-3)


def test_a_signed_waveform_is_judged_on_its_magnitude():
    found = threshold(R(2).normal(size=100_000), 1e-4)
    assert found.kind == "signed"
    assert found.interval[0] < stats.norm.isf(0.5e-4) < found.interval[1] < 4.4


def test_a_rail_does_not_pull_a_reachable_level_down():
    x = np.minimum(PARETO.rvs(50_000, 3), PARETO.isf(2e-3))
    found = threshold(x, 1e-2)
    assert found.interval[0] < PARETO.isf(1e-2) < found.interval[1] <= x.max()
    assert within(PARETO.sf(found.value) / 1e-2, 1.2)
    beyond = threshold(x, 1e-3)
    assert np.isnan([beyond.value, *beyond.interval]).all() and beyond.status == "unreachable"
    assert beyond.lowest_pfa == pytest.approx(np.mean(x == x.max()))
    assert "lowest rate" in beyond.reason


def clipped_iq(seed):
    c = (50 * simulate_clutter(PARETO, 50_000, seed)).round()
    return c.real.clip(-128, 127) + 1j * c.imag.clip(-128, 127)


@pytest.mark.parametrize("hide", [lambda c: c, abs, lambda c: c * np.exp(0.17j)])
def test_clipped_iq_gets_no_level_beyond_its_reach_but_one_at_the_lowest_rate(hide):
    found = threshold(hide(clipped_iq(0)), 1e-4)
    assert np.isnan(found.value) and 1e-4 < found.lowest_pfa < 1e-2
    for pfa in (found.lowest_pfa, 1e-2):
        level = threshold(hide(clipped_iq(0)), pfa).value
        assert level < abs(128 + 128j) and np.mean(abs(clipped_iq(1)) > level) < 1.5 * pfa


@pytest.mark.parametrize("gain", [50, 100, 300])
def test_magnitudes_of_heavily_clipped_iq_get_no_rare_level(gain):
    c = (gain * simulate_clutter(PARETO, (20_000, 10), 0)).round()
    found = threshold(np.hypot(c.real.clip(-128, 127), c.imag.clip(-128, 127)), 1e-6)
    assert (found.status != "ok").all()


def test_a_level_beyond_an_integer_types_range_is_unreachable_though_nothing_clipped():
    x = (40 * PARETO.rvs(300, 2)).round().astype(np.uint8)
    found = threshold(x, 1e-6)
    assert found.status == "unreachable" and 1e-6 < found.lowest_pfa < 1e-2


def test_the_clipped_recordings_get_no_level(recordings):
    low = read(recordings / "radar/lo.zip", iq=True).samples
    sound = read(next(recordings.glob("sonar/*CI04*"))).samples
    for found in (threshold(low), threshold(sound)):
        assert np.isnan(found.value) and 1e-4 < found.lowest_pfa < 1e-2
    window = fit_map(low[512:576], pfa=1e-2)
    assert np.isnan(window.threshold) and window.basis == "unreachable" and window.lowest_pfa > 1e-2


def test_the_pingers_intervals_rise_and_stay_below_full_scale(recordings):
    x = read(next(recordings.glob("sonar/*Pinger*"))).samples
    ends = np.array([threshold(x, pfa).interval for pfa in (1e-2, 1e-3, 1e-4)])
    assert (np.diff(ends, axis=0) > 0).all() and ends.max() < 1


@pytest.mark.parametrize(
    "law", [PARETO, K(0.3), Rayleigh(), Pareto(0.7, 1), Rayleigh(1e-7), Pareto(2.5, 1, looks=4)]
)
def test_unlabelled_decibels_are_asked_about(law):
    with pytest.raises(ValueError, match='kind="db"'):
        threshold(20 * np.log10(law.rvs(20_000, rng=0)), 1e-3)


@pytest.mark.parametrize("sigma", [1e-3, 1, 5, 8, 12, 30, 3000])
def test_a_waveform_is_not_taken_for_decibels(sigma):
    for x in (R(0).normal(size=5000), R(0).laplace(size=5000), R(0).standard_t(3, 5000)):
        assert threshold(sigma * x, 1e-2).kind == "signed"


def test_the_interval_holds_on_correlated_speckle():
    runs = 100
    low, high = threshold(
        simulate_clutter(Rayleigh(), (20_000, runs), 0, doppler_width=0.002), 1e-3
    ).interval
    assert np.mean((low < 2.628) & (high > 2.628)) > 0.95 - 2 * np.sqrt(0.95 * 0.05 / runs)


def test_the_later_rates_are_narrow_on_a_steady_sea_and_wide_on_a_changing_one():
    x = K(2).rvs(40_000, 0)
    steady, drifting = (threshold(x * np.geomspace(1, gain, len(x)), 1e-2).later for gain in (1, 2))
    assert 0.6e-2 < steady[0] < 1e-2 < steady[1] < 1.5e-2
    assert drifting[0] < 1e-3 and drifting[1] > 4e-2


def test_a_long_record_gets_common_and_rare_levels():
    x = R(0).normal(size=1_200_000)
    common, rare = thresholds(x, [0.2, 1e-4])
    assert common.value == pytest.approx(stats.norm.isf(0.1), abs=0.01)
    assert (common.n, common.exceedances) == (len(x), np.count_nonzero(abs(x) > common.value))
    assert rare == threshold(x, 1e-4)


@pytest.mark.parametrize(
    ("record", "options"),
    [
        (lambda x: x + 100, {"faults": {"offset": 100, "rails": (0, 150)}}),
        (lambda x: np.minimum(x + 2, 6), {"faults": {"offset": 2}}),
        (lambda x: x * np.resize([1, -1], len(x)) + 2, {"faults": {"offset": 2}, "kind": "signed"}),
    ],
)
def test_a_declared_offset_stays_in_the_level(record, options):
    level = threshold(record(PARETO.rvs(10_000, 0)), 0.05, **options).value
    assert within(np.mean(abs(record(PARETO.rvs(10_000, 1))) > level) / 0.05, 1.2)


def test_no_level_lies_below_a_floor():
    assert threshold(PARETO.rvs(10_000, 0).clip(0.5), 0.9).value > 0.5


def test_a_column_of_several_looks_leaves_its_neighbours_alone():
    x = np.c_[PARETO.rvs((2000, 200), rng=0)[:, [67, 144]], Pareto(2.5, 1, looks=4).rvs(2000, 0)]
    assert threshold(x, 1e-6).value == pytest.approx(
        [threshold(each, 1e-6).value for each in x.T], 1e-3
    )


def test_several_rates_and_an_inspected_record_give_the_same_levels():
    x = simulate_clutter(K(1), 5000, 0) + 3
    assert thresholds(fit_pareto(x).record, [1e-2, 1e-4]) == [threshold(x, p) for p in (1e-2, 1e-4)]


def test_padding_is_left_out_and_an_offset_is_left_in():
    c = simulate_clutter(PARETO, 20_000, 4)
    padded = threshold(np.pad(c, (0, 10_000)), 1e-2)
    assert (padded.n, padded.value) == (20_000, pytest.approx(threshold(c, 1e-2).value))
    assert within(
        np.mean(abs(simulate_clutter(PARETO, 50_000, 5) + 2) > threshold(c + 2, 1e-2).value) / 1e-2,
        1.3,
    )


@pytest.mark.parametrize("gain", [0.2, 1, 5])
@pytest.mark.parametrize("pfa", [1e-2, 1e-3, 1e-5])
def test_coarse_steps_never_raise_the_rate(gain, pfa):
    found = threshold((gain * PARETO.rvs(50_000, 5)).round().astype(np.uint8), pfa)
    assert pfa / 20 < PARETO.sf((np.floor(found.value) + 0.5) / gain) < 1.5 * pfa


def test_correlation_widens_the_interval():
    c = simulate_clutter(K(1), 50_000, 6, texture_time=300)
    in_order, shuffled = (np.ptp(threshold(x, 1e-2).interval) for x in (c, R(0).permutation(c)))
    assert in_order > 3 * shuffled


def test_each_column_has_its_own_threshold():
    x = PARETO.rvs((2000, 3), 7) * [1, np.nan, 100]
    found, last = threshold(x, 1e-2), threshold(x[:, 2], 1e-2)
    assert (found.value[2], found.interval[1][2]) == pytest.approx((last.value, last.interval[1]))
    assert found.basis[1] == "not-finite" and np.isnan(found.value[1])


@pytest.mark.parametrize(
    "name", ["ipix-whole", "ipix-calm", "ipix-spiky", "ipix-target", "ipix-grimsby", "xband"]
)
def test_the_rate_holds_on_held_out_samples_of_each_radar_recording(recordings, name):
    """Alternate runs of pulses share the sea's bursts, but not its speckle."""
    x = load_record(name, recordings, np.zeros).samples
    held_out = np.arange(len(x)) // 16 % 2 == 1
    for pfa in (1e-2, 1e-3):
        found = threshold(x[~held_out], pfa)
        due = pfa * held_out.sum()
        # Both halves' counts scatter, in clusters of up to about five pulses.
        assert abs(np.count_nonzero(abs(x[held_out]) > found.value) - due) < 3 * np.sqrt(
            2 * 5 * due
        )
        assert found.value < abs(x).max()


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (np.arange(50), {}, "need 100"),
        (np.pad(np.sqrt(np.arange(50)), 100), {}, "padding"),
        (np.ones(200), {}, "constant"),
        (np.ones((200, 2)), {}, "constant"),
        (np.arange(200), {"pfa": 0}, "pfa"),
        (np.arange(200), {"pfa": [0.1, 0.01]}, "one number"),
        (np.arange(200), {"level": 95}, "level"),
        (np.arange(200) - 9, {"kind": "amplitude"}, "negative"),
    ],
)
def test_bad_input_names_its_cause(x, options, cause):
    with pytest.raises(ValueError, match=cause):
        threshold(x, **options)


def test_no_slow_library_is_loaded():
    script = (
        "import sys, seaclutter as sc; x = sc.Pareto(2, 1).rvs(999, 0); sc.threshold(x);"
        "sc.fit_map(x); slow = 'pandas matplotlib scipy.stats scipy.signal scipy.optimize';"
        "print(sorted(set(slow.split()) & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize("n", [100, 256, 1024])
@pytest.mark.parametrize("pfa", [1e-4, 1e-6])
def test_the_interval_of_a_short_record_allows_for_a_heavy_tail(n, pfa):
    law = Pareto(1.5, 1)
    low, high = threshold(law.rvs((n, 400), 1), pfa).interval
    assert np.mean((low < law.isf(pfa)) & (law.isf(pfa) < high)) > 0.9 - 2 * np.sqrt(0.09 / 400)
