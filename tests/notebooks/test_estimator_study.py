"""The study of estimators, with a user's functions in its list and small settings."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import seaclutter as sc
from seaclutter.compendium.execution import read_notebook
from seaclutter.compendium.places import NOTEBOOKS
from seaclutter.compendium.results import Results
from seaclutter.pareto.estimators import by_likelihood

EXACT = "Exact likelihood"


@pytest.fixture
def study(monkeypatch):
    """Run the notebook as far as a cell that holds `until`; return its names."""
    monkeypatch.setattr(Results, "figure", lambda _, figure, *__, **___: plt.close(figure))
    plt.switch_backend("agg")

    def run(estimators, until="table = ", **settings):
        names = {}
        for cell in read_notebook(NOTEBOOKS / "studies/estimators.ipynb").cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
                if "parameters" in cell.metadata.get("tags", ()):
                    names |= {"sizes": [1000], "shapes": [2.0], "measured": ["xband"]} | settings
                if "estimators = " in cell.source:
                    names["estimators"] = {names["law"]: estimators(names)}
                if until in cell.source:
                    return names

    with plt.rc_context():
        yield run


def test_scores_of_known_errors(study):
    shapes = iter([2.2, 1.8, 2.6, 2.2])  # off by 10, -10, 30 and 10 %

    def scripted(z):
        return sc.Pareto(next(shapes), 1)

    row = study(lambda _: [scripted], runs=4)["table"].loc[2.0, 1000, "scripted"]
    assert row[["bias", "RRMSE", "failures"]].tolist() == pytest.approx([0.1, 0.03**0.5, 0])
    assert row["bias ±"] == pytest.approx(np.std([0.1, -0.1, 0.3, 0.1], ddof=1) / 2)
    assert row["RRMSE ±"] == pytest.approx(0.02 / (2 * 0.03**0.5))


@pytest.mark.parametrize(("shape", "n"), [(2.0, 1000), (10.0, 30)])
@pytest.mark.parametrize("refusal", ["none", "raise", "infinite"])
def test_refusing_the_hard_records_does_not_beat_the_bound(study, refusal, shape, n):
    refused = []

    def choosy(z):
        law = by_likelihood(z)
        refused.append(abs(law.a / shape - 1) > 0.67 * (shape + 1) / n**0.5)  # about half
        if not refused[-1]:
            return law
        if refusal == "raise":
            raise ValueError("too hard")
        return None if refusal == "none" else sc.Pareto.unchecked(tail=0.0, power=1.0)

    settings = {"shape": shape, "shapes": [shape], "n": n, "sizes": [n]}
    row = study(lambda _: [choosy], **settings)["table"].loc[shape, n, "choosy"]
    assert row["failures"] == np.mean(refused) > 0.3
    assert row["RRMSE"] > row["bound"]


def test_a_swarms_evaluations_are_those_that_it_reports(study):
    spent = []

    def with_swarm(names):
        def swarm(z):
            best = sc.pso(names["counted"](lambda x: x[..., 0]), [(1, 3)], steps=len(spent), rng=0)
            spent.append(best.evaluations)
            return sc.Pareto(best.x[0], 1)

        return [swarm]

    evaluations = study(with_swarm, runs=3)["table"].loc[2.0, 1000]["evaluations"]
    assert evaluations["swarm"] == np.mean(spent) == 40
    assert np.isnan(evaluations[EXACT])


def test_an_estimator_cannot_change_the_records_of_the_next(study):
    def spoiler(z):
        z[:] = 1

    table = study(lambda _: [spoiler, by_likelihood], runs=3)["table"].loc[2.0, 1000]
    assert table.loc["by_likelihood", "RRMSE"] == table.loc[EXACT, "RRMSE"]


def test_the_wrong_kind_of_answer_is_refused(study):
    with pytest.raises(TypeError, match=r"mean must return sc\.Pareto or None"):
        study(lambda _: [np.mean], runs=1)


@pytest.mark.parametrize("law", ["pareto", "k"])
def test_tiny_settings_and_an_estimator_that_always_fails_give_results(study, law):
    tiny = {"law": law, "runs": 1, "sizes": [5], "n": 20, "shapes": [30.0]}
    names = study(lambda _: [lambda z: None], until="on_records.table", **tiny)
    assert np.isfinite(names["table"][["RRMSE", "failures", "ms"]]).all(axis=None)
    assert names["fits"]["outcome"].tolist() == ["fitted", "failed"]
