"""The options that `fit`, `report` and `survey` share: how to read a file and what to fit."""

import re
from argparse import Action, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

READING = (
    *("variable", "channels", "span", "iq", "transpose", "rate", "repair", "correct"),
    *("dtype", "channel_count", "offset", "decimal", "encoding", "max_bytes", "header", "pings"),
)
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
FITTING = ("model", "method", "kind", "k", "looks", "faults")


def add_options(parser: ArgumentParser, methods: bool = True) -> None:
    """Add the options of `seaclutter.read` and of `analysis.analyse_all`."""
    add = parser.add_argument_group("what to fit").add_argument
    add(
        "--model",
        help="pareto (default for I/Q or non-negative samples), mixture (default for signed "
        "ones), gaussian, stable, rayleigh, k, weibull, lognormal, inverse-gaussian, "
        "pareto-noise, k-noise or rayleigh-mixture",
    )
    if methods:
        add("--method", help="for pareto: mle, moments, zlogz, histogram, truncated and others")
        add("-k", "--components", dest="k", type=int, metavar="K", help="fix a mixture's order")
    add("--kind", choices=("amplitude", "intensity", "db", "signed"), help="what real samples are")
    add("--pfa", type=_rate, metavar="RATE", help="give the threshold for this false-alarm rate")

    add(
        "--looks",
        type=float,
        metavar="L",
        help="intensities averaged in a sample (default: 1, unless they clearly show more)",
    )
    add("--pings", action="store_const", const=True, help="fit the tails of a waveform's pings")

    add = parser.add_argument_group("the receiver's faults, where they are known").add_argument
    add("--step", action=_Fault, type=float, metavar="SIZE", help="the ADC step, or 0 for none")
    add(
        "--rails",
        action=_Fault,
        type=_rails,
        metavar="LOW:HIGH",
        help="as in --rails=-128:127, or :255",
    )
    add(
        "--dc-offset",
        action=_Fault,
        type=_offset,
        metavar="I[,Q]",
        help="to subtract; 0 keeps a steady target",
    )
    add("--faults", action=_Fault, choices=("none",), help="take the samples at face value")
    add_reading_options(parser)


class _Fault(Action):
    """Gathers the declared faults into the one dict that the fits take."""

    def __call__(
        self,
        parser: ArgumentParser,
        namespace: Namespace,
        values: object,
        option: str | None = None,
    ) -> None:
        known = namespace.faults or {}
        name = self.dest.removeprefix("dc_")
        if known and "none" in (known, values):
            parser.error("--faults none leaves no fault to declare")
        namespace.faults = values if name == "faults" else known | {name: values}


def add_reading_options(parser: ArgumentParser) -> None:
    """Add the options of `seaclutter.read`."""
    add = parser.add_argument_group("how to read").add_argument
    add(
        "--variable",
        "--polarisation",
        type=_names,
        action="extend",
        metavar="NAME[,NAME]",
        help="the array, IPIX polarisation or zip member",
    )
    add(
        "--channels",
        "--bins",
        type=_channels,
        action="extend",
        metavar="LIST",
        help="columns by name or from 0, as in 0,3 or 800:810 or CH1",
    )
    add("--span", type=_span, metavar="START:STOP", help="samples from START up to STOP")
    add(
        "--iq",
        action=BooleanOptionalAction,
        help="pair columns as I and Q, or keep them as separate channels",
    )
    add("--transpose", action="store_const", const=True, help="the array has time last")
    add("--rate", type=float, metavar="HZ", help="the sample rate, in place of the file's")
    add(
        "--repair",
        action=BooleanOptionalAction,
        help="restore unsigned bytes that were read as signed",
    )
    add(
        "--correct",
        action=BooleanOptionalAction,
        help="IPIX's I/Q correction (default for IPIX and --repair)",
    )
    add("--dtype", metavar="TYPE", help="read raw samples, such as int16, '>f4' or complex64")
    add("--channel-count", type=int, metavar="N", help="interleaved columns of raw samples")
    add("--offset", type=int, metavar="BYTES", help="the header before raw samples")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark of text: . or ,")
    add(
        "--header",
        action=BooleanOptionalAction,
        help="whether text's first line of numbers is a header",
    )
    add("--encoding", metavar="NAME", help="of text with no byte-order mark (default: utf-8)")
    add("--max-bytes", type=_size, metavar="SIZE", help="the size limit, as in 16G (default: 4G)")


def given(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return those of the named options that the user set."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is a folder, an input under any name, or another of the outputs."""

    def identity(path: Path) -> object:
        return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()

    taken = dict.fromkeys(map(identity, inputs), "an input")
    for output in outputs:
        if output.is_dir():
            raise ValueError(f"{output} is a folder; name a file to write")
        if identity(output) in taken:
            raise ValueError(f"{output} is also {taken[identity(output)]}; write to another file")
        taken[identity(output)] = "another output"


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Put a file's name before any complaint about its samples, and spell options as flags."""
    try:
        yield
    except ValueError as error:
        cause = re.sub(r"""\bkind=["'](\w+)["']""", r"--kind \1", str(error))
        raise ValueError(f"{file}: {cause}") from error


def printable(line: str) -> str:
    """Spell out the control characters in a name, so that a terminal shows them as text."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)


def _groups(pattern: str, text: str, form: str) -> tuple[str, ...]:
    """The parts of an option's value, which must match a pattern that `form` puts in words."""
    if not (match := re.fullmatch(pattern, text, re.I)):
        raise ArgumentTypeError(f"{form}, not {text!r}")
    return match.groups("")


def _rate(text: str) -> float:
    if not re.fullmatch(_NUMBER, text) or not 0 < float(text) < 1:
        raise ArgumentTypeError(f"a rate lies between 0 and 1, as 1e-4 does, not {text!r}")
    return float(text)


def _rails(text: str) -> list[float | None]:
    ends = _groups(f"({_NUMBER})?:({_NUMBER})?", text, "rails are LOW:HIGH, as in -128:127")
    return [float(end) if end else None for end in ends]


def _offset(text: str) -> float | list[float]:
    i, q = _groups(f"({_NUMBER})(?:,({_NUMBER}))?", text, "an offset is a number, or I,Q")
    return [float(i), float(q)] if q else float(i)


def _names(text: str) -> list[str]:
    """Split at commas, except those written ``\\,``."""
    return [name.strip().replace("\\,", ",") for name in re.split(r"(?<!\\),", text)]


def _channels(text: str) -> list[int | str]:
    channels: list[int | str] = []
    for name in _names(text):
        if ends := re.fullmatch(r"(\d{0,7}):(\d{1,7})", name):
            channels += range(int(ends[1] or 0), int(ends[2]))
        else:
            channels.append(int(name) if re.fullmatch(r"-?\d+", name) else name)
    return channels


def _span(text: str) -> list[int | None]:
    ends = _groups(r"(-?\d+)?:(-?\d+)?", text, "a span is START:STOP in samples")
    return [int(end) if end else None for end in ends]


def _size(text: str) -> int:
    size, prefix = _groups(
        r"(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?", text, "a size is like 500M or 16G"
    )
    return int(float(size) * 1024 ** ["", *"KMGT"].index(prefix.upper()))
