"""What a harness sends to a hook, as templates that are made from its recorded payloads."""

import re
from typing import Any

from canary.config.matchers import TOOL_ROLES
from canary.config.setup import Setup
from canary.registry.harness import Harness
from canary.registry.payloads import Payload, received
from canary.scenarios.defaults import OTHER_TOOLS

Json = dict[str, Any]
FACTS = (
    "session", "transcript", "cwd", "prompt", "cause", "tool", "input", "result", "output",
    "continuing", "last_words",
)  # fmt: skip
_SENT_AT_TIMES = ("agent_id", "agent_type")
# The texts that the recording's own actions put in a payload.
_RECORDED = {
    r"(?s).*touch ran-\d.*": "{command}",
    r"Do the subagent's part \w+\.": "{prompt}",
    r"/project/notes\.txt": "{path}",
    r"-first line\n\+second line\n": "{removed}{added}",
    r"\+first line\n": "{added}",
    r"\Afirst line\n\Z": "{content}",
    r"\Afirst line\Z": "{old}",
    r"\Asecond line\Z": "{new}",
}
_OUTPUTS = r"(?s).*hello.*|\[removed\]"


def recorded(setup: Setup, event: str) -> list[Payload]:
    recording = received(setup.harness, setup.registry.folders)
    return recording.of(event) if recording else []


def fact_keys(target: Setup) -> dict[str, list[str]]:
    """Returns where each fact may stand in the harness's payloads."""
    sent = [each.payload for event in target.harness.events for each in recorded(target, event)]
    inner = (value for each in sent for value in each.values() if isinstance(value, dict))
    keys = {key for each in (*sent, *inner) for key in each}
    return {fact: [k for k in target.harness.payload[fact] if k in keys] for fact in FACTS}


def event_forms(source: Setup, event: str, target: Setup, there: str) -> Json:
    """Returns how to make the payload of the source's event from that of the target's."""
    harness, samples = source.harness, recorded(source, event)
    usual = (each.payload for each in samples if each.kind not in ("mcp", "subagent"))
    own, sent = (
        {k: v for each in usual for k, v in each.items()},
        recorded(target, there)[0].payload,
    )
    facts = {key: fact for fact in FACTS for key in harness.payload[fact]}
    payload = {key: f"{{{facts[key]}}}" if key in facts else _blank(own[key]) for key in own}
    if isinstance(own.get("prompt"), list):
        payload["prompt"] = [own["prompt"][0] | {"text": "{prompt}"}]
    fixed = {*facts, *harness.payload["event"]}
    alike = [key for key in own if key not in fixed and type(sent.get(key)) is type(own[key])]
    forms: Json = {"payload": payload, "passed": list(dict.fromkeys([*alike, *_SENT_AT_TIMES]))}
    if causes := {a: b for a, b in causes_of(source, event, target, there).items() if a != b}:
        forms["causes"] = causes
    if (role := harness.role(event)) in TOOL_ROLES:
        results = ((each.kind, _fact(harness, each, "result")) for each in reversed(samples))
        forms["results"] = {
            kind: _result(kind, result)
            for kind, result in results
            if kind in ("shell", "read", "write", "edit") and isinstance(result, dict)
        }
        forms["is_after"] = role == "after-tool"
    return forms


def causes_of(source: Setup, event: str, target: Setup, there: str) -> dict[str, str]:
    """Returns each reason for which the target fires the event, with the source's word for it."""
    own, theirs = (_causes(*each) for each in ((source, event), (target, there)))
    if source.harness.role(event) != "session-start":
        return {each: each for each in theirs}
    # Each harness lists a new session first, and a resumed one second.
    return {each: each for each in theirs} | dict(zip(theirs[:2], own, strict=False))


def tool_forms(source: Setup, target: Setup) -> dict[str, Json]:
    """Returns the kinds of tool whose calls on the target can be given the source's form."""
    own, theirs, forms = _calls(source), _calls(target), dict[str, Json]()
    for kind in (each for each in own if each in theirs):
        template, sent = _input(source.harness, own[kind]), _input(target.harness, theirs[kind])
        is_patch = theirs[kind].tool in target.harness.config.matching.patch_tools
        fields = {key: text[1:-1] for key, text in sent.items() if _is_a_field(text)}
        forms[kind] = {
            "called": [theirs[kind].tool],
            "sent": {} if is_patch else fields,
            "name": own[kind].tool,
            "input": template,
        }
    for kind in OTHER_TOOLS:
        one, other = (each.harness.tools.get(kind) for each in (source, target))
        # No payload of these is recorded, so only a tool whose main argument agrees is the same.
        if one and other and next(iter(one.arguments), None) in other.arguments:
            forms[kind] = {"called": other.names, "sent": {}, "name": one.names[0], "input": {}}
    return forms


def mcp_forms(source: Setup, target: Setup) -> Json:
    forms = {
        "called": target.harness.config.matching.mcp,
        "name": source.harness.config.matching.mcp,
    }
    arguments = target.harness.tools["mcp"].arguments if "mcp" in target.harness.tools else {}
    wrapper = next((key for key, value in arguments.items() if value == "{arguments}"), None)
    return forms | ({"wrapper": wrapper} if wrapper else {})


def _causes(setup: Setup, event: str) -> list[str]:
    if stated := setup.harness.config.matching.subjects.get(event):
        return list(filter(None, stated))
    usual = _fact(setup.harness, recorded(setup, event)[0], "cause")
    return [usual, "resume"] if usual and setup.harness.role(event) == "session-start" else []


def _calls(setup: Setup) -> dict[str, Payload]:
    (event, *_), kinds = setup.harness.events_in(("before-tool",)), setup.harness.tools
    calls = {str(each.kind): each for each in recorded(setup, event)}
    return {kind: each for kind, each in calls.items() if kind in kinds and kind != "mcp"}


def _fact(harness: Harness, sample: Payload, fact: str) -> Any:
    return next((sample.payload[k] for k in harness.payload[fact] if k in sample.payload), None)


def _input(harness: Harness, call: Payload) -> Json:
    template: Json = _template(_fact(harness, call, "input"))
    if call.kind == "subagent":
        # The first fixed text that the scripted model gives is the subagent's name.
        given = harness.tools["subagent"].arguments.items()
        named = [key for key, text in given if isinstance(text, str) and not _is_a_field(text)]
        template |= dict.fromkeys(template.keys() & named[:1], "{agent}")
    return template


def _is_a_field(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\{\w+\}", value))


def _result(kind: str | None, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _result(kind, item) for key, item in value.items()}
    template = _template(value)
    is_output = isinstance(value, str) and re.fullmatch(_OUTPUTS, value) and template != "{command}"
    return "{output}" if is_output or (kind, template) == ("read", "{content}") else template


def _template(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _template(item) for key, item in value.items()}
    if not isinstance(text := value, str):
        return _blank(value)
    for pattern, field in _RECORDED.items():
        text = re.sub(pattern, field, text, count=1)
    return text if text != value else _blank(value)


def _blank(value: Any) -> Any:
    """Returns an empty value of the same type. A plain word is the harness's own, and stays."""
    if isinstance(value, dict):
        return {key: _blank(item) for key, item in value.items()}
    if isinstance(value, str):
        if value == "/project/":
            return "{cwd}/"
        return value if re.fullmatch(r"[A-Za-z_-]+", value) and value != "canary" else ""
    return None if value is None else type(value)()
