"""The 37 paper notebooks, saving their results, against 37 that only make the same imports.

Run it as ``python tests/benchmarks/notebooks.py``. Each runs alone, in a fresh kernel.
"""

import ast
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import numpy as np

from seaclutter.compendium.execution import read_notebook
from seaclutter.compendium.jobs import discover, plan
from seaclutter.compendium.places import NOTEBOOKS
from seaclutter.compendium.runner import run


def imports_only(path, folder):
    notebook = read_notebook(path)
    code = ast.parse("\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code"))
    lines = [ast.unparse(s) for s in code.body if isinstance(s, ast.Import | ast.ImportFrom)]
    notebook.cells = [nbformat.v4.new_code_cell("\n".join(lines))]
    nbformat.write(notebook, copy := folder / path.name)
    return copy


def seconds(path, output):
    """Elapsed and processor time, the kernel's included."""
    start = time.perf_counter(), sum(os.times()[:4])
    run(*plan([path], output))
    return np.subtract((time.perf_counter(), sum(os.times()[:4])), start)


def main():
    whole = bare = np.zeros(2)
    print(f"{'Seconds, elapsed (processor)':42}{'notebook':>12}{'imports':>14}")
    with TemporaryDirectory() as folder:
        output = Path(folder, "results")
        for path in discover(NOTEBOOKS, ["clutter", "reverberation"]):
            ours, theirs = seconds(path, output), seconds(imports_only(path, Path(folder)), output)
            whole, bare = whole + ours, bare + theirs
            name = f"{path.parent.name}/{path.stem}"
            print(
                "{:42}{:6.1f} ({:3.1f}){:8.1f} ({:3.1f})".format(name, *ours, *theirs), flush=True
            )
    print("All: {:.0f} s ({:.0f}) against {:.0f} s ({:.0f})".format(*whole, *bare))
    print("Ratio: {:.2f} ({:.2f})".format(*whole / bare))


if __name__ == "__main__":
    main()
