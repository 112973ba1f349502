"""Verifies the hooks of one harness: scenarios are scheduled, observed, judged and described."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from canary.base.errors import Unavailable
from canary.config.front_matter import owner_of
from canary.config.kinds import is_named_by, kind_of
from canary.config.matchers import filters
from canary.config.mods import ModSource
from canary.config.project_settings import project_settings
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.doctor import unexamined
from canary.doctor.examine import examine
from canary.judge.before_running import is_no_hook, judge_without_running
from canary.judge.cases import CaseJudge, CaseResult, skipped
from canary.judge.command import judge_command
from canary.judge.context import Context
from canary.judge.judge import fails_on_anything, hook_result, judge_together
from canary.judge.observation import Observation
from canary.judge.result import HookResult, Result, unrun
from canary.registry.knowledge import Knowledge
from canary.sandbox.choosing import Sandbox
from canary.scenarios.activating import can_activate
from canary.scenarios.case import Case
from canary.scenarios.defaults import is_guard, plan_for
from canary.scenarios.scenario import CaughtError, Scenario
from canary.schedule.observing import Observed, observe
from canary.scripts.answering import only_draws
from canary.search.proposing import Proposed, Searched
from canary.session.parallel import Progress
from canary.session.plan import Action, Plan
from canary.session.programs import Program
from canary.session.project import Project
from canary.session.relay import is_listening
from canary.session.staging import can_stage
from canary.session.taps import identity
from canary.verify.describing import Describer
from canary.verify.options import VerifyOptions
from canary.verify.playing_cases import play_cases
from canary.verify.searching import Searching, as_shown


@dataclass(frozen=True)
class Inspected:
    """What one inspection found."""

    findings: list[Finding] = field(default_factory=list)  # about the files and the hooks
    hooks: dict[str, HookResult] = field(default_factory=dict)  # by id
    cases: list[Finding] = field(default_factory=list)
    searches: dict[str, Searched] = field(default_factory=dict)  # by the hook's id


@dataclass(eq=False)
class Inspection:
    """Nothing runs until it is carried out. With no `program`, hooks are run by themselves."""

    setup: Setup
    table: Knowledge
    program: Program | None
    options: VerifyOptions
    missing: Unavailable | None = None  # why there is no program
    as_if: str | None = None
    cases: list[Case] = field(default_factory=list)
    sandbox: Sandbox = field(default_factory=lambda: Sandbox("none"))
    only_plugin: Path | None = None  # of a marketplace. Every other hook is muted

    def __post_init__(self) -> None:
        setup, options = self.setup, self.options
        self.notes: list[str] = []
        self._errors: dict[str, tuple[CaughtError, ...]] = {}  # by hook id, once it is searched
        self.version = self.program.version if self.program else None
        self._describer = Describer(setup, self.table, self.version, options.show)
        self._faults = examine(setup, self.table, assume_trusted=options.assume_trusted)
        self._hooks = list(filter(self._is_asked_for, setup.hooks))
        self._settled = {h.id: result for h in self._hooks if (result := self._without_running(h))}
        self.to_run = [hook for hook in self._hooks if hook.id not in self._settled]

    @property
    def has_a_subject(self) -> bool:
        return bool(self._hooks or self._about_files() or self._unexamined())

    @property
    def plays_cases(self) -> bool:
        return bool(self.cases and self.program)

    def how_to_get_the_harness(self, command: str) -> str | None:
        """For a command that can do nothing without it."""
        if not (self.missing and (harness := self.setup.harness).package and harness.launch):
            return None
        return (
            f"Install {harness.name}, or have it fetched:\n  canary {command} {harness.id}@latest"
        )

    def faults_of(self, hook: ConfiguredHook) -> list[Finding]:
        return [each for each in self._faults if hook.id in each.hooks]

    def guards(self, select: str) -> list[ConfiguredHook]:
        """The hooks that stand before a tool in every session."""
        own = (
            h for h in self._hooks if h.role == "before-tool" and not (owner_of(h) or only_draws(h))
        )
        return [hook for hook in own if not select or is_named_by(hook, select)]

    def fatal_fault(self, hook: ConfiguredHook) -> Finding | None:
        """Why it never runs, if that is known without a launch."""
        result = self._settled.get(hook.id)
        return result.ruling if result and result.is_a_fault else None

    def whole_plan(self) -> Plan:
        """With every hook that can be played as it is. A scripted refusal would say nothing."""
        return self._plan([hook for hook in self._inside if kind_of(hook) != "judged"])

    def search_only(self, hooks: list[ConfiguredHook], progress: Progress) -> dict[str, Searched]:
        """Nothing that it proposes is played."""
        searches = self._searching(hooks, progress).search()
        return {name: each for name, each in searches.items() if isinstance(each, Searched)}

    def play_once(
        self, also: Sequence[Action], changed: Callable[[Plan], Plan], progress: Progress
    ) -> tuple[list[Finding], list[Observation]]:
        """The hooks of every session, on the usual actions and those in `also`, with no search."""
        hooks = [hook for hook in self._inside if not owner_of(hook)]
        scenarios = [Scenario("default", changed(self._plan(hooks, also)))] if hooks else []
        observed = observe(scenarios, self._context, self._by_itself, progress)
        excuses, findings = project_settings(self.setup.root), []
        for hook in hooks:
            results, is_excused = (
                self._results(hook, observed, []),
                excuses.speaks_to_the_person(hook),
            )
            findings.append(
                self._describer.hook(hook_result(hook, results, None, is_excused=is_excused))
            )
        return findings, [seen for hook in hooks for seen in observed.of(hook.id)[:1]]

    def play_more(
        self, more: Callable[[Plan], list[Scenario]], progress: Progress
    ) -> tuple[dict[str, list[Result]], Observed]:
        """The usual actions, and those that `more` makes of their plan. Results go by hook id."""
        hooks = [h for h in self._inside if not owner_of(h) and kind_of(h) != "judged"]
        plan = self._plan(hooks)
        scenarios = [Scenario("default", plan), *more(plan)] if hooks else []
        observed = observe(scenarios, self._context, self._by_itself, progress)
        return {hook.id: self._results(hook, observed, []) for hook in self._hooks}, observed

    def play_cases(self, progress: Progress, *, recorded: bool = False) -> list[Finding]:
        """`recorded` also tells what each hook did where all is well."""
        return [finding for finding, _ in self.played_cases(progress, recorded)]

    def carry_out(
        self, progress: Progress, earlier: Mapping[str, Searched] | None = None
    ) -> Inspected:
        """`earlier` has searches from before a repair, whose triggers are played again."""

        def play(searches: dict[str, Proposed], proposed: list[Scenario]) -> Observed:
            self._errors = {name: each.errors for name, each in searches.items()}
            return observe([*self._defaults(), *proposed], self._context, self._by_itself, progress)

        searching = replace(self._searching(self._inside, progress), earlier=earlier or {})
        searches, observed = searching.search_and_play(play)
        cases = self.played_cases(progress, recorded=True)
        self._note_what_limits(observed)
        in_cases = [result for _, results in cases for result in results]
        results = {hook.id: self._results(hook, observed, in_cases) for hook in self._hooks}
        hooks = [hook for hook in self._hooks if not self._is_no_hook(hook, results[hook.id][0])]
        searches = {n: each for n, each in searches.items() if not fails_on_anything(results[n][0])}
        about_the_command = self._judge_the_command(hooks, results)
        settings, whole = project_settings(self.setup.root), dict[str, HookResult]()
        for hook in hooks:
            own, searched = results[hook.id], searches.get(hook.id)
            tried = as_shown(searched, own, observed) if searched else None
            is_excused = settings.speaks_to_the_person(hook)
            whole[hook.id] = hook_result(hook, own, tried, is_excused=is_excused)
        findings = [
            *self._about_files(),
            *map(self._describer.hook, whole.values()),
            *self._unexamined(),
        ]
        explored = {name: each for name, each in searches.items() if isinstance(each, Searched)}
        return Inspected(findings + about_the_command, whole, [f for f, _ in cases], explored)

    def _searching(self, hooks: Sequence[ConfiguredHook], progress: Progress) -> Searching:
        hooks = [hook for hook in self._inside if hook in hooks and not self.as_if]
        dead = [hook for hook in hooks if self._context(hook.id).fault("config")]
        return Searching(
            self._project, self.table, self.options, hooks, dead, self._plan, progress, self.notes
        )

    @cached_property
    def _project(self) -> Project:
        """The sandbox must be chosen, and leave given, by now."""
        return Project(self.setup, self.sandbox, self.program)

    @cached_property
    def _inside(self) -> list[ConfiguredHook]:
        """The hooks that run in the harness."""
        hooks = [hook for hook in self.to_run if self._in_harness(hook)]
        return [h for h in hooks if kind_of(h) != "http" or is_listening(h.handler["url"])]

    def _defaults(self) -> Iterator[Scenario]:
        for owner in dict.fromkeys(map(owner_of, self._inside)):
            hooks = [hook for hook in self._inside if owner_of(hook) is owner]
            yield Scenario("as-if" if self.as_if else "default", self._plan(hooks), owner)
        outside = (hook for hook in self.to_run if hook not in self._inside)
        yield from filter(None, (self._by_itself(hook.id) for hook in outside))

    def _by_itself(self, hook_id: str) -> Scenario | None:
        if (hook := self._project.hooks[hook_id]).command is None:
            return None
        plan = replace(self._plan([hook]), alone=True)
        return Scenario("as-if" if self.as_if else "default", plan)

    def _plan(self, hooks: list[ConfiguredHook], also: Sequence[Action] = ()) -> Plan:
        actions, planned = plan_for(
            self._project, hooks, self.table, self.version, self.as_if, also
        )
        plan = Plan(self.setup.harness, self.program, actions, planned, self._project)
        return replace(plan, hook_limit=self.options.limit)

    def played_cases(
        self, progress: Progress, recorded: bool
    ) -> list[tuple[Finding, tuple[Result, ...]]]:
        """Each case's finding, with the results of the hooks that ran in it."""

        def described(result: CaseResult) -> tuple[Finding, tuple[Result, ...]]:
            return self._describer.case(result), result.every_step

        if not self.plays_cases:
            return [described(skipped(case, str(self.missing))) for case in self.cases]
        # A scripted refusal says nothing of a case.
        playing = [hook for hook in self._inside if kind_of(hook) != "judged"]
        absent = [hook for hook in self._hooks if hook.command is None and hook not in playing]
        absent = [
            h for h in absent if h.id not in self._settled or self._settled[h.id].ruling.minor
        ]
        has_filters = any(map(filters, playing))
        judge = CaseJudge(self._context, self._faults, has_filters, absent, self._describer.result)
        played = play_cases(self.cases, self.whole_plan(), judge, progress, recorded=recorded)
        return list(map(described, played))

    def _results(
        self, hook: ConfiguredHook, observed: Observed, in_cases: list[Result]
    ) -> list[Result]:
        """The result of the default scenario comes first."""
        own, observations = [r for r in in_cases if hook.id in r.ruling.hooks], observed.of(hook.id)
        if settled := self._settled.get(hook.id):
            return [settled, *own]
        if not (observations and observations[0].origin in ("default", "as-if")):
            why = "Only a session can run it, and canary could not give it one."
            if kind_of(hook) == "http" and self._in_harness(hook) and hook not in self._inside:
                why = "Nothing listens at its address. Start the server, and run canary again."
            return [unrun(why), *own]
        first, *later = judge_together(observations)
        return [first, *own] if fails_on_anything(first) else [first, *own, *later]

    def _judge_the_command(
        self, hooks: list[ConfiguredHook], results: dict[str, list[Result]]
    ) -> list[Finding]:
        if not (command := self.as_if):
            return []
        trigger = {"shell": command}
        judged = {number for number, hook in enumerate(hooks) if kind_of(hook) == "judged"}
        own = [replace(results[hook.id][0], trigger=trigger) for hook in hooks]
        own, about = judge_command(own, command, self.table, self.version, judged=judged)
        results |= {hook.id: [result] for hook, result in zip(hooks, own, strict=True)}
        # A file that is broken already explains why nothing stops the command.
        is_explained = (
            any(each.verdict == about.verdict for each in self._about_files()) if about else True
        )
        return [replace(about, extra={"trigger": trigger})] if about and not is_explained else []

    def _about_files(self) -> list[Finding]:
        """Doctor's findings about files in which no hook could be made out."""
        findings = []
        for each in (each for each in self._faults if not (each.hooks or each.advice)):
            place = {key: each.extra[key] for key in ("file", "line")}
            source = self.setup.source_of(each)
            if self._takes(scope := source.scope, source.plugin) and not self.options.select:
                extra = place | {"scope": scope}
                findings.append(
                    replace(each, version=self.version, evidence="predicted", extra=extra)
                )
        return findings

    def _unexamined(self) -> list[Finding]:
        """Each counts as a hook that is not proved."""
        return [
            replace(each, version=self.version, extra=each.extra | {"proof": "unknown"})
            for each in ([] if self.options.select else unexamined.findings(self.setup))
            if self._takes(each.extra["scope"], each.extra["plugin"])
        ]

    def _takes(self, scope: str, plugin: Path | str | None) -> bool:
        is_chosen = self.only_plugin is None or str(plugin) == str(self.only_plugin)
        return is_chosen and scope in self.options.scopes

    def _note_what_limits(self, observed: Observed) -> None:
        if self.missing and self.to_run:
            self.notes.append(
                f"{self.missing} Each hook is run by itself, and its verdict is predicted."
            )
        if left_out := [self.setup.spell(Path(each)) for each in observed.left_out]:
            self.notes.append(f"The copy leaves out: {', '.join(left_out)}.")

    def _context(self, hook_id: str) -> Context:
        hook = self._project.hooks[hook_id]
        context = Context(self.table, self.faults_of(hook), self.setup, hook)
        if kind_of(hook) != "function" or isinstance(hook.source, ModSource):
            return replace(context, errors=self._errors.get(hook_id, ()))
        # A module runs inside the harness, which gets none of the person's secrets.
        words = set(re.findall(r"\w+", hook.source.document.text))
        withheld = sorted(words & (os.environ.keys() - self._project.harness_env.keys()))
        loaded = self._project.modules.get(hook.source.path)
        return replace(context, loaded=loaded, withheld_variable=next(iter(withheld), None))

    def _is_no_hook(self, hook: ConfiguredHook, result: Result) -> bool:
        was_loaded = kind_of(hook) == "function" and self.program and hook in self.to_run
        return bool(was_loaded) and is_no_hook(self._context(hook.id), result)

    def _is_asked_for(self, hook: ConfiguredHook) -> bool:
        select = self.options.select
        is_chosen = self._takes(hook.source.scope, hook.source.plugin and hook.source.base) and (
            not select or is_named_by(hook, select)
        )
        return is_chosen and (not self.as_if or is_guard(hook))

    def _in_harness(self, hook: ConfiguredHook) -> bool:
        staged = self.program is not None and can_stage(self.program, hook.source, self.sandbox)
        return staged and can_activate(hook, self.as_if)

    def _without_running(self, hook: ConfiguredHook) -> Result | None:
        twins = (h for h in self._hooks if identity(h) == identity(hook) and h is not hook)
        return judge_without_running(
            Context(self.table, self.faults_of(hook), self.setup, hook),
            [Context(faults=self.faults_of(twin)) for twin in twins],
            self.as_if,
            in_harness=self._in_harness(hook),
            offline=self.options.offline,
        )
