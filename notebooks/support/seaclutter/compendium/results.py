"""Showing a notebook's figures, tables and verdicts, and saving them under its stem."""

import html
import json
import textwrap
from collections.abc import Mapping
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import publish_display_data
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from ..plots.alt_text import alt_text
from ..plots.style import VERMILION
from .files import write_whole
from .latex import tabular
from .parameters import changed_settings
from .recordings import NamedRecord
from .verdicts import ANCHOR, WITHHELD, Verdict, judge

Numbers = pd.DataFrame | Mapping[str, ArrayLike]
_SCREEN_DPI = 110
_FOOTER_LINE = 0.13  # inches


class Results:
    """What one notebook shows and, when given a folder, saves.

    Parameters
    ----------
    stem : str
        The notebook's file name without ``.ipynb``. Every saved file starts with it.
    output : str, Path or None
        Where to save. With None, the notebooks' default, nothing is written.
    *records : NamedRecord or RecordSummary
        The records that the notebook analyses. Every figure, table and verdict then credits
        their owners, or says that they are stand-ins.
    """

    def __init__(self, stem: str, output: str | Path | None = None, *records: NamedRecord) -> None:
        self.stem, self.output, self.records = stem, output, records
        self._on_stand_in = not all(record.measured for record in records)
        self._verdicts: dict[str, Verdict] = {}
        self._saved: dict[str, tuple[int, str]] = {}

    def figure(
        self,
        figure: Figure,
        numbers: Numbers | None = None,
        *,
        part: str = "",
        note: str | None = "",
        timed: bool = False,
    ) -> None:
        """Show a figure and save it as ``<stem>.png`` and ``.pdf``, its numbers as ``.csv``.

        Parameters
        ----------
        figure : Figure
            It is closed afterwards.
        numbers : DataFrame or dict of columns, optional
            What is plotted. Leave out the samples of a measured waveform.
        part : str
            Tells a notebook's further figures apart: ``<stem>-<part>.png``.
        note : str or None
            Small print under the figure, such as "Simulated clutter, n = 50,000". None also drops
            the credits, for a figure whose caption will give them.
        timed : bool
            The numbers are running times, which no rerun is expected to match.
        """
        plt.close(figure)
        name = self._name(part)
        alt = alt_text(figure)
        page = self._lay_out(figure, self._small_print(note))
        png = _render(figure, page, "png", {"Software": None})
        publish_display_data(
            {"image/png": png, "text/plain": f"<Figure {name}>"},
            {"image/png": {"width": round(page.width * _SCREEN_DPI), "alt": alt}},
        )
        if self.output is None:
            return
        self._save(f"{name}.png", png)
        pdf = _render(figure, page, "pdf", dict.fromkeys(["CreationDate", "Creator", "Producer"]))
        self._save(f"{name}.pdf", pdf)
        if numbers is not None:
            self._save_numbers(name, pd.DataFrame(numbers), timed)

    def table(
        self,
        numbers: Numbers,
        formats: str | Mapping[Any, str] = ".3g",
        *,
        part: str = "",
        note: str = "",
        timed: bool = False,
    ) -> None:
        """Show a table, rounded and whole, and save it as ``<stem>.table.csv`` and ``.tex``.

        Parameters
        ----------
        numbers : DataFrame or dict of columns
        formats : str or dict
            A format such as ``".2f"`` or ``".0%"`` for all floats, or one for each named column,
            with ``".3g"`` for the rest.
        part, note, timed
            As for `figure`. Tag a timed cell ``nbval-ignore-output``.
        """
        frame = pd.DataFrame(numbers).apply(_without_round_off)
        shown, labelled = rounded(frame, formats), _has_labels(frame)
        caption = self._small_print(note)
        small_print = f"<p><small>{html.escape(caption)}</small></p>" if caption else ""
        publish_display_data(
            {
                "text/plain": f"{shown.to_string(index=labelled)}\n{caption}".rstrip(),
                "text/html": shown.to_html(index=labelled, border=0) + small_print,
            }
        )
        name = f"{self._name(part)}.table"
        self._save_numbers(name, frame, timed)
        flat = shown.reset_index(drop=not labelled, allow_duplicates=True)
        self._save(f"{name}.timings.tex" if timed else f"{name}.tex", tabular(flat, caption))

    def verdict(
        self,
        claim: str,
        holds: ArrayLike | None,
        *,
        paper: str,
        ours: str,
        data: str = "",
        over: str = "",
        control: ArrayLike | None = None,
        timed: bool = False,
    ) -> None:
        """Show the verdict on a claim and save it in ``<stem>.verdicts.json``.

        If the notebook's parameters are not the paper's, it names them and gives no verdict.

        Parameters
        ----------
        claim : str
            The paper's claim, as a sentence in our words.
        holds : bool, array of bool or None
            The computed checks of the claim: "reproduced" if all hold, else "not reproduced".
            None is "not testable", and so is any claim tried on a stand-in.
        paper, ours : str
            The paper's number, and ours with its spread.
        data : str
            What ours rests on, such as "Simulated, n = 10,000, 200 runs". Records name themselves.
        over : str
            A range of settings, such as "upper limits of 2 to 18 times the truth", which the first
            axis of `holds` runs over. The claim is "reproduced" if all its checks hold in 90 % of
            them or more, and "partly" if in at least half.
        control : bool or array of bool, optional
            The same checks on a control that ought to fail them. A setting where both pass is left
            out, and with none left the claim is "not testable".
        timed : bool
            As for `table`.
        """
        outcome, holds_in = judge(holds, over, control)
        rests_on = "; ".join(filter(None, [*(record.label for record in self.records), data]))
        if not rests_on:
            raise ValueError("a verdict must say what data it rests on")
        if self._on_stand_in:
            outcome, holds_in = judge(None)
            rests_on += ". A simulated stand-in cannot test a claim about measured data"
        elif self.records:
            rests_on = f"Measured: {rests_on}"
        shell = get_ipython()
        changed = changed_settings(self.stem, shell.user_ns) if shell else ""
        if changed:
            outcome, holds_in = WITHHELD, ""
        verdict = Verdict(claim, outcome, paper, ours, rests_on, timed, holds_in, changed)
        self._verdicts[claim] = verdict
        target = f'<a id="{ANCHOR}{list(self._verdicts).index(claim) + 1}"></a>'
        shown = verdict.markdown()
        publish_display_data({"text/markdown": f"{target}\n\n{shown}", "text/plain": shown})
        if self.output is not None:
            saved = [asdict(each) for each in self._verdicts.values()]
            text = json.dumps(saved, indent=1, ensure_ascii=False) + "\n"
            write_whole(Path(self.output, f"{self.stem}.verdicts.json"), text)

    def _name(self, part: str) -> str:
        return f"{self.stem}-{part}" if part else self.stem

    def _small_print(self, note: str | None) -> str:
        credits = dict.fromkeys(record.credit for record in self.records if record.credit)
        warning = "SIMULATED STAND-IN, not measured data." if self._on_stand_in else ""
        credit = f"Measured data: {'; '.join(credits)}." if credits and note is not None else ""
        return " ".join(filter(None, [warning, credit, note]))

    def _lay_out(self, figure: Figure, small_print: str) -> Bbox:
        """Settle the layout once for both formats; return the page, with its footer, in inches."""
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        for legend in figure.legends:  # or they would follow the page down, over the footer
            anchor = legend.get_bbox_to_anchor().transformed(figure.transFigure.inverted())
            legend.set_bbox_to_anchor(anchor.frozen(), figure.transFigure)
        width, height = figure.get_size_inches()
        lines = textwrap.wrap(small_print, int(18 * width))
        figure.text(
            0.01,
            0,
            "\n".join(lines),
            va="top",
            fontsize=7,
            parse_math=False,  # a file's name may hold dollar signs
            color=VERMILION if self._on_stand_in else "#555555",
        )
        return Bbox([[0, -_FOOTER_LINE * len(lines)], [width, height]])

    def _save_numbers(self, name: str, frame: pd.DataFrame, timed: bool) -> None:
        if self.records:
            frame = frame.assign(origin="simulated stand-in" if self._on_stand_in else "measured")
        text = frame.to_csv(index=_has_labels(frame), float_format="%.6g", lineterminator="\n")
        self._save(f"{name}.timings.csv" if timed else f"{name}.csv", text)

    def _save(self, name: str, content: str | bytes) -> None:
        if self.output is None:
            return
        run, cell = _running_cell()
        last_run, last_cell = self._saved.get(name, (-1, cell))
        if run == last_run or cell != last_cell:  # only a rerun of its cell may replace a file
            raise ValueError(f"{name} is saved twice; give the second its own part=")
        self._saved[name] = run, cell
        write_whole(Path(self.output, name), content)


