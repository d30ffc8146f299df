"""The probability of detecting a target, against signal-to-clutter ratio."""

import numpy as np
from numpy.typing import ArrayLike

from ..fitting.law import Array, Law, Rng
from ..fitting.samples import require_choice
from ..simulate.clutter import white_speckle
from .calibration import METHODS, checked_rank, level_law, require_design, solve_multiplier


def detection_curve(
    law: Law,
    scr_db: ArrayLike,
    pfa: float = 1e-4,
    *,
    target: str = "rayleigh",
    method: str = "fixed",
    reference: int = 32,
    rank: int | None = None,
    power: float | None = None,
    trials: int = 100_000,
    rng: Rng = 0,
) -> Array:
    """The probability of detecting a target in one pulse, against signal-to-clutter ratio.

    It is simulated, with a standard error of at most 0.5/√trials. Every ratio gets the same draws,
    so the curve is smooth.

    Parameters
    ----------
    law, pfa, reference, rank
        As in `cfar`.
    scr_db : array_like
        The target's mean power over the clutter's, in decibels. The result has this shape.
    target
        "rayleigh" for a fluctuating target (Swerling 1 and 2), or "steady" (Swerling 0).
    method
        "fixed" for the ideal threshold `law.isf(pfa)`; "ca" or "os" for a CFAR detector.
    power
        The clutter power that the ratio refers to; by default the law's mean.
    trials, rng
        The number of draws, and their seed or generator.

    Examples
    --------
    >>> from seaclutter.rivals.classic import Rayleigh
    >>> detection_curve(Rayleigh(), [10, 20], pfa=1e-4).round(2)
    array([0.43, 0.91])
    """
    require_design(law, pfa)
    require_choice("target", target, ("rayleigh", "steady"))
    require_choice("method", method, ("fixed", *METHODS))
    power = law.mean_power if power is None else power  # type: ignore[attr-defined]
    if not 0 < power < np.inf:
        raise ValueError(
            f"the clutter's power is {power}; pass a finite one to refer to, as power="
        )
    scr = np.asarray(scr_db, dtype=float)
    if not np.isfinite(scr).all() or trials < 1:
        raise ValueError("scr_db must be finite, and trials positive")

    rng = np.random.default_rng(rng)
    if method == "fixed":
        bar = law.isf(pfa) ** 2
    else:
        level = level_law(law, reference, checked_rank(method, reference, rank), {})
        bar = solve_multiplier(law, pfa, level) * rng.choice(level.values, trials, p=level.weights)
    clutter, echo = law.rvs(trials, rng), white_speckle((trials,), rng)
    if target == "steady":
        echo /= abs(echo)
    # |clutter + gain·echo|² is a quadratic in the gain; the echo's phase is all that is random.
    square, cross, margin = abs(echo) ** 2, 2 * clutter * echo.real, bar - clutter**2
    gains = np.sqrt(power) * 10 ** (scr.ravel() / 20)
    hits = [np.count_nonzero(gain * (gain * square + cross) > margin) for gain in gains]
    return np.reshape(hits, scr.shape) / trials
