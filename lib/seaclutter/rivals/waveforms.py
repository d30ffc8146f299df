"""What lets thresholds, maps and comparisons take a signed waveform as well as clutter."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..fitting.clutter import clutter_record
from ..fitting.fit import Fit
from ..fitting.law import Array, Law, Rng, Size
from ..fitting.record import Record
from ..fitting.samples import KINDS, Samples, clutter_kind, require_choice
from ..fitting.signed import signed_record

SIGNED_LAWS = ("gaussian", "stable", "mixture")


def any_kind(x: Samples, kind: str | None) -> str:
    """As `clutter_kind`, but real samples with negative values are a signed waveform."""
    if kind is not None:
        require_choice("kind", kind, (*KINDS, "signed"))
    elif x.dtype.kind != "c" and np.fmin.reduce(x, axis=None) < 0:
        kind = "signed"
    return kind if kind == "signed" else clutter_kind(x, kind)


def any_record(x: Samples, kind: str) -> Record:
    """Inspect one record of any kind."""
    return signed_record(x) if kind == "signed" else clutter_record(x, kind)


def fit_signed(x: Samples, law: str) -> Fit[Any]:
    """Fit one of `SIGNED_LAWS` to samples that have time first."""
    from ..mixture.fitting import fit_mixture  # clutter should not wait for these to load
    from ..stable.fitting import fit_stable

    require_choice("law", law, SIGNED_LAWS)
    return fit_stable(x) if law == "stable" else fit_mixture(x, 1 if law == "gaussian" else None)


@dataclass(frozen=True)
class Magnitude(Law):
    """The law of |x|, where x follows the law `signed`."""

    signed: Law

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability that either tail exceeds `x`."""
        x = np.maximum(x, 0.0)
        with np.errstate(divide="ignore"):
            return np.log(np.minimum(self.signed.sf(x) + self.signed.cdf(-x), 1.0))

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        both = np.logaddexp(self.signed.logpdf(x), self.signed.logpdf(np.negative(x)))
        return np.where(np.less(x, 0), -np.inf, both)

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent magnitudes."""
        return np.abs(self.signed.rvs(size, rng))
