"""The results in figures/ are what the notebooks give today, timings aside."""

import re
from pathlib import Path

import pandas as pd
import pytest

from seaclutter.compendium.execution import execute, read_notebook
from seaclutter.compendium.jobs import MEASURED, discover, plan
from seaclutter.compendium.places import FIGURES, NOTEBOOKS
from seaclutter.compendium.verdict_page import read_verdicts, verdict_page

JOBS = plan(discover(NOTEBOOKS), FIGURES, Path("any"), in_place=True)


def results_of(job):
    mine = re.compile(rf"{job.notebook.stem}[.-]")
    return {path for path in job.folder.glob("*") if mine.match(path.name)}


def assert_same_numbers(fresh, committed):
    if fresh.name.endswith(".verdicts.json"):
        new, old = (
            [verdict.claim if verdict.timed else verdict for verdict in read_verdicts(path)]
            for path in (fresh, committed)
        )
        assert new == old
    elif fresh.suffix == ".csv":
        new, old = pd.read_csv(fresh), pd.read_csv(committed)
        if fresh.name.endswith(".timings.csv"):
            assert new.shape == old.shape
        else:  # on another processor, a fit along a flat ridge stops a little elsewhere
            pd.testing.assert_frame_equal(new, old, rtol=2e-3, atol=1e-12, obj=fresh.name)


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_a_rerun_changes_no_number(job, tmp_path, request):
    parameters = {"output": str(tmp_path)}
    if job.folder.name == MEASURED:
        parameters["data"] = str(request.getfixturevalue("recordings"))
        kept = [cell.source for cell in read_notebook(job.executed).cells]
        code = [c.source for c in read_notebook(job.notebook).cells if c.cell_type == "code"]
        assert set(code) <= set(kept), "the measured copy is older than its notebook"
    execute(job.notebook, parameters)
    fresh = sorted(tmp_path.iterdir())
    assert fresh
    assert {job.folder / path.name for path in fresh} == results_of(job) - {job.executed}
    for path in fresh:
        assert_same_numbers(path, job.folder / path.name)


def test_an_altered_number_is_noticed(tmp_path):
    (committed,) = FIGURES.glob("clutter/fig01*.table.csv")
    table = pd.read_csv(committed)
    table.iloc[0, 1] *= 1.005
    table.to_csv(tmp_path / committed.name, index=False)
    with pytest.raises(AssertionError):
        assert_same_numbers(tmp_path / committed.name, committed)


def test_every_result_has_its_notebook():
    assert set(FIGURES.glob("[!.]*/[!.]*")) == set().union(*map(results_of, JOBS))


def test_the_verdict_page_is_the_generated_one():
    assert (FIGURES / "verdicts.md").read_text("utf-8") == verdict_page(FIGURES, NOTEBOOKS)
