"""Finding where the numbers of a text file start, what parts them, and what they are called."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from .cells import decimal_mark, is_number, is_sample
from .names import seconds_in, split_unit
from .table import ReadError, option

_UNITS = re.compile(r"[(\[].*[)\]]|.?(v|volts?|a|pa|w)|db\w*|counts?|lsb|a\.?u\.?|sequence|-|")
_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]?(\W*$|[,;\t]))|%|//|```)")


@dataclass(frozen=True)
class Layout:
    """How a text file is laid out. A delimiter of " " stands for any run of spaces."""

    delimiter: str
    decimal: str
    first_line: int
    names: list[str]
    numeric: list[int]
    textual: list[int]


def split(line: str, delimiter: str) -> list[str]:
    """Return a line's cells without those left empty at its end. A comment has none."""
    if _COMMENT.match(line):
        return []
    if delimiter == " ":
        line = re.sub(r"(?<=[\d.]) ([-+]) +(?=[\d.]+(e[-+]?\d+)?[ij])", r"\1", line.strip())
        line = line.replace("\t", " ")
    if '"' in line:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(None if delimiter == " " else delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_layout(head: list[str], body: list[str], decimal: str | None) -> Layout:
    """Work out a layout from a file's first lines and from lines spread through the rest."""
    body = [line for line in body if re.search(r"\d", line) and not _COMMENT.match(line)]
    delimiter = _delimiter(body)
    if delimiter == "," and decimal != "." and all(map(_is_comma_decimal, body)):
        delimiter = "," if decimal is None and _is_two_columns(head, body) else ";"
    rows = [row for line in body if any(map(is_sample, row := split(line, delimiter)))]
    columns = list(zip_longest(*rows, fillvalue=""))
    numeric = [j for j, cells in enumerate(columns) if _holds_samples(cells, len(rows))]
    if not numeric:
        raise ReadError("holds no column of numbers")
    first = _first_line([split(line, delimiter) for line in head], numeric)
    columns = list(zip_longest(*rows[-max(1, len(rows) - first) :], fillvalue=""))
    width = max(numeric[-1] + 1, Counter(map(len, rows)).most_common(1)[0][0])
    if _is_numbering(split(head[first], delimiter), [split(line, delimiter) for line in head]):
        first, names = first + 1, []
    else:
        names = _names(head[:first], delimiter, numeric, width)
    width = max(width, len(names))
    samples = [[cell for cell in cells if cell] for j, cells in enumerate(columns) if j in numeric]
    return Layout(
        delimiter,
        decimal or decimal_mark(samples, delimiter),
        first,
        names + [""] * (width - len(names)),
        numeric,
        [j for j in range(width) if j not in numeric],
    )


def _delimiter(lines: list[str]) -> str:
    """Return the delimiter that leaves the most cells readable, the rarer in numbers on a tie."""

    def readable(delimiter: str) -> tuple[float, float]:
        rows = [split(line, delimiter) for line in lines[-24:]]
        # A comma at a cell's end shows that the cell was cut in the wrong place.
        good = [[is_sample(cell) and cell[-1] not in ",;|" for cell in row] for row in rows]
        return sum(map(any, good)), sum(map(sum, good)) / max(1, sum(map(len, good)))

    bare = [re.sub(r'"[^"]*"', "", line).strip(" ") for line in lines]
    common = [mark for mark in "\t;|, " if 2 * sum(mark in line for line in bare) > len(bare)]
    if common and common[0] in ";|":
        return common[0]
    return max(common, key=readable, default=";" if any("," in line for line in bare) else ",")


def _is_comma_decimal(line: str) -> bool:
    """Tell whether a line could be one number with a decimal comma, or is no sample at all."""
    cells = split(line, ",")
    return not (cells and is_number(cells[0])) or bool(
        re.fullmatch(r"[-+−]?[\d]+(,\d+([eE][-+]?\d+)?)?", line.strip())
    )


def _is_two_columns(head: list[str], body: list[str]) -> bool:
    """Tell whether lines like ``12,5`` are two whole numbers rather than one decimal."""
    pairs = [line.strip() for line in body if re.match(r"\s*[-+−]?\d+,\d", line)]
    if any(re.search(r"^[-−]0,|,0\d|[eE]", line) for line in pairs):
        return False
    titles = [line for line in head if line.strip() and not is_sample(line.split(",")[0].strip())]
    if not pairs or titles:
        return not pairs or len(split(titles[-1].lstrip("#% "), ",")) > 1
    raise ReadError(
        f"{pairs[0]!r} may be two numbers or one with a decimal comma; "
        f"say which mark is decimal with {option('decimal')}"
    )


def _holds_samples(cells: tuple[str, ...], rows: int) -> bool:
    """Tell whether a column is one of samples, gaps and all, rather than of labels."""
    filled = [cell for cell in cells if cell]
    return 2 * sum(map(is_sample, filled)) > len(filled) and 4 * len(filled) > rows


def _first_line(rows: list[list[str]], numeric: list[int]) -> int:
    """Return the index of the first line of samples, counting a damaged one as such."""

    def cells(row: list[str]) -> list[str]:
        return [row[j] if j < len(row) else "" for j in numeric]

    whole = (i for i, row in enumerate(rows) if all(map(is_number, cells(row))))
    some = (i for i, row in enumerate(rows) if any(map(is_number, cells(row))))
    first = next(whole, None)
    if first is None and (first := next(some, None)) is None:
        raise ReadError(f"has no line of plain numbers among its first {len(rows)}")
    for i in reversed(range(first)):
        filled = [cell for cell in cells(rows[i]) if cell]
        # A setting such as "Rate,1000" starts with a word; a damaged sample seldom does.
        if filled and is_sample(filled[0]) and not (filled[0] == "-" and i):
            first = i
        elif rows[i]:
            break
    return first


def _is_numbering(row: list[str], rows: list[list[str]]) -> bool:
    """Tell whether the first row is the 0, 1, ... that pandas writes over unnamed columns."""
    labels = row[1:] if not row[0] else row
    later = [other[-1] for other in rows[1:9] if other]
    counts = labels == [str(j) for j in range(len(labels))] and row == rows[0]
    return counts and (not row[0] or (len(row) > 1 and not any(map(str.isdigit, later))))


def _names(preamble: list[str], delimiter: str, numeric: list[int], width: int) -> list[str]:
    """Return the columns' names with their units, from the one or two lines above the samples."""

    def labels(line: str) -> list[str]:
        line = line.strip(" ").lstrip("#% ")
        if delimiter == " " and '"' not in line:
            return re.findall(r"\S+(?: [(\[][^)\]]*[)\]])?", line)
        return split(line, delimiter)

    rows = [row for line in preamble[-8:] if (row := labels(line))]
    units: list[str] = []
    if len(rows) > 1 and all(_is_unit(cell) for j, cell in enumerate(rows[-1]) if j in numeric):
        units = rows.pop()
    if not rows or len(rows[-1]) <= numeric[-1] or (delimiter == " " and len(rows[-1]) != width):
        return []
    return [
        f"{name} ({unit.strip('()[]')})" if seconds_in(_bare(unit)) else name
        for name, unit in zip(rows[-1], units + [""] * len(rows[-1]), strict=False)
    ]


def _bare(unit: str) -> str:
    return split_unit(f"({unit.strip('()[]')})")[1]


def _is_unit(cell: str) -> bool:
    return bool(_UNITS.fullmatch(cell.casefold()) or seconds_in(_bare(cell)))
