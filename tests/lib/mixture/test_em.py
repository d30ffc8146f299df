import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from seaclutter.fitting.summary import Summary
from seaclutter.mixture.em import Problem, e_step, expect, iterate, m_step

ALPHA, MU, SIGMA = np.array([[0.2, 0.5, 0.3], [-2, 0, 1], [0.5, 1, 3]])
THETA = np.array([[np.log(ALPHA), MU, np.log(SIGMA)]])


def fast_step(summary):
    floors = np.full(summary.points.size + summary.counts.size, 1e-9)
    (log_alpha, mu, log_sigma), *_ = iterate(Problem(summary, floors, False), THETA)[0]
    return np.exp(log_alpha), mu, np.exp(log_sigma)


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
def test_the_fast_step_on_weighted_points_is_the_papers(seed):
    rng = np.random.default_rng(seed)
    points, counts = np.sort(rng.standard_t(3, 50)), rng.integers(1, 5, 50)
    x, summary = points.repeat(counts), Summary(points, counts.astype(float))
    np.testing.assert_allclose(fast_step(summary), m_step(x, e_step(x, ALPHA, MU, SIGMA)))
    seen = expect(Problem(summary, np.ones(50), False), THETA)
    np.testing.assert_allclose(seen.shares[0, 0].T, e_step(points, ALPHA, MU, SIGMA), atol=1e-80)


def test_the_step_on_intervals_is_the_papers_on_the_values_expected_within_them():
    edges, counts = np.array([-np.inf, -1.5, 0, 0.5, 2, np.inf]), np.array([3.0, 9, 4, 7, 2])
    x = np.arange(-30, 30, 1e-3) + 5e-4
    density, cell = stats.norm.pdf(x[:, None], MU, SIGMA) @ ALPHA, edges.searchsorted(x) - 1
    copies = density * (counts / np.bincount(cell, density))[cell]
    expected = m_step(x, e_step(x, ALPHA, MU, SIGMA) * (copies / copies.mean())[:, None])
    summary = Summary(np.empty(0), np.empty(0), edges[:-1], edges[1:], counts)
    assert np.array(fast_step(summary)) == pytest.approx(np.array(expected), abs=1e-6)
