"""Everything that the report says about one channel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ...detection import comparison, thresholds
from ...detection.recorded import Magnitude
from ...fitting.fit import Fit
from ...fitting.law import Law
from ...fitting.record import Record
from ...fitting.samples import Samples, from_intensity
from ...rivals.fitting import fit_clutter
from ...rivals.models import fit_model as fit_signed
from ..analysis import Analysis
from .health import Course


@dataclass(frozen=True, eq=False)
class Channel:
    """A channel's samples and results.

    Attributes
    ----------
    name, x, analysis, course
    ranking
        The table of `compare`, or None if the record is too short for it.
    thresholds
        One for each rate, or none if the record is too short.
    laws
        The fitted law, the best of the ranking, and the law of plain Gaussian noise, by name.
    """

    name: str
    x: Samples
    analysis: Analysis
    course: Course
    ranking: pd.DataFrame | None
    thresholds: list[thresholds.Threshold]
    laws: dict[str, Law]

    @classmethod
    def of(cls, name: str, x: Samples, analysis: Analysis, rates: Sequence[float]) -> Self:
        """Go on from a fit to its rivals, and to the thresholds at the given false-alarm rates."""
        fit, kind = analysis.fit, analysis.fit.health.kind
        assert fit.record is not None
        ranking = comparison.compare(x, kind=kind) if fit.n >= comparison.FEWEST else None
        rates = rates if fit.n >= thresholds.FEWEST else ()
        levels = [thresholds.threshold(x, pfa, kind=kind) for pfa in rates]
        laws = {} if fit.status == "out-of-range" else {fit.model.name: fit.model}
        best = [] if ranking is None else [ranking.index[0]]
        for law in [*best, "gaussian" if kind == "signed" else "rayleigh"]:
            if law not in laws:
                rival = fit_signed(x, law) if kind == "signed" else fit_clutter(x, law, kind=kind)
                laws[law] = rival.model
        return cls(name, x, analysis, Course.of(fit.record), ranking, levels, laws)

    @property
    def fit(self) -> Fit[Any]:
        """The fit that was asked for."""
        return self.analysis.fit

    @property
    def record(self) -> Record:
        """The checked samples behind the fit."""
        assert self.fit.record is not None
        return self.fit.record  # type: ignore[no-any-return]

    def estimates(self) -> pd.DataFrame:
        """A row for each parameter, with its interval."""
        rows = {each.label: each[2:] for each in self.analysis.parameters()}
        return pd.DataFrame.from_dict(rows, "index", columns=["estimate", "95 % from", "to"])

    def levels(self) -> pd.DataFrame:
        """A row for each threshold, beside the fitted law's own quantile."""
        law = Magnitude(self.fit.model) if self.record.signed else self.fit.model
        usable = self.fit.status != "out-of-range"
        return pd.DataFrame(
            {
                "rate": f"{level.pfa:g}",
                "threshold": level.value,
                "95 % from": level.interval[0],
                "to": level.interval[1],
                "rests on": level.basis,
                "exceeded": f"{level.exceedances:,} times",
                "design": f"{level.n * level.pfa:,.1f}",
                "extrapolates": "yes" if level.extrapolates else "no",
                f"{self.fit.model.name} alone": float(
                    from_intensity(law.isf(level.pfa) ** 2, level.kind) if usable else np.nan
                ),
            }
            for level in self.thresholds
        )
