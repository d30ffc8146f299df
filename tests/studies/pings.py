"""Which pings do the recordings hold, and does a level set on one tail hold on the next?

python tests/studies/pings.py

It needs the recordings, in data/ or $SEACLUTTER_DATA.
"""

import os
from itertools import pairwise
from pathlib import Path

import numpy as np

import seaclutter as sc

PFA = 1e-2

print("Pings, their band, and the rate over design on each tail at the level of the one before")
for path in sorted(Path(os.environ.get("SEACLUTTER_DATA") or "data").glob("sonar/*.wav")):
    sound = sc.read(path)
    found = sc.find_pings(sound.samples, sound.rate)
    rates = [np.mean(b > sc.threshold(a, PFA).value) / PFA for a, b in pairwise(found.flattened)]
    print(path.name[11:18], len(found), np.round(found.band), np.round(rates, 2), found.reason)
