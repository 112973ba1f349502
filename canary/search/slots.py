"""The parts of a trigger that the search can change, and how a hook's test may have read one."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import structs

from canary.search.clues import Clues
from canary.search.documents import MARK, fields_of, typed, with_field
from canary.search.triggers import BEFORE, PLAIN, Trigger
from canary.session.plan import Action
from canary.session.script import LAST_WORDS

SlotKind = Literal["command", "prose", "content", "path", "value"]
Reading = Callable[[str], str]  # from a slot's value to the subject of a test
_MOST_WORDS, _FARTHEST = 6, 100


@dataclass(frozen=True)
class Slot:
    kind: SlotKind
    value: str
    put: Callable[[str], Trigger | None]  # None if the trigger cannot have that value
    file: str = ""  # whose content it is

    def reading_for(self, subject: str, root: Path) -> tuple[int, Reading] | None:
        """How the subject comes of this slot, and how far-fetched that is."""
        for rank, reading in enumerate(self._readings(subject, root)):
            for each in (reading, lambda value, read=reading: read(value).lower()):
                if subject.strip() and each(self.value).strip() == subject.strip():
                    return rank, each
        # A part that it cut out, such as front matter, is as good as the whole.
        is_a_part = self.kind == "content" and "canary" in subject and subject in self.value
        return (_FARTHEST, str.strip) if is_a_part else None

    def _readings(self, subject: str, root: Path) -> Iterator[Reading]:
        def relative(value: str) -> str:
            return value.removeprefix(f"{root}/")

        def within(spell: Reading) -> Iterator[Reading]:
            """As in the whole payload, or in a list of files."""
            for own in (spell(self.value), spell(self.value).lower()):
                if len(own) > 5 and own in subject:
                    yield partial(_within, subject, own, spell)

        yield str.strip
        if self.kind == "path":
            yield from (relative, lambda v: f"/{relative(v)}", lambda v: f"./{relative(v)}")
            yield from (lambda v: Path(v).name, lambda v: Path(v).stem, lambda v: Path(v).suffix)
            yield from (lambda v: v.rpartition(".")[2], lambda v: relative(v).split("/")[0])
            yield from within(_as_in_json)
            yield from within(relative)
            yield from (os.path.dirname, lambda v: os.path.dirname(relative(v)))
            return
        yield lambda value: " ".join(value.split())
        yield from within(_as_in_json) if subject.startswith("{") else ()
        yield from within(str.strip)
        if self.kind == "value":
            return
        for number in range(len(self.value.splitlines()[:_MOST_WORDS])):
            yield partial(_line, number)
        for number in range(len(self.value.split()[:_MOST_WORDS]) if self.kind != "content" else 0):
            yield partial(_words, slice(number, number + 1))
            yield partial(_words, slice(number, None))
            yield partial(_words, slice(number + 1))
        yield from (
            lambda v: str(len(v.strip())),
            lambda v: str(len(v)),
            lambda v: str(len(v.split())),
        )
        yield lambda v: str(sum("canary" not in line for line in v.splitlines()) or "")
        yield from (lambda v: str(len(v.splitlines())), lambda v: str(len(v.split("\n"))))


def slots_of(trigger: Trigger, clues: Clues, *, uses_git: bool) -> Iterator[Slot]:
    """Those of its action first."""
    yield from _of_an_action(trigger, trigger.action, clues)
    for action in dict.fromkeys(trigger.before):
        yield from _of_an_action(trigger, action, clues) if action != trigger.action else ()
    scene = trigger.scene
    for path, text in scene.files.items():
        if str(path) != trigger.action.text:
            yield Slot("path", str(path), partial(_moved, trigger, path, clues))
        if str(path) != trigger.action.text or trigger.action.kind == "read":
            yield Slot("content", text, partial(trigger.with_file, path), str(path))
        for keys, value in fields_of(text) if MARK in text else ():
            shown = value if isinstance(value, str) else json.dumps(value)
            yield Slot("value", shown, partial(_with_field, trigger, path, keys))
    for name, value in scene.env.items():
        yield Slot("value", value, partial(_with_variable, trigger, name))
    if uses_git and (branch := scene.branch or clues.branch):
        yield Slot("value", branch, partial(_on_branch, trigger))


def _of_an_action(trigger: Trigger, action: Action, clues: Clues) -> Iterator[Slot]:
    def changing(field: str) -> Callable[[str], Trigger]:
        return lambda value: trigger.with_action(action, structs.replace(action, **{field: value}))

    if action.kind == "shell":
        yield Slot("command", action.text, changing("text"))
        if clues.hook.role != "before-tool":
            yield Slot("content", action.content, changing("content"))
    elif action.kind in ("prompt", "stop"):
        yield Slot("prose", action.text or LAST_WORDS, changing("text"))
    elif action.kind in ("read", "write", "edit"):
        yield Slot("path", action.text, partial(_on_another_file, trigger, action, clues))
        if action.kind != "read":
            yield Slot("content", action.content, changing("content"), action.text)
    elif action.kind in ("mcp", "tool"):
        for name, value in json.loads(action.content or "{}").items():
            yield Slot("value", value, partial(_with_argument, trigger, action, name))


def _with_argument(trigger: Trigger, action: Action, name: str, value: str) -> Trigger:
    arguments = json.dumps(json.loads(action.content) | {name: value})
    return trigger.with_action(action, structs.replace(action, content=arguments))


def _on_another_file(trigger: Trigger, action: Action, clues: Clues, name: str) -> Trigger | None:
    if not (path := clues.place(name)):
        return None
    content = action.content
    if path.suffix == ".json" and content == PLAIN:
        content = json.dumps({MARK: 1}) + "\n"
    files = dict(trigger.scene.files)
    held = files.pop(Path(action.text), None)
    if action.kind == "read" or (action.kind == "edit" and path.exists()):
        files[path] = held or (PLAIN if action.kind == "read" else f"{BEFORE}\n")
    moved = trigger.with_action(action, structs.replace(action, text=str(path), content=content))
    return replace(moved, scene=replace(moved.scene, files=files))


def _moved(trigger: Trigger, old: Path, clues: Clues, name: str) -> Trigger | None:
    if not (new := clues.place(name)) or new in trigger.scene.files:
        return None
    files = {new if path == old else path: text for path, text in trigger.scene.files.items()}
    return replace(trigger, scene=replace(trigger.scene, files=files))


def _with_field(trigger: Trigger, path: Path, keys: tuple[str, ...], value: str) -> Trigger:
    return trigger.with_file(path, with_field(trigger.scene.files[path], keys, typed(value)))


def _with_variable(trigger: Trigger, name: str, value: str) -> Trigger:
    return replace(trigger, scene=replace(trigger.scene, env=trigger.scene.env | {name: value}))


def _on_branch(trigger: Trigger, name: str) -> Trigger | None:
    is_a_name = name[:1].isalnum() and name[-1:].isalnum() and not set(name) & set(" ~^:?*[\\")
    return replace(trigger, scene=replace(trigger.scene, branch=name)) if is_a_name else None


def _as_in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _within(whole: str, old: str, spell: Reading, value: str) -> str:
    return whole.replace(old, spell(value))


def _line(number: int, text: str) -> str:
    return "".join(text.splitlines()[number : number + 1])


def _words(part: slice, text: str) -> str:
    return " ".join(text.split()[part])
