// Where a hook goes, and what it is given.
function showReceives({ harness, version, event: name }) {
  const event = findEvent(harness, name);
  const config = (event ?? harness.events.find((each) => each.role === "before-tool"))?.config;
  const elsewhere = harness.recordedOn && harness.recordedOn !== version;
  const placements = harness.placements.filter((each) => each.version === version).map((each) => each.row);
  fill(
    "receives",
    make(
      "div",
      { className: "pair" },
      make("div", { id: "config" }, configParts(harness, config), elsewhere && aside(data.unversioned)),
      make("div", { id: "payloads" }, make("h3", {}, "What the hook receives"), elsewhere ? recordedElsewhere(harness, version, event) : payloadParts(harness, event)),
    ),
    !elsewhere && [toolsPart(harness), variablesPart(harness, event)],
    placements.length &&
      folded(
        "Which config is read in a worktree or a subfolder",
        table("Which config is read", ["Layout", "The hook", "Date"], placements),
      ),
  );
}

function configParts(harness, config) {
  const scopes = unique(harness.places.map((place) => place.scope));
  const paths = (scope) => harness.places.filter((place) => place.scope === scope).map((place) => code(place.path));
  return [
    make("h3", {}, "Where the hook goes"),
    config && [aside("A minimal config, for ", code(config.path), "."), copyable("the config", config.text)],
    config?.trust.map((step) => [warning(step.says), step.to_copy && copyable("what grants trust", step.to_copy)]),
    definitions(scopes.map((scope) => [scope, spaced(paths(scope), ", ")])),
  ];
}

function recordedElsewhere(harness, version, event) {
  return aside(`No payload was recorded on ${version}. Payloads, tools and variables were recorded on `, linkToRelease(harness, harness.recordedOn, event), ".");
}

function payloadParts({ received, name }, event) {
  if (!event) return aside("Choose an event to see its payload.");
  const payloads = received?.payloads.filter((each) => each.event === event.name) ?? [];
  if (!payloads.length) return aside("No payload of this event has been recorded.");
  const parts = payloads.map(({ kind, tool, scenario, text }) =>
    folded(tool ? [code(tool), kind && ` (${kind})`] : `In the ${scenario} scenario`, copyable("the payload", text)),
  );
  parts[0].open = true;
  return [aside(`Recorded on ${name} ${received.version}, ${received.date}. Paths and ids are placeholders.`), parts];
}

function toolsPart({ tools, received }) {
  const rows = tools.map(({ kind, name, keys, recorded }) => [
    kind,
    code(name),
    recorded ? spaced(keys.map(code), ", ") : keyChip("not recorded"),
  ]);
  const title = `What the tools are called${received ? ` on ${received.version}` : ""}`;
  return rows.length && make("div", { id: "tools" }, folded(title, table(title, ["Tool", "Name", "Keys of its input"], rows)));
}

function variablesPart({ received }, event) {
  const payloads = received?.payloads.filter((each) => !event || each.event === event.name) ?? [];
  const names = unique(payloads.flatMap((each) => each.variables)).sort();
  if (!names.length) return null;
  const rows = names.map((name) => [code(name), code(lookUp(received.variables, name))]);
  const title = `Variables that the harness sets on ${received.version}`;
  return make("div", { id: "variables" }, folded(title, table(title, ["Variable", "One value that it had"], rows)));
}
