"""Choosing among a file's variables: the samples, and whatever gives their rate."""

from dataclasses import replace

import numpy as np

from ..numerics import Samples
from .loading import find, iq_fields
from .names import even_step, iq_pairs, is_axis, is_rate, is_time, rate_of, titled
from .table import Contents, Options, ReadError, Table, as_complex, listing, option

# The X-band programme keeps a header for each pulse, with the PRF in its 26th column.
_XBAND_HEADER = "amplitude_complex_info"
_XBAND_PRF = 25
# Beside longer variables, one with fewer values than this is a setting and not a recording.
_FEWEST = 64


def readable(contents: Contents, options: Options) -> dict[str, Table]:
    """Return the variables that hold numbers, with I/Q compounds as complex, and name the rest."""
    tables = {}
    skipped = []
    for name, table in contents.items():
        if isinstance(table, str):
            skipped.append(f"{name!r} ({table})")
        elif 0 in table.shape:
            skipped.append(f"{name!r} (empty)")
        elif table.dtype.kind in "iufc" or iq_fields(table):
            tables[name] = table
        else:
            skipped.append(f"{name!r} ({'text' if table.dtype.kind in 'SU' else table.dtype})")
    if skipped:
        options.notes.append(f"skipped {', '.join(skipped)}")
    return tables


def choose_variables(tables: dict[str, Table], options: Options) -> dict[str, Table]:
    """Return the variables asked for, or the only likely one. An I and its Q count as one."""
    names = list(tables)
    pairs = {}
    parts: list[str] = []
    for label, (i, q) in ({} if options.iq is False else iq_pairs(names)).items():
        if label not in tables and (pair := _paired(tables[names[i]], tables[names[q]])):
            pairs[label] = pair
            parts += names[i], names[q]
    tables = pairs | tables
    if options.variables:
        names = list(tables)
        keys = (names[find(name, names, "variable", options.notes)] for name in options.variables)
        chosen = {key: tables[key] for key in keys}
        pair = _paired(*chosen.values()) if options.iq and len(chosen) == 2 else None
        return {"iq": pair} if pair else chosen

    ranks = {name: _rank(name, tables[name]) for name in tables if name not in parts}
    if not ranks:
        raise ReadError("; ".join(["holds no numeric samples", *options.notes]))
    best, *others = ranked = sorted(ranks, key=ranks.__getitem__, reverse=True)
    # Beside a variable that was skipped, a setting or an axis must not stand in for it.
    if ranks[best] in map(ranks.get, others) or (options.notes and _is_setting(best, tables[best])):
        held = [
            f"{name!r} ({' x '.join(map(str, tables[name].shape))}"
            f"{' complex' if tables[name].dtype.kind in 'cV' else ''})"
            for name in ranked
        ]
        ask = f"holds {listing(held)}; choose with {option('variable')}"
        raise ReadError("; ".join([ask, *options.notes]))
    if others:
        options.notes.append(f"variable {best!r} was read, and not {', '.join(map(repr, others))}")
    return {best: tables[best]}


def stored_rate(tables: dict[str, Table], rows: int, options: Options) -> float | None:
    """Return the rate that a variable beside the samples states or implies."""
    for name, table in tables.items():
        rate = None
        field = titled(name.rpartition(".")[2], table.unit)
        if name == _XBAND_HEADER and table.shape[-1] > _XBAND_PRF:
            rate = _start(table, _XBAND_PRF + 1).flat[_XBAND_PRF]
        elif is_rate(field) and table.size == 1:
            rate = _start(table, 1).item()
        elif is_time(field) and table.size == rows and rows in table.shape:
            options.admit(rows * table.dtype.itemsize, f"the times in {name!r}")
            rate = rate_of(_start(table, rows).ravel(), field, options.notes)
        if rate and 0 < rate.real < np.inf:
            return float(rate.real)
    return None


def _rank(name: str, table: Table) -> tuple[bool, ...]:
    """Return the signs that a variable holds the samples, the weightiest first."""
    is_data = name != _XBAND_HEADER and not is_axis(titled(name, table.unit))
    return table.size > 1, is_data, table.size >= _FEWEST, table.dtype.kind in "cV"


def _start(table: Table, count: int) -> Samples:
    return np.squeeze(table.fetch((slice(0, count),) * len(table.shape)))


def _is_setting(name: str, table: Table) -> bool:
    values = _start(table, _FEWEST)
    return is_axis(name) or not values.ndim or (values.ndim == 1 and bool(even_step(values)))


def _paired(i: Table, q: Table) -> Table | None:
    """Describe two real variables of one shape as a compound of I and Q."""
    if i.shape != q.shape or {i.dtype.kind, q.dtype.kind} & {"c", "V"}:
        return None
    return replace(
        i,
        dtype=np.dtype([("I", i.dtype), ("Q", q.dtype)]),
        fetch=lambda box: as_complex(i.fetch(box), q.fetch(box)),
        chunk=i.chunk or 0,  # even if I and Q are mapped, the whole box is loaded
    )
