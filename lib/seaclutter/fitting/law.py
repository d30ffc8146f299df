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

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters by name."""
        return {name: getattr(self, name) for name in self.__match_args__}  # type: ignore[attr-defined]

    @property
    def printed(self) -> dict[str, Any]:
        """The parameters to show to people. Each key is an attribute of the law."""
        return self.parameters

    def _mean_and_variance(self) -> tuple[Array, Array]:
        """From `moment(r)`, the mean of x^r, which every law of amplitude has."""
        mean, square = self.moment(1), self.moment(2)  # type: ignore[attr-defined]
        with np.errstate(invalid="ignore"):
            return mean, np.where(np.isinf(square), np.inf, square - mean**2)[()]

    @property
    def _typical(self) -> Any:
        """A value of the usual size, from which the search for a level starts."""
        return 1.0

    def _level(self, log_q: Array) -> Array:
        """Where `logsf` is `log_q`, by Newton's method on ln(-ln sf) against ln |x|.

        On those axes a Weibull law is a straight line, and other tails are nearly so. A step that
        would leave the bracket, or that shrinks too slowly, gives way to halving the bracket.
        """
        with np.errstate(all="ignore"):
            at_zero = self.logsf(0.0)
            sign = np.where(at_zero >= log_q, 1.0, -1.0)
            log_x = np.log(self._typical) + np.zeros(sign.shape)
            low, high = np.log(np.finfo(float).smallest_subnormal), np.log(np.finfo(float).max)
            last = high - low
            endless = np.isinf(np.log(-log_q))  # q is 0 or 1
            done = (at_zero == log_q) | endless | np.isnan(at_zero)
            for attempt in range(1, 200):
                x = sign * np.exp(log_x)
                logsf = self.logsf(x)
                miss = sign * np.log(abs(log_q / logsf))
                step = miss * abs(logsf) * np.exp(logsf - self.logpdf(x) - log_x)
                low, high = np.where(miss > 0, log_x, low), np.where(miss > 0, high, log_x)
                sound = (low <= log_x + step) & (log_x + step <= high) & (abs(step) < 0.7 * last)
                # Far in a tail, and beside a spike, the slope has no digits left.
                sound &= ((logsf > -1e8) & (abs(step) > 1e-14)) | (abs(miss) < 1e-7)
                step = np.where(done, 0.0, np.where(sound, step, (low + high) / 2 - log_x))
                step = step.clip(-(2.0**attempt), 2.0**attempt)  # far values are costly
                log_x, last = log_x + step, np.where(sound, abs(step), high - low)
                done = (
                    done | (sound & (abs(miss) < 1e-7)) | (last <= 2 * np.spacing(1 + abs(log_x)))
                )
                if done.all():
                    break
            size = np.where(endless | (log_x > 708), np.inf, np.exp(log_x))
            # NaN for the missing columns of a batch, whose level must not pass for 0.
            return np.where(at_zero == log_q, 0.0, sign * size)[()] + 0 * logsf.clip(-1, 0)  # type: ignore[no-any-return]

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


def draw_shape(size: Size, *fields: Any) -> tuple[int, ...]:
    """The shape of the draws: `size`, or one draw for each set of parameters."""
    own = np.broadcast(*fields).shape
    if size is None:
        return own
    shape = tuple(np.atleast_1d(size).tolist())
    pairs = zip(own[::-1], shape[::-1], strict=False)
    if len(own) > len(shape) or any(have not in (1, want) for have, want in pairs):
        raise ValueError(
            f"size {size} does not match the shape of the parameters, {own}: "
            "give the shape of the whole result"
        )
    return shape


def set_positive(law: Law, **fields: ArrayLike) -> None:
    """Store a frozen law's fields as floats, refusing any that is not positive and finite."""
    for name, given in fields.items():
        value = np.array(given, dtype=float)
        if not np.all((value > 0) & np.isfinite(value)):
            raise ValueError(f"{name} must be positive and finite, not {value}")
        vars(law)[name] = value if value.ndim else float(value)


def amplitudes(x: ArrayLike) -> Array:
    """`x` as floats, held between zero and a size whose square is finite."""
    return np.clip(np.asarray(x, dtype=float), 0.0, 1e150)  # type: ignore[no-any-return]


def log_complement(log_p: Array) -> Array:
    """ln(1 - p) from ln p, with all its digits at both ends."""
    with np.errstate(divide="ignore"):
        result = np.asarray(np.log(0.0 - np.expm1(log_p)))
    if (rare := log_p < -5).any():
        result[rare] = np.log1p(-np.exp(log_p[rare]))
    return result[()]


def probability(q: ArrayLike) -> Array:
    q = np.asarray(q, dtype=float)
    if not np.all((q >= 0) & (q <= 1)):
        raise ValueError(f"a probability must lie between 0 and 1, not {q}")
    return q
