"""The alpha-stable law, which the sonar paper calls SαS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..law import Array, Law, Rng, Size, draw_shape
from .standard import GAP, drift, log_density, log_survival, upper_quantile

LEAST_ALPHA = 0.1


@dataclass(frozen=True)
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

    name: ClassVar[str] = "stable"

    alpha: Any
    beta: Any = 0.0
    scale: Any = 1.0
    loc: Any = 0.0

    def __post_init__(self) -> None:
        for name, value in self.parameters.items():
            if np.asarray(value).dtype.kind not in "iuf":
                raise ValueError(f"{name} must be a real number or an array of them, not {value!r}")
            numbers = np.array(value, dtype=float)
            object.__setattr__(self, name, numbers if numbers.ndim else float(numbers))
        np.broadcast(*self.parameters.values())  # raises unless the shapes agree
        rules = {
            "alpha": ((self.alpha >= LEAST_ALPHA) & (self.alpha <= 2), f"from {LEAST_ALPHA} to 2"),
            "beta": (abs(self.beta) <= 1, "from -1 to 1"),
            "scale": ((self.scale > 0) & (self.scale < np.inf), "positive and finite"),
            "loc": (np.isfinite(self.loc), "finite"),
        }
        for name, (holds, wanted) in rules.items():
            if not np.all(holds):
                raise ValueError(f"{name} must be {wanted}, not {getattr(self, name)}")

    @classmethod
    def from_s0(cls, alpha: Any, beta: Any, scale: Any = 1.0, loc: Any = 0.0) -> "Stable":
        """The law with these parameters in Nolan's S0 form, where `loc` stays near the mode.

        Examples
        --------
        >>> import seaclutter as sc
        >>> f"{sc.Stable.from_s0(1.1, 0.5).pdf(0):.4f}, {sc.Stable(1.1, 0.5).pdf(0):.4f}"
        '0.2901, 0.0423'
        """
        law = cls(alpha, beta, scale, loc)
        return cls(alpha, beta, scale, law.loc - law._to_s0)

    @property
    def loc_s0(self) -> Any:
        """The location in the S0 form, which unlike `loc` is continuous at alpha = 1."""
        return self.loc + self._to_s0

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        return np.asarray(self._by_shape(log_density, self._standardised(x)) - np.log(self.scale))[
            ()
        ]

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        return self._by_shape(log_survival, self._standardised(x))[()]

    def _level(self, log_q: Array) -> Array:
        levels = self._by_shape(upper_quantile, np.asarray(log_q))
        with np.errstate(over="ignore"):
            return np.asarray(self.loc + self._shift + self.scale * levels)[()]

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent random draws, by the method of Chambers, Mallows and Stuck (1976)."""
        random = np.random.default_rng(rng)
        size = draw_shape(size, *self.parameters.values())
        angle = np.pi * (random.random(size) - 0.5)
        wait = random.standard_exponential(size)
        alpha, beta = self.alpha, self.beta
        skew = _drift(alpha, beta)
        near_one = np.abs(alpha - 1) < GAP
        turned = alpha * angle + np.arctan(skew)
        cosine = np.cos(angle)
        draws = np.sin(turned) * (np.hypot(1, skew) / cosine) ** (1 / alpha)
        draws *= (np.abs(np.cos(angle - turned)) / wait) ** (1 / alpha - 1)
        if near_one.any():  # the formula above cancels there, and this is its limit
            lever = 1 + 2 / np.pi * beta * angle
            limit = lever * np.tan(angle) - 2 / np.pi * beta * np.log(wait * cosine / lever)
            draws = np.where(near_one, limit + skew, draws)
        return np.asarray(self.loc + self._shift + self.scale * draws)[()]

    def _mean_and_variance(self) -> tuple[Array, Array]:
        alpha, _, scale, loc = np.broadcast_arrays(*self.parameters.values())
        variance = np.where(alpha < 2, np.inf, 2 * scale**2)
        return np.where(alpha > 1, loc, np.nan)[()], variance[()]

    @property
    def _shift(self) -> Any:
        """In S1, scaling a law with alpha = 1 also moves it."""
        return (self.alpha == 1) * 2 / np.pi * self.beta * self.scale * np.log(self.scale)

    @property
    def _to_s0(self) -> Any:
        return self._shift + self.scale * _drift(self.alpha, self.beta)

    def _standardised(self, x: ArrayLike) -> Array:
        if np.iscomplexobj(x):
            raise ValueError("a stable law is a law of real values, not complex ones")
        with np.errstate(over="ignore"):
            return np.asarray((np.asarray(x, dtype=float) - (self.loc + self._shift)) / self.scale)

    def _by_shape(self, function: Callable[[Array, float, float], Array], z: Array) -> Array:
        """`function` of the standard law at z, called once for each distinct alpha and beta."""
        shapes = np.asarray(self.alpha + 1j * self.beta)
        z = np.broadcast_to(z, np.broadcast_shapes(z.shape, shapes.shape))
        result = np.full(z.shape, np.nan)
        for shape in np.unique(shapes[~np.isnan(shapes)]).tolist():
            chosen = np.broadcast_to(shapes == shape, z.shape)
            result[chosen] = function(z[chosen], shape.real, shape.imag)
        return result


_drift = np.vectorize(drift, otypes=[float])
