"""Does the default mixture fit reach the maximum of the likelihood?

1. On 200 random mixtures it must come within 0.5 of EM from the true parameters, 98 % of the time.
2. On each sonar recording, for K up to 6, within 0.5 of the best of 20 scikit-learn restarts.

Every fit is scored on all the samples by scipy's normal law. scikit-learn makes each start and
takes its first step; its iteration is then carried on over the distinct values and their counts,
which is the same arithmetic (this is checked) at a fraction of the cost.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

import seaclutter as sc
from seaclutter.compendium.recordings import MissingRecordingError, load_record

RECORDS = ("fm-tail", "fish-school", "pinger", "echosounder", "shrimp")
REGULARISER = 1e-10


def plain_em(values, counts, start, steps=5000, tolerance=1e-9):
    weights, means, sigmas = (column[:, None] for column in start)
    before, n = -np.inf, counts.sum()
    for _ in range(steps):
        logs = np.log(weights / sigmas) - 0.5 * ((values - means) / sigmas) ** 2
        top = logs.max(axis=0)
        shares = np.exp(np.maximum(logs - top, -300))
        total = shares.sum(axis=0)
        now = counts @ (top + np.log(total)) / n
        if now - before < tolerance:
            break
        before = now
        shares *= counts / total
        mass = shares.sum(axis=1, keepdims=True)
        weights, means = mass / n, shares @ values[:, None] / mass
        sigmas = np.sqrt(np.vecdot(shares, (values - means) ** 2)[:, None] / mass + REGULARISER)
    return np.array([weights[:, 0], means[:, 0], sigmas[:, 0]])


def score(parameters, x, floor=-np.inf, ceiling=np.inf):
    weights, means, sigmas = parameters
    values, counts = np.unique(x, return_counts=True)
    logs = norm.logpdf(values[:, None], means, sigmas)
    logs[values <= floor] = norm.logcdf(floor, means, sigmas)
    logs[values >= ceiling] = norm.logsf(ceiling, means, sigmas)
    return counts @ logsumexp(logs + np.log(weights), axis=1)


def random_mixture(seed):
    """From well parted to nested components, even to very uneven weights; and their samples."""
    rng = np.random.default_rng(seed)
    k, n = rng.integers(2, 7), round(10 ** rng.uniform(3, 5))
    weights = 0.01 + (1 - 0.01 * k) * rng.dirichlet(np.full(k, rng.choice([1, 3])))
    means = rng.normal(0, rng.choice([0, 1.5, 3, 5]), k)
    sigmas = np.exp(rng.uniform(np.log(rng.choice([0.1, 0.3])), np.log(3), k))
    which = rng.choice(k, n, p=weights)
    return np.array([weights, means, sigmas]), rng.normal(means[which], sigmas[which])


def em_from(truth, x):
    """Most of the steps run on the samples rounded to a hundredth of the least sigma."""
    step = truth[2].min() / 100
    rough = plain_em(*np.unique(step * np.round(x / step), return_counts=True), truth, 3000)
    return plain_em(x, np.ones(x.size), rough, 10)


def lead_over_truth(seed):
    truth, x = random_mixture(seed)
    unit = 10 ** np.random.default_rng([seed, 1]).uniform(-6, 6)
    model = sc.fit_mixture(x * unit, truth.shape[1]).model
    ours = model.weights, model.means / unit, model.sigmas / unit
    return score(ours, x) - score(em_from(truth, x), x)


def peer(x, k, seed, steps):
    found = GaussianMixture(
        k, covariance_type="diag", reg_covar=REGULARISER, tol=0, max_iter=steps, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        found.fit(x[:, None])
    return np.array([found.weights_, found.means_[:, 0], np.sqrt(found.covariances_[:, 0])])


def restarts(x, k):
    distinct = np.unique(x, return_counts=True)
    same = plain_em(*distinct, peer(x, k, 0, 1), 5, -np.inf)
    np.testing.assert_allclose(same, peer(x, k, 0, 6), rtol=1e-6, atol=1e-9)
    return [plain_em(*distinct, peer(x, k, seed, 1)) for seed in range(20)]


def lead_over_peer(x, k, found):
    """Also the number of restarts left aside, for a component that sits on one or two values."""
    fit = sc.fit_mixture(x, k)
    rails = fit.record.floor, fit.record.ceiling
    sound = [p for p in found if p[2].min() > 2 * max(fit.health.step, REGULARISER**0.5)]
    best = max((score(p, x, *rails) for p in sound), default=-np.inf)
    return score(fit.model.parameters.values(), x, *rails) - best, len(found) - len(sound)


def main():
    leads = np.array([lead_over_truth(seed) for seed in range(200)])
    share = np.mean(leads > -0.5)
    print(f"random mixtures: {share:.1%} reach EM from the truth; the worst is {leads.min():.2f}")
    met = share >= 0.98
    data = Path(os.environ.get("SEACLUTTER_DATA") or Path(__file__).parents[2] / "data")
    print("lead over the best restart (and restarts left aside) for K = 1 to 6")
    for name in RECORDS:
        try:
            x = load_record(name, data, np.zeros).samples.astype(float)
        except MissingRecordingError:
            print(f"{name:12} absent, so not tried")
            continue
        x /= abs(x).max()
        row = [lead_over_peer(x, k, restarts(x, k)) for k in range(1, 7)]
        print(f"{name:12}", *(f"{lead:z9.2f} ({aside:2})" for lead, aside in row))
        met &= all(lead > -0.5 for lead, _ in row)
    return not met


if __name__ == "__main__":
    sys.exit(int(main()))
