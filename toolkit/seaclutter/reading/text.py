"""Delimited text, as instruments, spreadsheets and scripts write it."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ..numerics import Samples
from .cells import number, split
from .layout import Layout, find_layout
from .names import even_step, is_time, rate_of, split_unit
from .table import Contents, Options, ReadError, Table

_LINE = re.compile(r"^.*$", re.MULTILINE)
_COUNTERS = re.compile(r"unnamed0|x|xaxis|n[or]?|id|idx|index|row|(sample|pulse)(no|number|index)?")
_TOTAL = re.compile(r"\n[^\w#%/]*(total|sum|mean|average)\b.*$", re.IGNORECASE)
# C++ and Fortran write a complex number as (1.5,-2), which only a point or a sign tells from (1,5).
_PAIR = re.compile(r"\( *([-+.\dDeE]+) *, *([-+.\dDeE]+) *\)")
_RATE = re.compile(r"(?:sampl\w+ ?(?:rate|freq\w*)|\bfs|\bprf)[ \t:=,;]+(\d+\.?\d*) ?(k?)hz", re.I)
_MOST_PREAMBLE = 2**16


def open_text(path: Path, options: Options) -> Contents:
    """Return the columns of samples in a text file, and the rate if it has a time column."""
    text = path.read_text(options.encoding, "replace").rstrip(" \t\n\x1a")
    if not text or "\0" in text:
        raise ReadError("is damaged: its text is broken by NUL bytes" if text else "is empty")
    if total := _TOTAL.search(text[-4096:]):
        raise ReadError(f"its last line is a {total[1].lower()}, not a sample; remove it")
    if re.search(r"\( *(-|\d*\.)[-+.\dDeE]+ *,", text[:_MOST_PREAMBLE]):
        text = _PAIR.sub(r"\1+\2j", text)
    text = text.replace("[-inf]", "-inf")  # silence in decibels, as Audacity writes it
    head = text[: text.find("\n", _MOST_PREAMBLE) + 1 or None].split("\n")
    probes = (_LINE.search(text, len(text) * k // 56) for k in range(14, 56))
    layout = find_layout(head, [line[0] for line in probes if line] if head[80:] else head, options)
    names, first = layout.names, layout.first_line
    values = _parse(text, layout)
    columns = dict(zip(layout.numeric, values.real.T, strict=True))
    notes = []
    if first > (1 if any(names) else 0):
        notes.append(f"the samples start on line {first + 1}")
    if empty := text.count("\n") + 1 - first - len(values):
        notes.append(f"{empty} empty or comment line(s) were skipped")
    if labels := [repr(name or j + 1) for j, name in enumerate(names) if j not in columns]:
        notes.append(f"column(s) {', '.join(labels)} hold few or no numbers and were left out")
    kept, rate = _without_axes(columns, layout, notes)
    preamble = "\n".join(head[:first])
    if not rate and (stated := _RATE.search(preamble)):
        rate = float(stated[1]) * (1000 if stated[2] else 1)

    def fault(row: int, column: int) -> str:
        count, cells = next(islice(_rows(text, layout), row, None))
        j = kept[column]
        cause = f"{cells[j][:40]!r} is not a finite number" if cells[j] else "a value is missing"
        return f"line {count}, column {names[j] or j + 1!r}: {cause}"

    samples = values[:, np.isin(layout.numeric, kept)]
    table = Table(
        samples.shape,
        samples.dtype,
        lambda box: _real_if_so(samples[box]),
        None,
        rate=rate,
        notes=notes,
        fault=fault,
    )
    table.unit = "dB" if "on dB scale" in preamble else ""
    if any(names[j] for j in kept):  # else a lone row is a record
        table.time = 0
        table.names = [names[j] or str(n) for n, j in enumerate(kept)]
    return {"": table}


def _real_if_so(x: Samples) -> Samples:
    return x if x.dtype.kind == "c" and x.imag.any() else x.real


def _parse(text: str, layout: Layout) -> Samples:
    """Parse a flawless table of reals with pandas, and any other by cell, with NaN for a fault."""
    with suppress(ValueError, KeyError):
        frame = pd.read_csv(
            io.BytesIO(text.split("\n", layout.first_line)[-1].encode()),
            sep=r"\s+" if layout.delimiter == " " else layout.delimiter,
            decimal=layout.decimal,
            header=None,
            dtype=dict.fromkeys(layout.numeric, float),
            na_filter=False,
            low_memory=len(layout.numeric) == len(layout.names),  # labels would draw a warning
        )
        if (frame.iloc[:, len(layout.names) :] == "").all(axis=None):
            return frame[layout.numeric].to_numpy(float)
    numbers = (
        number(cells[j], layout.decimal) for _, cells in _rows(text, layout) for j in layout.numeric
    )
    values = np.fromiter((np.nan if x is None else x for x in numbers), complex)
    return _real_if_so(values).reshape(-1, len(layout.numeric))


def _rows(text: str, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and cells of each line of samples."""
    width = len(layout.names)
    for count, line in islice(enumerate(_LINE.finditer(text), 1), layout.first_line, None):
        cells = split(line[0], layout.delimiter)
        if len(cells) > width:
            raise ReadError(f"line {count} has {len(cells)} cells, not {width}")
        if cells:
            yield count, cells + [""] * (width - len(cells))


def _without_axes(
    columns: dict[int, Samples], layout: Layout, notes: list[str]
) -> tuple[list[int], float | None]:
    """Return the columns that are samples rather than times or counters, and the rate."""
    names = layout.names
    times = [j for j in columns if is_time(names[j])]
    if len(times) == len(columns):
        raise ReadError("holds times and no samples")

    def is_counter(j: int) -> bool:
        leads = j == layout.numeric[0] and len(columns[j]) >= 8
        named = _COUNTERS.fullmatch(split_unit(names[j])[0])
        return bool((leads or named) and even_step(columns[j]))

    counters = [j for j in columns if j not in times and is_counter(j)]
    kept = [j for j in columns if j not in times + counters]
    if layout.short_header or not kept or (not times and all(map(even_step, columns.values()))):
        return layout.numeric, None
    titles = [name or f"column {j + 1}" for j, name in enumerate(names)]
    notes += [f"{titles[j]!r} rises evenly, so it is an axis and not samples" for j in counters]
    # An unnamed axis of whole numbers counts samples, and one of fractions is time.
    times += [j for j in counters if not names[j] and (columns[j] % 1).any()]
    return kept, rate_of(columns[times[0]], titles[times[0]], notes) if times else None
