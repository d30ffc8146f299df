"""What the rival laws share: their argument, their parameter checks and compound sampling."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..fitting.law import Array, Law, Rng, Size, draw_shape


def amplitudes(x: ArrayLike) -> Array:
    """`x` as floats, held between zero and a size whose square is finite."""
    return np.clip(np.asarray(x, dtype=float), 0.0, 1e150)  # type: ignore[no-any-return]


def log_twice(x: Array) -> Array:
    """ln 2x, which turns a log density of intensity into one of amplitude."""
    with np.errstate(divide="ignore"):
        return np.log(2 * x)


def set_positive(law: Law, **fields: ArrayLike) -> None:
    """Store a frozen law's fields as floats, refusing any that is not positive and finite."""
    for name, given in fields.items():
        value = np.array(given, dtype=float)
        if not np.all((value > 0) & np.isfinite(value)):
            raise ValueError(f"{name} must be positive and finite, not {value}")
        vars(law)[name] = value if value.ndim else float(value)


class ShapedTexture(Law):
    """Gaussian speckle under a texture of mean `power` and relative variance `tail`.

    `tail` is one over the shape, so the Rayleigh limit is its ordinary value 0.
    """

    tail: Any
    power: Any

    def __init__(self, shape: ArrayLike, power: ArrayLike = 1.0) -> None:
        if not np.all(np.greater(shape, 0)):
            raise ValueError(
                f"shape must be positive, or inf for the Rayleigh limit, not {shape!r}"
            )
        vars(self)["tail"] = np.divide(1.0, shape)
        set_positive(self, power=power)

    @property
    def shape(self) -> Any:
        """The texture's squared mean over its variance. The smaller it is, the spikier the sea."""
        with np.errstate(divide="ignore"):
            return np.divide(1.0, self.tail)

    @property
    def mean_power(self) -> Any:
        """The mean intensity."""
        return self.power

    @property
    def parameters(self) -> dict[str, Any]:
        """The shape, its inverse and the mean power."""
        return {"shape": self.shape, "tail": self.tail, "power": self.power}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, power={self.power})"

    def rvs(self, size: Size = None, rng: Rng = None) -> Array:
        """Independent amplitudes."""
        rng, size = np.random.default_rng(rng), draw_shape(size, self.tail, self.power)
        texture = self._unit_texture(1 / np.maximum(self.tail, 1e-12), size, rng)
        return np.sqrt(self.power * texture * rng.standard_exponential(size))  # type: ignore[no-any-return]

    @abstractmethod
    def _unit_texture(self, shape: Array, size: Size, rng: np.random.Generator) -> Array:
        """Draws of the texture at mean 1."""

    def _relative(self, x: Array) -> Array:
        """Intensity over the mean power, kept finite."""
        with np.errstate(over="ignore"):
            return np.minimum(x**2 / self.power, 1e250)  # type: ignore[no-any-return]
