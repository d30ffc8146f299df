"""A figure under sliders in JupyterLab, which leaves a still picture where there is no kernel."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
from IPython.display import publish_display_data
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure


def explore(figure: Figure, draw: Callable[..., object], **controls: Any) -> None:
    """Show a figure that is redrawn whenever a control changes.

    Parameters
    ----------
    figure : Figure
        Its axes keep their labels and scales; what was plotted is wiped before each ``draw``.
    draw : callable
        Takes the controls' values by name. A ``ValueError`` is shown above the last picture.
    **controls : ipywidgets.ValueWidget
    """
    plt.close(figure)
    canvas = FigureCanvasAgg(figure)
    message = ipywidgets.Label()

    def picture() -> bytes:
        for ax in figure.axes:  # several times faster than ax.clear(), which rebuilds the ticks
            for artist in [*ax.lines, *ax.collections, *ax.patches, *ax.images, *ax.texts]:
                artist.remove()
            ax.relim()
        draw(**{name: control.value for name, control in controls.items()})
        png = BytesIO()
        canvas.print_png(png, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
        return png.getvalue()

    def redraw(_: object) -> None:
        try:
            image.value, message.value = picture(), ""
        except ValueError as error:
            message.value = str(error)

    still = picture()
    figure.set_layout_engine("none")  # laying out takes longer than drawing
    image = ipywidgets.Image(value=still, layout={"max_width": "100%", "align_self": "flex-start"})
    for name, control in controls.items():
        control.description = control.description or name
        control.style.description_width = "7em"
        control.layout.width = "25em"
        if control.has_trait("continuous_update"):
            control.continuous_update = False  # or a drag would queue a picture for each pixel
        control.observe(redraw, "value")
    panel = ipywidgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
    live = ipywidgets.VBox([panel, message, image])
    publish_display_data(
        live._repr_mimebundle_() | {"image/png": still, "text/plain": "<Explorer>"}
    )
