"""Fit each channel of a recording and print a short table."""

import argparse
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from typing import TYPE_CHECKING, Any

from .options import FITTING, READING, add_options, given, naming, printable

if TYPE_CHECKING:
    from ..detection.thresholds import Threshold
    from .analysis import Analysis

LONG = 2_000_000  # samples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``seaclutter fit``."""
    parser.add_argument("file", metavar="FILE", help="the recording")
    parser.add_argument("--json", action="store_true", help="print a list, an object a channel")
    add_options(parser)


def run(args: argparse.Namespace) -> int:
    """Print the fits. A channel that cannot be fitted gets a status, unless none can."""
    from ..fitting.fit import plain
    from .analysis import Analysis, analyse_all, read_settled

    choices = given(args, FITTING)
    recording = read_settled(args.file, given(args, READING), **choices)
    objects, tables = [], []
    steps = 1 + bool(args.pfa) + len(recording.channels)
    with naming(args.file), _progress(steps, recording.samples.size) as advance:
        results = analyse_all(recording, **choices)
        advance()
        levels = _thresholds(results, args.pfa, args.looks) if args.pfa else {}
        advance(bool(args.pfa))
        for i, (name, result) in enumerate(zip(recording.channels, results, strict=True)):
            if isinstance(result, Analysis):
                fields, rows = _fields(result, levels.get(i)), _rows(result, levels.get(i))
            else:
                fields = {"model": None, "parameters": {}, "status": result.status, "n": 0}
                fields["error"] = str(result)
                rows = [("status", f"{result.status}: {result}")]
            objects.append(
                {"channel": name, **fields, "rate": recording.rate, "notes": recording.notes}
            )
            alone = len(results) == 1 and name in ("0", "iq")
            title = args.file if alone else f"{args.file}, channel {name}"
            tables.append([title, *(f"  {label:<11} {text}" for label, text in rows)])
            advance()
    if args.json:
        print(json.dumps(plain(objects), indent=2, allow_nan=False))
        return 0
    if recording.notes:
        tables.append([f"Note: {note}." for note in recording.notes])
    print("\n\n".join("\n".join(map(printable, lines)) for lines in tables))
    return 0


@contextmanager
def _progress(steps: int, samples: int) -> Iterator[Callable[..., Any]]:
    """A bar on standard error, for a file that is large enough to keep its user waiting."""
    if samples < LONG:
        yield lambda *_: None
        return
    from tqdm import tqdm

    with tqdm(total=steps, desc="fitting", unit="step", leave=False) as bar:
        yield bar.update


def _thresholds(results: list[Any], pfa: float, looks: float | None) -> "dict[int, Threshold]":
    """Each fitted channel's threshold. Channels that were fitted together go together again."""
    from ..detection.thresholds import threshold

    of = cache(lambda fit: threshold(fit.record, pfa, looks=looks))
    return {
        i: of(each.fit) if each.batch is None else of(each.batch)[each.column]
        for i, each in enumerate(results)
        if not isinstance(each, Exception)
    }


def _fields(analysis: "Analysis", level: "Threshold | None") -> dict[str, Any]:
    fields = analysis.fit.to_dict() | {
        "kind": analysis.fit.health.kind,
        "ks": analysis.ks,
        "reason": analysis.fit.reason,
    }
    fields["intervals"] = {name: list(ends) for name, ends in analysis.intervals.items()}
    if level:
        fields["threshold"] = asdict(level)
    return fields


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
    rows += [(each.label, estimate(*each[2:])) for each in analysis.parameters()]
    rows += [row for row in usual.items() if row[0] not in ("model", "n", *fit.model.printed)]
    rows += [("K-S", f"{analysis.ks:.4f}")]
    if level and level.status != "ok":
        rows += [("threshold", f"none: {level.reason or level.status}")]
    elif level:
        reach = ", too few of them independent to check the rate" if level.extrapolates else ""
        rows += [
            ("threshold", f"{estimate(level.value, *level.interval)} for a rate of {level.pfa:g}"),
            (
                "",
                f"basis: {level.basis}; {level.exceedances} of its own samples exceed it{reach}",
            ),
            ("", "on a later stretch, expect a rate of {:.2g} to {:.2g}".format(*level.later)),
        ]
    return rows
