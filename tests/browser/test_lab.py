"""The explorers in a real JupyterLab on loopback, driven by headless Chromium."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from seaclutter.compendium.places import NOTEBOOKS

pytestmark = pytest.mark.browser
EXPLORERS = sorted(NOTEBOOKS.glob("*/explore_*.ipynb"))
PICTURE = "async image => [...new Uint8Array(await (await fetch(image.src)).arrayBuffer())].join()"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The address and token of a JupyterLab with its own settings and copies of the explorers."""
    home = tmp_path_factory.mktemp("lab")
    for path in EXPLORERS:
        shutil.copy(path, home)
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=home,
        env=os.environ | dict.fromkeys(folders, str(home / ".jupyter")),
    ) as server:
        try:
            deadline = time.monotonic() + 60
            while not any(home.glob(".jupyter/jpserver-*-open.html")):
                assert server.poll() is None and time.monotonic() < deadline, "no JupyterLab"
                time.sleep(0.2)
            yield json.loads(next(home.glob(".jupyter/jpserver-*.json")).read_text())
        finally:
            server.terminate()


@pytest.mark.parametrize("path", EXPLORERS, ids=lambda path: path.stem)
def test_moving_a_slider_changes_the_plot(path, lab, page):
    page.goto(f"{lab['url']}lab/workspaces/{path.stem}/tree/{path.name}?token={lab['token']}")
    page.get_by_text("| Idle").wait_for()
    page.locator(".jp-RenderedImage img").wait_for(state="attached")  # the still picture

    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    plot, handle = page.locator("img.widget-image"), page.locator(".noUi-handle").first
    plot.wait_for()
    plot.scroll_into_view_if_needed()
    before, old_address = plot.evaluate(PICTURE), plot.get_attribute("src")

    handle.hover()
    start = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(start["x"] + 60, start["y"], steps=5)
    page.mouse.up()
    page.locator(f'img.widget-image:not([src="{old_address}"])').wait_for()
    assert plot.evaluate(PICTURE) != before
