"""Fits, thresholds and detectors for clutter."""

from functools import partial

import numpy as np
from inputs import SIZES, clutter, recordings
from scipy import ndimage, optimize, special, stats
from timing import Row, agreement, lead, timed

import seaclutter as sc
from seaclutter.pareto.estimators import by_likelihood

pareto = partial(sc.Pareto, b=0.3)


def lomax(z):
    a, _, scale = stats.lomax.fit(z, floc=0)
    return sc.Pareto(a, 1 / scale)


def profile_root(z, low=None, high=None, tolerance=1e-6):
    """What a careful user writes by hand: Brent's method on Eq. 15, with no checks."""

    def score(log_b):
        bz = np.exp(log_b) * z
        u = np.mean(bz / (1 + bz))
        return np.log1p(bz).mean() * (1 - u) - u

    centre = -np.log(z[:1000].mean())
    bracket = np.log([low, high]) if low else (centre - 8, centre + 22)
    b = np.exp(optimize.brentq(score, *bracket, xtol=tolerance))
    return sc.Pareto(1 / np.log1p(b * z).mean(), b)


def loglik_lead(x, ours, peer):
    """Both laws scored alike: by the density, or by each ADC cell's probability."""
    if (x == x.round()).all():
        cells = (law.sf(np.maximum(x - 0.5, 0)) - law.sf(x + 0.5) for law in (ours, peer))
        return lead(*(np.log(np.maximum(cell, 1e-300)).sum() for cell in cells))
    return lead(ours.logpdf(x).sum(), peer.logpdf(x).sum())


def likelihood_rows(rng):
    """The plain estimator of `lib`, without the tool kit's inspection and check."""
    for n, target in zip(SIZES, (20, 80, 80), strict=True):
        for a in (0.5, 2.5, 10):
            z = pareto(a).rvs(n, rng) ** 2
            ours, peer = timed(partial(by_likelihood, z)), timed(partial(lomax, z))
            accuracy = "the Rayleigh limit"
            if ours.result.tail:
                root = profile_root(z, ours.result.b / 100, ours.result.b * 100, 1e-12)
                accuracy = f"a {agreement(ours.result.a, root.a)} of the root"
            yield Row("by_likelihood", f"a = {a}", n, ours, "lomax.fit", peer, accuracy, target)


def pareto_rows(rng):
    yield from likelihood_rows(rng)
    cases = [(n, name, x) for n in SIZES for name, x in clutter(pareto, n, rng).items()]
    cases += [(n, "a = 10", pareto(10).rvs(n, rng)) for n in SIZES[1:]]
    cases += [(len(c), name, c) for name, c in recordings("ipix", "xband").items()]
    for n, name, x in cases:
        ours, z = timed(partial(sc.fit_pareto, x)), abs(x) ** 2
        peers = {"lomax.fit": (lomax, dict(zip(SIZES, (20, 150, 200), strict=True)).get(n))}
        if name in ("quantised", "ipix"):  # the peer takes neither steps nor I/Q into account
            peers = {"lomax.fit": (lomax, {1000: 20, 50_000: 100, 1_000_000: 150}.get(n))}
        if n == 50_000:
            peers["brentq by hand"] = (profile_root, 2)
        for peer_name, (fit, target) in peers.items():
            peer = timed(partial(fit, z))
            accuracy = loglik_lead(abs(x), ours.result.model, peer.result)
            yield Row("Pareto", name, n, ours, peer_name, peer, accuracy, target)

    for name, x in clutter(pareto, (256, 10_000), rng).items():
        ours, some = timed(partial(sc.fit_pareto, x)), x[:, :400]
        peer = timed(lambda some=some: sc.Pareto.stack([lomax(cell**2) for cell in some.T]))
        model = sc.Pareto.stack([ours.result[i].model for i in range(400)])
        accuracy = loglik_lead(some, model, peer.result)
        loop = peer._replace(seconds=25 * peer.seconds)
        yield Row(
            "Pareto, 10,000 cells",
            name,
            x.size,
            ours,
            "lomax.fit, 400 cells × 25",
            loop,
            accuracy,
            300,
        )


def k_by_scipy(x):
    x = x[x > 0]

    def cost(p):
        nu, c = np.exp(p[0]), 2 * np.exp((p[0] - p[1]) / 2)
        bessel = np.log(special.kve(nu - 1, c * x)) - c * x
        return -np.sum(np.log(2 * c) - special.gammaln(nu) + nu * np.log(c * x / 2) + bessel)

    with np.errstate(all="ignore"):
        start = [0, np.log(np.mean(x**2))]
        best = optimize.minimize(cost, start, bounds=[(-3, 4.5), (None, None)])
    return sc.K(*np.exp(best.x))


