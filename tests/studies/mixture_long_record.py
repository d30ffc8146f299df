"""A default mixture fit of 100 million samples: its memory, and the order it chooses.

At this size the least flaw in the summary is worth many units of log-likelihood, so a spare
component that could sit on it would be chosen.
"""

import sys
import tracemalloc

import numpy as np

import seaclutter as sc

law = sc.Mixture([0.4, 0.6], [0, 0], [1, 2])
x = np.concatenate([law.rvs(10**6, seed).astype("f4") for seed in range(100)])
met = True
for samples in (x, np.round(1000 * x).astype("i2"), (1000 * x).astype("i2")):
    tracemalloc.start()
    k = sc.fit_mixture(samples).model.k
    memory = tracemalloc.get_traced_memory()[1] / (8 * samples.size)
    tracemalloc.stop()
    print(f"{samples.dtype}: K = {k} of 2, in {memory:.2f} times their size as float64")
    met &= k == 2 and memory <= 2
sys.exit(int(not met))
