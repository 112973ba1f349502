"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const CHOICES = ["harness", "event", "version", "mode", "scenario", "shape"];
const ALL = "all";
const unique = (values) => [...new Set(values)];

// Children are appended as nodes or as text, never as markup.
function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function table(heads, rows) {
  const head = make("tr", {}, heads.map((text) => make("th", { scope: "col" }, text)));
  const row = ([first, ...rest]) =>
    make("tr", {}, make("th", { scope: "row" }, first), rest.map((each) => make("td", {}, each)));
  return make("table", {}, make("thead", {}, head), make("tbody", {}, rows.map(row)));
}

function scrolling(label, content) {
  return make("div", { className: "scroll", tabIndex: 0, role: "region", ariaLabel: label }, content);
}

function definitions(pairs) {
  const stated = pairs.filter(([, value]) => value);
  return stated.flatMap(([term, value]) => [make("dt", {}, term), make("dd", {}, value)]);
}

function copyable(text) {
  const code = make("pre", {}, text);
  const button = make("button", { className: "action copy", ariaLive: "polite" }, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
  };
  return make("div", { className: "copyable" }, code, button);
}

function chip(kind, text, onclick) {
  return make(onclick ? "button" : "span", { className: `chip ${kind}`, onclick }, text);
}

function showDialog(title, pairs, ...more) {
  const dialog = byId("evidence");
  const close = make("button", { className: "action", onclick: () => dialog.close() }, "Close");
  const heading = make("h2", { id: "evidence-title" }, title);
  dialog.replaceChildren(heading, make("dl", {}, definitions(pairs)), ...more, close);
  dialog.showModal();
}

function cellChip(harness, cell, prefix = "") {
  if (!cell) return chip("unmeasured", "unmeasured");
  const kinds = { REACHED: "measured arrives", "CANNOT TELL": "unmeasured" };
  const meaning = cell.words.map((word) => data.legend[word] ?? word).join("; ");
  const pairs = [
    ["Verdict", `${cell.verdict} (${cell.reason})`],
    ["Meaning", meaning],
    ["Shape", harness.shapes[cell.shape]],
    ["Evidence", cell.evidence === "wire" ? "the request on the wire" : "a real session's transcript"],
    ["Version", cell.version],
    ["Date", cell.date],
    ["Scenario", `${cell.scenario}: ${data.scenarios[cell.scenario] ?? "a real session"}`],
    ["Mode", `${cell.mode}, ${cell.platform}`],
  ];
  const title = `${harness.name} ${cell.event} ${cell.shape}`;
  const falsifier = () => [make("h3", {}, "Measure it again"), copyable(cell.falsifier)];
  const open = () => showDialog(title, pairs, ...falsifier());
  return chip(kinds[cell.verdict] ?? "measured lost", prefix + cell.words.join(", "), open);
}

function pickChip(harness, pick, onclick) {
  if (!pick) return chip("unmeasured", "unmeasured", onclick);
  if (!harness.version) return chip("documented", pick.shape ?? "no channel", onclick);
  const effects = pick.words.filter((word) => word !== "yes").join(", ");
  const text = pick.shape ? pick.shape + (effects && ` (${effects})`) : "nothing";
  return chip(`measured ${pick.shape ? "arrives" : "lost"}`, text, onclick);
}

function showAnswer(harness, event) {
  const pick = harness.picks.find((each) => each.event === event);
  const basis = harness.version ? `Measured on ${harness.name} ${harness.version}.` : "Documented, not measured.";
  const parts = [make("p", {}, pickChip(harness, pick), " ", pick ? basis : "No run settles this event.")];
  if (pick?.shape) parts.push(copyable(pick.print));
  if (pick && !pick.shape) {
    const others = harness.picks.filter((each) => each.shape).map((each) => each.event);
    parts.push(make("p", {}, `No shape is known to arrive here. These have one: ${others.join(", ")}.`));
  }
  const effects = (pick?.shape ? pick.words : []).filter((word) => word !== "yes" && data.legend[word]);
  parts.push(...effects.map((word) => make("p", {}, `When it was measured, ${data.legend[word]}.`)));
  byId("answer").replaceChildren(...parts);
}

function showOverview() {
  const rows = data.harnesses.map((harness) => [
    [harness.name, make("small", {}, harness.version ?? harness.status)],
    ...Object.keys(data.roles).map((role) => {
      const events = Object.keys(harness.events).filter((name) => harness.events[name] === role);
      const picks = harness.picks.filter((pick) => events.includes(pick.event));
      const pick = picks.find((each) => each.shape) ?? picks[0];
      const open = () => {
        update({ harness: harness.id, event: pick?.event ?? events[0] });
        byId("event").focus();
      };
      return events.length ? pickChip(harness, pick, open) : make("small", {}, "no event");
    }),
  ]);
  byId("overview").replaceChildren(table(["Harness", ...Object.values(data.roles)], rows));
}

