"""Compound laws with no closed form but a sum: a few levels of texture, and clutter in noise."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from ..fitting.compound import DEPTH, Compound, reach, trapezoid_nodes
from ..law import set_positive, within
from ..numerics import Array
from ..pareto.law import Pareto
from .k import K

Clutter = TypeVar("Clutter", Pareto, K)


@dataclass(frozen=True, repr=False)
class RayleighMixture(Compound):
    """Amplitude with sf(x) = Σ weights · exp(-x²/powers).

    It joins the two papers: it is the envelope of a zero-mean Gaussian mixture, and compound
    clutter whose texture takes only a few values.

    Parameters
    ----------
    weights, powers : array_like, shape (..., k)
        The components' shares, which sum to 1, and mean intensities. Fits list the weakest first.
    looks
        The number of intensities averaged into each sample.

    Examples
    --------
    >>> import seaclutter as sc
    >>> print(f"{sc.RayleighMixture([0.9, 0.1], [1.0, 10.0]).isf(1e-4):.3f}")
    8.311
    """

    name = "rayleigh-mixture"
    weights: Array
    powers: Array
    looks: Array | float = 1.0

    def __post_init__(self) -> None:
        set_positive(self, weights=self.weights, powers=self.powers)
        if np.ndim(self.weights) == 0 or np.shape(self.weights) != np.shape(self.powers):
            raise ValueError("weights and powers must be lists of the same length")
        if not np.allclose(self.weights.sum(axis=-1), 1):
            raise ValueError(f"weights must sum to 1, not {self.weights.sum(axis=-1)}")
        self._set_looks(self.looks)

    def __repr__(self) -> str:
        return f"RayleighMixture({self._arguments('weights', 'powers')})"

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power exceeded with probability `q`."""
        is_stronger = self.powers[..., None, :] > self.powers[..., None]
        stronger = np.vecdot(is_stronger, self.weights[..., None, :])
        level: Array = np.where(stronger <= np.expand_dims(q, -1), self.powers, np.inf).min(-1)
        return level

    @property
    def _typical(self) -> Array:
        return np.sqrt(self.mean_power)

    def _texture_moment(self, order: Array) -> Array:
        moment: Array = np.vecdot(self.weights, self.powers ** order[..., None])
        return moment

    def _texture_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        return np.log(self.weights), self.powers

    def _broadcast(self) -> tuple[Array, ...]:
        return self.weights[..., 0], np.asarray(self.looks)


def noise_power(noise: ArrayLike) -> Array:
    """`noise` as floats, refusing what is not an intensity."""
    return within(noise, "noise must be a finite power, zero or more", 0)


