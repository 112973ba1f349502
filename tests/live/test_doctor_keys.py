"""What doctor says of a hook's keys, held against what the real harness does with them."""

import json

import pytest

from canary.config.discovery import discover
from canary.scripts.invocation import invocation_of
from canary.session.script import Step, carries
from canary.session.steps import touch
from tests.doctoring import CLAUDE, CODEX, handler, write
from tests.live.test_doctor import PROMPT, on, trial  # noqa: F401
from tests.support import executable

pytestmark = pytest.mark.live
CLOSED, ASYNC, LIMIT = {"onFailure": "block"}, {"async": True}, "additionalContextLimit"
OWN_ENV = {"env": {"PROJECT_ROOT": "."}}
BY_VARIABLE = '"$PROJECT_ROOT"/guard.sh TEXT'


def fails(status):
    return f"echo TEXT >&2; exit {status}"


def context(text="TEXT"):
    inner = {"hookEventName": "PostToolUse", "additionalContext": text}
    return f"echo '{json.dumps({'hookSpecificOutput': inner})}'"


def padded(size):
    return context("a" * (size // 2) + "TEXT" + "a" * (size // 2))


# Each is the hook's command, its other keys, and the fault that it has.
GUARDS = {
    "claude-code": [
        (fails(1), {}, "wrong-exit-status"),
        (fails(1), CLOSED, None),
        (fails(2), ASYNC, "in-background"),
        (fails(2), {"async": False}, None),
        (BY_VARIABLE, OWN_ENV, "unset-variable"),
        (f"if [[ a ]]; then {fails(2)}; fi", {"shell": "bash"}, "syntax-error"),
        (f"bash -c 'if [[ a ]]; then {fails(2)}; fi'", {}, None),
    ],
    "codex": [
        (fails(1), CLOSED, "wrong-exit-status"),
        (fails(2), CLOSED, None),
        ("exit 2", {}, "wrong-exit-status"),
        (fails(2), ASYNC, "in-background"),
        (fails(2), ASYNC | CLOSED, "invalid-entry"),
        (f"sleep 1.3; {fails(2)}", {"timeout": 0}, "timeout-unit"),
        (fails(2), {"timeout": 0, "if": "Read(x)"}, None),
    ],
    "gemini-cli": [
        (fails(1), CLOSED, "wrong-exit-status"),
        (fails(3), ASYNC, None),
        (f"sleep 0.2; {fails(2)}", {"timeout": 0}, "timeout-unit"),
        (BY_VARIABLE, OWN_ENV, None),
    ],
    "qwen-code": [
        (fails(2), ASYNC, "in-background"),
        (f"sleep 0.2; {fails(2)}", {"timeout": 0}, None),
        (BY_VARIABLE, OWN_ENV, None),
    ],
}
NOTES = {
    "claude-code": [
        (context(), ASYNC, None),
        ("""echo '{"decision": "block", "reason": "TEXT"}'""", ASYNC, "in-background"),
        ("sleep 2; " + context(), {"timeout": 1}, "timed-out"),
    ],
    "codex": [
        (context(), ASYNC, None),
        (fails(2), ASYNC, "in-background"),
        (padded(12_000), {}, "truncated"),
        (padded(12_000), {LIMIT: 3100}, None),
        (padded(12_000), {LIMIT: 0}, None),
        (padded(500), {LIMIT: 100}, "truncated"),
    ],
    "gemini-cli": [(fails(3), {}, None)],
    "qwen-code": [(context(), ASYNC, "in-background")],
}


@on(*GUARDS)
def test_a_hook_is_accused_exactly_where_it_does_not_work(trial):  # noqa: F811
    """So that one launch serves them all, each hook there first passes over the others' calls."""
    launch, harness = trial.launch, trial.launch.harness
    executable(trial.project / "guard.sh", '#!/bin/sh\necho "$1" >&2; exit 2\n')
    cases = [("before-tool", *each) for each in GUARDS[harness.id]]
    cases += [("after-tool", *each) for each in NOTES[harness.id]]
    events, steps, said = {}, [], []
    for index, (role, command, keys, _) in enumerate(cases):
        event, command = harness.events_in((role,))[0], command.replace("TEXT", f"text-{index}-")
        path = write(
            harness.config.probe_file.path,
            {"hooks": {event: [{"hooks": [handler(command, **keys)]}]}},
        )
        said.append(next((each.reason for each in trial.examined() if not each.advice), None))
        steps.append(touch(launch, f" #call-{index}-"))
        own = handler(f"grep -q call-{index}- || exit 0; {command}", **keys)
        events.setdefault(event, []).append({"hooks": [own]})
    path.unlink()
    launch.add_file(path, {"hooks": events})
    assert launch.turn([*steps, Step("shell", {"command": "sleep 0.5"})]).prompt_was_sent
    worked = [
        any(carries(request, f"text-{index}-") for request in launch.requests)
        and (role == "after-tool" or not step.proof())
        for index, ((role, *_), step) in enumerate(zip(cases, steps, strict=True))
    ]
    silent = [
        step for (_, command, *_), step in zip(cases, steps, strict=True) if command == "exit 2"
    ]
    assert all(step.proof() for step in silent)
    assert said == [fault for *_, fault in cases]
    assert worked == [fault is None for fault in said]


@on("claude-code")
def test_filters_keys_syntax_and_wrapped_commands(trial, tmp_path):  # noqa: F811
    rules = ["Bash(touch *)", "Bash", "Bash(touch *)|Bash(rm *)", "Edit|Bash", "bash(touch *)"]
    rules += ["touch *", "Bash (touch *)", "*", ["Bash"], ""]
    keys = [{"shell": "zsh"}, {"shell": "bash"}, {"onFailure": "deny"}, {"if": None}, {"once": 1}]
    scripts = {
        "good.sh": '#!/bin/sh\ntouch "$1"\n',
        "broken.sh": '#!/bin/bash\nif true; then touch "$1"\n',
        "array.sh": '#!/bin/sh\nall=("$@")\ntouch "$1"\n',
        "in-bash.sh": '#!/bin/bash\nall=("$@")\ntouch "$1"\n',
        "optional.sh": '#!/bin/sh\nsource ./absent\ntouch "$1"\n',
        "ended.sh": '#!/bin/sh\ntouch "$1"\nexit\n) no code\n',
    }
    for name, text in scripts.items():
        executable(trial.project / name, text)
    write("plain.sh", scripts["good.sh"])
    programs = [f"./{name}" for name in scripts] + ["[[ a ]] && touch", "sh -e absent.sh"]
    programs += [f"canary say -- ./{name}.sh" for name in ("good", "plain", "absent", "broken")]
    after = [trial.group(f"rule-{i}", **{"if": rule}) for i, rule in enumerate(rules)]
    after += [trial.group("other-tool", "Edit|Write", **{"if": "Bash"})]
    after += [trial.group(f"key-{i}", **each) for i, each in enumerate(keys)]
    after += [trial.group(f"code-{i}", program=each) for i, each in enumerate(programs)]
    write(CLAUDE, {"hooks": {"PostToolUse": after}})
    assert {"rule-0", "key-1", "code-0", "code-8"} < trial.compare()


@on("claude-code", "codex", "grok-cli", "copilot-cli")
def test_malformed_groups_that_void_a_file(trial):  # noqa: F811
    harness = trial.launch.harness
    flaws = {
        "claude-code": ["empty-group", "no-url", "listed-filter"],
        "codex": ["empty-group", "null", "foreign-type", "sound"],
        "grok-cli": ["empty-group", "null", "number-in-env", "no-url", "sound"],
        "copilot-cli": ["empty-group", "null", "nested", "number-in-env", "sound"],
    }[harness.id]
    entries = {
        "empty-group": [{"matcher": ["Bash"], "hooks": []}],
        "null": None,
        "no-url": [{"hooks": [{"type": "http"}]}],
        "foreign-type": [{"hooks": [{"type": "http", "url": "http://127.0.0.1:1"}]}],
        "listed-filter": [{"hooks": [{"type": "prompt", "prompt": "x", "if": ["Bash"]}]}],
        "number-in-env": [{"hooks": [{"type": "command", "command": "", "env": {"A": 1}}]}],
        "nested": [{"hooks": [{"hooks": []}]}],
        "sound": [{"matcher": "Bash", "hooks": []}],
    }
    own = harness.config.probe_file.path
    paths = [own.replace("canary", name) for name in flaws]
    if harness.id == "claude-code":
        paths = [CLAUDE, f"~/{CLAUDE}", ".claude/settings.local.json"]
    elif harness.id == "codex":
        paths = [CODEX, f"~/{CODEX}", f"a/{CODEX}", f"a/b/{CODEX}"]
        trial.launch.start_folder = trial.project / "a/b"
    for name, path in zip(flaws, paths, strict=True):
        events = {
            harness.events_in(("before-tool",))[0]: entries[name],
            PROMPT: [trial.group(name)],
        }
        write(path, harness.config.header | {"hooks": events})
    assert trial.compare() < set(flaws)


@on("claude-code")
def test_the_command_line_for_powershell(trial, tmp_path):  # noqa: F811
    """The program is a stand-in that records its arguments."""
    seen = tmp_path / "seen"
    executable(tmp_path / "bin/pwsh", f"#!/bin/sh\nprintf '%s\\0' \"$@\" > {seen}\n")
    group = {"hooks": [handler("hi ${CLAUDE_PROJECT_DIR} ${HOME}", shell="powershell")]}
    write(CLAUDE, {"hooks": {PROMPT: [group]}})
    setup = discover(trial.launch.harness, trial.project)
    trial.launch.turn([])
    assert ("pwsh", *seen.read_text().split("\0")[:-1]) == invocation_of(setup, *setup.hooks).argv
