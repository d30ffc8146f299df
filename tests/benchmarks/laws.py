"""The stable law and its fit, and each law's density, tail, quantile and draws."""

from functools import partial

import numpy as np
from inputs import SIZES, TABLE_5, recordings, waveforms
from levy import api as levy
from scipy import integrate, special, stats
from timing import Row, agreement, lead, timed

import seaclutter as sc


def stable_rows(rng):
    for alpha, beta in ((1.5, 0.3), (0.7, -0.5), (1.02, 0.0), (1.95, 0.5)):
        name = f"α = {alpha}, β = {beta}"
        for n, peer_name, target, call in (
            (200, "levy_stable.pdf", 100, partial(stats.levy_stable.pdf, alpha=alpha, beta=beta)),
            (65_000, "levy-stable", 2, partial(levy.pdf, alpha=alpha, beta=beta, par="1")),
        ):
            x = sc.Stable(alpha, beta, 1, 0).rvs(n, rng)
            # A slightly new law for each call, so that no table is reused.
            ours = timed(
                lambda a=alpha, b=beta, x=x: sc.Stable(a + 1e-12 * rng.random(), b, 1, 0).pdf(x)
            )
            peer = timed(partial(call, x))
            yield Row(
                "Stable density",
                name,
                n,
                ours,
                peer_name,
                peer,
                agreement(ours.result, peer.result),
                target,
            )

    law = sc.Stable(1.5, 0.3, 1, 0)
    cases = [("typical", law.rvs(n, rng)) for n in (1000, 65_000, 1_000_000)]
    for name, x in cases + list((waveforms(65_000, rng) | recordings("shrimp")).items()):
        x = x / np.median(abs(x)) if name == "shrimp" else x  # the peer needs a scale near 1
        ours, peer = timed(partial(sc.fit_stable, x)), timed(partial(levy.fit, x))
        alpha, beta, loc, scale = peer.result.params.as_tuple()
        rival = sc.Stable.from_s0(alpha, beta, scale, loc)
        accuracy = lead(*(model.logpdf(x).sum() for model in (ours.result.model, rival)))
        target = 50 if len(x) == 65_000 else None
        yield Row("Stable fit", name, len(x), ours, "levy-stable", peer, accuracy, target)


def law_rows(rng):
    parts = zip(TABLE_5.means, TABLE_5.sigmas, strict=True)
    mixture = stats.Mixture(
        [stats.Normal(mu=m, sigma=s) for m, s in parts], weights=TABLE_5.weights
    )
    pairs = {
        "Pareto": (sc.Pareto(2.5, 0.3), stats.burr12(2, 2.5, scale=0.3**-0.5)),
        "Rayleigh": (sc.Rayleigh(2.0), stats.rayleigh()),
        "Rayleigh, 4 looks": (sc.Rayleigh(1.0, looks=4), stats.nakagami(4)),
        "Weibull": (sc.Weibull(1.4, 2.0), stats.weibull_min(1.4, scale=2.0)),
        "Log-normal": (sc.LogNormal(0.7, 2.0), stats.lognorm(0.7, scale=2.0)),
        "Mixture": (TABLE_5, mixture),
    }
    renamed = {"sf": "ccdf", "isf": "iccdf", "ppf": "icdf"}
    for name, (law, other) in pairs.items():
        for n in SIZES:
            x, rows = law.rvs(n, rng), []
            arguments = dict.fromkeys(["pdf", "logpdf", "cdf", "logcdf", "sf"], x)
            arguments |= dict.fromkeys(["isf", "ppf"], rng.random(min(n, 50_000)))
            for method, argument in arguments.items():
                theirs = getattr(other, method, None) or getattr(other, renamed[method])
                ours, peer = (
                    timed(partial(f, argument), 0.03) for f in (getattr(law, method), theirs)
                )
                accuracy = agreement(ours.result, peer.result)
                rows.append(
                    Row(
                        f"{name}, worst method: {method}",
                        "",
                        len(argument),
                        ours,
                        "scipy.stats",
                        peer,
                        accuracy,
                        1,
                    )
                )
            draw = (
                partial(other.sample, n, rng=rng)
                if other is mixture
                else partial(other.rvs, n, rng)
            )
            ours, peer = timed(partial(law.rvs, n, rng), 0.03), timed(draw, 0.03)
            rows.append(Row(f"{name}, worst method: rvs", "", n, ours, "scipy.stats", peer, "", 1))
            yield min(rows, key=lambda row: row.ratio)
    for n in SIZES:
        ours = timed(partial(sc.Stable(1.5, 0.3, 1, 0).rvs, n, rng))
        peer = timed(partial(stats.levy_stable.rvs, 1.5, 0.3, size=n, random_state=rng))
        yield Row("Stable, rvs", "", n, ours, "scipy.stats", peer, "", 1)
    yield from compound_rows(rng)


def compound_rows(rng):
    """Laws that scipy.stats lacks, against what one would write with scipy's parts."""
    pareto, prime = sc.Pareto(2.5, 0.3, looks=4), stats.betaprime(4, 2.5, scale=1 / 1.2)
    k, noisy, texture = sc.K(1.3), sc.NoisyK(1.3, 1, 0.5), stats.gamma(1.3, scale=1 / 1.3)
    x, q = k.rvs(50_000, rng), rng.random(5000)

    def k_by_bessel(x):
        t = 2 * np.sqrt(1.3) * x
        return 2 * (t / 2) ** 1.3 * special.kv(1.3, t) / special.gamma(1.3)

    def noisy_by_quadrature(x):
        return integrate.quad_vec(lambda t: texture.pdf(t) * np.exp(-(x**2) / (t + 0.5)), 0, 50)[0]

    jobs = [
        ("Pareto, 4 looks, pdf", x, pareto.pdf, "betaprime", lambda x: 2 * x * prime.pdf(x**2)),
        ("Pareto, 4 looks, sf", x, pareto.sf, "betaprime", lambda x: prime.sf(x**2)),
        ("Pareto, 4 looks, ppf", q, pareto.ppf, "betaprime", lambda q: np.sqrt(prime.ppf(q))),
        ("K, sf", x, k.sf, "special.kv", k_by_bessel),
        ("K with noise, sf", x, noisy.sf, "quad_vec", noisy_by_quadrature),
    ]
    for job, argument, method, peer_name, theirs in jobs:
        ours, peer = (timed(partial(f, argument), 0.03) for f in (method, theirs))
        accuracy = agreement(ours.result, peer.result)
        yield Row(job, "", len(argument), ours, peer_name, peer, accuracy, 1)
