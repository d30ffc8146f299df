"""Small animations that play in JupyterLab, in the book and wherever a PNG is shown."""

from collections.abc import Callable, Iterable
from io import BytesIO
from typing import TypeVar

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import Image
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image as Pillow

from .alt_text import alt_text

Frame = TypeVar("Frame")


def animate(
    figure: Figure, draw: Callable[[Frame], object], frames: Iterable[Frame], fps: float = 3
) -> Image:
    """Call ``draw`` for each frame and join the pictures into one looping, animated PNG.

    Parameters
    ----------
    figure : Figure
        The figure that ``draw`` changes. It is closed afterwards.
    draw : callable
        Takes one item of ``frames``.
    frames : iterable
        About 20 frames of a small figure keep a notebook light.
    fps : float
        Frames a second. The last frame is held for two seconds.

    Examples
    --------
    >>> from io import BytesIO
    >>> import PIL.Image
    >>> from matplotlib.figure import Figure
    >>> from seaclutter.plots.animation import animate
    >>> figure = Figure(figsize=(2, 1))
    >>> movie = animate(figure, figure.suptitle, ["one", "two"])
    >>> PIL.Image.open(BytesIO(movie.data)).n_frames
    2
    """
    plt.close(figure)
    canvas = FigureCanvasAgg(figure)
    pictures = []
    for frame in frames:
        draw(frame)
        canvas.draw()
        figure.set_layout_engine("none")  # or the axes would jump between frames
        pictures.append(Pillow.fromarray(np.array(canvas.buffer_rgba())).convert("RGB"))
    first, *rest = pictures
    movie = BytesIO()
    durations = [1000 / fps] * len(rest) + [2000]
    first.save(movie, "png", save_all=True, append_images=rest, duration=durations)
    return Image(movie.getvalue(), format="png", alt=f"An animation. {alt_text(figure)}")
