"""The faults that a caller knows of, which override the inspection."""

from collections.abc import Mapping
from math import inf
from typing import Any, NamedTuple

import numpy as np

Faults = str | Mapping[str, Any] | None
"""None to inspect, "none", or any of {"step": …, "rails": (low, high), "offset": …}."""


class Declared(NamedTuple):
    """Those left None are looked for; and padding and imbalance too, if `look` is set."""

    step: float | None = None
    low: float | None = None
    high: float | None = None
    offset: complex | None = None
    look: bool = True


def declared_faults(faults: Faults, kind: str) -> Declared:
    """Check a caller's `faults`, for samples of this kind."""
    if faults is None:
        return Declared()
    if faults == "none":
        return Declared(0.0, -inf, inf, 0j, look=False)
    if not isinstance(faults, Mapping) or set(faults) - {"step", "rails", "offset"}:
        raise ValueError(f'faults is "none", or a dict of step, rails and offset, not {faults!r}')
    step = faults.get("step")
    offset: Any = faults.get("offset")
    if step is not None and not (_is_number(step, "iuf") and step >= 0):
        raise ValueError(f"the step must be zero or positive, not {step!r}")
    if isinstance(offset, list | tuple) and len(offset) == 2:  # I and Q, as JSON holds them
        offset = complex(*offset)
    if offset is not None and not _is_number(offset, "iufc"):
        raise ValueError(f"the offset must be a finite number, not {offset!r}")
    if kind != "iq" and np.imag(offset or 0):
        raise ValueError("only I/Q samples can have a complex offset")
    low, high = _rails(faults.get("rails"))
    if kind in ("amplitude", "intensity") and high is not None and high <= 0:
        raise ValueError(
            f"the upper rail is {high:g}, but an {kind} is positive; is it in decibels?"
        )
    return Declared(step, low, high, offset)


def _rails(rails: Any) -> tuple[float | None, float | None]:
    if rails is None:
        return None, None
    if np.shape(rails) == (2,) and all(end is None or _is_number(end, "iuf") for end in rails):
        low, high = -inf if rails[0] is None else rails[0], inf if rails[1] is None else rails[1]
        if low < high:
            return float(low), float(high)
    raise ValueError(f"rails are (low, high), either of which may be None, not {rails!r}")


def _is_number(value: object, kinds: str) -> bool:
    number = np.asarray(value)
    return not number.ndim and number.dtype.kind in kinds and bool(np.isfinite(number))
