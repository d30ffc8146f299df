"""Every control of every explorer, moved to both its ends, without a browser."""

import ipywidgets
import matplotlib.pyplot as plt
import pytest

from seaclutter.compendium.execution import read_notebook
from seaclutter.compendium.places import NOTEBOOKS
from seaclutter.plots import explorer


def open_explorer(path, monkeypatch):
    """Run the notebook's cells here; return its controls, message line and picture."""
    shown, vbox = [], ipywidgets.VBox
    monkeypatch.setattr(ipywidgets, "VBox", lambda parts: shown.extend(parts) or vbox(parts))
    monkeypatch.setattr(explorer, "publish_display_data", lambda _: None)
    monkeypatch.setattr("seaclutter.compendium.results.publish_display_data", lambda _: None)
    exec("\n".join(c.source for c in read_notebook(path).cells if c.cell_type == "code"), {})
    panel, message, image = shown
    return panel.children, message, image


def ends(control):
    if control.has_trait("options"):
        return [control.options[0], control.options[-1]]
    if isinstance(control, ipywidgets.FloatRangeSlider):
        return [(control.min, control.max / 20), (0.95 * control.max, control.max)]
    if isinstance(control, ipywidgets.FloatLogSlider):
        return [control.base**control.min, control.base**control.max]
    return [control.min, control.max]


@pytest.fixture(autouse=True)
def own_style():
    plt.switch_backend("agg")
    with plt.rc_context():
        yield


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*/explore_*.ipynb")), ids=lambda p: p.stem)
def test_each_control_changes_the_picture_and_brings_it_back(path, monkeypatch):
    controls, message, image = open_explorer(path, monkeypatch)
    for control in controls:
        start, pictures = control.value, [image.value]
        for value in [*ends(control), start]:
            control.value = value
            assert message.value == "", (control.description, value)
            pictures.append(image.value)
        assert len(set(pictures)) > 1, control.description
        assert pictures[-1] == pictures[0], control.description


def test_an_empty_span_gives_a_message_and_keeps_the_picture(monkeypatch):
    path = NOTEBOOKS / "walkthroughs/explore_mixture.ipynb"
    (span, _), message, image = open_explorer(path, monkeypatch)
    before = image.value
    span.value = (5, 5)
    assert message.value
    assert image.value == before
    span.value = (0, 100)
    assert not message.value
