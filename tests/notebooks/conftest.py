"""Running each notebook once: nbval compares its text, and then its saved numbers are compared."""

from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from seaclutter.compendium.agreement import difference
from seaclutter.compendium.parameters import defaults
from seaclutter.compendium.places import FIGURES, NOTEBOOKS, PAPERS
from seaclutter.compendium.verdicts import read_verdicts

# Run after a paper notebook's last cell.
ONLY_LIB = """
import pathlib, sys
files = [getattr(module, "__file__", None) or "" for module in list(sys.modules.values())]
loaded = [file for file in files if "toolkit/seaclutter/" in pathlib.Path(file).as_posix()]
assert not loaded, f"a paper notebook loaded {loaded}"
"""

# Run before and after a sonar notebook that fits.
WATCH_M_STEP = """
import seaclutter.mixture.em
def watched(*given, _m_step=seaclutter.mixture.em.m_step, **named):
    watched.ran = True
    return _m_step(*given, **named)
seaclutter.mixture.em.m_step, watched.ran = watched, False
"""
RAN_M_STEP = """
assert watched.ran, "the paper's M-step was never run"
"""


def compare_saved(fresh, committed, stem):
    """The same files, the same numbers, and verdicts that are the same to the letter."""
    kept = {path.name for path in committed.glob(f"{stem}[.-]*")} - {f"{stem}.ipynb"}
    assert {path.name for path in fresh.iterdir()} == kept != set()
    for name in sorted(kept):
        new, old = fresh / name, committed / name
        if new.suffix in (".csv", ".json"):
            assert not difference(name, new.read_bytes(), old.read_bytes()), name
        if new.suffix == ".json":
            assert [v for v in read_verdicts(new) if not v.timed] == [
                v for v in read_verdicts(old) if not v.timed
            ]


@pytest.fixture(name="compare_saved")
def compare_saved_fixture():
    return compare_saved


class SavedResults(pytest.Item):
    """Follows a notebook's last cell."""

    def __init__(self, *, cells, folder, **options):
        super().__init__(**options)
        self.cells, self.folder = cells, folder

    def runtest(self):
        if any(cell.test_outputs is None for cell in self.cells):
            pytest.skip("some of the notebook's cells were not run")
        compare_saved(self.folder, FIGURES / self.path.parent.name, self.path.stem)


class SaveWhileChecking:
    """A plugin, since a conftest's own hooks do not reach the notebooks' folder."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, config, items):
        drafts = TemporaryDirectory()
        config.add_cleanup(drafts.cleanup)
        groups = [list(group) for _, group in groupby(items, lambda item: item.path)]
        for cells in groups:
            path = cells[0].path
            if path.parent.parent == NOTEBOOKS and "output" in defaults(path):
                folder = Path(drafts.name, path.stem)
                for item in cells:
                    if "parameters" in item.cell.metadata.get("tags", ()):
                        item.cell.source += f"\noutput = {str(folder)!r}"
                if path.parent.name in PAPERS:
                    cells[-1].cell.source += ONLY_LIB
                if path.parent.name == "reverberation" and path.stem != "fig01_waveform":
                    cells[0].cell.source += WATCH_M_STEP
                    cells[-1].cell.source += RAN_M_STEP
                options = {"name": "saved results", "cells": cells[:], "folder": folder}
                cells.append(SavedResults.from_parent(cells[0].parent, **options))
        items[:] = [item for group in groups for item in group]


def pytest_configure(config):
    config.pluginmanager.register(SaveWhileChecking())
