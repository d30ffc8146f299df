import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seaclutter import K, Rayleigh, simulate_clutter
from seaclutter.compendium.recordings import SOURCES, load_record
from seaclutter.detection.level_curve import LevelCurve

R = np.random.default_rng
RATES = np.geomspace(0.9, 1e-9, 200)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.integers(4, 5000),
    st.floats(0.1, 20),
    st.sampled_from([0, 30, 1000]),
    st.sampled_from([0, 0.1, 2]),
    st.sampled_from([1, 3, np.inf]),
    st.integers(0, 3),
)
def test_levels_rise_as_the_rate_falls(n, shape, texture_time, step, rail, spikes):
    x = abs(simulate_clutter(K(shape), n, n, texture_time=texture_time, doppler_width=0.01))
    x[:spikes] = 100
    x = np.minimum(step * np.round(x / step) if step else x, rail)
    levels = LevelCurve.of(x**2).level(RATES)
    assert np.isfinite(levels).all() and (np.diff(levels) >= 0).all()


def test_the_rate_is_the_inverse_of_the_level():
    curve = LevelCurve.of(K(1).rvs(3000, 0) ** 2)
    np.testing.assert_allclose(curve.rate(curve.level(RATES)), RATES)


def test_a_batch_equals_a_loop_in_any_units():
    z = K(1).rvs((3, 3000), 0) ** 2
    z[1, :2] = 1e6
    units = np.array([1e-30, 1, 1e30])
    curve = LevelCurve.of(z * units[:, None])
    expected = np.transpose([LevelCurve.of(row).level(RATES) for row in z])
    np.testing.assert_allclose(curve.level(RATES[:, None]) / units, expected)
    assert curve.outliers.tolist() == [0, 2, 0]


@pytest.mark.parametrize("spikes", [[100], [30, 100, 1e4], [100] * 12])
def test_outliers_are_counted_and_move_no_level(spikes):
    x = Rayleigh().rvs(20_000, 0)
    clean, spoilt = LevelCurve.of(x**2), LevelCurve.of(np.append(x, spikes) ** 2)
    assert (clean.outliers, spoilt.outliers) == (0, len(spikes))
    np.testing.assert_allclose(spoilt.level(RATES[5:]), clean.level(RATES[5:]), rtol=0.12)


def test_a_record_too_long_to_sort_at_once():
    z = R(0).standard_exponential(3_000_000, np.float32)
    rates = np.array([0.5, 1e-2, 1e-3, 1e-5])
    np.testing.assert_allclose(LevelCurve.of(z).level(rates), np.quantile(z, 1 - rates), rtol=0.01)


def test_runs_of_exceedances_count_once():
    z = R(0).exponential(size=5000)
    assert not LevelCurve.of(z).extrapolates(4e-3)
    assert LevelCurve.of(z[:500].repeat(10)).extrapolates(4e-3)


@pytest.mark.parametrize("name", [n for n, each in SOURCES.items() if "radar" in each.file])
def test_each_half_and_quarter_of_a_real_sea_is_followed(recordings, name):
    whole = abs(load_record(name, recordings, np.zeros).samples) ** 2
    rates = np.geomspace(1e-2, 1e-5, 31)
    for z in [*np.array_split(whole, 2), *np.array_split(whole, 4)]:
        curve = LevelCurve.of(z)
        levels = curve.level(rates)
        misses = 10 * np.log10(levels / np.quantile(z, 1 - rates))
        assert (np.diff(levels) > 0).all() and curve.outliers == 0
        assert (abs(misses[rates * len(z) >= 30]) < 1.5).all()


@pytest.mark.parametrize("z", [[1, 2], [1, 2, 3, np.nan], [1, 2, 3, -1]])
def test_bad_input_is_refused(z):
    with pytest.raises(ValueError, match="a level needs"):
        LevelCurve.of(z)
