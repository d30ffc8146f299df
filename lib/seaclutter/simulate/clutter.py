"""Compound sea clutter (Yang and Li 2023, Eq. 1): fast speckle under a slow texture."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ..law import Rng
from ..speckle import Speckled

Complex = NDArray[np.complex128]


def compound_clutter(law: Speckled, n: int, rng: Rng = None) -> Complex:
    """Eq. 1: `n` independent samples of I + jQ, the root of a texture times speckle of one look."""
    rng = np.random.default_rng(rng)
    texture = law.texture_isf(ndtr(-rng.standard_normal(n)))
    return np.asarray(np.sqrt(texture) * white_speckle((n,), rng))


def white_speckle(shape: tuple[int, ...], rng: np.random.Generator) -> Complex:
    """Draw independent circular Gaussian samples of mean power 1."""
    return rng.normal(0, np.sqrt(0.5), (*shape, 2)).view(np.complex128)[..., 0]
