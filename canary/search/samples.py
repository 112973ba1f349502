"""The payloads that a harness really sends each hook, and the same with another action in them."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from canary.config.matchers import TOOL_ROLES
from canary.config.mods import sees_the_result
from canary.judge.observation import Observation
from canary.search.clues import Clues
from canary.search.triggers import BEFORE, COMMAND, OUTPUT, PLAIN, PROMPT, Trigger
from canary.session.launch import Launch
from canary.session.plan import Action, Plan
from canary.session.run import run
from canary.session.script import LAST_WORDS
from canary.session.trace import HookRun, Trace

_HARMLESS = re.compile(r"touch '?\S*ran-\d+\.mark'?( no-such-folder/file|; cat \S+(; false)?)?")
_OUTPUT, CONTENT, _OLD = "canary_sample_output", "canary_sample = 1", "canary_sample_old = 0"
_MOST_OF_A_TRANSCRIPT = 5_000_000


@dataclass(frozen=True)
class Sample:
    action: Action  # as it was played
    payload: dict[str, Any]
    transcript: bytes

    @property
    def harmless(self) -> Trigger:
        action = self.action
        if action.kind == "shell":
            return Trigger(Action("shell", COMMAND, fails=action.fails))
        if action.kind in ("write", "edit"):
            return Trigger(Action(action.kind, action.text, PLAIN, action.old and BEFORE))
        return Trigger(Action("read", action.text) if action.kind == "read" else action)

    def start(self, clues: Clues) -> Trigger:
        """A harmless trigger with a text in each part, by which a test on that part is known."""
        trigger = self.harmless
        action, content = trigger.action, trigger.action.content
        if action.kind == "shell" and (
            clues.hook.role == "tool-failure" or sees_the_result(clues.hook)
        ):
            content = OUTPUT
        elif action.kind == "mcp":
            content = json.dumps({name: f"canary_{name}" for name in clues.arguments})
        elif action.kind == "tool" and isinstance(
            given := self.payload.get("tool_input", self.payload), dict
        ):
            read = (name for name in clues.arguments if isinstance(given.get(name), str))
            content = json.dumps({name: f"canary_{name}" for name in read}).removeprefix("{}")
        return Trigger(structs.replace(action, content=content))

    def fits(self, action: Action) -> bool:
        same = (action.kind, action.fails) == (self.action.kind, self.action.fails)
        return same and (
            action.kind not in ("start", "mcp", "tool") or action.text == self.action.text
        )

    def with_action(self, trigger: Trigger) -> dict[str, Any]:
        action = trigger.action
        held = trigger.scene.files.get(Path(action.text), "")
        payload: dict[str, Any] = with_texts(self.payload, _swap(self.action, action, held))
        if action.kind in ("mcp", "tool") and isinstance(payload.get("tool_input"), dict):
            own = payload["tool_input"] if action.kind == "tool" else {}
            payload["tool_input"] = own | json.loads(action.content or "{}")
        elif action.kind in ("mcp", "tool") and "tool" in payload:  # a mod's event
            payload |= json.loads(action.content or "{}")
        return payload

    def transcript_of(self, trigger: Trigger) -> bytes:
        """With the calls of its earlier steps, in the place of those that were sampled."""
        try:
            records = [json.loads(line) for line in self.transcript.splitlines()]
        except ValueError:
            return self.transcript
        kinds = [_call_in(json.dumps(each)) for each in records]
        calls = [n for n, kind in enumerate(kinds) if kind] or [len(records)]
        steps = [
            with_texts(record, _swap(_sampled_call(kind, record), action, ""))
            for action in trigger.before
            for record, kind in zip(records, kinds, strict=True)
            if kind == action.kind
        ]
        ending = records[calls[-1] + 1 :] if trigger.action.kind == "stop" else []
        kept = [*records[: calls[0]], *steps, *ending]
        for action in trigger.actions:
            if action.kind in ("prompt", "stop"):
                kept = with_texts(kept, _swap(Action(action.kind, PROMPT), action, ""))
        lines = (json.dumps(each, separators=(",", ":")) + "\n" for each in kept)
        return "".join(lines).encode()


def sample_for(samples: Sequence[Sample], trigger: Trigger) -> Sample:
    return next(each for each in samples if each.fits(trigger.action))


def _swap(old: Action, new: Action, held: str) -> Callable[[str], str]:
    """Puts one action's texts in the place of another's. `held` is what a file that is read has."""
    swaps = {}
    if new.kind == "prompt":
        swaps = {old.text: new.text}
    elif new.kind in ("read", "write", "edit"):
        swaps = {old.text: new.text, Path(old.text).name: Path(new.text).name}
        swaps |= {_OLD: held if new.kind == "read" else new.old}
        swaps[CONTENT] = new.content.removesuffix("\n")
    elif new.kind == "shell":
        swaps = {_OUTPUT: new.content}

    def swapped(text: str) -> str:
        if new.kind == "stop":
            return (new.text or text) if text == LAST_WORDS else text
        text = _HARMLESS.sub(lambda _: new.text, text) if new.kind == "shell" else text
        # In a patch, each added line has its own plus sign.
        added = {f"\n+{k}": "\n+" + v.replace("\n", "\n+") for k, v in swaps.items()} | swaps
        return re.sub("|".join(map(re.escape, added)) or "(?!)", lambda m: added[m[0]], text)

    return swapped


def _call_in(record: str) -> str | None:
    """The kind of sampled call that a record of the transcript is about."""
    if "canary_old" in record:
        return "edit" if CONTENT in record else "read"
    if "canary_new" in record:
        return "write"
    return "shell" if _HARMLESS.search(record) or _OUTPUT in record else None


def _sampled_call(kind: Any, record: object) -> Action:
    path = re.search(r"[^\s\"']*canary_(old|new)\.\w+", json.dumps(record))
    return Action(kind, path[0] if path else "")


def sampling_actions(plan: Plan, extra: Sequence[Action]) -> tuple[Action, ...]:
    """Every call that a hook could be sent, with texts that can be found in the payload again."""
    assert plan.project
    start, ending = plan.project.setup.start, plan.project.usual_ending
    old, new = (str(start / f"canary_{name}{ending}") for name in ("old", "new"))
    calls = [
        Action("shell", content=_OUTPUT),
        Action("read", old, old=_OLD),
        Action("edit", old, CONTENT, _OLD),
        Action("write", new, f"{CONTENT}\n"),
    ]
    usual = [each for each in calls if each.kind in plan.harness.tools]
    rest = [
        each
        for each in (*plan.actions, *extra)
        if each.kind in ("mcp", "subagent", "start", "tool")
    ]
    fails = any(each.fails for each in (*plan.actions, *extra))
    failing = [Action("shell", content=_OUTPUT, fails=True)] if fails else []
    return tuple(sorted(dict.fromkeys([*usual, *failing, *rest]), key=lambda a: a.begins_turn))


def take_samples(plan: Plan) -> dict[str, list[Sample]]:
    """By hook id. Every hook is muted, so none can keep another from its moment."""
    transcript = b""

    def keep_transcript(launch: Launch, trace: Trace) -> None:
        nonlocal transcript
        payloads = (each.payload for runs in trace.runs.values() for each in runs)
        keys = plan.harness.payload["transcript"]
        if path := next((p[key] for p in payloads for key in keys if p.get(key)), None):
            transcript = launch.view.read(Path(path))[:_MOST_OF_A_TRANSCRIPT]

    # With a pretend command in the plan, the hooks' filters are left out.
    in_subagent = bool(plan.actions[0].inner)  # where no command can be pretended
    actions = (
        *plan.actions[:1],
        *([Action("shell", COMMAND)] if not in_subagent else []),
        *plan.actions[1:],
    )
    trace = run(replace(plan, actions=actions, watching="muted"), after=keep_transcript)
    transcript = _unmarked(transcript.decode(errors="replace"), trace).encode()
    found: dict[str, dict[Action, Sample]] = {hook.id: {} for hook in plan.hooks}
    for hook in plan.hooks:
        seen = Observation(trace, hook)
        for each in seen.runs:
            action = _action_of(seen, each)
            if (
                action
                and each.payload
                and not (in_subagent and action.kind in ("shell", "subagent"))
            ):
                payload = with_texts(each.payload, lambda text: _unmarked(text, trace))
                found[hook.id].setdefault(action, Sample(action, payload, transcript))
    # An edit needs a read first, which makes it the clumsier trigger.
    return {
        name: sorted(samples.values(), key=lambda each: each.action.kind == "edit")
        for name, samples in found.items()
    }


def _unmarked(text: str, trace: Trace) -> str:
    """With the person's own paths, and a prompt that is the same every time."""
    text = text.replace(trace.scratch, "")
    return text.replace(trace.turns[0].prompt, PROMPT)


def _action_of(seen: Observation, run: HookRun) -> Action | None:
    trace, role, number = seen.trace, seen.role, seen.call_number(run)
    last = None if number is None else trace.played[number].action
    if role in TOOL_ROLES:
        return last if last and not last.pretend and last.kind != "start" else None
    if role == "session-start" and trace.turn_at(run.start) is not trace.turns[0]:
        return Action("start", "resume")
    if role in ("session-start", "before-compact", "after-compact"):
        compacts = role != "session-start" or last == Action("start", "compact")
        return Action("start", "compact" if compacts else "new")
    if role in ("prompt", "before-model"):
        return Action("prompt", PROMPT)
    if role in ("subagent-start", "subagent-end"):
        return Action("subagent")
    return Action("stop") if role == "turn-end" else None


def with_texts(value: Any, change: Any) -> Any:
    """Some harnesses send a tool's input as JSON inside a string."""
    if isinstance(value, dict):
        return {key: with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    if isinstance(value, str) and value.startswith(('{"', '["')):
        try:
            return json.dumps(with_texts(json.loads(value), change))
        except ValueError:
            pass
    return change(value) if isinstance(value, str) else value
