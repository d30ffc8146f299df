"""The probability of detecting a target, against signal-to-clutter ratio."""

import numpy as np
from numpy.typing import ArrayLike

from ..checks import require_choice, require_count
from ..fitting.fit import Fit
from ..fitting.samples import require_share
from ..law import Law, Rng, within
from ..numerics import Array
from ..speckle import white_speckle
from .calibration import METHODS, require_design
from .cells import intensities
from .cfar import cfar
from .doppler import detect
from .level_curve import LevelCurve

_INSTEAD = "pass the recorded samples"


def detection_curve(
    clutter: Law | Fit[Law] | ArrayLike,
    scr_db: ArrayLike,
    pfa: float = 1e-4,
    *,
    target: str = "rayleigh",
    method: str = "fixed",
    reference: int = 32,
    rank: int | None = None,
    pulses: int = 64,
    power: float | None = None,
    trials: int = 100_000,
    rng: Rng = 0,
) -> Array:
    """The probability of detecting a target, against signal-to-clutter ratio.

    Simulated targets are added to the clutter, one to each cell, dwell or draw. Every ratio gets
    the same targets, so the curve is smooth.

    Parameters
    ----------
    clutter
        Recorded I/Q or single-look amplitudes, laid out as the detector takes them, on which it is
        also calibrated. Or a law of amplitude, with independent cells, whose `looks` apply to the
        target too. Or a fit, which is refused unless it is sound.
    pfa, reference, rank, pulses
        As in `cfar` and `detect`.
    scr_db : array_like
        The target's mean power over the clutter's, in decibels. The result has this shape.
    target
        "rayleigh" for a fluctuating target, drawn anew in each look or dwell, or "steady".
    method
        "fixed" for one level; "ca" or "os" for `cfar`; "doppler" for `detect`, on recorded I/Q,
        with targets at any Doppler.
    power
        The clutter power that the ratio refers to; by default its mean.
    trials, rng
        The number of draws from a law, and their seed or generator.

    Examples
    --------
    >>> import seaclutter as sc
    >>> sc.detection_curve(sc.Rayleigh(), [10, 20], pfa=1e-4).round(2)
    array([0.43, 0.91])
    """
    require_share("pfa", pfa)
    require_choice("target", target, ("rayleigh", "steady"))
    require_choice("method", method, ("fixed", *METHODS, "doppler"))
    require_count("trials", trials)
    scr = within(scr_db, "scr_db must be finite")
    if isinstance(clutter, Fit):
        if clutter.reason:
            raise ValueError(f"this fit cannot set a curve: {clutter.reason}; {_INSTEAD}")
        clutter = clutter.model

    rng = np.random.default_rng(rng)
    if isinstance(clutter, Law):
        require_design(clutter, pfa)
        x: ArrayLike = clutter.rvs(trials + 4 * reference, rng)
    else:
        x = clutter
    z = intensities(x, None, -1)
    if power is None:
        power = float(getattr(clutter, "mean_power", np.nanmean(z)))
    if not 0 < power < np.inf:
        raise ValueError(f"the clutter's power is {power}; {_INSTEAD}, or a finite one as power=")
    gains = np.sqrt(power) * 10 ** (scr.ravel() / 20)
    # Over its looks the echo is a vector: one part along the clutter's, and the rest across it.
    looks = getattr(clutter, "looks", 1.0)
    along = white_speckle(z.shape, rng) / np.sqrt(looks)
    square = abs(along) ** 2 + rng.gamma(looks - 1, 1 / looks, z.shape)
    if target == "steady":
        along, square = along / np.sqrt(square), 1

    if method == "doppler":  # an echo keeps its amplitude and Doppler through a dwell
        dwell = np.arange(len(z)) // pulses
        echo = (
            (z >= 0) * along[dwell] * np.exp(2j * np.pi * rng.random(z.shape)[dwell].cumsum(axis=0))
        )
        searches = (detect(x + gain * echo, x, pfa, pulses=pulses) for gain in gains)
        hits = (found.hits[np.isfinite(found.contrast)] for found in searches)
    else:
        if method != "fixed":
            bars = (
                cfar(x, clutter, pfa, method=method, reference=reference, rank=rank).threshold ** 2
            )
        elif isinstance(clutter, Law):
            bars = clutter.isf(pfa) ** 2
        else:
            bars = LevelCurve.of(z[z >= 0]).level(pfa)
        # |clutter + gain·echo|² is a quadratic in the gain.
        cross, margin = 2 * np.sqrt(z) * along.real, bars - z
        hits = ((gain * (gain * square + cross) > margin)[margin < np.inf] for gain in gains)
    return np.reshape([each.mean() for each in hits], scr.shape)
