"""Laws that are weighted sums of Rayleigh laws: a finite mixture, and Pareto clutter in noise."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ..fitting.law import Array, Law, Rng, Size, draw_shape
from ..fitting.samples import chunks
from ..pareto.law import Pareto
from .base import amplitudes, log_twice, set_positive


@dataclass(frozen=True)
class RayleighMixture(Law):
    """Amplitude with sf(x) = Σ weights · exp(-x²/powers).

    It joins the two papers: it is the envelope of a zero-mean Gaussian mixture, and compound
    clutter whose texture takes only a few values.

    Parameters
    ----------
    weights, powers : array_like, shape (..., k)
        The components' shares, which sum to 1, and mean intensities. Fits list the weakest first.

    Examples
    --------
    >>> print(f"{RayleighMixture([0.9, 0.1], [1.0, 10.0]).isf(1e-4):.3f}")
    8.311
    """

    name: ClassVar[str] = "rayleigh-mixture"
    weights: Any
    powers: Any

    def __post_init__(self) -> None:
        set_positive(self, weights=self.weights, powers=self.powers)
        if np.ndim(self.weights) == 0 or np.shape(self.weights) != np.shape(self.powers):
            raise ValueError("weights and powers must be lists of the same length")
        if not np.allclose(self.weights.sum(axis=-1), 1):
            raise ValueError(f"weights must sum to 1, not {self.weights.sum(axis=-1)}")

    @property
    def mean_power(self) -> Any:
        """The mean intensity."""
        return (self.weights * self.powers).sum(axis=-1)

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        return _logsf(amplitudes(x), np.log(self.weights), 1 / self.powers)

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        return _logpdf(amplitudes(x), np.log(self.weights), 1 / self.powers)

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        rng, size = np.random.default_rng(rng), draw_shape(size, self.mean_power)
        return np.sqrt(self.texture_isf(rng.random(size)) * rng.standard_exponential(size))

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power exceeded with probability `q`."""
        order = np.argsort(-self.powers)
        weights, powers = (np.take_along_axis(v, order, -1) for v in (self.weights, self.powers))
        stronger = weights.cumsum(axis=-1) - weights
        return np.where(stronger <= np.expand_dims(q, -1), powers, np.inf).min(axis=-1)  # type: ignore[no-any-return]


@dataclass(frozen=True, init=False, repr=False)
class NoisyPareto(Law):
    """The amplitude of Pareto clutter plus thermal noise.

    Parameters
    ----------
    a, b
        The clutter's own shape and inverse scale, as in `Pareto`; `clutter` is that law.
    noise
        The noise's mean intensity.

    Examples
    --------
    >>> print(f"{NoisyPareto(a=2.5, b=0.3, noise=2.0).isf(1e-4):.3f}")
    11.678
    """

    name: ClassVar[str] = "pareto-noise"
    tail: Any
    power: Any
    noise: Any

    def __init__(self, a: ArrayLike, b: ArrayLike, noise: ArrayLike) -> None:
        if not np.all(np.greater_equal(noise, 0) & np.isfinite(noise)):
            raise ValueError(f"noise must be a finite power, zero or more, not {noise!r}")
        vars(self).update(vars(Pareto(a, b)), noise=np.array(noise, dtype=float)[()])

    @property
    def clutter(self) -> Pareto:
        """The law without the noise."""
        return Pareto.unchecked(tail=self.tail, power=self.power)

    @property
    def mean_power(self) -> Any:
        """The mean intensity; infinite unless a > 1."""
        return self.clutter.mean_power + self.noise

    @property
    def parameters(self) -> dict[str, Any]:
        """The clutter's parameters, and the noise power."""
        return self.clutter.parameters | {"noise": self.noise}

    def __repr__(self) -> str:
        return f"NoisyPareto(a={self.clutter.a}, b={self.clutter.b}, noise={self.noise})"

    def logsf(self, x: ArrayLike) -> Array:
        """Log of the probability of exceeding `x`."""
        x = amplitudes(x)
        return _logsf(x, *self._components(x))

    def logpdf(self, x: ArrayLike) -> Array:
        """Log of the probability density."""
        x = amplitudes(x)
        return _logpdf(x, *self._components(x))

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        rng, size = np.random.default_rng(rng), draw_shape(size, self.tail, self.power, self.noise)
        a = 1 / np.maximum(self.tail, 1e-12)
        texture = self.power / rng.gamma(a, 1 / a, size)
        return np.sqrt((texture + self.noise) * rng.standard_exponential(size))  # type: ignore[no-any-return]

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power, noise included, that is exceeded with probability `q`."""
        return self.clutter.texture_isf(q) + self.noise  # type: ignore[no-any-return]

    def _components(self, x: Array) -> tuple[Array, Array]:
        """Log weights and inverse powers of a trapezoid rule in s = ln(power / texture).

        The density of s is proportional to exp(-a(e^s - 1 - s)), and the rule is good to 1e-9.
        """
        tail, power, noise = (np.expand_dims(v, -1) for v in (self.tail, self.power, self.noise))
        tail = np.maximum(tail, 1e-14)

        def reach(fall: float) -> Array:
            """The density has fallen by e^-fall at s = -reach and at s = ln(1 + reach)."""
            return fall * tail + np.sqrt(2 * fall * tail)  # type: ignore[no-any-return]

        # A large x is explained by a large texture, so the rule must go that much further.
        largest = np.fmax.reduce(x, axis=None, initial=0)
        further = 2 * np.log(np.hypot(1, largest * np.sqrt(tail / power)))
        low = -np.minimum(reach(24) + further, np.minimum(reach(750), 600))
        high = np.log1p(reach(24))
        spacing = 0.75 / np.sqrt(1 / tail + 4.5)
        count = int(np.fmax.reduce((high - low) / spacing, axis=None, initial=0)) + 2
        s = low + (high - low) * np.linspace(0, 1, count)
        log_weights = (s - np.expm1(s)) / tail
        log_weights -= np.log(np.exp(log_weights).sum(axis=-1, keepdims=True))
        ratio = np.exp(s)
        return log_weights, np.maximum(ratio / (power + noise * ratio), 1e-305)


def _logsf(x: Array, log_weights: Array, rates: Array) -> Array:
    return np.where(x == 0, 0.0, np.minimum(_log_sum(x, log_weights, rates), 0.0))[()]


def _logpdf(x: Array, log_weights: Array, rates: Array) -> Array:
    return log_twice(x) + _log_sum(x, log_weights + np.log(rates), rates)


def _log_sum(x: Array, log_weights: Array, rates: Array) -> Array:
    """ln Σ exp(log_weights - rates·x²) over the last axis, a few terms at a time to save memory."""
    z = x**2
    shape = np.broadcast(z, log_weights[..., 0], rates[..., 0]).shape
    # Components go first, so that each sum runs over whole rows.
    log_weights, rates = (
        np.moveaxis(np.expand_dims(v, tuple(range(len(shape) + 1 - v.ndim))), -1, 0)
        for v in (log_weights, rates)
    )
    top, total = np.full(shape, -1e300), np.zeros(shape)
    with np.errstate(over="ignore", divide="ignore"):
        for part in chunks(len(rates), max(8, (1 << 17) // max(top.size, 1))):
            terms = rates[part] * z
            np.subtract(log_weights[part], terms, out=terms)
            before, top = top, np.maximum(top, terms.max(axis=0))
            terms -= top
            np.maximum(terms, -700, out=terms)  # exp is slow where it underflows
            total = total * np.exp(before - top) + np.exp(terms, out=terms).sum(axis=0)
        return top + np.log(total)  # type: ignore[no-any-return]
