"""Fit each channel of a recording and print a short table."""

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from .options import FITTING, READING, add_options, given, naming, printable

if TYPE_CHECKING:
    from ..detection.thresholds import Threshold
    from .analysis import Analysis


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``seaclutter fit``."""
    parser.add_argument("file", metavar="FILE", help="the recording")
    parser.add_argument("--json", action="store_true", help="print a list, an object a channel")
    add_options(parser)


def run(args: argparse.Namespace) -> int:
    """Print the fits. A channel that cannot be fitted gets a status, unless none can."""
    from ..fitting.fit import plain
    from .analysis import Analysis, analyse_all, channels_of, read_settled

    choices = given(args, FITTING)
    recording = read_settled(args.file, given(args, READING), **choices)
    objects, tables = [], []
    with naming(args.file):
        results = analyse_all(recording, **choices)
        for (name, x), result in zip(channels_of(recording), results, strict=True):
            if isinstance(result, Analysis):
                level = _threshold(x, result, args.pfa)
                fields, rows = _fields(result, level), _rows(result, level)
            else:
                fields = {"model": None, "parameters": {}, "status": result.status, "n": 0}
                fields["error"] = str(result)
                rows = [("status", f"{result.status}: {result}")]
            objects.append(
                {"channel": name, **fields, "rate": recording.rate, "notes": recording.notes}
            )
            title = (
                args.file
                if len(results) == 1 and name in ("0", "iq")
                else f"{args.file}, channel {name}"
            )
            tables.append([title, *(f"  {label:<11} {text}" for label, text in rows)])
    if args.json:
        print(json.dumps(plain(objects), indent=2, allow_nan=False))
        return 0
    if recording.notes:
        tables.append([f"Note: {note}." for note in recording.notes])
    print("\n\n".join("\n".join(map(printable, lines)) for lines in tables))
    return 0


def _threshold(x: Any, analysis: "Analysis", pfa: float | None) -> "Threshold | None":
    if pfa is None:
        return None
    from ..detection.thresholds import threshold

    return threshold(x, pfa, kind=analysis.fit.health.kind)


def _fields(analysis: "Analysis", level: "Threshold | None") -> dict[str, Any]:
    fields = analysis.fit.to_dict() | {"kind": analysis.fit.health.kind, "ks": analysis.ks}
    fields["intervals"] = {name: list(ends) for name, ends in analysis.intervals.items()}
    if level:
        fields["threshold"] = asdict(level) | {"interval": list(level.interval)}
    return fields


def _rows(analysis: "Analysis", level: "Threshold | None") -> list[tuple[str, str]]:
    from .analysis import KIND_NAMES

    def estimate(value: float, low: float, high: float) -> str:
        return (
            f"{value:<z11.4g} (95 %: {low:z.4g} to {high:z.4g})" if low <= high else f"{value:z.4g}"
        )

    fit = analysis.fit
    usual = dict(fit.rows())
    rows = [("samples", f"{fit.n:,}, taken as {KIND_NAMES[fit.health.kind]}")]
    rows += [("model", usual["model"])]
    rows += [(each.label, estimate(*each[2:])) for each in analysis.parameters()]
    rows += [row for row in usual.items() if row[0] not in ("model", "n", *fit.model.parameters)]
    rows += [("K-S", f"{analysis.ks:.4f}")]
    if level:
        reach = "beyond what this record can test" if level.extrapolates else "tested"
        rows += [
            ("threshold", f"{estimate(level.value, *level.interval)} for a rate of {level.pfa:g}"),
            ("", f"basis: {level.basis}; {reach}; {level.exceedances} samples exceed it"),
        ]
    return rows
