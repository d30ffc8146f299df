"""Delimited text, as instruments, spreadsheets and scripts write it."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd
import webencodings

from ..fitting.samples import Samples
from .cells import number
from .layout import Layout, find_layout, split
from .names import even_step, is_time, rate_of, split_unit
from .table import Contents, Options, ReadError, Table, held_table, option

_LINE = re.compile(r"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")
_BREAK = re.compile(r"\r{0,2}\n|\r")
_COUNTERS = re.compile(
    r"unnamed0|x|xaxis|n|no|nr|id|idx|index|row|(sample|pulse)(no|number|index)?"
)
_TOTAL = re.compile(r"[\r\n]\W*(total|sum|mean|average)\b[^\r\n]*$", re.IGNORECASE)
_MOST_PREAMBLE = 2**16


def parse_text(data: bytes, options: Options) -> Contents:
    """Return the columns of samples in a text file, and the rate if it has a time column."""
    if not webencodings.lookup(options.encoding):
        raise ReadError(f"{options.encoding!r} is not an encoding such as cp1252, gbk or utf-16le")
    text: str = webencodings.decode(data, options.encoding)[0].rstrip(" \t\r\n\x1a")
    if not text:
        raise ReadError("is empty")
    if "\0" in text:
        raise ReadError(
            f"is not text, nor any known format; for raw samples give {option('dtype')}, "
            f"and for text its {option('encoding')}"
        )
    if re.match(r'\s*([\[\s]*\{\s*"|<[?!a-z])', text):
        raise ReadError("is JSON, XML or a web page, and not a table of numbers")
    if total := _TOTAL.search(text, max(0, len(text) - 4096)):
        raise ReadError(f"its last line is a {total[1].lower()}, not a sample; remove it")
    head, body = _some_lines(text)
    layout = find_layout(head, body, options)
    notes: list[str] = []
    if layout.first_line > any(layout.names):
        notes.append(f"the samples start on line {layout.first_line + 1}")
    values = _parse_regular(text, layout)
    if values is None:
        values = _parse_by_cell(text, layout, notes)
    if not len(values):
        raise ReadError("holds a header and no samples")
    names = [layout.names[j] for j in layout.numeric]
    if len(values) == 1 and not any(names) and np.isfinite(values).all():
        return Contents({"": held_table(values, options)}, notes=notes)
    kept, rate = _without_axes(values, layout, notes)
    notes += [
        f"column {name or j + 1!r} holds few or no numbers and was left out"
        for j, name in enumerate(layout.names)
        if j not in layout.numeric
    ]

    def load(rows: slice, columns: Sequence[int]) -> Samples:
        places = [kept[j] for j in columns]
        part = values[rows] if places == list(range(len(names))) else values[rows][:, places]
        if not np.isfinite(part).all():
            row, column = np.argwhere(~np.isfinite(part))[0]
            raise _fault(text, layout, rows.start + row, layout.numeric[places[column]])
        return part if part.dtype.kind != "c" or part.imag.any() else part.real

    labels = tuple(names[j] or str(place) for place, j in enumerate(kept))
    named = any(names[j] for j in kept)
    if options.transpose:
        whole = load(slice(0, len(values)), range(len(kept)))
        return Contents({"": held_table(whole, options)}, notes=notes)
    table = Table(len(values), len(kept), values.dtype, load, labels if named else None)
    return Contents({"": table}, rate, notes)


def _some_lines(text: str) -> tuple[list[str], list[str]]:
    """Return the lines that may hold a preamble, and some forty from all through the samples."""
    end = _LINE.match(text, min(_MOST_PREAMBLE, len(text) - 1))
    head = _BREAK.split(text[: end.end() if end else 0])
    if len(head) <= 80:
        return head, head
    # Each probe lands inside a line, and takes the one after it.
    probes = np.linspace(len(text) / 4, len(text) - 1, 40).astype(int)
    found = (list(islice(_LINE.finditer(text, start), 1, 2)) for start in probes)
    return head, [line[0].rstrip("\r\n") for lines in found for line in lines]


def _rows(text: str, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and cells of each line from the first sample on."""
    lines = enumerate(_LINE.finditer(text), 1)
    for count, line in islice(lines, layout.first_line, None):
        yield count, split(line[0].rstrip("\r\n"), layout.delimiter)


