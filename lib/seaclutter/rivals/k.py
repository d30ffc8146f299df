"""The K law: Gaussian speckle under a gamma texture."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np
from numpy.polynomial import Polynomial
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike
from scipy import special

from ..fitting.law import Array, Size
from .base import ShapedTexture, amplitudes, log_twice

# Above this shape Bessel functions overflow, and Debye's series is good to 1e-13.
_DEBYE_SHAPE, _DEBYE_TERMS = 30, 8


@dataclass(frozen=True, init=False, repr=False)
class K(ShapedTexture):
    """Amplitude with sf(x) = 2 w^(ν/2) K_ν(2√w) / Γ(ν), where w = νx²/power.

    Parameters
    ----------
    shape
        ν. Spiky seas have ν below 1, and inf is the Rayleigh limit. `tail` is 1/ν.
    power
        The mean intensity.

    Examples
    --------
    >>> print(f"{K(shape=0.5, power=1.0).isf(1e-4):.3f}")
    6.513
    """

    name: ClassVar[str] = "k"
    tail: Any
    power: Any

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        y = self._relative(amplitudes(x))
        return np.where(y == 0, 0.0, np.minimum(_log_texture_mean(y, self.tail, 0), 0.0))[()]

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        x = amplitudes(x)
        of_intensity = _log_texture_mean(self._relative(x), self.tail, 1) - np.log(self.power)
        return log_twice(x) + of_intensity  # type: ignore[no-any-return]

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power exceeded with probability `q`."""
        shape = 1 / np.maximum(self.tail, 1e-12)
        return self.power * np.where(self.tail == 0, 1.0, special.gammainccinv(shape, q) / shape)  # type: ignore[no-any-return]

    def _unit_texture(self, shape: Array, size: Size, rng: np.random.Generator) -> Array:
        return rng.gamma(shape, 1 / shape, size)


def _log_texture_mean(y: Array, tail: Array, m: int) -> Array:
    """ln E[exp(-y/τ) / τ^m] for a gamma τ of mean 1: the survival (m = 0) or the density (1)."""
    mild = tail < 1 / _DEBYE_SHAPE
    if np.all(mild):
        return _by_debye(y, tail, m)
    spiky = _by_bessel(y, 1 / np.maximum(tail, 1 / _DEBYE_SHAPE), m)
    return np.where(mild, _by_debye(y, tail * mild, m), spiky) if np.any(mild) else spiky


def _by_bessel(y: Array, shape: Array, m: int) -> Array:
    order = shape - m
    # Below the floor K would overflow, and the result has reached its value at y = 0.
    t = np.maximum(2 * np.sqrt(shape * y), 10 ** (-250 / np.maximum(order, 1)))
    near = np.minimum(t, 1e9)  # kve gives up beyond this, where it falls as 1/√t
    log_bessel = np.log(special.kve(order, near) * np.sqrt(near / t)) - t
    constant = np.log(2 * shape**m) - special.gammaln(shape)
    return constant + order * np.log(t / 2) + log_bessel  # type: ignore[no-any-return]


def _by_debye(y: Array, tail: Array, m: int) -> Array:
    """The uniform expansion of K_ν (DLMF 10.41.4) over its own value at y = 0, in powers of 1/ν."""
    # The density is the survival function of the next shape down, rescaled.
    shrink = 1 - m * tail
    y, tail = y / shrink, tail / shrink + 1e-100
    root = np.sqrt(1 + 4 * tail * y)
    half_excess = 2 * tail * y / (1 + root)  # (root - 1) / 2, without the cancellation
    coefficients = polyval(-tail, _debye_polynomials())
    series = polyval(1 / root, coefficients, tensor=False) / coefficients.sum(axis=0)
    exponent = (np.log1p(half_excess) - 2 * half_excess) / tail
    return exponent + np.log(series / (np.sqrt(root) * shrink))  # type: ignore[no-any-return]


@cache
def _debye_polynomials() -> Array:
    """Row k holds the coefficients of U_k(p), by the recurrence DLMF 10.41.9."""
    table, u, p = (
        np.zeros((_DEBYE_TERMS, 3 * _DEBYE_TERMS - 2)),
        Polynomial([1]),
        Polynomial([0, 1]),
    )
    for row in table:
        row[: len(u.coef)] = u.coef
        u = p**2 * (1 - p**2) * u.deriv() / 2 + ((1 - 5 * p**2) * u).integ() / 8
    return table