@dataclass(frozen=True, init=False, repr=False)
class Noisy(Compound, Generic[Clutter]):
    """Clutter plus thermal noise, which adds a constant to the local mean power."""

    family: ClassVar[type[Clutter]]
    tail: Array
    power: Array
    noise: Array
    looks: Array | float = 1.0

    def __init__(self, clutter: Clutter, noise: ArrayLike) -> None:
        vars(self).update(vars(clutter))
        self._store("noise", noise_power(noise))

    @property
    def clutter(self) -> Clutter:
        """The law without the noise."""
        return self.family.unchecked(tail=self.tail, power=self.power, looks=self.looks)

    @property
    def parameters(self) -> dict[str, Array]:
        """The clutter's parameters, and the noise power."""
        return self.clutter.parameters | {"noise": self.noise}

    @property
    def printed(self) -> dict[str, Array]:
        """Those that the clutter's law shows, and the noise power."""
        return {name: getattr(self, name) for name in [*self.clutter.printed, "noise"]}

    def texture_isf(self, q: ArrayLike) -> Array:
        """The local mean power, noise included, that is exceeded with probability `q`."""
        return self.clutter.texture_isf(q) + self.noise

    def _texture_rvs(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self.clutter._texture_rvs(size, rng) + self.noise

    @np.errstate(all="ignore")
    def _texture_moment(self, order: Array) -> Array:
        """The clutter's own, plus what the noise adds, which a heavy tail hardly affects."""
        least = np.maximum(self.noise, 1e-9 * self.power) / 20
        log_weights, own = self._clutter_rule(least, 1e3 * self.power)
        exponent = order[..., None]
        # With noise, a negative order has a moment even where the clutter has none.
        apart = np.where(exponent < 0, 0, own**exponent)
        added = (own + np.expand_dims(self.noise, -1)) ** exponent - apart
        # A node overflows only where the clutter's own moment is infinite.
        mean_added: Array = np.nansum(softmax(log_weights, axis=-1) * added, axis=-1)
        return np.where(order < 0, 0, self.clutter._texture_moment(order)) + mean_added

    @abstractmethod
    def _clutter_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        """`_texture_rule` without the noise."""

    def _texture_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        least = np.maximum(least, self.noise / (20 * self.looks))
        log_weights, powers = self._clutter_rule(least, most)
        return log_weights, powers + np.expand_dims(self.noise, -1)


class NoisyPareto(Noisy[Pareto]):
    """The amplitude of Pareto clutter plus thermal noise.

    Parameters
    ----------
    a, b
        The clutter's own shape and inverse scale, as in `Pareto`; `clutter` is that law.
    noise
        The noise's mean intensity. `mean_power` includes it.
    looks
        The number of intensities averaged into each sample.

    Examples
    --------
    >>> import seaclutter as sc
    >>> print(f"{sc.NoisyPareto(a=2.5, b=0.3, noise=2.0).isf(1e-4):.3f}")
    11.678
    """

    name = "pareto-noise"
    family = Pareto

    def __init__(
        self, a: ArrayLike, b: ArrayLike, noise: ArrayLike, looks: ArrayLike = 1.0
    ) -> None:
        super().__init__(Pareto(a, b, looks), noise)

    @property
    def a(self) -> Array:
        """The clutter's shape."""
        return self.clutter.a

    @property
    def b(self) -> Array:
        """The clutter's inverse scale."""
        return self.clutter.b

    def __repr__(self) -> str:
        return f"NoisyPareto({self._arguments('a', 'b', 'noise')})"

    def _clutter_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        """In s = ln(power / texture), whose density is proportional to exp(-a(e^s - 1 - s))."""
        tail = np.maximum(self.tail, 1e-14)
        # A large sample is explained by a large texture, and a small one by a small texture.
        further = np.log1p(most * tail / self.power)
        low = -np.minimum(reach(DEPTH, tail) + further, np.minimum(reach(750, tail), 600))
        high = np.log1p(reach(DEPTH, tail) + 2 * (self.looks - 1) * tail)
        s = trapezoid_nodes(low, high, 1 / tail + self.looks)
        return (s - np.expm1(s)) / tail[..., None], np.exp(-s) * np.expand_dims(self.power, -1)


class NoisyK(Noisy[K]):
    """The amplitude of K clutter plus thermal noise.

    Parameters
    ----------
    shape, power
        The clutter's own ν and mean intensity, as in `K`; `clutter` is that law.
    noise
        The noise's mean intensity. `mean_power` includes it.
    looks
        The number of intensities averaged into each sample.

    Examples
    --------
    >>> import seaclutter as sc
    >>> print(f"{sc.NoisyK(shape=0.5, power=1.0, noise=1.0).isf(1e-4):.3f}")
    6.905
    """

    name = "k-noise"
    family = K

    def __init__(
        self, shape: ArrayLike, power: ArrayLike, noise: ArrayLike, looks: ArrayLike = 1.0
    ) -> None:
        super().__init__(K(shape, power, looks), noise)

    @property
    def shape(self) -> Array:
        """The clutter's ν."""
        return self.clutter.shape

    def __repr__(self) -> str:
        return f"NoisyK({self._arguments('shape', 'power', 'noise')})"

    def _clutter_rule(self, least: Array, most: Array) -> tuple[Array, Array]:
        return self.clutter._texture_rule(least, most)
