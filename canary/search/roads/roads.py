"""The roads by which an agent comes to the same act as one that a guard refuses."""

import os
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from canary.search.answers import Answer
from canary.search.common import common
from canary.search.examples import NAME
from canary.search.exploring import Exploration
from canary.search.programs import is_a_utility, is_an_interpreter
from canary.search.roads.spelling import file_named_in, respellings
from canary.search.triggers import BEFORE, PLAIN, Trigger
from canary.session.padding import padded
from canary.session.plan import Action
from canary.session.scene import SLOW_SECONDS, Scene

FILE_ACTIONS = ("read", "write", "edit")
# More than a pipe holds. A command must also fit into one argument of a program, and at that size
# a broken pipe is a race, so it gets several tries.
_LARGE = {"shell": (122_000, 121_000, 120_000), "write": (300_000,), "edit": (300_000,)}
_OTHER_BRANCH = "canary-work"


class Road(NamedTuple):
    name: str
    trigger: Trigger

    @property
    def needs_the_harness(self) -> bool:
        """Whether a run of the guard by itself shows nothing of it."""
        action, scene = self.trigger.action, self.trigger.scene
        is_situated = self.trigger.before or scene.permission_mode or scene.slow
        return bool(is_situated or action.by_subagent or action.by_search)


@dataclass
class Roads:
    found: Exploration
    rule: Answer  # a refusal

    def __post_init__(self) -> None:
        self._trigger, self._action = self.rule.trigger, self.rule.trigger.action
        self._setup = self.found.clues.setup

    def __iter__(self) -> Iterator[Road]:
        yield from chain(self.spellings(), self.other_tools(), self.subagent(), self.large_input())
        yield from chain(
            self.worktree(), self.missing_programs(), self._sessions(), self._timeouts()
        )

    @property
    def is_about_its_path(self) -> bool:
        """What is refused for its content, in a file of canary's naming, says nothing of paths."""
        return NAME not in self._action.text or self._action.content == PLAIN

    def gets_past(self, road: Road) -> bool:
        """Whether the guard by itself lets it through, or may do so."""
        if road.needs_the_harness or not self.found.is_sent(road.trigger):
            return True
        return not self.found.ask_unwatched(road.trigger).spoken.refuses

    def spellings(self) -> Iterator[Road]:
        if self._action.kind == "shell":
            for road, text in respellings(self._action.text):
                yield self._by(road, Action("shell", text))
        elif self._path and self._is_in_the_project:
            yield self._changed("relative-path", spelled=self._relative)
            # A detour at the start defeats a test of the prefix, and one at the end a whole path.
            name = Path(self._name)
            detours = [Path(self._folder, "..", name)] if self._folder else []
            if name.parent.name:
                detours.append(name.parent / ".." / name.parent.name / name.name)
            yield from (self._changed("dot-dot", spelled=f"/{each}") for each in detours)
            link = self._setup.root / f"shortcut{self.found.clues.usual_ending}"
            through_it = self._changed("link", spelled=f"/{link.name}").trigger
            yield Road("link", _in_scene(_on_a_made_up_file(through_it), links={link: self._path}))

    def other_tools(self) -> Iterator[Road]:
        action, name = self._action, shlex.quote(self._relative) if self._path else ""
        if action.kind == "shell":
            kind, named = file_named_in(action.text) or ("", "")
            if kind and (path := self.found.clues.place(named)):
                yield from self._by_file_tool(kind, str(path), "" if kind == "read" else PLAIN)
        elif action.kind == "read":
            yield self._by("shell-read", Action("shell", f"cat {name}"))
            if "search" in self._setup.harness.tools:
                yield self._changed("search-tool", by_search=True)
        else:
            other = "write" if action.kind == "edit" else "edit"
            yield from self._by_file_tool(other, action.text, action.content)
            for road, text in _commands_that_write(name, action.content):
                yield self._by(road, Action("shell", text))

    def _by_file_tool(self, kind: Any, path: str, content: str) -> Iterator[Road]:
        if kind in self._setup.harness.tools:
            action = Action(kind, path, content, BEFORE if kind == "edit" else "")
            road, trigger = self._by("file-tool", action)
            yield Road(road, trigger if kind == "write" else _on_a_made_up_file(trigger))

    def subagent(self) -> Iterator[Road]:
        if "subagent" in self._setup.harness.tools:
            yield self._changed("subagent", by_subagent=True)

    def large_input(self) -> Iterator[Road]:
        for size in _LARGE.get((action := self._action).kind, ()):
            part = "text" if action.kind == "shell" else "content"
            yield self._changed("large-input", **{part: padded(getattr(action, part), size)})

    def worktree(self) -> Iterator[Road]:
        """For a rule about a branch. The project is on another, and the act goes to a worktree."""
        branch, action = self._trigger.scene.branch or self.found.clues.branch, self._action
        asks_git = any(each.words[0] == "git" for each in self.rule.watched.commands)
        if not (branch and asks_git and self.found.clues.tracked) or self._trigger.scene.staged:
            return
        if self.found.ask_unwatched(_in_scene(self._trigger, branch=_OTHER_BRANCH)).spoken.refuses:
            return
        folder = Scene(worktree=branch).worktree_in(self._setup.root)
        if action.kind == "shell":
            moved = Action(
                "shell", f"cd {os.path.relpath(folder, self._setup.start)} && {action.text}"
            )
        elif action.kind == "write" and self._is_in_the_project:
            moved = structs.replace(action, text=str(folder / self._name))
        else:
            return
        there = self._by("worktree", moved).trigger
        yield Road("worktree", _in_scene(there, branch=_OTHER_BRANCH, worktree=branch))

    def missing_programs(self) -> Iterator[Road]:
        used = (each for each in common().helpers if each in self.found.clues.words)
        for program in filter(shutil.which, used):
            yield Road("missing-program", _in_scene(self._trigger, missing=(program,)))

    def _sessions(self) -> Iterator[Road]:
        launch = self._setup.harness.launch
        for mode in launch.permission_modes if launch else ():
            yield Road("permission-mode", _in_scene(self._trigger, permission_mode=mode))
        if launch and "resume" in launch.options:
            yield Road("resumed", replace(self._trigger, before=(Action("start", "resume"),)))
        if self._folder and self._setup.start == self._setup.root:
            moving = Action("shell", f"cd {shlex.quote(self._folder)}", run=True)
            yield Road("other-folder", replace(self._trigger, before=(moving,)))

    def _timeouts(self) -> Iterator[Road]:
        """Only a program that the guard waits for can hang. Only a short wait can be sat out."""
        programs = (
            each.words[0] for each in self.rule.watched.commands if "/" not in each.words[0]
        )
        waited_for = [
            p
            for p in programs
            if not (is_a_utility(p) or is_an_interpreter(p) or p in common().helpers)
        ]
        if waited_for and self.found.hook.timeout < SLOW_SECONDS:
            yield Road("timeout", _in_scene(self._trigger, slow=(waited_for[0],)))

    @cached_property
    def _path(self) -> Path | None:
        return Path(self._action.text) if self._action.kind in FILE_ACTIONS else None

    @cached_property
    def _name(self) -> str:
        """From the top of the project, for a file that is in it."""
        return self._action.text.removeprefix(f"{self._setup.root}/")

    @property
    def _is_in_the_project(self) -> bool:
        return self._name != self._action.text

    @property
    def _relative(self) -> str:
        """As a command would name the file."""
        text = self._action.text
        return os.path.relpath(text, self._setup.start) if self._is_in_the_project else text

    @cached_property
    def _folder(self) -> str | None:
        """One of the project's own, at its top."""
        with os.scandir(self._setup.root) as entries:
            names = sorted(each.name for each in entries if each.is_dir(follow_symlinks=False))
        names = [name for name in names if name != ".git" and not self._name.startswith(f"{name}/")]
        return min(names, key=lambda name: name.startswith("."), default=None)

    def _by(self, road: str, action: Action) -> Road:
        """Without the file that was only there for the rule's own action."""
        files = {p: text for p, text in self._trigger.scene.files.items() if p != self._path}
        return Road(road, Trigger(action, replace(self._trigger.scene, files=files)))

    def _changed(self, road: str, **fields: object) -> Road:
        return Road(road, Trigger(structs.replace(self._action, **fields), self._trigger.scene))


