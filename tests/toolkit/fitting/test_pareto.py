import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import seaclutter as sc
from seaclutter.fitting.likelihood import most_likely
from seaclutter.fitting.pareto_methods import CLOSED_FORMS, METHODS
from seaclutter.pareto import estimators
from seaclutter.pareto.law import SPIKINESS_BOUNDS, cramer_rao, from_spikiness

R = np.random.default_rng
Z = R(1).pareto(2.5, 5000) / 0.3


def fit(z, **options):
    return sc.fit_pareto(z, kind="intensity", **options)


def brute_force_loglik(z):
    """The profile likelihood's best on a dense grid, or at the Rayleigh limit."""
    b = np.geomspace(1e-4 / z.max(), 1e4 / z.min(), 3000)
    tail = np.log1p(b[:, None] * z).mean(axis=1)
    best = max((np.log(b / tail) - tail).max(), -np.log(z.mean()))
    return len(z) * (best - 1) + np.log(2 * np.sqrt(z)).sum()


@pytest.mark.parametrize("scale", [1e-18, 1e-6, 1, 1e12])
def test_units(scale):
    model = fit(Z * scale).model
    assert (model.a, model.b * scale) == pytest.approx((2.538664, 0.295503), abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=8)
@given(power=st.floats(-60, 60), seed=st.integers(0, 999))
def test_scaling_the_data_scales_the_model_and_nothing_else(method, power, seed):
    x, scale = sc.Pareto(3, 1).rvs(700, seed), 10**power
    plain, scaled = (sc.fit_pareto(x * s, method=method) for s in (1, scale))
    assert scaled.model.tail == pytest.approx(plain.model.tail, abs=1e-4)
    assert scaled.model.power / scale**2 == pytest.approx(plain.model.power, rel=1e-4)


def test_every_kind_gives_the_same_fit_and_the_amplitude_density():
    x = np.sqrt(Z)
    fits = [
        sc.fit_pareto(x),
        sc.fit_pareto(list(x)),
        fit(Z),
        sc.fit_pareto(10 * np.log10(Z), kind="db"),
        sc.fit_pareto(x * np.exp(2j * np.pi * R(0).random(len(x)))),
    ]
    for each in fits:
        expected = stats.lomax.logpdf(Z, each.model.a, scale=1 / each.model.b) + np.log(2 * x)
        assert each.model.a == pytest.approx(2.538664, abs=1e-6)
        assert each.loglik == pytest.approx(expected.sum(), abs=1e-4)


def test_no_finite_maximum():
    found = fit(R(2).exponential(size=200))
    assert (found.status, found.model.a) == ("rayleigh-limit", np.inf)
    assert found.model.mean_power == pytest.approx(0.98847, abs=1e-5)
    assert found.model.isf(1e-4) ** 2 == pytest.approx(0.98847 * np.log(1e4), rel=1e-5)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["parameters"]["a"] is None


@settings(max_examples=300)
@given(
    n=st.sampled_from([4, 6, 10, 30, 70, 300]),
    a=st.sampled_from([0.1, 1, 10, 1000]),
    weak=st.sampled_from([0, 0.05, 0.2, 0.5]),
    seed=st.integers(0, 10**6),
)
def test_the_maximum_is_global(n, a, weak, seed):
    rng = R(seed)
    z = rng.pareto(a, n) * np.where(rng.random(n) < weak, 10 ** -rng.uniform(1, 8), 1)
    found = fit(z)
    assert found.status in ("ok", "rayleigh-limit") or (weak and found.status == "poor-fit")
    assert found.loglik > brute_force_loglik(z) - 1e-4


@pytest.mark.parametrize("a", [0.1, 2.5, 30])
def test_a_long_record_solves_equation_15(a):
    z = R(5).pareto(a, 100_000)
    model = fit(z).model

    def f3(b):
        u = np.mean(b * z / (1 + b * z))
        return np.log1p(b * z).mean() * (1 - u) - u

    assert model.b == pytest.approx(optimize.brentq(f3, 0.3, 3, xtol=1e-14), rel=1e-6)


