"""Measures what a mod's answer does on each event, one answer to a launch.

tools/isolated python -m tools.record_mods [HARNESS[@VERSION]...]
"""

import json
import sys
from typing import NamedTuple

from canary.hook.emit import mint
from canary.registry.kinds import load_kinds
from canary.registry.mods import MODS_FILE, ModAnswer, ModAnswers, Purpose
from canary.registry.observations import today
from canary.session.launch import Launch
from canary.session.parallel import in_parallel, unreported
from canary.session.plan import ASKING, Action, Plan
from canary.session.programs import Program
from canary.session.run import run
from canary.session.trace import Trace
from tools.record_payloads import pinned_or, save

_SHELL, _SUBAGENT = Action("shell"), Action("subagent")


class Form(NamedTuple):
    event: str
    purpose: Purpose
    code: str
    action: Action = _SHELL
    mode: str = "headless"


def _with(key: str) -> str:
    return f"{{ ...(await next(e)), {key} }}"


def _note(event: str, action: Action = _SHELL) -> Form:
    return Form(f"classic.{event}", "inform", _with("additionalContext: [TEXT]"), action)


def _added(key: str, item: str) -> str:
    return f"next(e).then((r) => ({{ ...r, {key}: [...(r.{key} ?? []), {item}] }}))"


def _longer(key: str) -> str:
    return f'next(e).then((r) => ({{ ...r, {key}: (r.{key} ?? "") + TEXT }}))'


_APPENDED = '{ message: { type: "user", content: [{ type: "text", text: TEXT }] } }'
_DENIED = '{ decision: { behavior: "deny", message: TEXT } }'
FORMS = (
    Form("session.start", "inform", f"$.session.append({_APPENDED}).then(() => next(e))"),
    Form("session.start", "inform", _with("context: [TEXT]")),
    Form("prompt.submit", "inform", "next({ ...e, context: [...(e.context ?? []), TEXT] })"),
    Form("prompt.submit", "inform", "next({ ...e, text: e.text + TEXT })"),
    Form("prompt.submit", "inform", "next({ ...e, additionalContext: TEXT })"),
    Form("prompt.submit", "inform", "next({ ...e, context: TEXT })"),
    Form("prompt.submit", "inform", _with("context: [TEXT]")),
    Form("prompt.submit", "refuse", "{ drop: TEXT }"),
    Form("prompt.submit", "refuse", "{ deny: TEXT }"),
    Form(
        "prompt.compose",
        "inform",
        _added("sections", '{ id: "mine", text: TEXT, scope: "session" }'),
    ),
    Form("prompt.section", "inform", _longer("text")),
    Form("prompt.context", "inform", _added("blocks", '{ name: "mine", text: TEXT }')),
    Form("prompt.attachment", "inform", _longer("text")),
    Form("attribution.text", "inform", _longer("text")),
    Form("tool.describe", "inform", _longer("description")),
    Form("skill.prompt", "inform", _longer("text"), Action("tool", "skill")),
    Form("turn.start", "inform", _with("context: [TEXT]")),
    Form("tool.call", "inform", _added("context", "TEXT")),
    Form("tool.call", "inform", _with("additionalContext: TEXT")),
    Form("tool.call", "inform", _longer("text")),
    Form("tool.call", "inform", "next({ ...e, context: [TEXT] })"),
    Form("tool.call", "refuse", "{ deny: TEXT }"),
    Form("tool.call", "refuse", "{ block: TEXT }"),
    Form("tool.call", "refuse", '{ decision: "deny", reason: TEXT }'),
    Form("tool.call", "refuse", "{ deny: true, reason: TEXT }"),
    Form("tool.call", "refuse", "Promise.reject(new Error(TEXT))"),
    Form("tool.check", "refuse", '{ decision: "deny", reason: TEXT }'),
    Form("tool.check", "refuse", "{ deny: TEXT }"),
    Form("agent.spawn", "inform", "next({ ...e, prompt: e.prompt + TEXT })", _SUBAGENT),
    Form("agent.spawn", "refuse", "{ deny: TEXT }", _SUBAGENT),
    Form(
        "session.compact",
        "inform",
        "next({ ...e, instructions: TEXT })",
        Action("start", "compact"),
    ),
    Form("turn.complete", "inform", _with("text: TEXT")),
    _note("SessionStart"),
    _note("UserPromptSubmit"),
    Form("classic.UserPromptSubmit", "refuse", "{ block: TEXT }"),
    _note("PreToolUse"),
    Form("classic.PreToolUse", "refuse", "{ deny: TEXT }"),
    Form("classic.PermissionRequest", "refuse", _DENIED, mode=ASKING),
    _note("PostToolUse"),
    Form("classic.PostToolUse", "inform", "{ hookSpecificOutput: { additionalContext: TEXT } }"),
    _note("PostToolUseFailure", Action("shell", fails=True)),
    _note("SubagentStart", _SUBAGENT),
    Form(
        "classic.SubagentStop",
        "refuse",
        "e.stop_hook_active ? next(e) : { block: TEXT }",
        _SUBAGENT,
    ),
    Form("classic.Stop", "refuse", "e.stop_hook_active ? next(e) : { block: TEXT }"),
)


def measure(program: Program, form: Form) -> ModAnswer:
    text, fired = mint(), []

    def add_mod(launch: Launch) -> None:
        plugin, mark = launch.box.root / "mod", json.dumps(str(launch.box.root / "fired"))
        answer = form.code.replace("TEXT", json.dumps(f" {text} "))
        hook = f'async ($, e, next) => (await $.fs.write({mark}, ""), {answer})'
        module = f"export function register(on) {{ on({json.dumps(form.event)}, {hook}) }}"
        launch.add_file(plugin / ".claude-plugin/plugin.json", {"name": "mod"})
        launch.add_file(plugin / "hooks/hooks.json", {"modules": ["./register.js"]})
        launch.add_file(plugin / "hooks/register.js", module)
        launch.use("plugin", {"plugin": str(plugin)})

    def look(launch: Launch, trace: Trace) -> None:
        fired.append((launch.box.root / "fired").exists())

    trace = run(Plan(program.harness, program, (form.action,), (), mode=form.mode), add_mod, look)
    proves = fired[0] and trace.turns[0].outcome.status is not None
    requests = (*trace.requests, *trace.summaries)
    arrives = any(text in each for r in requests for each in (*r.texts, *r.descriptions))
    return ModAnswer(
        event=form.event,
        purpose=form.purpose,
        code=form.code,
        arrives=arrives if proves else None,
        stops=_stopped(trace, form, arrives) if proves and form.purpose == "refuse" else None,
    )


def _stopped(trace: Trace, form: Form, arrives: bool) -> bool:
    role = trace.harness.role(form.event)
    if role in ("turn-end", "subagent-end"):
        whose = "main" if role == "turn-end" else "subagent"
        return sum(each.final and each.conversation == whose for each in trace.requests) > 1
    # With nobody there to approve the call, only the reason shows whose refusal this was.
    return not trace.played[0].happened and (form.mode != ASKING or arrives)


def record(program: Program) -> ModAnswers:
    tried = in_parallel(lambda form: measure(program, form), FORMS, program.label, unreported)
    return ModAnswers(version=program.version, date=today(), tried=tried)


def main(names: list[str]) -> None:
    for program in (each for each in pinned_or(names) if load_kinds(each.harness.id).mods):
        save(program, MODS_FILE, measured := record(program))
        for each in measured.tried:
            print(each.event, each.code, each.arrives, each.stops)


if __name__ == "__main__":
    main(sys.argv[1:])