def rival_rows(rng):
    k_law = partial(sc.K, power=2.0)
    cases = clutter(k_law, 131_072, rng) | recordings("ipix-whole")
    cases = [*cases.items(), *(("typical", k_law(2.5).rvs(n, rng)) for n in SIZES[::2])]
    for name, x in cases:
        ours, peer = timed(partial(sc.fit_clutter, x, "k")), timed(partial(k_by_scipy, abs(x)))
        accuracy = loglik_lead(abs(x), ours.result.model, peer.result)
        target = 200 if len(x) == 131_072 else None
        yield Row("K law", name, len(x), ours, "minimize (L-BFGS-B)", peer, accuracy, target)

    peers = {"rayleigh": stats.rayleigh, "weibull": stats.weibull_min, "lognormal": stats.lognorm}
    for n in SIZES:
        x = pareto(2.5).rvs(n, rng)
        for name, law in peers.items():
            ours, peer = timed(partial(sc.fit_clutter, x, name)), timed(partial(law.fit, x, floc=0))
            accuracy = lead(ours.result.loglik, law.logpdf(x, *peer.result).sum())
            yield Row(name, "typical", n, ours, f"{law.name}.fit", peer, accuracy, 1)

        # scipy has none of these; the general fit of the nearest law is the yardstick.
        peer = timed(partial(lomax, x**2))
        calls = {
            name: partial(sc.fit_clutter, x, name)
            for name in ("inverse-gaussian", "pareto-noise", "k-noise", "rayleigh-mixture")
        }
        for method in (
            "moments",
            "zlogz",
            "fractional-moments",
            "fractional-zlogz",
            "bipercentile",
            "truncated",
            "histogram",
        ):
            calls[f"Pareto, {method}"] = partial(sc.fit_pareto, x, method=method)
        calls["Pareto, histogram by HPSO"] = partial(
            sc.fit_pareto, x, method="histogram", solver="hpso"
        )
        for name, call in calls.items():
            ours = timed(call)
            accuracy = loglik_lead(x, ours.result.model, peer.result)
            yield Row(name, "typical", n, ours, "lomax.fit (another job)", peer, accuracy)


def peaks_over_threshold(x, pfa):
    base = np.quantile(x, 0.9)
    return base + stats.genpareto.isf(pfa / 0.1, *stats.genpareto.fit(x[x > base] - base, floc=0))


def compare_by_scipy(x):
    laws = [stats.rayleigh, stats.weibull_min, stats.lognorm, stats.lomax]
    folds = np.arange(len(x)) * 16 // len(x) % 4
    return [
        law.logpdf(y[folds == i], *law.fit(y[folds != i], floc=0)).sum()
        for law, y in zip(laws, [x, x, x, x**2], strict=True)
        for i in range(4)
    ]


def detection_rows(rng):
    law, pfa = pareto(2.5), 1e-3
    for n in SIZES:
        x = law.rvs(n, rng)
        ours, peer = (
            timed(partial(sc.threshold, x, pfa)),
            timed(partial(peaks_over_threshold, x, pfa)),
        )
        rates = f"true rate {law.sf(ours.result.value):.1e}, peer {law.sf(peer.result):.1e}"
        yield Row(
            "threshold, with interval",
            "typical",
            n,
            ours,
            "genpareto.fit, no interval",
            peer,
            rates,
            1,
        )

        laws = ["rayleigh", "weibull", "lognormal", "pareto"]
        ours, peer = timed(partial(sc.compare, x, laws=laws)), timed(partial(compare_by_scipy, x))
        yield Row(
            "compare, 4 laws",
            "typical",
            n,
            ours,
            "scipy fits",
            peer,
            f"{ours.result.index[0]} first",
            1,
        )

        record = sc.fit_pareto(x).record
        ours = timed(partial(sc.ks_distance, record, law))
        peer = timed(partial(stats.ks_1samp, x, law.cdf))
        accuracy = agreement(ours.result, peer.result.statistic)
        yield Row("K-S distance", "typical", n, ours, "ks_1samp", peer, accuracy, 1)

        window = np.r_[np.ones(16), np.zeros(5), np.ones(16)]
        filters = {
            "ca": (
                "ndimage.correlate1d",
                lambda x=x, w=window: x**2 > 9 * ndimage.correlate1d(x**2, w / 32),
            ),
            "os": (
                "ndimage.rank_filter",
                lambda x=x, w=window: (
                    (x**2)[None] > 9 * ndimage.rank_filter((x**2)[None], 23, footprint=w[None])
                ),
            ),
        }
        for method, (name, call) in filters.items():
            ours = timed(partial(sc.cfar, x, law, pfa, method=method))
            yield Row(
                f"CFAR, {method}", "typical", n, ours, f"{name}, uncalibrated", timed(call), "", 1
            )
