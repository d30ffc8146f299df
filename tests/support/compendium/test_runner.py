import pytest

from seaclutter.compendium import stamps
from seaclutter.compendium.execution import read_notebook
from seaclutter.compendium.jobs import plan
from seaclutter.compendium.runner import run, run_all

pytestmark = pytest.mark.usefixtures("forked_kernels")
PARAMETERS = "n = 1\noutput = None"
SAVE = "from pathlib import Path; print(Path(output, f'a-{n}.csv').write_text('ours'))"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_job_is_fresh_until_an_input_or_a_result_changes(write_notebook, tmp_path, monkeypatch):
    path, out = write_notebook("radar/a", PARAMETERS, SAVE), tmp_path / "out"
    (job,) = plan([path], out, in_place=True)
    assert not stamps.is_fresh(job)
    run(job)
    assert stamps.is_fresh(job)
    assert [cell.source for cell in read_notebook(path).cells] == [PARAMETERS, SAVE]
    assert read_notebook(path).cells[1].outputs[0].text == "4\n"

    assert not stamps.is_fresh(*plan([path], out, parameters={"n": 2}, in_place=True))
    with monkeypatch.context() as patch:
        patch.setattr(stamps, "_library", lambda *_: "edited")
        assert not stamps.is_fresh(job)
    (out / "radar/a-1.csv").write_text("retyped")
    assert not stamps.is_fresh(job)
    (out / "radar/a-1.csv").write_text("ours")
    assert stamps.is_fresh(job)
    path.write_text(path.read_text().replace("n = 1", "n = 3"))
    assert not stamps.is_fresh(job)

    run(job)
    assert [file.name for file in (out / "radar").iterdir()] == ["a-3.csv"]


def test_a_users_file_is_among_the_inputs(write_notebook, tmp_path):
    (own := tmp_path / "own.txt").write_text("1")
    (job,) = plan(
        [write_notebook("a/n", "file = None")], tmp_path / "out", None, {"file": str(own)}
    )
    before = stamps.inputs(job)
    own.write_text("2")
    assert stamps.inputs(job) != before


def test_a_failure_spares_its_earlier_results_and_the_other_jobs(write_notebook, tmp_path):
    fragile = write_notebook("radar/a", PARAMETERS, SAVE, "assert n == 1")
    sturdy = write_notebook("sonar/b", PARAMETERS, SAVE)
    out, source = tmp_path / "out", sturdy.read_bytes()
    run(*plan([fragile], out))
    before = contents(out / "radar")

    ended = run_all(plan([fragile, sturdy], out, parameters={"n": 2}), workers=2)
    errors = {job.name: error for job, error in ended}
    assert "a.ipynb, code cell 3: AssertionError" in str(errors["radar/a"])
    assert contents(out / "radar") == before
    assert errors["sonar/b"] is None
    assert (out / "sonar/a-2.csv").is_file()
    assert read_notebook(out / "sonar/b.ipynb").cells[1].source == "n = 2"
    assert sturdy.read_bytes() == source


def test_an_edit_made_during_the_run_is_not_overwritten(write_notebook, tmp_path):
    path = tmp_path / "notebooks/radar/a.ipynb"
    edit = f"from pathlib import Path; p = Path({str(path)!r}); p.write_text(p.read_text()"
    write_notebook("radar/a", PARAMETERS, edit + ".replace('n = 1', 'n = 5'))")
    ((_, error),) = run_all(plan([path], tmp_path / "out", in_place=True), workers=1)
    assert "edited while it ran" in str(error)
    assert read_notebook(path).cells[0].source.startswith("n = 5")


def test_leaving_early_ends_the_notebooks_still_running(write_notebook, tmp_path):
    slow = write_notebook("radar/slow", PARAMETERS, SAVE, "import time; time.sleep(60)")
    quick = write_notebook("radar/quick", PARAMETERS)
    ended = run_all(plan([slow, quick], tmp_path / "out"), workers=2)
    assert next(ended)[0].notebook == quick
    ended.close()
    assert [path.name for path in (tmp_path / "out/radar").iterdir()] == ["quick.ipynb"]
