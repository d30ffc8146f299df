"""Showing users' text as text in a notebook, and turning the notebook into one page."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from IPython.display import publish_display_data
from nbformat import NotebookNode


def say(lines: Iterable[str], tag: str = "p") -> None:
    """Show each line in an element of its own, as text that neither HTML nor MathJax reads."""
    lines = list(lines)
    _show("".join(f"<{tag}>{escape(line)}</{tag}>" for line in lines), lines)


def facts(rows: Iterable[tuple[str, str]]) -> None:
    """Show labelled findings as a table, in the same way."""
    rows = list(rows)
    row = '<tr><th style="text-align: left">{}</th><td style="text-align: left">{}</td></tr>'
    cells = "".join(row.format(*map(escape, pair)) for pair in rows)
    _show(f"<table>{cells}</table>", [f"{label}: {text}" for label, text in rows])


def _show(html: str, lines: list[str]) -> None:
    if lines:
        inert = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
        shown = {"text/html": inert, "text/plain": "\n".join(lines)}
        # A file name that is not valid Unicode could not be sent from the kernel.
        publish_display_data({k: v.encode(errors="replace").decode() for k, v in shown.items()})


def as_page(notebook: NotebookNode, title: str) -> str:
    """One HTML page of a notebook's prose and outputs, with no code, script or outside link."""
    from nbconvert import HTMLExporter

    exporter = HTMLExporter(  # type: ignore[no-untyped-call]
        template_name="basic",
        exclude_input=True,
        exclude_output_prompt=True,
        exclude_input_prompt=True,
        exclude_anchor_links=True,
    )
    body, _ = exporter.from_notebook_node(notebook)
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n"
        f"<style>\n{Path(__file__).with_name('page.css').read_text('utf-8')}</style>\n"
        f"<main>\n{body}\n</main>\n</html>\n"
    )
