"""Reads outputs in bulk. Those of one form share the slow work of canary.outputs."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import orjson

from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.outputs.causes import advice, cause
from canary.outputs.chatter import is_chatter, own_words
from canary.outputs.prediction import predict
from canary.outputs.reading import Spoken, read_output
from canary.registry.knowledge import Knowledge

_LONGEST_KEYWORD = 32
_MOST_FORMS = 4096
_SOME_TEXT = "some text"
_SHORT = 200  # characters
_OPENS_OBJECT = re.compile(r"\n[^\S\n]*\ufeff?\{")
_SURPRISE = Reason.ABSENT, "This shape arrives when a hook is alone, but here no record sent it."


@dataclass(frozen=True, eq=False)
class OutputForm:
    """All that outputs share when they differ only in their words."""

    spoken: Spoken


class OutputReader:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._harness = knowledge.harness
        self._forms: dict[object, OutputForm] = {}
        self._form_of = lru_cache(_MOST_FORMS)(self._read_form)
        self._read_short = lru_cache(256)(self._read)
        self._envelope = lru_cache(256)(self._read_envelope)
        self.predict = lru_cache(_MOST_FORMS)(self._predict)

    def read(self, stdout: str, stderr: str, status: int) -> tuple[OutputForm, list[str]]:
        """The output's form, and its messages for the model."""
        if stdout.startswith("{") and not stderr and (known := self._in_envelope(stdout, status)):
            return known
        # Many hooks print nothing, or the same few words each time.
        short = len(stdout) + len(stderr) <= _SHORT
        return (self._read_short if short else self._read)(stdout, stderr, status)

    def _in_envelope(self, stdout: str, status: int) -> tuple[OutputForm, list[str]] | None:
        """Most answers differ from the hook's earlier ones only in the text that comes last."""
        before, opening, rest = stdout.rpartition('": "' if '": "' in stdout else '":"')
        literal, _, after = rest.rpartition('"')
        short = len(before) + len(after) <= _SHORT
        if not (form := short and self._envelope(before + opening, after, status)):
            return None
        try:
            text = orjson.loads(f'"{literal}"').strip()
        except ValueError:
            return None
        return (form, [text]) if text and not text.isidentifier() else None

    def _read_envelope(self, before: str, after: str, status: int) -> OutputForm | None:
        """None unless the text in between is the only message."""
        form, messages = self._read(f'{before}{_SOME_TEXT}"{after}', "", status)
        return form if messages == [_SOME_TEXT] and _SOME_TEXT not in before + after else None

    def _read(self, stdout: str, stderr: str, status: int) -> tuple[OutputForm, list[str]]:
        stdout, stderr = stdout.strip(), stderr and own_words(stderr)
        if stdout and stdout[0] != "{" and is_chatter(stdout):
            stdout = ""
        if stderr and (status == 2 or not stdout):
            return self._form_of("", "text", status), [stderr]
        if "{" not in stdout or self._has_no_answer(stdout):
            return self._form_of(stdout and "text", "", status), [stdout] if stdout else []
        try:
            answer = orjson.loads(stdout)
            outline = orjson.dumps(_outline(answer)) if type(answer) is dict else None
        except (ValueError, TypeError, RecursionError):
            outline = None
        if outline is not None and _is_payload(answer):
            return self.read("", stderr, status)
        if outline is None:
            spoken = read_output(self._harness, stdout, "", status)
            return self._alike(spoken), spoken.messages
        form, messages = self._form_of(outline.decode(), "", status), []
        for path in form.spoken.paths:
            value = answer
            for step in path:
                value = value[step]
            messages.append(value.strip())
        return form, messages

    def _has_no_answer(self, stdout: str) -> bool:
        """Its braces are inside lines of plain text, as in a piece of code."""
        if stdout[0] == "{" or self._harness.config.running.skipped_lines:
            return False
        return not _OPENS_OBJECT.search("\n" + stdout)

    def _read_form(self, stdout: str, stderr: str, status: int) -> OutputForm:
        return self._alike(read_output(self._harness, stdout, stderr, status))

    def _alike(self, spoken: Spoken) -> OutputForm:
        if len(self._forms) > _MOST_FORMS:
            self._forms.clear()
        envelope = (spoken.answer or {}).get("hookSpecificOutput")
        named = str(envelope.get("hookEventName")) if isinstance(envelope, dict) else None
        ending = (spoken.refuses, spoken.failed)
        flags = (spoken.for_the_person, *ending, spoken.broken_json, spoken.decisions)
        changes = [each and each[0] for each in (spoken.new_input, spoken.new_output)]
        keys = (tuple(spoken.answer or ()), tuple(spoken.paths), named, *changes)
        key = (spoken.shape, spoken.stream, flags, keys)
        return self._forms.setdefault(key, OutputForm(replace(spoken, messages=[])))

    def _predict(self, form: OutputForm, version: str | None, event: str) -> Finding:
        """The table's verdict, with the reason, detail and fix that would explain a loss."""
        about = (self._knowledge, version, event, form.spoken)
        verdict = predict(*about).verdict
        reason, detail = _SURPRISE if verdict == Verdict.REACHED else cause(*about)
        return found(reason, detail, "predicted", verdict=verdict, fix=advice(*about))


def _is_payload(answer: dict[str, Any]) -> bool:
    """The hook only passes its input on."""
    return "hook_event_name" in answer and "session_id" in answer


def _outline(value: Any) -> Any:
    """The value with one text in place of every string that is no keyword."""
    if type(value) is str:
        keyword = len(value) <= _LONGEST_KEYWORD and value.strip().isidentifier()
        return value if keyword else value.strip() and _SOME_TEXT
    if type(value) is dict:
        return {key: _outline(item) for key, item in value.items()}
    return [_outline(item) for item in value] if type(value) is list else value
