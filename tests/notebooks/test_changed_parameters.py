"""Each "Try this" that sets a parameter, run as a reader would."""

import ast
import re

import pytest

from seaclutter.compendium.execution import execute, read_notebook
from seaclutter.compendium.parameters import defaults, paper_settings, passable
from seaclutter.compendium.places import NOTEBOOKS

SOURCES = sorted(NOTEBOOKS.glob("[!.]*/*.ipynb"))
LESSONS = [path for path in SOURCES if re.match(r"\d_", path.name)]


def suggestions(path):
    """For each such paragraph, every `name = literal` in it."""
    prose = "\n\n".join(c.source for c in read_notebook(path).cells if c.cell_type == "markdown")
    for paragraph in re.findall(r"\*\*Try this\.\*\*.*?(?=\n\n|\Z)", prose, re.DOTALL):
        changes = {}
        for name, text in re.findall(r"`(\w+) = ([^`]+)`", paragraph):
            try:
                changes[name] = ast.literal_eval(text)
            except ValueError:
                continue  # a formula, for the reader to put into the code
        if changes:
            yield changes


def shown_by(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    return [str(form) for each in outputs for form in (each.get("data") or each).values()]


@pytest.mark.parametrize(
    ("path", "changes"),
    [
        pytest.param(path, changes, id=f"{path.parent.name}/{path.stem}-{'-'.join(changes)}")
        for path in SOURCES
        for changes in suggestions(path)
    ],
)
def test_a_suggestion_runs_cleanly_and_changes_the_results(path, changes, forked_kernels):
    known = defaults(path)
    reseeded = {"seed": known["seed"] + 1} if path in LESSONS and "seed" in known else {}
    assert changes.keys() <= known.keys()
    shown = shown_by(execute(path, passable("changes", reseeded | changes)))
    assert shown != shown_by(read_notebook(path))

    settings = passable("settings", paper_settings(path))
    if any(settings.get(name, new) != new for name, new in passable("changes", changes).items()):
        verdict = re.compile(r"\*\*(Reproduced|Partly|Not reproduced|Not testable)\.\*\*")
        assert not any(map(verdict.match, shown)), "a verdict away from the paper's settings"


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_each_lesson_suggests_other_parameters(path):
    assert list(suggestions(path))
