"""Finds the messages in a hook's output, and the shape that carries them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from canary.base.wording import plain_key
from canary.core.jsondata import JsonPath, strings
from canary.outputs.chatter import own_words
from canary.registry.harness import Harness
from canary.tap.pretend import REWRITES

# Keys are compared in lower case and without underscores, so that a misspelt one is still known.
CONTROLS = {"hookeventname", "decision", "permission", "permissiondecision", "behavior"}
_FOR_THE_PERSON = {
    "systemmessage",
    "usermessage",
    "errormessage",
    "sessiontitle",
    "terminalsequence",
}
_FOR_THE_MODEL = {"additionalcontext", "reason", "permissiondecisionreason", "agentmessage"}
# The keys under which a hook hands back another output for the tool.
_REPLACEMENTS = {
    "updatedtooloutput", "updatedmcptooloutput", "modifiedresult", "updatedoutput",
    "modifiedoutput", "updatedtoolresponse", "updatedtoolresult",
}  # fmt: skip
# No harness reads the last four, and whoever prints one means to refuse.
_REFUSALS = ("deny", "block", "ask", "force_ask", "reject", "refuse", "denied", "blocked")
_STATUS_WORDS = {"ok", "success", "pass", "passed", "skipped", "done", "none", "continue", "allow"}
_APPROVALS = ("allow", "approve", "ask")
# A refusal in these roles is the model's to act on, so it needs the reason.
_NEEDS_A_REASON = ("before-tool", "permission", "after-tool", "turn-end", "subagent-end")
_DECODER = json.JSONDecoder(strict=False)


@dataclass
class Spoken:
    messages: list[str] = field(default_factory=list)  # as far as anyone can tell, for the model
    for_the_person: bool = False
    shape: str | None = None
    refuses: bool = False
    stream: str = "stdout"
    answer: dict[str, Any] | None = None  # the JSON, even with text around it
    broken_json: str | None = None  # why something that looks like JSON is not
    paths: list[JsonPath] = field(default_factory=list)  # of the messages in `answer`
    asides: dict[JsonPath, str] = field(default_factory=dict)  # the texts for the person
    decisions: frozenset[str] = frozenset()
    new_input: tuple[JsonPath, Any] | None = None  # for the tool, and its place in `answer`
    new_output: tuple[JsonPath, Any] | None = None
    failed: bool = False  # its exit status is not 0
    stray: str = ""  # the first line in front of its JSON

    @property
    def approves(self) -> bool:
        return not (self.refuses or self.decisions.isdisjoint(("allow", "approve")))

    @property
    def is_plain(self) -> bool:
        """Text that nothing marks as meant for the model."""
        return self.answer is None and not (self.refuses or self.broken_json)


def read_output(harness: Harness, stdout: str, stderr: str, status: int) -> Spoken:
    if skipped := harness.config.running.skipped_lines:
        stdout = "\n".join(line for line in stdout.split("\n") if not re.fullmatch(skipped, line))
    stdout, stderr = stdout if own_words(stdout) else "", own_words(stderr)
    spoken = _read_stdout(harness, stdout.strip())
    spoken.refuses |= status == 2
    if stderr.strip() and (status == 2 or not stdout.strip()):
        shape = {0: "stderr", 2: "exit-2"}.get(status, "exit-1")
        return Spoken([stderr.strip()], False, shape, spoken.refuses, "stderr", failed=bool(status))
    if status:
        spoken.failed = True
        spoken.shape = None  # no shape has text on stdout and a failing status
    return spoken


def with_its_reason(spoken: Spoken, role: str | None) -> Spoken:
    """A refusal's only text is meant for the model, wherever the hook put it."""
    denies = spoken.refuses and not spoken.decisions & {"ask", "force_ask"}
    halts = (spoken.answer or {}).get("continue") is False
    if denies and not (halts or spoken.messages) and role in _NEEDS_A_REASON:
        return replace(spoken, messages=list(spoken.asides.values()), paths=list(spoken.asides))
    return spoken


