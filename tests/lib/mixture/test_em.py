import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from seaclutter import Mixture
from seaclutter.mixture.em import e_step, em, m_step
from seaclutter.mixture.peaks import random_start

ALPHA, MU, SIGMA = np.array([[0.2, 0.5, 0.3], [-2, 0, 1], [0.5, 1, 3]])
LAW = Mixture(ALPHA, MU, SIGMA)


def test_the_e_step_is_bayes_rule():
    x = np.array([-3, 0.5, 9])
    joint = ALPHA * stats.norm.pdf(x[:, None], MU, SIGMA)
    np.testing.assert_allclose(e_step(x, ALPHA, MU, SIGMA), joint / joint.sum(1, keepdims=True))


def test_with_known_labels_the_m_step_gives_each_groups_own_statistics():
    x, labels = np.random.default_rng(0).normal(size=30), np.arange(30) % 3 == 0
    expected = [[g.size / 30, g.mean(), g.std()] for g in (x[labels], x[~labels])]
    found = m_step(x, np.column_stack([labels, ~labels]).astype(float))
    np.testing.assert_allclose(found, np.transpose(expected))


@settings(max_examples=20)
@given(st.integers(0, 999))
def test_counts_stand_for_repeated_samples(seed):
    rng = np.random.default_rng(seed)
    points, counts = rng.standard_t(3, 50), rng.integers(1, 5, 50)
    x = points.repeat(counts)
    weighted = m_step(points, e_step(points, ALPHA, MU, SIGMA), counts)
    np.testing.assert_allclose(weighted, m_step(x, e_step(x, ALPHA, MU, SIGMA)))


def test_em_on_condensed_points_is_the_loop_on_every_sample():
    x = LAW.rvs(20_000, rng=0)
    start = random_start(x, 3, rng=0)
    theta = start.parameters.values()
    for _ in range(30):
        theta = m_step(x, e_step(x, *theta))
    np.testing.assert_allclose([*em(x, start, steps=30).parameters.values()], theta, rtol=1e-5)


def test_no_component_collapses_on_to_a_level():
    x = np.round(3 * LAW.rvs(5000, rng=1))
    assert em(x, Mixture([0.1, 0.9], [0, 0], [0.6, 5])).sigmas.min() >= 0.5


@pytest.mark.parametrize(
    "x, start, cause",
    [([1, 2, np.nan, 4], LAW, "NaN"), ([1, 2], LAW, "too few"), (np.arange(9), 3, "one Mixture")],
)
def test_bad_input_is_named(x, start, cause):
    with pytest.raises(ValueError, match=cause):
        em(x, start)
