"""The cells of a line of text, and the spelling of numbers in them."""

import csv
import re
import unicodedata
from contextlib import suppress

_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]?(\W*$|[,;\t]))|%|//|```|sep=)")
_MISSING = re.compile(r"[-+]?(nan|inf(inity)?)|n/?a|null|none|#[\w/]+[!?]?|[-–—?*.]+", re.I)
_NUMBER_WITH_UNIT = re.compile(
    r"(?!\d\d?\.\d\d?\.\d)\(?[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\)?\s*[^\d\s]{0,3}"
)
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark} ']\d{{3}})+({point}\d*)?")
    for mark, point in ((",", r"\."), (".", ","))
}


def number(cell: str, decimal: str) -> complex | None:
    """Return the real or complex number in a cell, or None if there is none."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    grouping = "," if decimal == "." else "."
    if _GROUPED[grouping].fullmatch(cell):
        cell = re.sub(f"[{grouping} ']", "", cell)
    if grouping in cell or "_" in cell:
        return None
    cell = cell.replace(",", ".").replace("D", "E")  # Fortran writes 1.5D+02
    with suppress(ValueError):
        # A lone i or j is a column's name, and (1.5) is an accountant's -1.5.
        if not re.search(r"[\d.]\s*\*?(im?|j)\)?$", cell, re.I):
            return float(cell)
        cell = re.sub(r"\s*([-+])\s*", r"\1", cell).replace("+-", "-")
        return complex(re.sub(r"\s*\*?(im?|I)(?=\)?$)", "j", cell))
    return None


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number with either decimal mark."""
    return number(cell, ".") is not None or number(cell, ",") is not None


def is_sample(cell: str) -> bool:
    """Tell whether a cell stands where a number should, even as "n/a" or "1.5 V"."""
    return bool(_NUMBER_WITH_UNIT.fullmatch(cell) or _MISSING.fullmatch(cell)) or is_number(cell)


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
    else:  # csv refuses a cell over 128 kB, as a long row is under a wrong delimiter
        cells = line.split(None if delimiter == " " else delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
