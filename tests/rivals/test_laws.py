import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from seaclutter import Pareto
from seaclutter.rivals.classic import LogNormal, Rayleigh, Weibull
from seaclutter.rivals.inverse_gaussian import InverseGaussian
from seaclutter.rivals.k import K
from seaclutter.rivals.mixed import NoisyPareto, RayleighMixture

LAWS = [
    Rayleigh(2.0),
    Weibull(1.4, 2.0),
    LogNormal(0.6, 2.0),
    K(0.3, 2.0),
    K(45, 2.0),
    InverseGaussian(0.7, 2.0),
    NoisyPareto(4.5, 0.3, 1.5),
    RayleighMixture([0.2, 0.7, 0.1], [3.0, 1.0, 20.0]),
]
every_law = pytest.mark.parametrize("law", LAWS, ids=lambda law: law.name)
X = np.array([1e-3, 0.3, 1.0, 3.0, 12.0])


@pytest.mark.parametrize(
    ("law", "peer"),
    [
        (Rayleigh(2.0), stats.rayleigh()),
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


@pytest.mark.parametrize(
    ("law", "texture", "noise"),
    [
        (InverseGaussian(0.4, 2.0), stats.invgauss(1 / 0.4, scale=0.8), 0),
        (K(1.7, 2.0), stats.gamma(1.7, scale=2 / 1.7), 0),
        (NoisyPareto(0.4, 0.3, 5.0), stats.invgamma(0.4, scale=1 / 0.3), 5.0),
        (NoisyPareto(2.5, 0.3, 2.0), stats.invgamma(2.5, scale=1 / 0.3), 2.0),
        (NoisyPareto(60, 0.01, 0.5), stats.invgamma(60, scale=100), 0.5),
    ],
)
def test_compound_laws_are_speckle_averaged_over_their_texture(law, texture, noise):
    log_tau = np.linspace(-40, 120, 32_001)
    tau = np.exp(log_tau)
    speckle = np.exp(-(X[:, None] ** 2) / (tau + noise))
    expected = integrate.trapezoid(speckle * texture.pdf(tau) * tau, log_tau)
    np.testing.assert_allclose(law.sf(X), expected, rtol=1e-8)
    np.testing.assert_allclose(law.texture_isf([0.9, 1e-4]), texture.isf([0.9, 1e-4]) + noise)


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
    assert abs(np.mean(draws**2) - law.mean_power) < 4 * stats.sem(draws**2)


@every_law
def test_ends_of_the_support(law):
    np.testing.assert_array_equal(law.sf([-1, 0, np.inf]), [1, 1, 0])
    np.testing.assert_array_equal(law.pdf([-1, 0, np.inf]), 0)
    np.testing.assert_array_equal(law.isf([1, 0]), [0, np.inf])
    assert np.isnan(law.sf(np.nan))


@pytest.mark.parametrize("make", [K, InverseGaussian, Weibull, lambda a: NoisyPareto(a, 1, 1)])
def test_parameters_broadcast(make):
    shapes = [0.5, 3.0, 100.0]
    together = make(np.array(shapes)).logpdf(X[:4, None] / 3)
    np.testing.assert_allclose(together.T, [make(s).logpdf(X[:4] / 3) for s in shapes], atol=1e-8)
    assert make(np.array(shapes)).rvs(rng=0).shape == (3,)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: K(0), "shape"),
        (lambda: InverseGaussian(1, np.nan), "power"),
        (lambda: Weibull(1, -1), "scale"),
        (lambda: NoisyPareto(1, 1, -1), "noise"),
        (lambda: RayleighMixture([0.5, 0.6], [1, 2]), "sum to 1"),
        (lambda: RayleighMixture([1], [1, 2]), "same length"),
    ],
)
def test_invalid_parameters(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