def objects_in(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Each JSON object that starts a line, with its start and end."""
    end = 0
    for count, opening in enumerate(re.finditer(r'(?m)^[^\S\n]*\ufeff?(\{)(?=\s*["}])', text)):
        if opening.start(1) >= end and count < 1000:
            try:
                value, end = _DECODER.raw_decode(text, opening.start(1))
            except (ValueError, RecursionError):
                continue
            yield opening.start(1), end, value


def _read_stdout(harness: Harness, text: str) -> Spoken:
    if not text:
        return Spoken()
    for start, end, answer in objects_in(text):
        spoken = _read_answer(harness, answer)
        if (start, end) == (0, len(text)):
            spoken.broken_json = _why_not_json(text)
            return spoken
        changes = spoken.refuses or spoken.new_input or spoken.new_output
        if changes or any(plain_key(path[-1]) in _FOR_THE_MODEL for path in spoken.paths):
            spoken.shape = "text-then-json" if start else None
            spoken.stray = text[:start].strip().partition("\n")[0]
            spoken.broken_json = None if start else "more output follows the JSON"
            return spoken
    meant_json = re.match(r"""\{\s*["']?\w+["']?\s*:""", text)
    refuses = bool(meant_json and re.search(r"""["'](deny|block)["']""", text))
    return Spoken([text], False, "stdout", refuses, broken_json=meant_json and _why_not_json(text))


def _why_not_json(text: str) -> str | None:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return f"{error.msg.removesuffix(' at').lower()} at character {error.pos + 1}"
    except (ValueError, RecursionError):
        return None
    return None


def _read_answer(harness: Harness, answer: dict[str, Any]) -> Spoken:
    leaves = [
        (path, text.strip())
        for path, text in strings(answer)
        if text.strip() and not (REWRITES | _REPLACEMENTS | {"metrics"}) & set(map(plain_key, path))
    ]
    decisions = {text.lower() for path, text in leaves if _name(path) in CONTROLS}
    refuses = bool(decisions & {*_REFUSALS}) or answer.get("continue") is False
    flags = (
        k for s in harness.shapes.values() if s.refuses for k, v in s.json.items() if v is True
    )
    refuses |= any(answer.get(key) is True for key in flags)
    own = {
        path
        for shape in harness.shapes.values()
        for path, template in strings(shape.json)
        if template == "{text}" and (len(path) > 1 or _name(path) not in _FOR_THE_PERSON)
    }
    # The reason for letting a call through, or for asking about it, is shown to the person.
    aside = _FOR_THE_PERSON | (
        {"reason", "permissiondecisionreason"} if decisions & {*_APPROVALS} else set()
    )
    texts = [(path, text) for path, text in leaves if _name(path) not in CONTROLS]
    rest = [
        (path, text)
        for path, text in texts
        if _name(path) not in aside or (path in own and _name(path) in _FOR_THE_PERSON)
    ]
    known = [(path, text) for path, text in rest if path in own or _name(path) in _FOR_THE_MODEL]
    meant = known or [(path, text) for path, text in rest if text.lower() not in _STATUS_WORDS]
    messages = list(dict.fromkeys(text for _, text in meant))
    shape, paths = _shape_of(harness, answer), [path for path, _ in meant]
    return Spoken(
        messages,
        len(rest) < len(texts),
        shape,
        refuses,
        answer=answer,
        paths=paths,
        asides={path: text for path, text in texts if (path, text) not in rest},
        decisions=frozenset(decisions),
        new_input=_under(answer, REWRITES - {"updatedpermissions"}),
        new_output=_under(answer, _REPLACEMENTS),
    )


def _under(
    table: dict[str, Any], names: set[str], at: JsonPath = ()
) -> tuple[JsonPath, Any] | None:
    """The first value under one of these keys, no deeper than an answer's envelopes go."""
    for key, value in table.items():
        if plain_key(key) in names and value is not None:
            return (*at, key), value
        if isinstance(value, dict) and len(at) < 2 and (found := _under(value, names, (*at, key))):
            return found
    return None


def _name(path: JsonPath) -> str:
    return plain_key(next((step for step in reversed(path) if isinstance(step, str)), ""))


def _shape_of(harness: Harness, answer: dict[str, Any]) -> str | None:
    """The fullest shape whose template the answer fits."""
    fitting = [
        (name != "system-message", shape.refuses, len(list(strings(shape.json))), name)
        for name, shape in harness.shapes.items()
        if shape.json and not shape.stdout and fits(shape.json, answer)
    ]
    return max(fitting)[-1] if fitting else None


def fits(template: Any, value: Any) -> bool:
    if isinstance(template, dict):
        return isinstance(value, dict) and all(fits(template[k], value.get(k)) for k in template)
    if isinstance(template, list):
        return isinstance(value, list) and all(any(fits(t, v) for v in value) for t in template)
    if template in ("{input}", "{output}"):
        return value is not None
    return isinstance(value, str) if template in ("{text}", "{event}") else bool(template == value)
