import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def recordings():
    """The folder of measured recordings; a test that needs them is skipped without them."""
    folder = Path(os.environ.get("SEACLUTTER_DATA") or Path(__file__).parents[1] / "data").resolve()
    if not (folder / "radar" / "hi.zip").exists():
        pytest.skip("the recordings are absent: run `make data`, or pass DATA=folder")
    return folder


@pytest.fixture(scope="session")
def book(tmp_path_factory):
    """The folder of the built book."""
    site = tmp_path_factory.mktemp("book")
    script = Path(__file__).parents[1] / "docs" / "book" / "build.py"
    build = subprocess.run([sys.executable, script, site], capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    return site
