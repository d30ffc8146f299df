"""Fit each channel of a recording and print a short table."""

import argparse
import json
from functools import cache
from typing import TYPE_CHECKING

from .options import FITTING, READING, add_options, given, naming, printable

if TYPE_CHECKING:
    from ..detection.thresholds import Threshold
    from .analysis import Analysis

LONG = 2_000_000  # samples that keep a user waiting, and so get a progress bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``seaclutter fit``."""
    parser.add_argument("file", metavar="FILE", help="the recording")
    parser.add_argument("--json", action="store_true", help="print a list, an object a channel")
    add_options(parser)


def run(args: argparse.Namespace) -> int:
    """Print the fits. A channel that cannot be fitted gets a status, unless none can."""
    from tqdm import tqdm

    from ..detection.thresholds import threshold
    from ..fitting.fit import plain
    from .analysis import Analysis, analyse_all, read_settled

    choices = given(args, FITTING)
    recording = read_settled(args.file, choices, **given(args, READING))
    objects = []
    tables = []
    quiet = recording.samples.size < LONG
    bar = tqdm(recording.channels, "fitting", unit="channel", leave=False, disable=quiet)
    level_of = cache(lambda fit: threshold(fit.record, args.pfa, looks=args.looks))
    with naming(args.file), bar:
        for name, result in zip(bar, analyse_all(recording, **choices), strict=True):
            if isinstance(result, Analysis):
                # Channels that were fitted together get their thresholds together.
                level = level_of(result.batch or result.fit) if args.pfa else None
                if level and result.batch:
                    level = level[result.column]
                fields = _fields(result, level)
                rows = _rows(result, level)
            else:
                fields = {"model": None, "parameters": {}, "status": result.status, "n": 0}
                fields["error"] = str(result)
                rows = [("status", f"{result.status}: {result}")]
            objects.append(
                {"channel": name, **fields, "rate": recording.rate, "notes": recording.notes}
            )
            alone = recording.channels in (("0",), ("iq",))
            title = args.file if alone else f"{args.file}, channel {name}"
            tables.append([title, *(f"  {label:<11} {text}" for label, text in rows)])
    if recording.notes:
        tables.append([f"Note: {note}." for note in recording.notes])
    if args.json:
        print(json.dumps(plain(objects), indent=2, allow_nan=False))
    else:
        print("\n\n".join("\n".join(map(printable, lines)) for lines in tables))
    return 0


def _fields(analysis: "Analysis", level: "Threshold | None") -> dict[str, object]:
    fit = analysis.fit
    return fit.to_dict() | {
        "kind": fit.health.kind,
        "ks": analysis.ks,
        "reason": fit.reason,
        "intervals": analysis.intervals,
        **({"threshold": vars(level)} if level else {}),
    }


def _rows(analysis: "Analysis", level: "Threshold | None") -> list[tuple[str, str]]:
    from ..rivals.models import KIND_NAMES

    def estimate(value: float, low: float, high: float) -> str:
        return (
            f"{value:<z11.4g} (95 %: {low:z.4g} to {high:z.4g})" if low <= high else f"{value:z.4g}"
        )

    fit = analysis.fit
    usual = dict(fit.rows())
    rows = [("samples", f"{fit.n:,}, taken as {KIND_NAMES[fit.health.kind]}")]
    rows += [("model", usual["model"])]
    rows += [(label, estimate(*numbers)) for label, numbers in analysis.parameters().items()]
    rows += [row for row in usual.items() if row[0] not in ("model", "n", *fit.model.printed)]
    rows += [("K-S", f"{analysis.ks:.4f}")]
    if level and level.status != "ok":
        rows += [("threshold", f"none: {level.reason or level.status}")]
    elif level:
        reach = ", too few of them independent to check the rate" if level.extrapolates else ""
        rows += [
            ("threshold", f"{estimate(level.value, *level.interval)} for a rate of {level.pfa:g}"),
            ("", f"basis: {level.basis}; {level.exceedances} of its own samples exceed it{reach}"),
            ("", "on a later stretch, expect a rate of {:.2g} to {:.2g}".format(*level.later)),
        ]
    if level and level.outliers:
        rows += [("outliers", f"{level.outliers} far above the rest, set aside for the threshold")]
    return rows
