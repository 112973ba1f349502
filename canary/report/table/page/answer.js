// The card that answers for one event of one release, and the list of a harness's events.
const BLOCKED = { prompt: "the prompt", "before-tool": "the tool call", permission: "the tool call" };

function showAnswer({ harness, version, event: name }) {
  const event = findEvent(harness, name);
  byId("answer").hidden = !event;
  if (!event) return;
  const answer = answerOn(event, version);
  const known = answer || (!harness.version && documentedOn(harness, event).length);
  const stoppers = event.saidToStop.filter((shape) => lookUp(harness.shapes, shape));
  const advised = ["context", "blocking"].some((purpose) => adviceOn(harness, event, version, purpose));
  const basis = answer ? `Measured on ${release(harness, version)}.` : "Documented, not measured.";
  fill(
    "answer",
    make("h3", {}, `${event.name} on ${release(harness, version)}`),
    known ? aside(basis, advised && " Put your own words in place of TEXT.") : unmeasuredParts(harness, event, version),
    event.unmeasured && make("p", { className: "reason" }, event.unmeasured),
    known && make("div", { className: "pair" }, contextPart(harness, event, version), blockingPart(harness, event, version)),
    answer && make("div", { className: "pair" }, rewriteParts(harness, event, version)),
    answer && limits(harness, event, version),
    stoppers.length && paragraph(keyChip("said to block"), " ", spaced(stoppers.map(code), ", ")),
  );
}

function unmeasuredParts(harness, event, version) {
  const others = event.answers.map((each) => linkToRelease(harness, each.version, event));
  return paragraph(
    unmeasured(),
    ` No run has measured this event on ${release(harness, version)}.`,
    others.length && [" It was measured on ", spaced(others, ", "), "."],
  );
}

function contextPart(harness, event, version) {
  const advice = adviceOn(harness, event, version, "context");
  const title = make("h4", {}, "To tell the model something");
  if (advice) return make("div", { id: "context" }, title, adviceParts(harness, event, advice));
  const arriving = answerOn(event, version)?.arriving ?? [];
  const cells = arriving.length && ` See the cells of ${arriving.join(", ")}.`;
  const others = harness.events
    .filter((each) => adviceOn(harness, each, version, "context"))
    .map((each) => link({ harness: harness.id, version, event: each.name }, {}, each.name));
  const instead = others.length && aside("These events take a note: ", spaced(others, ", "), ".");
  return make("div", { id: "context" }, title, paragraph(explained(whyNoContext(harness, event, version), !harness.version), cells), instead);
}

function blockingPart(harness, event, version) {
  const advice = adviceOn(harness, event, version, "blocking");
  const action = BLOCKED[event.role];
  if (!(advice || action)) return null;
  const same = advice?.shape && advice.shape === adviceOn(harness, event, version, "context")?.shape;
  const title = endsTurn(event) ? "To keep the agent from stopping" : `To block ${action ?? "the action"}`;
  const none = neverRan(event, version) ? explained("never ran") : "No shape is known to block here.";
  const sentence = same ? "Use the same text as to tell the model something." : !advice && none;
  if (sentence) return make("div", { id: "blocking" }, make("h4", {}, title), paragraph(sentence));
  const unheard = advice.cell && advice.cell.verdict !== "REACHED" ? " The model is not told why." : "";
  const effect = !endsTurn(event) && warning(`This stops ${action ?? "the action"}.${unheard}`);
  return make("div", { id: "blocking" }, make("h4", {}, title), adviceParts(harness, event, advice), effect);
}

function adviceParts(harness, event, { shape, snippet, cell, terminal }) {
  const claim = documentedOn(harness, event).find((each) => shape && each.shape === shape);
  const stated = harness.version ? explained("tested") : claim ? claimChip(harness, claim) : keyChip("documented");
  return [
    paragraph(shape && [code(shape), " "], cell ? cellChip(harness, asAdvice(cell)) : stated),
    snippetParts(snippet),
    terminal && warning("This was seen in a terminal session only."),
    endsTurn(event) && warning("This makes the turn go on, so print it only once."),
  ];
}

function limits(harness, event, version) {
  const cells = harness.cells.filter((cell) => cell.version === version && cell.event === event.name);
  const chips = (chosen, text) => chosen.length && spaced(chosen.map((cell) => cellChip(harness, cell, text?.(cell))));
  const { scenario } = answerOn(event, version);
  const telling = cells.filter((cell) => cell.scenario === scenario && cell.evidence === "wire");
  const silent = unique(cells.filter((cell) => cell.kind === "never").map((cell) => cell.scenario));
  return definitions([
    ["Does not block", chips(telling.filter((cell) => cell.kind === "runs"), (cell) => cell.shape)],
    ["Dropped", chips(telling.filter((cell) => cell.kind === "lost"), (cell) => cell.shape)],
    ["Never ran in", silent.map((name) => `${name} (${aboutScenario(name)})`).join(", ")],
    ["Limit, in characters", chips(cells.filter((cell) => cell.scenario === "size"))],
    ["Of two hooks' texts", chips(cells.filter((cell) => cell.scenario === "two-hooks"))],
    ["Scenario", scenario && `${scenario}: ${aboutScenario(scenario)}`],
    ["Date", unique(cells.map((cell) => cell.date)).sort().join(", ")],
  ]);
}

function showEvents({ harness, version }) {
  const remark = (event) => {
    const others = answerOn(event, version) ? [] : event.answers.map((each) => each.version);
    return event.unmeasured || (others.length ? `Measured on ${others.join(", ")}.` : "");
  };
  const remarked = harness.events.some(remark);
  const rows = harness.events.map((event) => [
    event.name,
    adviceChip(harness, event, version, "context"),
    (BLOCKED[event.role] || adviceOn(harness, event, version, "blocking")) && adviceChip(harness, event, version, "blocking"),
    ...(remarked ? [make("span", { className: "prose" }, remark(event))] : []),
  ]);
  const title = `Every event of ${release(harness, version)}`;
  const heads = ["Event", "To tell the model", "To block", ...(remarked ? ["Why it is unmeasured"] : [])];
  fill("events", make("h3", { tabIndex: -1 }, title), table(title, heads, rows));
}
