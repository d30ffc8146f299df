import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg

import seaclutter as sc
from seaclutter.detection.matched import tyler

SEA = {"texture_time": 200, "doppler": 0.05, "doppler_width": 0.03}
CLUTTER = sc.simulate_clutter(sc.K(1), 20_000, 0, **SEA)
LATER = sc.simulate_clutter(sc.K(1), (6400, 3), 1, **SEA)


def tone(frequency, n):
    return np.exp(2j * np.pi * frequency * np.arange(n))


def test_tylers_covariance_ignores_each_vectors_power():
    truth = linalg.toeplitz((0.8 * np.exp(0.5j)) ** np.arange(4))
    white = sc.simulate_clutter(sc.Rayleigh(), (20_000, 4), 0)
    x = white @ np.linalg.cholesky(truth).T * sc.Pareto(0.5, 1).rvs((20_000, 1), 1)
    np.testing.assert_allclose(tyler(x), truth, atol=4 / np.sqrt(20_000))


@pytest.mark.parametrize("settings", [{}, SEA], ids=["independent", "correlated"])
def test_the_rate_is_the_design_on_fresh_clutter_of_another_power(settings):
    clutter, later = sc.simulate_clutter(sc.K(1), (160_000, 2), 2, **settings).T
    found = sc.detect(1e-6 * later, clutter, 2e-2, pulses=16)
    due = 2e-2 * len(found.hits)
    assert found.hits.sum() == pytest.approx(due, abs=3 * np.sqrt(2 * due))
    assert not found.extrapolates and (found.status, found.reason) == ("ok", "")


@settings(max_examples=10)
@given(st.floats(-0.49, 0.49), st.sampled_from([32, 64, 100]))
def test_a_strong_tone_is_found_at_its_frequency_however_rare_the_rate(frequency, pulses):
    c = LATER[: 4 * pulses, 0] + 1000 * tone(frequency, 4 * pulses)
    found = sc.detect(c, CLUTTER[:6400], 1e-5, pulses=pulses, rate=500)
    assert found.hits.all() and found.extrapolates
    np.testing.assert_allclose(found.doppler, 500 * frequency, atol=0.1 * 500 / pulses)


@pytest.mark.parametrize("pulses", [10, 16, 24])
def test_a_strong_tone_is_found_near_its_frequency_in_short_dwells(pulses):
    for frequency in (-0.31, -0.12, 0.27):
        c = LATER[:480, 0] + 100 * tone(frequency, 480)
        found = sc.detect(c, CLUTTER[:4000], pulses=pulses)
        assert found.hits.all()
        np.testing.assert_allclose(found.doppler, frequency, atol=0.5 / pulses)


def test_a_target_far_weaker_than_the_clutter_is_found_outside_its_band():
    c = LATER.copy()
    c[:, 1] += 0.1 * tone(-0.2, len(c))
    found = sc.detect(c, CLUTTER, rate=1000)
    assert found.hits[:, 1].mean() > 0.9 > 0.05 > found.hits[:, ::2].mean()
    table = found.table()
    assert len(table) == found.hits.sum()
    assert table[table.cell == 1].doppler.median() == pytest.approx(-200, abs=1)
    np.testing.assert_allclose(table.time, table.dwell * 0.064)


def test_many_cells_equal_a_loop_in_any_units_and_layout():
    own = sc.simulate_clutter(sc.K(1), (3000, 3), 3, **SEA)
    shared, each = sc.detect(LATER, CLUTTER), sc.detect(LATER.T * 1e9, own.T * 1e-9, axis=1)
    for cell in range(3):
        one = sc.detect(LATER[:, cell], CLUTTER)
        np.testing.assert_allclose(shared.contrast[:, cell], one.contrast, atol=1e-3)
        one = sc.detect(LATER[:, cell], own[:, cell])
        np.testing.assert_allclose(each.contrast[:, cell], one.contrast, atol=1e-3)
        assert each.threshold[cell] == pytest.approx(one.threshold, abs=1e-3)


def test_one_dwell_from_each_of_many_range_cells_is_enough_clutter():
    c, clutter = np.split(sc.simulate_clutter(sc.K(1), (32, 4000), 4, **SEA), 2, axis=1)
    c[:, 7] += tone(-0.3, 32)
    found = sc.detect(c, clutter, 5e-2, pulses=32)
    assert found.hits[0, 7] and found.hits.sum() == pytest.approx(100, abs=3 * np.sqrt(200))


def test_a_receivers_offset_changes_little():
    c = LATER[:, 0] + 0.1 * tone(0.3, len(LATER))
    raw, plain = sc.detect(c + 128 + 120j, CLUTTER + 128 + 120j), sc.detect(c, CLUTTER)
    assert np.mean(raw.hits == plain.hits) > 0.95


