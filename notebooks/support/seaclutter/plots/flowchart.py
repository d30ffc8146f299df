"""Flow charts: boxes on a grid, joined by right-angled arrows."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

# Each kind's p and fill. A box's outline is the curve |x|^p + |y|^p = 1, stretched to its size.
_KINDS = {"step": (np.inf, "#E3F0F8"), "decision": (1, "#FCF0D4"), "terminal": (5, "#E8E8E8")}
_INK = "#333333"


class Box(NamedTuple):
    """A box centred on (column, row), with rows counted downwards. Sizes are in grid cells."""

    text: str
    column: float
    row: float
    kind: Literal["step", "decision", "terminal"] = "step"
    width: float = 0.8
    height: float = 0.62


class Arrow(NamedTuple):
    """An arrow between two named boxes, turning at the (column, row) points of ``via``."""

    start: str
    end: str
    label: str = ""
    via: Sequence[tuple[float, float]] = ()


def flow_chart(ax: Axes, boxes: Mapping[str, Box], arrows: Sequence[Arrow]) -> None:
    """Draw a flow chart that fills ``ax``.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from seaclutter.plots.flowchart import Arrow, Box, flow_chart
    >>> boxes = {"move": Box("Move", 0, 0), "done": Box("Done?", 0, 1, "decision")}
    >>> again = Arrow("done", "move", "no", via=[(0.6, 1), (0.6, 0)])
    >>> flow_chart(Figure().subplots(), boxes, [Arrow("move", "done"), again])
    """
    angles = np.radians(range(360))
    circle = np.array([np.cos(angles), np.sin(angles)])
    for text, column, row, kind, width, height in boxes.values():
        p, fill = _KINDS[kind]
        x, y = circle / np.linalg.norm(circle, p, axis=0) / 2
        ax.fill(column + width * x, row + height * y, fill, ec=_INK, lw=0.8, ls="-")
        ax.text(column, row, text, ha="center", va="center", fontsize=8)
    for arrow in arrows:
        _draw_arrow(ax, boxes[arrow.start], boxes[arrow.end], arrow)
    ax.margins(0.02)
    ax.yaxis.set_inverted(True)
    ax.set_axis_off()


def _draw_arrow(ax: Axes, start: Box, end: Box, arrow: Arrow) -> None:
    points = np.array([(start.column, start.row), *arrow.via, (end.column, end.row)], float)
    leaving, arriving = np.sign(np.diff(points, axis=0))[[0, -1]]
    points[0] += leaving * (start.width, start.height) / 2
    points[-1] -= arriving * (end.width, end.height) / 2
    ax.add_patch(
        FancyArrowPatch(
            path=Path(points), arrowstyle="-|>", mutation_scale=9, color=_INK, linewidth=0.8
        )
    )
    ax.update_datalim(points)
    x, y = points[0]
    ax.text(
        x,
        y,
        f" {arrow.label} ",
        ha="right" if leaving[0] < 0 else "left",
        va="top" if leaving[1] > 0 else "bottom",
        fontsize=8,
        style="italic",
    )
