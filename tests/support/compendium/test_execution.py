import json
import sys
import tempfile

import nbformat
import pytest

from seaclutter.compendium import execution
from seaclutter.compendium.execution import NotebookError, execute
from seaclutter.compendium.jobs import plan
from seaclutter.compendium.parameters import defaults


def test_equal_runs_give_equal_files_that_show_no_trace_of_papermill(
    write_notebook, forked_kernels
):
    path = write_notebook("a/n", "n = 1", "print(n, flush=True); print(n)", "n + 1")
    first, second = (nbformat.writes(execute(path, {"n": 2}, recorded={})) for _ in range(2))
    assert first == second
    assert "papermill" not in first
    cells = nbformat.reads(first, 4).cells
    assert [(cell.id, cell.execution_count) for cell in cells] == [
        ("parameters", 1),
        ("cell-0", 2),
        ("cell-1", 3),
    ]
    assert [output.text for output in cells[1].outputs] == ["2\n2\n"]


def test_parameters_arrive_as_given_in_this_python(write_notebook, tmp_path, monkeypatch):
    rival = tmp_path / "jupyter" / "kernels" / "python3"
    rival.mkdir(parents=True)
    spec = {"argv": ["another-python"], "display_name": "Another", "language": "python"}
    (rival / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    name = 'it\'s "$HOME" {x} <b>\\n\n海 😀'
    path = write_notebook(
        "a/n",
        "name = ''\nsizes = []",
        "import json, sys; print(json.dumps([name, sizes, sys.prefix]))",
    )
    (job,) = plan([path], tmp_path / "out", parameters={"name": name, "sizes": (1, 2.5)})
    notebook = execute(path, job.parameters)
    assert json.loads(notebook.cells[-1].outputs[0].text) == [name, [1, 2.5], sys.prefix]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import time; time.sleep(60)", "Timeout"),
        ("import os; os._exit(1)", "DeadKernel"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_failure_names_the_notebook_and_the_cell(
    write_notebook, forked_kernels, monkeypatch, source, cause
):
    monkeypatch.setattr(execution, "CELL_TIMEOUT", 2 if cause == "Timeout" else 60)
    path = write_notebook("a/n", "n = 1", "n", source, "n")
    with pytest.raises(NotebookError, match=rf"n\.ipynb, code cell 3: .*{cause}"):
        execute(path, {"n": 2})


def test_a_long_temporary_folder_is_no_obstacle(write_notebook, tmp_path, monkeypatch):
    (long := tmp_path / ("x" * 86)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    monkeypatch.setattr(tempfile, "tempdir", None)
    assert execute(write_notebook("a/n", "n = 1", "print(n)")).cells[1].outputs[0].text == "1\n"


@pytest.mark.parametrize("line", ["m = 2 * n", "import os", "a, b = 1, 2", "n += 1"])
def test_the_parameters_cell_holds_only_literals(write_notebook, line):
    assert defaults(write_notebook("a/n", "n = 1\nm: list = [-2]")) == {"n": 1, "m": [-2]}
    with pytest.raises(ValueError, match="no literal"):
        defaults(write_notebook("a/n", f"n = 1\n{line}"))
