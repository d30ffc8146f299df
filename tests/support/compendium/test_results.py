import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.figure import Figure

from seaclutter.compendium import results as module
from seaclutter.compendium.places import FIGURES
from seaclutter.compendium.recordings import NamedRecord
from seaclutter.compendium.results import Results, rounded

MEASURED = NamedRecord("ipix", "IPIX", np.ones(3), 1000, "The owner")
STAND_IN = NamedRecord("xband", "X-band", np.ones(3), 1000, None)


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(module, "publish_display_data", lambda data, _=None: outputs.append(data))
    return outputs


def show_everything(results):
    figure = Figure(layout="constrained")
    figure.subplots().plot([1, 2])
    results.figure(figure, {"x": [1, 2], "y": [1 / 3, 2.0]})
    results.table({"a": [2.5]})
    results.table({"seconds": [0.1]}, part="speed", timed=True)
    results.verdict("It holds.", True, paper="1", ours="1.0 ± 0.1", data="10 runs")
    return figure


def test_nothing_is_written_without_a_folder(tmp_path, monkeypatch, shown):
    monkeypatch.chdir(tmp_path)
    show_everything(Results("fig"))
    assert len(shown) == 4
    assert not list(tmp_path.iterdir())


def test_results_are_saved_under_the_stem_and_the_same_each_time(tmp_path):
    for run in "ab":
        show_everything(Results("fig", tmp_path / run))
    first, second = ({p.name: p.read_bytes() for p in (tmp_path / run).iterdir()} for run in "ab")
    assert first == second
    assert set(first) == {
        *("fig.png", "fig.pdf", "fig.csv", "fig.table.csv", "fig.verdicts.json"),
        *("fig.table.tex", "fig-speed.table.timings.csv", "fig-speed.table.timings.tex"),
    }
    assert first["fig.csv"] == b"x,y\n1,0.333333\n2,2\n"
    assert b"CreationDate" not in first["fig.pdf"]


@pytest.mark.parametrize(
    ("records", "mark", "origin", "outcome"),
    [
        ([MEASURED], "The owner", "measured", "reproduced"),
        ([STAND_IN], "STAND-IN", "simulated stand-in", "not testable"),
        ([MEASURED, STAND_IN], "STAND-IN", "simulated stand-in", "not testable"),
    ],
)
def test_every_result_says_where_its_data_came_from(
    tmp_path, shown, records, mark, origin, outcome
):
    figure = show_everything(Results("fig", tmp_path, *records))
    assert mark in figure.texts[-1].get_text()
    assert mark in shown[1]["text/plain"]
    assert set(pd.read_csv(tmp_path / "fig.csv")["origin"]) == {origin}
    (verdict,) = json.loads((tmp_path / "fig.verdicts.json").read_bytes())
    assert verdict["outcome"] == outcome


def test_a_files_name_under_a_figure_stays_text():
    Results("fig").figure(figure := Figure(), note=r"$\nosuch$.wav")
    assert figure.texts[-1].get_text() == r"$\nosuch$.wav"


def test_a_long_wide_table_is_shown_whole_and_as_text(shown):
    frame = pd.DataFrame(np.arange(3000).reshape(100, 30)).assign(note="<b>" + "x" * 200)
    Results("t").table(frame)
    for form in shown[0].values():
        assert "..." not in form
        assert "1515" in form
    assert "<b>" not in shown[0]["text/html"]


def test_one_result_never_replaces_another(tmp_path):
    results = Results("t", tmp_path)
    results.table({"a": [1]})
    with pytest.raises(ValueError, match="saved twice"):
        results.table({"a": [2]})


@pytest.mark.parametrize("holds", [0.3, [], "reproduced", [1, 0]])
def test_a_verdict_takes_only_tests(holds):
    with pytest.raises(ValueError, match="holds must be"):
        Results("t").verdict("c", holds, paper="", ours="", data="simulated")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.floats(-1e9, 1e9, allow_subnormal=False))
def test_rounding_keeps_three_digits_and_no_negative_zero(value):
    text = rounded(pd.DataFrame({"g": [value], "f": [value]}), {"f": "+.2f"}).iloc[0]
    assert float(text["g"]) == pytest.approx(value, rel=5.001e-3, abs=0)
    assert text["f"] != "-0.00"


def test_round_off_is_not_written_but_small_units_are(tmp_path, shown):
    Results("t", tmp_path).table({"gain": [0.002, -7e-15, None], "power": [3e-15, 1e-16, 2e-14]})
    assert (tmp_path / "t.table.csv").read_text() == "gain,power\n0.002,3e-15\n0,1e-16\n,2e-14\n"
    assert "-7" not in shown[0]["text/plain"]


def test_a_cell_that_saves_can_be_run_again_but_no_other_may_replace_its_file(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell(user_ns={"results": Results("t", tmp_path)})
    monkeypatch.setattr(module, "get_ipython", lambda: shell)

    def run(code, cell=None):
        shell.parent_header = {"metadata": {"cellId": cell} if cell else {}}
        return shell.run_cell(code, store_history=True).success

    assert run('results.table({"a": [1]})', "one") and run('results.table({"a": [2]})', "one")
    assert not run('results.table({"a": [3]})', "other")
    assert (tmp_path / "t.table.csv").read_text() == "a\n2\n"
    assert [run('results.table({"a": [1]}, part="b")') for _ in range(2)] == [True, True]
    assert not run('for a in (1, 2): results.table({"a": [a]}, part="c")')


@pytest.mark.parametrize(("record", "left"), [(MEASURED, ""), (STAND_IN, "SIMULATED STAND-IN")])
def test_a_figure_without_its_note_keeps_only_the_warning_of_a_stand_in(record, left):
    Results("fig", None, record).figure(figure := Figure(), note=None)
    assert figure.texts[-1].get_text().partition(",")[0] == left


AWKWARD = r"[a]*\input{x} 5% & #1 $_^~ <|> σ ≥ Δ – × ± é"


def awkward_table(folder):
    frame = pd.DataFrame([[AWKWARD, 0.5]] * 2, pd.Index(["[x", "*"], name=AWKWARD), ["a_b", "λ"])
    Results("t", folder).table(frame, note=AWKWARD)
    return (folder / "t.table.tex").read_text("utf-8")


def test_text_in_latex_stays_text(tmp_path):
    latex = awkward_table(tmp_path)
    assert latex.count(r"{[}a{]}{*}\textbackslash{}input\{x\} 5\% \& \#1 \$\_\^{}\~{}") == 4
    assert r"& a\_b & $\lambda$ \\" in latex and r"& 0.500 \\" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_tables_compile(tmp_path):
    saved = [path.read_text("utf-8") for path in sorted(FIGURES.glob("*/*.tex"))]
    body = "\n".join([awkward_table(tmp_path), *saved])
    page = f"\\documentclass{{article}}\\begin{{document}}\n{body}\n\\end{{document}}"
    (tmp_path / "page.tex").write_text(page, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "page.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
