"""Mending raw ADC counts: bytes that wrapped round, unsigned I/Q, and IPIX's preprocessing."""

import numpy as np

from ..numerics import Samples
from .table import ReadError


def has_wrapped(samples: Samples) -> bool:
    """Tell whether unsigned bytes were read as signed in any column.

    Counts about 128 then crowd both ends of -128 to 127 and leave the middle empty. A signal that
    merely overloads does not: off the rails, it spends at most two thirds of its time in the outer
    half of the range, as a sine does.
    """
    some = samples[:: max(1, len(samples) // 4096)]
    for part in some.real, some.imag:
        suspects = part[:, (part.min(axis=0) <= -120) & (part.max(axis=0) >= 120)]
        for column in suspects.T.astype(float):
            inside = column[(column > -128) & (column < 127)]
            is_bytes = np.isin(column, range(-128, 128)).all()
            if len(inside) >= 32 and is_bytes and np.mean(abs(inside) >= 64) > 0.8:
                return True
    return False


def unwrap(samples: Samples) -> Samples:
    """Return the unsigned counts that signed bytes stand for."""
    if samples.dtype.kind == "c":
        return unwrap(samples.real) + 1j * unwrap(samples.imag)
    if not ((samples >= -128) & (samples <= 255) & (samples % 1 == 0)).all():
        raise ReadError("cannot be repaired: its samples are not bytes")
    return samples.astype(np.int16).astype(np.uint8)


def centre(samples: Samples) -> Samples:
    """Return unsigned I/Q about its midpoint, which is 127.5 for bytes and 2047.5 for 12 bits."""
    # A converter may fill only part of a wide type, so the counts' mean tells how many bits it has.
    middle = 2 ** round(np.log2(max(np.nanmean(samples.real), 128))) - 0.5
    return samples - complex(middle, middle)


def correct_iq(samples: Samples) -> Samples:
    """Remove each column's offsets and I/Q imbalance as IPIX does, but keep its power.

    I and Q are standardised to u and v, and s = mean(uv). With P = var(I) + var(Q),
    z = sqrt(P / 2) [(u - sv) / sqrt(1 - s²) + jv]. A column in which I or Q never changes, or
    one follows the other, has no balance to restore, and only loses its offset.
    """
    if samples.dtype.kind != "c":
        raise ReadError("the I/Q correction needs complex samples")
    z = samples.astype(complex)
    for column in z.T:
        present = column[np.isfinite(column)]
        if not len(present):
            continue
        column -= present.mean()
        i, q = column.real, column.imag
        (ii, iq), (_, qq) = np.cov(present.real, present.imag, bias=True)
        if ii * qq - iq**2 > 1e-12 * ii * qq:
            i -= iq / qq * q
            i *= np.sqrt((ii + qq) / 2 / (ii - iq**2 / qq))
            q *= np.sqrt((ii + qq) / 2 / qq)
    return z
