import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seaclutter as sc
from seaclutter.swarm import _breed, _select

BOX = [(-5, 5), (-5, 5)]
both = pytest.mark.parametrize("search", [sc.pso, sc.hpso])


def bowl(x):
    return ((x - [1, -2]) ** 2).sum(axis=-1)


@both
def test_finds_the_bottom_of_a_bowl(search):
    assert search(bowl, BOX, steps=200, stall=None, rng=0).x == pytest.approx([1, -2], abs=1e-4)


@both
def test_nan_costs_count_as_bad(search):
    best = search(lambda x: (np.log(x[..., 0]) - 1) ** 2, [(-10, 10)], swarms=50, rng=1)
    assert np.median(best.x) == pytest.approx(np.e, abs=1e-3)
    assert np.isfinite(best.fun).all()


@both
@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_no_finite_cost_is_an_error(search, value):
    with pytest.raises(ValueError, match="no finite cost"):
        search(lambda x: np.full(x.shape[:-1], value), BOX, rng=0)


@both
@given(
    seed=st.integers(0, 10**6),
    low=st.floats(-100, 100),
    width=st.floats(1e-3, 100),
    walls=st.sampled_from(["reflect", "clamp"]),
    draws=st.sampled_from(["coordinate", "particle"]),
)
def test_the_best_never_worsens_and_particles_stay_in_the_box(
    search, seed, low, width, walls, draws
):
    box = [(low, low + width)] * 2
    best = search(bowl, box, steps=12, walls=walls, draws=draws, swarms=3, history=True, rng=seed)
    seen = best.history.positions
    assert seen.shape == (13, 3, 20, 2)
    assert low <= seen.min() and seen.max() <= low + width * (1 + 1e-9)
    assert best.history.fun == pytest.approx(np.minimum.accumulate(bowl(seen).min(axis=-1)))
    assert bowl(best.x) == pytest.approx(best.fun)


def test_a_swarm_stops_once_it_has_stalled_and_then_stays_put():
    best = sc.hpso(bowl, BOX, stall=4, swarms=40, history=True, rng=0)
    assert len(set(best.steps)) > 3
    for steps, funs in zip(best.steps, best.history.fun.T, strict=True):
        improved = np.append(0, np.flatnonzero(np.diff(funs) < 0) + 1)
        assert np.diff(improved).max(initial=0) <= 4
        assert steps == min(improved[-1] + 4, 50)
    assert (best.evaluations == 20 * (best.steps + 1)).all()


def test_evaluations_count_what_the_cost_saw():
    seen = []
    best = sc.pso(lambda x: seen.append(len(x)) or bowl(x), BOX, particles=5, steps=10, rng=0)
    assert best.evaluations == sum(seen) == 55


def test_inertia_follows_equation_20():
    # With no pulls, each move is the last one times the inertia.
    path = sc.hpso(bowl, BOX, c1=0, c2=0, pool=0, speed=1e-6, stall=None, history=True, rng=0)
    moves = np.diff(path.history.positions[:12, 0, 0])
    k = np.arange(2, 12)
    assert moves[1:] / moves[:-1] == pytest.approx(0.9 - 0.5 * (k / 50) ** 2, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("inertia", lambda t: 0.8 - 0.6 * t**2),
        ("crossover", lambda t: 0.6 * (1 - t) ** 2 + 0.2),
        ("c1", lambda t: 0.8 - 0.6 * t),
        ("c2", lambda t: 0.8 - 0.6 * t),
    ],
)
def test_a_function_of_progress_searches_as_the_pair_that_it_spells_out(name, function):
    by_pair, by_function, steady = (
        sc.hpso(bowl, BOX, steps=10, history=True, rng=0, **{name: given}).history.positions
        for given in ((0.8, 0.2), function, 0.8)
    )
    np.testing.assert_allclose(by_function, by_pair, atol=1e-9)
    assert not np.allclose(steady, by_pair, atol=1e-3)


