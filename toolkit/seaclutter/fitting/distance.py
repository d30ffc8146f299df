"""The K-S distance of a recording, in which the law is not blamed for ADC steps and rails."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..goodness import largest_gap
from ..histogram import HasCdf
from ..numerics import Array, Indices
from ..points import CHUNK, chunks
from .inspection import Input, one_record
from .record import Record
from .samples import cell_edges, restore_zeros, thinned

MOST_LEVELS = 1 << 16  # at which a long record is compared; the gap changes little between them


def ks_distance(record: Input, law: HasCdf, *, kind: str | None = None) -> float:
    """The Kolmogorov–Smirnov distance: the largest gap between the record's CDF and the law's.

    The law is not blamed for what recording did. On ADC steps the two are compared at the edges
    of the cells, and beyond a rail not at all. Amplitudes on a coarse I/Q lattice have no cells,
    so they and the law are blurred alike; a step of half the r.m.s. amplitude still leaves a gap
    of up to 0.02. Beyond a million samples the gap is taken at a selection, to bound the memory.

    No p-value goes with it: the usual one needs independent samples and a law not fitted to them.

    Parameters
    ----------
    record
        One record of samples, or `fit.record`.
    law
        One law of amplitude, or of the signed value.
    kind
        What real samples are. By default, amplitudes unless some are negative or the law's can be.

    Examples
    --------
    >>> import seaclutter as sc
    >>> law = sc.Pareto(2.5, 0.3)
    >>> sc.ks_distance(law.rvs(50_000, rng=0).round(), law) < 0.005
    True
    """
    if not isinstance(record, Record):
        x = np.asarray(record)
        signed = x.dtype.kind in "iuf" and (law.cdf(0.0) > 0 or (x < 0).any())
        record = one_record(record, kind or ("signed" if signed else None))
    law_cdf: Callable[[Array], Array] = law.cdf
    if record.coarse and record.from_iq:
        record, law_cdf = _blurred(record, law)
    levels, below, up_to = _empirical_cdf(record)
    step = 0.0 if record.from_iq else record.health.step
    kind = record.step_kind
    # All that is known of the samples on a rail is their number.
    below = below[levels.searchsorted(record.floor, "right") :]
    up_to = up_to[: levels.searchsorted(record.ceiling)]

    def cdf(index: Indices, edge: int) -> Array:
        return law_cdf(cell_edges(levels[index], kind, step)[edge])

    return largest_gap(below, up_to, cdf)


def _blurred(record: Record, law: HasCdf) -> tuple[Record, Callable[[Array], Array]]:
    """Spread each I/Q sample over a cell; give the law the noise of that and of the rounding."""
    step = record.health.step
    x = restore_zeros(np.sqrt(thinned(record.values, min(record.n, CHUNK))), step)
    along, across = np.random.default_rng(0).uniform(-step / 2, step / 2, (2, len(x)))
    ceiling = max(np.sqrt(record.ceiling) - step, step) ** 2
    # Gauss–Laguerre in the power of the noise, and the midpoint rule in its phase.
    powers, weights = np.polynomial.laguerre.laggauss(3)
    noise = step * np.sqrt(powers / 3) * np.exp(1j * np.pi * np.arange(0.5, 4)[:, None] / 4)

    def cdf(y: Array) -> Array:
        chord = np.sqrt(np.maximum(y[:, None, None] ** 2 - noise.imag**2, 0.0))
        far, near = law.cdf(np.maximum([noise.real + chord, noise.real - chord], 0.0))
        return np.asarray((far - near).mean(axis=1) @ weights)

    return replace(record, values=(x + along) ** 2 + across**2, ceiling=ceiling), cdf


def _empirical_cdf(record: Record) -> tuple[Array, Array, Array]:
    """Rising values, and the shares of the samples below and up to each; ties count in turn."""
    rails = record.floor, record.ceiling
    if record.n <= CHUNK:
        shares = np.arange(record.n + 1) / record.n
        return np.sort(record.values.clip(*rails)), shares[:-1], shares[1:]
    levels = np.unique(thinned(record.values, MOST_LEVELS).clip(*rails))
    below, up_to = np.zeros((2, len(levels)))
    for part in chunks(record.n):
        values = np.sort(record.values[part].clip(*rails))
        below += values.searchsorted(levels, "left")
        up_to += values.searchsorted(levels, "right")
    return levels, below / record.n, up_to / record.n
