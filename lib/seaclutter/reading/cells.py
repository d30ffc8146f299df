"""The spelling of numbers in the cells of a text file."""

import re
import unicodedata
from collections.abc import Sequence

from .table import ReadError, option

_MISSING = re.compile(r"[-+]?(nan|inf(inity)?)|n/?a|null|none|#[\w/]+[!?]?|[-–—?*.]+", re.I)
_NUMBER_WITH_UNIT = re.compile(r"\(?[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\)?\s*[^\d\s]{0,3}")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark} ']\d{{3}})+({point}\d*)?")
    for mark, point in ((",", r"\."), (".", ","))
}
_OTHER = {".": ",", ",": "."}


def number(cell: str, decimal: str) -> complex | None:
    """Return the real or complex number in a cell, or None if there is none.

    >>> number("1.234,5", ","), number("1.5 + 2i", "."), number("1,5", ".")
    (1234.5, (1.5+2j), None)
    """
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    grouping = _OTHER[decimal]
    if _GROUPED[grouping].fullmatch(cell):
        cell = re.sub(f"[{grouping} ']", "", cell)
    if grouping in cell or "_" in cell:
        return None
    cell = cell.replace(",", ".").replace("D", "E")  # Fortran writes 1.5D+02
    try:
        return float(cell)
    except ValueError:
        # A lone i or j is a column's name, and (1.5) is an accountant's -1.5.
        if not re.search(r"[\d.]\s*\*?[ij]\)?$", cell, re.I):
            return None
    try:
        cell = re.sub(r"\s*([-+])\s*", r"\1", cell).replace("+-", "-")
        return complex(re.sub(r"\s*\*?[iI](?=\)?$)", "j", cell))
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number with either decimal mark."""
    return number(cell, ".") is not None or number(cell, ",") is not None


def is_sample(cell: str) -> bool:
    """Tell whether a cell stands where a number should, even as "n/a" or "1.5 V"."""
    return bool(_NUMBER_WITH_UNIT.fullmatch(cell) or _MISSING.fullmatch(cell)) or is_number(cell)


def decimal_mark(columns: Sequence[Sequence[str]], delimiter: str) -> str:
    """Return the decimal mark that the cells bear out, or ask when they could have either."""
    votes = {".": 0, ",": 0}
    doubtful = ""
    for column in columns:
        for cell in column:
            fits = [mark for mark in votes if number(cell, mark) is not None]
            if len(fits) == 1:
                votes[fits[0]] += 1
            elif (fits and "," in cell) or (
                fits and "." in cell and delimiter == ";" and any(map(str.isdigit, column))
            ):
                doubtful = cell
    if any(votes.values()) or not doubtful:
        return max(votes, key=votes.__getitem__)
    if delimiter == ";" and "," in doubtful:
        return ","
    raise ReadError(
        f"{doubtful!r} may hold a decimal mark or a thousands mark; "
        f"say which mark is decimal with {option('decimal')}"
    )
