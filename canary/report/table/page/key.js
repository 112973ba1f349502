// The page's own words. A chip takes its look from here, so the key explains every one.
const KEY = {
  arrives: ["measured arrives", "The model got the text."],
  partly: ["measured partly", "It got it late, unparsed or in part."],
  dropped: ["measured lost", "The hook ran, and the model got nothing."],
  blocks: ["measured stops", "The prompt or the call was stopped."],
  "call runs": ["measured runs", "It looks like a refusal, and the action went ahead."],
  "turn ends": ["measured ends", "The whole turn ended."],
  "never ran": ["measured never", "The moment came, and the harness did not call the hook."],
  "only by blocking": ["measured lost", "No note arrives. Text arrives only with a refusal, which can stop the action."],
  "with a catch": ["measured partly", "Text arrives, but no note does so at once and without harm."],
  "nothing arrives": ["measured lost", "The hook runs, and no shape that was tried reaches the model."],
  "none so far": ["measured unsure", "Only a few shapes were tried, and none of them arrived."],
  "cannot tell": ["measured unsure", "The runs did not settle this."],
  tested: ["measured stops", data.tested],
  documented: ["documented", "The vendor says so, and no run has shown it."],
  "no channel": ["documented", "The vendor documents no way to the model here."],
  reported: ["reported", "Someone else saw it, and canary has not."],
  "said to block": ["documented", "The vendor, or someone who ran it, says that this stops the action. canary has not run it."],
  "see all events": ["unmeasured", "The harness has events that canary ties to no moment, and one of them may fire at this one."],
  "none known": ["plain", "No shape that was tried or documented blocks here. Others may be unmeasured."],
  "not recorded": ["documented", "The tool's name is stated, and no recorded payload holds it."],
  unmeasured: ["unmeasured", "No run has measured this."],
};
const kindOf = (word, neverRun) => (neverRun && word !== "unmeasured" ? "documented" : KEY[word][0]);
const keyChip = (word, neverRun) => chip(kindOf(word, neverRun), word);
const explained = (word, neverRun) => [keyChip(word, neverRun), " ", KEY[word][1]];

function showKey() {
  const results = Object.entries(data.results);
  fill("signs", make("h3", {}, "Answers"), definitions(Object.entries(KEY).map(([word, [kind, meaning]]) => [chip(kind, word), meaning])));
  fill(
    "legend",
    make("h3", {}, "Words in a cell"),
    definitions(Object.entries(data.legend)),
    make("h3", {}, "Words for a rewrite"),
    definitions(results),
  );
}
