"""Time everything beside its peers, and print Markdown tables.

make bench                  # all sections, on a fresh seed
make bench ONLY="pareto"    # some of them; a number among the words is the seed
"""

import platform
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
from clutter import detection_rows, pareto_rows, rival_rows
from interfaces import command_rows, notebook_rows, reader_rows, sonar_rows
from laws import law_rows, stable_rows
from mixtures import has_mclust, mixture_rows, order_rows
from swarms import swarm_rows
from timing import Row

SECTIONS = {
    "pareto": pareto_rows,
    "rivals": rival_rows,
    "mixtures": mixture_rows,
    "orders": order_rows,
    "stable": stable_rows,
    "swarms": swarm_rows,
    "laws": law_rows,
    "detection": detection_rows,
    "sonar": sonar_rows,
    "readers": reader_rows,
    "commands": command_rows,
    "notebooks": notebook_rows,
}
PACKAGES = "numpy scipy pandas scikit-learn levy-stable pyswarms turboswarm".split()  # noqa: SIM905


def processor():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    return f"{len(names)} × {names[0]}" if names else platform.processor()


seeds = [int(word) for word in sys.argv[1:] if word.isdigit()]
seed = seeds[0] if seeds else int(np.random.default_rng().integers(10**6))
chosen = [word for word in sys.argv[1:] if not word.isdigit()] or SECTIONS
if unknown := set(chosen) - set(SECTIONS):
    sys.exit(f"no section {min(unknown)!r}; there are: {', '.join(SECTIONS)}")

versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
print(f"{processor()}, {platform.system()}, Python {platform.python_version()}; {versions};")
print(f"mclust {'present' if has_mclust() else 'absent'}; seed {seed}.")
for section in chosen:
    print(f"\n### {section.capitalize()}\n\n{Row.HEADER}\n{'|---' * 10}|")
    for row in SECTIONS[section](np.random.default_rng(seed)):
        print(row, flush=True)
