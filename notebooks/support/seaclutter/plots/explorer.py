"""A figure under sliders in JupyterLab, whose picture outlives the kernel."""

from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from typing import Any
from uuid import uuid4

import ipywidgets
import matplotlib.pyplot as plt
from IPython.display import publish_display_data
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from .alt_text import alt_text

_HINT = "For the sliders, run all cells in JupyterLab."
# Widgets die with their kernel. JupyterLab then puts an error in their place, with this class.
_ERROR = ".jp-OutputArea:has(style.explorer) .jp-OutputArea-output.jupyter-widgets"
# While they live, the picture among them is shown in place of the ordinary one.
_STYLE = f"""<style class="explorer">
{_ERROR} {{ visibility: hidden; }}
{_ERROR}::before {{ visibility: visible; content: "{_HINT}"; }}
.jp-OutputArea .explorer-live {{ display: block !important; width: 100%; }}
.jp-OutputArea-child:has(.explorer-live) + .jp-OutputArea-child {{ display: none; }}
</style>"""


def explore(figure: Figure, draw: Callable[..., object], **controls: Any) -> None:
    """Show a figure that is redrawn whenever a control changes.

    Parameters
    ----------
    figure : Figure
        Its axes keep their labels and scales; what was plotted is wiped before each ``draw``.
    draw : callable
        Takes the controls' values by name. A ``ValueError`` is shown in place of the picture.
    **controls : ipywidgets.ValueWidget
    """
    plt.close(figure)
    canvas = FigureCanvasAgg(figure)
    # The picture is an ordinary output and no widget, so a saved notebook keeps it.
    place = {"display_id": uuid4().hex}
    # A reloaded page forgets that output's id but finds its widgets again, so one holds a copy.
    live = ipywidgets.Output(layout={"display": "none"}).add_class("explorer-live")

    def show(update: bool) -> None:
        for ax in figure.axes:  # several times faster than ax.clear(), which rebuilds the ticks
            for artist in [*ax.lines, *ax.collections, *ax.patches, *ax.images, *ax.texts]:
                artist.remove()
            ax.relim()
        try:
            draw(**{name: control.value for name, control in controls.items()})
        except ValueError as error:
            data = {"text/plain": f"Nothing to draw: {error}"}
        else:
            png = BytesIO()
            canvas.print_png(png, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
            figure.set_layout_engine("none")  # laying out takes longer than drawing
            data = {"image/png": b64encode(png.getvalue()).decode(), "text/plain": "<Explorer>"}
        metadata = {"image/png": {"alt": alt_text(figure)}}
        live.outputs = [{"output_type": "display_data", "data": data, "metadata": metadata}]
        publish_display_data(data, metadata, transient=place, update=update)

    for name, control in controls.items():
        control.description = control.description or name
        control.style.description_width = "7em"
        control.layout.width, control.layout.max_width = "25em", "100%"
        if control.has_trait("continuous_update"):
            control.continuous_update = False  # or a drag would queue a picture for each pixel
        control.observe(lambda _: show(update=True), "value")
    panel = ipywidgets.HBox([*controls.values(), live], layout={"flex_flow": "row wrap"})
    publish_display_data(panel._repr_mimebundle_() | {"text/plain": _HINT})
    show(update=False)
    publish_display_data({"text/html": _STYLE})
