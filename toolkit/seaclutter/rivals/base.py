"""What the K and inverse-Gaussian laws share: a texture given by its shape and its mean."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..fitting.compound import Compound
from ..law import POSITIVE, set_positive, within
from ..numerics import Array

_LEAST_TAIL = 1e-12  # is Rayleigh to the rules' accuracy, yet can be divided by


@dataclass(frozen=True, init=False, repr=False)
class ShapedTexture(Compound):
    """Speckle under a texture of mean `power` and relative variance `tail`.

    `tail` is one over the shape, so the Rayleigh limit is its ordinary value 0.
    """

    tail: Array
    power: Array
    looks: Array | float = 1.0

    def __init__(self, shape: ArrayLike, power: ArrayLike = 1.0, looks: ArrayLike = 1.0) -> None:
        rule = "shape must be positive (inf is the Rayleigh limit)"
        vars(self)["tail"] = 1 / within(shape, rule, POSITIVE, np.inf)
        set_positive(self, power=power)
        self._set_looks(looks)

    @property
    def shape(self) -> Array:
        """The texture's squared mean over its variance. The smaller it is, the spikier the sea."""
        with np.errstate(divide="ignore"):
            return np.divide(1.0, self.tail)

    @property
    def _finite_shape(self) -> Array:
        return 1 / np.maximum(self.tail, _LEAST_TAIL)

    @property
    def mean_power(self) -> Array:
        """The mean intensity."""
        return self.power

    @property
    def parameters(self) -> dict[str, Array]:
        """The shape, its inverse and the mean power."""
        return {"shape": self.shape} | super().parameters

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._arguments('shape', 'power')})"
