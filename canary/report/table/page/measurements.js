// The grids of cells, what others claim, and the changes between releases.
const FILTERS = ["mode", "scenario", "shape"];
const fits = (chosen, key, each) => [ALL, each[key]].includes(chosen[key]);
const cellsOf = (chosen) => chosen.harness.cells.filter((cell) => cell.version === chosen.version && fits(chosen, "event", cell));
const situation = (cell) => cell.scenario + (cell.evidence === "wire" ? "" : ", from a transcript");

function showCells(chosen) {
  const { harness, version, event } = chosen;
  const cells = cellsOf(chosen).filter((cell) => FILTERS.every((key) => fits(chosen, key, cell)));
  const situations = unique(cells.map(situation));
  const within = (name) => cells.filter((cell) => situation(cell) === name);
  const about = (name) => aboutScenario(within(name)[0].scenario);
  const title = `Every measurement of ${event === ALL ? "" : `${event} on `}${release(harness, version)}`;
  const grids =
    event === ALL
      ? situations.map((name) => [make("h4", {}, `${name}: ${about(name)}`), shapeGrid(harness, name, within(name), (cell) => cell.event)])
      : [shapeGrid(harness, title, cells, situation), folded("The scenarios", definitions(situations.map((name) => [name, about(name)])))];
  const filters = FILTERS.filter((key) => chosen[key] !== ALL).map((key) => `the ${key} \u201c${chosen[key]}\u201d`);
  const none = paragraph(unmeasured(), ` There is no measurement${filters.length ? ` with ${filters.join(" and ")}` : ""}.`);
  fill("cells-title", title);
  fill("cells", cells.length ? grids : none);
}

function shapeGrid(harness, label, cells, columnOf) {
  const columns = unique(cells.map(columnOf));
  const tried = cells.map((cell) => cell.shape);
  const shapes = unique([...Object.keys(harness.shapes), ...tried]).filter((shape) => tried.includes(shape));
  const gap = () => make("span", { className: "gap", role: "img", ariaLabel: "unmeasured", title: "unmeasured" }, "?");
  const rows = shapes.map((shape) => [
    make("code", { title: lookUp(harness.shapes, shape) ?? "" }, shape),
    ...columns.map((column) => {
      const cell = cells.find((each) => each.shape === shape && columnOf(each) === column);
      return cell ? cellChip(harness, cell) : gap();
    }),
  ]);
  return table(label, ["Shape", ...columns], rows);
}

function showClaims(chosen) {
  const { harness } = chosen;
  const claims = harness.claims.filter((claim) => fits(chosen, "event", claim) && fits(chosen, "shape", claim));
  const parts = Object.entries(STANDINGS).map(([standing, title]) => {
    const rows = claims
      .filter((claim) => claim.evidence === standing)
      .map((claim) => [
        claim.event,
        claim.shape ? code(claim.shape) : "not stated",
        claimChip(harness, claim),
        make("span", { className: "prose" }, claim.note),
        claim.version ?? "not stated",
      ]);
    return rows.length && [make("h3", {}, title), table(title, ["Event", "Shape", "The text", "Note", "Version"], rows)];
  });
  fill("claims", parts);
}

function changesOf(harness) {
  const span = ([old, now]) => `${old.version} to ${now.version}`;
  // The whole name is in the first column, since only that stays in sight when a table scrolls.
  const name = (cell) => [cell.event, small(code(cell.shape), `, ${cell.scenario}`)];
  return unique(harness.changes.map(span)).map((between) => {
    const changes = harness.changes.filter((change) => span(change) === between);
    const rows = changes.map(([old, now]) => [name(now), cellChip(harness, old), cellChip(harness, now)]);
    const title = `${harness.name} ${between}`;
    const heads = ["Event, shape and scenario", ...changes[0].map((cell) => cell.version)];
    const events = unique(changes.map(([, now]) => now.event)).join(", ");
    return folded([title, " ", small(`${count(rows.length, "change")}, on ${events}`)], table(title, heads, rows));
  });
}

function showChanges() {
  const unchanged = data.harnesses.filter((each) => each.noChange);
  fill("changed", data.harnesses.map(changesOf), unchanged.map((each) => paragraph(`${each.name}: `, small(each.noChange))));
}
