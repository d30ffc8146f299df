import json
import subprocess

import pytest

from seaclutter.compendium import agreement
from seaclutter.compendium.agreement import committed_results, difference, differences
from seaclutter.compendium.jobs import Job


@pytest.mark.parametrize(
    ("name", "new", "found"),
    [
        ("t.csv", "law,a\nK,1.001\n,\n", ""),
        ("t.csv", "law,a\nK,1.003\n,\n", "has 1.003, not 1.0, for 'a'"),
        ("t.csv", "law,a\nK,1\n,0\n", "has 0, not nan, for 'a'"),
        ("t.csv", "law,a\nPareto,1\n,\n", "has Pareto, not K, for 'law'"),
        ("t.csv", "law,a\nK,1\n", "has other rows, columns or claims"),
        ("t.timings.csv", "law,a\nK,7\n,\n", ""),
    ],
)
def test_numbers_agree_within_the_tolerance(name, new, found):
    assert difference(name, new.encode(), b"law,a\nK,1\n,\n") == found


def test_a_verdict_that_flips_is_named_unless_it_rests_on_times():
    def saved(outcome, timed):
        return json.dumps([{"claim": "It is.", "outcome": outcome, "timed": timed}]).encode()

    found = difference("t.verdicts.json", saved("partly", False), saved("reproduced", False))
    assert found == "has partly, not reproduced, for 'It is.'"
    assert not difference("t.verdicts.json", saved("partly", True), saved("reproduced", True))


def test_a_run_in_place_is_compared_with_the_commit_and_not_with_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(agreement, "ROOT", tmp_path)
    monkeypatch.setattr(agreement, "FIGURES", tmp_path / "figures")
    (folder := tmp_path / "figures/radar").mkdir(parents=True)
    for name in ("fig1.csv", "fig1-gone.csv", "fig10.csv"):
        (folder / name).write_text("a\n1\n")
    (folder / "fig1.verdicts.json").write_text("[]")
    without_git = committed_results()
    git = ["git", "-C", tmp_path, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Results"]):
        subprocess.run([*git, *command], check=True, capture_output=True)

    (folder / "fig1-gone.csv").rename(folder / "fig1-other.csv")
    for name in ("fig1.csv", "fig10.csv"):
        (folder / name).write_text("a\n2\n")
    assert committed_results() == without_git
    assert differences(Job(tmp_path / "fig1.ipynb", folder, folder, {}), without_git) == [
        "fig1-gone.csv was not saved",
        "fig1-other.csv is new",
        "fig1.csv has 2, not 1, for 'a'",
    ]


def test_a_notebook_with_nothing_to_compare_does_not_agree(tmp_path):
    job = Job(tmp_path / "mine.ipynb", tmp_path, tmp_path, {})
    assert differences(job, {"radar/fig1.csv": b"a\n1\n"}) == ["has no committed results"]
