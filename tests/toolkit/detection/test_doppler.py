import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg

import seaclutter as sc
from seaclutter.detection.doppler import tyler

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
    assert not found.extrapolates


@settings(max_examples=10)
@given(st.floats(-0.49, 0.49), st.sampled_from([32, 64, 100]))
def test_a_strong_tone_is_found_at_its_frequency_however_rare_the_rate(frequency, pulses):
    c = LATER[: 4 * pulses, 0] + 1000 * tone(frequency, 4 * pulses)
    found = sc.detect(c, CLUTTER[:6400], 1e-5, pulses=pulses, rate=500)
    assert found.hits.all() and found.extrapolates
    np.testing.assert_allclose(found.doppler, 500 * frequency, atol=0.1 * 500 / pulses)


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


def test_file_30s_target_is_found_at_the_design_rate(recordings):
    clutter, target = (
        sc.read(recordings / f"radar/ipix_real_target_30_{name}.npy", repair=True).samples
        for name in ("clutter_only", "with_target")
    )
    first, second = np.split(clutter, 2)
    for pulses, share in ((64, 0.15), (256, 0.35)):
        found = sc.detect(np.c_[second, target[len(first) :]], first, pulses=pulses)
        rate, detected = found.hits.mean(axis=0)
        assert rate <= 0.02 and detected >= share


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sc.detect(abs(LATER), CLUTTER), "samples must be complex"),
        (lambda: sc.detect(LATER, sc.K(1)), "array of numbers"),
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
