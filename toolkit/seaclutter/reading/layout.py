"""Finding where the numbers of a text file start, what parts them, and what they are called."""

import re
from itertools import zip_longest
from statistics import mode
from typing import NamedTuple

from .cells import is_number, is_sample, number, split
from .names import iq_pairs, is_axis, seconds_in, split_unit
from .table import Options, ReadError, listing, option

_UNITS = re.compile(
    r"[(\[].*[)\]]|.?(v|volts?|a|pa|w)|db\w*|counts?|lsb|a\.?u\.?|sequence|-|", re.I
)
_WORD_AND_NUMBER = re.compile(r"([a-z.]+ |[~<>≈] ?)(-\d+|-?\d+[.,]\d+)")
_COMMA_DECIMAL = re.compile(r"[-+−]?\d+(,\d+([eE][-+]?\d+)?)?([-+][\d,]+[ij])?")


class Layout(NamedTuple):
    """How a text file is laid out. A delimiter of " " stands for any run of spaces."""

    delimiter: str
    decimal: str
    first_line: int
    names: list[str]
    numeric: list[int]
    short_header: bool


def find_layout(head: list[str], body: list[str], options: Options) -> Layout:
    """Work out a layout from a file's first lines and from lines spread through the rest."""
    body = [line for line in body if re.search(r"\d", line) and split(line, ";")]
    delimiter = _delimiter(head, body, options)
    rows = [row for line in body if any(map(is_sample, row := split(line, delimiter)))]
    numeric = []
    for j, cells in enumerate(zip_longest(*rows, fillvalue="")):
        filled = list(filter(None, cells))
        if 2 * sum(map(is_sample, filled)) > len(filled) > len(cells) / 4:
            numeric.append(j)
        elif len({*filled}) > 1 and all(re.fullmatch("[kmµμun]?(V|Pa|W)|-", x) for x in filled):
            raise ReadError(f"mixes units ({', '.join(sorted({*filled}))}); save it in one unit")
    if not numeric:
        raise ReadError("holds no column of numbers")
    opening = [split(line, delimiter) for line in head]
    first = _first_line(opening, numeric)
    width = max(numeric[-1] + 1, mode(map(len, rows)))
    names = _names(head[:first], delimiter, numeric, width)
    *preamble, top = opening[: first + 1]
    rows = [row for row in rows if row not in preamble]
    short = False
    named = len(names) == width and any(preamble[-1])
    labels = top if top[0] else top[1:]  # pandas writes 0, 1, ... over unnamed columns
    numbered = all(label.isdecimal() and int(label) == j for j, label in enumerate(labels))
    if options.header or (options.header is None and numbered and not named):
        # pandas gives every float a point, so a bare integer below leaves the matter open.
        integers = any(re.fullmatch(r"-?\d+", row[-1]) for row in rows if row != top)
        if top[0] and integers and not options.header:
            raise ReadError(
                f"is its first line, {listing(top, 4)!r}, a header as pandas writes it, or a "
                f"sample? Say {option('header', True)} or {option('header', False)}"
            )
        first += 1
        names = [] if numbered else top
    elif 0 < len(names) == numeric[-1] and (numeric[0] or head[first].startswith('"1"')):
        names = ["", *names]  # R leaves its column of row names unnamed
    elif short := 0 < len(names) <= numeric[-1]:
        answer = "span" if options.transpose else "channels"
        if getattr(options, answer) is None:
            raise ReadError(
                f"its header has {len(names)} names ({listing(names)}) over {width} columns; "
                f"which columns are samples? Say with {option(answer)}, counting from 0"
            )
        names = []
        numeric = list(range(width))
    columns = [[row[j] for row in rows if row[j:]] for j in numeric]
    decimal = options.decimal or _decimal_mark(columns, delimiter)
    # A named I or Q that is empty is missing, and must not leave its partner as the record.
    numeric = sorted({*numeric, *(j for pair in iq_pairs(names).values() for j in pair)})
    return Layout(delimiter, decimal, first, names + [""] * (width - len(names)), numeric, short)


