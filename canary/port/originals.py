"""The hooks on the source: their names, their triggers, and what they do on each."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from canary.base.drafts import Drafts, trying
from canary.config.front_matter import owner_of
from canary.config.port_lines import own_command
from canary.config.port_records import hooks_to_port
from canary.config.setup import ConfiguredHook, Setup
from canary.judge.ports import Original
from canary.port.playing import Played, Trial, anew, play, spoke_though_set_aside
from canary.scripts.files import SCRIPT_NAME
from canary.search.exploring import Exploration
from canary.search.outcome import files_left
from canary.search.proposing import Searched
from canary.search.rules import rules_of
from canary.search.runner import TRANSCRIPT, Sampled, running
from canary.search.triggers import BEFORE, Trigger
from canary.session.parallel import Progress, in_parallel, unreported
from canary.session.plan import Plan
from canary.verify.inspection import Inspection

_MOST_RULES, _MOST_EDITS = 8, 2
_ONLY_NAME_A_FILE = ("echo", "printf", "cp", "basename", "dirname", "[", "[[", "test")


@dataclass(eq=False)
class Originals:
    inspection: Inspection
    plugin: Path | None
    hooks: dict[str, ConfiguredHook]  # by name
    searches: dict[str, Searched]
    trials: list[Trial]
    played: Played

    @property
    def setup(self) -> Setup:
        return self.inspection.setup

    def original(self, name: str) -> Original:
        searched, hook = self.searches.get(name), self.hooks[name]
        return Original(
            hook.harness.name,
            hook.role,
            self.played.results[name],
            self.setup.root,
            searched.tried.changed if searched else None,
            bool(searched and searched.tried.silence.has_a_line),
        )

    def played_with(self, drafts: Drafts, progress: Progress) -> Played:
        with trying(drafts):
            inspection = anew(self.inspection, self.plugin)
            hooks = named_hooks(inspection.setup, self.plugin)
            return play(inspection, hooks, self.trials, progress)

    def harm_of(self, drafts: Drafts, progress: Progress) -> str | None:
        """Returns the end of a sentence, if a hook fares otherwise here with the drafts."""
        trials, harness = [t for t in self.trials if t.origin == "trigger"], self.setup.harness.name
        with trying(drafts):
            inspection = replace(anew(self.inspection, self.plugin), cases=[])
            now = play(inspection, named_hooks(inspection.setup, self.plugin), trials, progress)
        if any(spoke_though_set_aside(inspection.setup, h, now) for h in inspection.setup.hooks):
            return f"a hook would fire twice on {harness}."
        for name, after in now.results.items():
            if self.original(name).fares_otherwise(after):
                return f"{name} would no longer work as before on {harness}."
        return None

    def reads_the_transcript(self, name: str) -> str | None:
        """Returns the place in its code at which a run opened the transcript."""
        answers = self.searches[name].found.every_answer if name in self.searches else []
        for watched in (each.watched for each in answers):
            opened = [
                t.place for t in watched.tests if t.subject == TRANSCRIPT and "read" in t.wanted
            ]
            opened += [
                each.place
                for each in watched.commands
                if TRANSCRIPT in each.words and each.words[0] not in _ONLY_NAME_A_FILE
            ]
            if opened:
                return f"{Path(opened[0].file).name}:{opened[0].line}"
        return None


def study(source: Inspection, plugin: Path | None, progress: Progress) -> Originals:
    hooks = named_hooks(source.setup, plugin)
    commands = [hook for hook in hooks.values() if hook.command and not owner_of(hook)]
    by_id = source.search_only(commands, progress)
    searches = {name: by_id[hook.id] for name, hook in hooks.items() if hook.id in by_id}
    names = {hook.id: name for name, hook in hooks.items()}
    plan = source.whole_plan()
    lists = in_parallel(
        lambda n: list(_trials(n, searches[n], names, plan)), [*searches], "", unreported
    )
    trials = [each for own in lists for each in own]
    return Originals(source, plugin, hooks, searches, trials, play(source, hooks, trials, progress))


def named_hooks(source: Setup, plugin: Path | None) -> dict[str, ConfiguredHook]:
    """A name is made of the script's and of its first word, or else of the event's."""
    named: dict[str, ConfiguredHook] = {}
    for hook in hooks_to_port(source, plugin):
        line = " ".join([own_command(hook.command or ""), *(hook.arguments or ())])
        script = re.search(rf"({SCRIPT_NAME.pattern})[\"']?(?: +([A-Za-z][\w-]*)\b)?", line)
        words = f"{Path(script[1]).stem} {script[2] or ''}" if script else hook.event
        stem = "-".join(re.findall(r"[A-Za-z0-9_]+", words)) or "hook"
        numbered = (f"{stem}-{number}" for number in range(2, len(named) + 3))
        named[next(each for each in (stem, *numbered) if each not in named)] = hook
    return named


def _trials(name: str, searched: Searched, names: Mapping[str, str], plan: Plan) -> Iterator[Trial]:
    """Those that get an answer, and then harmless ones and variants, which need not."""
    found, seen = searched.found, set[Trigger]()
    for scenario, trigger in searched.proposals.items():
        if not (scenario.unsent or scenario.error):
            helpers = tuple(names[h.id] for h in scenario.plan.hooks if h.id in names)
            seen.add(trigger)
            yield Trial(name, trigger, "trigger", helpers)
    calls = [each.harmless for each in found.samples]
    calls = [each for each in calls if each.action.kind not in ("start", "prompt", "stop")]
    others = _rules(found, plan)
    left = [each.trigger for each in files_left(found) if not each.trigger.before]
    triggers = [*(t for t in searched.proposals.values() if t in seen), *others, *left]
    edits = [
        trigger.with_action(action, structs.replace(action, kind="edit", old=BEFORE))
        for trigger in triggers
        if (action := trigger.action).kind == "write" and not trigger.scene.files
        if any(each.action.kind == "edit" for each in found.samples)
    ][:_MOST_EDITS]
    for trigger in (*calls, *others, *left, *edits):
        if trigger not in seen:
            seen.add(trigger)
            yield Trial(name, trigger, "comparison")


def _rules(found: Exploration, plan: Plan) -> list[Trigger]:
    """Returns an action for each rule of a guard. A target may turn down the first by itself."""
    if not (found.refusals and found.clues.hook.role == "before-tool" and plan.project):
        return []
    sampled = Sampled(found.hook, found.samples)
    with running(plan.project.offline(), sampled, plan.hook_limit) as found.runner:
        rules, _ = rules_of(found)
    # A scene would need a session of its own.
    plain = (each.trigger for each in rules if each.trigger == Trigger(each.trigger.action))
    return list(plain)[:_MOST_RULES]
