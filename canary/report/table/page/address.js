// The address is the page's whole state, so that every view and every cell has a link.
const ALL = "all";
const parseAddress = (hash) => (/^#\w+$/.test(hash) ? { section: hash.slice(1) } : Object.fromEntries(new URLSearchParams(hash.slice(1))));
const addressOf = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
const findHarness = (id) => data.harnesses.find((each) => each.id === id);
const findEvent = (harness, name) => harness.events.find((each) => each.name === name);

// Every entry that the page makes remembers something, so one without a state was just arrived at.
function go(state, remembered = {}) {
  history.pushState(remembered, "", addressOf(state));
  showAddress();
}

// A real link, so that it can be copied or opened in a new tab.
function link(state, properties, ...content) {
  const onclick = (click) => {
    if (click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    if (state.open) return go(state, { beneath: history.state?.beneath ?? location.hash });
    go(state);
    reveal(state.section ?? "lookup");
  };
  return make("a", { href: addressOf(state), onclick, ...properties }, content);
}

function linkToRelease(harness, version, event) {
  return harness.versions.includes(version) ? link({ harness: harness.id, version, event: event?.name ?? ALL }, {}, version) : version;
}

function reveal(id) {
  const heading = byId(id)?.querySelector("h2[tabindex], h3[tabindex]");
  heading?.focus({ preventScroll: true });
  heading?.scrollIntoView();
}

// Fills in what an address leaves out. What it names and the table lacks is a `problem`.
function resolve(wanted) {
  const harness = wanted.harness ? findHarness(wanted.harness) : data.harnesses[0];
  if (!harness) return { problem: `This page has no harness called \u201c${wanted.harness}\u201d.` };
  const version = wanted.version || harness.version || harness.versions[0];
  if (version && !harness.versions.includes(version)) {
    const why = harness.leftOut.includes(version) ? "was left out of this page" : "is unmeasured";
    return { harness, problem: `${harness.name} \u201c${version}\u201d ${why}, and no other release stands in for it.` };
  }
  const usual = harness.events.find((each) => each.role === "before-tool")?.name ?? harness.events[0]?.name ?? ALL;
  const event = wanted.event || usual;
  if (event !== ALL && !findEvent(harness, event)) {
    return { harness, version, problem: `This page has no ${harness.name} event called \u201c${event}\u201d.` };
  }
  const scenario = wanted.scenario || (event === ALL ? "basic" : ALL);
  return { harness, version, event, scenario, mode: wanted.mode || ALL, shape: wanted.shape || ALL };
}

// The event of another harness that fires at the same moment.
function counterpart(event, harness) {
  const alike = harness.events.filter((each) => each.role === event.role);
  const named = (each) => each.name.toLowerCase() === event.name.toLowerCase();
  return alike.find(named) ?? (event.role ? alike[0] : undefined);
}
