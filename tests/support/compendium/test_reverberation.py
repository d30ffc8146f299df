"""What the sonar notebooks share, and the estimators that the sonar studies define."""

import ast

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import seaclutter as sc
from seaclutter.compendium.execution import read_notebook
from seaclutter.compendium.parameters import defaults
from seaclutter.compendium.places import NOTEBOOKS
from seaclutter.compendium.reverberation import beside_paper, printed_mixture, printed_mse
from seaclutter.compendium.summaries import outline
from seaclutter.histogram import histogram
from seaclutter.plots.reverberation import fit_panels


def notebook(stem):
    (path,) = NOTEBOOKS.glob(f"*/{stem}*.ipynb")
    return path


def defined_in(stem, name):
    """A notebook's function, with its imports and none of its experiment."""
    cells = [
        cell.source for cell in read_notebook(notebook(stem)).cells if cell.cell_type == "code"
    ]
    module = ast.parse("\n".join(cells))
    kept = ast.Import | ast.ImportFrom | ast.FunctionDef
    module.body = [node for node in module.body if isinstance(node, kept)]
    exec(compile(module, stem, "exec"), names := {})
    return names[name]


def test_each_figure_finds_its_printed_numbers():
    assert printed_mse(5).tolist() == [0.042, 0.0062, 0.0009]
    assert printed_mse(9).tolist() == [0.1525, 0.0088, 0.0013]
    assert printed_mse(5).index.equals(printed_mse(9).index)
    assert [printed_mixture(figure).k for figure in range(4, 11)] == [2, 2, 3, 3, 3, 4, 5]


def test_our_parameters_stand_under_the_papers():
    laws = {"Mixture, plain EM": sc.Mixture([0.25, 0.75], 0, [1, 3]), "Ours": sc.Stable(1.5, 0)}
    table = beside_paper(4, laws)
    assert table.index.get_level_values("source").tolist() == ["paper"] * 2 + ["here"] * 3
    assert table["sigma"].tolist()[:4] == [2.015, 0.881, 1, 3]
    assert table.loc[("Ours", "here", 1), "alpha"] == 1.5


def test_log_moments_of_magnitudes_recover_a_stable_law():
    runs = stats.levy_stable.rvs(1.4, 0, 3, 2, size=(20, 5001), random_state=0)
    laws = map(defined_in("sonar_settings", "by_magnitudes"), runs)
    found = np.array([[law.alpha, law.scale, law.loc] for law in laws])
    assert (abs(found.mean(axis=0) - [1.4, 2, 3]) < 4 * stats.sem(found)).all()


@pytest.mark.parametrize("unit", [1e-6, 1e4])
def test_the_envelope_maximises_the_likelihood_of_the_samples(unit):
    rng = np.random.default_rng(0)
    t = np.linspace(-1, 1, 32).repeat(rng.integers(5, 40, 32))
    x = rng.standard_t(4, t.size) * np.exp(t**2 - 2 * t)
    direct = optimize.minimize(
        lambda c: -stats.norm.logpdf(x, 0, np.exp(np.polyval(c, t))).mean(), np.zeros(3)
    )
    found = np.polynomial.legendre.legval(t, defined_in("decay", "fit_envelope")(x * unit, t, 2))
    np.testing.assert_allclose(found - np.log(unit), np.polyval(direct.x, t), atol=1e-3)


@pytest.mark.parametrize(
    ("figure", "table"), [("fig05_lfm", "table2_lfm"), ("fig06_cw", "table3_cw")]
)
def test_a_figure_and_its_table_have_the_same_settings(figure, table):
    drawn, given = defaults(notebook(figure)), defaults(notebook(table))
    assert all(drawn[name] == given[name] for name in given.keys() - {"runs"})
    study = defaults(notebook("sonar_settings"))
    assert given["window"] in study["sweeps"] + [window for _, *window in study["tones"]]


def test_each_window_gives_the_papers_error_for_the_gaussian():
    def gaussian_mse(x):
        density, edges = np.histogram(x, 100, density=True)
        fitted = np.diff(stats.norm.cdf(edges, x.mean(), x.std())) / np.diff(edges)
        return np.mean((density - fitted) ** 2)

    study = defaults(notebook("sonar_settings"))
    sweep = sc.Pulse.lfm(2e-3, (60e3, 100e3), rate=250e3)
    pings = [(sweep, window, 0.042) for window in study["sweeps"]]
    pings += [
        (sc.Pulse.cw(length, 4e3, 25e3), window, 0.5546) for length, *window in study["tones"]
    ]
    rng = np.random.default_rng(1)
    for pulse, window, paper in pings:
        echoes = (sc.simulate_reverberation(pulse, window, rng).waveform for _ in range(9))
        logs = np.log([gaussian_mse(x / abs(x).max()) for x in echoes])
        assert abs(logs.mean() - np.log(paper)) < 4 * stats.sem(logs)


def test_a_peak_narrower_than_a_bin_is_drawn_whole_and_the_errors_sum_to_the_mse():
    law = sc.Mixture([0.5, 0.5], [0, 0], [0.003, 0.3])
    x = law.rvs(20_000, rng=0)
    bars = histogram(x)
    laws = {"Gaussian": sc.Mixture(1, 0, 0.2), "Mixture, plain EM": law, "A reader's own": law}
    errors = pd.DataFrame({name: bars.squared_errors(each) for name, each in laws.items()})
    figure, _ = fit_panels(outline(x), None, x, bars, laws, errors)
    plt.close(figure)
    _, peak, _, sums, totals = figure.axes
    assert bars.density.max() < law.pdf(0) / 2
    assert peak.lines[1].get_ydata().max() == pytest.approx(law.pdf(0), rel=0.01)
    assert peak.patches[0].get_data().values.max() == pytest.approx(law.pdf(0), rel=0.15)
    assert sums.lines[1].get_ydata()[-1] == pytest.approx(bars.mse(law))
    assert [bar.get_width() for bar in totals.patches] == pytest.approx([bars.mse(law)] * 2)
