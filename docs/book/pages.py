"""The book's generated pages: contents, galleries and the API reference."""

import base64
import inspect
import os
import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

import nbformat
from PIL import Image

import seaclutter
from seaclutter.compendium.execution import read_notebook

README, ARTICLE = "about.md", "notebooks/findings.ipynb"
TOOL_KIT = "Your own recordings"  # the README's heading over the second part of the manual
# In reading order. Any other folder of notebooks follows under its own name.
SECTIONS = {
    "notebooks/walkthroughs": "Walkthroughs and explorers",
    "notebooks/clutter": "The radar paper",
    "notebooks/reverberation": "The sonar paper",
    "notebooks/studies": "Studies",
    "figures/measured": "On measured recordings",
}


def sections(source: Path) -> dict[str, str]:
    """The title of each folder that holds notebooks."""
    found = {
        f"notebooks/{n.parent.name}": n.parent.name for n in source.glob("notebooks/*/*.ipynb")
    }
    titles = SECTIONS | {f: found[f].capitalize() for f in sorted(found) if f not in SECTIONS}
    return {
        folder: title for folder, title in titles.items() if any(source.glob(f"{folder}/*.ipynb"))
    }


def contents(source: Path) -> str:
    """The sidebar, to follow the article on the front page."""

    def pages(*patterns: str) -> list[str]:
        paths = [path for pattern in patterns for path in sorted(source.glob(pattern))]
        return [path.relative_to(source).as_posix() for path in paths]

    front = (source / README).read_text("utf-8")
    # The README's tables of pages come last in it, and give their order.
    manual = sorted(
        pages("docs/*.md", "data/**/*.md"), key=lambda p: (p not in front, front.rfind(p))
    )
    tool_kit = front.rindex(f"### {TOOL_KIT}")
    loose = [page for page in pages("notebooks/*.ipynb") if page != ARTICLE]
    return (
        toctree([README, "notebooks/index.md", "figures/verdicts.md"])
        + toctree([*(f"{f}/index.md" for f in sections(source)), *loose], "Notebooks")
        + toctree([p for p in manual if front.rfind(p) < tool_kit], "Manual: the papers")
        + toctree([p for p in manual if front.rfind(p) > tool_kit], f"Manual: {TOOL_KIT.lower()}")
        + toctree(["api.rst", *(page for page in pages("*.md") if page != README)], "Reference")
    )


def toctree(pages: Iterable[str], caption: str = "") -> str:
    options = [":hidden:", f":caption: {caption}"] if caption else [":hidden:"]
    return "\n".join(["", "```{toctree}", *options, "", *(f"/{p}" for p in pages), "```", ""])


def galleries(source: Path) -> dict[str, str]:
    """A gallery for each folder of notebooks, and one of them all, by the page's path."""
    order = [path.name for path in sorted(source.glob("notebooks/*/*.ipynb"))]  # paper by paper
    pages = {"notebooks/index.md": "# Gallery\n"}
    for folder, title in sections(source).items():
        notebooks = sorted(source.glob(f"{folder}/*.ipynb"), key=lambda n: order.index(n.name))
        own = cards(notebooks, source / folder)
        listed = toctree(f"{folder}/{n.name}" for n in notebooks)
        pages[f"{folder}/index.md"] = f"# {title}\n{own}{listed}"
        pages["notebooks/index.md"] += f"\n## {title}\n{cards(notebooks, source / 'notebooks')}"
    return pages


def cards(notebooks: list[Path], seen_from: Path) -> str:
    """A grid with each notebook's first picture, its title and its question."""
    grid = ["", "::::{container} gallery"]
    for path in notebooks:
        cells = read_notebook(path).cells
        opening, link = cells[0].source, Path(os.path.relpath(path, seen_from))
        title = opening.splitlines()[0].removeprefix("# ")
        if Path(path.parents[2], "figures/measured", path.name).is_file():
            title += " (measured)" if path.parent.name == "measured" else " (simulated)"
        grid.append(":::{container} card")
        outputs = (output.get("data", {}) for cell in cells for output in cell.get("outputs", ()))
        if png := next((data["image/png"] for data in outputs if "image/png" in data), None):
            save_thumbnail(base64.b64decode(png), path.with_suffix(".card.jpg"))
            grid.append(
                f"![The first plot of: {title}]({link.with_suffix('.card.jpg').as_posix()})\n"
            )
        grid.append(f"[{title}]({link.as_posix()})\n")
        grid += [*re.findall(r"^\*\*(.+?)\*\*", opening, re.MULTILINE | re.DOTALL)[:1], ":::"]
    return "\n".join([*grid, "::::", ""])


