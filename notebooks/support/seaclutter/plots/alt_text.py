"""A figure in words, for readers who cannot see it."""

import re

from matplotlib.figure import Figure
from matplotlib.legend import Legend


def alt_text(figure: Figure) -> str:
    r"""Describe a figure by its own titles, axis labels and legends, or else by its text.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from seaclutter.plots.alt_text import alt_text
    >>> ax = Figure().subplots(subplot_kw={"title": "Tail", "xlabel": r"$\sigma$", "ylabel": "P"})
    >>> _ = ax.legend(ax.plot([1, 2]), ["Pareto"])
    >>> alt_text(ax.figure)
    'Tail: P against sigma. Shown: Pareto.'
    """
    sentences = [figure.get_suptitle()]
    for ax in figure.axes:
        title = ax.get_title("left") or ax.get_title()
        y, x = ax.get_ylabel() or figure.get_supylabel(), ax.get_xlabel() or figure.get_supxlabel()
        axes = " against ".join(filter(None, [y, x]))
        words = "; ".join(text.get_text() for text in ax.texts)  # all that a flow chart has
        sentences.append(": ".join(filter(None, [title, axes or words])))
    keys = (text.get_text() for legend in figure.findobj(Legend) for text in legend.get_texts())
    if shown := "; ".join(dict.fromkeys(keys)):
        sentences.append(f"Shown: {shown}")
    text = " ".join(f"{sentence}." for sentence in dict.fromkeys(sentences) if sentence)
    return " ".join(re.sub(r"\\math\w+|[$\\{}]", "", text).split())