def test_masked_and_blanked_dwells_are_not_tested_nor_trained_on():
    c, clutter = np.ma.array(LATER[:, 0], copy=True), np.ma.array(CLUTTER, copy=True)
    c[70], c[640:700] = np.nan, 0
    clutter[5000:9000], clutter[12_000:13_000] = 0, 1e6 * tone(0.2, 1000)
    c[70] = clutter[12_000:13_000] = np.ma.masked
    found = sc.detect(c, clutter)
    assert np.flatnonzero(np.isnan(found.contrast)).tolist() == [1, 10]
    assert not found.hits[[1, 10]].any()
    assert found.threshold == pytest.approx(sc.detect(LATER, CLUTTER).threshold, abs=1)


def sea(n, seed, **how):
    return sc.simulate_clutter(sc.NoisyK(1, 1, 0.001), n, seed, **SEA | {"texture_time": 300} | how)


PAST, NOW = sea(32_000, 0), sea(12_800, 1)


@pytest.mark.parametrize(("amplitude", "length"), [(1, 1600), (0.05, 1600), (100, 64)])
def test_a_target_in_the_calibration_is_set_aside(amplitude, length):
    spoilt = PAST.copy()
    for start in range(10_000, 10_000 + 1600, 5 * length):
        spoilt[start : start + length] += amplitude * tone(-0.2, length)
    found = sc.detect(NOW + 0.1 * tone(-0.2, len(NOW)), spoilt)
    assert found.threshold == pytest.approx(sc.detect(NOW[:64], PAST).threshold, abs=0.5)
    assert found.hits.mean() > 0.95 and found.status == "ok"


@pytest.mark.parametrize(
    "how", [{"doppler": 0.07}, {"doppler": -0.3}, {"doppler_width": 0.045}, {"doppler_width": 0.02}]
)
def test_a_sea_that_has_changed_is_named(how):
    found = sc.detect(sea(12_800, 1, **how), PAST)
    assert found.status == "unlike-calibration" and "dB" in found.reason


def test_a_sea_far_louder_over_its_noise_is_named():
    noise = sc.simulate_clutter(sc.Rayleigh(1e-3), (2, 6400), 0)
    past, now = sc.simulate_clutter(sc.Rayleigh(), (6400, 2), 1, doppler_width=0.03).T
    assert sc.detect(now + noise[0], past + noise[1]).status == "ok"
    assert sc.detect(10 * now + noise[0], past + noise[1]).status != "ok"


def test_the_cell_that_has_changed_is_named():
    c = np.c_[NOW, sea(12_800, 2, doppler=0.08)]
    assert "cell 1" in sc.detect(c, PAST.reshape(2, -1).T).reason


def test_a_small_shift_of_a_narrow_sea_is_named():
    past, now = sea(64_000, 0, doppler_width=0.008), sea(64_000, 1, doppler_width=0.008)
    assert sc.detect(now, past, pulses=256).status == "ok"
    assert sc.detect(now * tone(0.003, len(now)), past, pulses=256).status != "ok"


@pytest.mark.parametrize(
    ("echo", "cells"),
    [
        (0.03 * tone(-0.2, 3200), [0]),
        (30 * tone(0.05, 3200), [1, 2]),
        (0.3 * tone(np.linspace(0.15, 0.25, 3200), 3200), [3]),
        (0.3 * tone(0.3, 3200) * (np.arange(3200) < 960), [2]),
    ],
    ids=["weak", "extended", "turning", "for a while"],
)
def test_a_target_that_fills_its_own_column_of_the_calibration_is_found(echo, cells):
    c = sea((3200, 4), 3)
    c[:, cells] += echo[:, None]
    found = sc.detect(c, c)
    present = np.zeros(found.hits.shape, bool)
    present[:, cells] = echo[::64, None] != 0
    assert found.hits[present].mean() > 0.8 and found.hits[~present].mean() < 0.03
    assert found.status == "ok"


def test_cells_with_different_seas_keep_their_own_calibration():
    seas = [{}, {"doppler": -0.2}, {"doppler_width": 0.06}]
    past, now = np.split(np.transpose([sea(6400, k, **how) for k, how in enumerate(seas)]), 2)
    found = sc.detect(now, past)
    own = [sc.detect(now[:, k], past[:, k]).threshold for k in range(3)]
    np.testing.assert_allclose(found.threshold, own, atol=1e-3)


@pytest.mark.parametrize("dead", [0, 2])
def test_a_dead_cell_spoils_no_other(dead):
    c = np.ma.array(LATER, mask=np.broadcast_to(np.arange(3) == dead, LATER.shape))
    found = sc.detect(c, c)
    assert np.isnan(found.contrast).any(axis=0).tolist() == [k == dead for k in range(3)]
    assert not found.hits[:, dead].any() and found.status == "ok"


