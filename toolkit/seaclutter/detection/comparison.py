"""Rank laws by how well they predict blocks of time that they were not fitted to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from ..checks import SampleError, require_choice
from ..fitting.declared import Faults
from ..fitting.distance import ks_distance
from ..fitting.inspection import Input, inspect
from ..fitting.likelihood import log_likelihood
from ..fitting.record import Record
from ..law import Law
from ..numerics import Array, Samples
from ..rivals.models import CLUTTER, MODELS, SIGNED, any_kind, fit_model, free_parameters
from .recorded import Magnitude, recorded_level
from .tails import TESTABLE

BLOCKS, FOLDS = 16, 4
FEWEST = 160
RATES = tuple(10.0**-power for power in range(1, 10))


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
        Indexed by the law's name, best first. Among laws that tie, the simplest comes first.

        parameters
            How many are free.
        loglik, behind
            The held-out log-likelihood, and how far it is below the highest.
        tied
            Whether that gap is under 3, or under its standard error between blocks.
        ks
            The Kolmogorov-Smirnov distance from the held-out quarter, averaged over the four.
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
    record = inspect(x, any_kind(x, kind), faults)
    if not isinstance(record, Record):
        raise ValueError("compare takes one record; pass each column in turn, as x[:, 0]")
    if record.n < FEWEST:
        raise SampleError(f"too few samples to compare laws: need {FEWEST}, got {record.n}")
    choices = SIGNED if record.signed else CLUTTER
    names = list(choices if laws is None else dict.fromkeys(laws))
    for name in names or [""]:
        require_choice("each law", name, choices)

    blocks = record.blocks(BLOCKS)
    fold_of = np.repeat(
        np.arange(BLOCKS, dtype=np.int8) % FOLDS, [b.stop - b.start for b in blocks]
    )
    models: dict[str, list[Law]] = {name: [] for name in names}
    sizes = dict.fromkeys(names, 0)
    for fold in range(FOLDS):
        training = record.take(fold_of != fold)
        for name in names:
            fit = fit_model(
                training, name, looks=looks if "looks" in MODELS[name].options else None
            )
            models[name].append(fit.model)
            sizes[name] = max(sizes[name], int(free_parameters(fit, name)))

    summaries = [record.take(block).summary(512) for block in blocks]
    scores = np.array(
        [
            [log_likelihood(fits[i % FOLDS], groups).item() for i, groups in enumerate(summaries)]
            for fits in models.values()
        ]
    )
    table = _ranking(scores, list(sizes.values()))
    table.index = pd.Index(names, name="model")
    held_out = [record.take(fold_of == fold) for fold in range(FOLDS)]
    table["ks"] = [np.mean(list(map(ks_distance, held_out, fits))) for fits in models.values()]
    for column, values in _false_alarms(record, fold_of, list(models.values())).items():
        table[column] = values
    simplest_first = table["parameters"].where(table["tied"], np.inf)
    # Laws that meet at the Rayleigh limit differ only by rounding, which must not order them.
    return table.iloc[np.lexsort([table["behind"].round(2), simplest_first])]


def _ranking(scores: Array, sizes: list[int]) -> pd.DataFrame:
    """From each law's score on each block, shape (laws, blocks)."""
    # A law may find one sample impossible. It then gets the block's worst score, not -inf for all.
    worst = np.nan_to_num(np.where(scores > -np.inf, scores, np.inf).min(axis=0), posinf=0.0)
    scores = np.maximum(scores, worst)
    totals = scores.sum(axis=1)
    gaps, behind = scores[totals.argmax()] - scores, totals.max() - totals
    # A robust scatter: one block that a law gets badly wrong must not excuse it.
    scatter = np.median(abs(gaps - np.median(gaps, axis=1, keepdims=True)), axis=1)
    error = np.sqrt(BLOCKS) * scatter / special.ndtri(0.75)
    # A spare parameter gains up to 3 by luck alone, more than so few blocks' scatter may show.
    tied = behind <= np.maximum(error, 3.0)
    return pd.DataFrame({"parameters": sizes, "loglik": totals, "behind": behind, "tied": tied})


def _false_alarms(record: Record, fold_of: Samples, models: list[list[Law]]) -> dict[str, Array]:
    z = np.concatenate(list(record.recorded()))
    ordered = np.sort(z)
    pile = int(np.count_nonzero(z == ordered[-1]))
    rates = np.array([rate for rate in RATES if len(z) * rate >= max(TESTABLE, pile)])
    if not len(rates):
        return {}
    laws = [[Magnitude(law) if record.signed else law for law in fits] for fits in models]
    levels = np.array([[recorded_level(record, law, rates) for law in fits] for fits in laws])
    alarms = np.zeros((len(models), len(rates)))
    for fold in range(FOLDS):
        held_out = np.sort(z[fold_of == fold])
        alarms += len(held_out) - held_out.searchsorted(levels[:, fold], "right")
    errors = 10 * np.log10(levels / ordered[-1 - np.round(len(z) * rates).astype(int)]).mean(axis=1)
    return {
        f"{name} {rate:.0e}": values[:, i]
        for name, values in (("pfa", alarms / len(z)), ("error_db", errors))
        for i, rate in enumerate(rates)
    }
