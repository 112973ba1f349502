"""Gives a hook what it looked for: a file, a field, a variable, a failing check, a dirty tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from canary.scripts.files import SCRIPT_NAME
from canary.search.clues import Clues
from canary.search.common import common
from canary.search.documents import MARK, contents_for, fields_of, values_for, with_field
from canary.search.examples import NAME
from canary.search.programs import check_in, is_a_utility, opening_of
from canary.search.triggers import PLAIN, SESSION, Trigger
from canary.watching.notes import Command, Error, Note, Test, Watched

# These make a hook say less, or say how it works, which is for the person.
_NOT_FOR_SPEAKING = re.compile(
    r"DEBUG|VERBOSE|TRACE|LOG|DISABLE|SKIP|QUIET|BYPASS|^NO_|_(DIR|PATH|HOME|ROOT|FILE|DATA|URL)$"
    r"|KEY|TOKEN|SECRET|PASSWORD|WEBHOOK|^(BASH|NODE|PYTHON|CANARY|XDG|TE?MP|RANDOM|SECONDS|PPID)"
)
_PROSE = (".md", ".txt")


@dataclass
class States:
    """For one run. Each method gives the likeliest trigger first."""

    trigger: Trigger
    watched: Watched
    clues: Clues

    def triggers_for(self, note: Note) -> Iterator[Trigger]:
        if isinstance(note, Command):
            yield from () if self.watched.saw_inside(note) else self._for_a_command(note.words)
        elif isinstance(note, Error) and note.name == "KeyError":
            yield from self._with_a_field((note.message.strip("'"),), "", "")
        elif not isinstance(note, Test):
            return
        elif note.kind in ("file", "files"):
            yield from self._with_a_file(note)
        elif note.kind == "field" and not note.passed:
            yield from self._with_a_field(note.wanted, self._type_of(note), note.source)
        elif note.kind == "program" and not (
            note.passed or note.wanted or "/" in str(note.subject)
        ):
            yield self._failing(str(note.subject))
        elif (
            note.kind == "variable" and not note.passed and self._may_set(name := str(note.subject))
        ):
            scene = self.trigger.scene
            yield replace(self.trigger, scene=replace(scene, env=scene.env | {name: "1"}))

    def _with_a_file(self, look: Test) -> Iterator[Trigger]:
        name, trigger = str(look.subject), self.trigger
        if name == trigger.action.text:
            is_searched = any(each.source == name for each in self.watched.tests)
            yield from () if is_searched else self._with_flaws()
            return
        if look.kind == "files" or look.wanted == ("folder",):
            name = self._example(name if look.kind == "files" else f"{name}/*")
        elif look.wanted == ("run",) or SCRIPT_NAME.search(name):
            return  # a made-up program would show nothing of the real one
        elif look.passed and not (Path(name).suffix in _PROSE and look.wanted == ("read",)):
            return
        is_wanted = not (look.wanted == ("folder",) and look.passed) and SESSION[:8] not in name
        path = self.clues.place(name) if is_wanted else None
        if path and path not in trigger.scene.files and not path.name.startswith(".env"):
            # A file that turns out to be a folder gives way.
            files = {p: text for p, text in trigger.scene.files.items() if p not in path.parents}
            bare = replace(trigger, scene=replace(trigger.scene, files=files))
            if not any(path in other.parents for other in files):
                yield from (bare.with_file(path, text) for text in contents_for(path))

    def _example(self, glob: str) -> str:
        ending = self.clues.usual_ending if glob.endswith("/*") else ""
        return re.sub(r"\*+", NAME, re.sub(r"/\*\*(?=/)", "", glob)) + ending

    def _with_a_field(self, keys: tuple[str, ...], usual: str, source: str) -> Iterator[Trigger]:
        files = self.trigger.scene.files
        made_up = [p for p, text in files.items() if MARK in text and source in ("", str(p))]
        for path in made_up[-1:] if keys else ():
            if not any(own[: len(keys)] == keys for own, _ in fields_of(files[path])):
                for value in values_for(files[path], keys[-1], usual):
                    yield self.trigger.with_file(path, with_field(files[path], keys, value))

    def _type_of(self, field: Test) -> str:
        """By the hook's own default, or by what it then does with the field."""
        lines = self.watched.code[field.place.file].text.split("\n")
        key, line = re.escape(field.wanted[-1]), lines[field.place.line - 1]
        if re.search(rf"\b{key}\??\.(length|map|forEach|some|filter|join)\b", line):
            return "list"
        return "dict" if re.search(rf"\b{key}\??\.\w+\b(?!\()", line) else str(field.subject)

    def _for_a_command(self, words: tuple[str, ...]) -> Iterator[Trigger]:
        if words[0] == "git" and {"status", "diff", "ls-files", "diff-index"} & set(words):
            yield from self._with_a_dirty_tree(words)
        elif not is_a_utility(words[0]) or check_in(words):
            if "/" not in words[0]:
                yield self._failing(check_in(words) or " ".join(opening_of(words)))
            if self.trigger.action.text in words:
                yield from self._with_flaws()

    def _with_a_dirty_tree(self, words: tuple[str, ...]) -> Iterator[Trigger]:
        trigger, clues = self.trigger, self.clues
        patterns = (each.rpartition("*")[2] for each in words if re.search(r"\*\.\w+$", each))
        ending = next(patterns, clues.usual_ending)
        folders = (
            (w for w in words[words.index("--") :] if w.endswith("/")) if "--" in words else ()
        )
        new = clues.place(f"{next(iter(folders), '')}{NAME}{ending}")
        is_staged = bool({"--cached", "--staged"} & set(words))
        tracked = sorted(clues.tracked, key=lambda path: path.suffix != ending)[:1]
        own = [path for path in trigger.scene.files if path.is_relative_to(clues.setup.root)]
        inside = [
            path for path in own if any(f"/{word.strip('/')}/" in str(path) for word in words)
        ]
        options = [((*inside, new)[0], True)] if is_staged or "HEAD" in words else []
        if not is_staged:
            options += [(p, False) for p in (tracked if "diff" in words else [new])]
        for path, staged in options:
            if path:
                dirty = trigger.with_file(path, trigger.scene.files.get(path, PLAIN))
                yield replace(
                    dirty, scene=replace(dirty.scene, staged=staged or dirty.scene.staged)
                )

    def _with_flaws(self) -> Iterator[Trigger]:
        """For a hook that has something check the file which was written."""
        action = self.trigger.action
        if action.kind in ("write", "edit") and self.clues.hook.role == "after-tool":
            for flaws in (common().flaws[:2], common().flaws):
                content = "".join(f"{line}\n" for line in flaws)
                yield self.trigger.with_action(action, structs.replace(action, content=content))

    def _failing(self, command: str) -> Trigger:
        scene = self.trigger.scene
        failing = tuple(dict.fromkeys([*scene.failing, command]))
        return replace(self.trigger, scene=replace(scene, failing=failing))

    def _may_set(self, name: str) -> bool:
        """A harness's own variable is not the person's to set."""
        is_own = name in self.clues.words and not self.clues.is_a_harness_variable(name)
        return is_own and not _NOT_FOR_SPEAKING.search(name)
