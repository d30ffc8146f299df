import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from seaclutter import Mixture
from seaclutter.mixture.peaks import random_start
from seaclutter.mixture.tracing import trace_em

TRUTH = Mixture([0.4, 0.6], [0, 0], [1, 2])
START = Mixture([0.5, 0.5], [-1, 1], [1, 1.5])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_plain_steps_are_scikit_learns():
    x = TRUTH.rvs(800, rng=0)
    peer = GaussianMixture(
        2,
        covariance_type="spherical",
        tol=0,
        reg_covar=0,
        max_iter=7,
        weights_init=START.weights,
        means_init=START.means[:, None],
        precisions_init=START.sigmas**-2,
    ).fit(x[:, None])
    trace = trace_em(x, START, steps=7)
    last = trace.models[-1]
    np.testing.assert_allclose(trace.models[0].means, START.means)
    np.testing.assert_allclose(last.weights, peer.weights_)
    np.testing.assert_allclose(last.means, peer.means_[:, 0])
    np.testing.assert_allclose(last.sigmas**2, peer.covariances_)
    assert trace.logliks[-1] == pytest.approx(peer.score(x[:, None]) * x.size)


def test_acceleration_reaches_the_same_maximum_in_a_tenth_of_the_steps():
    x = TRUTH.rvs(20_000, rng=1)
    plain, fast = (trace_em(x, START, accelerate=flag, steps=5000) for flag in (False, True))
    assert fast.logliks[-1] == pytest.approx(plain.logliks[-1], abs=1e-3)
    assert 10 * len(fast.models) < len(plain.models)


@settings(max_examples=40)
@given(
    st.integers(0, 999), st.integers(1, 5), st.sampled_from([0, 0.5]), st.booleans(), st.booleans()
)
def test_no_step_lowers_the_likelihood(seed, k, step, clipped, accelerate):
    x = np.random.default_rng(seed).standard_t(3, 1500)
    x = np.clip(x, -3, 2) if clipped else x
    x = step * np.round(x / step) if step else x
    trace = trace_em(x, random_start(x, k, seed), accelerate=accelerate, steps=30)
    assert np.diff(trace.logliks).min() > -1e-8
    assert trace.logliks[-1] > trace.logliks[0]


def test_a_batch_is_refused():
    with pytest.raises(ValueError, match="one column"):
        trace_em(np.ones((10, 2)), START)
