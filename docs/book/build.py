"""Build the book: ``python docs/book/build.py [FOLDER]``, by default into build/book.

The book mirrors the repository, so a link that works in one works in the other. Its contents
are discovered: a new notebook or page of the docs needs no entry here.
"""

import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pages
from sphinx.cmd.build import build_main

from seaclutter.compendium.places import PAPERS

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FOLDERS = ["docs", "notebooks", "figures", "data", "lib", "toolkit", "tests"]
FRONT = """<!doctype html>
<meta http-equiv="refresh" content="0; url=notebooks/findings.html">
<a href="notebooks/findings.html">seaclutter</a>
"""
LEFT_OUT = shutil.ignore_patterns(".*", "__pycache__", "radar", "sonar")


def gather(source: Path) -> None:
    """Copy the pages and whatever they may link to, then add the generated pages."""
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=LEFT_OUT)
    for file in filter(Path.is_file, ROOT.glob("[!.]*")):
        shutil.copy(file, source)
    (source / "README.md").rename(source / pages.README)
    for readme in list(source.rglob("README.md")):
        readme.rename(readme.with_name("index.md"))
    for page, text in (pages.galleries(source) | {"api.rst": pages.api_reference()}).items():
        (source / page).write_text(text, "utf-8")
    pages.point_to_measured(source)
    for folder in PAPERS:
        for notebook in source.glob(f"notebooks/{folder}/*.ipynb"):
            pages.lead_with_results(notebook)
    for page in [*source.rglob("*.md"), *source.rglob("*.ipynb")]:
        page.write_text(link_to_indexes(page), "utf-8")
    pages.open_with_article(source)


def link_to_indexes(page: Path) -> str:
    """A page's text, with links to a folder or its README led to the folder's page, if any."""

    def relink(link: re.Match[str]) -> str:
        folder = Path(link["target"].removesuffix("README.md"))
        if not (page.parent / folder).is_dir():
            return link[0]
        for name in ("index.md", pages.README):
            if (page.parent / folder / name).is_file():
                return f"[{link['text']}]({folder.as_posix()}/{name}{link['anchor']})"
        return link["text"]

    pattern = r"\[(?P<text>[^][]*)\]\((?P<target>[\w./-]+)(?P<anchor>#[^)]*|)\)"
    return re.sub(pattern, relink, page.read_text("utf-8"))


def build(site: Path) -> int:
    """Build the site afresh. A broken link or any other warning gives a non-zero status."""
    with TemporaryDirectory() as work:
        source, html = Path(work, "source"), Path(work, "html")
        gather(source)
        options = ["--quiet", "--fail-on-warning", "--conf-dir", HERE, "-d", Path(work, "trees")]
        status = build_main([str(argument) for argument in [*options, source, html]])
        if (html / "searchindex.js").is_file():
            (html / "index.html").write_text(FRONT, "utf-8")
            if (site / "searchindex.js").is_file():  # an earlier book, not a folder of the user's
                shutil.rmtree(site)
            shutil.copytree(html, site, dirs_exist_ok=True)
            print(f"Open {site / 'index.html'}")
    return status


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "build" / "book"))
