"""Both stable estimators on samples from known laws.

Target: each parameter's bias is under half of its spread over the runs, and the likelihood's spread
is within 1.4 times the Cramér–Rao bound. Locations are compared in the S0 form.
"""

import sys

import numpy as np

from seaclutter import Stable, fit_stable

SHAPES = [(0.5, 0), (0.7, 0.6), (1, 0), (1, -0.5), (1.2, 0.8), (1.5, 0.3), (1.8, -0.4)]


def cramer_rao(truth, n):
    """The least standard deviations of the four parameters, from the score by quadrature."""
    y, dy = np.linspace(-30, 30, 12_001, retstep=True)
    x, steps = truth[3] + truth[2] * np.sinh(y), 1e-3 * np.eye(4)
    ahead, behind = (Stable.from_s0(*(truth + sign * steps).T[..., None]) for sign in (1, -1))
    score = (ahead.logpdf(x) - behind.logpdf(x)) / 2e-3
    mass = Stable.from_s0(*truth).pdf(x) * truth[2] * np.cosh(y) * dy
    return np.sqrt(np.diag(np.linalg.inv(n * (score * mass) @ score.T)))


def recovery(shape, method, n, runs, rng):
    """Each parameter's bias over its spread, and its spread over the bound."""
    truth = np.array([*shape, 2, 1])
    fit = fit_stable(Stable.from_s0(*truth).rvs((n, runs), rng), method)
    assert (fit.status == "ok").all()
    found = np.array([fit.model.alpha, fit.model.beta, fit.model.scale, fit.model.loc_s0])
    spread = found.std(axis=1, ddof=1)
    return (found.mean(axis=1) - truth) / spread, spread / cramer_rao(truth, n)


if __name__ == "__main__":
    rng, missed = np.random.default_rng(0), False
    print("alpha beta method       bias / spread              spread / bound")
    for shape in SHAPES:
        for method in ("mle", "log-moments"):
            bias, spread = recovery(shape, method, 10_000, 100, rng)
            print(f"{shape[0]:5} {shape[1]:4} {method:12}", bias.round(2), spread.round(2))
            missed |= abs(bias).max() > 0.5 or (method == "mle" and spread.max() > 1.4)
    sys.exit(bool(missed))
