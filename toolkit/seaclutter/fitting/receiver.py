"""DC offset and I/Q imbalance, found from the phase, which is uniform in any clutter.

The model is c = d + s + k·conj(s), with offset d, imbalance k and circular clutter s.
"""

from math import isqrt, prod

import numpy as np

from ..numerics import Array, Complex, Mask, Samples
from ..points import TILE, chunks
from .correlation import correlation_time
from .samples import thinned

_SHORTEST_SPAN = 256  # samples of each record at a time; NumPy is slow on shorter rows
_LEAST_SLOPE = 0.2  # as a share of that which steps to the weighted mean
DEAD = 0.9  # an imbalance beyond this leaves one channel, not two
NEGLIGIBLE = 0.03  # a mean phasor this short moves 1/a by about 0.002
# Independent uniform phases give a mean phasor this significant once in e⁸ records. The bar rises
# for few samples, which are uncertain of their own scatter.
EVIDENCE, FEW = 8.0, 22.0


def find_faults(parts: Samples, centre: Array, step: Array) -> tuple[Complex, Complex]:
    """The offset and the imbalance of I and Q (2, ..., n); 0 where a record shows none.

    `centre` (2, ...) holds their medians.
    """
    few = thinned(parts, 16 * isqrt(parts.shape[-1]))
    start = centre[0] + 1j * centre[1]
    powers = np.sort(corrected_intensity(thinned(few, 256), start))
    weakest, weak = (np.maximum(powers[..., powers.shape[-1] // k], step**2) for k in (25, 4))
    # In units of the weaker samples, single precision is ample and much faster.
    unit = np.asarray(np.sqrt(np.where(weak == 0, 1e-6 * powers[..., -1], weak)))
    c = _complex(few, unit)
    # Phasors fade within a step or two of the origin, or the lattice itself would bias them.
    blur = (3 * (step / unit) ** 2 + 1e-30).astype(np.float32)[..., None]
    u = _phasors(c, blur)
    offset = np.zeros(start.shape, complex)
    imbalance = np.zeros_like(offset)
    if (shifted := _is_biased(u)).any():
        c, blurs = c[shifted], blur[shifted]
        d = _balance(c, np.asarray(start / unit, np.complex64)[shifted], np.maximum(blurs, 0.1))
        offset[shifted] = d * unit[shifted]
        u[shifted] = _phasors(c - d[:, None], blurs)
    # Very spiky clutter crowds so close to its centre that this must be found from every sample.
    if (spiky := shifted & (weakest < weak / 25)).any():
        origin = np.array([offset.real, offset.imag])[:, spiky, None]
        c = _complex(thinned(parts, 1 << 17)[:, spiky] - origin, unit[spiky])
        d = np.zeros(len(c), np.complex64)
        for width in np.geomspace(0.3, 300 / c.shape[1] ** 1.5, 4, dtype=np.float32):
            d = _balance(c, d, np.maximum(blur[spiky] / 4, width), sharp=True)
        offset[spiky] += d * unit[spiky]
    if (skewed := _is_biased(np.square(u, out=u))).any():
        length = abs(u[skewed])  # with full phasors, the mean's expectation is exactly k
        imbalance[skewed] = u[skewed].sum(axis=-1) / np.vecdot(length, 2 - length)
    return offset, imbalance


def _balance(c: Samples, d: Samples, blur: Samples, sharp: bool = False) -> Samples:
    """Two of Newton's steps from `d` to where the phasors of c (rows, n) balance.

    That is a spatial median. If `sharp`, the nearest samples count for more, as near a mode.
    """
    for _ in range(2):
        about = c - d[:, None]
        inverse = 1 / (_power(about) + blur)
        weights = inverse if sharp else np.sqrt(inverse)
        slope = np.vecdot(weights, blur * inverse if sharp else (1 + blur * inverse) / 2)
        # Far from every sample the slope vanishes, and a full step would run away.
        slope = np.maximum(slope, _LEAST_SLOPE * weights.sum(axis=-1))
        d = d + (about * weights).sum(axis=-1) / slope
    return d


def _complex(parts: Samples, unit: Array) -> Samples:
    i, q = np.multiply(parts, 1 / unit[..., None], dtype=np.float32)
    return np.asarray(i + 1j * q)


def _power(c: Samples) -> Samples:
    return np.asarray(c.real**2 + c.imag**2)


def _phasors(c: Samples, blur: Samples) -> Samples:
    return np.asarray(c * (1 / np.sqrt(_power(c) + blur)))


def _is_biased(u: Samples) -> Mask:
    """Whether phasors (..., n) have a mean, beyond what their independent samples explain.

    Only their swing across the mean tells how many those are. Along it, the texture moves them too.
    """
    n = u.shape[-1]
    mean = np.asarray(u.mean(axis=-1))
    biased = np.array(abs(mean) > max(NEGLIGIBLE, np.sqrt(0.7 * EVIDENCE / n)))
    if biased.any():
        length = abs(mean[biased])
        across = (u[biased] * (mean[biased].conj() / length)[:, None]).imag
        scatter = 2 * np.vecdot(across, across) / n + 1e-30
        # Clipped, or one quick swing past the origin would hide a slow drift.
        few = np.sort(thinned(across, 32))
        low, high = (few[:, [few.shape[1] * k // 8]] for k in (1, 7))
        independent = n / correlation_time(across.clip(low, high))
        biased[biased] = independent**2 * length**2 > EVIDENCE * scatter * (independent + FEW)
    return biased


def corrected_intensity(
    parts: Samples, offset: Complex | complex = 0j, imbalance: Complex | complex = 0j
) -> Array:
    """|s|² from I and Q (2, ..., n), at the mean power that c has about its offset."""
    z = np.empty(parts.shape[1:])
    d, k = (np.asarray(fault, complex)[..., None] for fault in (offset, imbalance))
    rows = prod(parts.shape[1:-1])
    for span in chunks(parts.shape[-1], max(TILE // rows, _SHORTEST_SPAN)):
        i = parts[0, ..., span] - d.real
        q = parts[1, ..., span] - d.imag
        if k.any():
            gain = np.sqrt(1 + abs(k) ** 2) / (1 - abs(k) ** 2)
            i, q = gain * (i - k.real * i - k.imag * q), gain * (q + k.real * q - k.imag * i)
        np.add(np.square(i, out=i), np.square(q, out=q), out=z[..., span])
    return z


def distance_to_rail(rail: Array, direction: complex, offset: Complex, imbalance: Complex) -> Array:
    """The least corrected amplitude at which the samples meet `rail`, going in `direction`.

    That is ±1 for a rail of I and ±1j for one of Q. It is negative if their centre lies beyond.
    """
    distance = rail * (direction.real + direction.imag) - (offset / direction).real
    gain = np.sqrt(1 + abs(imbalance) ** 2) / abs(1 + imbalance * direction**2)
    return distance * gain
