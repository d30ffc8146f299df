"""Do the pins resolve to wheels, with nothing left unpinned, on every supported system?"""

import subprocess
import sys
from itertools import product
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYTHONS = ("3.11.0", "3.12.0", "3.13.0", "3.14.0")
SYSTEMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
)


def pins(text):
    return {
        line.lower().replace("_", "-").replace(".", "-") for line in text.split() if "==" in line
    }


def fault(python, system):
    options = "--extra test --extra browser --constraint constraints.txt --only-binary :all:"
    target = f"--python-version {python} --python-platform {system}"
    command = f"-m uv pip compile pyproject.toml {options} {target} --no-header --no-annotate"
    done = subprocess.run([sys.executable, *command.split()], cwd=ROOT, capture_output=True)
    if done.returncode:
        return done.stderr.decode()
    unpinned = pins(done.stdout.decode()) - pins((ROOT / "constraints.txt").read_text("utf-8"))
    return f"not pinned: {', '.join(sorted(unpinned))}" if unpinned else ""


if __name__ == "__main__":
    faults = {target: fault(*target) for target in product(PYTHONS, SYSTEMS)}
    for target, found in faults.items():
        print(*target, found or "resolves")
    sys.exit(any(faults.values()))
