"""What the name of a column or variable says about it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..numerics import Samples

MATLAB_NUMBERS = re.compile(r"double|single|u?int\d+")  # the classes of arrays that are read
_PARTS = ["real imaginary", "real imag", "re im", "inphase quadrature", "i q"]
_TIME = re.compile(r"(t|time|times|timestamp|datetime|seconds?|secs?|elapsed(time)?|zeit|temps)")
_AXIS = re.compile(
    r"(range|distance|depth|azimuth|elevation|bearing|angle|freq|frequency|lat|latitude|lon"
    r"|longitude)(s|m|km|deg|axis|bins?|cells?|gates?)?"
)
_RATE = re.compile(r"(fs|sr|prf|rate|sampl(e|ing)(rate|freq|frequency))(hz)?")
_UNIT = re.compile(
    r"\s*(?:[(\[](.*)[)\]]|(?:[_/, ]|(?<=time))\s*([mμunp\ufffd]?s|sec|seconds|hz))\s*$", re.I
)
# An undecodable byte before an s is the micro sign of a Windows code page.
_SECONDS = {"": 1.0, "m": 1e-3, "milli": 1e-3, "n": 1e-9, "nano": 1e-9, "p": 1e-12}
_SECONDS |= dict.fromkeys(["u", "μ", "micro", "\ufffd"], 1e-6)
_LONGER = {"minute": 60.0, "hour": 3600.0, "day": 86400.0}
# In a column's title these may mean a minimum or a polarisation, so alone they make nothing a time.
_SHORT = {"min": "minute", "h": "hour", "hr": "hour", "d": "day"}
# Without a unit, so large a count is a clock's milliseconds or less, and not seconds.
_MOST_SECONDS = 1e11


def split_unit(name: str) -> tuple[str, str]:
    """Return a name in lower case without its punctuation, and the unit that ended it."""
    name = unicodedata.normalize("NFKC", name).casefold()
    unit = _UNIT.search(name)
    stem = name[: unit.start()] if unit else name
    return re.sub(r"[\W_]", "", stem), (unit[1] or unit[2] or "").strip() if unit else ""


def seconds_in(unit: str) -> float | None:
    """Return the length of a unit of time in seconds, or None if it is not one."""
    match = re.fullmatch(r"(.*?)(s|secs?|seconds?)", unit)
    return _LONGER.get(unit.removesuffix("s")) or (_SECONDS.get(match[1]) if match else None)


def titled(name: object, units: object) -> str:
    """Return a variable's name with its ``units`` attribute, as a column's title would have it."""
    unit = str(units).partition(" since ")[0]
    return f"{name} ({_SHORT.get(unit, unit)})" if unit else str(name)


def is_time(name: str) -> bool:
    """Tell whether a name, or its unit, is that of a time axis."""
    stem, unit = split_unit(name)
    # A unit counts only in brackets: x_s or y_ps are as likely to be signals.
    return bool(_TIME.fullmatch(stem) or (seconds_in(unit) and name.endswith((")", "]"))))


def is_axis(name: str) -> bool:
    """Tell whether a variable or a struct's field is named as time or a coordinate."""
    name = name.rpartition(".")[2]
    return is_time(name) or bool(_AXIS.fullmatch(split_unit(name)[0]))


def is_rate(name: str) -> bool:
    """Tell whether a name is that of a sample rate in hertz."""
    stem, unit = split_unit(name)
    return bool(_RATE.fullmatch(stem)) and unit in ("", "hz")


@np.errstate(invalid="ignore")  # silence in decibels is minus infinity
def even_step(times: Samples) -> float | None:
    """Return the step of a rising axis without gaps, allowing for rounded values, or None."""
    if len(times) < 2 or times.dtype.kind == "c" or not times[-1] > times[0]:
        return None
    step = (times[-1].item() - times[0].item()) / (len(times) - 1)
    return step if np.abs(np.diff(times) - step).max() < 0.6 * step else None


def rate_of(times: Samples, name: str, notes: list[str]) -> float | None:
    """Return the rate in hertz that a time axis implies, and note how it was found."""
    unit = split_unit(name)[1]
    if not (step := even_step(times)):
        notes.append(f"no rate: {name!r} has gaps, uneven steps or unreadable values")
    elif not (seconds := seconds_in(_SHORT.get(unit, unit) or "s")) or (
        not unit and times[0] >= _MOST_SECONDS
    ):
        notes.append(f"no rate: the unit of {name!r} is not known")
    else:
        notes.append(f"the rate comes from {name!r}" + ("" if unit else ", taken to be in seconds"))
        return float(f"{1 / (step * seconds):.9g}")
    return None


def iq_pairs(names: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Return the places of I and Q among names, by label: "hh" for Ihh and Qhh, else "iq"."""
    stems = [split_unit(name)[0] for name in names]
    counts = Counter(stems)
    places = {stem: place for place, stem in enumerate(stems) if counts[stem] == 1}
    pairs: dict[str, tuple[int, int]] = {}
    for stem, place in places.items():
        for i, q in map(str.split, _PARTS):
            for match in re.finditer(f"^{i}|{i}(?=\\d*$)", stem):
                before, after = stem[: match.start()], stem[match.end() :]
                if before + q + after in places:
                    label = before + after or "iq"
                    pairs.setdefault(label, (place, places[before + q + after]))
    return pairs
