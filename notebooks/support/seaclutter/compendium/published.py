"""The numbers that the two papers print."""

from typing import Any

import pandas as pd

from .places import ROOT


def published(name: str, **options: Any) -> pd.DataFrame:
    """Load ``data/published/<name>.csv``; ``options`` go to `pandas.read_csv`."""
    table: pd.DataFrame = pd.read_csv(ROOT / "data" / "published" / f"{name}.csv", **options)
    return table
