"""Choosing among a file's variables: the samples, and whatever gives their rate."""

import math

import numpy as np

from ..numerics import Samples
from .loading import find, iq_fields
from .names import even_step, iq_pairs, is_axis, is_rate, is_time, rate_of, titled
from .table import Contents, Options, ReadError, Table, listing, option

# The X-band programme keeps a header for each pulse, with the PRF in its 26th column.
_XBAND_HEADER = "amplitude_complex_info"
_XBAND_PRF = 25
# Beside longer variables, one with fewer values than this is a setting and not a recording.
_FEWEST = 64


def readable(contents: Contents, notes: list[str]) -> dict[str, Table]:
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
        notes.append(f"skipped {', '.join(skipped)}")
    return tables


def choose_variables(
    tables: dict[str, Table], options: Options, notes: list[str]
) -> dict[str, list[Table]]:
    """Return the variables asked for, or the only likely one. Each is a table, or I and Q."""
    groups = {name: [table] for name, table in tables.items()}
    likely = names = list(tables)
    for label, (i, q) in iq_pairs(names).items():
        pair = [tables[names[i]], tables[names[q]]]
        if options.iq is not False and label not in groups and _can_pair(*pair):
            groups[label] = pair
            likely = [label, *(name for name in likely if name not in (names[i], names[q]))]
    if options.variables:
        keys = [[*groups][find(name, [*groups], "variable", notes)] for name in options.variables]
        parts = [table for key in keys for table in groups[key]]
        paired = options.iq and len(keys) == len(parts) == 2 and _can_pair(*parts)
        return {"iq": parts} if paired else {key: groups[key] for key in keys}

    shapes = {name: groups[name][0].shape for name in likely}
    for suits in (
        lambda name: math.prod(shapes[name]) > 1,
        lambda name: name != _XBAND_HEADER and not is_axis(titled(name, groups[name][0].unit)),
        lambda name: math.prod(shapes[name]) >= _FEWEST,
        lambda name: _is_complex(groups[name]),
    ):
        likely = list(filter(suits, likely)) or likely
    # Beside a variable that was skipped, a setting or an axis must not stand in for it.
    if len(likely) != 1 or (notes and _is_setting(likely[0], groups[likely[0]][0])):
        held = [
            f"{name!r} ({' x '.join(map(str, shapes[name]))}"
            f"{' complex' if _is_complex(groups[name]) else ''})"
            for name in dict.fromkeys([*likely, *shapes])
        ]
        ask = f"holds {listing(held)}; choose with {option('variable')}"
        raise ReadError("; ".join([ask if held else "holds no numeric samples", *notes]))
    if unread := ", ".join(repr(name) for name in shapes if name not in likely):
        notes.append(f"variable {likely[0]!r} was read, and not {unread}")
    return {likely[0]: groups[likely[0]]}


def stored_rate(
    tables: dict[str, Table], rows: int, options: Options, notes: list[str]
) -> float | None:
    """Return the rate that a variable beside the samples states or implies."""
    for name, table in tables.items():
        rate = None
        size = math.prod(table.shape)
        field = titled(name.rpartition(".")[2], table.unit)
        if name == _XBAND_HEADER and table.shape[-1] > _XBAND_PRF:
            rate = _start(table, _XBAND_PRF + 1).reshape(-1)[_XBAND_PRF]
        elif is_rate(field) and size == 1:
            rate = _start(table, 1).item()
        elif is_time(field) and size == max(table.shape, default=0) == rows:
            options.admit(size * table.dtype.itemsize, f"the times in {name!r}")
            rate = rate_of(_start(table, size).ravel(), field, notes)
        if rate and 0 < rate.real < math.inf:
            return float(rate.real)
    return None


def _start(table: Table, count: int) -> Samples:
    return np.asarray(table.fetch((slice(0, count),) * len(table.shape)))


def _is_setting(name: str, table: Table) -> bool:
    values = _start(table, _FEWEST).squeeze()
    return is_axis(name) or not values.ndim or (values.ndim == 1 and bool(even_step(values)))


def _is_complex(parts: list[Table]) -> bool:
    return len(parts) == 2 or parts[0].dtype.kind in "cV"


def _can_pair(i: Table, q: Table) -> bool:
    return i.shape == q.shape and not (_is_complex([i]) or _is_complex([q]))
