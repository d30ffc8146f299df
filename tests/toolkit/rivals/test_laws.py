import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from seaclutter import Pareto
from seaclutter.rivals.classic import LogNormal, Rayleigh, Weibull
from seaclutter.rivals.inverse_gaussian import InverseGaussian
from seaclutter.rivals.k import K
from seaclutter.rivals.mixed import NoisyK, NoisyPareto, RayleighMixture

LAWS = [
    Rayleigh(2.0),
    Weibull(1.4, 2.0),
    LogNormal(0.6, 2.0),
    K(0.3, 2.0),
    K(45, 2.0),
    InverseGaussian(0.7, 2.0),
    NoisyPareto(4.5, 0.3, 1.5),
    NoisyK(0.5, 2.0, 1.5),
    RayleighMixture([0.2, 0.7, 0.1], [3.0, 1.0, 20.0]),
    Rayleigh(2.0, looks=3.85),
    Pareto(4.5, 0.3, looks=3.85),
    K(0.3, 2.0, looks=3.85),
    InverseGaussian(0.7, 2.0, looks=3.85),
    NoisyPareto(4.5, 0.3, 1.5, looks=3.85),
    NoisyK(0.5, 2.0, 1.5, looks=3.85),
    RayleighMixture([0.2, 0.7, 0.1], [3.0, 1.0, 20.0], looks=3.85),
]
every_law = pytest.mark.parametrize("law", LAWS, ids=lambda law: law.name)
X = np.array([1e-3, 0.3, 1.0, 3.0, 12.0])


@pytest.mark.parametrize(
    ("law", "peer"),
    [
        (Rayleigh(2.0), stats.rayleigh()),
        (Rayleigh(4.0, looks=2.5), stats.nakagami(2.5, scale=2)),
        (Weibull(0.7, 2.0), stats.weibull_min(0.7, scale=2)),
        (LogNormal(0.6, 2.0), stats.lognorm(0.6, scale=2)),
    ],
)
def test_classic_laws_match_scipy(law, peer):
    x = np.append(X, -1)
    for method in ("logpdf", "logsf", "cdf"):
        np.testing.assert_allclose(getattr(law, method)(x), getattr(peer, method)(x), rtol=1e-10)
    assert law.mean_power == pytest.approx(peer.moment(2))


@pytest.mark.parametrize("shape", [0.05, 0.5, 1, 2.7, 29.9, 30.1, 120.5])
def test_k_matches_high_precision_bessel_functions(shape):
    for x in (1e-20, 1e-3, 0.7, 4.0, 40.0, 1e12):
        with mpmath.workdps(40):
            w, nu = shape * mpmath.mpf(x) ** 2 / 2, mpmath.mpf(shape)
            sf, of_w = (
                2 * w ** (m / 2) * mpmath.besselk(m, 2 * mpmath.sqrt(w)) / mpmath.gamma(nu)
                for m in (nu, nu - 1)
            )
            expected = float(mpmath.log(sf)), float(mpmath.log(of_w * nu * x))
        law = K(shape, 2.0)
        assert (law.logsf(x), law.logpdf(x)) == pytest.approx(expected, rel=1e-11, abs=1e-11)


@pytest.mark.parametrize("looks", [1, 3.85, 30])
def test_many_points_of_many_k_laws_get_the_values_that_each_gets_alone(looks):
    """Many points come from a table, and a few from scipy's Bessel function."""
    rng = np.random.default_rng(0)
    shapes = np.append(looks, np.exp(rng.uniform(-4, 5, 59))).reshape(20, 3, 1)
    x = np.exp(rng.uniform(-13, 7, (20, 1, 40)))
    alone = K(shapes + 0 * x, 2.0, looks).logpdf(x)
    np.testing.assert_allclose(K(shapes, 2.0, looks).logpdf(x), alone, rtol=1e-14, atol=2e-11)
    turned = K(shapes.transpose(1, 2, 0), 2.0, looks).logpdf(x[:, 0].T)
    np.testing.assert_allclose(turned, alone.transpose(1, 2, 0), rtol=1e-14, atol=2e-11)


