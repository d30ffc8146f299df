"""`fit_pareto`: from a user's samples to a `Fit`."""

from functools import partial

from ..checks import require_choice
from ..law import Rng
from ..pareto.law import Pareto
from .declared import Faults
from .estimation import Fitter
from .fit import Fit
from .inspection import Input, inspect
from .looks import require_looks
from .pareto_methods import CLOSED_FORMS, METHODS, by_method, maximum_likelihood, truncated
from .samples import KINDS


def fit_pareto(
    x: Input,
    *,
    kind: str | None = None,
    looks: float | None = None,
    faults: Faults = None,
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
    looks
        How many intensities were averaged into each sample. By default it is one, unless the
        samples clearly show more. Only "mle" and "truncated" take more than one.
    faults
        What is known of the receiver, in the samples' own units: "none", or a dict with any of
        "step", "rails" (low, high) and "offset". It overrides the inspection.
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
    >>> import seaclutter as sc
    >>> fit = sc.fit_pareto(sc.Pareto(a=2.5, b=0.3).rvs(50_000, rng=0))
    >>> print(f"{fit.status}: a = {fit.model.a:.1f}, b = {fit.model.b:.1f}")
    ok: a = 2.5, b = 0.3
    """
    require_choice("kind", kind or "iq", KINDS)
    require_choice("method", method, METHODS)
    require_choice("solver", solver, ("exact", "pso", "hpso"))
    if method in CLOSED_FORMS and solver != "exact":
        raise ValueError(f"method {method!r} has a closed form, so it takes no solver")
    if not 0.5 <= keep < 1:
        raise ValueError(f"keep must be at least 0.5 and below 1, not {keep}")
    records = inspect(x, kind, faults, axis)
    if method == "mle" and solver == "exact":
        return Fitter(maximum_likelihood, method, True, looks).fit(records)
    require_looks(looks, records.kind)
    label = method if solver == "exact" else f"{method} ({solver})"
    if method == "truncated":
        estimator = partial(truncated, solver=solver, keep=keep, looks=looks, rng=rng)
    elif looks in (None, 1):
        estimator = partial(by_method, method=method, solver=solver, looks=looks, rng=rng)
    else:
        raise ValueError(f'method {label!r} is for one look; with looks={looks}, use "mle"')
    robust = method in ("truncated", "bipercentile")
    return Fitter(estimator, label, bulk_only=robust).fit(records)
