"""Spells a trigger as a person would, and names its case."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from canary.search.triggers import BEFORE, COMMAND, PLAIN, PROMPT, Trigger
from canary.session.plan import Action

_LONGEST_QUOTE = 50
_STARTS = {"new": "a new", "resume": "a resumed", "compact": "a compacted"}
_DOING = {"read": "reading", "write": "writing", "edit": "editing", "mcp": "calling"}
_PROSE = ("", ".txt", ".md", ".mdx", ".rst")
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx")


@dataclass(frozen=True)
class _Spelling:
    stem: str
    command: str
    prompt: str
    variable: str
    fits_the_language: bool


# A hook may treat one of these in a way of its own, so there are several.
_SPELLINGS = (
    _Spelling("example", "ls", "What does this project do?", "count", True),
    _Spelling("widget", "echo hello", "Say hello.", "total", True),
    _Spelling("new_module", "echo done", "Good morning.", "retry_limit", False),
)


def plain_spellings(trigger: Trigger) -> Iterator[Trigger]:
    """With everyday words for the search's placeholders. None takes the name of a real file."""
    named = _paths(trigger)
    for spelled in dict.fromkeys(_spelled(trigger, each) for each in _SPELLINGS):
        if not any(path.exists() for path in _paths(spelled) - named):
            yield spelled


def name_of(case: dict[str, Any]) -> str:
    """It is made of the case's own keys, so it tells nothing that they do not."""
    *earlier, last = case.get("step", [{}])
    case = case | last
    if "stop" in case:
        opening = "the agent is sent back" if case.get("blocked") else "finishing gets a note"
    else:
        opening = f"{_subject(case)} {'is stopped' if case.get('blocked') else 'gets a note'}"
    conditions = [f"{_quote(each)} fails" for each in case.get("failing", ())[:1]]
    conditions += [f"{name} is set" for name in list(case.get("env", ()))[:1]]
    others = [path for path in case.get("files", ()) if path not in case.values()]
    state = "is staged" if case.get("staged") else "has changed"
    conditions += [f"{path} {state}" for path in others[:1]]
    branch = f" on {case['branch']}" if "branch" in case else ""
    if earlier:
        opening += (
            f" after {_subject(earlier[0]) if len(earlier) == 1 else f'{len(earlier)} steps'}"
        )
    return opening + branch + (f" when {' and '.join(conditions)}" if conditions else "")


def _subject(case: dict[str, Any]) -> str:
    if "shell" in case:
        return f"a failing {_quote(case['shell'])}" if case.get("fails") else _quote(case["shell"])
    if "prompt" in case:
        return f"the prompt '{_quote(case['prompt'])}'"
    if "stop" in case:
        return "a finished turn"
    if "start" in case:
        return f"{_STARTS[case['start']]} session"
    return next(f"{doing} {case[kind]}" for kind, doing in _DOING.items() if kind in case)


def _quote(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE].rsplit(' ', 1)[0]} ..."


def _paths(trigger: Trigger) -> set[Path]:
    own = (Path(each.text) for each in trigger.actions if each.kind in ("read", "write", "edit"))
    return {*own, *trigger.scene.files}


def _spelled(trigger: Trigger, spelling: _Spelling) -> Trigger:
    *before, action = (_spelled_action(each, spelling) for each in trigger.actions)
    files = {
        Path(_text(str(path), "", spelling)): _text(text, path.suffix, spelling)
        for path, text in trigger.scene.files.items()
    }
    return Trigger(action, replace(trigger.scene, files=files), before=tuple(before))


def _spelled_action(action: Action, spelling: _Spelling) -> Action:
    is_on_a_file = action.kind in ("read", "write", "edit")
    ending = Path(action.text).suffix if is_on_a_file else ".py"
    return structs.replace(
        action,
        text=_text(action.text, ending, spelling),
        content=_text(action.content, ending, spelling),
        old=_text(action.old, ending, spelling),
    )


def _text(text: str, ending: str, spelling: _Spelling) -> str:
    before, after = _lines(ending if spelling.fits_the_language else ".py", spelling.variable)
    swaps = {
        COMMAND: spelling.command,
        PROMPT: spelling.prompt,
        BEFORE: before,
        PLAIN.strip(): after,
        '{"canary":': '{"lines":',
        '["canary"]': f'["{spelling.stem}"]',
        "canary0000": "fake000000",
        "CANARY0": "FAKEKEY",
    }
    for placeholder, plain in swaps.items():
        text = text.replace(placeholder, plain)
    text = re.sub(r"canary_(new|old)", spelling.stem, text)
    return re.sub(r"canary[_-](?=[a-z])", f"{spelling.stem}_", text)


def _lines(ending: str, variable: str) -> tuple[str, str]:
    """A harmless line of such a file, before an edit and after it."""
    if ending in _PROSE:
        return "A first draft.", "A few notes."
    form = "export const {} = {};" if ending in _SCRIPTS else "{} = {}"
    return form.format(variable, 0), form.format(variable, 1)
