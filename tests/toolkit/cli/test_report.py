import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup

import seaclutter as sc
from seaclutter.cli import main

pytestmark = pytest.mark.usefixtures("forked_kernels")
AMPLITUDES = sc.Pareto(2.5, 0.3).rvs(2000, rng=1)


def test_the_page_is_self_contained_and_names_stay_text(tmp_path):
    name, variable = "a <b> $x_$ '\"\\ 海 😀.npz", "<script>$\\frac$</script> **ש**"
    np.savez(tmp_path / name, **{variable: AMPLITUDES, "flat": np.ones(2000)})
    options = ["--variable", f"{variable},flat", "--pfa", "0.01", "--notebook"]
    assert main(["report", str(tmp_path / name), "-o", str(tmp_path / "r.html"), *options]) == 0

    page = BeautifulSoup((tmp_path / "r.html").read_text("utf-8"), "html.parser")
    text = page.get_text()
    assert page.title.string.startswith(name)
    assert name in page.main.get_text() and f"channel {variable}" in text
    assert "not fitted: the samples are constant" in text
    assert f"a = {sc.fit_pareto(AMPLITUDES).model.a:.3g}" in text
    assert f"{sc.threshold(AMPLITUDES, 0.01).value:.4g}" in text
    assert "weibull" in text and str(tmp_path) not in text
    assert not page.select("script, link, b, [href]")
    assert [image["src"][:15] for image in page.select("[src]")] == ["data:image/png;"] * 4
    assert "Share of samples above against Level" in page.select("img")[-1]["alt"]

    kept = nbformat.read(tmp_path / "r.ipynb", 4)
    (given,) = (
        cell for cell in kept.cells if "injected-parameters" in cell.metadata.get("tags", ())
    )
    assert repr(str(tmp_path / name)) in given.source and "from_command" not in given.source


def test_advice_on_the_page_names_flags(tmp_path):
    np.save(tmp_path / "x.npy", AMPLITUDES * np.repeat([1, 10], 1000))
    assert main(["report", str(tmp_path / "x.npy"), "-o", str(tmp_path / "r.html")]) == 0
    assert "choose it with <code>--span</code>." in (tmp_path / "r.html").read_text("utf-8")


def test_a_missing_file_is_named_once_as_it_was_typed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["report", "gone.wav"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("seaclutter: gone.wav: ") and line.count("gone.wav") == 1


def test_a_failure_leaves_the_earlier_page(tmp_path, capsys):
    np.save(tmp_path / "x.npy", np.ones(100))
    (page := tmp_path / "r.html").write_text("earlier")
    assert main(["report", str(tmp_path / "x.npy"), "-o", str(page)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "x.npy: the samples are constant" in line
    assert page.read_text() == "earlier"


@pytest.mark.parametrize(
    "outputs",
    [
        ["-o", "x.npy"],
        ["-o", "link.html"],
        ["-o", "r.html", "--notebook", "x.npy"],
        ["-o", "r.ipynb", "--notebook"],
        ["-o", "."],
    ],
)
def test_no_input_is_written_over(tmp_path, monkeypatch, outputs):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", AMPLITUDES)
    (tmp_path / "link.html").hardlink_to("x.npy")
    assert main(["report", "x.npy", *outputs]) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.html", "x.npy"]
    np.testing.assert_array_equal(np.load("x.npy"), AMPLITUDES)
