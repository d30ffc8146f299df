import numpy as np
import pytest
from scipy import optimize

from seaclutter.stable.estimators import by_likelihood, by_log_moments
from seaclutter.stable.law import Stable

ESTIMATORS = [by_log_moments, by_likelihood]
SAMPLES = Stable.from_s0(1.5, 0.3, 2, 1).rvs(20_000, rng=5)


def s0(law):
    return np.array([law.alpha, law.beta, law.scale, law.loc_s0])


def test_log_moments_are_those_of_all_pairs():
    x = SAMPLES[:2000]
    logs = np.log(abs(x[:, None] - x)[np.triu_indices(x.size, 1)])
    alpha = (6 * logs.var() / np.pi**2 - 0.5) ** -0.5
    assert by_log_moments(x).alpha == pytest.approx(alpha, abs=0.005)


def test_another_optimiser_finds_nothing_better_on_the_raw_samples():
    x = SAMPLES[:3000]
    search = optimize.minimize(
        lambda p: -Stable.from_s0(*p).logpdf(x).sum(),
        [1.5, 0.3, 2, 1],
        method="Nelder-Mead",
        options={"maxfev": 100},
    )
    assert by_likelihood(x).logpdf(x).sum() > -search.fun - 0.01


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_an_adc_step_of_a_quarter_of_the_scale_hardly_moves_the_law(estimator):
    counts = np.round(2 * SAMPLES).astype(int)
    np.testing.assert_allclose(s0(estimator(counts)), s0(estimator(2 * SAMPLES)), rtol=0.02)


def test_untied_samples_are_taken_as_they_are():
    assert by_log_moments(SAMPLES) == by_log_moments(SAMPLES, step=0)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ([1, 2], "too few"),
        (np.ones(50), "constant"),
        ([1, 2, np.nan, 4, 5], "NaN"),
        (np.arange(9) * 1j, "real"),
        (np.eye(9), "one column"),
    ],
)
def test_bad_samples_are_named(x, cause, estimator):
    with pytest.raises(ValueError, match=cause):
        estimator(x)
