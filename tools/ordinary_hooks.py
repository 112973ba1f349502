"""Hooks of the kind that people write, and what the wire shows of each."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import structs

from canary.base.templates import merge
from canary.config.layouts import Hook, hook_document
from canary.core.jsondata import strings
from canary.registry.harness import Harness, Role
from canary.session.launch import Launch

MARK = "note:"


@dataclass(frozen=True)
class Ordinary:
    """`body` is shell. $text is new on each run, except for hooks that share a `voice`."""

    name: str
    role: Role
    body: str
    when: str = "true"
    voice: str = ""
    keys: dict[str, Any] = field(default_factory=dict)


def _prints(answer: dict[str, Any]) -> str:
    return f"printf '{json.dumps(answer)}\\n' \"$text\""


def _nested(**fields: str) -> str:
    return _prints({"hookSpecificOutput": {"hookEventName": "{event}", **fields}})


PLAIN = 'echo "$text"'
NESTED = _nested(additionalContext="%s")
TOP = _prints({"additionalContext": "%s"})
DENY = _nested(permissionDecision="deny", permissionDecisionReason="%s")
BLOCK = _prints({"decision": "block", "reason": "%s"})
ONCE = 'mkdir "$0.once" 2>/dev/null'
LONG = f'text="${{text% *}} $(seq -f "{MARK}%050g" 220 | tr "\\n" " ")${{text##* }}"; '


def _asks(word: str) -> str:
    return f'echo "$input" | grep -q "touch {word}"'


def everyday(context: str) -> list[Ordinary]:
    """`context` is the answer that adds context on this harness."""
    return [
        Ordinary("welcome", "session-start", PLAIN),
        Ordinary("branch", "session-start", context),
        Ordinary("handbook", "session-start", LONG + context, ONCE),
        Ordinary("motto", "session-start", context, voice="motto"),
        Ordinary("greeting", "session-start", PLAIN, voice="greeting"),
        Ordinary("rule", "prompt", PLAIN, voice="rule"),
        Ordinary("reminder", "prompt", PLAIN),
        Ordinary("ticket", "prompt", context),
        Ordinary("guard", "before-tool", f"{PLAIN} >&2; exit 2", _asks("secret")),
        Ordinary("policy", "before-tool", DENY, _asks("forbidden")),
        Ordinary("weak-guard", "before-tool", f"{PLAIN} >&2; exit 1", _asks("risky")),
        Ordinary("hint", "before-tool", context),
        Ordinary("lint", "after-tool", PLAIN),
        Ordinary("types", "after-tool", context),
        Ordinary("misplaced", "after-tool", TOP if context == NESTED else NESTED),
        Ordinary("chatty", "after-tool", f"echo Checking; {context}"),
        Ordinary("failing", "after-tool", f"{PLAIN} >&2; exit 1"),
        Ordinary("quiet", "after-tool", "", "false"),
        Ordinary("banner", "after-tool", _prints({"systemMessage": "%s"})),
        Ordinary("report", "after-tool", LONG + context, _asks("big")),
        Ordinary("twin-json", "after-tool", context, _asks("twin"), "twin"),
        Ordinary("twin-again", "after-tool", context, _asks("twin"), "twin"),
        Ordinary("twin-plain", "after-tool", PLAIN, _asks("twin"), "twin"),
        Ordinary("review", "after-tool", f"{PLAIN} >&2; exit 2", _asks("reviewed")),
        Ordinary("verdict", "after-tool", BLOCK, _asks("judged")),
        Ordinary("tests", "turn-end", BLOCK, ONCE),
        Ordinary("nag", "turn-end", f"{PLAIN} >&2; exit 2", ONCE),
        Ordinary("summary", "turn-end", PLAIN),
        Ordinary("farewell", "session-end", PLAIN),
    ]


def unusual() -> list[Ordinary]:
    """For a harness that reads these keys and events."""
    # It waits for the other hooks, since one that ends the turn cuts their records short.
    halt = "sleep 3; " + _prints({"continue": False, "stopReason": "%s"})
    return [
        Ordinary("essay", "prompt", LONG + PLAIN, ONCE),
        Ordinary("slow", "after-tool", f"{PLAIN}; sleep 9", _asks("big"), keys={"timeout": 3}),
        Ordinary("background", "after-tool", NESTED, _asks("twin"), keys={"async": True}),
        Ordinary("mumble", "after-tool", f"{PLAIN} >&2"),
        Ordinary("broken", "after-tool", 'echo "{\\"additionalContext\\": \\"$text\\",}"'),
        Ordinary("briefing", "subagent-start", NESTED),
        Ordinary("debrief", "subagent-end", PLAIN),
        Ordinary("last-word", "after-tool", NESTED, _asks("halted")),
        Ordinary("halt", "after-tool", halt, _asks("halted")),
    ]


def other_answers() -> list[Ordinary]:
    """What is no plain note or refusal. Each that stops or changes a call waits for its name."""

    def on_call(name: str, role: Role, body: str, **keys: Any) -> Ordinary:
        return Ordinary(name, role, body, _asks(name), keys=keys)

    def once_answered(keys: dict[str, Any], **beside: str) -> str:
        answer = {"hookSpecificOutput": {"hookEventName": "{event}"} | keys} | beside
        return f"echo '{json.dumps(answer)}'"

    hidden = {"stdout": "It is hidden.", "stderr": "", "interrupted": False}
    again = f"""echo "$input" | grep -qi 'active": *true' && echo All done now || {BLOCK}"""
    return [
        Ordinary("crash", "session-start", "python3 -c 'import absent_module'"),
        Ordinary("chatter", "session-start", "echo Installed 1 package in 2ms >&2"),
        Ordinary("relay", "prompt", 'echo "$input"'),
        on_call("absent", "before-tool", "absent-program"),
        on_call("dies", "before-tool", "exit 3"),
        on_call("wrong-stream", "before-tool", f"{PLAIN}; exit 2"),
        on_call(
            "aside",
            "before-tool",
            once_answered({"permissionDecision": "deny"}, systemMessage="Only for you"),
        ),
        on_call("late", "before-tool", f"{PLAIN} >&2; exit 2", **{"async": True}),
        on_call(
            "rewrite", "before-tool", once_answered({"updatedInput": {"command": "touch other"}})
        ),
        on_call("replace", "after-tool", once_answered({"updatedToolOutput": hidden})),
        on_call(
            "misreplace", "after-tool", once_answered({"updatedToolOutput": "It is withheld."})
        ),
        on_call("unparsed", "after-tool", "sh -c 'if then fi'"),
        on_call("objection", "after-tool", f"{PLAIN}; exit 2"),
        Ordinary("loop", "turn-end", again),
        Ordinary("goodbye", "session-end", "echo Session logged"),
    ]


def install(launch: Launch, hooks: list[Ordinary]) -> None:
    path = launch.add_hooks([])
    launch.add_file(path, written(launch.harness, launch.box.project / "hooks", hooks))


def written(harness: Harness, folder: Path, hooks: list[Ordinary]) -> Any:
    """Writes the scripts, and gives the config that names them."""
    config = harness.config
    document: dict[str, Any] = {}
    folder.mkdir()
    for hook in hooks:
        event = harness.events_in((hook.role,))[0]
        tag = hook.voice or f"{hook.name}-$$"
        script = folder / f"{hook.name}.sh"
        script.write_text(
            f'#!/bin/sh\ninput=$(cat)\n{hook.when} || {{ echo >> "$0.log"; exit 0; }}\n'
            f'text="{MARK}{tag}:start {MARK}{tag}:end"\necho "$text" >> "$0.log"\n'
            'touch "$0.printed"\n'
            f"{hook.body.replace('{event}', event)}\n"
        )
        script.chmod(0o755)
        keyed = structs.replace(config, handler=config.handler | hook.keys)
        document = merge(document, hook_document(keyed, [Hook(event, str(script))]))
    return document


def wire_truth(launch: Launch, hooks: list[Ordinary]) -> list[dict[str, Any]]:
    """For each voice: its runs and outputs by the hooks' own logs, and what the requests held."""
    bodies = ["\n".join(text for _, text in strings(each.body)) for each in launch.requests]
    truths, last_request = [], max(each.time for each in launch.requests)
    for voice in dict.fromkeys(hook.voice or hook.name for hook in hooks):
        own = [hook for hook in hooks if voice == (hook.voice or hook.name)]
        logs = [launch.box.project / "hooks" / f"{hook.name}.sh.log" for hook in own]
        runs = [line for log in logs if log.exists() for line in log.read_text().splitlines()]
        whole = begun = 0
        for text, times in Counter(filter(None, runs)).items():
            start, end = (max(body.count(part) for body in bodies) for part in text.split())
            whole, begun = whole + min(start, end, times), begun + min(start, times)
        # Only a hook's last output can have had no request after it.
        stamps = [log.with_suffix(".printed") for log in logs]
        late = sum(each.exists() and each.stat().st_mtime > last_request for each in stamps)
        truths.append(
            {
                "hooks": [f"{hook.name}.sh" for hook in own],
                "event": launch.harness.events_in((own[0].role,))[0],
                "runs": len(runs),
                "outputs": sum(map(bool, runs)),
                "whole": whole,
                "cut": begun - whole,
                "unsettled": 0 if own[0].role in ("turn-end", "session-end") else late,
            }
        )
    return truths
