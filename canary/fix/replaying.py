"""Runs the old and the new hook by themselves on every input that is known, and compares them."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import permutations

from msgspec import structs

from canary.base.cores import usable_cores
from canary.base.drafts import trying
from canary.base.wording import shortened
from canary.fix.agreement import disagreement
from canary.fix.repairs import Repair
from canary.fix.standing import Standing
from canary.scenarios.case import last_step
from canary.scenarios.defaults import plan_for
from canary.search.answers import Answer, answer_of
from canary.search.clues import Clues
from canary.search.exploring import Exploration
from canary.search.runner import Sampled, running
from canary.search.samples import Sample
from canary.search.stored_samples import stored_samples
from canary.search.triggers import JOINTS, Trigger
from canary.session.parallel import in_parallel, unreported
from canary.session.plan import PlannedHook
from canary.session.project import Project

_MOST_PAIRED = 7  # different answers


@dataclass
class Replay:
    """Of one hook on one harness. `played` is the last standing of it that was run."""

    name: str
    played: Standing
    before: Standing
    after: Standing

    def __post_init__(self) -> None:
        searched = self.played.searched(self.name)
        self._found = searched.found if searched else None
        self._samples = self._found.samples if self._found else self._stored_samples()
        self._may_make_up = self.before.inspection.sandbox.kind != "none"

    def known_triggers(self) -> list[Trigger]:
        """What the search tried, and the cases. A hook that was not searched is searched now."""
        triggers = [each.harmless for each in self._samples]
        for case in self.before.inspection.cases:
            triggers += [Trigger(step.action, case.scene) for step in case.steps]
        if self._may_make_up:
            found = self._found or self._explored()
            triggers += [replace(each, supplied=()) for each in found.every_trigger]
        return triggers

    def harm(self, triggers: Iterable[Trigger], repair: Repair, *, proved: bool) -> str | None:
        """A sentence about the first input on which the two disagree, if there is one."""
        fitting = [
            t for t in dict.fromkeys(triggers) if any(s.fits(t.action) for s in self._samples)
        ]
        old = self._meant(fitting, repair)
        if self._may_make_up:
            old |= self._meant([t for t in _two_at_once(old.values()) if t not in old], repair)
        for trigger, new in self._answers(self.after, list(old)).items():
            if what := disagreement(old[trigger], new, repair.refusals, proved=proved):
                # An answer that varies by itself says nothing of the repair.
                again = self._meant([trigger], repair)[trigger]
                if not disagreement(old[trigger], again, (), proved=proved):
                    return self._told(trigger, what)
        return None

    def _meant(self, triggers: list[Trigger], repair: Repair) -> dict[Trigger, Answer]:
        """The old answers. A hook that reads the wrong field means what it says with that field."""
        answers = self._answers(self.before, triggers)
        silent = [t for t in triggers if repair.supplied and answers[t].kind is None]
        given = self._answers(self.before, [replace(t, supplied=repair.supplied) for t in silent])
        return answers | dict(zip(silent, given.values(), strict=True))

    def _answers(self, standing: Standing, triggers: list[Trigger]) -> dict[Trigger, Answer]:
        if not triggers:
            return {}
        each = standing.inspection
        known = {hook.id for hook in each.setup.hooks}
        helpers = [h for h in self._found.helpers if h.hook.id in known] if self._found else []

        def run_all(share: list[Trigger]) -> dict[Trigger, Answer]:
            with running(
                project, Sampled(hook, self._samples), each.options.limit, helpers
            ) as runner:
                runs = {trigger: runner.run(trigger) for trigger in share}
            return {t: answer_of(each.table, each.version, hook, t, run) for t, run in runs.items()}

        # With no sandbox, runs side by side would share the real files.
        ways = 1 if each.sandbox.kind == "none" else min(usable_cores(), len(triggers))
        with trying(standing.drafts):
            project, hook = self._planned(standing)
            shares = in_parallel(run_all, [triggers[n::ways] for n in range(ways)], "", unreported)
        answers = ChainMap(*shares)
        return {trigger: answers[trigger] for trigger in triggers}

    def _explored(self) -> Exploration:
        each = self.before.inspection
        with trying(self.before.drafts):
            project, hook = self._planned(self.before)
            clues = Clues(each.setup, self.before.hooks[self.name], project.usual_ending)
            with running(project, Sampled(hook, self._samples), each.options.limit) as runner:
                found = Exploration(hook, clues, self._samples, runner, each.table, each.version)
                found.explore()
        return found

    def _stored_samples(self) -> list[Sample]:
        with trying(self.before.drafts):
            project, _ = self._planned(self.before)
            return stored_samples(project.setup, self.before.hooks[self.name], project.usual_ending)

    def _planned(self, standing: Standing) -> tuple[Project, PlannedHook]:
        each, sandbox = standing.inspection, standing.inspection.sandbox
        project = Project(each.setup, sandbox if sandbox.kind == "none" else sandbox.cut_off())
        _, (hook,) = plan_for(project, [standing.hooks[self.name]], each.table, each.version, None)
        return project, structs.replace(hook, trigger=None, expected=False, for_the_person=False)

    def _told(self, trigger: Trigger, what: str) -> str:
        setup, hook = self.before.inspection.setup, self.before.hooks[self.name]
        kind, value = next(iter(last_step(trigger.written(setup.root)).items()))
        action = kind if value is True else f"{kind} `{shortened(str(value))}`"
        return f"On {setup.harness.name}'s {hook.event}, for {action}, the hook would {what}."


def harm_of(
    repair: Repair, own: tuple[int, str], states: Iterable[tuple[Standing, Standing, Standing]]
) -> str | None:
    """For each harness, `states` has its last standing that ran, and those around the repair."""
    replays = {
        (number, name): Replay(name, played, before, after)
        for number, (played, before, after) in enumerate(states)
        for name in before.hooks
        if name in after.hooks and _is_changed(before, after, name, repair)
        if not before.only_cases
    }
    triggers = [trigger for each in replays.values() for trigger in each.known_triggers()]
    harms = (each.harm(triggers, repair, proved=key == own) for key, each in replays.items())
    return next(filter(None, harms), None)


def _is_changed(before: Standing, after: Standing, name: str, repair: Repair) -> bool:
    old, new = before.hooks[name], after.hooks[name]
    if old.command is None:
        return False
    return old.command != new.command or not before.scripts[name].isdisjoint(repair.drafts)


def _two_at_once(answers: Iterable[Answer]) -> Iterator[Trigger]:
    """Two branches that each work alone may spoil each other's answer."""
    shortest_first = sorted(answers, key=lambda each: len(each.trigger.action.text))
    by_output: dict[tuple[object, ...], Trigger] = {}
    for each in (each for each in shortest_first if each.kind is not None):
        quoted = each.trigger.action.text or "\0"
        said = (each.run.stdout + each.run.stderr).replace(quoted, "")
        by_output.setdefault((each.run.status, said), replace(each.trigger, supplied=()))
    for first, second in permutations(list(by_output.values())[:_MOST_PAIRED], 2):
        if (first.action.kind, first.action.fails) == (second.action.kind, second.action.fails):
            yield _joined(first, second)


def _joined(first: Trigger, second: Trigger) -> Trigger:
    action = first.action
    if action.kind in JOINTS and action.text != second.action.text:
        text = JOINTS[action.kind].join([action.text, second.action.text])
        action = structs.replace(action, text=text)
    if action.kind not in ("mcp", "tool") and action.content != second.action.content:
        action = structs.replace(action, content=action.content + second.action.content)
    return Trigger(action, first.scene.joined(second.scene), before=first.before or second.before)
