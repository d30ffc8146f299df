import re

import pandas as pd
import pytest

from seaclutter.cli import main
from seaclutter.compendium import agreement

pytestmark = pytest.mark.usefixtures("forked_kernels")


def figures(tmp_path, *arguments):
    return main(["figures", "-o", str(tmp_path / "out"), "--data", str(tmp_path), *arguments])


def test_one_notebook_runs_with_changed_parameters_and_only_once(tmp_path, capsys):
    arguments = ["clutter/table1", "-p", "sizes", "[10, 30]"]
    assert figures(tmp_path, *arguments) == 0
    (table,) = tmp_path.glob("out/clutter/table1_ranges.csv")
    assert pd.read_csv(table)["n"].unique().tolist() == [10, 30]
    assert "(clutter/table1_" in (tmp_path / "out/verdicts.md").read_text("utf-8")
    assert "1 run, 0 up to date" in capsys.readouterr().out
    assert figures(tmp_path, *arguments) == 0
    assert "0 run, 1 up to date" in capsys.readouterr().out


def test_a_run_ends_by_comparing_with_the_committed_results(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(agreement, "ROOT", tmp_path)  # as without git, so that edits may be pending
    assert figures(tmp_path, "clutter/fig01") == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("1 of 1 agree with the committed")

    altered = agreement.committed_results() | {"clutter/fig01_density.csv": b"x\n1\n"}
    monkeypatch.setattr(agreement, "committed_results", lambda: altered)
    assert figures(tmp_path, "clutter/fig01") == 0
    count, which = capsys.readouterr().out.splitlines()[-2:]
    assert count.startswith("0 of 1 agree")
    assert which.startswith("differs  clutter/fig01_density: fig01_density.csv has other rows")


def test_a_failing_notebook_fails_the_command_and_saves_nothing(tmp_path, capsys):
    assert figures(tmp_path, "clutter/fig01", "-p", "b", "-1e-3") == 1
    assert re.search(r"FAILED   clutter/fig01.*positive.*-0\.001", capsys.readouterr().err)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["clutter/fig01", "-p", "b", "2"], "add -o DIR"),
        (["clutter/fig01", "-p", "bb", "2", "-o", "out"], "'bb' is not a parameter"),
        (["clutter/fig01", "-p", "b", "1j", "-o", "out"], "b cannot be 1j"),
        (["clutter/fig01", "-p", "b", "[{1}]", "-o", "out"], "b cannot be [{1}]"),
        (["--adopt", "-o", "out"], "needs the names"),
        (["fig99", "-o", "out"], "no notebook is named 'fig99'"),
        (["--data", "nowhere", "-o", "out"], "no data folder nowhere"),
        (["-j", "0", "-o", "out"], "at least 1"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["figures", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
