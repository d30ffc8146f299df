"""Is every verdict the same on five other seeds?"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from seaclutter.compendium.jobs import discover, plan
from seaclutter.compendium.parameters import defaults
from seaclutter.compendium.places import FIGURES, NOTEBOOKS
from seaclutter.compendium.runner import run_all
from seaclutter.compendium.verdicts import read_verdicts

SEEDS = [int(seed) for seed in sys.argv[1:]] or [1, 2, 3, 4, 5]


def outcomes(figures, notebook):
    saved = figures / notebook.parent.name / f"{notebook.stem}.verdicts.json"
    return {v.claim: v.outcome for v in read_verdicts(saved)} if saved.is_file() else {}


committed = {path: found for path in discover(NOTEBOOKS) if (found := outcomes(FIGURES, path))}
seeded = [path for path in committed if "seed" in defaults(path)]
total, random = (sum(len(committed[path]) for path in paths) for paths in (committed, seeded))
print(f"{total} verdicts, of which {random} rest on random draws")
changed = 0
for seed in SEEDS:
    with TemporaryDirectory() as folder:
        for _, error in run_all(plan(seeded, Path(folder), None, {"seed": seed}), os.cpu_count()):
            if error:
                raise error
        for path in seeded:
            found = outcomes(Path(folder), path)
            for claim, outcome in committed[path].items():
                if found.get(claim) != outcome:
                    changed += 1
                    print(f"{path.stem}: {found.get(claim)}, not {outcome}: {claim}")
    print(f"seed {seed}: {changed} changes so far", flush=True)
sys.exit(changed > 0)
