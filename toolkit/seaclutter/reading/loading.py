"""Loading the span and channels that were asked for, and pairing I with Q."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..numerics import Samples
from .names import iq_pairs, split_unit
from .table import Channels, Options, ReadError, Span, Table, as_complex, listing, option

_MOST_CHANNELS = 2**20
# A mapped array larger than this stays on disk, and a smaller one is copied to outlive its file.
_LARGEST_COPY = 2**27


def find(name: str, names: Sequence[str], what: str, notes: Sequence[str] = ()) -> int:
    """Return the place of a name, in any case or without its unit if that is unambiguous."""
    for spell in str, str.casefold, lambda text: split_unit(text)[0] or text:
        places = [place for place, other in enumerate(names) if spell(other) == spell(name)]
        if len(places) == 1:
            return places[0]
    held = listing([repr(name) for name in names if name]) or f"no named {what}s"
    raise ReadError(
        "; ".join([f"has no single {what} {name!r} to read", f"it holds {held}", *notes])
    )


def iq_fields(table: Table) -> list[str]:
    """Return the I and Q of a compound type that has no other field."""
    fields = table.dtype.names or ()
    pairs = iq_pairs(["re", "im"] if fields == ("r", "i") else fields)
    return [fields[place] for pair in pairs.values() for place in pair if len(fields) == 2]


def time_axis(table: Table, options: Options) -> int:
    """Return the last axis longer than 1 if transposed, else the one named as time or the first."""
    axes = [axis for axis, length in enumerate(table.shape) if length != 1] or [0]
    if options.transpose:
        return axes[-1]
    return axes[0] if table.time is None else table.time


def load_all(chosen: dict[str, Table], options: Options) -> tuple[Samples, list[str]]:
    """Return the samples of one or more variables side by side, and each channel's name."""
    if len(chosen) == 1:
        return _load(*next(iter(chosen.items())), options)
    blocks = []
    names = []
    for name, table in chosen.items():
        block, titles = _load(name, table, replace(options, iq=False))
        blocks.append(block)
        names += titles if titles[0].startswith(name) else [f"{name} {each}" for each in titles]
        options.admit(sum(block.nbytes for block in blocks), "the chosen variables")
    if len({(len(block), block.dtype.kind == "c") for block in blocks}) > 1:
        raise ReadError(f"cannot join {listing(list(chosen))}, which differ in length or kind")
    return np.hstack(blocks), names


def _load(name: str, table: Table, options: Options) -> tuple[Samples, list[str]]:
    """Return samples as time by channels, into which all other axes are flattened, and names."""
    time = time_axis(table, options)
    across = list(table.shape or [1])
    rows = _rows(options.span, across.pop(time))
    count = math.prod(across)
    stored = table.names if time == 0 else ()
    columns = _columns(options.channels, count, stored)
    lone = name if count == 1 else ""
    names = [stored[j] if stored else lone or str(j) for j in columns]
    if table.unit.startswith("dB"):  # the commands take the kind from the name
        names = [f"{name} (dB)" for name in names]
    pairs = {} if table.dtype.kind in "cV" else _pairs(names, options.iq)
    if pairs:
        places = [place for pair in pairs.values() for place in pair]
        if spare := [repr(name) for j, name in enumerate(names) if j not in places]:
            options.notes.append(f"only I and Q were read, and not {listing(spare)}")
        columns = [columns[place] for place in places]

    indices = np.unravel_index(columns, across) if across else ()
    box = [slice(int(index.min()), int(index.max()) + 1) for index in indices]
    box.insert(time, slice(rows.start, rows.stop))
    size = len(rows) * len(columns)
    boxed = math.prod(side.stop - side.start for side in box)
    unpacked = size if table.chunk is None else max(boxed, table.chunk)
    options.admit(unpacked * table.dtype.itemsize, f"loading {name or 'the samples'}")
    x = np.moveaxis(np.atleast_1d(table.fetch(tuple(box[: len(table.shape)]))), time, 0)
    if boxed != size or list(columns) != sorted(columns):
        x = x[:, *(index - index.min() for index in indices)]
    elif unpacked > size or (table.chunk is None and x.nbytes <= _LARGEST_COPY):
        x = x.copy(order="K")
    if x.dtype.names:
        x = as_complex(*(x[field] for field in iq_fields(table)))
    x = np.asarray(x, x.dtype.newbyteorder("=")).reshape(len(x), -1)
    # Minus infinity is silence in decibels.
    if table.fault and len(faults := np.argwhere(~(x.real < np.inf))):
        row, column = faults[0]
        place = rows[row], columns[column]
        raise ReadError(table.fault(*(place[::-1] if time else place)))
    return (as_complex(x[:, 0::2], x[:, 1::2]), list(pairs)) if pairs else (x, names)


def _rows(span: Span, rows: int) -> range:
    try:
        start, stop = span or (0, rows)
        chosen = range(rows)[start:stop]
    except (TypeError, ValueError):
        raise ReadError(f"a span is a start and a stop, in samples, not {span!r}") from None
    if not chosen or max(abs(start or 0), abs(stop or 0)) > rows:
        raise ReadError(f"has {rows} samples, so no span from {start} to {stop}")
    return chosen


def _columns(channels: Channels, count: int, names: Sequence[str]) -> Sequence[int]:
    if channels is None:
        if count > _MOST_CHANNELS:
            raise ReadError(f"has {count} channels; if time is last, {option('transpose', True)}")
        return range(count)
    columns = []
    for channel in [channels] if isinstance(channels, str | int | np.integer) else channels:
        place = find(channel, names, "channel") if isinstance(channel, str) else channel
        if not -count <= place < count:
            raise ReadError(f"has channels 0 to {count - 1}, so no channel {channel}")
        columns.append(range(count)[place])
    if not columns or len(set(columns)) < len(columns):
        raise ReadError("a channel was chosen twice" if columns else "no channel was chosen")
    return columns


def _pairs(names: Sequence[str], iq: bool | None) -> dict[str, tuple[int, int]]:
    """Return the places of I and Q in each pair: by their names, or else as neighbours if asked."""
    pairs = {} if iq is False or all(map(str.isdigit, names)) else iq_pairs(names)
    if pairs or not iq:
        return pairs
    if len(names) % 2:
        raise ReadError(
            f"{len(names)} column(s) cannot be paired; choose with {option('channels')}"
        )
    if len(names) == 2:
        return {"iq": (0, 1)}
    return {f"{names[j]}+j{names[j + 1]}": (j, j + 1) for j in range(0, len(names), 2)}
