"""A table as LaTeX that needs no package, and in which every text stays text."""

import unicodedata

import pandas as pd

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return rf"$\{name.title() if letter.isupper() else name}$"


_AS_TEXT = str.maketrans(
    {sign: rf"\{sign}" for sign in "#$%&_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after a line's \\ they would be its options
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "\n": " ", "\r": " "}
    | {"−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "≈": r"$\approx$", "∞": r"$\infty$"}
    | {letter: _greek(letter) for letter in _GREEK}
)


def tabular(frame: pd.DataFrame, caption: str = "") -> str:
    r"""The columns of `frame` as a ``tabular``, with `caption` in small print below.

    Examples
    --------
    >>> import pandas as pd
    >>> from seaclutter.compendium.latex import tabular
    >>> print(tabular(pd.DataFrame({"file": ["a_1.wav"], "σ": ["5%"]})), end="")
    \begin{tabular}{lr}
    \hline
    file & $\sigma$ \\
    \hline
    a\_1.wav & 5\% \\
    \hline
    \end{tabular}
    """
    heads = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame]
    head, *rows = (
        " & ".join(str(cell).translate(_AS_TEXT) for cell in row) + r" \\"
        for row in [heads, *frame.to_numpy(object)]
    )
    columns = "l".ljust(len(heads), "r")
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *rows, r"\hline"]
    small_print = [rf"\par{{\small {caption.translate(_AS_TEXT)}\par}}"] if caption else []
    return "\n".join([*lines, r"\end{tabular}", *small_print, ""])
