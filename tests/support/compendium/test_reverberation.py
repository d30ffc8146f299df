import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import seaclutter as sc
from seaclutter.compendium import reverberation as sonar
from seaclutter.compendium.parameters import defaults
from seaclutter.compendium.places import NOTEBOOKS
from seaclutter.compendium.published import published
from seaclutter.compendium.results import Results
from seaclutter.compendium.summaries import outline
from seaclutter.histogram import histogram
from seaclutter.plots.reverberation import fit_panels

PING = sonar.cw(0.01), [0.05, 0.3]


@pytest.fixture(scope="module")
def trial():
    return sonar.simulated(*PING, 2, seed=0)


@pytest.fixture(scope="module")
def errors():
    return sonar.over_windows([PING], 2, seed=0, runs=2, bins=[50])


def gaussian_mse(x):
    density, edges = np.histogram(x, 100, density=True)
    fitted = np.diff(stats.norm.cdf(edges, x.mean(), x.std())) / np.diff(edges)
    return np.mean((density - fitted) ** 2)


def settings(stem):
    (path,) = NOTEBOOKS.glob(f"reverberation/{stem}_*.ipynb")
    return defaults(path)


def test_the_gaussians_scores_match_a_calculation_by_hand(trial):
    x, gaussian = trial.x, stats.norm(*stats.norm.fit(trial.x))
    level = np.quantile(abs(x), 0.999)
    ratio = (gaussian.sf(level) + gaussian.cdf(-level)) / np.mean(abs(x) >= level)
    expected = [gaussian_mse(x), 0, ratio]
    np.testing.assert_allclose(trial.scores().loc["gaussian"], expected, rtol=1e-3)


def test_errors_are_from_the_truth_when_it_is_known():
    known = sonar.two_gaussians(1000, seed=0)
    assert known.scores()["MSE"]["mixture"] < histogram(known.x).mse(sonar.TWO_GAUSSIANS) / 3


def test_a_table_starts_with_the_run_that_its_figure_shows(trial, errors):
    table, shown = sonar.spread(errors, published("reverberation_table3")), trial.scores()["MSE"]
    np.testing.assert_array_equal(table["first run"][shown.index], shown)
    assert (table["10 %"] < table["90 %"]).all()


def test_the_order_is_chosen_anew_for_each_count_of_bins():
    # The narrow peak hides inside one of 5 bins, so there one Gaussian is within 0.005.
    x = sonar.to_peak_one(sc.Mixture([0.9, 0.1], [0, 0], [1, 0.02]).rvs(5000, rng=0))
    mse = sonar.fit_laws(x, likelihood=False).mse([5, 100])
    assert mse["mixture"][5] == pytest.approx(mse["gaussian"][5], rel=1e-3)
    assert mse["mixture"][100] < mse["gaussian"][100] / 10


@pytest.mark.parametrize("name", ["stable-pairs", "stable-magnitudes"])
def test_the_other_log_moment_estimators_recover_a_stable_law(name):
    runs = stats.levy_stable.rvs(1.4, 0, 3, 2, size=(20, 5001), random_state=0)
    laws = [sonar.other_log_moments(x)[name] for x in runs]
    found = np.array([[law.alpha, law.scale, law.loc] for law in laws])
    assert (abs(found.mean(axis=0) - [1.4, 2, 3]) < 4 * stats.sem(found)).all()


@pytest.mark.parametrize(("figure", "table"), [("fig05", "table2"), ("fig06", "table3")])
def test_each_window_gives_the_papers_error_for_the_gaussian(figure, table):
    given, drawn = settings(table), settings(figure)
    assert all(drawn[name] == given[name] for name in given.keys() - {"runs"})
    if "duration" in given:
        rows = [[given["duration"], *given["window"]], *given["others"]]
        pings = [(sonar.cw(duration), window) for duration, *window in rows]
    else:
        pings = [(sonar.LFM, window) for window in [given["window"], *given["other_windows"]]]
    paper = sonar.printed_mse(published(f"reverberation_{table}"))["gaussian"]
    rng = np.random.default_rng(1)
    for pulse, window in pings:
        echoes = (sc.simulate_reverberation(pulse, window, rng).waveform for _ in range(9))
        logs = np.log([gaussian_mse(sonar.to_peak_one(x)) for x in echoes])
        assert abs(logs.mean() - np.log(paper)) < 4 * stats.sem(logs)


@pytest.mark.parametrize(
    ("gaussian", "others", "outcomes"),
    [
        (1, 0.001, ["reproduced"] * 3),
        (1, 0.5, ["not reproduced"] * 3),
        (1, [0.001, 0.5] * 2, ["partly"] * 3),
        (0.002, 0.001, ["not testable", "not reproduced", "not reproduced"]),
    ],
)
def test_the_shared_verdicts_follow_the_numbers(errors, tmp_path, gaussian, others, outcomes):
    made_up = pd.DataFrame(dict.fromkeys(errors, others), errors.index).assign(gaussian=gaussian)
    printed = published("reverberation_table3")
    sonar.judge_runs(Results("table", tmp_path), made_up, printed, "a test", "bins", sonar.MSE)
    verdicts = json.loads((tmp_path / "table.verdicts.json").read_text())
    assert [verdict["outcome"] for verdict in verdicts] == outcomes


def test_a_peak_narrower_than_a_bin_is_drawn_whole():
    law = sc.Mixture([0.5, 0.5], [0, 0], [0.003, 0.3])
    x = law.rvs(20_000, rng=0)
    bars = histogram(x)
    errors = pd.DataFrame({"mixture": bars.squared_errors(law)})
    figure = fit_panels(outline(x), None, x, bars, {"mixture": law}, errors)
    plt.close(figure)
    peak = figure.axes[1]
    assert bars.density.max() < law.pdf(0) / 2
    assert peak.lines[0].get_ydata().max() == pytest.approx(law.pdf(0), rel=0.01)
    assert peak.patches[0].get_data().values.max() == pytest.approx(law.pdf(0), rel=0.15)