def _parse_regular(text: str, layout: Layout) -> Samples | None:
    """Parse a flawless table of real numbers quickly, or return None for any other."""
    start = sum(len(line[0]) for line in islice(_LINE.finditer(text), layout.first_line))
    try:
        frame = pd.read_csv(
            io.BytesIO(text[start:].encode()),
            sep=r"\s+" if layout.delimiter == " " else layout.delimiter,
            decimal=layout.decimal,
            header=None,
            dtype=dict.fromkeys(layout.numeric, float),
            skip_blank_lines=False,
            na_filter=False,
            low_memory=len(layout.numeric) == len(layout.names),  # labels would draw a warning
        )
        values = np.array([frame[j].to_numpy() for j in layout.numeric], float).T
    except (ValueError, KeyError):
        return None
    spare = [j for j in frame.columns[len(layout.names) :] if (frame[j] != "").any()]
    return None if spare else values


def _parse_by_cell(text: str, layout: Layout, notes: list[str]) -> Samples:
    """Parse any table, with NaN where a cell holds no number."""
    empty = []

    def numbers() -> Iterator[complex]:
        for count, cells in _rows(text, layout):
            if len(cells) > len(layout.names):
                raise ReadError(f"line {count} has {len(cells)} cells, not {len(layout.names)}")
            if not cells:
                empty.append(count)
                continue
            for j in layout.numeric:
                value = number(cells[j], layout.decimal) if j < len(cells) else None
                yield np.nan if value is None else value

    values = np.fromiter(numbers(), complex).reshape(-1, len(layout.numeric))
    if empty:
        notes.append(f"{len(empty)} empty or comment line(s) were skipped, from line {empty[0]}")
    return values if values.imag.any() else values.real.copy()


def _fault(text: str, layout: Layout, row: int, column: int) -> ReadError:
    """Return the error for a sample that is missing or is not a finite number."""
    count, cells = next(islice((line for line in _rows(text, layout) if line[1]), row, None))
    cell = cells[column][:40] if column < len(cells) else ""
    place = repr(layout.names[column]) if layout.names[column] else column + 1
    cause = f"{cell!r} is not a finite number" if cell else "a value is missing"
    return ReadError(f"line {count}, column {place}: {cause}")


def _without_axes(
    values: Samples, layout: Layout, notes: list[str]
) -> tuple[list[int], float | None]:
    """Return the columns that are samples rather than times or counters, and the rate."""
    columns = [column.real for column in values.T]
    names = [layout.names[j] for j in layout.numeric]
    titles = [layout.names[j] or f"column {j + 1}" for j in layout.numeric]

    def is_counter(j: int) -> bool:
        named = _COUNTERS.fullmatch(split_unit(names[j])[0])
        return bool((named or (j == 0 and len(values) >= 8)) and even_step(columns[j]))

    times = [j for j, name in enumerate(names) if is_time(name)]
    counters = [j for j in range(len(names)) if j not in times and is_counter(j)]
    kept = [j for j in range(len(names)) if j not in times + counters]
    if len(times) == len(names):
        raise ReadError("holds times and no samples")
    if not kept or (counters and not times and all(map(even_step, columns))):
        return list(range(len(names))), None
    notes += [f"{titles[j]!r} rises evenly, so it is an axis and not samples" for j in counters]
    # An unnamed axis of whole numbers counts samples, and one of fractions is time.
    times += [j for j in counters if not names[j] and (columns[j] % 1).any()]
    if not times:
        return kept, None
    rate, note = rate_of(columns[times[0]], titles[times[0]])
    notes.append(note)
    return kept, rate
