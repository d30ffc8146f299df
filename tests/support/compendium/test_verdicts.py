import numpy as np
import pytest

from seaclutter.compendium.execution import execute
from seaclutter.compendium.jobs import plan
from seaclutter.compendium.runner import adopt, run
from seaclutter.compendium.verdicts import judge, read_verdicts

CLAIM = """from seaclutter.compendium.results import Results
Results("mine", output).verdict("It is heavy.", a < 4, paper="3.5", ours=f"{a}", data="Theory")"""


@pytest.mark.parametrize(
    ("holds", "outcome"),
    [(True, "reproduced"), ([True, True, False], "not reproduced"), (None, "not testable")],
)
def test_a_claim_needs_all_its_checks(holds, outcome):
    assert judge(holds) == (outcome, "")


@pytest.mark.parametrize(
    ("count", "outcome"), [(9, "reproduced"), (8, "partly"), (5, "partly"), (4, "not reproduced")]
)
def test_a_range_of_settings_is_judged_by_its_share(count, outcome):
    holds = np.column_stack([np.arange(10) < count, np.ones(10, bool)])
    assert judge(holds, "limits") == (outcome, f"{count} of 10 ({count}0%) limits")


def test_what_a_control_passes_too_is_no_evidence():
    assert judge(True, control=True)[0] == "not testable"
    assert judge(False, control=True)[0] == "not reproduced"
    assert judge([True, True], control=[True, False])[0] == "reproduced"
    outcome, where = judge([True, False], "measures", control=[True, False])
    assert outcome == "not reproduced"
    assert where == "0 of 1 (0%) measures, leaving out 1 where a control passes too"


def test_a_verdict_is_given_only_at_the_papers_settings(write_notebook, tmp_path, forked_kernels):
    path = write_notebook("radar/mine", "a = 3.5\nbox = (0, 1)\nseed = 0\noutput = None", CLAIM)

    def verdict(**parameters):
        run(*plan([path], tmp_path / "out", parameters=parameters, in_place=not parameters))
        return read_verdicts(tmp_path / "out/radar/mine.verdicts.json")[0]

    assert verdict(seed=1, box=[0, 1]).outcome == verdict().outcome == "reproduced"

    path.write_text(path.read_text().replace("a = 3.5", "a = 2.5"))  # as JupyterLab saves an edit
    edited = verdict()
    assert (edited.outcome, edited.changed) == ("no verdict", "a = 2.5, not 3.5")
    shown = execute(path).cells[-1].outputs[0].data["text/markdown"]
    assert shown.startswith('<a id="verdict-1"></a>\n\n**No verdict.**')
    assert "- Here: 2.5" in shown

    adopt(path)
    assert verdict().outcome == "reproduced"
