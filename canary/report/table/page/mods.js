// What a mod's hook must answer on each event.
function showMods() {
  const measured = data.harnesses.filter((harness) => harness.mods);
  byId("mods").hidden = !measured.length;
  const form = (each) => [make("h4", {}, `${each.event}: ${each.result}`), copyable(`the hook on ${each.event}`, each.snippet)];
  const part = ({ name, mods }) => folded(`${name} ${mods.version}, measured on ${mods.date}`, mods.best.map(form));
  fill("modded", measured.map(part));
}
