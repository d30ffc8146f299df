"""Every control of every explorer, moved to both its ends, without a browser."""

from base64 import b64decode

import ipywidgets
import matplotlib.pyplot as plt
import pytest

from seaclutter.compendium.execution import read_notebook
from seaclutter.compendium.places import NOTEBOOKS
from seaclutter.plots import explorer


def open_explorer(path, monkeypatch):
    """Run the notebook's cells here; return its controls, and each picture or message shown."""
    controls, shown, box = [], [], ipywidgets.HBox

    def publish(data, metadata=None, transient=None, update=False):
        if transient:
            shown.append(b64decode(data.get("image/png", "")) or data["text/plain"])

    monkeypatch.setattr(ipywidgets, "HBox", lambda parts, **_: controls.extend(parts) or box(parts))
    monkeypatch.setattr(explorer, "publish_display_data", publish)
    monkeypatch.setattr("seaclutter.compendium.results.publish_display_data", lambda *_: None)
    exec("\n".join(c.source for c in read_notebook(path).cells if c.cell_type == "code"), {})
    return [each for each in controls if each.has_trait("value")], shown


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
    controls, shown = open_explorer(path, monkeypatch)
    for control in controls:
        del shown[:-1]
        for value in [*ends(control), control.value]:
            control.value = value
            assert isinstance(shown[-1], bytes), (control.description, value, shown[-1])
        assert len(set(shown)) > 1, control.description
        assert shown[-1] == shown[0], control.description


def test_an_empty_span_clears_the_picture_and_says_why(monkeypatch):
    path = NOTEBOOKS / "walkthroughs/explore_mixture.ipynb"
    (span, _), shown = open_explorer(path, monkeypatch)
    span.value = (5, 5)
    assert "the span is empty" in shown[-1]
    span.value = (0, 100)
    assert isinstance(shown[-1], bytes)
