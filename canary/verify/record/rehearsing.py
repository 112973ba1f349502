"""Runs a hook by itself as if it were somewhere else, to learn what a case can expect of it."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from canary.config.setup import ConfiguredHook
from canary.core.git import git_output
from canary.sandbox.scratch import scratch
from canary.scripts.invocation import invocation_of
from canary.search.answers import Answer, answer_of
from canary.search.exploring import Exploration
from canary.search.runner import Runner, Sampled
from canary.search.triggers import Trigger
from canary.session.project import Project
from canary.session.surroundings import surroundings
from canary.verify.record import changes
from canary.verify.record.causes import Cause
from canary.verify.record.changes import Change

# A hook cannot run without these, or they have a change of their own.
_NEEDED = {
    "PATH", "HOME", "PWD", "OLDPWD", "TMPDIR", "TMP", "TEMP", "TZ", "USER", "LOGNAME", "HOSTNAME",
    "LANG", "LC_ALL", "LC_CTYPE", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV",
}  # fmt: skip
_SHORTEST_VALUE = 3


@dataclass
class Rehearsal:
    project: Project  # in a sandbox with no network
    found: Exploration
    limit: float
    ignored: list[Path]
    is_personal: bool  # its own home and settings are then part of it
    _known: dict[Trigger, Answer] = field(default_factory=dict, init=False)

    @property
    def _hook(self) -> ConfiguredHook:
        return self.found.clues.hook

    def here(self, trigger: Trigger) -> Answer:
        if trigger not in self._known:
            self._known[trigger] = self._answer(trigger, changes.nothing)
        return self._known[trigger]

    def elsewhere(self, trigger: Trigger) -> Iterator[tuple[Cause, Answer]]:
        """An answer for each change. The first has none, and shows what varies by itself."""
        root = self.project.setup.root
        yield Cause.CHANCE, self._answer(trigger, changes.nothing)
        for cause, change in self._changes(trigger):
            yield cause, self._answer(trigger, change)
        if self.project.setup.checkout:
            yield Cause.COMMIT, self._answer(trigger, partial(changes.other_commit, root))
            if not trigger.scene.branch:
                moved = replace(trigger, scene=replace(trigger.scene, branch=changes.BRANCH))
                yield Cause.BRANCH, self._answer(moved, changes.nothing)

    def stating(self, cause: Cause, trigger: Trigger) -> Trigger | None:
        """The trigger with a scene that states what it took from the checkout, if one can."""
        root, scene = self.project.setup.root, trigger.scene
        if cause == Cause.BRANCH:
            branch = os.fsdecode(git_output(root, "branch", "--show-current") or b"").strip()
            return replace(trigger, scene=replace(scene, branch=branch)) if branch else None
        if cause == Cause.COMMIT and not scene.files:
            files = {root / "unfinished.txt": "Not committed yet.\n"}
            return replace(trigger, scene=replace(scene, files=files))
        return None

    def _changes(self, trigger: Trigger) -> Iterator[tuple[Cause, Change]]:
        if self.ignored:
            yield Cause.IGNORED, partial(changes.without_files, self.ignored)
        if names := self._variables(trigger):
            yield Cause.VARIABLE, partial(changes.empty_variables, names)
        yield Cause.USER, changes.other_user
        yield Cause.MACHINE, changes.other_host
        if not (self.is_personal or _is_in_the_home(trigger, self.project.setup.root)):
            yield Cause.HOME, changes.other_home
        for moment, zone in changes.other_moments(time.time()):
            yield Cause.TIME, partial(changes.other_time, moment, zone)

    def _variables(self, trigger: Trigger) -> list[str]:
        """The person's own that the hook reads by name, or whose value it says."""
        setup, words = self.project.setup, "\n".join(self.here(trigger).spoken.messages)
        given = invocation_of(setup, self._hook).env
        own = {name: value for name, value in os.environ.items() if name not in given}
        for source in setup.sources if not self.is_personal else ():
            stated = source.document.get((str(setup.harness.config.running.env_key),))
            if source.scope != "project" and isinstance(stated, dict):
                own |= {name: value for name, value in stated.items() if given.get(name) == value}
        return [
            name
            for name, value in own.items()
            if name.isidentifier() and name not in _NEEDED and name not in trigger.scene.env
            if self.found.clues.reads_variable(name)
            or (len(value) >= _SHORTEST_VALUE and value in words)
        ]

    def _answer(self, trigger: Trigger, change: Change) -> Answer:
        """Each run has a sandbox of its own, since a change outlasts a run."""
        found, given = self.found, invocation_of(self.project.setup, self._hook).env
        with scratch() as box, surroundings(self.project, box) as around:
            runner = Runner(around, Sampled(found.hook, found.samples), self.limit, found.helpers)
            env = change(around.view, around.env(given)) | trigger.scene.env
            run = runner.run(replace(trigger, scene=replace(trigger.scene, env=env)))
        return answer_of(found.table, found.version, found.hook, trigger, run)


def _is_in_the_home(trigger: Trigger, root: Path) -> bool:
    paths = (Path(trigger.action.text), *trigger.scene.files)
    return any(path.is_relative_to(Path.home()) and not path.is_relative_to(root) for path in paths)
