"""A repair, the scripts that one can change, and the files that it may touch."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from canary.base.drafts import Draft, current
from canary.config.event_scripts import ScriptSource
from canary.config.rewriting import with_edits
from canary.config.setup import ConfiguredHook, Setup
from canary.core.fixes import Edit
from canary.core.trees import Grammar, decoded, encoded, grammar_of
from canary.scripts.files import all_files
from canary.session.project import folders_of

Change = tuple[int, int, str]  # from one byte of a script to another, and the new text


@dataclass(frozen=True)
class Question:
    """About what only the person knows."""

    text: str
    presumed: bool = False  # the answer where nobody is asked
    asks_for_whom: bool = False  # a no means that the hook's text is for the person
    other_way: str = ""  # to say yes, beside running `fix` without --yes


@dataclass(frozen=True)
class Repair:
    about: str  # a sentence for the person
    drafts: dict[Path, Draft]
    questions: tuple[Question, ...] = ()
    may_loop: bool = True  # it is meant to send the agent back
    changes_code: bool = False
    refusals: tuple[str, ...] = ()  # the texts with which the hook is to refuse from now on
    supplied: tuple[str, ...] = ()  # what the hook read, and the harness does not send

    @property
    def is_sure(self) -> bool:
        return all(question.presumed for question in self.questions)


def drafted(path: Path, content: bytes | None) -> dict[Path, Draft]:
    executable = content is not None and current(path).executable
    return {Path(os.path.realpath(path)): Draft(content, executable)}


def edited(*edits: Edit) -> dict[Path, Draft]:
    """Empty for front matter, whose YAML canary cannot write back as it was."""
    drafts: dict[Path, Draft] = {}
    for path in dict.fromkeys(edit.file for edit in edits if edit.file.suffix != ".md"):
        own = [edit for edit in edits if edit.file == path]
        drafts |= drafted(path, with_edits(current(path).content or b"", path, own))
    return drafts


@dataclass(frozen=True)
class HookScript:
    """A file of the hook's, or with no `path` the command in its config."""

    hook: ConfiguredHook
    text: str
    grammar: Grammar
    path: Path | None = None

    def changed(self, changes: list[Change]) -> dict[Path, Draft]:
        content = encoded(self.text)
        for start, end, new in sorted(set(changes), reverse=True):
            if self.path and content.count(b"\r\n") == content.count(b"\n") > 0:
                new = re.sub(r"\r?\n", "\r\n", new)
            content = content[:start] + encoded(new) + content[end:]
        if self.path:
            return drafted(self.path, content)
        place = (*self.hook.path, str(self.hook.command_key))
        return edited(Edit(self.hook.source.path, place, decoded(content)))

    def margin_at(self, offset: int) -> str:
        line = decoded(encoded(self.text)[:offset]).rpartition("\n")[2]
        return str(re.findall(r"[ \t]*", line)[0])


def scripts_of(setup: Setup, hook: ConfiguredHook) -> Iterator[HookScript]:
    if hook.command and hook.arguments is None and not isinstance(hook.source, ScriptSource):
        yield HookScript(hook, hook.command, "bash")
    for path, head in all_files(setup, hook).items():
        if grammar := grammar_of(path, head):
            yield HookScript(hook, decoded(current(path).content or b""), grammar, path)


def may_touch(setup: Setup, path: Path, *, in_home: bool) -> bool:
    """`path` is a real one. An installed plugin is the user's, and a link may lead home."""
    scopes = {s.scope for s in setup.sources if Path(os.path.realpath(s.path)) == path}
    installed = {s.base.resolve() for s in setup.sources if s.plugin_id}
    home = Path.home().resolve()
    folders = [f for f in folders_of(setup) if f not in installed and not home.is_relative_to(f)]
    if "managed" in scopes or {"node_modules", "site-packages"} & {*path.parts}:
        return False
    if "user" not in scopes and any(map(path.is_relative_to, folders)):
        return True
    return in_home and ("user" in scopes or path.is_relative_to(home))
