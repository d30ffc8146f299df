"""Find targets in I/Q by their Doppler, and write a table of hits and a picture."""

import argparse
import re
from io import BytesIO
from pathlib import Path

from .options import (
    READING,
    _channels,
    _rate,
    _span,
    add_reading_options,
    check_outputs,
    given,
    naming,
    printable,
)

_SHOWN = 10  # hits printed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``seaclutter detect``."""
    add = parser.add_argument
    add("file", metavar="FILE", help="the I/Q to search")
    add("--clutter", required=True, metavar="FILE", help="I/Q of the same sea, read as FILE is")
    add("--clutter-channels", type=_channels, metavar="LIST", help="default: as --channels")
    add("--clutter-span", type=_span, metavar="START:STOP", help="default: all of it")
    add("--pfa", type=_rate, default=1e-2, metavar="RATE", help="of dwells (default: 1e-2)")
    add("--pulses", type=int, default=64, metavar="N", help="pulses in a dwell (default: 64)")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="HITS.csv",
        help="the table, with the picture beside it as .png (default: FILE's name and -hits.csv)",
    )
    add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    """Print a summary and the strongest hits, once the table and the picture are written."""
    import matplotlib
    import numpy as np

    from ..compendium.files import write_whole
    from ..detection.doppler import detect
    from ..detection.plots import plot_dwells
    from ..plots import style
    from .analysis import read_settled

    table = args.output or Path(f"{Path(args.file).stem}-hits.csv")
    picture = table.parent / f"{table.stem}.png"
    check_outputs([table, picture], [Path(args.file), Path(args.clutter)])
    reading = given(args, READING)
    recording = read_settled(args.file, {}, **reading)
    reading |= {"span": args.clutter_span, "channels": args.clutter_channels or args.channels}
    clutter = read_settled(args.clutter, {}, **reading)
    if recording.rate and clutter.rate and abs(recording.rate / clutter.rate - 1) > 0.01:
        raise ValueError(
            f"the pulse rates differ: {recording.rate:g} Hz in {args.file}, "
            f"and {clutter.rate:g} Hz in {args.clutter}"
        )
    rate = recording.rate or clutter.rate
    with naming(f"{args.file}, with {args.clutter} as clutter"):
        c, sea = (np.ma.masked_invalid(each.samples) for each in (recording, clutter))
        found = detect(c, sea, args.pfa, pulses=args.pulses, rate=rate or 1.0)

    hits = found.table()
    # Without punctuation, a name cannot be a spreadsheet's formula.
    hits["cell"] = [re.sub(r"[^\w .]", "_", recording.channels[cell]) for cell in hits["cell"]]
    time, doppler = ("time_s", "doppler_hz") if rate else ("pulse", "doppler_cycles_per_pulse")
    hits.columns = ["dwell", "channel", time, doppler, "contrast_db"]
    matplotlib.use("Agg")
    style.use()
    png = BytesIO()
    plot_dwells(recording.samples, found, recording.channels).savefig(png, format="png")
    write_whole(picture, png.getvalue())
    write_whole(table, hits.to_csv(index=False, float_format="%.10g", lineterminator="\n"))

    tested = np.isfinite(found.contrast).sum()
    print(
        f"{len(hits):,} hits in {tested:,} dwells of {found.pulses} pulses; "
        f"clutter alone would give about {tested * args.pfa:.3g}, at a rate of {args.pfa:g}."
    )
    print(f"Status: {found.status}{found.reason and ': ' + found.reason}.")
    if found.extrapolates:
        print("The clutter is too short to test that rate, so the threshold is extrapolated.")
    if len(hits):
        strongest = hits.nlargest(_SHOWN, "contrast_db").sort_index().round({"contrast_db": 1})
        print(f"\nThe strongest:\n{strongest.to_string(index=False)}\n")
    notes = [f"Note: {note}." for note in dict.fromkeys(recording.notes + clutter.notes)]
    print(*map(printable, [*notes, f"Wrote {table}", f"Wrote {picture}"]), sep="\n")
    return 0
