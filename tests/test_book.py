"""The book builds without a warning, and all that it links to or loads lies inside it."""

from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).parents[1]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.addresses = {"", "top"}, []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name == "id":
                self.ids.add(value)
            elif name in ("href", "src"):
                self.addresses.append((tag, value))


def broken_links(site):
    load, broken = cache(Page), []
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
    assert 'id="seaclutter.fit_pareto"' in (book / "api.html").read_text("utf-8")
