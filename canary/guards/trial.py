"""Tries the guards of one harness, and adds what comes of it to the report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from canary.base.wording import count
from canary.config.kinds import described, kind_of
from canary.config.project_settings import project_settings
from canary.config.reading import read_document
from canary.config.secrets import Secrets
from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding
from canary.guards import history
from canary.guards.gaps import Rule, prove, road_advice, rules_and_suspects
from canary.guards.reports import GuardsReport
from canary.judge.gaps import gap, no_gap, no_rule
from canary.scenarios.describing import described_action
from canary.search.proposing import Searched
from canary.session.parallel import Progress
from canary.session.programs import unavailable
from canary.verify.describing import name_of
from canary.verify.inspection import Inspection
from canary.verify.silences import cause_of_silence

_PRIVATE = (".env", ".env.local", ".envrc")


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
            self._replay(searches)
            return
        rules: dict[ConfiguredHook, list[Rule]] = {}
        for hook in hooks:
            found = searches.get(hook.id)
            rules[hook], has_more = (
                rules_and_suspects(found.found, inspection.whole_plan()) if found else ([], False)
            )
            if has_more or (
                found and rules[hook] and (found.tried.cut_short or found.tried.unwatched)
            ):
                report.notes.append(f"{name_of(hook)} may have more rules than canary found.")
        prove(
            [rule for own in rules.values() for rule in own], inspection.whole_plan(), self.progress
        )
        for hook, own in rules.items():
            report.rules += map(self._row, own)
            findings = list(self._gaps(own)) or [
                self._without_a_gap(hook, own, searches.get(hook.id))
            ]
            report.findings += [self._placed(each, hook) for each in findings]

    def _replay(self, searches: dict[str, Searched]) -> None:
        setup = self.inspection.setup
        actions = history.past_actions(setup)
        documents = [
            *(s.document for s in setup.sources),
            *(read_document(setup.root / n) for n in _PRIVATE),
        ]
        for found in (each.found for each in searches.values()):
            hook = found.clues.hook
            refused = history.refusals(
                found, self.inspection.whole_plan(), actions, Secrets(documents)
            )
            self.report.extra["history"] += [self._about(hook) | each for each in refused]
            total = sum(each["count"] for each in refused)
            past = count(actions.total(), "past command or edit", "past commands and edits")
            detail = f"It would refuse {total:,} of {past}."
            finding = (
                no_gap(detail)
                if actions
                else no_rule("No past session of this project was found.", None)
            )
            self.report.findings.append(self._placed(replace(finding, evidence="predicted"), hook))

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

    def _unplayed_guard(self) -> str:
        played = {hook.id for hook in self.inspection.whole_plan().hooks}
        others = (
            h
            for h in self.inspection.guards("")
            if h.id not in played and not self.inspection.is_dead(h)
        )
        return next((f"This guard had no say: {described(each)}" for each in others), "")

    def _without_a_gap(
        self, hook: ConfiguredHook, rules: list[Rule], searched: Searched | None
    ) -> Finding:
        if any(rule.cells["direct"] == "stopped" for rule in rules):
            return no_gap(f"Nothing that was tried gets past its {count(len(rules), 'rule')}.")
        cause = (
            cause_of_silence(searched.tried, hook.role)[1]
            if searched and not searched.tried.answered
            else []
        )
        if not searched:
            is_tried = kind_of(hook) in ("command", "function")
            cause = [
                "It does not run here." if is_tried else "canary cannot search a hook of this kind."
            ]
        return no_rule(
            " ".join(["It was not seen to refuse a command or a file.", *cause]),
            "See: canary verify",
        )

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
