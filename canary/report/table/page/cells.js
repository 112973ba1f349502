// The chips that stand for a cell, a claim or a piece of advice, and the words beside them.
const STANDINGS = { documented: "Documented by the vendor, not measured", reported: "Reported by others, not measured here" };
const EVIDENCE = { wire: "the request on the wire", transcript: "a real session's transcript" };
const chip = (kind, text) => make("span", { className: `chip ${kind}` }, text);
const unmeasured = () => chip("unmeasured", "unmeasured");
const release = (harness, version) => [harness.name, version].filter(Boolean).join(" ");
const aboutScenario = (name) => lookUp(data.scenarios, name) ?? "a real session";
const answerOn = (event, version) => event.answers.find((each) => each.version === version);
const endsTurn = (event) => ["turn-end", "subagent-end"].includes(event.role);

function cellState(harness, { version, event, shape, scenario, evidence }) {
  return { harness: harness.id, version, event, shape, scenario, open: evidence };
}

function cellChip(harness, cell, text) {
  if (!cell) return unmeasured();
  const words = cell.words.join(", ");
  const place = `${release(harness, cell.version)}, ${cell.event}, ${cell.shape}, ${cell.scenario}`;
  const ariaLabel = `${place}: ${unique([text ?? words, words]).join("; ")}`;
  return link(cellState(harness, cell), { className: `chip measured ${cell.kind}`, ariaLabel }, text ?? words);
}

function claimChip(harness, claim, text = `${claim.evidence}: ${claim.arrives ? "arrives" : "does not arrive"}`) {
  const state = { harness: harness.id, event: claim.event, shape: claim.shape, open: claim.evidence };
  const ariaLabel = `${harness.name}, ${claim.event}, ${claim.shape ?? "any shape"}, ${claim.evidence}: ${text}`;
  return link(state, { className: `chip ${claim.evidence}`, ariaLabel }, text);
}

const documentedOn = (harness, event) =>
  harness.claims.filter((each) => each.evidence === "documented" && each.event === event.name);

function neverRan(event, version) {
  const verdicts = answerOn(event, version)?.verdicts ?? [];
  return verdicts.includes("NEVER RAN") && !verdicts.some((each) => each.includes("REACH"));
}

// Why a release has no shape to recommend on an event, as a word of the key.
function whyNoContext(harness, event, version) {
  const answer = answerOn(event, version);
  if (!answer) {
    if (harness.version || !documentedOn(harness, event).length) return "unmeasured";
    return event.stated.blocking?.shape ? "only by blocking" : "no channel";
  }
  if (neverRan(event, version)) return "never ran";
  if (!answer.verdicts.some((each) => each.includes("REACH"))) return "cannot tell";
  if (!answer.arriving.length) return answer.swept ? "nothing arrives" : "none so far";
  return answer.blocking && answer.arriving.every((shape) => harness.guards.includes(shape)) ? "only by blocking" : "with a catch";
}

// Advice holds for the release that it was measured on, or for a harness that was never run.
function adviceOn(harness, event, version, purpose) {
  const answer = harness.version ? answerOn(event, version) : event.stated;
  return answer?.[purpose];
}

// A note is meant to block nothing, so there it is no fault.
const asAdvice = (cell) => (cell.kind === "runs" ? { ...cell, kind: "arrives" } : cell);

// A chip that leads to the event's answer.
function adviceChip(harness, event, version, purpose) {
  const advice = adviceOn(harness, event, version, purpose);
  let text = whyNoContext(harness, event, version);
  let kind = kindOf(text, !harness.version);
  let notes = [];
  if (advice?.cell) {
    notes = advice.cell.words.filter((word) => /^(continues|ends|in )/.test(word)).map((word) => word.replace("continues", "turn goes on"));
    if (advice.cell.kind === "runs") notes.push("blocks nothing");
    if (advice.terminal) notes.push("in a terminal");
    [kind, text] = [`measured ${asAdvice(advice.cell).kind}`, advice.shape];
  } else if (advice && harness.version) {
    [kind, text] = [kindOf("tested"), "tested"];
  } else if (advice) {
    [kind, text] = ["documented", advice.shape ?? "documented"];
  } else if (purpose === "blocking" && text !== "never ran") {
    return kind === "unmeasured" ? unmeasured() : keyChip("none known");
  }
  const said = [text, ...notes, ...(kind === "documented" ? ["not measured"] : [])].join(", ");
  const properties = {
    className: `chip ${kind}`,
    ariaLabel: `${release(harness, version)}, ${event.name}, ${purpose}: ${said}`,
    title: lookUp(harness.shapes, advice?.shape) ?? "",
  };
  return [link({ harness: harness.id, version, event: event.name }, properties, text), notes.length && small(notes.join(", "))];
}