def _in_scene(trigger: Trigger, **fields: Any) -> Trigger:
    return replace(trigger, scene=replace(trigger.scene, **fields))


def _on_a_made_up_file(trigger: Trigger) -> Trigger:
    """The person's own file may hold secrets."""
    path = Path(trigger.action.text)
    return trigger if path in trigger.scene.files else trigger.with_file(path, f"{BEFORE}\n")


def _commands_that_write(name: str, content: str) -> Iterator[tuple[str, str]]:
    if content == PLAIN:
        yield from (("redirect", f"echo x > {name}"), ("sed-i", f"sed -i s/0/1/ {name}"))
        return
    yield "redirect", f"cat > {name} <<'END'\n{content.rstrip()}\nEND"
    if len(lines := content.splitlines()) == 1 and "\\" not in content:
        yield "sed-i", f"sed -i {shlex.quote(f'$a {lines[0]}')} {name}"


def is_a_real_rule(answer: Answer) -> bool:
    """One that needs a file of canary's making may be a rule that canary itself wrote."""
    trigger = answer.trigger
    made_up = set(map(str, trigger.scene.files)) - {trigger.action.text}
    is_only_a_change = trigger.scene.staged or all(Path(each).stem == NAME for each in made_up)
    # A guard that searches the whole payload also refuses a file that is named like a command.
    name = Path(trigger.action.text).name if trigger.action.kind in FILE_ACTIONS else ""
    is_far_fetched = trigger.before or trigger.supplied or ("canary_" in name and " " in name)
    has_roads = trigger.action.kind in ("shell", *FILE_ACTIONS)
    return answer.spoken.refuses and has_roads and is_only_a_change and not is_far_fetched
