"""On a phone, nothing in the book or a report is hidden without a sign."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import seaclutter as sc
from seaclutter.cli import main

pytestmark = pytest.mark.browser

# A line for each box that cuts off its content, unless it says so. No equation may be cut at all.
HIDDEN = """(async () => {
  document.querySelectorAll("details").forEach(folded => folded.open = true);
  if (window.MathJax) await new Promise(done => MathJax.Hub.Register.StartupHook("End", done));
  await new Promise(done => setTimeout(done, 50));
  const cuts = box => box.matches("html") || getComputedStyle(box).overflowX != "visible";
  const signed = box => getComputedStyle(box, "::before").content.includes("Scroll");
  return [...document.querySelectorAll("html, :is(article, main) *")]
    .filter(box => box.clientWidth > 1 && box.scrollWidth > box.clientWidth + 1 && cuts(box))
    .filter(box => !box.closest(".MJX_Assistive_MathML"))  // for screen readers alone
    .filter(box => !signed(box) || box.matches(".math-wrapper"))
    .map(box => `${box.tagName}.${box.className}: ${box.innerText.slice(0, 60)}`)
    .join("\\n");
})()"""


def test_the_book_hides_nothing(book, on_phone):
    pages = [path for path in sorted(book.rglob("*.html")) if "_static" not in path.parts]
    pages.remove(book / "index.html")  # it only forwards to the article
    hidden = {path.relative_to(book).as_posix(): on_phone(path, HIDDEN) for path in pages}
    assert not any(hidden.values()), "\n".join(f"{n}: {b!r}" for n, b in hidden.items() if b)


def test_every_column_of_the_verdicts_is_on_the_screen(book, on_phone):
    edges = "[...document.querySelectorAll('td')].map(td => td.getBoundingClientRect().right)"
    rightmost = f"String(Math.max(...{edges}))"
    assert 300 < float(on_phone(book / "figures/verdicts.html", rightmost)) <= 390


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    x = 1e-5 * sc.simulate_clutter(sc.Pareto(2.5, 0.3), (20_000, 2), rng=0, doppler_width=0.05)
    np.save(file := folder / f"{'a_long_name_' * 6}.npy", x)
    assert main(["report", str(file), "-o", str(folder / "report.html")]) == 0
    return folder / "report.html"


def test_a_report_hides_nothing(report, on_phone):
    assert on_phone(report, HIDDEN) == ""


def test_a_report_follows_dark_mode(report, page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        shot = Image.open(BytesIO(page.screenshot(full_page=True)))
        return np.mean(shot.convert("L"))

    page.goto(report.as_uri())
    assert brightness("dark") < 60 < 200 < brightness("light")


@pytest.mark.parametrize("box", ["overflow-x: auto", "overflow: hidden", ""])
def test_the_check_can_fail(tmp_path, on_phone, box):
    wide = f'<main><div style="{box}"><p style="width: 500px">wide</p></div></main>'
    (tmp_path / "wide.html").write_text(f"<!DOCTYPE html>{wide}")
    assert "wide" in on_phone(tmp_path / "wide.html", HIDDEN)
