"""Rank laws by how well they predict blocks of time that they were not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from ..checks import SampleError, require_choice
from ..fitting.correlation import BLOCKS
from ..fitting.declared import Faults
from ..fitting.distance import ks_distance
from ..fitting.fit import SOUND
from ..fitting.inspection import Input, one_record
from ..fitting.likelihood import log_likelihood
from ..fitting.record import Record
from ..law import Law
from ..numerics import Array, Mask, Samples
from ..rivals.models import CLUTTER, MODELS, SIGNED, any_kind, fit_model
from .level_curve import COUNTABLE

FOLDS = 4
FEWEST = 160
RATES = 10.0 ** -np.arange(1, 10)
LUCK = 3.0  # the log-likelihood that a spare parameter can gain, which 16 blocks may not show


@dataclass(frozen=True)
class Magnitude(Law):
    """The law of |x|, where x follows the law `signed`."""

    signed: Law

    @np.errstate(divide="ignore")
    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability that either tail exceeds `x`."""
        return np.log(np.minimum(self.signed.sf(x) + self.signed.cdf(np.negative(x)), 1.0))

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density, for x ≥ 0."""
        return np.logaddexp(self.signed.logpdf(x), self.signed.logpdf(np.negative(x)))


def compare(
    x: Input,
    *,
    kind: str | None = None,
    looks: float | None = None,
    faults: Faults = None,
    laws: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Rank the laws of clutter, or of a signed waveform, on held-out samples.

    The record is cut into 16 blocks of time. Each law is fitted four times, with every fourth
    block held out, so every sample is judged once by a fit that never saw it.

    Parameters
    ----------
    x : array_like, shape (n,)
        One record, in time order.
    kind
        As in `threshold`. Clutter gets the laws of `fit_clutter`; a signed waveform gets
        "gaussian", "stable" and "mixture".
    looks, faults
        As in `fit_pareto`.
    laws
        The names to compare, if not all of those.

    Returns
    -------
    DataFrame
        Indexed by the law's name, best first. Sound laws come before all others, and among those
        that tie, the simplest comes first.

        parameters
            How many are free.
        loglik, behind
            The held-out log-likelihood, and how far it is below the highest.
        tied
            Whether the gap to the likeliest sound law is under 3, or under its standard error.
        ks, status
            The Kolmogorov-Smirnov distance and the status of the fit to the whole record.
        pfa 1e-02, error_db 1e-02, …
            For each design rate with at least 10 expected exceedances: the share of held-out
            samples above the law's threshold, and that threshold over the record's quantile.

    Examples
    --------
    >>> import seaclutter as sc
    >>> table = sc.compare(sc.Pareto(a=1.5, b=1.0).rvs(20_000, rng=0))
    >>> table.index[0], [name for name in table if name.startswith("pfa")]
    ('pareto', ['pfa 1e-01', 'pfa 1e-02', 'pfa 1e-03'])
    """
    record = one_record(x, any_kind(x, kind), faults)
    if record.n < FEWEST:
        raise SampleError(f"too few samples to compare laws: need {FEWEST}, got {record.n}")
    choices = SIGNED if record.signed else CLUTTER
    names = list(choices if laws is None else dict.fromkeys(laws))
    for name in names or [""]:
        require_choice("each law", name, choices)

    fits = [
        fit_model(record, name, looks=looks if "looks" in MODELS[name].options else None)
        for name in names
    ]
    blocks = record.blocks(BLOCKS)
    fold_of = np.repeat(
        np.arange(BLOCKS, dtype=np.int8) % FOLDS, [b.stop - b.start for b in blocks]
    )
    parts = (record.take(fold_of != i) for i in range(FOLDS))
    trained = [[fit.estimator(part).model for fit in fits] for part in parts]
    summaries = [record.take(block).summary(512) for block in blocks]
    scores = [
        [log_likelihood(law, summary) for law in trained[i % FOLDS]]
        for i, summary in enumerate(summaries)
    ]
    sound = np.array([fit.status in SOUND for fit in fits])
    table = pd.DataFrame(
        {
            "parameters": [fit.coordinates.theta.size for fit in fits],
            **_ranking(np.array(scores), sound),
            "ks": [ks_distance(record, fit.model) for fit in fits],
            **_false_alarms(record, fold_of, trained),
            "status": [fit.status for fit in fits],
        },
        pd.Index(names, name="model"),
    )
    simplest_first = table["parameters"].where(table["tied"], np.inf)
    # Laws that meet at the Rayleigh limit differ only by rounding, which must not order them.
    return table.iloc[np.lexsort(np.array([table["behind"].round(2), simplest_first, ~sound]))]


def _ranking(scores: Array, sound: Mask) -> dict[str, Samples]:
    """From each law's score on each block, shape (blocks, laws)."""
    # A law may find one sample impossible. It then gets the block's worst score, not -inf for all.
    worst = np.nan_to_num(np.where(scores > -np.inf, scores, np.inf).min(axis=1), posinf=0.0)
    scores = np.maximum(scores, worst[:, None])
    totals = scores.sum(axis=0)
    gaps = scores - scores[:, np.lexsort((totals, sound))[-1:]]
    # A robust scatter: one block that a law gets badly wrong must not excuse it.
    scatter = np.median(abs(gaps - np.median(gaps, axis=0)), axis=0)
    error = np.sqrt(BLOCKS) * scatter / special.ndtri(0.75)
    tied = abs(gaps.sum(axis=0)) <= np.maximum(error, LUCK)
    return {"loglik": totals, "behind": totals.max() - totals, "tied": tied}


def _false_alarms(record: Record, fold_of: Samples, trained: list[list[Law]]) -> dict[str, Array]:
    """The rates and the errors of each law's levels, wherever the record can count them."""
    z = record.values**2 if record.signed else record.values
    ordered = np.sort(z)
    clipped = max(record.n * record.health.clipped, np.count_nonzero(z == ordered[-1]))
    rates = RATES[record.n * RATES >= max(COUNTABLE, clipped)]
    if record.signed:
        trained = [list(map(Magnitude, laws)) for laws in trained]
    levels = np.square([[law.isf(rates) for law in laws] for laws in trained])
    below = sum(np.sort(z[fold_of == i]).searchsorted(levels[i], "right") for i in range(FOLDS))
    errors = 10 * np.log10(levels / ordered[-1 - np.round(record.n * rates).astype(int)])
    columns = {"pfa": (record.n - below) / record.n, "error_db": errors.mean(axis=0)}
    return {
        f"{name} {rate:.0e}": values[:, i]
        for name, values in columns.items()
        for i, rate in enumerate(rates)
    }
