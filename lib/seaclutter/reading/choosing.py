"""Choosing the variable, channels and span that were asked for, and pairing I with Q."""

import operator
from collections.abc import Sequence

import numpy as np

from ..fitting.samples import Samples
from .names import iq_pairs, is_rate, is_time, rate_of, split_unit
from .table import Contents, ReadError, Table, as_complex, listing, option

# The X-band programme keeps a header for each pulse, with the PRF in its 26th column.
_XBAND_HEADER, _XBAND_PRF = "amplitude_complex_info", 25
# Beside longer variables, one with fewer values than this is a setting and not a recording.
_FEWEST = 64


def find(name: str, names: Sequence[str], what: str) -> int:
    """Return the place of a name, in any case or without its unit if that is unambiguous."""
    for spell in str, str.casefold, lambda text: split_unit(text)[0] or text:
        places = [place for place, other in enumerate(names) if spell(other) == spell(name)]
        if len(places) == 1:
            return places[0]
    held = listing([repr(name) for name in names if name]) or f"no named {what}s"
    raise ReadError(f"has no single {what} {name!r}; it holds {held}")


def choose_table(
    contents: Contents, variables: Sequence[str], iq: bool | None
) -> tuple[str, Table]:
    """Return the table asked for, or the only one that can be the recording, and its name."""
    stored = {name: table for name, table in contents.tables.items() if table.rows * table.columns}
    if not stored:
        raise ReadError("; ".join(["holds no numeric samples", *contents.notes]))
    names = list(stored)
    tables, parts = dict(stored), set()
    for label, places in iq_pairs(names).items():
        i, q = (names[place] for place in places)
        if iq is not False and label not in tables and _can_pair(stored[i], stored[q]):
            tables[label] = _paired(stored[i], stored[q])
            parts |= {i, q}
    if variables:
        chosen = [list(tables)[find(name, list(tables), "variable")] for name in variables]
        if iq and len(chosen) == 2 and _can_pair(*(tables[name] for name in chosen)):
            return "iq", _paired(*(tables[name] for name in chosen))
        if len(chosen) == 1:
            return chosen[0], tables[chosen[0]]
        return "", _side_by_side({name: tables[name] for name in chosen})
    likely = [name for name in tables if name not in parts] if len(tables) > 1 else names
    for suits in (
        lambda name: tables[name].rows > 1,
        lambda name: name != _XBAND_HEADER and not is_time(name),
        lambda name: tables[name].rows * tables[name].columns >= _FEWEST,
    ):
        likely = list(filter(suits, likely)) or likely
    echoes = [name for name in likely if tables[name].dtype.kind == "c"]
    if len(likely) > 1 and len(echoes) != 1:
        held = listing([f"{name!r} ({tables[name]})" for name in dict.fromkeys(echoes + likely)])
        raise ReadError(f"holds {held}; choose with {option('variable')}")
    name = (echoes or likely)[0]
    if len(tables) > 1:
        contents.notes.append(f"variable {name!r} was read")
    return name, tables[name]


def stored_rate(contents: Contents, rows: int) -> float | None:
    """Return the rate that a file states, outright or in a variable beside the samples."""
    if contents.rate:
        return float(contents.rate)
    for name, table in contents.tables.items():
        rate, field = None, name.rpartition(".")[2]
        if name == _XBAND_HEADER and table.rows and table.columns > _XBAND_PRF:
            rate = table.load(slice(0, 1), [_XBAND_PRF]).item()
        elif is_rate(field) and (table.rows, table.columns) == (1, 1):
            rate = table.load(slice(0, 1), [0]).item()
        elif is_time(field) and (table.rows, table.columns) == (rows, 1):
            rate, note = rate_of(table.load(slice(0, rows), [0])[:, 0], field)
            contents.notes.append(note)
        if rate and 0 < rate.real < np.inf:
            return float(rate.real)
    return None


def choose_rows(span: Sequence[int | None] | slice | None, rows: int) -> slice:
    """Return the rows of a span, which must lie inside the record."""
    if isinstance(span, slice) and span.step in (None, 1):
        span = span.start, span.stop
    try:
        start, stop = (None if end is None else operator.index(end) for end in span or (0, rows))  # type: ignore[union-attr]
    except (TypeError, ValueError):
        raise ReadError(f"a span is a start and a stop, in samples, not {span!r}") from None
    chosen = slice(*slice(start, stop).indices(rows)[:2])
    if chosen.start >= chosen.stop or max(abs(start or 0), abs(stop or 0)) > rows:
        raise ReadError(f"has {rows} samples, so no span from {start} to {stop}")
    return chosen


def choose_columns(channels: Sequence[int | str], table: Table) -> list[int]:
    """Return the columns of channels given by name, or by number from 0."""
    columns = []
    for channel in channels:
        if isinstance(channel, str):
            columns.append(find(channel, table.names or (), "channel"))
        elif -table.columns <= operator.index(channel) < table.columns:
            columns.append(int(channel) % table.columns)
        else:
            raise ReadError(f"has channels 0 to {table.columns - 1}, so no channel {channel}")
    if len(set(columns)) < len(columns):
        raise ReadError("a channel was chosen twice")
    return columns


def pair_columns(names: Sequence[str], iq: bool | None) -> dict[str, tuple[int, int]]:
    """Return the places of I and Q in each pair: by their names, or else as neighbours if asked."""
    pairs = {} if iq is False else iq_pairs(names)
    if pairs or not iq:
        return pairs
    if len(names) % 2:
        raise ReadError(
            f"has {len(names)} column(s), which cannot be paired as I and Q; "
            f"choose them with {option('channels')}"
        )
    if len(names) == 2:
        return {"iq": (0, 1)}
    return {f"{names[j]}+j{names[j + 1]}": (j, j + 1) for j in range(0, len(names), 2)}


def _can_pair(i: Table, q: Table) -> bool:
    same_shape = (i.rows, i.columns) == (q.rows, q.columns)
    return same_shape and "c" not in (i.dtype.kind, q.dtype.kind)


def _paired(i: Table, q: Table) -> Table:
    def load(rows: slice, columns: Sequence[int]) -> Samples:
        return as_complex(i.load(rows, columns), q.load(rows, columns))

    return Table(i.rows, i.columns, np.result_type(i.dtype, q.dtype, np.complex64), load)


def _side_by_side(tables: dict[str, Table]) -> Table:
    """Join variables of one length into one table."""
    if len({(table.rows, table.dtype.kind == "c") for table in tables.values()}) > 1:
        held = listing([f"{name!r} ({table})" for name, table in tables.items()])
        raise ReadError(f"cannot join {held}, which differ in length or kind")
    places = [(name, j) for name, table in tables.items() for j in range(table.columns)]

    def load(rows: slice, columns: Sequence[int]) -> Samples:
        return np.hstack([tables[places[j][0]].load(rows, [places[j][1]]) for j in columns])

    names = tuple(f"{name} {j}" if tables[name].columns > 1 else name for name, j in places)
    dtype = np.result_type(*(table.dtype for table in tables.values()))
    return Table(tables[places[0][0]].rows, len(places), dtype, load, names)