function showCells(harness, chosen) {
  const fits = (key, value) => chosen[key] === ALL || chosen[key] === value;
  const cells = harness.cells.filter(
    (cell) => cell.version === chosen.version && ["mode", "scenario", "shape"].every((key) => fits(key, cell[key])),
  );
  const parts = unique(cells.map((cell) => cell.scenario)).flatMap((scenario) => {
    const own = cells.filter((cell) => cell.scenario === scenario);
    const events = unique(own.map((cell) => cell.event));
    const shapes = unique([...Object.keys(harness.shapes), ...own.map((cell) => cell.shape)]);
    const rows = shapes.filter((shape) => fits("shape", shape)).map((shape) => [
      make("code", {}, shape),
      ...events.map((event) => cellChip(harness, own.find((c) => c.event === event && c.shape === shape))),
    ]);
    const title = `${scenario}: ${data.scenarios[scenario] ?? "read from a real session's transcript"}`;
    return [make("h3", {}, title), scrolling(title, table(["Shape", ...events], rows))];
  });
  if (!parts.length) parts.push(make("p", {}, chip("unmeasured", "unmeasured"), " No measurement fits."));
  for (const [standing, title] of [["documented", "Documented, not measured"], ["reported", "Reported by others"]]) {
    const rows = harness[standing].filter((claim) => fits("shape", claim.shape)).map((claim) => {
      const pairs = [["Standing", title], ["Note", claim.note], ["Version", claim.version], ["Date", claim.date], ["Source", claim.source]];
      const open = () => showDialog(`${harness.name} ${claim.event}`, pairs);
      return [claim.event, claim.shape ?? "not stated", chip("documented", claim.arrives ? "arrives" : "does not arrive", open)];
    });
    if (rows.length) parts.push(make("h3", {}, title), scrolling(title, table(["Event", "Shape", "Text"], rows)));
  }
  byId("cells-title").textContent = `${harness.name}, event by shape`;
  byId("cells").replaceChildren(...parts);
}

function showChanges() {
  const rows = data.harnesses.flatMap((harness) =>
    harness.changes.map(({ old, new: now }) => [
      harness.name,
      now.event,
      make("code", {}, now.shape),
      ...[old, now].map((cell) => cellChip(harness, cell, `${cell.version}: `)),
    ]),
  );
  byId("changes").replaceChildren(table(["Harness", "Event", "Shape", "Before", "After"], rows));
}

// Fills a menu, and gives the wanted value if it is offered, or else the usual one.
function offer(id, options, wanted, usual) {
  const values = options.map((option) => option.value ?? option);
  const menu = byId(id);
  menu.replaceChildren(...options.map((option, at) => new Option(option.label ?? option, values[at])));
  menu.value = [wanted, usual, values[0]].find((value) => values.includes(value));
  menu.parentElement.hidden = !options.length;
  return menu.value;
}

function update(wanted) {
  const names = data.harnesses.map(({ id, name }) => ({ value: id, label: name }));
  const chosen = { harness: offer("harness", names, wanted.harness) };
  const harness = data.harnesses.find((each) => each.id === chosen.harness);
  const events = Object.keys(harness.events);
  chosen.event = offer("event", events, wanted.event, events.find((name) => harness.events[name] === "after-tool"));
  chosen.version = offer("version", unique(harness.cells.map((cell) => cell.version)), wanted.version, harness.version);
  let cells = harness.cells.filter((cell) => cell.version === chosen.version);
  for (const [key, usual] of [["mode", ALL], ["scenario", "basic"]]) {
    chosen[key] = offer(key, cells.length ? [ALL, ...unique(cells.map((cell) => cell[key]))] : [], wanted[key], usual);
    cells = cells.filter((cell) => [ALL, cell[key]].includes(chosen[key]));
  }
  chosen.shape = offer("shape", [ALL, ...Object.keys(harness.shapes)], wanted.shape);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  showAnswer(harness, chosen.event);
  showCells(harness, chosen);
}

const fromAddress = () => update(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
for (const id of CHOICES) {
  byId(id).onchange = () => update(Object.fromEntries(CHOICES.map((name) => [name, byId(name).value])));
}
addEventListener("hashchange", fromAddress);
byId("legend").append(...definitions(Object.entries(data.legend)));
showOverview();
showChanges();
fromAddress();
