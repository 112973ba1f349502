"""`say` and `gate` on real harnesses, with no --harness flag. The wire is the judge."""

import json
import shlex
import subprocess
import sys

import pytest

from canary.config.layouts import Hook, hook_document
from canary.core.reasons import Verdict
from canary.hook import standalone
from canary.hook.emit import mint
from canary.hook.folders import user_folder
from canary.registry.harness import CORE_ROLES
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.session import interactive
from canary.session.launch import launching
from canary.session.script import Step, carries
from canary.session.steps import touch
from tests.answers import answer, finding, notes
from tests.support import thorough

pytestmark = pytest.mark.live
REGISTRY = Registry(shipped_only=True)
RELEASES = [
    (each.id, "pinned") for each in REGISTRY.harnesses if each.package and each.id != "cline"
]
REWRITING = {"claude-code", "codex", "copilot-cli", "gemini-cli", "grok-cli", "mistral-vibe"}


def line(launch, command, *arguments):
    # The same folders in every launch, so that the harness files are compiled once.
    cache = user_folder("cache")
    start = ["env", f"CANARY_CACHE={cache}", f"CANARY_CONFIG={cache}/none"]
    start += [sys.executable, "-I", "-S"]
    start += [standalone.__file__, command, "--state", str(launch.box.state)]
    return shlex.join([*start, *arguments])


def script(launch, event, body):
    path = launch.box.root / mint()
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return Hook(event, str(path))


def by_call(launch, event, *lines):
    """One hook that runs the next of `lines` each time, and then nothing."""
    turns = [f'mkdir "$0.{n}" 2>/dev/null && exec {each}' for n, each in enumerate(lines)]
    return script(launch, event, "\n".join([*turns, "exit 0"]))


def repairing(launch, old, new, news):
    """A gate whose command answers with the tool's own input, changed."""
    repaired = answer("repaired", finding("rewrite", what=news, remedy_input={"x": "INPUT"}))
    code = f"""
import json, sys
sent = json.load(sys.stdin)
sent = sent.get("tool_call", sent)
call = next(sent[key] for key in ("tool_input", "toolInput", "toolArgs", "input") if key in sent)
call = json.dumps(call).replace({old!r}, {new!r})
print({json.dumps(repaired)!r}.replace('{{"x": "INPUT"}}', call))
"""
    return line(launch, "gate", "--", sys.executable, "-I", "-S", "-c", code)


def arrived(launch, text):
    return any(carries(request, text) for request in launch.requests)


def has_channel(program, event):
    """By the table: some shape arrives at once, and neither refuses nor stops anything."""
    return any(
        cell.event == event
        and cell.verdict == Verdict.REACHED
        and not (cell.raw or cell.later or cell.effect)
        and not program.harness.shapes[cell.shape].refuses
        for cell in Knowledge(program.harness, REGISTRY.folders).cells(program.version)
    )


def test_on_cline_say_arrives_a_gate_repairs_and_deny_ends_the_turn(real):
    note, reason = mint(), mint()
    with launching(real("cline")) as launch:
        answers = [line(launch, "say", note), repairing(launch, "ran-2", "repaired", mint())]
        answers.append(line(launch, "say", "--deny", reason))
        launch.add_hooks([by_call(launch, "PreToolUse", *answers)])
        launch.turn(steps := [touch(launch) for _ in range(4)])
        assert [step.ran for step in steps] == [True, False, False, False]
        assert (launch.box.project / "repaired").exists()
        assert (arrived(launch, note), arrived(launch, reason)) == (True, False)


@pytest.mark.parametrize(
    ("name", "release"), [*RELEASES, ("claude-code", "2.1.87"), ("grok-cli", "1.0.5")]
)
def test_say_arrives_deny_stops_and_a_failing_gate_ends(name, release, real):
    program = real(name, release)
    harness = program.harness
    (before,), (end,) = harness.events_in(("before-tool",)), harness.events_in(("turn-end",))
    spoken = [e for e in harness.events_in(CORE_ROLES) if harness.role(e) not in ("session-end",)]
    marks = {event: mint() for event in spoken}
    texts = {e: f'- "it\'s" {{"decision":"block"}} $HOME {mark}' for e, mark in marks.items()}
    reason, news, failure = mint(), mint(), mint()
    with launching(program) as launch:
        say = {event: line(launch, "say", text) for event, text in texts.items()}
        deny = line(launch, "say", "--deny", reason)
        repair = repairing(launch, "ran-3", "repaired", news)
        (launch.box.root / "failure").write_text(f"FAILED {failure}\n")
        check = f"cat {shlex.quote(str(launch.box.root / 'failure'))}; exit 1"
        gate = line(launch, "gate", "--", check)
        hooks = [script(launch, e, f"exec {say[e]}") for e in spoken if e not in (before, end)]
        hooks.append(by_call(launch, before, deny, say[before], repair))
        # Where a turn continues once only, the gate goes first and `say` needs a turn of its own.
        once = name == "kimi-code"
        hooks.append(by_call(launch, end, *([gate, say[end]] if once else [say[end], *[gate] * 9])))
        launch.add_hooks(hooks)
        launch.patience = 60  # for seven requests and a dozen hooks, on a busy machine
        steps = [touch(launch) for _ in range(3)]
        turn = launch.turn(steps)
        if once:
            launch.turn([])

        noted = notes(launch.box.state)
        assert launch.failed_control() is None
        assert {note["harness"] for note in noted} == {name}
        assert arrived(launch, reason)
        assert [step.ran for step in steps] == [False, True, False]
        assert (launch.box.project / "repaired").exists() == (name in REWRITING)
        if name not in REWRITING:
            assert arrived(launch, news) and arrived(launch, "touch repaired")
        for event in set(spoken) - {end}:
            outcomes = {n["outcome"] for n in noted if (n["event"], n["command"]) == (event, "say")}
            expected = has_channel(program, event)
            assert arrived(launch, marks[event]) == expected, (event, outcomes)
            assert ("said" in outcomes) == expected, (event, outcomes)
            assert arrived(launch, texts[event]) == expected, event
        if name == "opencode":
            return  # its turn end is heard in a terminal only
        assert arrived(launch, marks[end])
        assert arrived(launch, f"FAILED {failure}") and arrived(launch, "Full output: ")
        rounds = [n["outcome"] for n in noted if (n["event"], n["command"]) == (end, "gate")]
        rounds = [outcome for outcome in rounds if outcome != "not-a-turn-end"]
        assert rounds == (["sent-back"] if once else ["sent-back", "sent-back", "budget-spent"])
        assert turn.outcome.status == 0


