"""The book, opened from the disk by a browser that may reach nothing else."""

import pytest

pytestmark = pytest.mark.browser


def test_every_equation_is_typeset(book, page):
    pages = [path for path in book.rglob("*.html") if 'class="math ' in path.read_text("utf-8")]
    assert pages
    for path in pages:
        page.goto(path.as_uri())
        page.evaluate("new Promise(done => MathJax.Hub.Register.StartupHook('End', done))")
        assert page.locator(".notranslate.math:not(:has(.MathJax .mrow))").count() == 0, path
        faults = page.locator('.MathJax_Error, .merror, .mtext[style*="red"]')
        assert faults.all_text_contents() == [], path
    assert page.refused == []


def test_search_finds_a_notebook(book, page):
    page.goto(f"{(book / 'search.html').as_uri()}?q=crest")
    page.locator('#search-results a[href*="fig01"]').first.wait_for()
    assert page.refused == []


@pytest.mark.parametrize("query", ["sc.fit_pareto", "seaclutter.fit_pareto", "fit_pareto()"])
def test_search_puts_a_function_first_however_it_is_typed(book, page, query):
    page.goto(f"{(book / 'search.html').as_uri()}?q={query}")
    first = page.locator("#search-results li a").first
    assert first.get_attribute("href") in ("api.html#seaclutter.fit_pareto", "api.html#fit-pareto")


def test_search_puts_a_figures_own_page_first(book, page):
    page.goto(f"{(book / 'search.html').as_uri()}?q=Figure+13")
    assert "clutter/fig13" in page.locator("#search-results li a").first.get_attribute("href")


def test_a_link_from_the_verdicts_lands_on_its_verdict(book, page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto((book / "figures/verdicts.html").as_uri())
    page.locator('td a[href*="fig08"][href$="#verdict-1"]').first.click()
    page.wait_for_url("**#verdict-1")
    page.evaluate("new Promise(done => MathJax.Hub.Register.StartupHook('End', done))")
    top = "document.querySelector(':target').getBoundingClientRect().top"
    page.wait_for_function(f"{top} > 40 && {top} < 700")
