// Sphinx's search splits a query with this function. The index has `fit_pareto`, but users type
// it as they call it, and a result would have to match "sc" too.
var splitQuery = (query) => query.replace(/\bsc\./g, "").match(/[\p{L}\p{N}_]+/gu) ?? [];

// Sphinx indexes no numbers, so "Figure 13" would match every figure alike.
document.addEventListener("DOMContentLoaded", () => {
  if (!window.Scorer) return; // only the search page has one
  const words = (text) => ` ${splitQuery(text.toLowerCase()).join(" ")} `;
  const query = words(new URLSearchParams(location.search).get("q") ?? "");
  const inTitle = 100; // above any of Sphinx's own scores
  Scorer.score = ([, title, , , score]) => score + (words(title).includes(query) ? inTitle : 0);
});

// Phones draw no scroll bars, so whatever is too wide for its box must not pass for whole.
// A table of words is stacked into labelled lines; anything else is marked as scrolling.
function fit(box) {
  const tooWide = () => box.scrollWidth > box.clientWidth + 1;
  const headings = [...box.querySelectorAll("table.docutils > thead th")];
  box.classList.remove("stacked", "scrolls");
  if (headings.length && tooWide()) {
    for (const cell of box.querySelectorAll("td"))
      cell.dataset.label = headings[cell.cellIndex].textContent;
    box.classList.add("stacked");
  }
  box.classList.toggle("scrolls", tooWide());
}

function fitAll() {
  document.querySelectorAll(".table-wrapper, .math-wrapper, .text_html").forEach(fit);
}

addEventListener("DOMContentLoaded", fitAll);
addEventListener("load", () => MathJax.Hub.Register.StartupHook("End", fitAll));
addEventListener("resize", fitAll);
addEventListener("toggle", fitAll, true);
