// The dialog that holds one cell's evidence.
let evidenceShown = false;

function evidenceFor(harness, wanted) {
  const fits = (each, keys) => each.evidence === wanted.open && keys.every((key) => (each[key] ?? "") === (wanted[key] ?? ""));
  const cell = [...harness.cells, ...harness.changes.flat()].find((each) => fits(each, ["version", "event", "shape", "scenario"]));
  if (cell) return cellEvidence(harness, cell);
  const claims = harness.claims.filter((each) => fits(each, ["event", "shape"]));
  return claims.length ? claimEvidence(harness, claims) : null;
}

function textToCopy(harness, { event, shape }) {
  const snippet = lookUp(findEvent(harness, event)?.snippets ?? {}, shape);
  return snippet && [make("h3", {}, "This shape, to copy"), snippetParts(snippet)];
}

function meaningOf(word) {
  const listed = Object.keys(data.legend).find((key) => key.split(", ").includes(word));
  if (listed) return listed === word ? data.legend[word] : `${data.legend[listed]}: ${word}`;
  const [number] = word.match(/\d[\d,]*/) ?? [];
  const meaning = number && lookUp(data.legend, word.replace(number, "N"));
  return meaning ? `${meaning}: ${number}` : word;
}

function cellEvidence(harness, cell) {
  const title = `${release(harness, cell.version)}, ${cell.event}, ${cell.shape}`;
  const words = cell.words.join(", ");
  const meaning = cell.words.map(meaningOf).join("; ");
  const citation = `${title}: ${words} (${cell.scenario} scenario, measured by canary on ${cell.date}). ${location.href}`;
  return [
    title,
    paragraph(chip(`measured ${cell.kind}`, words), ` ${meaning[0].toUpperCase()}${meaning.slice(1)}.`),
    cell.kind === "runs" && warning("This is no guard: the action went ahead."),
    definitions([
      ["Verdict", `${cell.verdict} (${cell.reason})`],
      ["Reason", lookUp(data.reasons, cell.reason)],
      ["Shape", lookUp(harness.shapes, cell.shape)],
      ["Scenario", `${cell.scenario}: ${aboutScenario(cell.scenario)}`],
      ["Evidence", EVIDENCE[cell.evidence]],
      ["Measured", `${cell.date}, ${cell.mode}, ${cell.platform}`],
    ]),
    textToCopy(harness, cell),
    make("h3", {}, "Measure it again"),
    copyable("the command", cell.falsifier),
    make("h3", {}, "Cite it"),
    copyable("the citation", citation),
  ];
}

function claimEvidence(harness, claims) {
  const [first] = claims;
  return [
    [harness.name, first.event, first.shape].filter(Boolean).join(", "),
    paragraph(chip(first.evidence, STANDINGS[first.evidence])),
    claims.map((claim) =>
      definitions([
        ["The text", claim.arrives ? "arrives" : "does not arrive"],
        ["Note", claim.note],
        ["Version", claim.version],
        ["Date", claim.date],
        ["Source", claim.source],
      ]),
    ),
    textToCopy(harness, first),
    make("h3", {}, "Link to it"),
    copyable("the link", location.href),
  ];
}

function showEvidence(evidence) {
  const dialog = byId("evidence");
  evidenceShown = Boolean(evidence);
  if (!evidence) return dialog.close();
  const [title, ...parts] = evidence;
  fill("evidence-title", title);
  fill("evidence-body", parts);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

// A drag that starts or ends inside the dialog selects text, and is no click on the backdrop.
function closeOnBackdrop(dialog) {
  const isOutside = ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    return target === dialog && (x < left || x > right || y < top || y > bottom);
  };
  let pressedOutside = false;
  // As `on...` handlers these would return false, which cancels what the press was meant to do.
  dialog.addEventListener("pointerdown", (press) => (pressedOutside = isOutside(press)));
  dialog.addEventListener("click", (click) => pressedOutside && isOutside(click) && dialog.close());
}
