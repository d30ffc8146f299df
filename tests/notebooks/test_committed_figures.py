"""The results in figures/ are what the notebooks give today, timings aside.

A notebook's default run is compared as nbval makes it: see conftest.py.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from seaclutter.compendium.execution import execute, read_notebook
from seaclutter.compendium.jobs import discover, plan
from seaclutter.compendium.places import FIGURES, MEASURED, NOTEBOOKS
from seaclutter.compendium.verdict_page import verdict_page
from seaclutter.compendium.verdicts import OUTCOMES, read_verdicts

JOBS = plan(discover(NOTEBOOKS), FIGURES, Path("any"), in_place=True)


@pytest.mark.parametrize(
    "job", [job for job in JOBS if job.folder.name == MEASURED], ids=lambda job: job.name
)
def test_a_rerun_on_the_recordings_changes_no_number(
    job, tmp_path, recordings, compare_saved, forked_kernels
):
    kept = [cell.source for cell in read_notebook(job.executed).cells]
    code = [cell.source for cell in read_notebook(job.notebook).cells if cell.cell_type == "code"]
    assert set(code) <= set(kept), "the measured copy is older than its notebook"
    execute(job.notebook, {"output": str(tmp_path), "data": str(recordings)})
    compare_saved(tmp_path, job.folder, job.notebook.stem)


def test_an_altered_number_is_noticed(tmp_path, compare_saved):
    for path in FIGURES.glob("clutter/fig01_density*"):
        shutil.copy(path, tmp_path)
    compare_saved(tmp_path, FIGURES / "clutter", "fig01_density")
    table = pd.read_csv(path := tmp_path / "fig01_density.table.csv")
    table.iloc[0, 1] *= 1.005
    table.to_csv(path, index=False)
    with pytest.raises(AssertionError, match=r"fig01_density\.table\.csv"):
        compare_saved(tmp_path, FIGURES / "clutter", "fig01_density")


def test_every_result_has_its_notebook():
    claimed = {path for job in JOBS for path in job.folder.glob(f"{job.notebook.stem}[.-]*")}
    assert set(FIGURES.glob("[!.]*/[!.]*")) == claimed


def test_the_papers_results_need_no_recording_and_hold_no_stand_in():
    papers = [job for job in JOBS if job.notebook.parent.name in ("clutter", "reverberation")]
    assert len(papers) == 37
    for job in papers:
        saved = job.folder.glob(f"{job.notebook.stem}[.-]*")
        text = [path.read_text("utf-8") for path in saved if path.suffix in (".csv", ".json")]
        assert text
        assert "stand-in" not in "".join(text), job.name


def test_every_committed_verdict_was_given_at_the_papers_settings():
    verdicts = [v for path in FIGURES.glob("*/*.verdicts.json") for v in read_verdicts(path)]
    assert verdicts
    assert [verdict.changed for verdict in verdicts if verdict.outcome not in OUTCOMES] == []


def test_the_verdict_page_is_the_generated_one():
    assert (FIGURES / "verdicts.md").read_text("utf-8") == verdict_page(FIGURES, NOTEBOOKS)