@given(a=st.sampled_from([0.2, 2.5, 30, 1e9]), unit=st.floats(-30, 30), seed=st.integers(0, 999))
@settings(max_examples=25)
def test_the_fast_and_the_summarised_likelihoods_find_the_papers_root(a, unit, seed):
    z = (10**unit * sc.Pareto(a, 1 / a).rvs(3000, seed)) ** 2
    plain, fast = estimators.by_score(z), fit(z, looks=1)
    summarised = most_likely(
        from_spikiness, fast.record.summary(), [1, np.log(np.median(z))], SPIKINESS_BOUNDS
    )
    for law in (fast.model, summarised.model):
        assert law.tail == pytest.approx(plain.tail, rel=1e-4, abs=2e-5)
        assert law.power / plain.power == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    "method", ["moments", "zlogz", "fractional-moments", "fractional-zlogz", "score"]
)
def test_each_method_is_its_plain_function(method):
    plain = getattr(estimators, f"by_{method.replace('-', '_')}")(Z)
    model = fit(Z, method=method).model
    assert (model.a, model.b) == pytest.approx((plain.a, plain.b), rel=1e-6)


def test_moments_that_do_not_exist():
    z = R(3).pareto(0.4, 5000)
    assert fit(z).model.a == pytest.approx(0.40053, abs=1e-5)
    for method, raw in (("moments", 2.001), ("zlogz", 1.060)):
        found = fit(z, method=method)
        assert (found.status, round(found.model.a, 3)) == ("out-of-range", raw)
    assert fit(z, method="fractional-moments").status == "out-of-range"
    assert fit(z, method="fractional-zlogz").status == "ok"


@pytest.mark.parametrize("method", METHODS)
def test_every_method_recovers_the_quantiles_of_a_known_law(method):
    z = stats.lomax(8, scale=1 / 0.3).ppf((np.arange(200_000) + 0.5) / 200_000)
    found = fit(z, method=method)
    assert found.status == "ok"
    assert (found.model.a, found.model.b) == pytest.approx((8, 0.3), rel=0.01)


@pytest.mark.parametrize("solver", ["pso", "hpso"])
@pytest.mark.parametrize("method", [m for m in METHODS if m not in CLOSED_FORMS])
def test_swarms_land_on_the_exact_answer(method, solver):
    exact = fit(Z, method=method).model
    of_a, of_b = cramer_rao(exact.a, len(Z))
    for seed in range(4):
        model = fit(Z * 1e9, method=method, solver=solver, rng=seed).model
        assert model.a == pytest.approx(exact.a, rel=of_a / 4)
        assert model.b * 1e9 == pytest.approx(exact.b, rel=of_b / 4)


def test_the_bare_score_has_the_false_root_that_the_fitter_avoids():
    equation = estimators.f3(Z)
    assert abs(equation.residual(np.array([1e-6, 0.2955032]))).max() < 1e-7
    assert fit(Z, method="score", solver="pso").model.b == pytest.approx(0.2955, abs=1e-4)


@pytest.mark.parametrize("method", ["truncated", "bipercentile"])
def test_targets_in_the_sample(method):
    z = R(0).pareto(2.5, 50_000) / 0.3
    z[::50] = 100 * z.mean()
    z[::50] *= R(1).exponential(size=1000)
    assert fit(z).model.a < 1.5
    assert fit(z, method=method).model.a == pytest.approx(
        2.5, rel=0.1 if method == "truncated" else 0.25
    )


@pytest.mark.parametrize(
    ("method", "a", "b"),
    [
        ("moments", 3.74108, 0.18241),
        ("zlogz", 2.94198, 0.26526),
        ("fractional-moments", 2.56415, 0.31074),
        ("fractional-zlogz", 2.40187, 0.33916),
        ("mle", 2.68548, 0.28869),
    ],
)
def test_the_reference_estimates_for_ipix(recordings, method, a, b):
    found = sc.fit_pareto(sc.read(recordings / "radar/hi.zip", iq=True).samples, method=method)
    assert found.status == "ok"
    assert (found.model.a, found.model.b) == pytest.approx((a, b), abs=1e-5)


@pytest.mark.parametrize("method", ["mle", "histogram"])
@pytest.mark.parametrize("n", [8, 256, 40_000])
def test_a_batch_equals_a_loop(method, n):
    x = sc.Pareto([0.2, 1, 3, 50, 900, 2], 1).rvs((n, 6), rng=n)
    x[:, 1] = x[:, 1].round(1)
    batch = sc.fit_pareto(x, method=method)
    assert sc.fit_pareto(x.T, axis=1, method=method).loglik == pytest.approx(batch.loglik)
    for i, column in enumerate(x.T):
        single = sc.fit_pareto(column, method=method)
        assert (batch.status[i], batch.n[i]) == (single.status, single.n)
        assert batch.health.step[i] == pytest.approx(single.health.step)
        assert batch.model.tail[i] == pytest.approx(single.model.tail)
        assert [batch.loglik[i], batch[i - 6].loglik] == pytest.approx([single.loglik] * 2)


