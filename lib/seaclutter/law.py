"""What every probability law here can do, under scipy's names."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .newton import Which, find_roots
from .numerics import Array, Mask, log_complement

Rng = int | np.random.SeedSequence | np.random.Generator | None
Size = int | tuple[int, ...] | None

# The least positive float and the greatest finite one, which make a closed range of an open one.
POSITIVE, FINITE = 5e-324, float(np.finfo(float).max)
_SOLVED = 1e-7  # a relative miss in ln sf after which Newton's step leaves only rounding
_STEEPEST = -1e8  # a ln sf beyond which ln pdf - ln sf, and so the slope, has no digits left


class Law(ABC):
    """A frozen dataclass whose fields broadcast against the argument of each method.

    Clutter laws are laws of amplitude; the others are laws of the signed value.
    """

    name: ClassVar[str]
    __match_args__: ClassVar[tuple[str, ...]]  # the names of the fields, which `dataclass` sets

    @abstractmethod
    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""

    @abstractmethod
    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent random draws, by inverting the survival function."""
        shape = draw_shape(size, *self.fields.values())
        return self._level(-np.random.default_rng(rng).standard_exponential(shape))

    def pdf(self, x: ArrayLike) -> Array:
        """Probability density."""
        return np.exp(self.logpdf(x))

    def sf(self, x: ArrayLike) -> Array:
        """Probability of exceeding `x`."""
        return np.exp(self.logsf(x))

    def cdf(self, x: ArrayLike) -> Array:
        """Probability of not exceeding `x`."""
        return 0.0 - np.expm1(self.logsf(x))

    def logcdf(self, x: ArrayLike) -> Array:
        """Log of the probability of not exceeding `x`."""
        return log_complement(np.asarray(self.logsf(x)))

    def isf(self, q: ArrayLike) -> Array:
        """The level exceeded with probability `q`."""
        with np.errstate(divide="ignore"):
            return self._level(np.log(probability(q)))

    def ppf(self, q: ArrayLike) -> Array:
        """The level not exceeded with probability `q`."""
        with np.errstate(divide="ignore"):
            return self._level(np.log1p(-probability(q)))

    def support(self) -> tuple[Array, Array]:
        """The least and the greatest possible value."""
        return self.interval(1.0)

    def interval(self, confidence: ArrayLike) -> tuple[Array, Array]:
        """The range that holds this share of the values, with equal tails on either side."""
        tail = (1 - probability(confidence)) / 2
        return self.ppf(tail), self.isf(tail)

    def mean(self) -> Array:
        """The mean; for clutter, that of the amplitude."""
        return self._mean_and_variance()[0]

    def var(self) -> Array:
        """The variance; for clutter, that of the amplitude."""
        return self._mean_and_variance()[1]

    def std(self) -> Array:
        """The standard deviation."""
        return np.sqrt(self.var())

    def moment(self, r: ArrayLike) -> Array:
        """The mean of x^r, which every law of amplitude has."""
        raise NotImplementedError(f"{type(self).__name__} has no moment(r)")

    @property
    def fields(self) -> dict[str, Array]:
        """What the law holds, by name. A single number is an array with no axes."""
        return {name: getattr(self, name) for name in self.__match_args__}

    @property
    def parameters(self) -> dict[str, Array]:
        """The parameters by name."""
        return self.fields

    @property
    def printed(self) -> dict[str, Array]:
        """The parameters to show to people. Each key is an attribute of the law."""
        return self.parameters

    @classmethod
    def unchecked(cls, **fields: ArrayLike) -> Self:
        """Set the fields as given, for estimates that may be invalid or missing."""
        law = object.__new__(cls)
        vars(law).update(fields)
        return law

    @classmethod
    def stack(cls, laws: Sequence[Self | None]) -> Self:
        """One law with a leading axis over `laws`; None becomes NaN."""
        first = next(law for law in laws if law is not None)
        fields = {
            name: np.array([getattr(law, name, np.nan * value) for law in laws])
            for name, value in first.fields.items()
        }
        return cls.unchecked(**fields)

    def _store(self, name: str, value: Array) -> None:
        """Set a field, although the law is frozen."""
        vars(self)[name] = value.copy() if value.ndim else float(value)

    def _mean_and_variance(self) -> tuple[Array, Array]:
        mean, square = self.moment(1), self.moment(2)
        with np.errstate(invalid="ignore"):
            return mean, np.where(np.isinf(square), np.inf, square - mean**2)[()]

    @property
    def _typical(self) -> Array | float:
        """A value of the usual size, from which the search for a level starts."""
        return 1.0

    @np.errstate(all="ignore")
    def _level(self, log_q: Array) -> Array:
        """Where `logsf` is `log_q`, by Newton's method on ln(-ln sf) against ln |x|.

        On those axes a Weibull law is a straight line, and other tails are nearly so.
        """
        at_zero = np.maximum(self.logsf(0.0), -FINITE)
        sign = np.sign(at_zero - log_q)  # of the level; NaN for a missing law
        log_x = np.full(sign.shape, np.log(self._typical))
        endless = np.isinf(np.log(-log_q))  # q is 0 or 1
        known = endless | (abs(sign) != 1)

        def look(trial: Array, which: Which) -> tuple[Array, Array, Mask]:
            log_x[which] = trial  # the law's fields broadcast against all of them
            x = sign * np.exp(log_x)
            logsf = self.logsf(x)
            miss = sign * np.log(abs(log_q / logsf))
            step = miss * abs(logsf) * np.exp(logsf - self.logpdf(x) - log_x)
            solved = abs(miss) < _SOLVED
            step = np.where(solved | (logsf > _STEEPEST), step, np.nan)
            return miss[which], step[which], (solved | known)[which]

        # Far values are costly to evaluate, so the search moves out from the start by doubling.
        low, high = np.log([POSITIVE, FINITE])
        size = np.exp(find_roots(look, log_x.copy(), low, high, first_reach=2.0))
        return sign * np.where((endless | (size > FINITE / 2)) & (sign != 0), np.inf, size)


def draw_shape(size: Size, *fields: ArrayLike) -> tuple[int, ...]:
    """The shape of the draws: `size`, or one draw for each set of parameters."""
    own = np.broadcast(*fields).shape
    with suppress(ValueError):
        return own if size is None else np.broadcast_to(np.empty(own), size).shape
    raise ValueError(
        f"size {size} does not match the shape of the parameters, {own}: "
        "give the shape of the whole result"
    )


def within(given: ArrayLike, rule: str, low: float = -FINITE, high: float = FINITE) -> Array:
    """`given` as floats. Any that is not from `low` to `high` is refused, by stating the `rule`."""
    values = np.asarray(given)
    if values.dtype.kind in "SUc":
        raise ValueError(f"{rule}, not {values.dtype.name}")
    values = values.astype(float, copy=False)
    for extreme in values.min(initial=high), values.max(initial=low):
        if not low <= extreme <= high:
            raise ValueError(f"{rule}, not {extreme:g}")
    return values


def set_positive(law: Law, **fields: ArrayLike) -> None:
    """Store a frozen law's fields as floats, refusing any that is not positive and finite."""
    for name, given in fields.items():
        law._store(name, within(given, f"{name} must be positive and finite", POSITIVE))


def amplitudes(x: ArrayLike) -> Array:
    """`x` as floats, held between zero and a size whose square is finite."""
    return np.asarray(x, dtype=float).clip(0.0, 1e150)


def probability(q: ArrayLike) -> Array:
    """`q` as floats, refusing any outside 0 to 1."""
    return within(q, "a probability must lie between 0 and 1", 0, 1)
