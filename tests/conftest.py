import os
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
