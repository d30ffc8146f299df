"""The book builds without a warning, and all that it links to or loads lies inside it."""

import doctest
import re
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup

import seaclutter as sc
from seaclutter.compendium.places import PAPERS

ROOT = Path(__file__).parents[1]
FIRST_LESSON = "notebooks/walkthroughs/1_sea_clutter.html"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.addresses, self.alts = {"", "top"}, [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        if tag == "img":
            self.alts.append(dict(attributes).get("alt") or "")
        for name, value in attributes:
            if name == "id":
                self.ids.add(value)
            elif name in ("href", "src"):
                self.addresses.append((tag, value))


load = cache(Page)


def broken_links(site):
    broken = []
    for path in sorted(site.rglob("*.html")):
        for tag, address in load(path).addresses:
            parts = urlsplit(address)
            target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
            if parts.scheme or parts.netloc:
                fine = tag == "a" or parts.scheme == "data"  # a page may cite, but not load
            else:
                fine = target.is_file() and (
                    target.suffix != ".html" or unquote(parts.fragment) in load(target).ids
                )
            if not fine:
                broken.append(f"{path.relative_to(site)}: {address}")
    return broken


def test_no_link_is_broken_and_nothing_comes_from_the_network(book):
    assert broken_links(book) == []


def test_the_link_check_can_fail(tmp_path):
    wrong = ["gone.html", "#nowhere"]
    links = "".join(f'<a href="{to}">' for to in [*wrong, "a.html#here", "https://doi.org/x"])
    (tmp_path / "a.html").write_text(f'<p id="here">{links}<img src="https://example.org/x.png">')
    assert broken_links(tmp_path) == [
        f"a.html: {to}" for to in [*wrong, "https://example.org/x.png"]
    ]


def test_every_notebook_and_page_is_in_the_book(book):
    gallery = (book / "notebooks/index.html").read_text("utf-8")
    for path in ROOT.glob("notebooks/[!.]*/*.ipynb"):
        assert f'href="{path.parent.name}/{path.stem}.html"' in gallery
    for path in [*ROOT.glob("docs/*.md"), ROOT / "figures/verdicts.md"]:
        assert (book / path.relative_to(ROOT)).with_suffix(".html").is_file()
    assert {f"seaclutter.{name}" for name in sc.__all__} <= load(book / "api.html").ids


def test_every_picture_has_alt_text(book):
    alts = [(path.name, alt) for path in book.rglob("*.html") for alt in load(path).alts]
    # Given none, Sphinx puts in the file's name.
    assert (
        alts
        and [(name, alt) for name, alt in alts if not alt or alt.endswith((".png", ".jpg"))] == []
    )
    assert "Probability density against" in load(book / FIRST_LESSON).alts[2]


def article_of(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser").article


def test_the_book_opens_with_the_article_and_shows_no_code_in_it(book):
    assert "url=notebooks/findings.html" in (book / "index.html").read_text("utf-8")
    article = article_of(book / "notebooks/findings.html")
    assert len(article.select("img")) == 10 and not article.select(".cell_input")
    assert article_of(book / "about.html").select(f'a[href="{FIRST_LESSON}"]')


def test_a_papers_page_shows_its_result_and_conclusion_before_its_code(book):
    paths = [path for paper in PAPERS for path in book.glob(f"notebooks/{paper}/*_*.html")]
    assert len(paths) == 37
    for path in paths:
        before = str(article_of(path)).partition("cell_input")[0]
        assert re.search(r"<h1>(Radar|Sonar) (Figure|Table) \d+: ", before), path.name
        assert re.search("<img|<table", before) and "<h2>What" in before, path.name
        assert "<img" in before or path.name.startswith("table"), path.name


def test_the_gallery_says_which_false_alarm_study_is_simulated(book):
    links = article_of(book / "notebooks/index.html").select('a[href$="false_alarms.html"]')
    assert {("measured" in a["href"], a.get_text().rpartition(" ")[2]) for a in links} == {
        (True, "(measured)"),
        (False, "(simulated)"),
    }


def test_a_link_about_measured_data_opens_measured_data():
    stand_ins = [path.name for path in ROOT.glob("figures/measured/*.ipynb")]
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for sentence in re.split(r"\.\s|\n\n|\|", page.read_text("utf-8")):
            links = re.findall(r"\]\((?:\.\./)?notebooks/\w+/([\w.]+)", sentence)
            if set(links) & set(stand_ins) and "figures/measured" not in sentence:
                assert not re.search("measured|recordings", sentence), page.name


def failing_examples(html):
    """The entries of an API page with an example that fails when pasted after the one import."""
    examples = BeautifulSoup(html, "html.parser").select("div.doctest")
    assert examples
    failing = []
    for example in examples:
        name = example.find_parent("dl", class_="py").dt["id"]
        pasted = doctest.DocTestParser().get_doctest(example.get_text(), {"sc": sc}, name, None, 0)
        if doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(pasted).failed:
            failing.append(name)
    return failing


def test_every_api_example_runs_as_pasted(book, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    assert failing_examples((book / "api.html").read_text("utf-8")) == []


@pytest.mark.parametrize(("call", "failing"), [("sc.Pareto", []), ("Pareto", ["entry"])])
def test_an_example_that_needs_its_module_is_noticed(call, failing):
    html = (
        f'<dl class="py"><dt id="entry"></dt><div class="doctest">>>> _ = {call}(2, 1)</div></dl>'
    )
    assert failing_examples(html) == failing
