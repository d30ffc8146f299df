from seaclutter.compendium.recordings import NamedRecord
from seaclutter.compendium.results import Results
from seaclutter.compendium.verdict_page import verdict_page


def test_the_page_counts_and_links_and_prefers_measured_runs(tmp_path):
    figures = tmp_path / "figures"
    simulated = Results("fig01_law", figures / "radar")
    simulated.verdict(
        "|a| is small.", [True, False], over="seas", paper="1", ours="2 ± 1", data="Simulated"
    )
    for folder, credit in [("radar", None), ("measured", "The owner")]:
        results = Results("fig10_fit", figures / folder, NamedRecord("ipix", "IPIX", [], 1, credit))
        results.verdict("It fits.", False, paper="3", ours=folder)
    (figures / "measured/fig10_fit.ipynb").touch()

    lines = verdict_page(figures, tmp_path / "notebooks").splitlines()
    assert "| Radar | 0 | 1 | 1 | 0 |" in lines
    assert lines[-2:] == [
        r"| \|a\| is small. ([fig01](../notebooks/radar/fig01_law.ipynb#verdict-1)) "
        "| **partly** | 1 | Holds in 1 of 2 (50%) seas. 2 ± 1 | Simulated |",
        "| It fits. ([fig10](measured/fig10_fit.ipynb#verdict-1)) "
        "| **not reproduced** | 3 | measured | Measured: IPIX |",
    ]


def test_a_verdict_that_uses_no_recording_is_not_marked_as_measured(tmp_path):
    for folder in ("sonar", "measured"):
        results = Results("table5_check", tmp_path / folder)
        results.verdict("The tables agree.", False, paper="1", ours="2", data="The paper's tables")

    assert verdict_page(tmp_path, tmp_path).endswith("| 1 | 2 | The paper's tables |\n")
