"""The radar notebooks, run here with other settings, against independent answers."""

import json
import re

import matplotlib
import numpy as np
import pytest
from scipy import optimize, stats

import seaclutter as sc
from seaclutter.compendium.clutter_methods import estimate, follow, named
from seaclutter.compendium.clutter_searches import law_at
from seaclutter.compendium.places import NOTEBOOKS, ROOT
from seaclutter.compendium.published import published
from seaclutter.compendium.results import Results
from seaclutter.compendium.summaries import load_summary
from seaclutter.pareto import estimators as est
from seaclutter.plots import style
from seaclutter.points import condensed

OWN = {}
PAGE = (ROOT / "docs/extending.md").read_text("utf-8")
exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.S)), OWN)
SWARMS = ["shrinking_cloud", "low_inertia_hpso"]
Z = sc.Pareto([[1.0], [2.0]], 0.5).rvs((2, 50_000), rng=0) ** 2


@pytest.fixture
def run(monkeypatch):
    """Runs a notebook's cells; gives its variables, with its `figures` and the `text` shown."""

    def run(stem, methods=None, **parameters):
        names = {"figures": [], "text": []}
        monkeypatch.setattr(Results, "figure", lambda _, f, *a, **k: names["figures"].append(f))
        monkeypatch.setattr(
            "seaclutter.compendium.results.publish_display_data",
            lambda forms: names["text"].append(forms["text/plain"]),
        )
        (path,) = NOTEBOOKS.glob(f"clutter/{stem}*.ipynb")
        with matplotlib.rc_context():
            for cell in json.loads(path.read_bytes())["cells"]:
                if cell["cell_type"] == "code":
                    exec(source := "".join(cell["source"]), names)
                    if "parameters" in cell["metadata"].get("tags", ()):
                        names |= parameters
                    if methods and re.search(r"^methods = ", source, re.M):
                        names["methods"] = methods
        assert not re.search(r"\bnan\b", "\n".join(names["text"]), re.I)
        return names

    yield run
    matplotlib.pyplot.close("all")


@pytest.mark.parametrize(
    ("stem", "small", "functions"),
    [
        ("fig09", {"shapes": 4, "runs": 3}, ["two_quantiles", *SWARMS]),
        ("fig13", {"runs": 3}, SWARMS),
        ("fig14", {"points": 3, "runs": 1}, ["two_quantiles", *SWARMS]),
        ("fig15", {"points": 2, "runs": 1}, ["two_quantiles", *SWARMS]),
    ],
)
def test_the_pages_lists_get_curves_and_a_legend_that_fits_a_column(stem, small, functions, run):
    papers = ["pso", "hpso"] if stem == "fig13" else ["moments", "mle", "pso", "hpso"]
    methods = papers + [OWN[name] for name in functions]
    figure = run(stem, methods, n=500, width=style.COLUMN, **small)["figures"][0]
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
        assert np.isfinite(lines[label].get_ydata()).all()


def test_an_estimator_that_refuses_its_worst_records_does_not_beat_the_bound(run):
    def choosy(z):
        law = est.by_likelihood(z)
        return law if abs(law.b / 0.3 - 1) < 0.07 else None

    names = run("fig09", ["mle", choosy], shapes=2, runs=20, n=2000)
    assert 0.3 < names["table"].loc["Choosy", "failed"] < 0.9
    assert (names["ratio"]["Choosy"] > 1).all()
    assert names["table"].loc["mle", "evaluations"] == 20 * 51


def test_the_measured_fits_and_their_scores_are_scipys(run):
    names = run("table5")
    x, laws = names["x"], names["seven_fits"](names["x"] ** 2)
    a, _, scale = stats.lomax.fit(x**2, floc=0)
    for method in ("score", "mle"):
        assert (laws[method].a, laws[method].b) == pytest.approx((a, 1 / scale), rel=0.01)
    expected = stats.ks_1samp(x, laws["mle"].cdf).statistic
    assert names["table"].loc["mle", "K-S"] == pytest.approx(expected)
    for a, b in [(0.6, 400), (20, 0.05)]:  # the limits make room for records unlike the paper's
        z = sc.Pareto(a, b).rvs(50_000, rng=0) ** 2
        found = names["seven_fits"](z)["mle"]
        assert found.tail == pytest.approx(est.by_likelihood(z).tail, rel=0.15)


def test_figure_10_shows_the_whole_tail_of_a_spiky_file(run, tmp_path):
    np.save(path := tmp_path / "sea.npy", sc.Pareto(0.6, 1).rvs(5000, rng=0))
    names = run("fig10", file=path)
    assert names["x"].max() > 100 * np.median(names["x"])
    assert names["far"].lines[0].get_xdata()[-1] == pytest.approx(names["x"].max(), rel=1e-3)


@pytest.mark.parametrize("name", ["two_quantiles", *SWARMS])
@pytest.mark.parametrize(
    "misfit_of", [est.histogram_misfit, lambda z: est.likelihood_misfit(*condensed(z))]
)
def test_the_pages_examples_find_the_truth(name, misfit_of):
    law, _ = estimate(OWN[name], Z, misfit_of, 15, rng=0)
    assert law.a == pytest.approx([1, 2], rel=0.15)
    assert law.b == pytest.approx([0.5, 0.5], rel=0.15)


def test_an_optimiser_that_asks_for_one_point_at_a_time_is_followed():
    found = []

    def simplex(cost, bounds, rng):
        assert cost([16, 1]) == cost([0, 1]) == np.inf
        found.append(optimize.minimize(cost, [1, 1], method="Nelder-Mead"))

    best, costs = follow(simplex, est.histogram_misfit(Z[1]), 15, rng=0)
    assert best == pytest.approx(found[0].x)
    assert (len(costs), costs[-1]) == (2 + found[0].nfev, found[0].fun)


def test_an_estimator_cannot_spoil_the_records_and_may_give_no_estimate():
    before = Z.copy()
    assert np.isnan(estimate(lambda z: z.sort(), Z, None, 15, rng=0)[0].a).all()
    assert np.array_equal(Z, before)


def test_no_two_methods_share_a_name_and_an_unknown_one_is_refused():
    methods = ["zlogz", lambda z: None, lambda z: None]
    assert list(named(methods, {"zlogz"})) == ["zlogz", "Lambda", "Lambda again"]
    with pytest.raises(ValueError, match="no method 'median'"):
        named(["median"], {"zlogz"})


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
        estimate(method, Z, est.histogram_misfit, 15, rng=0)


def test_the_axes_of_the_plane_hold_no_law():
    law = law_at(np.array([[2.5, 0.3], [0, 1], [1, 0]]))
    assert law.b == pytest.approx([0.3, np.nan, np.nan], nan_ok=True)


@pytest.mark.parametrize("name", ["clutter_table4", "clutter_table5"])
def test_the_published_rmsd_is_the_root_of_the_published_msd(name):
    table = published(name)
    assert np.allclose(table["rmsd"] ** 2, table["msd"], rtol=0.025, atol=0)


def test_the_summary_of_the_whole_ipix_record_gives_the_reference_estimates():
    z = load_summary("ipix-whole").samples ** 2
    reference = {
        est.by_moments: (3.74108, 0.18241),
        est.by_zlogz: (2.94198, 0.26526),
        est.by_fractional_moments: (2.56415, 0.31074),
        est.by_fractional_zlogz: (2.40187, 0.33916),
        est.by_likelihood: (2.68548, 0.28869),
    }
    for estimator, pair in reference.items():
        assert (estimator(z).a, estimator(z).b) == pytest.approx(pair, rel=5e-5)
