"""Sphinx settings for the book. build.py lays out the sources that they apply to."""

import re

import nbformat
from docutils import nodes
from jupyter_server_mathjax.app import STATIC_ASSETS_PATH as MATHJAX
from sphinx.application import Sphinx

project = html_title = "seaclutter"
root_doc = "notebooks/findings"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

nb_execution_mode = "off"  # notebooks are committed executed, and the tests hold them to that
nb_render_markdown_format = "myst"
myst_enable_extensions = ["colon_fence", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4

default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = napoleon_use_rtype = False
toc_object_entries = False  # every page's sidebar would copy an entry for each method

html_theme = "furo"
html_static_path = ["book.css", "book.js", str(MATHJAX)]
html_css_files, html_js_files = ["book.css"], ["book.js"]
html_copy_source = html_show_copyright = False

# Jupyter's copy of MathJax goes into the site, so that equations need no network.
mathjax_path = "MathJax.js?config=TeX-AMS-MML_HTMLorMML-full"
mathjax2_config = {
    "HTML-CSS": {
        "availableFonts": [],
        "preferredFont": None,
        "webFont": "STIX-Web",
        "linebreaks": {"automatic": True, "width": "90% container"},
    },
    "TeX": {"noErrors": {"disabled": True}},
    "tex2jax": {"processClass": "math"},
    "messageStyle": "none",
}
myst_update_mathjax = False


def add_alt_text(app: Sphinx, page: nodes.document) -> None:
    """Give a notebook's pictures the alt text in their outputs, which MyST-NB does not read."""
    path = app.env.doc2path(app.env.docname)
    if path.suffix != ".ipynb":
        return
    cells = nbformat.read(path, as_version=4).cells
    outputs = [o for c in cells for o in c.get("outputs", ()) if "image/png" in o.get("data", ())]
    pictures = [picture for picture in page.findall(nodes.image) if "alt" not in picture]
    for picture, output in zip(pictures, outputs, strict=True):
        title = page.next_node(nodes.title).astext()
        picture["alt"] = output.metadata.get("image/png", {}).get("alt") or f"A plot from: {title}"


def add_anchors(app: Sphinx, page: nodes.document) -> None:
    """Let links lead to an ``<a id=…>``, such as a verdict's. MyST knows only of headings."""
    html = "".join(raw.astext() for raw in page.findall(nodes.raw))
    targets = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    targets |= {name: (None, name, name) for name in re.findall(r'<a id="([\w-]+)"', html)}


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", add_alt_text)
    app.connect("doctree-read", add_anchors)
    # Titles in the sidebar hold symbols, so pages without equations need MathJax too.
    app.set_html_assets_policy("always")