def test_crossover_follows_equation_21():
    x = np.tile([[[0.0, 1.0]], [[0.0, 0.5]]], (1, 4000, 1))
    v = np.tile([[[3.0, 0.0]], [[0.0, 4.0]]], (1, 4000, 1))
    pairs = np.arange(8000).reshape(-1, 2)
    _breed(x, v, pairs, pairs, 0.75, np.random.default_rng(0))
    bred = x[0, :, 0] != 0
    assert bred.mean() == pytest.approx(0.75, abs=4 * np.sqrt(0.75 * 0.25 / 4000))
    assert np.allclose(x[:, bred], [[[0.25, 0.75]], [[0.125, 0.375]]])
    assert np.allclose(v[:, bred], [[[1.8, 2.4]], [[2.4, 3.2]]])


def test_opposite_velocities_survive_crossover():
    x, v = np.array([[[0.2, 0.4]]]), np.array([[[1.0, -1.0]]])
    with np.errstate(all="ignore"):
        _breed(x, v, np.array([[0, 1]]), np.array([[0, 1]]), 1.0, np.random.default_rng(0))
    assert v.tolist() == [[[1.0, -1.0]]]


def test_only_a_clamped_particle_reaches_a_minimum_on_the_wall():
    def slope(x):
        return x[..., 0]

    assert (sc.pso(slope, [(2, 3)], walls="clamp", swarms=20, rng=0).x == 2).all()
    assert (sc.pso(slope, [(2, 3)], walls="reflect", swarms=20, rng=0).x > 2).all()


@pytest.mark.parametrize(("draws", "straight"), [("particle", True), ("coordinate", False)])
def test_one_draw_for_each_particle_pulls_it_straight_at_the_best(draws, straight):
    settings = {"inertia": 0, "c1": 0, "c2": 1, "speed": 1, "steps": 1, "history": True}
    path = sc.pso(bowl, BOX, draws=draws, rng=0, **settings).history
    move, towards = path.positions[1] - path.positions[0], path.x[0] - path.positions[0]
    assert np.allclose(move[:, 0] * towards[:, 1], move[:, 1] * towards[:, 0]) == straight


def test_the_fittest_breed_and_the_least_fit_make_way():
    fun = np.array([[5.0, 0, np.nan, 1, 3, 4], [0, 1, 2, 3, 4, 5]])
    parents, places = _select(fun, 1, "worst", np.random.default_rng(0))
    assert np.sort(parents).tolist() == [[1, 3], [6, 7]]
    assert np.sort(places).tolist() == [[0, 2], [10, 11]]

    x, v = np.arange(12.0).reshape(1, 2, 6), np.ones((1, 2, 6))
    _breed(x, v, parents, places, 1.0, np.random.default_rng(0))
    assert sorted(x[0, 0]) == [1, 1, 3, 3, 4, 5]


def test_a_seed_gives_the_search_that_it_gave_in_the_first_release():
    best = sc.hpso(lambda x: (x**2).sum(axis=-1), BOX, swarms=2, rng=0)
    assert best.x[0] == pytest.approx([-0.0011813016, 0.0064953457])


def test_each_swarm_has_its_own_problem_and_box():
    targets = np.array([1.0, 100.0, -7.0])
    boxes = np.stack([targets - 3, targets + 2], axis=-1)[:, None]
    best = sc.pso(lambda x: (x[..., 0] - targets[:, None]) ** 2, boxes, swarms=3, rng=0)
    assert best.x[:, 0] == pytest.approx(targets, abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bounds": [(0, np.inf)]}, "finite"),
        ({"bounds": [(1, 1)]}, "below"),
        ({"bounds": [1, 2, 3]}, "shape"),
        ({"particles": 0}, "particles"),
        ({"pool": 2}, "pool"),
        ({"crossover": 5}, "crossover must be finite and from 0 to 1, not 5"),
        ({"crossover": lambda progress: 2 * progress}, "crossover .* not 2"),
        ({"inertia": (0.9, np.nan)}, "inertia .* not nan"),
        ({"inertia": (0.9, 0.6, 0.4)}, "a number, a pair"),
        ({"c1": -1}, "c1 .* not -1"),
        ({"c2": lambda progress: (1, 2)}, "c2 must be a number"),
        ({"walls": "wrap"}, "walls"),
        ({"draws": "swarm"}, "draws"),
        ({"replace": "best"}, "replace"),
        ({"cost": lambda x: x.sum()}, "one value per particle"),
    ],
)
def test_bad_settings_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        sc.hpso(**{"cost": bowl, "bounds": BOX} | change)
