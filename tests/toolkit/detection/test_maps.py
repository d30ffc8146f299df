import matplotlib.pyplot as plt
import numpy as np
import pytest

from seaclutter import K, Pareto, Rayleigh, fit_clutter, fit_map, simulate_clutter, threshold
from seaclutter.detection.plots import plot_map
from seaclutter.rivals.mixed import RayleighMixture

R = np.random.default_rng


@pytest.mark.parametrize("law", ["pareto", "k", "rayleigh-mixture"])
def test_a_map_equals_a_loop_over_windows_and_cells(law):
    c = simulate_clutter(Pareto(2.0, [1.0, 1e-4, 1e4]), (700, 3), 0)
    found = fit_map(c, 300, law=law, pfa=1e-3)
    assert found.start.tolist() == [0, 300, 400]
    table = found.table()
    for (start, cell), row in table.iterrows():
        part = c[start : start + 300, cell]
        own = found.fit[found.start.searchsorted(start) * 3 + cell].model
        assert own.isf(1e-3) == pytest.approx(fit_clutter(part, law).model.isf(1e-3), rel=1e-5)
        assert row["threshold"] == pytest.approx(threshold(part, 1e-3).value)
        assert row["mean_power"] == pytest.approx(np.mean(abs(part) ** 2))
    assert len(table) == 9 and ("powers_3" if "mixture" in law else "tail") in table


@pytest.mark.parametrize("window", [64, 999, 4000])
def test_an_offset_gets_the_same_treatment_in_every_window(window):
    def recorded(c):
        return 1.2 * c.real + 1j * c.imag + 10 - 3j

    law = Pareto(2.5, 0.3)
    c = simulate_clutter(law, (4 * window, 50_000 // window), 0)
    fresh = simulate_clutter(law, c.shape, 1)
    rates = [
        np.mean(abs(f(fresh)) > fit_map(f(c), window, pfa=1e-3).threshold.repeat(window, axis=0))
        for f in (recorded, lambda c: c)
    ]
    assert rates[0] == pytest.approx(rates[1], rel=0.3)
    assert window == 64 or rates[0] == pytest.approx(1e-3, rel=0.4)


@pytest.mark.parametrize("shape", [0.5, 1])
@pytest.mark.parametrize("window", [8, 64, 512, 999, 1000])
def test_short_windows_of_another_law_get_its_level(shape, window):
    found = fit_map(K(shape).rvs((8192, 10), rng=0), window)
    assert abs(20 * np.log10(np.median(found.threshold) / K(shape).isf(1e-4))) < 2


@pytest.mark.parametrize("a", [0.8, 1.5, 3])
@pytest.mark.parametrize("window", [16, 64, 256, 1024, 4096])
def test_a_heavy_tail_gets_its_level_or_the_window_is_named(a, window):
    found = fit_map(Pareto(a, 1).rvs((window, 200), rng=0))
    errors = 20 * np.log10(found.threshold / Pareto(a, 1).isf(1e-4))
    settled = found.basis == "curve"
    assert (settled | (found.basis == "short-window")).all()
    assert abs(np.median(errors[settled])) < 2 if settled.mean() > 0.1 else window < 1024


def test_a_spike_is_counted_in_its_own_window():
    x = Rayleigh().rvs((1024, 2), 0)
    x[600, 0] = 100
    found = fit_map(x, 512)
    assert found.table()["outliers"].tolist() == [0, 0, 1, 0] and found.threshold.max() < 5


def test_a_narrow_spectrum_in_short_windows_is_left_alone():
    c = simulate_clutter(Rayleigh(), (256, 500), 0, doppler_width=0.001)
    for x in (c, abs(c)):
        assert np.mean(abs(c) > fit_map(x, pfa=1e-3).threshold) < 1e-3


def test_raw_ipix_counts_in_short_windows(recordings):
    c = np.load(recordings / "radar/ipix_real_target_30_clutter_only.npy").ravel()
    c = c.real % 256 + 1j * (c.imag % 256)
    found = fit_map(c, 512, pfa=1e-3)
    assert np.isnan(found.threshold).mean() < 0.2
    assert 1e-4 < np.mean(abs(c) > found.threshold.repeat(512)) < 2e-3


def test_a_rail_that_only_one_burst_meets_is_censored_there():
    x = Pareto(2.5, 0.3).rvs(100_000, 0) / 100
    x[:500] = np.minimum(100 * x[:500], 2.3)
    found = fit_map(x, 500, pfa=1e-3)
    assert found.parameters["a"][0] == pytest.approx(fit_clutter(x[:500], "pareto").model.a)
    assert (found.basis == "unreachable").ravel().tolist() == [True] + [False] * 199


def test_clipped_iq_gets_its_own_quantile_at_any_window_length():
    c = simulate_clutter(Rayleigh(), (8000, 2), 0)
    c = c.real.clip(-1.4, 1.4) + 1j * c.imag.clip(-1.4, 1.4)
    for window in (500, 2000):
        levels = fit_map(c[:, 0], window, pfa=2e-2).threshold
        assert np.mean(abs(c[:, 1]) > levels) == pytest.approx(2e-2, rel=0.3)


def test_a_bad_window_leaves_a_gap_and_padding_lowers_no_power():
    x = Pareto(5.0, 0.25).rvs((400, 2), 1)
    x[3, 0], x[300:, 1] = np.nan, 0
    found = fit_map(x.T**2, 200, kind="intensity", axis=1)
    assert found.status[0, 0] == found.basis[0, 0] == "not-finite"
    for values in (found.power, found.threshold, found.parameters["tail"]):
        assert np.isnan(values).tolist() == [[True, False], [False, False]]
    assert found.power[1, 1] == pytest.approx(np.mean(x[200:300, 1] ** 2))


def test_long_windows_do_not_trust_a_law_that_their_tail_contradicts():
    truth = RayleighMixture([0.6, 0.3, 0.1], [1, 10, 100])
    found = fit_map(truth.rvs(40_000, 2), 20_000, pfa=1e-3)
    assert (found.basis == "curve").all()
    np.testing.assert_allclose(np.log(truth.sf(found.threshold) / 1e-3), 0, atol=4 / np.sqrt(20))


@pytest.mark.parametrize("law", [None, "gaussian", "stable"])
def test_a_signed_waveform_is_mapped_on_its_magnitude(law):
    found = fit_map(R(3).normal(size=8000) * np.repeat([1, 10], 4000), 4000, law=law, pfa=0.01)
    np.testing.assert_allclose(found.threshold[:, 0], [2.576, 25.76], rtol=0.06)
    np.testing.assert_allclose(found.power[:, 0], [1, 100], rtol=0.08)
    assert len(found.table()) == 2


def test_the_plot_shows_the_maps_numbers_in_decibels_and_seconds():
    found = fit_map(Pareto(3.0, 1.0).rvs((600, 4), 4), 200)
    fig = plot_map(found, rate=100)
    shown = [ax.collections[0].get_array() for ax in fig.axes[:3]]
    expected = [
        found.parameters["tail"],
        10 * np.log10(found.power),
        20 * np.log10(found.threshold),
    ]
    np.testing.assert_allclose(shown, expected)
    assert fig.axes[0].get_ylim() == (0, 6)
    plt.close(fig)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window": 101}, "window"),
        ({"window": 10.5}, "whole number"),
        ({"law": "gamma"}, "model must"),
        ({"law": "stable", "kind": "db"}, "does not suit"),
        ({"law": "k", "kind": "signed"}, "does not suit"),
        ({"law": "k"}, "negative"),
        ({"pfa": 2}, "pfa"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        fit_map(R(0).normal(size=100), **options)
