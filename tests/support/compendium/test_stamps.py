import pytest

from seaclutter.compendium import stamps
from seaclutter.compendium.jobs import discover, plan
from seaclutter.compendium.places import NOTEBOOKS


@pytest.mark.parametrize(
    ("notebook", "edited", "stale"),
    [
        ("clutter/fig10", "lib/seaclutter/swarm.py", True),
        ("clutter/fig10", "support/plots/style.py", True),
        ("clutter/fig10", "toolkit/seaclutter/reading/text.py", False),
        ("clutter/fig10", "toolkit/seaclutter/fitting/check.py", False),
        ("studies/false_alarms", "toolkit/seaclutter/detection/cfar.py", True),
        ("studies/false_alarms", "toolkit/seaclutter/reading/text.py", False),
    ],
)
def test_a_result_goes_stale_only_with_the_code_that_it_runs(
    notebook, edited, stale, tmp_path, monkeypatch
):
    monkeypatch.setattr(stamps, "ROOT", tmp_path)
    monkeypatch.setattr(stamps, "PACKAGE", tmp_path / "support")
    monkeypatch.setattr(stamps, "_library", stamps._library.__wrapped__)
    (job,) = plan(discover(NOTEBOOKS, [notebook]), tmp_path / "out")
    before = stamps.inputs(job)
    (tmp_path / edited).parent.mkdir(parents=True)
    (tmp_path / edited).write_text("x = 1")
    assert (stamps.inputs(job) != before) == stale
