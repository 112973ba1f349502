// Tables that scroll sideways and say so, and that are one tab stop each.
const overflowWatcher = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    if (target.isConnected) showOverflow(target);
    else overflowWatcher.unobserve(target);
  }
});

function showOverflow(scroller) {
  const hidden = scroller.scrollWidth - scroller.clientWidth;
  const more = hidden - scroller.scrollLeft > 1;
  const hint = scroller.previousElementSibling;
  scroller.parentElement.classList.toggle("more", more);
  hint.hidden = hidden <= 1;
  hint.textContent = more ? "Scroll sideways for more columns \u2192" : "\u2190 Scroll back for the first columns";
  // Without links in it, only the frame itself lets a keyboard scroll.
  if (!scroller.querySelector("a")) scroller.tabIndex = hidden > 1 ? 0 : -1;
}

function table(label, heads, rows) {
  const head = make("tr", {}, heads.map((text) => make("th", { scope: "col" }, text)));
  const row = ([first, ...rest]) =>
    make("tr", {}, make("th", { scope: "row" }, first), rest.map((each) => make("td", {}, each)));
  const node = make("table", { ariaLabel: label }, make("thead", {}, head), make("tbody", {}, rows.map(row)));
  moveByArrows(node);
  const scroller = make("div", { className: "scroll", onscroll: () => showOverflow(scroller) }, node);
  overflowWatcher.observe(scroller);
  return make("div", { className: "frame" }, make("p", { className: "hint", hidden: true }), scroller);
}

function moveByArrows(node) {
  const linksIn = (part) => [...(part?.querySelectorAll("a") ?? [])];
  const links = linksIn(node);
  if (!links.length) return;
  const stopAt = (chosen) => links.forEach((link) => (link.tabIndex = link === chosen ? 0 : -1));
  stopAt(links[0]);
  node.role = "grid";
  node.setAttribute("aria-describedby", "keys");
  node.addEventListener("focusin", ({ target }) => links.includes(target) && stopAt(target));
  node.onkeydown = (press) => {
    if (press.altKey || press.metaKey || !links.includes(press.target)) return;
    const cell = press.target.closest("td, th");
    const inRow = linksIn(cell.parentElement);
    const inColumn = [...node.rows].flatMap((row) => linksIn(row.cells[cell.cellIndex]));
    const step = (line, by) => line[line.indexOf(press.target) + by];
    const moves = {
      ArrowLeft: step(inRow, -1),
      ArrowRight: step(inRow, 1),
      ArrowUp: step(inColumn, -1) ?? links[links.indexOf(inRow[0]) - 1],
      ArrowDown: step(inColumn, 1) ?? links[links.indexOf(inRow.at(-1)) + 1],
      Home: inRow[0],
      End: inRow.at(-1),
    };
    if (!Object.hasOwn(moves, press.key)) return;
    press.preventDefault();
    moves[press.key]?.focus();
  };
}
