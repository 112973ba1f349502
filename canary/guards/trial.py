"""Tries the guards of one harness, and adds what comes of it to the report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from msgspec import structs

from canary.base.wording import count
from canary.config.gathering_secrets import secrets_around
from canary.config.kinds import described
from canary.config.project_settings import project_settings
from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding
from canary.guards import history
from canary.guards.gaps import Rule, prove, road_advice, rules_and_suspects
from canary.guards.reports import GuardsReport
from canary.judge.gaps import gap, no_gap, no_rule, replayed
from canary.scenarios.describing import described_action
from canary.scenarios.reading_cases import read_cases
from canary.search.clues import Clues
from canary.search.proposing import Searched
from canary.search.triggers import PLAIN, Trigger
from canary.session.parallel import Progress
from canary.session.plan import Plan
from canary.session.programs import unavailable
from canary.session.scene import Scene
from canary.verify.describing import name_of
from canary.verify.inspection import Inspection
from canary.verify.record.causes import LeftOut
from canary.verify.record.ignored import ignored_paths
from canary.verify.record.private import private_to
from canary.verify.silences import cause_of_silence


@dataclass
class Trial:
    inspection: Inspection
    report: GuardsReport
    progress: Progress

    def carry_out(self, select: str, *, with_history: bool) -> None:
        inspection, report = self.inspection, self.report
        if inspection.missing:
            report.findings.append(unavailable(inspection.setup.harness, inspection.missing))
            return
        hooks = inspection.guards(select)
        searches = inspection.search_only(hooks, self.progress)
        if with_history:
            self._replay(hooks, searches)
            return
        rules: dict[ConfiguredHook, list[Rule]] = {}
        plan, hints = self._plan, list(self._refused_in_cases())
        for hook in hooks:
            found = searches.get(hook.id)
            rules[hook], has_more = (
                rules_and_suspects(found.found, plan, hints) if found else ([], False)
            )
            if rules[hook] and found and (has_more or found.tried.cut_short):
                report.notes.append(
                    f"{name_of(hook)} may have more rules than canary found. "
                    "A case with blocked = true names one."
                )
        prove([rule for own in rules.values() for rule in own], plan, self.progress)
        for hook, own in rules.items():
            report.rules += map(self._row, own)
            if own:
                self._note_what_is_private(own, searches[hook.id].found.clues)
            findings = list(self._gaps(own)) or [
                self._without_a_gap(hook, own, searches.get(hook.id))
            ]
            report.findings += [self._placed(each, hook) for each in findings]

    @cached_property
    def _plan(self) -> Plan:
        return self.inspection.whole_plan()

    def _refused_in_cases(self) -> Iterator[Trigger]:
        """A case that takes one of the roads is about a gap, and names no rule."""
        setup = self.inspection.setup
        for case in read_cases(setup.root, (), setup.registry):
            step, plain = case.steps[0], Scene(case.scene.files, branch=case.scene.branch)
            is_direct = not step.written.keys() & {"subagent", "search", "spelled", "padding"}
            if step.expected.blocked and len(case.steps) == 1 and is_direct and case.scene == plain:
                content = PLAIN if step.written.keys() == {"write"} else step.action.content
                yield Trigger(structs.replace(step.action, run=False, content=content), plain)

    def _replay(self, hooks: list[ConfiguredHook], searches: dict[str, Searched]) -> None:
        setup, plan = self.inspection.setup, self._plan
        secrets = secrets_around(setup.start, [], [each.document for each in setup.sources])
        actions = history.past_actions(setup)
        past = count(actions.total(), "past command or edit", "past commands and edits")
        for hook in hooks:
            if hook.id not in searches:
                finding = self._not_tried(hook)
            elif not actions:
                finding = no_rule("No past session of this project has a command or an edit.", None)
            else:
                rules, late = history.refusals(searches[hook.id].found, plan, actions, secrets)
                self.report.extra["history"] += [self._about(hook) | each for each in rules]
                detail = f"It would refuse {sum(each['count'] for each in rules):,} of {past}."
                finding = replayed(f"{detail} It gave no answer on {late:,}." if late else detail)
            self.report.findings.append(self._placed(finding, hook))

    def _gaps(self, rules: list[Rule]) -> Iterator[Finding]:
        setup = self.inspection.setup
        accepted, unplayed = project_settings(setup.root).accepted_gaps, self._unplayed_guard()
        for rule, (road, (trigger, is_predicted)) in (
            (r, each) for r in rules for each in r.gaps.items()
        ):
            stops, case = rule.trigger.written(setup.root), trigger.written(setup.root)
            action = trigger.action
            tool = setup.harness.tools.get("search" if action.by_search else action.kind)
            fix = road_advice()[road].replace("{tool}", tool.names[0] if tool else "")
            detail = (
                f"It stops {described_action(stops)}, and nothing stops {described_action(case)}."
            )
            if road in ("direct", "other-hooks"):
                detail = f"It refuses {described_action(stops)}, and the call goes ahead."
            finding = gap(
                f"{detail} {unplayed}".strip(), fix, is_predicted=is_predicted or bool(unplayed)
            )
            is_accepted = any(each.covers(road, described(rule.hook), stops) for each in accepted)
            entry = self._about(rule.hook) | {"stops": stops, "road": road, "case": case}
            entry |= {"evidence": finding.evidence, "accepted": is_accepted}
            yield replace(finding, extra={"gap": entry, "road": road, "accepted": is_accepted})

    def _note_what_is_private(self, rules: list[Rule], clues: Clues) -> None:
        """A guard's rules may come from a file of secrets, or from one that git ignores."""
        setup, hook = self.inspection.setup, clues.hook
        private = private_to(setup, clues, ignored_paths(setup.root))
        where = f"{setup.spell(hook.source.path)}:{hook.line}"
        for rule, (trigger, _) in ((r, each) for r in rules for each in r.gaps.values()):
            if cause := private.in_trigger(rule.trigger) or private.in_trigger(trigger):
                why = LeftOut("case", where, cause).sentence
                self.report.private.append((trigger.written(setup.root), why))

    def _unplayed_guard(self) -> str:
        played = {hook.id for hook in self._plan.hooks}
        others = (
            h
            for h in self.inspection.guards("")
            if h.id not in played and not self.inspection.fatal_fault(h)
        )
        return next((f"This guard had no say: {described(each)}" for each in others), "")

    def _without_a_gap(
        self, hook: ConfiguredHook, rules: list[Rule], searched: Searched | None
    ) -> Finding:
        if not searched:
            return self._not_tried(hook)
        if stopping := [rule for rule in rules if rule.cells["direct"] == "stopped"]:
            undecided = {
                n for rule in rules for n, cell in rule.cells.items() if cell == "undecided"
            }
            return no_gap(len(stopping), sorted(undecided))
        cause = [] if searched.tried.answered else cause_of_silence(searched.tried, hook.role)[1]
        detail = " ".join(["It was not seen to stop a command or a file.", *cause])
        return no_rule(detail, "If it is a guard, write a case with blocked = true for each rule.")

    def _not_tried(self, hook: ConfiguredHook) -> Finding:
        if fault := self.inspection.fatal_fault(hook):
            return no_rule(fault.detail, fault.fix)
        return no_rule("canary cannot run this hook by itself.", "See: canary verify")

    def _row(self, rule: Rule) -> dict[str, Any]:
        stops = rule.trigger.written(self.inspection.setup.root)
        return self._about(rule.hook) | {"stops": stops, "roads": rule.cells}

    def _about(self, hook: ConfiguredHook) -> dict[str, Any]:
        where = f"{self.inspection.setup.spell(hook.source.path)}:{hook.line}"
        return {"harness": hook.harness.id, "hook": name_of(hook), "where": where}

    def _placed(self, finding: Finding, hook: ConfiguredHook) -> Finding:
        place = {"file": str(hook.source.path), "line": hook.line, "name": name_of(hook)}
        return replace(
            finding,
            harness=hook.harness.id,
            version=self.inspection.version,
            event=hook.event,
            where=self._about(hook)["where"],
            hooks=(hook.id,),
            extra=finding.extra | place,
        )
