"""The experiment of the radar paper's Figures 5 to 7: small swarms on one function of Eq. 19."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..law import Rng
from ..numerics import Array
from ..pareto.law import cramer_rao
from ..plots import style
from ..plots.clutter import plain_log_x
from .clutter_searches import LINE_SETTINGS, LOWER, Records, search_line

SIZES = (5, 10)
STEPS = (1, 5, 10, 15, 20)


class RootSearch:
    """Swarms in search of the root of f1, f2 or f3, named as in `LOWER`, on the intensities `z`.

    Attributes
    ----------
    equation, unknown, lower
        The function searched, the name of its argument, and the paper's lower limit for it.
    root, tolerance
        The exact root, and its Cramér–Rao standard error.
    """

    def __init__(self, method: str, z: Array, rng: Rng) -> None:
        record, self._rng = Records(z), np.random.default_rng(rng)
        exact = record.exact(method)
        if exact.tail == 0:
            raise ValueError("these samples are no spikier than Rayleigh's, so there is no root")
        self.equation, self.lower = record.equation(method), LOWER[method]
        self.unknown = "b" if method == "score" else "a"
        self.root = float(getattr(exact, self.unknown))
        self.tolerance = self.root * float(cramer_rao(exact.a, len(z))["ab".index(self.unknown)])

    def upper(self, multiple: float) -> float:
        """That multiple of the root, or of the lower limit if the root lies below it."""
        return multiple * max(self.root, self.lower)

    def success_rates(self, runs: int) -> pd.DataFrame:
        """The share of swarms of 5 that are within `tolerance` of the root after 10 steps."""
        rates = {}
        for multiple, speed, walls in LINE_SETTINGS:
            settings = {"speed": speed, "walls": walls, "swarms": runs, "rng": self._rng}
            best = search_line(self.equation, self.lower, self.upper(multiple), **settings)
            found = abs(best.x - self.root) < self.tolerance
            rates[multiple, f"{walls}, speed {speed:g}"] = found.mean()
        return pd.Series(rates).unstack().rename_axis("upper limit / root")

    def figure(self, multiple: float, name: str) -> tuple[Figure, pd.DataFrame]:
        """One swarm of each size on the curve, whose symbol is `name`; and the positions drawn."""
        residual, root, upper = self.equation.residual, self.root, self.upper(multiple)
        near_root = root * (1 + np.outer([-1, 1], np.geomspace(1e-6, 0.1, 20)))
        start = min(1.02 * self.lower, (self.equation.lowest + root) / 2)
        grid = np.sort(np.append(np.geomspace(start, upper, 200), near_root))
        curve = abs(residual(grid))
        floor = 10 ** np.floor(np.log10(abs(residual(np.array([1.0001 * root])))[0]))

        figure, panels = plt.subplots(2, 5, figsize=(style.PAGE, 3.3), sharex=True, sharey=True)
        panels[0, 0].set(yscale="log", ylim=(floor / 2, 2 * curve.max()))
        panels[0, 0].yaxis.set_minor_locator(NullLocator())
        ticks = np.outer(10.0 ** np.arange(-2, 4), [1, 3]).ravel()
        plain_log_x(panels[0, 0], [tick for tick in ticks if grid[0] < tick < upper])
        drawn = {}
        for row, size in zip(panels, SIZES, strict=True):
            settings = {"particles": size, "steps": STEPS[-1], "history": True, "rng": self._rng}
            trail = search_line(self.equation, self.lower, upper, **settings).history
            assert trail is not None
            row[0].set_ylabel(f"$|{name}({self.unknown})|$, {size} particles")
            for ax, step in zip(row, STEPS, strict=True):
                x = trail.positions[step, :, 0]
                drawn[size, step] = pd.DataFrame({self.unknown: x})
                with np.errstate(all="ignore"):  # f1 and f2 are infinite on the lower wall
                    height = np.fmin(abs(residual(x)), curve.max()).clip(floor)
                ax.plot(grid, curve, color=style.GREY, linewidth=0.9)
                ax.plot(x, height, "o", color=style.INDIGO, mec="white", mew=0.5, markersize=5)
        for ax, step in zip(panels[0], STEPS, strict=True):
            ax.set_title(f"Step {step}")
        figure.supxlabel(f"Trial value of ${self.unknown}$")
        return figure, pd.concat(drawn, names=["particles", "step", "particle"])
