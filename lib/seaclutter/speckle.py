"""The product model of clutter (Yang and Li 2023, Eq. 1): a slow texture times fast speckle."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import poch

from .law import Law, Rng, Size, draw_shape, within
from .numerics import Array, Complex

_LOG_UNDERFLOW = -700.0
_STEP = 1e-4  # relative, for the slope of the log density


def white_speckle(shape: tuple[int, ...], rng: np.random.Generator) -> Complex:
    """Draw independent circular Gaussian samples of mean power 1."""
    return rng.normal(0, np.sqrt(0.5), (*shape, 2)).view(np.complex128)[..., 0]


class Speckled(Law):
    """The amplitude x of an intensity x² = texture × Gamma(looks, 1/looks).

    The speckle's mean is 1, so the mean power does not depend on `looks`. The paper has one look.
    """

    looks: Array | float = 1.0

    @abstractmethod
    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power exceeded with probability `q`."""

    @abstractmethod
    def _texture_moment(self, order: Array) -> Array:
        """The mean of texture^order."""

    @abstractmethod
    def _texture_rvs(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Independent draws of the texture."""

    @property
    def multilook(self) -> bool:
        """Whether any entry of `looks` differs from 1. Missing entries do not count."""
        return bool(np.count_nonzero(np.abs(self.looks - 1) > 0))

    @property
    def mean_power(self) -> Array:
        """The mean intensity."""
        return self._texture_moment(np.ones(()))[()]

    @property
    def parameters(self) -> dict[str, Array]:
        """The parameters by name; `looks` is among them unless it is 1."""
        return {name: v for name, v in self.fields.items() if name != "looks" or self.multilook}

    def moment(self, r: ArrayLike) -> Array:
        """The mean of x^r, for r ≥ 0 and for those negative r at which it is finite."""
        order = np.asarray(np.divide(r, 2))
        of_speckle: Array = poch(self.looks, order) / self.looks**order
        return (self._texture_moment(order) * of_speckle)[()]

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        rng, size = np.random.default_rng(rng), draw_shape(size, *self._broadcast())
        texture = self._texture_rvs(size, rng)
        if self.multilook:
            return np.sqrt(texture * rng.gamma(self.looks, 1 / self.looks, size))
        return np.sqrt(texture * rng.standard_exponential(size))

    def _past_underflow(self, logsf: Array, x: Array) -> Array:
        """`logsf`, continued where sf underflows as the density over the rate at which it falls."""
        if not np.count_nonzero(far := logsf < _LOG_UNDERFLOW):
            return logsf
        logpdf = self.logpdf(x)
        rate = (self.logpdf((1 - _STEP) * x) - logpdf) / (_STEP * x)
        return np.where(far, np.fmin(logpdf - np.log(np.fmax(rate, 1 / x)), _LOG_UNDERFLOW), logsf)

    def _broadcast(self) -> tuple[Array, ...]:
        """Arrays that together have the shape of this batch of laws."""
        return tuple(self.fields.values())

    def _set_looks(self, looks: ArrayLike) -> None:
        self._store("looks", within(looks, "looks must be finite and at least 1", 1))

    def _arguments(self, *names: str) -> str:
        """The named attributes, and any looks, as the keyword arguments of a call."""
        values = {name: getattr(self, name) for name in names + ("looks",) * self.multilook}
        return ", ".join(f"{k}={v if np.ndim(v) else float(v)!r}" for k, v in values.items())
