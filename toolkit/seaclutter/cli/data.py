"""Download the public recordings that the notebooks on measured data use."""

import argparse
import sys
from pathlib import Path

from ..compendium.places import DATA


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``seaclutter data``."""
    parser.add_argument(
        "--data", type=Path, default=DATA, metavar="FOLDER", help="where they go (default: data)"
    )


def run(args: argparse.Namespace) -> int:
    """Fetch what the folder lacks; return 1, saying what to fetch by hand, if any is missing."""
    from ..compendium.downloads import downloads

    missing = []
    for download in downloads().values():
        if download.is_intact(args.data):
            print(f"present  {download.file}")
            continue
        try:
            download.fetch(args.data)
        except ConnectionError as error:
            missing.append(f"{download.url}\n  as {args.data / download.file}\n  ({error})")
        else:
            print(f"fetched  {download.file}  ({download.credit})")
    if missing:
        print("These could not be fetched. Download each by hand and save it:", file=sys.stderr)
        print(*missing, sep="\n", file=sys.stderr)
    return int(bool(missing))
