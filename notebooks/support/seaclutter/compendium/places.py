"""Where the notebooks and the published tables are, in a checkout and in an installed package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
IN_CHECKOUT = not (PACKAGE / "bundled").is_dir()
ROOT = PACKAGE.parents[2] if IN_CHECKOUT else PACKAGE / "bundled"
PAPERS = ("clutter", "reverberation")
"""The folders of the notebooks that run only `lib` and this root."""
NOTEBOOKS = ROOT / "notebooks"
ARTICLE = NOTEBOOKS / "findings.ipynb"
MEASURED = "measured"
"""The folder, beside the others' results, of the runs on whole recordings."""

# Nothing is written into an installed package: there, these lie in the working folder.
FIGURES = ROOT / "figures" if IN_CHECKOUT else Path("figures")
DATA = ROOT / "data" if IN_CHECKOUT else Path("data")
