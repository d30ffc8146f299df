"""The probability of detecting a target, against signal-to-clutter ratio."""

import numpy as np
from numpy.typing import ArrayLike

from ..checks import require_choice
from ..law import Law, Rng
from ..numerics import Array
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
    """The probability of detecting a target in one cell, against signal-to-clutter ratio.

    It is simulated, with a standard error of at most 0.5/√trials. Every ratio gets the same draws,
    so the curve is smooth.

    Parameters
    ----------
    law
        The clutter's law of amplitude, with independent cells. Its `looks` apply to the target too.
    pfa, reference, rank
        As in `cfar`.
    scr_db : array_like
        The target's mean power over the clutter's, in decibels. The result has this shape.
    target
        "rayleigh" for a fluctuating target (Swerling 2: anew in each look), or "steady".
    method
        "fixed" for the ideal threshold `law.isf(pfa)`; "ca" or "os" for a CFAR detector.
    power
        The clutter power that the ratio refers to; by default the law's mean.
    trials, rng
        The number of draws, and their seed or generator.

    Examples
    --------
    >>> import seaclutter as sc
    >>> sc.detection_curve(sc.Rayleigh(), [10, 20], pfa=1e-4).round(2)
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
    # Over its looks the echo is a vector: one part along the clutter's, and the rest across it.
    looks = getattr(law, "looks", 1.0)
    clutter, along = law.rvs(trials, rng), white_speckle((trials,), rng) / np.sqrt(looks)
    square = abs(along) ** 2 + rng.gamma(looks - 1, 1 / looks, trials)
    if target == "steady":
        along, square = along / np.sqrt(square), np.ones(trials)
    # |clutter + gain·echo|² is a quadratic in the gain.
    cross, margin = 2 * clutter * along.real, bar - clutter**2
    gains = np.sqrt(power) * 10 ** (scr.ravel() / 20)
    hits = [np.count_nonzero(gain * (gain * square + cross) > margin) for gain in gains]
    return np.reshape(hits, scr.shape) / trials
