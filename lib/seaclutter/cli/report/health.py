"""What recording did to a channel, and how its samples depend on time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...fitting.law import Array
from ...fitting.record import Record
from ...fitting.samples import CHUNK, Samples, chunks, thinned

WEAK = 0.1  # a correlation below this is taken as gone


@dataclass(frozen=True, eq=False)
class Course:
    """How the strength of the samples runs in time.

    Attributes
    ----------
    correlation : ndarray, shape (lags,)
        The rank correlation of magnitudes at each lag from 0, which a few spikes cannot sway.
    swing
        The range in decibels of the r.m.s. of the weaker nine tenths, over 16 blocks of time.
    """

    correlation: Array
    swing: float

    @classmethod
    def of(cls, record: Record) -> Self:
        """Measure a record; the correlation comes from its first million samples."""

        def intensities(values: Array) -> Array:
            return (values - centre) ** 2 if record.signed else values

        centre = np.median(thinned(record.values))
        z = intensities(record.values[:CHUNK])
        ordered = np.sort(z)
        ranks = ordered.searchsorted(z) + ordered.searchsorted(z, "right") - float(len(z))
        spectrum = np.fft.rfft(ranks, 2 << len(z).bit_length())
        covariance = np.fft.irfft(abs(spectrum) ** 2)[: len(z) // 4 + 1]
        parts = record.blocks(min(16, max(record.n // 64, 1)))
        blocks = (np.sort(intensities(thinned(record.values[part]))) for part in parts)
        powers = [block[: max(9 * len(block) // 10, 1)].mean() for block in blocks]
        swing = 10 * np.log10(max(powers) / min(powers)) if min(powers) > 0 else np.inf
        return cls(covariance / (covariance[0] or 1.0), float(swing))

    @property
    def memory(self) -> int:
        """The last lag at which the correlation is still noticeable, and more than chance."""
        chance = 4.5 / np.sqrt(4 * len(self.correlation))
        return int(np.flatnonzero(self.correlation > max(WEAK, chance)).max(initial=0))


def health_rows(x: Samples, record: Record, course: Course) -> dict[str, str]:
    """Each check of a channel's samples `x`, with its finding in words."""
    health = record.health
    zeros = sum(int(np.count_nonzero(x[part] == 0)) for part in chunks(len(x)))
    spread = np.subtract(*np.quantile(thinned(x).real.astype(float), [0.75, 0.25]))
    rows = {
        "Zeros": f"{zeros:,} ({zeros / len(x):.2%})" if zeros else "none",
        "Padding": f"{health.padding:,} zeros, left out" if health.padding else "none",
        "Clipping": "none",
        "ADC step": "none seen",
        "Offset": "does not apply",
        "I/Q imbalance": "does not apply",
        "Correlation": "none seen",
        "Level": f"varies by {course.swing:.1f} dB along the record",
    }
    if health.clipped:
        treatment = "taken as censored" if record.censored else "too few to matter"
        rows["Clipping"] = f"{100 * health.clipped:.2g} % of samples on a rail, {treatment}"
    if health.step:
        steps = f"the middle half of the samples spans {spread / health.step:,.0f} steps"
        rows["ADC step"] = f"{health.step:.4g}; {steps}"
    if record.signed:
        mean = record.values.mean()
        share = abs(mean) / thinned(record.values, CHUNK if record.n > CHUNK else record.n).std()
        rows["Offset"] = f"mean {mean:z.3g}, {share:.2f} standard deviations; part of the model"
    elif health.kind == "iq":
        offset = f"{health.offset.real:z.4g} in I and {health.offset.imag:z.4g} in Q, removed"
        rows["Offset"] = offset if health.offset else "none seen"
        rows["I/Q imbalance"] = _imbalance(health.imbalance) if health.imbalance else "none seen"
    elif health.offset:
        rows["Offset"] = "samples were rounded down, so half a step was added"
    if course.memory:
        reach = "at least " * (course.memory == len(course.correlation) - 1)
        rows["Correlation"] = (
            f"{course.correlation[1]:z.2f} between neighbours; "
            f"last above {WEAK} at a lag of {reach}{course.memory:,}"
        )
    return rows


def _imbalance(k: complex) -> str:
    """The gain and phase errors that turn a circular s into s + k·conj(s).

    >>> _imbalance(0.1 + 0j)
    'I is +1.74 dB against Q, +0.0° from quadrature; removed'
    """
    gain = 20 * np.log10(abs(1 + k) / abs(1 - k))
    phase = np.degrees(np.arcsin(2 * k.imag / abs(1 - k * k)))
    return f"I is {gain:+z.2f} dB against Q, {phase:+z.1f}° from quadrature; removed"
