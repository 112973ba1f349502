"""The port to one harness: how each hook is to run there, and the proof of that."""

from collections.abc import Callable

from canary.base.drafts import Drafts, trying
from canary.config.choosing import is_imported
from canary.config.matchers import TOOL_ROLES, can_fire, matched_tools
from canary.config.port_lines import own_command, port_line, stands_aside
from canary.config.port_records import fingerprint, read_record, record_path
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.judge import ports
from canary.port import obstacles
from canary.port.drafting import Choices, draft_port, with_its_manifest
from canary.port.editing import Editing
from canary.port.originals import Originals
from canary.port.playing import Played, anew, play, spoke_though_set_aside
from canary.port.records import Translation
from canary.scripts.files import script_and_arguments
from canary.search.triggers import Trigger
from canary.session.parallel import Progress
from canary.verify.inspection import Inspection


class TargetPort:
    """A hook that the target already runs is tried as it is, before it gets the adapter."""

    def __init__(self, originals: Originals, inspection: Inspection, translation: Translation):
        self.originals, self.inspection, self.translation = originals, inspection, translation
        self.name = inspection.setup.harness.name
        self.findings: dict[str, Finding] = {}
        self.played = Played()
        self._as_it_is: set[str] = set()
        self._proved: object = None  # the hooks that it had when they were last played
        with trying(with_its_manifest(translation).drafts):
            setup = anew(inspection, originals.plugin).setup
            self._twins = {name: self._twins_of(setup, h) for name, h in originals.hooks.items()}
        record = read_record(record_path(translation.folder, setup.harness.id)) or {"hooks": {}}
        self._earlier = {
            name
            for name, hook in originals.hooks.items()
            if record["hooks"].get(name, {}).get("original") == fingerprint(originals.setup, [hook])
        }
        self.choices = Choices()
        for name in originals.hooks:
            self._choose(name)

    def draft(self, editing: Editing) -> None:
        aside = [twin for name in self.choices.adapted for twin in self._twins[name]]
        draft_port(editing, self.originals, self.translation, self.choices, aside)

    def prove(self, drafts: Drafts, again: Callable[[], Played], progress: Progress) -> bool:
        """Plays the hooks with the drafts in force. Returns whether the drafts can stay."""
        with trying(drafts):
            inspection = anew(self.inspection, self.originals.plugin)
            state = [(h.event, h.matcher, h.command) for h in inspection.setup.hooks]
            hooks = self._stand_ins(inspection.setup)
            if not hooks or state == self._proved:
                return True
            self.played = play(inspection, hooks, self.originals.trials, progress, self._why_not)
        self._proved, before = state, (self.choices.adapted.copy(), self._as_it_is.copy())
        for name, hook in hooks.items():
            self._take(name, self._judged(name, hook, inspection.setup, again))
        return before[0] == self.choices.adapted

    def give_up(self, why: Finding) -> None:
        for name in self.choices.adapted.copy():
            self.choices.adapted.remove(name)
            self.findings[name] = why

    def is_in_force(self, name: str) -> bool:
        return name in self.choices.adapted or name in self._as_it_is

    def still_runs(self, name: str) -> ConfiguredHook | None:
        """Returns the hook that the target goes on running, although it was not proved there."""
        return None if self.is_in_force(name) else next(iter(self._twins[name]), None)

    def _choose(self, name: str) -> None:
        twins = self._twins[name]
        if found := obstacles.obstacle(self.originals, name, self.translation):
            self._drop(name, found)
        elif not twins or (self._can_set_aside(name) and not self._is_enough(name)):
            self.choices.adapted.add(name)
        else:
            self._as_it_is.add(name)

    def _take(self, name: str, finding: Finding) -> None:
        if name in self._as_it_is and finding.reason not in ports.WORKING:
            self._as_it_is.remove(name)
            self.findings[name] = finding
            if self._can_set_aside(name):
                self.choices.adapted.add(name)
        elif finding.reason in ports.WORKING:
            self.findings[name] = finding
        else:
            self._drop(name, finding)

    def _drop(self, name: str, finding: Finding) -> None:
        """What an earlier run has proved stays, unless this one shows that it is wrong."""
        self.findings[name] = finding
        is_open = finding.reason in (Reason.PORT_UNDECIDED, Reason.BROKEN_AT_SOURCE)
        if is_open and name in self._earlier:
            self.choices.adapted.add(name)
            self.choices.kept.add(name)
        else:
            self.choices.adapted.discard(name)

    def _judged(
        self, name: str, hook: ConfiguredHook, setup: Setup, again: Callable[[], Played]
    ) -> Finding:
        played, original = self.played, self.originals.original(name)
        # A case may be meant for the source alone, and no hook has a say in what is turned down.
        moot = (self.originals.played.cases.keys() - played.cases.keys()) | played.turned_down
        finding = original.compared_with(
            played.results[name], self.name, played.untried, lambda: again().results[name], moot
        )
        if name in self._as_it_is:
            return ports.already_runs(finding, f"{setup.spell(hook.source.path)}:{hook.line}")
        beside = [each for each in setup.hooks if each.event == hook.event]
        for other in (each for each in beside if each.id in played.others):
            where = f"{setup.spell(other.source.path)}:{other.line}"
            if spoke_though_set_aside(setup, other, played):
                return ports.differs(f"The hook at {where} would fire too on {self.name}.")
            if any(each.reason == Reason.CROWDED_OUT for each in played.others[other.id]):
                return ports.differs(f"It would crowd out the text of the hook at {where}.")
        return ports.with_gaps(
            finding, list(obstacles.gaps(self.originals, name, self.translation))
        )

    def _stand_ins(self, setup: Setup) -> dict[str, ConfiguredHook]:
        hooks = [hook for hook in setup.hooks if hook not in setup.set_aside]
        lines = ((port_line(hook), hook) for hook in hooks)
        found = {
            line.name: hook
            for line, hook in lines
            if line and line.folder == self.translation.folder
            if line.name in self.choices.adapted - self.choices.kept
        }
        for name in (each for each in self.originals.hooks if each in self._as_it_is):
            found[name] = self._twins_of(setup, self.originals.hooks[name])[0]
        return found

    def _twins_of(self, setup: Setup, hook: ConfiguredHook) -> list[ConfiguredHook]:
        """Returns the target's hooks that run the same at the same moment, its own first."""

        def is_the_same(other: ConfiguredHook) -> bool:
            commands = {own_command(each.command or "") for each in (hook, other)}
            if len(commands) == 1 and hook.arguments == other.arguments:
                return True
            runs = script_and_arguments(self.originals.setup, hook)
            return runs is not None and runs == script_and_arguments(setup, other)

        def overlaps(other: ConfiguredHook) -> bool:
            kinds = self.translation.kinds(hook)
            is_a_copy = (hook.source.path, hook.path) == (other.source.path, other.path)
            return is_a_copy or not kinds or not set(kinds).isdisjoint(matched_tools(other))

        twins = [
            other
            for other in setup.read_hooks
            if hook.command and other.command and hook.role and other.role == hook.role
            if (other.source.scope, other.source.plugin) == (hook.source.scope, hook.source.plugin)
            if not port_line(other) and can_fire(other) and is_the_same(other) and overlaps(other)
        ]
        return sorted(twins, key=self._is_foreign)

    def _is_foreign(self, twin: ConfiguredHook) -> bool:
        files = {hook.source.path for hook in self.originals.hooks.values()}
        return is_imported(twin.source) or twin.source.path in files

    def _can_set_aside(self, name: str) -> bool:
        """What the person wrote for the target itself stays as it is."""
        twins, variable = (
            self._twins[name],
            self.inspection.setup.harness.config.running.own_variable,
        )
        return bool(variable) and all(self._is_foreign(t) and t.arguments is None for t in twins)

    def _is_enough(self, name: str) -> bool:
        """Whether the line that the target already reads could do, as far as its text shows."""
        twin, hook = self._twins[name][0], self.originals.hooks[name]
        if stands_aside(twin) or twin.timeout < min(hook.timeout, 1):
            return False
        kinds = self.translation.kinds(hook) if hook.role in TOOL_ROLES else None
        return set(kinds or ()) & twin.matching.tools.keys() <= set(matched_tools(twin))

    def _why_not(self, trigger: Trigger) -> str | None:
        others = (each.text for each in trigger.actions if each.kind == "tool")
        if any(kind not in self.translation.tools for kind in others):
            return f"{self.name} has no tool that canary knows to be the same."
        return None