def save_thumbnail(png: bytes, path: Path) -> None:
    picture = Image.open(BytesIO(png)).convert("RGB")
    picture.thumbnail((520, 300))
    picture.save(path, quality=90, subsampling=0)


def point_to_measured(source: Path) -> None:
    """Tell the reader of a stand-in where the same notebook ran on measured data."""
    for measured in source.glob("figures/measured/*.ipynb"):
        for path in source.glob(f"notebooks/*/{measured.name}"):
            notebook = read_notebook(path)
            if f"measured/{path.name}" in notebook.cells[0].source:
                continue
            title, _, rest = notebook.cells[0].source.partition("\n")
            notebook.cells[0].source = (
                f"{title}\n\n:::{{note}}\nThis page runs on a simulated stand-in. See [the same "
                f"notebook on measured data](../../figures/measured/{path.name}).\n:::\n{rest}"
            )
            nbformat.write(notebook, path)


def lead_with_results(path: Path) -> None:
    """Move a notebook's first figure or table, its conclusion and its verdicts above its code."""
    notebook = read_notebook(path)
    opening, *cells = notebook.cells

    def taken(forms: set[str], most: int | None = None) -> nbformat.NotebookNode:
        """A cell without code that holds the outputs in these forms, which leave their own."""
        places = [
            (c, o) for c in cells for o in c.get("outputs", ()) if forms & {*o.get("data", ())}
        ]
        for cell, output in places[:most]:
            cell.outputs.remove(output)
        outputs = [output for _, output in places[:most]]
        hidden = {"tags": ["remove-input"]}
        # MyST-NB skips a cell whose source is empty.
        return nbformat.v4.new_code_cell("pass", outputs=outputs, metadata=hidden)

    result = taken({"image/png"}, 1)
    result = result if result.outputs else taken({"text/html"}, 1)
    conclusions = [cell for cell in cells if cell.source.startswith("## What")]
    method = [cell for cell in cells if cell not in conclusions]
    heading = nbformat.v4.new_markdown_cell("## The experiment")
    notebook.cells = [opening, result, *conclusions, taken({"text/markdown"}), heading, *method]
    nbformat.write(notebook, path)


def open_with_article(source: Path) -> None:
    """Hide the article's code, and hang the sidebar on it."""
    notebook = read_notebook(source / ARTICLE)
    for cell in notebook.cells:
        cell.metadata.tags = ["remove-input"] if cell.cell_type == "code" else []
    notebook.cells.append(nbformat.v4.new_markdown_cell(contents(source)))
    nbformat.write(notebook, source / ARTICLE)


def api_reference() -> str:
    """Every public name, then the classes that public functions return."""
    public = {name: getattr(seaclutter, name) for name in sorted(seaclutter.__all__)}
    functions = {name: thing for name, thing in public.items() if inspect.isfunction(thing)}
    classes = {name: thing for name, thing in public.items() if inspect.isclass(thing)}
    returned = {
        f"{result.__module__}.{result.__name__}"
        for function in functions.values()
        if inspect.isclass(result := function.__annotations__.get("return"))
        and result.__module__.startswith("seaclutter")
        and result not in classes.values()
    }
    members = "\n   :members:\n   :inherited-members: tuple, BaseException"

    def entry(name: str, directive: str) -> str:
        title = name.rpartition(".")[2]
        return f"{title}\n{'~' * len(title)}\n\n.. {directive}:: {name}"

    return "\n\n".join(
        [
            "API reference\n=============",
            "These names follow ``import seaclutter as sc``.\n\n.. currentmodule:: seaclutter",
            "Functions\n---------",
            *(entry(name, "autofunction") for name in functions),
            "Classes\n-------",
            *(entry(name, "autoclass") + members for name in [*classes, *sorted(returned)]),
        ]
    )
