"""The sonar paper's printed numbers, by the figure that they belong to."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..law import Law
from ..mixture.law import Mixture
from .published import published

RECORDS = {7: "fm-tail", 8: "fish-school", 9: "pinger", 10: "echosounder-tail"}
"""The public record that takes the place of each figure's private one."""
_LAWS = {"gaussian": "Gaussian", "stable": "Stable, log moments", "mixture": "Mixture, plain EM"}
_SINGULAR = {"weights": "weight", "means": "mean", "sigmas": "sigma"}


def printed(figure: int) -> pd.DataFrame:
    """The parameters for one of Figures 4 to 10, from Table 1, 2, 3 or 5; a row for a component."""
    if figure in RECORDS:
        rows = published("reverberation_table5", index_col="figure").loc[[figure]]
    else:
        rows = published(f"reverberation_table{figure - 3}")
    return rows.set_index("model").rename(_LAWS).rename_axis("law")


def printed_mse(figure: int) -> "pd.Series[float]":
    """The MSE of each law in one of Figures 4 to 10, from Table 1, 2, 3 or 6."""
    if figure in RECORDS:
        return published("reverberation_table6", index_col="figure").T.rename(_LAWS)[figure]
    return printed(figure)["mse"].groupby("law", sort=False).first()


def printed_mixture(figure: int) -> Mixture:
    """The mixture that the paper gives for one of Figures 4 to 10."""
    rows = printed(figure).loc[[_LAWS["mixture"]]]
    return Mixture(rows["weight"], rows["mean"], rows["sigma"])


def beside_paper(figure: int, laws: Mapping[str, Law]) -> pd.DataFrame:
    """The paper's parameters for a figure above those of `laws`, law by law."""
    theirs = printed(figure).reset_index().assign(source="paper")
    parts = []
    for name, law in laws.items():
        ours = pd.DataFrame({key: np.atleast_1d(value) for key, value in law.parameters.items()})
        ours = ours.assign(law=name, source="here", component=ours.index + 1)
        parts += [theirs[theirs["law"] == name], ours.rename(columns=_SINGULAR)]
    table = pd.concat(parts).set_index(["law", "source", "component"])
    return table[["weight", "mean", "sigma", "alpha", "beta", "scale", "loc"]]
