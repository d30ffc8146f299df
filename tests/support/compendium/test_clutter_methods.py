"""A researcher's own functions, as docs/extending.md gives them, join the paper's figures."""

import json
import re
from functools import partial

import matplotlib
import numpy as np
import pytest
from scipy import optimize

import seaclutter as sc
from seaclutter.compendium.clutter_methods import estimate, follow, named
from seaclutter.compendium.clutter_searches import Records, simulate
from seaclutter.compendium.places import NOTEBOOKS, ROOT
from seaclutter.compendium.results import Results
from seaclutter.plots import style

PAGE = (ROOT / "docs/extending.md").read_text("utf-8")
OWN = {}
exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.S)), OWN)
SWARMS = ["shrinking_cloud", "low_inertia_hpso"]
RECORDS = simulate(sc.Pareto([1.0, 2.0], 0.5), 50_000, rng=0)


@pytest.mark.parametrize(
    ("stem", "small", "functions"),
    [
        ("fig09", {"shapes": 3, "runs": 2, "n": 500}, ["two_quantiles", *SWARMS]),
        ("fig13", {"runs": 4, "n": 500}, SWARMS),
        ("fig14", {"points": 3, "runs": 1, "n": 500}, ["two_quantiles", *SWARMS]),
        ("fig15", {"points": 3, "runs": 1, "n": 500}, ["two_quantiles", *SWARMS]),
    ],
)
def test_a_function_in_the_list_gets_a_curve_and_a_legend_entry_that_fits_a_column(
    stem, small, functions, monkeypatch
):
    shown = []
    monkeypatch.setattr(Results, "figure", lambda self, figure, *a, **k: shown.append(figure))
    (path,) = NOTEBOOKS.glob(f"clutter/{stem}*.ipynb")
    names = {}
    with matplotlib.rc_context():
        for cell in json.loads(path.read_bytes())["cells"]:
            if cell["cell_type"] == "code":
                exec(source := "".join(cell["source"]), names)
                if "parameters" in cell["metadata"].get("tags", ()):
                    names |= small | {"width": style.COLUMN}
                if re.search(r"^methods = ", source, re.M):
                    names["methods"] += [OWN[name] for name in functions]

    figure = shown[0]
    figure.draw_without_rendering()
    (legend,) = figure.legends
    box = legend.get_window_extent()
    assert figure.get_figwidth() == style.COLUMN
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
    assert box.y1 <= min(ax.get_tightbbox().y0 for ax in figure.axes)
    lines = {line.get_label(): line for line in figure.axes[0].lines}
    assert len({(line.get_color(), line.get_marker()) for line in lines.values()}) == len(lines)
    for label in (name.replace("_", " ").capitalize() for name in functions):
        assert label in [text.get_text() for text in legend.get_texts()]
        assert np.isfinite(lines[label].get_ydata()).any()


@pytest.mark.parametrize("name", ["two_quantiles", *SWARMS])
@pytest.mark.parametrize("cost", ["histogram", "likelihood"])
def test_the_pages_examples_find_the_truth(name, cost):
    law = estimate(OWN[name], RECORDS, seed=0, cost=cost)
    assert law.a == pytest.approx([1, 2], rel=0.15)
    assert law.b == pytest.approx([0.5, 0.5], rel=0.15)


def test_an_optimiser_that_asks_for_one_point_at_a_time_is_followed():
    record, found = Records(RECORDS.z[1]), []

    def simplex(cost, bounds, rng):
        found.append(optimize.minimize(cost, [1, 1], method="Nelder-Mead"))

    best, costs = follow(simplex, record.histogram, 15, rng=0)
    assert best == pytest.approx(found[0].x)
    assert (len(costs), costs[-1]) == (found[0].nfev, found[0].fun)


def test_an_estimator_cannot_spoil_the_records_and_may_give_no_estimate():
    before = RECORDS.z.copy()
    assert np.isnan(estimate(lambda z: z.sort(), RECORDS, seed=0).a).all()
    assert np.array_equal(RECORDS.z, before)


def test_no_function_takes_the_name_of_another_method():
    def PSO(cost, bounds, rng): ...

    methods = ["pso", PSO, lambda z: None, partial(sc.hpso, pool=0.2)]
    assert list(named(methods)) == ["pso", "PSO 2", "Own method", "Own method 2"]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (lambda z: (2.5, 0.3), "must return sc.Pareto"),
        (lambda cost, bounds, rng: None, "never asked"),
        (lambda cost, bounds, rng: cost(np.ones((2, 20))), r"points \(\.\.\., 2\)"),
    ],
)
def test_a_function_of_the_wrong_form_is_told_so(method, message):
    with pytest.raises(ValueError, match=message):
        estimate(method, RECORDS, seed=0)