def _delimiter(head: list[str], body: list[str], options: Options) -> str:
    """Return the delimiter that leaves the most cells readable. A lone column gets ";"."""

    def readable(delimiter: str) -> tuple[float, ...]:
        rows = [split(line, delimiter) for line in body[-24:]]
        # A comma at a cell's end shows that the cell was cut in the wrong place.
        good = [[is_sample(cell) and cell[-1] not in ",;|" for cell in row] for row in rows]
        share = sum(map(sum, good)) / max(1, sum(map(len, good)))
        # Labels and dates hold spaces and commas, but no tabs, nor a comma tight after a word.
        tight = delimiter == "," and re.search(r"[a-z)],\w", " ".join(head))
        return sum(map(any, good)), share == 1, delimiter == "\t", bool(tight), share

    bare = [re.sub(r'"[^"]*"', "", line).strip(" ") for line in body]
    common = [mark for mark in "\t;|, " if 2 * sum(mark in line for line in bare) > len(bare)]
    if not common or common[0] in ";|":
        return common[0] if common else ";"
    delimiter = max(common, key=readable)
    lines = [line.strip() for line in body if is_number(line.partition(",")[0].strip(' "'))]
    if delimiter != "," or not lines or not all(map(_COMMA_DECIMAL.fullmatch, lines)):
        return delimiter
    # Lines like 12,5 are one decimal or two whole numbers.
    titles = [line for line in head if line.strip() and not is_sample(line.split(",")[0].strip())]
    if options.decimal or options.iq:
        return ";" if options.decimal == "," else ","
    if any(re.search(r"^[-−]0,|,0\d|[eEij]", line) for line in lines):
        return ";"
    if titles:
        return "," if len(split(titles[-1].lstrip("#% "), ",")) > 1 else ";"
    raise ReadError(
        f"{lines[0]!r} may be two numbers or one; say which mark is {option('decimal')}"
    )


def _decimal_mark(columns: list[list[str]], delimiter: str) -> str:
    """Return the mark that makes the most cells numbers, or ask when they could have either."""
    cells = [cell for column in columns for cell in column]
    points, commas = (sum(number(cell, mark) is not None for cell in cells) for mark in ".,")
    if points != commas:
        return "." if points > commas else ","
    doubtful = [cell for cell in cells if "," in cell and is_number(cell)]
    if delimiter == ";":  # which is chosen where the comma is decimal and 1.234 may be whole
        if doubtful:
            return ","
        mixed = (column for column in columns if any(map(str.isdigit, column)))
        doubtful = [cell for column in mixed for cell in column if "." in cell and is_number(cell)]
    if doubtful:
        raise ReadError(
            f"{doubtful[0]!r} may be in thousands; say which mark is {option('decimal')}"
        )
    return "."


def _first_line(rows: list[list[str]], numeric: list[int]) -> int:
    """Return the index of the first line of samples, counting a damaged one as such."""
    cells = [[row[j] if row[j:] else "" for j in numeric] for row in rows]
    found = (i for test in (all, any) for i, row in enumerate(cells) if test(map(is_number, row)))
    if (first := next(found, None)) is None:
        like = next((row for row in rows if any(map(is_sample, row))), [])
        raise ReadError(f"has no line of plain numbers, only the likes of {listing(like, 4)!r}")
    label = re.sub(r"\d+", "0", rows[first][0])  # a date or a numbered label, with digits masked
    for i in reversed([i for i in range(first) if rows[i]]):
        filled = list(filter(None, cells[i]))
        # A setting such as "Rate,1000" or a title such as "Run 3" is none of these.
        if not (
            (filled and is_sample(filled[0]) and not _UNITS.fullmatch(filled[0]))
            or sum(is_number(cell) and not cell.isdigit() for cell in filled) > 1
            or any(map(_WORD_AND_NUMBER.fullmatch, filled))
            or (numeric[0] and "0" in label and label == re.sub(r"\d+", "0", rows[i][0]))
        ):
            break
        first = i
    return first


def _names(preamble: list[str], delimiter: str, numeric: list[int], width: int) -> list[str]:
    """Return the columns' names with their units, from the one or two lines above the samples."""

    def labels(line: str) -> list[str]:
        if delimiter == " " and '"' not in line:
            return re.findall(r"\S+(?: [(\[][^)\]]*[)\]])?", line)
        return split(line, delimiter)

    rows = [row for line in preamble[-8:] if (row := labels(line.strip(" ").lstrip("#% ")))]
    names = rows.pop() if rows else []
    units = [name.strip("()[]").casefold() for name in names]
    known = (_UNITS.fullmatch(names[j]) or seconds_in(units[j]) for j in numeric if names[j:])
    if rows and all(known):
        names = rows.pop()
        for j, unit in enumerate(units[: len(names)]):
            if (seconds_in(unit) or unit.startswith("db")) and not split_unit(names[j])[1]:
                names[j] += f" ({unit.replace('db', 'dB')})"
    if re.match(r"[\w ]+: +[-\d]", "".join(names)) and width == 1:  # "DC offset: -80 dB" is no name
        return []
    if len(names) == width or (delimiter != " " and len(names) > numeric[-1]):
        return names
    # Not every column has a name. A title is one cell or a sentence, and a setting has a number.
    sentence = delimiter == " " and (len(names) > width or not any(map(is_axis, names)))
    return [] if len(names) < 2 or sentence or any(map(is_number, names)) else names
