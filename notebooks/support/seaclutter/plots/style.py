"""The one style: print sizes, and the colour, marker and dash that each method keeps."""

from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style

COLUMN = 3.4
"""Width of a figure in one column of a journal, in inches."""
PAGE = 7.0
"""Width of a figure across the page, in inches."""

# Okabe and Ito's palette, with Paul Tol's wine and indigo where it runs out.
BLUE, VERMILION, GREEN, PINK = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, WINE, INDIGO = "#E69F00", "#56B4E9", "#882255", "#332288"
BLACK, GREY, LIGHT_GREY = "#000000", "#777777", "#CFCFCF"

_LONG_DASH, _DASH_DOT_DOT, _SHORT_DASH = (0, (6, 1.5)), (0, (3, 1, 1, 1, 1, 1)), (0, (2, 2))


class Look(NamedTuple):
    """How a method is named and drawn."""

    label: str
    color: str
    marker: str
    linestyle: str | tuple[float, tuple[float, ...]]


LOOKS = {
    # References
    "data": Look("Samples", GREY, ".", "-"),
    "truth": Look("True law", BLACK, "*", _SHORT_DASH),
    "bound": Look("Cramér–Rao bound", BLACK, "", "-"),
    "paper": Look("Paper", BLACK, "x", ":"),
    # Estimators of the Pareto law, by their names in fit_pareto
    "moments": Look("2nd/4th moments", ORANGE, "s", "--"),
    "fractional-moments": Look("Fractional moments", GREEN, "^", "-."),
    "zlogz": Look("z log z", PINK, "D", ":"),
    "fractional-zlogz": Look("Fractional z log z", SKY, "v", _DASH_DOT_DOT),
    "score": Look("Likelihood, 1-D", WINE, "P", _SHORT_DASH),
    "mle": Look("Likelihood, 2-D", BLUE, "o", "-"),
    "histogram": Look("Histogram fit", VERMILION, "X", _LONG_DASH),
    "histogram-exact": Look("Histogram fit, exact", GREY, "x", "-"),
    "bipercentile": Look("Two percentiles", INDIGO, "<", "--"),
    "truncated": Look("Truncated", GREY, ">", "-."),
    # Solvers
    "exact": Look("Exact", BLUE, "o", "-"),
    "pso": Look("PSO", INDIGO, "h", "-."),
    "hpso": Look("HPSO", VERMILION, "X", _LONG_DASH),
    "hpso-full": Look("HPSO, no stall rule", WINE, "P", _SHORT_DASH),
    "pso-crossover": Look("PSO + crossover", SKY, "v", ":"),
    "pso-inertia": Look("PSO + falling inertia", ORANGE, "s", "--"),
    # Laws of reverberation
    "gaussian": Look("Gaussian", ORANGE, "s", "--"),
    "stable": Look("Stable, likelihood", GREEN, "^", "-."),
    "stable-log-moments": Look("Stable, log moments", PINK, "v", ":"),
    "mixture": Look("Gaussian mixture", BLUE, "o", "-"),
    # Laws of clutter
    "pareto": Look("Pareto", BLUE, "o", "-"),
    "rayleigh": Look("Rayleigh", ORANGE, "s", "--"),
    "k": Look("K", GREEN, "^", "-."),
    "weibull": Look("Weibull", PINK, "D", ":"),
    "lognormal": Look("Log-normal", SKY, "v", _DASH_DOT_DOT),
    "inverse-gaussian": Look("Inverse Gaussian", WINE, "P", _SHORT_DASH),
    "pareto-noise": Look("Pareto and noise", INDIGO, "h", _LONG_DASH),
    "k-noise": Look("K and noise", GREY, "<", _DASH_DOT_DOT),
    "rayleigh-mixture": Look("Rayleigh mixture", VERMILION, "X", "-."),
    "threshold": Look("threshold()", BLACK, "*", "-"),
}


def use() -> None:
    """Draw every later figure in the project's style."""
    matplotlib.style.use(Path(__file__).with_name("seaclutter.mplstyle"))


def looks(methods: Iterable[str]) -> dict[str, dict[str, Any]]:
    """`marked` for each of `methods`. Those not in `LOOKS` get looks that no other method has.

    Examples
    --------
    >>> from seaclutter.plots import style
    >>> [look["label"] for look in style.looks(["pso", "Mine"]).values()]
    ['PSO', 'Mine']
    """
    # The three lengths share no factor, so 60 methods all differ.
    colors = cycle(["#8C510A", "#999933", "#AA4499", "#44AA99"])
    markers, dashes = cycle("dp8H1"), cycle([(0, (8, 1, 1, 1)), (0, (1, 0.6)), (0, (4, 3))])
    return {
        method: marked(method)
        if method in LOOKS
        else Look(method, next(colors), next(markers), next(dashes))._asdict()
        for method in methods
    }


def line(method: str, **changes: Any) -> dict[str, Any]:
    """Keywords of ``Axes.plot`` for a method's smooth curve: its label, colour and dash.

    Examples
    --------
    >>> from seaclutter.plots import style
    >>> style.line("moments", label="Eq. 9")
    {'label': 'Eq. 9', 'color': '#E69F00', 'marker': '', 'linestyle': '--'}
    """
    return marked(method, marker="") | changes


def marked(method: str, **changes: Any) -> dict[str, Any]:
    """Keywords of ``Axes.plot`` or ``Axes.errorbar`` for a method's points, joined by its dash.

    Examples
    --------
    >>> from seaclutter.plots import style
    >>> style.marked("moments")["marker"]
    's'
    """
    return LOOKS[method]._asdict() | changes
