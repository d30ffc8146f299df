"""Flow charts: boxes on a grid, joined by right-angled arrows."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Polygon
from matplotlib.path import Path

_FILL = {"step": "#E3F0F8", "decision": "#FCF0D4", "terminal": "#E8E8E8"}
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
    for box in boxes.values():
        _draw_box(ax, box)
    for arrow in arrows:
        _draw_arrow(ax, boxes[arrow.start], boxes[arrow.end], arrow)
    ax.margins(0.02)
    ax.autoscale_view()
    ax.yaxis.set_inverted(True)
    ax.set_axis_off()


def _draw_box(ax: Axes, box: Box) -> None:
    centre, half = np.array([box.column, box.row]), np.array([box.width, box.height]) / 2
    if box.kind == "decision":
        shape: Polygon | FancyBboxPatch = Polygon(
            centre + half * [(1, 0), (0, 1), (-1, 0), (0, -1)]
        )
    else:
        rounding = 0.08 if box.kind == "terminal" else 0.01
        shape = FancyBboxPatch(
            tuple(centre - half),
            box.width,
            box.height,
            boxstyle=f"round,pad=0,rounding_size={rounding}",
            mutation_aspect=3,
        )
    shape.set(facecolor=_FILL[box.kind], edgecolor=_INK, linewidth=0.8)
    ax.add_patch(shape)
    ax.text(box.column, box.row, box.text, ha="center", va="center", fontsize=8)


def _draw_arrow(ax: Axes, start: Box, end: Box, arrow: Arrow) -> None:
    points = np.array([(start.column, start.row), *arrow.via, (end.column, end.row)], dtype=float)
    leaving, arriving = np.sign(points[1] - points[0]), np.sign(points[-1] - points[-2])
    points[0] += leaving * (start.width, start.height) / 2
    points[-1] -= arriving * (end.width, end.height) / 2
    ax.add_patch(
        FancyArrowPatch(
            path=Path(points), arrowstyle="-|>", mutation_scale=9, color=_INK, linewidth=0.8
        )
    )
    ax.update_datalim(points)
    sideways = leaving[1] == 0
    ax.annotate(
        arrow.label,
        tuple(points[0]),
        xytext=(4 * leaving[0], 2) if sideways else (5, -5 * leaving[1]),
        textcoords="offset points",
        ha="right" if leaving[0] < 0 else "left",
        va="bottom" if sideways else "center",
        fontsize=8,
        style="italic",
    )
