"""Time everything beside its peers, and print Markdown tables.

make bench                  # all sections, on a fresh seed, also written to docs/benchmark.md
make bench ONLY="pareto"    # print some of them; a number among the words is the seed
"""

import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
from clutter import detection_rows, pareto_rows, rival_rows
from detection import doppler_rows
from interfaces import command_rows, notebook_rows, reader_rows, sonar_rows
from laws import law_rows, stable_rows
from mixtures import has_mclust, mixture_rows, order_rows
from scans import scan_rows
from swarms import swarm_rows
from timing import Row

from seaclutter.compendium.files import write_whole

SECTIONS = {
    "pareto": pareto_rows,
    "scans": scan_rows,
    "rivals": rival_rows,
    "mixtures": mixture_rows,
    "orders": order_rows,
    "stable": stable_rows,
    "swarms": swarm_rows,
    "laws": law_rows,
    "detection": detection_rows,
    "doppler": doppler_rows,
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


def lines():
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    switched_off = (
        "off" if "X86_V4" in os.environ.get("NPY_DISABLE_CPU_FEATURES", "") else "as found"
    )
    yield "# Benchmark\n\n`make bench` writes this page. [Speed](speed.md) has the method.\n"
    yield f"{processor()}, AVX-512 {switched_off}, {platform.system()},"
    yield f"Python {platform.python_version()}; {versions};"
    yield f"mclust {'present' if has_mclust() else 'absent'}; seed {seed}."
    for section in chosen:
        yield f"\n## {section.capitalize()}\n\n{Row.HEADER}\n{'|---' * 10}|"
        yield from map(str, SECTIONS[section](np.random.default_rng(seed)))


page = []
for line in lines():
    print(line, flush=True)
    page.append(line)
if chosen is SECTIONS:
    write_whole(Path(__file__).parents[2] / "docs" / "benchmark.md", "\n".join(page) + "\n")
