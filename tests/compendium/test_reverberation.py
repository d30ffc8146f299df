import numpy as np
import pytest
from scipy import stats

from seaclutter.compendium import reverberation as sonar
from seaclutter.compendium.published import published
from seaclutter.compendium.results import Results


@pytest.fixture(scope="module")
def trial():
    return sonar.simulated(sonar.CW, (0.05, 0.3), 2, seed=0)


def test_the_gaussians_scores_match_a_calculation_by_hand(trial):
    x, gaussian = trial.x, stats.norm(*stats.norm.fit(trial.x))
    density, edges = np.histogram(x, 100, density=True)
    mse = np.mean((density - np.diff(gaussian.cdf(edges)) / np.diff(edges)) ** 2)
    level = np.quantile(abs(x), 0.999)
    ratio = (gaussian.sf(level) + gaussian.cdf(-level)) / np.mean(abs(x) >= level)
    np.testing.assert_allclose(trial.scores().loc["gaussian"], [mse, 0, ratio], rtol=1e-3)


def test_errors_are_from_the_truth_when_it_is_known():
    known = sonar.two_gaussians(1000, seed=0)
    assert known.scores()["MSE"]["mixture"] < known.bars.mse(sonar.TWO_GAUSSIANS) / 3


def test_a_table_starts_with_the_run_that_its_figure_shows(trial):
    runs = [sonar.simulated(sonar.CW, (0.05, 0.3), 2, seed=0, run=run) for run in range(2)]
    errors = sonar.over_runs(runs, published("reverberation_table3"))
    np.testing.assert_array_equal(errors["first run"], trial.scores()["MSE"])
    assert not np.array_equal(runs[0].x, runs[1].x)


@pytest.mark.parametrize(("share", "outcome"), [(0.01, '"reproduced"'), (0.5, '"not reproduced"')])
def test_the_shared_verdicts_follow_the_numbers(trial, tmp_path, share, outcome):
    errors = sonar.over_runs([trial], published("reverberation_table3"))
    errors["median"], errors["median ratio"] = share / 10, share
    sonar.judge_runs(Results("table", tmp_path), errors, "a test", "Simulated")
    assert (tmp_path / "table.verdicts.json").read_text().count(outcome) == 2


@pytest.mark.parametrize("figure", sonar.RECORDS)
def test_a_stand_in_is_drawn_from_the_published_mixture(figure):
    record = sonar.sonar_record(figure, None, seed=0)
    assert not record.measured
    assert stats.kstest(record.samples, sonar.published_mixture(figure).cdf).pvalue > 1e-3
