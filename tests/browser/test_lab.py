"""Notebooks in a real JupyterLab on loopback, driven by headless Chromium."""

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
LESSON = NOTEBOOKS / "walkthroughs/1_sea_clutter.ipynb"
PLOT = ".jp-RenderedImage img:visible"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The address and token of a JupyterLab with its own settings and copies of notebooks."""
    home = tmp_path_factory.mktemp("lab")
    for path in [*EXPLORERS, LESSON]:
        shutil.copy(path, home)
    report = (NOTEBOOKS / "report.ipynb").read_text("utf-8")
    (home / "report.ipynb").write_text(report.replace("file = None", "file = 'gone.wav'"), "utf-8")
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


def open_notebook(page, lab, path, workspace):
    page.goto(f"{lab['url']}lab/workspaces/{workspace}/tree/{path.name}?token={lab['token']}")
    page.get_by_text("| Idle").wait_for()


def menu(page, title, item):
    page.get_by_role("menuitem", name=title, exact=True).click()
    page.get_by_text(item, exact=True).click()


def drag_slider(page, pixels):
    """Move the first slider, wait until the one plot in sight changes, and return the new plot."""
    handle, plot = page.locator(".noUi-handle").first, page.locator(PLOT)
    handle.wait_for()
    page.get_by_text("| Idle").wait_for()
    page.locator(f".explorer-live {PLOT}").wait_for()
    before = plot.get_attribute("src")
    handle.hover()
    start = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(start["x"] + pixels, start["y"], steps=5)
    page.mouse.up()
    page.wait_for_function(
        """src => [...document.querySelectorAll('.jp-RenderedImage img')]
            .some(plot => plot.checkVisibility() && plot.src != src)""",
        arg=before,
    )
    page.get_by_text("| Idle").wait_for()
    return plot.get_attribute("src")


def run_and_save(page, lab, path, workspace):
    """Run all cells, move a slider and save; return the plot that was in sight."""
    page.set_viewport_size({"width": 1400, "height": 4000})  # or only some cells are drawn
    open_notebook(page, lab, path, workspace)
    page.locator(PLOT).wait_for()
    menu(page, "Run", "Run All Cells")
    moved = drag_slider(page, 60)
    with page.expect_response(lambda r: r.request.method == "PUT" and path.name in r.url):
        menu(page, "File", "Save Notebook")
    return moved


@pytest.mark.parametrize("path", EXPLORERS, ids=lambda path: path.stem)
def test_a_slider_changes_the_plot_even_after_a_reload_and_a_saved_plot_outlives_its_kernel(
    path, lab, page
):
    saved = run_and_save(page, lab, path, path.stem)

    page.reload()
    assert drag_slider(page, 40) != saved

    menu(page, "Kernel", "Shut Down Kernel")
    page.get_by_text("No Kernel").first.wait_for()
    open_notebook(page, lab, path, f"{path.stem}-again")
    assert page.locator(PLOT).get_attribute("src") == saved
    error = page.get_by_text("model not found")
    error.wait_for(state="attached")
    assert not error.is_visible()


def test_the_report_gives_a_missing_file_one_line(lab, page):
    page.set_viewport_size({"width": 1400, "height": 4000})
    open_notebook(page, lab, NOTEBOOKS / "report.ipynb", "report")
    menu(page, "Run", "Run All Cells")
    error = page.locator('[data-mime-type="application/vnd.jupyter.stderr"]')
    (line,) = error.inner_text().strip().splitlines()
    assert line.startswith(f"{lab['root_dir']}/gone.wav: ")


def test_running_a_lesson_leaves_its_solutions_folded(lab, page):
    page.set_viewport_size({"width": 1400, "height": 16_000})
    open_notebook(page, lab, LESSON, "lesson")
    menu(page, "Run", "Run All Cells")
    page.get_by_text("[*]").first.wait_for()
    page.get_by_text("[*]").first.wait_for(state="detached")
    solution = page.locator("details code", has_text="rng.poisson(9, pulses)")
    solution.wait_for(state="attached")
    assert page.get_by_text("poisson").locator("visible=true").count() == 0
    page.locator("summary", has_text="Solution").first.click()
    assert solution.is_visible()