def test_an_offset_that_has_changed_raises_no_alarms():
    found = sc.detect(sea(32_000, 1, doppler=0.2) + 0.15, sea(32_000, 0, doppler=0.2) + 0.1)
    assert found.hits.mean() < 3e-2 and found.status == "ok"


def test_a_target_at_zero_doppler_is_found_unless_it_fills_the_record():
    c = NOW + 30 * (np.arange(len(NOW)) < 1280)
    hits = sc.detect(c, PAST).hits
    assert (
        hits[:20].all()
        and hits[20:].sum() < 1.8 + 3 * np.sqrt(2 * 1.8)
        and sc.detect(c[:320], PAST).hits.all()
    )


@pytest.mark.parametrize(
    ("echo", "pulses"),
    [
        (10 * sum(tone(f, 12_800) for f in (0.25, 0.32, 0.39)), 64),
        (30 * tone(0.05, 12_800), 64),
        (sc.simulate_clutter(sc.Rayleigh(1000), 12_800, 2, doppler=0.3, doppler_width=0.02), 256),
        (sc.simulate_clutter(sc.Rayleigh(1000), 12_800, 2, doppler=-0.2, doppler_width=0.02), 512),
    ],
    ids=["near others", "in the sea's band", "spread", "spread in long dwells"],
)
def test_strong_targets_are_found_in_every_dwell_and_leave_the_status(echo, pulses):
    found = sc.detect(NOW + echo, PAST, pulses=pulses)
    assert found.hits.all() and found.status == "ok"


def test_an_approaching_target_has_a_positive_doppler():
    wavelength, speed, rate = 0.03, 3.0, 1000
    distance = 500 - speed * np.arange(640) / rate
    found = sc.detect(NOW[:640] + np.exp(-4j * np.pi * distance / wavelength), PAST, rate=rate)
    np.testing.assert_allclose(found.doppler, 2 * speed / wavelength, atol=2)


def test_a_detection_curve_matches_the_detector():
    frequencies = np.random.default_rng(0).random(len(PAST) // 64).repeat(64)
    c = PAST + 10 ** (-32 / 20) * tone(frequencies, len(PAST))
    weak, middling, strong = sc.detection_curve(
        PAST, [-80, -32, 30], 1e-2, target="steady", method="doppler"
    )
    assert weak < 2e-2 and 0.2 < middling < 0.8 and strong == 1
    assert sc.detect(c, PAST).hits.mean() == pytest.approx(middling, abs=3 / np.sqrt(2 * 500))


def test_file_30s_target_is_found_at_the_design_rate(recordings):
    clutter, target = (
        sc.read(recordings / f"radar/ipix_real_target_30_{name}.npy", repair=True).samples
        for name in ("clutter_only", "with_target")
    )
    first, second = np.split(clutter, 2)
    shares = [sc.detect(target, first, pulses=n).hits.mean() for n in (64, 256, 1024)]
    assert shares[0] > 0.21 and shares[2] > shares[1] > 0.42
    for pulses in (64, 256):
        assert sc.detect(second, first, pulses=pulses).hits.mean() <= 0.02
    both = np.c_[clutter, target][:65_536]
    assert sc.detect(both, both).hits[:, 1].mean() > 0.1  # its own column would hold it to 0.01


def test_weak_targets_are_found_in_file_30_at_a_rare_rate(recordings):
    c = sc.read(recordings / "radar/ipix_real_target_30_clutter_only.npy", repair=True).samples
    first, second = np.split(c, 2)
    echo = c.std() * tone(np.random.default_rng(0).random(1024).repeat(64), len(first))
    for clutter, x in ((first, second), (second, first)):
        hits = sc.detect(np.c_[x, x + 10 ** (-10 / 20) * echo], clutter, 1e-3).hits
        assert hits[:, 0].sum() <= 4 and hits[:, 1].mean() > 0.65


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sc.detect(abs(LATER), CLUTTER), "complex I/Q"),
        (lambda: sc.detect(LATER, sc.K(1)), "complex I/Q"),
        (lambda: sc.detect(LATER, CLUTTER[:500]), "too short"),
        (lambda: sc.detect(LATER, CLUTTER[:5]), "too short"),
        (lambda: sc.detect(LATER, 0 * CLUTTER), "too short"),
        (lambda: sc.detect(LATER, 0 * CLUTTER + 1j), "constant"),
        (lambda: sc.detect(LATER.T, CLUTTER), "axis 0 has 3"),
        (lambda: sc.detect(LATER * np.nan, CLUTTER), "NaN"),
        (lambda: sc.detect(LATER, CLUTTER, pulses=4), "from 8"),
        (lambda: sc.detect(LATER, CLUTTER, 2), "between 0 and 1"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
