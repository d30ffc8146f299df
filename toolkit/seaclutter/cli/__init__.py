"""The ``seaclutter`` command.

Each subcommand is a module of this package with ``add_arguments(parser)`` and
``run(args) -> int``. The first line of its docstring is its help, and it keeps heavy imports
inside ``run``, so that every command starts quickly.
"""

import argparse
import io
import sys
from collections.abc import Sequence

from . import data, detect, figures, fit, report, survey
from .options import printable


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status.

    A ``ValueError`` or ``OSError`` is the user's to mend, so it becomes one line on standard
    error and status 1. Anything else is our fault and keeps its traceback.
    """
    parser = argparse.ArgumentParser(
        prog="seaclutter", description="Statistics of radar sea clutter and sonar reverberation."
    )
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for module in fit, report, survey, detect, figures, data:
        name = module.__name__.rpartition(".")[2]
        summary = (module.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the console's code page
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(args.run(args))
    except BrokenPipeError:  # as under `head`
        return 141
    except (ValueError, OSError) as error:
        cause = " ".join(map(str.strip, str(error).splitlines()))
    except MemoryError:
        cause = "out of memory; take less at a time, with --span or --channels"
    except KeyboardInterrupt:
        print("seaclutter: interrupted", file=sys.stderr)
        return 130
    print(f"seaclutter: {printable(cause)}", file=sys.stderr)
    return 1
