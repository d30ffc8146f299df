import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from seaclutter.comb import find_comb
from seaclutter.histogram import histogram

R = np.random.default_rng


def test_plain_samples_give_numpys_histogram():
    x = R(0).normal(size=5000)
    density, edges = np.histogram(x, 100, density=True)
    bars = histogram(x)
    np.testing.assert_allclose(bars.edges, edges)
    np.testing.assert_allclose(bars.density, density)


def test_samples_outside_the_span_still_count_in_the_density():
    bars = histogram(R(1).rayleigh(size=200_000), bins=10, span=(0, 1))
    np.testing.assert_allclose(bars.density, bars.averaged(stats.rayleigh()), atol=0.02)


@pytest.mark.parametrize("spacing, blur", [(0, 0), (0.0493, 0), (0.0493, 0.002), (0.7, 0)])
def test_the_true_law_is_left_with_counting_noise_alone(spacing, blur):
    rng = R(2)
    x = rng.normal(size=50_000)
    if spacing:
        x = spacing * np.round(x / spacing) + rng.normal(0, blur, x.size)
    bars = histogram(x)
    noise = np.mean(bars.averaged(stats.norm()) / (x.size * bars.width))
    assert bars.counts.sum() == x.size
    assert bars.mse(stats.norm()) < 3 * noise < bars.mse(stats.norm(0, 1.1))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(0.01, 1), st.floats(-8, 8), st.floats(-3, 3))
def test_a_comb_is_found_in_any_units(spacing, exponent, offset):
    unit = 10**exponent
    x = unit * (offset + spacing * np.round(R(3).normal(size=8000) / spacing))
    comb = find_comb(x)
    teeth = (x - comb.tooth) / comb.spacing
    assert comb.spacing == pytest.approx(unit * spacing, rel=1e-4)
    assert np.abs(teeth - np.round(teeth)).max() < 0.01


@pytest.mark.parametrize("seed", range(20))
def test_the_peaks_of_a_law_are_no_comb(seed):
    rng = R(seed)
    means = np.arange(2 + seed % 7) if seed % 2 else rng.uniform(0, 8, 6)
    x = rng.choice(means, 20_000) + rng.normal(0, 10 ** rng.uniform(-5, -0.5), 20_000)
    assert find_comb(x) is None


@pytest.mark.parametrize(
    "x, options, cause",
    [
        ([], {}, "one column"),
        ([1j, 2j], {}, "real"),
        ([1.0, np.nan], {}, "NaN"),
        ([1.0, 1.0], {}, "range"),
        ([1.0, 2.0], {"bins": 0}, "bins"),
    ],
)
def test_bad_input_is_named(x, options, cause):
    with pytest.raises(ValueError, match=cause):
        histogram(x, **options)