@pytest.mark.parametrize("looks", [1, 3.85, 40])
@pytest.mark.parametrize(
    ("make", "given", "texture", "noise"),
    [
        (InverseGaussian, (0.4, 2.0), stats.invgauss(1 / 0.4, scale=0.8), 0),
        (InverseGaussian, (200, 2.0), stats.invgauss(1 / 200, scale=400), 0),
        (K, (1.7, 2.0), stats.gamma(1.7, scale=2 / 1.7), 0),
        (K, (80, 2.0), stats.gamma(80, scale=2 / 80), 0),
        (NoisyK, (0.4, 2.0, 5.0), stats.gamma(0.4, scale=5), 5.0),
        (NoisyK, (3, 6.0, 1e-3), stats.gamma(3, scale=2), 1e-3),
        (NoisyK, (60, 6.0, 1.0), stats.gamma(60, scale=0.1), 1.0),
        (NoisyPareto, (0.4, 0.3, 5.0), stats.invgamma(0.4, scale=1 / 0.3), 5.0),
        (NoisyPareto, (2.5, 0.3, 2.0), stats.invgamma(2.5, scale=1 / 0.3), 2.0),
        (NoisyPareto, (60, 0.01, 0.5), stats.invgamma(60, scale=100), 0.5),
    ],
)
def test_compound_laws_are_speckle_averaged_over_their_texture(make, given, texture, noise, looks):
    law, tau = make(*given, looks=looks), np.exp(np.arange(-70, 130, 0.025))
    weights = texture.pdf(tau) * tau * 0.025
    x = np.append(law.ppf([1e-12, 1e-3]), law.isf([0.5, 1e-3, 1e-12]))
    u = looks * x[:, None] ** 2 / (tau + noise)
    density = (stats.gamma.pdf(u, looks) * u) @ weights * 2 / x
    np.testing.assert_allclose(law.pdf(x), density, rtol=1e-8)
    np.testing.assert_allclose(law.sf(x), special.gammaincc(looks, u) @ weights, rtol=1e-8)
    np.testing.assert_allclose(law.cdf(x), special.gammainc(looks, u) @ weights, rtol=1e-8)
    np.testing.assert_allclose(law.texture_isf([0.9, 1e-4]), texture.isf([0.9, 1e-4]) + noise)


def test_the_survival_of_several_looks_goes_on_past_the_smallest_float():
    expected = float(mpmath.log(mpmath.gammainc(3.85, 3.85 * 30**2, regularized=True)))
    assert Rayleigh(1.0, 3.85).logsf(30) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("make", [K, InverseGaussian, Pareto, NoisyK, NoisyPareto])
@pytest.mark.parametrize("method", ["logpdf", "logsf"])
def test_curvature_in_the_parameters_survives_small_steps(make, method):
    """A fit takes second differences at steps of 1e-4, for many cells at once."""
    shapes = np.array([0.3, 1.0, 3.85, 30, 33.85, 1e4])[:, None, None]
    x = np.geomspace(0.05, 3, 20) + 0 * shapes
    extra = [np.array(0.5)] * (make in (NoisyK, NoisyPareto))

    def curvature(step, looks):
        move = np.exp(step * np.array([[-1], [0], [1]]))
        scale = 1 / shapes if make in (Pareto, NoisyPareto) else 1.0
        law = make(shapes * move, scale * move, *extra, looks=looks * move if looks > 1 else 1)
        return np.diff(getattr(law, method)(x), 2, axis=1) / step**2

    for looks in (1, 3.85):
        np.testing.assert_allclose(curvature(1e-4, looks), curvature(1e-2, looks), 1e-3, 2e-3)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(-1, 6), st.floats(-2, 4))
def test_without_noise_the_noisy_law_is_pareto_far_into_the_tail(log_a, log_x):
    a, x = 10**log_a, np.array([0.5, 10**log_x])
    exact = Pareto(a, 1 / a).logpdf(x)
    keep = exact > -300
    np.testing.assert_allclose(NoisyPareto(a, 1 / a, 0).logpdf(x)[keep], exact[keep], atol=1e-7)


