"""The lessons' exercises and stated times. Running a lesson never runs its solutions."""

import re
import symtable

import matplotlib.pyplot as plt
import pytest

from seaclutter.compendium.execution import read_notebook
from seaclutter.compendium.places import NOTEBOOKS
from seaclutter.compendium.results import Results

LESSONS = sorted(NOTEBOOKS.glob("walkthroughs/[0-9]_*.ipynb"))
PARTS = ["exercise", "check", "solution"]
FOLDED = re.compile(
    r"<details><summary>Solution</summary>\n\n```python\n(.+?)```\n\n.+</details>", re.DOTALL
)
WORDS_A_MINUTE, LINES_A_MINUTE, MINUTES_AN_EXERCISE = 120, 8, 10  # as lesson 1 says

each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def part(cell):
    return next((tag for tag in cell.metadata.get("tags", ()) if tag in PARTS), None)


def exercises(cells):
    return [cells[i : i + 3] for i, cell in enumerate(cells) if part(cell) == "exercise"]


def globals_of(source):
    """The global names that code binds, and the others that it reads."""
    tables, read = [symtable.symtable(source, "cell", "exec")], set()
    bound = {name.get_name() for name in tables[0].get_symbols() if name.is_local()}
    for table in tables:
        tables += table.get_children()
        read |= {name.get_name() for name in table.get_symbols() if name.is_global()}
    return bound, read - bound


def solved(cells):
    """The code of a lesson with its solutions pasted in, less the cells that no check needs."""
    for starter, _, solution in exercises(cells):
        starter.source = FOLDED.fullmatch(solution.source)[1]
    kept, needed = [], set()
    for cell in reversed([cell for cell in cells if cell.cell_type == "code"]):
        bound, read = globals_of(cell.source)
        if part(cell) or bound & needed:
            kept.insert(0, cell)
            needed = (needed - bound) | read
    return kept


def marks(text):
    return set(re.findall(r"^(Right|Not yet): ", text, re.MULTILINE))


@each_lesson
def test_each_exercise_has_a_starter_that_fails_its_check_and_a_folded_solution(path):
    cells = read_notebook(path).cells
    asked = "".join(cell.source for cell in cells).count("**Exercise ")
    assert [part(cell) for cell in cells if part(cell)] == PARTS * asked != []
    for starter, check, solution in exercises(cells):
        assert not starter.outputs
        assert marks("".join(output.text for output in check.outputs)) == {"Not yet"}
        assert solution.cell_type == "markdown"
        assert FOLDED.fullmatch(solution.source)


@each_lesson
def test_each_solution_passes_its_check(path, capsys, monkeypatch):
    monkeypatch.setattr(Results, "figure", lambda _, figure, **__: plt.close(figure))
    plt.switch_backend("agg")
    names = {}
    with plt.rc_context():
        for cell in solved(read_notebook(path).cells):
            exec(cell.source, names)
            said = capsys.readouterr().out
            assert part(cell) != "check" or marks(said) == {"Right"}, said


def reading_minutes(path, until=None):
    """For the prose and code outside the exercises, to the nearest five."""
    minutes = 0
    for cell in read_notebook(path).cells:
        text, heading, _ = cell.source.partition(f"## {until}")
        if cell.cell_type == "markdown" and not part(cell):
            minutes += len(text.partition("**Exercise ")[0].split()) / WORDS_A_MINUTE
        elif not part(cell):
            minutes += sum(bool(line) for line in text.splitlines()) / LINES_A_MINUTE
        if heading:
            return 5 * round(minutes / 5)
    assert until is None, f"{path.name} has no section {until!r}"
    return 5 * round(minutes / 5)


@each_lesson
def test_a_lesson_states_the_time_that_its_length_gives(path):
    cells = read_notebook(path).cells
    stated = re.search(r"Allow (\d+) minutes to read it, and (\d+) more", cells[0].source)
    assert int(stated[1]) == reading_minutes(path)
    assert int(stated[2]) == MINUTES_AN_EXERCISE * len(exercises(cells))


def test_the_path_through_the_lessons_takes_90_minutes():
    rows = re.findall(r"^\| (.+) \| (\d+) \|$", read_notebook(LESSONS[0]).cells[0].source, re.M)
    assert sum(int(minutes) for _, minutes in rows) == 90
    for task, minutes in rows:
        link = re.search(r"\((.+\.ipynb)\)", task)
        section = re.search(r'as far as "(.+)"', task)
        path = LESSONS[0].with_name(link[1]) if link else LESSONS[0]
        reading = reading_minutes(path, section and section[1])
        assert int(minutes) == (reading if task.startswith("Read") else MINUTES_AN_EXERCISE), task