def rounded(frame: pd.DataFrame, formats: str | Mapping[Any, str] = ".3g") -> pd.DataFrame:
    """A table's floats as short text, with no negative zero and a dash for a missing value.

    Examples
    --------
    >>> import pandas as pd
    >>> from seaclutter.compendium.results import rounded
    >>> rounded(pd.DataFrame({"a": [-1e-9, 2.5, None]}), ".2f")["a"].tolist()
    ['0.00', '2.50', '–']
    """
    if isinstance(formats, str):
        formats = dict.fromkeys(frame.columns, formats)
    if unknown := set(formats) - set(frame.columns):
        raise ValueError(f"the table has no column {unknown.pop()!r}")

    def text(value: Any, spec: str) -> str:
        if pd.isna(value):
            return "–"
        if not isinstance(value, float | np.floating):
            return str(value)
        keep_zeros = "#" if spec.startswith(".") and spec.endswith("g") else ""
        sign = "+" if spec.startswith("+") else ""
        return format(value, f"{sign}z{keep_zeros}{spec.removeprefix('+')}").removesuffix(".")

    def texts(column: "pd.Series[Any]") -> "pd.Series[str]":
        return column.apply(text, spec=formats.get(column.name, ".3g"))

    return frame.astype(object).apply(texts)


def _running_cell() -> tuple[int, str]:
    """The execution count, and the cell's id or, where the front end sends none, its code."""
    if (shell := get_ipython()) is None:
        return 0, ""
    request = getattr(shell, "parent_header", {}).get("metadata", {})
    return shell.execution_count, request.get("cellId", shell.user_ns["In"][-1])


def _without_round_off(column: "pd.Series[float]") -> "pd.Series[float]":
    """Zero for a float that is tiny both in itself and beside the rest of its column."""
    if column.dtype.kind != "f":
        return column
    return column.mask(abs(column) < min(1e-13, 1e-6 * abs(column).max()), 0)


def _has_labels(frame: pd.DataFrame) -> bool:
    return any(frame.index.names) or frame.index.dtype.kind != "i"


def _render(figure: Figure, page: Bbox, kind: str, metadata: Mapping[str, None]) -> bytes:
    picture = BytesIO()
    # Under the style's default, savefig would bring the layout engine back and run it again.
    with plt.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        figure.savefig(picture, format=kind, bbox_inches=page, metadata=metadata)
    return picture.getvalue()