@pytest.mark.parametrize(
    "law",
    [
        K(np.inf, 2),
        K(1e13, 2),
        InverseGaussian(np.inf, 2),
        NoisyPareto(1e15, 1e-15, 1),
        NoisyK(np.inf, 0.5, 1.5),
        Weibull(2, 2**0.5),
    ],
    ids=repr,
)
def test_rayleigh_limits(law):
    np.testing.assert_allclose(law.logpdf(X), stats.rayleigh.logpdf(X), atol=1e-7)
    assert law.isf(1e-6) == pytest.approx(stats.rayleigh.isf(1e-6))
    if hasattr(law, "texture_isf"):
        np.testing.assert_allclose(law.texture_isf([0.01, 0.99]), 2, rtol=1e-5)


@every_law
def test_density_survival_quantiles_and_draws_agree(law):
    q = np.array([0.9, 0.3, 1e-3, 1e-9])
    levels = law.isf(q)
    np.testing.assert_allclose(law.sf(levels), q, rtol=1e-8)
    assert integrate.quad(law.pdf, levels[0], levels[2])[0] == pytest.approx(0.899)
    draws = law.rvs(20_000, rng=0)
    assert stats.kstest(draws, law.cdf).pvalue > 1e-3
    assert law.mean() == pytest.approx(integrate.quad(law.sf, 0, np.inf)[0], rel=1e-7)
    assert law.var() + law.mean() ** 2 == pytest.approx(law.mean_power)
    assert abs(np.mean(draws**2) - law.mean_power) < 4 * stats.sem(draws**2)


@every_law
def test_ends_of_the_support(law):
    np.testing.assert_array_equal(law.sf([-1, 0, np.inf]), [1, 1, 0])
    np.testing.assert_array_equal(law.pdf([-1, 0, np.inf]), 0)
    np.testing.assert_array_equal(law.isf([1, 0]), [0, np.inf])
    assert np.isnan(law.sf(np.nan))


@pytest.mark.parametrize(
    "make",
    [
        K,
        InverseGaussian,
        Weibull,
        lambda a: NoisyPareto(a, 1, 1),
        lambda a: NoisyPareto(2, 1, a),
        lambda a: NoisyK(a, 1, 1),
        lambda a: K(2, 1, looks=a + 0.5),
        lambda a: Pareto(2, 1, looks=a + 0.5),
        lambda a: Rayleigh(1, looks=a + 0.5),
        lambda a: RayleighMixture([0.5, 0.5], [1, 3], looks=a + 0.5),
    ],
)
def test_parameters_broadcast(make):
    shapes = [0.5, 3.0, 100.0]
    together = make(np.array(shapes)).logpdf(X[:4, None] / 3)
    np.testing.assert_allclose(together.T, [make(s).logpdf(X[:4] / 3) for s in shapes], atol=1e-8)
    np.testing.assert_allclose(
        make(np.array(shapes)).isf(1e-4), [make(s).isf(1e-4) for s in shapes]
    )
    np.testing.assert_allclose(make(np.array(shapes)).mean(), [make(s).mean() for s in shapes])
    assert make(np.array(shapes)).rvs(rng=0).shape == (3,)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: K(0), "shape"),
        (lambda: InverseGaussian(1, np.nan), "power"),
        (lambda: K(1, looks=0.5), "looks"),
        (lambda: Rayleigh(looks=np.inf), "looks"),
        (lambda: NoisyK(1, 1, np.nan), "noise"),
        (lambda: Weibull(1, -1), "scale"),
        (lambda: NoisyPareto(1, 1, -1), "noise"),
        (lambda: RayleighMixture([0.5, 0.6], [1, 2]), "sum to 1"),
        (lambda: RayleighMixture([1], [1, 2]), "same length"),
    ],
)
def test_invalid_parameters(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.parametrize("law", [NoisyK(0.3, 1, 2), NoisyPareto(2.5, 1, 0.01)])
def test_noise_gives_a_negative_moment_its_value(law):
    expected = integrate.quad(lambda x: law.pdf(x) / x, 0, 200, points=[0.1, 1], limit=200)[0]
    assert law.moment(-1) == pytest.approx(expected, rel=1e-8)
