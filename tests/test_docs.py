"""The Python examples of the README and the docs run, each page in one namespace."""

import doctest
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(?:python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_examples(page):
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    for example in EXAMPLE.finditer(text):
        line = text.count("\n", 0, example.start(1))
        if example[1].startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(example[1], names, page.name, page, line)
            assert not doctest.DocTestRunner().run(session, clear_globs=False).failed
            names = session.globs
        else:  # padded, so that a traceback gives the page's own line numbers
            exec(compile("\n" * line + example[1], page, "exec"), names)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    run_examples(page)
    plt.close("all")


@pytest.mark.parametrize("example", ["assert x == 2", ">>> x\n2"])
def test_a_wrong_example_is_noticed(tmp_path, example):
    page = tmp_path / "page.md"
    page.write_text(f"```python\nx = 1\n```\n\n```python\n{example}\n```\n")
    with pytest.raises(AssertionError):
        run_examples(page)
