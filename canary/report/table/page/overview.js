// The two tables that compare every harness: what reaches the model, and what blocks a call.
const harnessHead = (harness) => [harness.name, small(harness.version ?? harness.status)];
const eventName = (event) => small(event.name.split(/(?<=\.)/).map((part) => [part, make("wbr", {})]));

function shapeMeanings(shapes) {
  const about = (shape) => data.harnesses.map((each) => lookUp(each.shapes, shape)).find(Boolean);
  return folded("What these shapes are", definitions(unique(children(shapes)).map((shape) => [code(shape), about(shape)])));
}

function showTotals() {
  const measured = data.harnesses.filter((each) => each.version);
  const cells = measured.flatMap((each) => each.cells).filter((cell) => cell.evidence === "wire");
  const events = measured.flatMap((each) => each.events);
  const settled = events.filter((event) => event.answers.some((each) => each.verdicts.some((verdict) => verdict.includes("REACH"))));
  const releases = measured.flatMap((each) => each.versions);
  const newest = unique(cells.map((cell) => cell.date)).sort().at(-1);
  fill(
    "totals",
    `This page holds ${count(cells.length, "measurement")} of ${count(settled.length, "event")}, `,
    `on ${count(releases.length, "release")} of ${measured.length === 1 ? measured[0].name : `${measured.length} harnesses`}. `,
    newest && `The latest run was on ${newest}.`,
  );
}

// An event with no role may fire at any moment, so the page cannot say that there is none.
function noEvent(harness) {
  if (harness.events.every((each) => each.role)) return small("no event");
  const text = "see all events";
  const state = { harness: harness.id, version: harness.version, event: ALL, section: "events" };
  return link(state, { className: `chip ${kindOf(text)}`, ariaLabel: `${harness.name}: ${text}` }, text);
}

function showOverview() {
  const rows = data.harnesses.map((harness) => [
    harnessHead(harness),
    ...Object.keys(data.roles).map((role) => {
      const events = harness.events.filter((each) => each.role === role);
      const event = events.find((each) => adviceOn(harness, each, harness.version, "context")) ?? events[0];
      return event ? [eventName(event), adviceChip(harness, event, harness.version, "context")] : noEvent(harness);
    }),
  ]);
  const shapes = data.harnesses.map((harness) =>
    harness.events.map((event) => adviceOn(harness, event, harness.version, "context")?.shape),
  );
  fill("overview", table("What reaches the model", ["Harness", ...Object.values(data.roles)], rows), shapeMeanings(shapes));
}

function guardChip(harness, cell) {
  const text = { stops: "blocks", runs: "call runs", ends: "turn ends" }[cell.kind];
  const unheard = cell.kind === "stops" && cell.verdict === "DID NOT REACH";
  const ended = cell.kind === "runs" && cell.words.includes("ends");
  const unseen = cell.words.includes("call unknown") && small("whether the call ran is unknown");
  return [cellChip(harness, cell, text), unheard && small("reason is lost"), ended && small("then the turn ends"), unseen];
}

function guardRow(harness, event, common) {
  const cells = harness.cells.filter(
    (cell) => cell.version === harness.version && cell.event === event.name && cell.scenario === "basic" && cell.evidence === "wire",
  );
  const claims = documentedOn(harness, event).filter((claim) => claim.shape);
  const shown = (shape) => {
    const cell = cells.find((each) => each.shape === shape);
    const claim = claims.find((each) => each.shape === shape);
    if (cell) return guardChip(harness, cell);
    if (claim) return [claimChip(harness, claim, "documented"), small(claim.note)];
    if (event.saidToStop.includes(shape)) return keyChip("said to block");
    return lookUp(harness.shapes, shape) ? unmeasured() : small("no such shape");
  };
  // A shape that was never meant to refuse belongs here too, if it stops the call.
  const stopping = cells.filter((cell) => cell.kind === "stops").map((cell) => cell.shape);
  const tried = [...cells, ...claims].map((each) => each.shape);
  const others = unique([...harness.guards, ...stopping]).filter((shape) => tried.includes(shape) && !common.includes(shape));
  return [
    harnessHead(harness),
    [adviceChip(harness, event, harness.version, "blocking"), eventName(event)],
    ...common.map((shape) => shown(shape)),
    others.map((shape) => make("div", {}, code(shape), " ", shown(shape))),
  ];
}

function showGuards() {
  const shapes = data.harnesses.flatMap((each) => each.guards);
  const common = unique(shapes).filter((shape) => shapes.filter((each) => each === shape).length > data.harnesses.length / 2);
  const rows = data.harnesses.flatMap((harness) => {
    const event = harness.events.find((each) => each.role === "before-tool");
    return event ? [guardRow(harness, event, common)] : [];
  });
  fill("guards", table("What blocks the call", ["Harness", "Use this", ...common.map(code), "Other shapes"], rows), shapeMeanings(shapes));
}
