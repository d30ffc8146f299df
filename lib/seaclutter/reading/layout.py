"""Finding where the numbers of a text file start, what parts them, and what they are called."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from .cells import decimal_mark, is_number, is_sample
from .names import iq_pairs, seconds_in, split_unit
from .table import Options, ReadError, option

_UNITS = re.compile(r"[(\[].*[)\]]|.?(v|volts?|a|pa|w)|db\w*|counts?|lsb|a\.?u\.?|sequence|-|")
_WORD_AND_NUMBER = re.compile(r"([a-z.]+ |[~<>≈] ?)(-\d+|-?\d+[.,]\d+)")
_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]?(\W*$|[,;\t]))|%|//|```)")


@dataclass(frozen=True)
class Layout:
    """How a text file is laid out. A delimiter of " " stands for any run of spaces."""

    delimiter: str
    decimal: str
    first_line: int
    names: list[str]
    numeric: list[int]


def split(line: str, delimiter: str) -> list[str]:
    """Return a line's cells without those left empty at its end. A comment has none."""
    if _COMMENT.match(line):
        return []
    if delimiter == " ":
        line = re.sub(r"(?<=[\d.]) ([-+]) +(?=[\d.]+(e[-+]?\d+)?[ij])", r"\1", line.strip())
        line = line.replace("\t", " ")
    if line.strip() == '""':  # how a CSV writer spells a missing value in a lone column
        return [""]
    if '"' in line:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(None if delimiter == " " else delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_layout(head: list[str], body: list[str], options: Options) -> Layout:
    """Work out a layout from a file's first lines and from lines spread through the rest."""
    body = [line for line in body if re.search(r"\d", line) and not _COMMENT.match(line)]
    delimiter, decimal = _delimiter(body), options.decimal
    if delimiter == "," and decimal != "." and all(map(_is_comma_decimal, body)):
        two_columns = decimal is None and (options.paired or _is_two_columns(head, body))
        delimiter = "," if two_columns else ";"
    rows = [(line, row) for line in body if any(map(is_sample, row := split(line, delimiter)))]
    columns = list(zip_longest(*(row for _, row in rows), fillvalue=""))
    numeric = [j for j, cells in enumerate(columns) if _holds_samples(cells)]
    if not numeric:
        raise ReadError("holds no column of numbers")
    for cells in columns:
        units = set(cells) - {"", "-"}
        if len(units) > 1 and all(re.fullmatch(r"[kmµμun]?(V|Pa|W)", unit) for unit in units):
            raise ReadError(f"mixes units ({', '.join(sorted(units))}); save it in one unit")
    first = _first_line(head, delimiter, numeric)
    width = max(numeric[-1] + 1, Counter(len(row) for _, row in rows).most_common(1)[0][0])
    if first == 0 and _is_numbering([split(line, delimiter) for line in head[:9]]):
        first, names = 1, []
    else:
        names = _names(head[:first], delimiter, numeric, width)
    if decimal is None:
        preamble = set(head[:first])
        below = [row for line, row in rows if line not in preamble]
        samples = [[row[j] for row in below if j < len(row)] for j in numeric]
        decimal = decimal_mark(samples, delimiter)
    # A named I or Q that is empty is missing, and must not leave its partner as the record.
    numeric = sorted({*numeric, *(j for pair in iq_pairs(names).values() for j in pair)})
    return Layout(delimiter, decimal, first, names + [""] * (width - len(names)), numeric)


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
        re.fullmatch(r"[-+−]?\d+(,\d+([eE][-+]?\d+)?)?([-+][\d,]+[ij])?", line.strip())
    )


def _is_two_columns(head: list[str], body: list[str]) -> bool:
    """Tell whether lines like ``12,5`` are two whole numbers rather than one decimal."""
    pairs = [line.strip() for line in body if re.match(r"\s*[-+−]?\d+,\d", line)]
    if any(re.search(r"^[-−]0,|,0\d|[eEij]", line) for line in pairs):
        return False
    titles = [line for line in head if line.strip() and not is_sample(line.split(",")[0].strip())]
    if not pairs or titles:
        return not pairs or len(split(titles[-1].lstrip("#% "), ",")) > 1
    raise ReadError(
        f"{pairs[0]!r} may be two numbers or one with a decimal comma; "
        f"say which mark is decimal with {option('decimal')}"
    )


def _holds_samples(cells: tuple[str, ...]) -> bool:
    """Tell whether a column is one of samples, gaps and all, rather than of labels."""
    filled = [cell for cell in cells if cell]
    return 2 * sum(map(is_sample, filled)) > len(filled) and 4 * len(filled) > len(cells)


def _first_line(head: list[str], delimiter: str, numeric: list[int]) -> int:
    """Return the index of the first line of samples, counting a damaged one as such."""

    def cells(i: int) -> list[str]:
        row = split(head[i], delimiter)
        return [row[j] if j < len(row) else "" for j in numeric]

    def is_damaged(i: int, whole: int) -> bool:
        row, filled = split(head[i], delimiter), [cell for cell in cells(i) if cell]
        # A setting such as "Rate,1000" or a title such as "Run 3" is none of these.
        return (
            (bool(filled) and is_sample(filled[0]) and _UNITS.fullmatch(filled[0]) is None)
            or sum(is_number(cell) and not cell.isdigit() for cell in filled) > 1
            or any(_WORD_AND_NUMBER.fullmatch(cell) for cell in filled)
            or head[i].count('"') % 2 == 1
            or (numeric[0] > 0 and _shape(row[0]) == _shape(split(head[whole], delimiter)[0]) != "")
        )

    lines = range(len(head))
    found = (i for enough in (all, any) for i in lines if enough(map(is_number, cells(i))))
    if (first := next(found, None)) is None:
        line = next((line for line in head if any(map(is_sample, split(line, delimiter)))), "")
        raise ReadError(f"has no line of plain numbers, only the likes of {line[:60]!r}")
    for i in reversed(range(first)):
        if split(head[i], delimiter):
            if not is_damaged(i, first):
                break
            first = i
    return first


def _shape(label: str) -> str:
    """Return a date or a numbered label with its digits masked, and "" for a plain word."""
    masked, count = re.subn(r"\d+", "0", label)
    return masked if count else ""


def _is_numbering(rows: list[list[str]]) -> bool:
    """Tell whether the first row is the 0, 1, ... that pandas writes over unnamed columns."""
    indexed = not rows[0][0]
    labels = rows[0][indexed:]
    fractions = not any(row[-1].lstrip("-").isdigit() for row in rows[1:] if row)
    counts = labels == [str(j) for j in range(len(labels))]
    return counts and (indexed or (len(labels) > 1 and fractions))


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
        f"{name} ({unit.strip('()[]')})"
        if (seconds_in(_bare(unit)) or _bare(unit).startswith("db")) and not split_unit(name)[1]
        else name
        for name, unit in zip(rows[-1], units + [""] * len(rows[-1]), strict=False)
    ]


def _bare(unit: str) -> str:
    return split_unit(f"({unit.strip('()[]')})")[1]


def _is_unit(cell: str) -> bool:
    return bool(_UNITS.fullmatch(cell.casefold()) or seconds_in(_bare(cell)))
