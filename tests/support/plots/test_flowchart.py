import numpy as np
from matplotlib.figure import Figure

from seaclutter.plots.flowchart import Arrow, Box, flow_chart


def test_an_arrow_runs_from_edge_to_edge():
    ax = Figure().subplots()
    boxes = {"a": Box("A", 0, 0, width=0.8), "b": Box("B", 1, 2, "decision", height=0.5)}
    flow_chart(ax, boxes, [Arrow("a", "b", via=[(1, 0)])])
    arrow = ax.patches[-1].get_path().get_extents()
    np.testing.assert_allclose([arrow.x0, arrow.y0, arrow.y1], [0.4, 0, 1.75], atol=0.02)
