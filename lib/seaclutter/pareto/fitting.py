"""`fit_pareto`: from a user's samples to a `Fit`."""

from functools import partial

from numpy.typing import ArrayLike

from ..fitting.clutter import clutter_record
from ..fitting.fit import Fit, fit_columns
from ..fitting.law import Rng
from ..fitting.samples import clutter_kind, require_choice, time_last
from .batch import fit_together
from .law import Pareto
from .methods import CLOSED_FORMS, METHODS, estimate


def fit_pareto(
    x: ArrayLike,
    *,
    kind: str | None = None,
    method: str = "mle",
    solver: str = "exact",
    keep: float = 0.95,
    axis: int = 0,
    rng: Rng = 0,
) -> Fit[Pareto]:
    """Fit the generalized Pareto law to sea clutter.

    ADC steps, clipping, zero padding, a DC offset and I/Q imbalance are found and allowed for,
    and reported in `fit.health`.

    Parameters
    ----------
    x
        One record (n,) in time order, or (n, columns) for a separate fit to each column.
    kind
        What real samples are: "amplitude" (default), "intensity" or "db". Complex ones are I/Q.
    method
        "mle" (Eq. 15), "moments" (Eq. 8), "fractional-moments" (Eq. 9), "zlogz" (Eq. 12),
        "fractional-zlogz" (Eq. 11), "score" (f3 of Eq. 19) or "histogram" (Eq. 23); or, where
        the sample may hold targets, "truncated" or "bipercentile".
    solver
        "exact", "pso" or "hpso", for the methods without a closed form.
    keep
        The share of samples, lowest first, that the "truncated" method uses.
    axis
        The axis of time.
    rng
        A seed or generator for the swarms.

    Returns
    -------
    Fit
        Its `model` is a `Pareto` law of amplitude.

    Raises
    ------
    ValueError
        If the samples are NaN, infinite, negative, constant or fewer than 4. In a batch, such
        a column gets a status and NaN parameters instead.

    Examples
    --------
    >>> fit = fit_pareto(Pareto(a=2.5, b=0.3).rvs(50_000, rng=0))
    >>> print(f"{fit.status}: a = {fit.model.a:.1f}, b = {fit.model.b:.1f}")
    ok: a = 2.5, b = 0.3
    """
    require_choice("method", method, METHODS)
    require_choice("solver", solver, ("exact", "pso", "hpso"))
    if method in CLOSED_FORMS and solver != "exact":
        raise ValueError(f"method {method!r} has a closed form, so it takes no solver")
    if not 0.5 <= keep < 1:
        raise ValueError(f"keep must be at least 0.5 and below 1, not {keep}")
    x = time_last(x, axis)
    kind = clutter_kind(x, kind)
    if x.ndim == 2 and method == "mle" and solver == "exact":
        return fit_together(x, kind)
    estimator = partial(estimate, method=method, solver=solver, keep=keep, rng=rng)
    label = method if solver == "exact" else f"{method} ({solver})"
    return fit_columns(x, partial(clutter_record, kind=kind), estimator, label)
