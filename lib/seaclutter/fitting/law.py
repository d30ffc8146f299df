"""What every probability law here can do, under scipy's names."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Rng = int | np.random.SeedSequence | np.random.Generator | None
Size = int | tuple[int, ...] | None


class Law(ABC):
    """A frozen dataclass whose fields broadcast against the argument of each method.

    Clutter laws are laws of amplitude; the others are laws of the signed value.
    """

    name: ClassVar[str]

    @abstractmethod
    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""

    @abstractmethod
    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""

    @abstractmethod
    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent random draws."""

    def pdf(self, x: ArrayLike) -> Array:
        """Probability density."""
        return np.exp(self.logpdf(x))

    def sf(self, x: ArrayLike) -> Array:
        """Probability of exceeding `x`."""
        return np.exp(self.logsf(x))

    def cdf(self, x: ArrayLike) -> Array:
        """Probability of not exceeding `x`."""
        return 0.0 - np.expm1(self.logsf(x))

    def isf(self, q: ArrayLike) -> Array:
        """The level exceeded with probability `q`."""
        log_q = log_probability(q)
        # Searching the bits of a float needs no bracket, and so no idea of the units.
        with np.errstate(all="ignore"):
            # NaN for the missing columns of a batch, whose level must not pass for 0.
            sign = np.where(self.logsf(0.0) >= log_q, 1.0, -1.0) + 0 * self.sf(1.0)
            bits = np.zeros(sign.shape, np.int64)
            width = 3 if sign.size < 40 else 1  # few values cost calls; many cost arithmetic
            digits = np.arange(1, 2**width).reshape(-1, *[1] * sign.ndim)
            for place in range(63 - width, -1, -width):
                trials = (bits + (digits << place)).view(np.float64)
                bits += (sign * (self.logsf(sign * trials) - log_q) > 0).sum(axis=0) << place
        return np.where(log_q == -np.inf, np.inf, sign * bits.view(np.float64))[()]

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters by name."""
        return {name: getattr(self, name) for name in self.__match_args__}  # type: ignore[attr-defined]

    @classmethod
    def unchecked(cls, **fields: Any) -> Self:
        """Set the fields as given, for estimates that may be invalid or missing."""
        law = object.__new__(cls)
        vars(law).update(fields)
        return law

    @classmethod
    def stack(cls, laws: Sequence[Self | None]) -> Self:
        """One law with a leading axis over `laws`; None becomes NaN."""
        first = next(law for law in laws if law is not None)
        fields = {}
        for name in first.__match_args__:  # type: ignore[attr-defined]
            missing = np.full(np.shape(getattr(first, name)), np.nan)
            fields[name] = np.array([getattr(law, name, missing) for law in laws])
        return cls.unchecked(**fields)


def draw_shape(size: Size, *fields: Any) -> int | tuple[int, ...]:
    """`size`, or one draw for each set of parameters."""
    return np.broadcast(*fields).shape if size is None else size


def log_probability(q: ArrayLike) -> Array:
    """ln q, refusing what is not a probability."""
    q = np.asarray(q, dtype=float)
    if not np.all((q >= 0) & (q <= 1)):
        raise ValueError(f"a probability must lie between 0 and 1, not {q}")
    with np.errstate(divide="ignore"):
        return np.log(q)  # type: ignore[no-any-return]
