"""The alpha-stable law, which the sonar paper calls SαS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..law import Law, Rng, Size, draw_shape, set_positive, within
from ..numerics import Array
from .standard import GAP, drift, log_density, log_survival, peak

LEAST_ALPHA = 0.1


@dataclass(frozen=True, init=False)
class Stable(Law):
    """The stable law in the S1 form, which is scipy's default.

    Its characteristic function is ``exp(i loc t - |scale t|^alpha (1 - i beta sign(t) Φ))``, where
    Φ is ``tan(π alpha / 2)``, or ``-(2/π) ln|t|`` when alpha is 1. The arguments end with `scale`,
    `loc`; those of ``scipy.stats.levy_stable`` end with `loc`, `scale`.

    Parameters
    ----------
    alpha : float or array
        From 0.1 to 2. Tails fall as ``|x|^-alpha``; 2 is the Gaussian of variance 2·scale².
    beta : float or array
        Skewness, from −1 to 1.
    scale, loc : float or array
        In the units of x. `loc` is the mean when alpha > 1.

    Examples
    --------
    >>> import seaclutter as sc
    >>> f"{sc.Stable(1.5, 0).sf(1000):.7e}"
    '6.3081496e-06'
    >>> sc.Stable([1, 2], 0).pdf(0).round(4)  # Cauchy's and Gauss's
    array([0.3183, 0.2821])
    """

    name = "stable"

    alpha: Array
    beta: Array
    scale: Array
    loc: Array

    def __init__(
        self, alpha: ArrayLike, beta: ArrayLike = 0.0, scale: ArrayLike = 1.0, loc: ArrayLike = 0.0
    ) -> None:
        self._store("alpha", within(alpha, f"alpha must be {LEAST_ALPHA} to 2", LEAST_ALPHA, 2))
        self._store("beta", within(beta, "beta must be -1 to 1", -1, 1))
        set_positive(self, scale=scale)
        self._store("loc", within(loc, "loc must be finite"))
        np.broadcast(*self.fields.values())  # raises unless the shapes agree

    @classmethod
    def from_s0(
        cls, alpha: ArrayLike, beta: ArrayLike, scale: ArrayLike = 1.0, loc: ArrayLike = 0.0
    ) -> Self:
        """The law with these parameters in Nolan's S0 form, where `loc` stays near the mode.

        Examples
        --------
        >>> import seaclutter as sc
        >>> f"{sc.Stable.from_s0(1.1, 0.5).pdf(0):.4f}, {sc.Stable(1.1, 0.5).pdf(0):.4f}"
        '0.2901, 0.0423'
        """
        return cls(alpha, beta, scale, np.subtract(loc, cls(alpha, beta, scale).loc_s0))

    @property
    def loc_s0(self) -> Array:
        """The location in the S0 form, which unlike `loc` is continuous at alpha = 1."""
        skew: Array = _drift(self.alpha, self.beta)
        return self._origin + self.scale * skew

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        return self._by_shape(log_density, x) - np.log(self.scale)

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        return self._by_shape(log_survival, x)

    @np.errstate(all="ignore")
    def _level(self, log_q: Array) -> Array:
        # The search resolves levels near 0, so it runs on the standard law with its peak there.
        centre = np.vectorize(peak, otypes=[float])(self.alpha, self.beta)
        standard = Stable.unchecked(alpha=self.alpha, beta=self.beta, scale=1.0, loc=-centre)
        levels = centre + Law._level(standard, log_q)
        # A law that lives on a half-line ends at its origin.
        beyond = (self.alpha < 1) & (self.beta * np.sign(levels) == -1)
        return self._origin + self.scale * np.where(beyond, 0.0, levels)

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent random draws, by the method of Chambers, Mallows and Stuck (1976)."""
        random = np.random.default_rng(rng)
        size = draw_shape(size, *self.fields.values())
        angle = np.pi * (random.random(size) - 0.5)
        wait = random.standard_exponential(size)
        alpha, beta = self.alpha, self.beta
        skew = _drift(alpha, beta)
        turned = alpha * angle + np.arctan(skew)
        cosine = np.cos(angle)
        draws = np.sin(turned) * (np.hypot(1, skew) / cosine) ** (1 / alpha)
        draws *= (np.abs(np.cos(angle - turned)) / wait) ** (1 / alpha - 1)
        near_one = np.abs(alpha - 1) < GAP
        if near_one.any():  # the formula above cancels there, and this is its limit
            lever = 1 + 2 / np.pi * beta * angle
            limit = lever * np.tan(angle) - 2 / np.pi * beta * np.log(wait * cosine / lever)
            draws = np.where(near_one, limit + skew, draws)
        return np.asarray(self._origin + self.scale * draws)[()]

    def _mean_and_variance(self) -> tuple[Array, Array]:
        alpha, _, scale, loc = np.broadcast_arrays(*self.fields.values())
        variance = np.where(alpha < 2, np.inf, 2 * scale**2)
        return np.where(alpha > 1, loc, np.nan)[()], variance[()]

    @property
    def _origin(self) -> Array:
        """Where the standard law's 0 goes. In S1, scaling a law with alpha = 1 also moves it."""
        shift = 2 / np.pi * self.beta * self.scale * np.log(self.scale)
        return self.loc + np.where(self.alpha == 1, shift, 0.0)

    def _by_shape(self, function: Callable[[Array, float, float], Array], x: ArrayLike) -> Array:
        """`function` of the standard law, called once for each distinct alpha and beta."""
        if np.iscomplexobj(x):
            raise ValueError("a stable law is a law of real values, not complex ones")
        with np.errstate(over="ignore"):
            z = (np.asarray(x, dtype=float) - self._origin) / self.scale
        shapes = np.asarray(self.alpha + 1j * self.beta)
        z = np.broadcast_to(z, np.broadcast_shapes(z.shape, shapes.shape))
        result = np.full(z.shape, np.nan)
        for shape in np.unique(shapes[~np.isnan(shapes)]).tolist():
            chosen = np.broadcast_to(shapes == shape, z.shape)
            result[chosen] = function(z[chosen], shape.real, shape.imag)
        return result[()]


_drift = np.vectorize(drift, otypes=[float])
