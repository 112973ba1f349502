// Keeps the menus and the page in step with the address.
const TITLE = document.title;
let shownAddress;
let chosen;

// A value that is not on offer stays in sight, so the menu never names something else.
function offer(id, options, value) {
  const menu = byId(id);
  menu.replaceChildren(...options.map((each) => new Option(each.label ?? each, each.value ?? each)));
  menu.value = value ?? "";
  if (menu.selectedIndex < 0) menu.prepend(Object.assign(new Option(value ?? "choose", "", true, true), { disabled: true }));
  menu.parentElement.hidden = !options.length;
}

function showMenus() {
  const { harness, version, event, problem } = chosen;
  const label = (each) => each.name + (harness.version && !answerOn(each, version) ? " (unmeasured)" : "");
  const events = harness && event ? harness.events.map((each) => ({ value: each.name, label: label(each) })) : [];
  offer("harness", data.harnesses.map(({ id, name }) => ({ value: id, label: name })), harness?.id);
  offer("version", harness?.versions ?? [], version);
  offer("event", events.length ? [...events, { value: ALL, label: "all events" }] : [], event);
  const cells = problem ? [] : cellsOf(chosen);
  for (const key of FILTERS) offer(key, cells.length ? [ALL, ...unique(cells.map((cell) => cell[key]))] : [], chosen[key]);
}

function showProblem(wanted) {
  const { harness, version, problem } = chosen;
  const event = harness && findEvent(harness, wanted.event)?.name;
  let instead = data.harnesses.map((each) => link({ harness: each.id }, {}, each.name));
  if (harness) {
    const versions = version || !harness.versions.length ? [version] : harness.versions;
    instead = versions.map((each) => link({ harness: harness.id, version: each, event: event ?? ALL }, {}, release(harness, each)));
  }
  fill("notice", warning(problem, " See ", spaced(instead, ", "), "."));
}

function showChoice(wanted) {
  chosen = resolve(wanted);
  showMenus();
  byId("chosen").hidden = Boolean(chosen.problem);
  if (chosen.problem) return showProblem(wanted);
  for (const show of [showAnswer, showReceives, showCells, showClaims, showEvents]) show(chosen);
}

// A section's link keeps what was chosen.
function showSections(choice) {
  for (const each of document.querySelectorAll("nav a")) {
    const { section } = parseAddress(each.hash);
    each.replaceWith(link({ ...choice, section }, { hidden: byId(section).hidden }, each.textContent));
  }
}

function showAddress() {
  const wanted = parseAddress(location.hash);
  const { harness, version, event, open } = wanted;
  // A cell's dialog lies over the view that it was opened from or, by a link, over its event.
  const beneath = open ? parseAddress(history.state?.beneath ?? addressOf({ harness, version, event })) : wanted;
  const choice = { ...beneath, section: null };
  if (addressOf(choice) !== shownAddress) {
    showChoice(choice);
    showSections(choice);
  }
  shownAddress = addressOf(choice);
  const evidence = open && findHarness(harness) && evidenceFor(findHarness(harness), wanted);
  if (!chosen.problem) {
    const missing = [wanted.shape, wanted.scenario].filter(Boolean).join(", ");
    const notice = open && !evidence ? `This page has no such cell (${missing}). This is the rest of its event.` : history.state?.notice;
    fill("notice", notice && warning(notice));
  }
  showEvidence(evidence);
  const subject = harness && !chosen.problem && `${release(chosen.harness, chosen.version)}, ${chosen.event}`;
  document.title = [evidence ? evidence[0] : subject, TITLE].filter(Boolean).join(": ");
}

function changeHarness() {
  const harness = findHarness(byId("harness").value);
  const before = chosen.event && findEvent(chosen.harness, chosen.event);
  const after = before && counterpart(before, harness);
  const notice = before && !after && `This page has no ${harness.name} event that matches ${before.name}, so these are all its events.`;
  go({ harness: harness.id, version: harness.version, event: after?.name ?? (chosen.event && ALL) }, { notice });
}

function changeMenu(key) {
  const event = chosen.event ?? parseAddress(location.hash).event;
  const state = { harness: chosen.harness.id, version: chosen.version, event };
  if (FILTERS.includes(key)) for (const each of FILTERS) state[each] = chosen[each];
  go({ ...state, [key]: byId(key).value });
}

// A link to a cell gets its event put beneath it in the history, so that Back closes the cell.
function arrive() {
  const wanted = parseAddress(location.hash);
  const { harness, version, event, section } = wanted;
  if (history.state?.beneath !== undefined) return showAddress();
  const isCell = wanted.open && findHarness(harness) && evidenceFor(findHarness(harness), wanted);
  const beneath = addressOf(isCell ? { harness, version, event } : wanted);
  history.replaceState(history.state ?? {}, "", location.hash ? beneath : null);
  showAddress();
  if (section || harness) reveal(section ?? "lookup");
  if (isCell) go(wanted, { beneath });
}

byId("harness").onchange = changeHarness;
for (const key of ["version", "event", ...FILTERS]) byId(key).onchange = () => changeMenu(key);
byId("close").onclick = () => byId("evidence").close();
closeOnBackdrop(byId("evidence"));
// When the person closes the dialog, the address follows.
byId("evidence").onclose = ({ target }) => evidenceShown && !target.open && history.back();
addEventListener("popstate", ({ state }) => (state ? showAddress() : arrive()));
showKey();
showTotals();
showOverview();
showGuards();
showRewrites();
showMods();
// These compare moments, and would take an event that was left out for one that is missing.
for (const id of data.oneEvent ? ["reaches", "blocks", "rewrites"] : []) byId(id).hidden = true;
showChanges();
arrive();
