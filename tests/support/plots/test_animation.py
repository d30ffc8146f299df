from io import BytesIO

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from seaclutter.plots.animation import animate


def test_frames_keep_their_order_their_colours_and_a_white_page():
    figure = Figure(figsize=(3, 2))
    ax = figure.subplots()
    ax.bar(range(40), np.arange(40), color="#D55E00", alpha=0.05)
    (dot,) = ax.plot(5, 35, "s", markersize=12)
    colours = [(0, 114, 178), (0, 158, 115), (204, 121, 167)]
    movie = animate(figure, lambda colour: dot.set_color(np.divide(colour, 255)), colours)
    x, y = ax.transData.transform((5, 35))
    frames = Image.open(BytesIO(movie.data))
    for index, colour in enumerate(colours):
        frames.seek(index)
        frame = frames.convert("RGB")
        assert frame.getpixel((0, 0)) == (255, 255, 255)
        np.testing.assert_allclose(frame.getpixel((int(x), int(frame.height - y))), colour, atol=3)
