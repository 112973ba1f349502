"""Measures whether a hook's new input or output takes effect on a shell call.

    tools/isolated python -m tools.record_rewrites [HARNESS[@VERSION]...]

Each harness gets every form that any replies.toml states, one form to a launch.
"""

import json
import shlex
import sys
from typing import NamedTuple

from canary.config.layouts import Hook
from canary.hook.emit import mint
from canary.outputs.rewriting import spelt
from canary.registry.harness import Role
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.registry.observations import today
from canary.report.table.rewrites import REWRITES_FILE, Part, Result, Rewrite, Rewrites
from canary.report.table.snippets import PLACEHOLDER, plugin_for
from canary.session.launch import Launch
from canary.session.parallel import in_parallel, unreported
from canary.session.plan import Action, Plan
from canary.session.programs import Program
from canary.session.run import run
from canary.session.script import carries
from canary.session.trace import Trace
from tools.record_payloads import pinned_or, save

# The role of the event, and the name of the form in replies.toml and snippets.toml.
_PARTS: dict[Part, tuple[Role, str]] = {
    "input": ("before-tool", "rewrite"),
    "output": ("after-tool", "replace"),
}
# By whether the new one and the original were seen.
_RESULTS: dict[tuple[bool, bool], Result] = {
    (True, False): "takes effect",
    (True, True): "beside the original",
    (False, True): "ignored",
    (False, False): "stops",
}
_MARK = "rewritten"
# It prints the form, with the payload's own input or output changed.
_HOOK = """\
import json, sys
form, new, original = open(sys.argv[1]).read(), *sys.argv[2:]
payload = json.load(sys.stdin)
def first(*keys):
    return next((payload[key] for key in keys if key in payload), {})
given = first("tool_input", "toolArgs") or first("tool_call").get("input", {})
given = json.loads(given) if isinstance(given, str) else given
output = json.dumps(first("tool_response", "toolResult", "tool_output")).replace(original, new)
form = form.replace("TEXT", new).replace("OUTPUT", output)
given |= {"commands": [new]} if "commands" in given else {"command": new}
print(form.replace("INPUT", json.dumps(given)))
open(sys.argv[1] + ".printed", "w")
"""


class Form(NamedTuple):
    event: str
    part: Part
    text: str


def forms(program: Program) -> list[Form]:
    registry, harness = Registry(shipped_only=True), program.harness
    tables = {each.id: Knowledge(each, registry.folders) for each in registry.harnesses}
    found = []
    for part, (role, name) in _PARTS.items():
        event = harness.events_in((role,))[0]
        if plugin := harness.config.layout == "plugin" and plugin_for(harness, event, name):
            found.append(Form(event, part, plugin.text))
            continue
        for template in filter(None, (each.reply(name) for each in tables.values())):
            found.append(Form(event, part, spelt(tables[harness.id], event, template, PLACEHOLDER)))
    return list(dict.fromkeys(found))


def measure(program: Program, form: Form) -> Result:
    harness, original = program.harness, mint()
    new = f"touch {_MARK}" if form.part == "input" else mint()
    results: list[Result] = []

    def add_hook(launch: Launch) -> None:
        launch.add_file(launch.box.project / "original.txt", f"{original}\n")
        if harness.config.layout == "plugin":
            # The second plugin only shows that the event fired.
            fired = plugin_for(harness, form.event, "record", f"{launch.box.root}/form.printed")
            assert fired and fired.file
            path = launch.hooks_folder / fired.file
            launch.add_file(path, form.text.replace(json.dumps(PLACEHOLDER), json.dumps(new)))
            launch.add_file(path.with_stem("fired"), fired.code)
            return
        (script := launch.box.root / "rewrite.py").write_text(_HOOK)
        (text := launch.box.root / "form").write_text(form.text)
        command = [sys.executable, "-I", "-S", str(script), str(text), new, original]
        # A harness may quote the hook's command to the model.
        (runner := launch.box.root / "rewrite").write_text(shlex.join(command))
        launch.add_hooks([Hook(form.event, shlex.join(["sh", str(runner)]))])

    def look(launch: Launch, trace: Trace) -> None:
        def sent(text: str) -> bool:
            return any(carries(request, text) for request in trace.requests)

        happened, seen = trace.played[0].happened, (sent(new), sent(original))
        if form.part == "input":
            seen = (launch.start_folder / _MARK).exists(), happened
        proves = not trace.failure and (launch.box.root / "form.printed").exists()
        proves &= trace.turns[0].outcome.status is not None  # it was not ended at the deadline
        proves &= happened or form.part == "input"
        results.append(_RESULTS[seen] if proves else "cannot tell")

    # From a file, since a command that spelt the text out would put it on the wire by itself.
    call = (
        Action("shell", "cat original.txt", run=True) if form.part == "output" else Action("shell")
    )
    run(Plan(harness, program, (call,), ()), add_hook, look)
    return results[0]


def record(program: Program) -> Rewrites:
    def attempt(form: Form) -> Rewrite:
        return Rewrite(**form._asdict(), result=measure(program, form))

    tried = in_parallel(attempt, forms(program), program.label, unreported)
    return Rewrites(version=program.version, date=today(), tried=tried)


def main(names: list[str]) -> None:
    for program in pinned_or(names):
        save(program, REWRITES_FILE, measured := record(program))
        print(program.label, [(each.part, each.result) for each in measured.tried], flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
