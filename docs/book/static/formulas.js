// MathJax cannot break a formula, so one that is too wide for the screen is set smaller.
function fitFormulas() {
  for (const formula of document.querySelectorAll("mjx-container")) {
    formula.style.zoom = "";
    const room = formula.closest("p, div, td, li").clientWidth;
    const width = formula.firstElementChild.getBoundingClientRect().width;
    if (width > room) formula.style.zoom = Math.max((0.98 * room) / width, 0.55);
  }
}

addEventListener("load", () => window.MathJax?.startup?.promise.then(fitFormulas));
addEventListener("resize", fitFormulas);
