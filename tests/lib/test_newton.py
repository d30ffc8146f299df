import numpy as np
import pytest
from scipy import optimize

from seaclutter.newton import derivatives, minimise

FREE = np.array([(-np.inf, np.inf)] * 3)


def rosenbrock(points):
    return optimize.rosen(points.T)


def test_derivatives_match_the_analytic_ones_even_on_a_bound():
    x = np.array([0.3, -0.5, 1.2])
    for bounds in (FREE, np.column_stack([x, x + 1])):
        value, gradient, hessian = derivatives(rosenbrock, x, bounds)
        assert value == optimize.rosen(x)
        assert gradient == pytest.approx(optimize.rosen_der(x), abs=1e-3)
        assert hessian == pytest.approx(optimize.rosen_hess(x), abs=0.5)


def test_derivatives_of_many_problems_are_those_of_each():
    x = np.random.default_rng(0).normal(size=(4, 3))
    _, gradients, hessians = derivatives(lambda points: rosenbrock(points).T, x, FREE)
    for point, gradient, hessian in zip(x, gradients, hessians, strict=True):
        assert gradient == pytest.approx(optimize.rosen_der(point), abs=1e-3)
        assert hessian == pytest.approx(optimize.rosen_hess(point), abs=1e-2)


def test_it_follows_a_curved_valley():
    best = minimise(rosenbrock, [-1.2, 1, 0], FREE)
    assert best.converged
    assert best.x == pytest.approx([1, 1, 1], abs=1e-3)


def test_it_stops_on_a_bound_where_scipy_does():
    bounds = [(-2, 0.5), (-2, 2), (-2, 2)]
    expected = optimize.minimize(optimize.rosen, [0, 0, 0], bounds=bounds, tol=1e-12).x
    assert minimise(rosenbrock, [0, 0, 0], bounds).x == pytest.approx(expected, abs=1e-3)


def test_a_flat_direction_is_left_alone():
    assert minimise(lambda p: (p[:, 0] - 3) ** 2, [0, 7], FREE[:2]).x == pytest.approx([3, 7])


@pytest.mark.parametrize("cost", [lambda p: p[:, 0], lambda p: np.full(len(p), np.nan)])
def test_no_minimum_is_not_convergence(cost):
    assert not minimise(cost, [0], FREE[:1]).converged