@pytest.mark.parametrize(("name", "role"), [("droid", "prompt"), thorough("opencode", "turn-end")])
def test_say_arrives_where_only_a_terminal_session_has_the_channel(name, role, real):
    program, text = real(name), mint()
    (event,) = program.harness.events_in((role,))
    with launching(program) as launch:
        launch.add_hooks([script(launch, event, f"exec {line(launch, 'say', text)}")])
        # The terminal is left soon after the turn, so the hook must not start cold.
        subprocess.run(line(launch, "say", "--harness", name, "Warm."), shell=True, input=b"")
        interactive.converse(launch, [touch(launch)])
        assert arrived(launch, text)


@pytest.mark.parametrize(("release", "blocks"), [("2.1.162", True), ("2.1.163", False)])
def test_claude_code_gets_feedback_from_the_release_that_reads_it(release, blocks, real):
    with launching(real("claude-code", release)) as launch:
        gate, printed = line(launch, "gate", "--", "false"), launch.box.root / "printed"
        launch.add_hooks([script(launch, "Stop", f"{gate} | tee -a {shlex.quote(str(printed))}")])
        launch.turn([])
        first = json.loads(printed.read_text().splitlines()[0])
        assert list(first) == (["decision", "reason"] if blocks else ["hookSpecificOutput"])
        assert arrived(launch, "attempt 2 of 3")
        assert len(launch.requests) == 3


def test_a_repair_does_not_approve_a_call_on_claude_code(real):
    with launching(real("claude-code")) as launch:
        repair = repairing(launch, "first.txt", "second.txt", "Moved.")
        launch.add_hooks([script(launch, "PreToolUse", f"exec {repair}")])
        # The launch allows the shell alone, so this call needs a permission that nobody gives.
        launch.turn(
            [Step("write", {"path": str(launch.box.project / "first.txt"), "content": "x"})]
        )
        assert [note["outcome"] for note in notes(launch.box.state)] == ["repaired"]
        assert arrived(launch, "second.txt, but you haven't granted")
        assert not (launch.box.project / "second.txt").exists()


def test_codex_still_asks_before_it_runs_a_repaired_call(real):
    with launching(real("codex")) as launch:
        repair = repairing(launch, "ran-1", "repaired", "Moved.")
        launch.add_hooks([script(launch, "PreToolUse", f"exec {repair}")])
        interactive.converse(launch, [touch(launch)])
        assert launch.asked_permission and (launch.box.project / "repaired").exists()


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_deny_answers_a_permission_request(name, real):
    with launching(real(name)) as launch:
        reason, step = mint(), touch(launch)
        deny = line(launch, "say", "--deny", reason)
        launch.add_hooks([script(launch, "PermissionRequest", f"exec {deny}")])
        interactive.converse(launch, [step])
        assert arrived(launch, reason) and not step.ran


def test_copilot_is_answered_in_its_own_dialect_from_claude_codes_file(real):
    text, reason = mint(), mint()
    with launching(real("copilot-cli")) as launch:
        flag = ("--harness", "claude-code")
        deny = line(launch, "say", *flag, "--deny", reason)
        hooks = [
            by_call(launch, "PreToolUse", deny, repairing(launch, "ran-2", "repaired", "Moved.")),
            by_call(launch, "PostToolUse", line(launch, "say", *flag, text)),
            script(launch, "Stop", line(launch, "gate", *flag, "--budget", "2", "--", "false")),
        ]
        document = hook_document(REGISTRY.find("claude-code").config, hooks)
        launch.add_file(launch.box.project / ".claude/settings.json", document)
        steps = [touch(launch), touch(launch)]
        launch.turn(steps)
        assert {note["harness"] for note in notes(launch.box.state)} == {"copilot-cli"}
        assert not any(step.ran for step in steps) and (launch.box.project / "repaired").exists()
        assert all(arrived(launch, each) for each in (text, reason, "attempt 1 of 2"))
