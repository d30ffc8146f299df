"""Does `compare` put the generating law first in at least 90 % of simulated records?"""

import sys
from collections import Counter

import numpy as np

from seaclutter import Pareto, compare
from seaclutter.rivals.classic import LogNormal, Rayleigh, Weibull
from seaclutter.rivals.k import K

LAWS = [Pareto(1.5, 1), Pareto(3, 1), K(1), K(2), Weibull(1.4), LogNormal(0.8), Rayleigh()]
RECORDS, SIZE = 100, 50_000

rng, missed = np.random.default_rng(0), False
for law in LAWS:
    winners = Counter(compare(law.rvs(SIZE, rng)).index[0] for _ in range(RECORDS))
    share = winners.pop(law.name, 0) / RECORDS
    print(f"{law.name:<10} {float(next(iter(law.parameters.values()))):<4g}", end=" ")
    print(f"first in {share:.0%} of {RECORDS}", dict(winners) or "", flush=True)
    missed |= share < 0.9
sys.exit(missed)
