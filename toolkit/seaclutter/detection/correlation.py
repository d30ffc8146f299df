"""The correlation between neighbouring cells, as settings of the clutter simulator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..law import Law
from ..numerics import Array
from .calibration import atoms

_PROBE = 1 << 18  # cells measured, once an eighth as many have shown a correlation
_TIMES = np.append(0, np.geomspace(0.3, 1e5, 100))
_WIDTHS = np.append(np.geomspace(0.001, 0.4, 200), np.inf)


def neighbour_correlation(
    z: Array, live: NDArray[np.bool_], law: Law, reach: int
) -> dict[str, Any] | None:
    """The `texture_time` and `doppler_width` at which `law` varies along rows as intensities z do.

    The measure is the variogram of ln z, half the mean squared change over a lag, which neither
    a row's power nor a few targets can sway. None means that the cells are as good as independent.
    """
    values, weights = atoms(law)
    total = float(np.cov(np.log(values), aweights=weights, ddof=0))
    looks = float(getattr(law, "looks", 1.0))
    speckle = special.polygamma(1, looks)
    logs = _logs(z, live, _PROBE // 8)
    known = logs[~np.isnan(logs)]
    if len(known) < 4 * reach:
        return None
    # Neighbours are correlated if they differ less than cells a window apart. Or the texture may
    # outlast the window, and then they differ by the speckle alone, where the law has more.
    near, sure = _variogram(logs, 1), 0.97 - 6 / np.sqrt(len(known))
    far = np.inf if near < 1.15 * speckle else _variogram(logs, reach)
    if not near < sure * min(far, total, known.var()):
        return None

    logs = _logs(z, live, _PROBE)
    lags = np.unique(np.geomspace(1, 2 * reach, 12).round().astype(int))
    share = np.exp(-2 * (np.pi * _WIDTHS[:, None] * lags) ** 2)
    if getattr(law, "noise", 0):  # noise stays white
        share *= np.mean(1 - law.noise / law.texture_isf(np.arange(0.005, 1, 0.01)))  # type: ignore[attr-defined]
    # The covariance of the logarithms of two gamma variables is a series in their correlation.
    n, grid = np.arange(1, 1000), 1 - np.linspace(1, 0, 100) ** 3
    series = grid[:, None] ** n @ (special.beta(n, looks) / n)
    fast = speckle * (1 - np.interp(share**2, grid, series / series[-1]))
    slow = max(total - speckle, 0) * -np.expm1(-lags / np.maximum(_TIMES[:, None], 1e-9))
    measured = np.array([_variogram(logs, lag) for lag in lags])
    misfit = np.nansum(np.log((slow[:, None] + fast) / (measured + 1e-12)) ** 2, axis=-1)
    time, width = np.unravel_index(misfit.argmin(), misfit.shape)
    return {
        "texture_time": float(_TIMES[time]),
        "doppler_width": float(_WIDTHS[width]) if _WIDTHS[width] < np.inf else None,
    }


def _logs(z: Array, live: NDArray[np.bool_], size: int) -> Array:
    """ln z in stretches that hold about `size` cells from all over z; NaN where not `live`."""
    length = min(z.shape[1], 2048)
    per_row = z.shape[1] // length
    count = len(z) * per_row
    row, place = np.divmod(np.arange(0, count, count * length // size + 1), per_row)
    stretches = row[:, None], place[:, None] * length + np.arange(length)
    z, live = z[stretches], live[stretches]
    least = z.min(where=z > 0, initial=1e300) / 16  # a zero is below half an ADC step
    return np.where(live, np.log(np.maximum(z, least)), np.nan)


def _variogram(logs: Array, lag: int) -> float:
    changes = logs[:, lag:] - logs[:, :-lag]
    changes = changes[~np.isnan(changes)]
    return float(changes @ changes / (2 * len(changes))) if len(changes) else np.nan
