"""Sphinx settings for the book. build.py lays out the sources that they apply to."""

from jupyter_server_mathjax.app import STATIC_ASSETS_PATH as MATHJAX
from sphinx.application import Sphinx

project = html_title = "seaclutter"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

nb_execution_mode = "off"  # notebooks are committed executed, and the tests hold them to that
nb_render_markdown_format = "myst"
nb_code_prompt_show, nb_code_prompt_hide = "Show the solution", "Hide the solution"
myst_enable_extensions = ["colon_fence", "dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4

default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["book.css", str(MATHJAX)]
html_css_files = ["book.css"]
html_copy_source = html_show_copyright = False

# Jupyter's copy of MathJax goes into the site, so that equations need no network.
mathjax_path = "MathJax.js?config=TeX-AMS-MML_HTMLorMML-full"
mathjax2_config = {
    "HTML-CSS": {"availableFonts": [], "preferredFont": None, "webFont": "STIX-Web"},
    "TeX": {"noErrors": {"disabled": True}},
    "tex2jax": {"processClass": "math"},
    "messageStyle": "none",
}
myst_update_mathjax = False


def setup(app: Sphinx) -> None:
    # Titles in the sidebar hold symbols, so pages without equations need MathJax too.
    app.set_html_assets_policy("always")