@pytest.mark.parametrize("method", ["mle", "zlogz"])
def test_a_bad_column_gets_a_status_and_the_rest_are_fitted(method):
    x = sc.Pareto(3, 1).rvs((2000, 4), rng=0)
    x[5, 0], x[:, 1], x[7, 2] = np.nan, 1, -1
    batch = sc.fit_pareto(x, method=method)
    assert batch.status.tolist() == ["not-finite", "constant", "negative", "ok"]
    assert np.isnan(batch.model.a[:3]).all()
    assert np.isnan(batch.interval("a")[0]).tolist() == [True, True, True, False]
    with pytest.raises(ValueError, match="sample 5 is NaN"):
        batch[0]


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([1, 2, np.nan, 4, 5], {}, "sample 2 is NaN"),
        ([1, 2, 3, 4, complex(1, np.inf)], {}, "sample 4 is infinite"),
        ([1, 2, 3, -4, 5], {}, "sample 3 is negative"),
        ([2.0] * 50, {}, "constant"),
        ([0] * 50, {}, "constant"),
        ([1 + 1j] * 50, {}, "constant"),
        ([], {}, "empty"),
        ([1, 2], {}, "too few"),
        (np.ones((1, 99)), {}, "other axis"),
        (np.ones((9, 9, 9)), {}, "3-D"),
        (np.full((9, 2), np.nan), {}, "no column"),
        (list("abcde"), {}, "numbers"),
        (np.ma.masked_greater(Z, 9), {}, "masked"),
        (Z * 1e200, {}, "rescale"),
        (Z * 1e-200, {}, "rescale"),
        (Z * (1 + 0j), {}, "not I/Q"),
        (Z, {"kind": "power"}, "kind must be"),
        (Z * 1j, {"kind": "db"}, "complex"),
        (Z, {"method": "best"}, "method must be"),
        (Z, {"method": "moments", "solver": "pso"}, "closed form"),
    ],
)
def test_bad_input_is_named(x, options, message):
    with pytest.raises(ValueError, match=message):
        sc.fit_pareto(x, **options)


def test_a_fit_keeps_its_own_samples_and_can_be_pickled():
    z = Z.copy()
    found = fit(z)
    z[:] = 0
    assert pickle.loads(pickle.dumps(found)).interval("a") == fit(Z).interval("a")


def test_a_fit_prints_as_a_table():
    assert "a          2.539" in repr(fit(Z))
    assert "<th>status</th>" in fit(Z)._repr_html_()


def test_default_fits_load_nothing_heavy():
    script = """if True:
        import sys, seaclutter as sc
        x = sc.Pareto(3, 1).rvs(999, 0)
        sc.fit_pareto(x).interval("a"), sc.fit_mixture(x - 1), sc.fit_stable(x - 1)
        sc.fit_clutter(x)
        print(sorted({"pandas", "matplotlib", "scipy.stats", "scipy.signal"} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("kind", "digitise"),
    [
        ("amplitude", lambda x: np.round(x * 3)),
        ("amplitude", lambda x: np.minimum(np.round(x * 8), 255).astype("u1")),
        ("amplitude", lambda x: np.round(x * 100).astype("i4")),
        ("intensity", lambda x: np.round(x**2 * 10) / 7),
        ("db", lambda x: 2 * np.round(10 * np.log10(x))),
    ],
)
def test_a_stepped_batch_equals_a_loop(kind, digitise):
    shapes = np.resize([0.5, 1, 3, 50, 900], 60)
    x = sc.Pareto(shapes, 1 / shapes).rvs((256, 60), rng=0)
    x[:, 7], x[:50, 8] = np.minimum(x[:, 7], 1.5), 0 if kind != "db" else 1
    batch = sc.fit_pareto(digitise(x), kind=kind)
    for i, column in enumerate(digitise(x).T):
        single = sc.fit_pareto(column, kind=kind)
        assert (batch.status[i], batch.n[i]) == (single.status, single.n)
        assert batch.health.clipped[i] == single.health.clipped
        assert batch.model.tail[i] == pytest.approx(single.model.tail, abs=1e-4)
        assert batch.loglik[i] == pytest.approx(single.loglik, abs=1e-3)
        assert batch[i].loglik == pytest.approx(single.loglik, abs=1e-3)
