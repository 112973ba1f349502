"""Verifies the hooks of one harness."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from msgspec import structs

from canary.advice.guards import as_a_guard
from canary.advice.outputs import for_every_reader
from canary.base.errors import Unavailable, UsageError
from canary.cases.case import Case
from canary.cases.findings import CaseJudge
from canary.cases.playing import CasePlayer
from canary.config.front_matter import owner_of
from canary.config.kinds import kind_of, why_not_run
from canary.config.matchers import filters
from canary.config.project_settings import project_settings
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.fixes import joined
from canary.core.reasons import Reason
from canary.doctor.examine import examine
from canary.judge.guards import unstopped
from canary.judge.judge import fatal_fault, judge
from canary.registry.knowledge import Knowledge
from canary.sandbox.choosing import Sandbox
from canary.search.search import Search, Searched
from canary.search.triggers import Trigger
from canary.session.parallel import Progress
from canary.session.plan import Plan
from canary.session.programs import Program
from canary.session.project import Project
from canary.session.relay import is_listening
from canary.session.staging import can_stage
from canary.session.taps import identity
from canary.session.trace import Trace
from canary.trials.confirming import confirmed
from canary.trials.fallbacks import playable
from canary.trials.reruns import traces_for
from canary.verify.activating import activating, can_activate, was_activated
from canary.verify.as_if import is_guard, passed_over, unmeasured_filter
from canary.verify.findings import explained, has_refused, placed, with_proof
from canary.verify.kinds import in_its_words, unless_left_out, unrun
from canary.verify.modules import as_loaded
from canary.verify.planning import plan_for
from canary.verify.searching import all_answers, can_search, runs_of, summed_up

_NO_SEARCH = "canary did not search for what makes each hook speak: that needs a sandbox."


@dataclass(frozen=True)
class VerifyOptions:
    scopes: tuple[str, ...]
    assume_trusted: bool
    limit: float
    sandbox: bool
    offline: bool
    show: bool
    search: bool = False
    every_answer: bool = False  # also play the kinds of answer that are proved already


def is_offline(offline: bool | None, *, sandbox: bool) -> bool:
    """Unless it is stated, a sandbox has no network."""
    if offline and not sandbox:
        raise UsageError("--offline needs the sandbox, so it cannot go with --no-sandbox.")
    return sandbox if offline is None else offline


@dataclass(eq=False)
class Inspection:
    """Nothing runs until it is carried out. With no `program`, hooks are run alone."""

    setup: Setup
    table: Knowledge
    program: Program | None
    options: VerifyOptions
    missing: Unavailable | None = None  # why there is no program
    as_if: str | None = None
    cases: list[Case] = field(default_factory=list)
    sandbox: Sandbox = field(default_factory=lambda: Sandbox("none"))

    def __post_init__(self) -> None:
        setup, options = self.setup, self.options
        self.notes: list[str] = []
        self.answers: dict[str, list[Finding]] = {}  # by hook id: a finding for each trigger
        self.searched: dict[str, Searched] = {}
        self.again: dict[str, list[Trigger]] = {}  # to play even if the search does not find them
        self.version = self.program.version if self.program else None
        is_code = setup.harness.config.layout == "plugin"  # which doctor does not read
        trusted = options.assume_trusted
        self._faults = [] if is_code else examine(setup, self.table, assume_trusted=trusted)
        self._hooks = [
            hook
            for hook in setup.hooks
            if hook.source.scope in options.scopes and (not self.as_if or is_guard(hook))
        ]
        self._settled = {h.id: f for h in self._hooks if (f := self._without_running(h))}
        self.to_run = [hook for hook in self._hooks if hook.id not in self._settled]
        filtered = {hook.id for hook in self.to_run if filters(hook) and self._in_harness(hook)}
        self._case_judge = CaseJudge(
            self.table, self.version, self._faults, self._explained, filtered
        )

    @property
    def plays_cases(self) -> bool:
        return bool(self.cases and self.program)

    @cached_property
    def _inside(self) -> list[ConfiguredHook]:
        """Those that run in the harness. The sandbox must be chosen, and leave given, by now."""
        hooks = [hook for hook in self.to_run if self._in_harness(hook)]
        return [h for h in hooks if kind_of(h) != "http" or is_listening(h.handler["url"])]

    @cached_property
    def _project(self) -> Project:
        return Project(self.setup, self.sandbox)

    def how_to_get_the_harness(self, command: str) -> str | None:
        """For a command that can do nothing without it."""
        if not (self.missing and (harness := self.setup.harness).npm and harness.launch):
            return None
        return (
            f"Install {harness.name}, or have it fetched:\n  canary {command} {harness.id}@latest"
        )

    def play_cases(self, progress: Progress, *, recorded: bool) -> list[Finding]:
        if not self.plays_cases:
            return [self._case_judge.skipped(case, str(self.missing)) for case in self.cases]
        # A scripted refusal says nothing of a case.
        playing = [hook for hook in self._inside if kind_of(hook) != "judged"]
        plan = self._plan(playing)
        # A hook that stays away from a case is never accused of that.
        hooks = (
            structs.replace(h, trigger=None, expected=False, must_fire=False) for h in plan.hooks
        )
        player = CasePlayer(
            replace(plan, actions=(), hooks=tuple(hooks)), self._case_judge, progress
        )
        results = player.play(self.cases, recorded=recorded)
        absent = [h for h in self._hooks if h.command is None and h not in playing]
        absent = [h for h in absent if h.id not in self._settled or self._settled[h.id].minor]
        return [unless_left_out(result, self.cases, absent) for result in results]

    def carry_out(self, progress: Progress) -> list[Finding]:
        """What the hooks did in the cases that were played before counts too."""
        by_hook = self._run(progress) if self.to_run else {}
        findings = self._about_files()
        for hook in (h for h in self._hooks if h.id in by_hook or h.id in self._settled):
            own = by_hook.get(hook.id) or self._placed(hook, self._settled[hook.id])
            self.answers[hook.id] = [
                own,
                *(f for f in self._case_judge.spoken if hook.id in f.hooks),
            ]
        if self.options.search and not self.as_if:
            self._search(progress)
        for name, known in self.answers.items():
            self.answers[name] = all_answers(known, self.searched.get(name), self._explained)
            findings.append(summed_up(self.answers[name], self.searched.get(name)))
        if self.as_if:
            findings = unstopped(findings, self.as_if, self.table, self.version)
            findings = list(map(self._for_every_reader, findings))
            findings = [
                replace(f, extra=f.extra | {"trigger": {"shell": self.as_if}}) for f in findings
            ]
        settings = project_settings(self.setup.root)
        marked = {
            hook.id
            for hook in self._hooks
            if settings.speaks_to_the_person(hook)
            if not any(has_refused(hook, each) for each in self.answers.get(hook.id, ()))
        }
        return [with_proof(f, marked=f.hooks[0] in marked) if f.hooks else f for f in findings]

    def _search(self, progress: Progress) -> None:
        wanted = [
            h for h in self._inside if h.id in self.answers and can_search(h, self.answers[h.id][0])
        ]
        if not wanted or self.sandbox.kind == "none":
            self.notes += [_NO_SEARCH] * bool(wanted)
            return
        project = self._project.confined_by(self.sandbox.cut_off())
        for owner in dict.fromkeys(map(owner_of, wanted)):
            hooks = [h for h in self._inside if owner_of(h) is owner and h.command is not None]
            plan = replace(self._plan(hooks), project=project)
            activate = partial(activating, owner=owner)
            judged = partial(judge, table=self.table, faults=self._faults)
            heard = {
                hook.id: [] if self.options.every_answer else runs_of(self.answers[hook.id])
                for hook in wanted
                if hook in hooks
            }
            self.searched |= Search(plan, activate, self.table, judged, progress).carry_out(
                heard, self.again
            )

    def _about_files(self) -> list[Finding]:
        """For files in which no hook could be made out."""
        scopes = {str(source.path): source.scope for source in self.setup.sources}
        return [
            replace(
                each, version=self.version, evidence="predicted", extra=place | {"scope": scope}
            )
            for each in self._faults
            if (place := {key: each.extra[key] for key in ("file", "line")})
            if not (each.hooks or each.advice)
            if (scope := scopes[place["file"]]) in self.options.scopes
        ]

    def faults_of(self, hook: ConfiguredHook) -> list[Finding]:
        return [each for each in self._faults if hook.id in each.hooks]

    def _in_harness(self, hook: ConfiguredHook) -> bool:
        staged = self.program is not None and can_stage(self.program, hook.source, self.sandbox)
        return staged and can_activate(hook, self.as_if)

    def _without_running(self, hook: ConfiguredHook) -> Finding | None:
        faults = self.faults_of(hook)
        fault = fatal_fault(faults, "config")
        if gates := [each for each in faults if fatal_fault([each], "switch", "trust")]:
            # Each gate must be opened, so all are named at once.
            causes = [fault, *gates] if fault else gates
            detail, fix = " ".join(f.detail for f in causes), joined(*(f.fix for f in causes))
            return replace(causes[0], detail=detail, fix=fix, evidence="predicted")
        # Twins share a tap, so a dead one would be credited with the other's run.
        twins = [h for h in self._hooks if identity(h) == identity(hook) and h is not hook]
        shadowed = any(not fatal_fault(self.faults_of(twin), "config") for twin in twins)
        # The copy lacks some settings, and with them the mistake that voids the real file.
        hidden = fault and fault.reason == Reason.VOIDED_FILE
        apart = hook.command is None or owner_of(hook) or not self._in_harness(hook)
        if fault and (shadowed or hidden or apart):
            return replace(fault, evidence="predicted")
        if self.as_if and not fault and (passed := passed_over(hook, self.as_if)):
            return passed
        if hook.command is None:
            why = why_not_run(self.setup, hook, offline=self.options.offline)
            return unrun(why) if why else None
        if fault or not (command := self.as_if):
            return None
        return None if self._in_harness(hook) else unmeasured_filter(hook, command)

    def _plan(self, hooks: list[ConfiguredHook], *, alone: bool = False) -> Plan:
        actions, planned = plan_for(self._project, hooks, self.table, self.version, self.as_if)
        plan = Plan(self.setup.harness, self.program, actions, planned, self._project)
        return replace(plan, alone=alone, hook_limit=self.options.limit)

    def _run(self, progress: Progress) -> dict[str, Finding]:
        if self.missing:
            self.notes.append(
                f"{self.missing} Each hook is run by itself, and its verdict is predicted."
            )
        by_hook: dict[str, Finding] = {}
        for owner in dict.fromkeys(map(owner_of, self._inside)):
            hooks = [hook for hook in self._inside if owner_of(hook) is owner]
            by_hook |= self._run_together(hooks, progress)
        rest = [hook for hook in self.to_run if hook.id not in by_hook]
        apart = [self._plan([hook], alone=True) for hook in rest if hook.command is not None]
        for _, trace in traces_for(apart, progress):
            by_hook |= self._judged(trace)
        for hook in (hook for hook in rest if hook.command is None):
            why = "Only a session can run it, and canary could not give it one."
            if kind_of(hook) == "http" and self._in_harness(hook) and hook not in self._inside:
                why = "Nothing listens at its address. Start the server, and run canary again."
            by_hook[hook.id] = unrun(why)
        findings = {}
        for hook in self.to_run:
            finding: Finding | None = by_hook[hook.id]
            if finding and kind_of(hook) == "function" and self.program:
                finding = as_loaded(self._project, hook, finding)
            if finding:
                findings[hook.id] = self._explained(replace(finding, hooks=(hook.id,)))
        return findings

    def _run_together(self, hooks: list[ConfiguredHook], progress: Progress) -> dict[str, Finding]:
        """Leaves out a hook that the launch may have kept away, and that is then run by itself."""
        owner, by_hook = owner_of(hooks[0]), dict[str, Finding]()
        settled = playable(activating(self._plan(hooks), owner), progress)
        for trace in confirmed(settled, progress):
            if not owner or was_activated(trace):
                by_hook |= self._judged(trace)
        # One hook that stops the prompt leaves nothing to judge a hook by that never fired.
        unseen = {name for name, f in by_hook.items() if f.reason == Reason.CONTROL_FAILED}
        if 0 < len(unseen) < len(by_hook):
            by_hook |= self._run_together([h for h in hooks if h.id in unseen], progress)
        for hook in (hook for hook in hooks if hook.id in by_hook):
            if by_hook[hook.id].reason == Reason.NOT_FIRED and _may_be_kept_away(hook):
                del by_hook[hook.id]
            elif self.as_if and not settled[0][0].stub_shell:
                by_hook[hook.id] = unmeasured_filter(hook, self.as_if) or by_hook[hook.id]
        return by_hook

    def _judged(self, trace: Trace) -> dict[str, Finding]:
        if trace.left_out:
            names = ", ".join(self.setup.spell(Path(each)) for each in trace.left_out)
            self.notes.append(f"The copy leaves out: {names}.")
        return {finding.hooks[0]: finding for finding in judge(trace, self.table, self._faults)}

    def _explained(self, finding: Finding) -> Finding:
        hook = self._project.hooks[finding.hooks[0]]
        finding = as_a_guard(self.table, finding) if self.as_if else finding
        return self._placed(hook, explained(self.setup, hook, finding, self.faults_of(hook)))

    def _for_every_reader(self, finding: Finding) -> Finding:
        hook = next((hook for hook in self._hooks if hook.id in finding.hooks), None)
        return for_every_reader(self.setup, hook, finding) if hook else finding

    def _placed(self, hook: ConfiguredHook, finding: Finding) -> Finding:
        finding = placed(self.setup, self.version, hook, finding, show=self.options.show)
        return in_its_words(hook, finding)


def _may_be_kept_away(hook: ConfiguredHook) -> bool:
    """A harness may want machine-wide files to be root's, and an address to be encrypted."""
    encrypted = kind_of(hook) == "http" and hook.handler["url"].lower().startswith("https:")
    return hook.source.scope == "managed" or encrypted
