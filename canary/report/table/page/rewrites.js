// Whether a hook can change a shell call's input or output.
const REWRITTEN = { input: "To change a shell call's input", output: "To replace a shell call's output" };
const REWRITE_KINDS = { "takes effect": "arrives", "beside the original": "partly", ignored: "lost", stops: "stops" };
const rewriteKind = (form) => `measured ${lookUp(REWRITE_KINDS, form.result) ?? "unsure"}`;

function rewriteParts(harness, event, version) {
  const { rewrites } = harness;
  const best = rewrites?.best.filter((form) => form.event === event.name) ?? [];
  if (best.length && rewrites.version !== version) return aside("Rewrites were measured only on ", linkToRelease(harness, rewrites.version, event), ".");
  const outcome = (form) => paragraph(chip(rewriteKind(form), form.result), " ", small(data.results[form.result]));
  return best.map((form) => {
    const tried = rewrites.tried.filter((each) => each.event === form.event && each.part === form.part);
    const placeholder = form.part.toUpperCase();
    const works = ["takes effect", "beside the original"].includes(form.result);
    return make(
      "div",
      { className: "rewrite" },
      make("h4", {}, REWRITTEN[form.part]),
      outcome(form),
      works && copyable("the rewrite", form.text),
      works && form.text.includes(placeholder) && aside(`${placeholder} stands for the payload's own, with your change.`),
      works && form.text.includes('"allow"') && warning("This form also says allow, so the harness may not ask the person."),
      folded(
        `${count(tried.length, "form")} tried on ${rewrites.date}`,
        tried.map((each) => paragraph(chip(rewriteKind(each), each.result), " ", code(each.text))),
      ),
    );
  });
}

function showRewrites() {
  const rows = data.harnesses.map((harness) => {
    const { version, best = [] } = harness.rewrites ?? {};
    const cells = Object.keys(REWRITTEN).map((part) => {
      const form = best.find((each) => each.part === part);
      if (!form) return unmeasured();
      const ariaLabel = `${release(harness, version)}, ${form.event}, rewritten ${part}: ${form.result}`;
      return link({ harness: harness.id, version, event: form.event }, { className: `chip ${rewriteKind(form)}`, ariaLabel }, form.result);
    });
    return [[harness.name, small(version)], ...cells];
  });
  fill("rewritten", table("What a hook can rewrite", ["Harness", "The call's input", "The call's output"], rows));
}
