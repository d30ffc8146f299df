"""What nbval cannot see: it passes a cleared notebook, and compares nothing in an ignored cell."""

import re
import subprocess
import sys

import nbformat
import pytest

from seaclutter.compendium.execution import read_notebook, tagged
from seaclutter.compendium.parameters import defaults, file_in
from seaclutter.compendium.places import FIGURES, NOTEBOOKS

SOURCES = sorted([*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("[!.]*/*.ipynb")])
EXECUTED = [*SOURCES, *sorted(FIGURES.glob("measured/*.ipynb"))]
MACHINE_PATH = re.compile(r"(?<![\w.:/<])/(home|Users|root|tmp|work|opt|var|usr|mnt)/|\b[A-Z]:\\\w")


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.stem}")


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def text_of(output):
    forms = output.get("data", {"text/plain": output.get("text", "")})
    return "\n".join(str(form) for kind, form in forms.items() if not kind.startswith("image/"))


def faults(notebook):
    """Whatever keeps nbval from comparing a notebook, or makes it differ between machines."""
    cells = code_cells(notebook)
    outputs = [output for cell in cells for output in cell.outputs]
    text = "\n".join([*map(text_of, outputs), *(cell.source for cell in notebook.cells)])
    unchecked = [
        cell
        for cell in cells
        if re.search("nbval.(ignore|skip)", f"{cell.metadata}{cell.source}", re.IGNORECASE)
    ]
    checks = {
        "not executed in order": [c.execution_count for c in cells] != [*range(1, len(cells) + 1)],
        "no output": not outputs,
        "a warning or an error": any(o.get("name") == "stderr" or "ename" in o for o in outputs),
        "a machine's path": MACHINE_PATH.search(text),
        "an object's address": re.search(r" at 0x[0-9a-f]+", text),
        "a truncated table": re.search(r"\[\d+ rows x \d+ columns\]", text),
        "an unchecked cell without timings": any("timed=True" not in c.source for c in unchecked),
        "an edit of sys.path": "sys.path" in text,
        "over 2 MB": len(nbformat.writes(notebook)) > 2e6,
    }
    return [fault for fault, found in checks.items() if found]


@each(EXECUTED)
def test_a_notebook_is_committed_executed_and_comparable(path):
    assert faults(read_notebook(path)) == []


@pytest.fixture
def figure_1():
    (path,) = NOTEBOOKS.glob("clutter/fig01*.ipynb")
    return read_notebook(path)


def test_a_cleared_notebook_is_rejected(figure_1):
    for cell in code_cells(figure_1):
        cell.outputs, cell.execution_count = [], None
    assert faults(figure_1) == ["not executed in order", "no output"]


def test_a_machine_path_is_rejected(figure_1):
    code_cells(figure_1)[0].outputs.append(nbformat.v4.new_output("stream", text="/home/me/x"))
    assert faults(figure_1) == ["a machine's path"]


def test_nbval_fails_when_one_digit_of_a_table_is_altered(figure_1, tmp_path):
    cell = next(cell for cell in code_cells(figure_1) if "results.table(" in cell.source)
    table = cell.outputs[0].data
    table["text/plain"] = re.sub(
        r"(?<=\.)\d", lambda digit: str(9 - int(digit[0])), table["text/plain"], count=1
    )
    nbformat.write(figure_1, tmp_path / "altered.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "altered.ipynb"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "Cell outputs differ" in report
    assert f"1 failed, {len(code_cells(figure_1)) - 1} passed" in report


@each(EXECUTED)
def test_links_lead_somewhere(path):
    prose = "".join(c.source for c in read_notebook(path).cells if c.cell_type == "markdown")
    links = re.findall(r"\]\(([\w./-]+)[#)]", prose)
    assert [link for link in links if not (path.parent / link).exists()] == []


@each([path for path in SOURCES if path.parent != NOTEBOOKS])
def test_a_notebook_follows_the_pattern(path):
    notebook, parameters = read_notebook(path), defaults(path)
    assert notebook.cells[0].source.startswith("# ")
    assert not tagged(notebook, "injected-parameters")
    assert parameters.get("output") is None, "opening a notebook must write nothing"
    assert parameters.get("data") is None, "the default needs no recording"
    assert not file_in(parameters), "nor a user's file"
    if re.match(r"fig\d|table\d", path.name):
        assert "output" in parameters


def test_every_figure_and_table_of_both_papers_has_its_notebook():
    for folder, figures in [("clutter", 15), ("reverberation", 10)]:
        found = [
            path.name.partition("_")[0] for path in sorted(NOTEBOOKS.glob(f"{folder}/*.ipynb"))
        ]
        wanted = [f"fig{i:02}" for i in range(1, figures + 1)] + [f"table{i}" for i in range(1, 7)]
        assert found == wanted


def test_stems_are_unique_since_measured_results_share_a_folder():
    assert len({path.stem for path in SOURCES}) == len(SOURCES)
