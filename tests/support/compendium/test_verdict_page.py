import json

from seaclutter.compendium.recordings import NamedRecord
from seaclutter.compendium.results import Results
from seaclutter.compendium.verdict_page import verdict_page


def run_twice(figures):
    for folder, credit in [("radar", None), ("measured", "The owner")]:
        results = Results("fig10_fit", figures / folder, NamedRecord("ipix", "IPIX", [], 1, credit))
        results.verdict("It fits.", False, paper="3", ours=folder)


def test_the_page_counts_and_links_and_prefers_measured_runs(tmp_path, write_notebook):
    figures = tmp_path / "figures"
    simulated = Results("fig01_law", figures / "radar")
    simulated.verdict("It is.", True, paper="1", ours="1", data="Simulated")
    simulated.verdict("|a| < 1.", [True, False], over="seas", paper="1", ours="2", data="Simulated")
    write_notebook("radar/fig10_fit", "data = None")
    run_twice(figures)

    lines = verdict_page(figures, tmp_path / "notebooks").splitlines()
    assert "| Radar | 1 | 1 | 1 | 0 |" in lines
    assert lines[-2:] == [
        r"| \|a\| \< 1. ([fig01](../notebooks/radar/fig01_law.ipynb#verdict-2)) "
        "| **partly** | 1 | Holds in 1 of 2 (50%) seas; 2 | Simulated |",
        "| It fits. ([fig10](measured/fig10_fit.ipynb#verdict-1)) "
        "| **not reproduced** | 3 | measured | Measured: IPIX |",
    ]


def test_a_leftover_measured_run_does_not_hide_a_newer_result(tmp_path, write_notebook):
    write_notebook("radar/fig10_fit", "file = None")
    run_twice(tmp_path)
    assert "| 3 | radar |" in verdict_page(tmp_path, tmp_path / "notebooks")


def test_the_first_releases_verdict_files_open(tmp_path):
    fields = {"claim": "C.", "outcome": "partly", "paper": "1", "ours": "2", "data": "D"}
    (tmp_path / "sonar").mkdir()
    (tmp_path / "sonar/t.verdicts.json").write_text(json.dumps([fields | {"timed": False}]))
    assert verdict_page(tmp_path, tmp_path).endswith("| **partly** | 1 | 2 | D |\n")
