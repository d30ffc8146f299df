from seaclutter.compendium.recordings import NamedRecord
from seaclutter.compendium.results import Results
from seaclutter.compendium.verdict_page import verdict_page


def test_the_page_counts_and_links_and_prefers_measured_runs(tmp_path):
    figures = tmp_path / "figures"
    simulated = Results("fig01_law", figures / "radar")
    simulated.verdict("|a| is small.", [True, False], paper="1", ours="2 ± 1", data="Simulated")
    for folder, credit in [("radar", None), ("measured", "The owner")]:
        results = Results("fig10_fit", figures / folder, NamedRecord("ipix", "IPIX", [], 1, credit))
        results.verdict("It fits.", False, paper="3", ours=folder)
    (figures / "measured/fig10_fit.ipynb").touch()

    lines = verdict_page(figures, tmp_path / "notebooks").splitlines()
    assert "| Radar | 0 | 1 | 1 | 0 |" in lines
    assert lines[-2:] == [
        r"| \|a\| is small. ([fig01](../notebooks/radar/fig01_law.ipynb)) "
        "| **partly** | 1 | 2 ± 1 | Simulated |",
        "| It fits. ([fig10](measured/fig10_fit.ipynb)) "
        "| **not reproduced** | 3 | measured | Measured: IPIX |",
    ]
