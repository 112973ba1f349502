"""Writes results as findings, for people and as JSON. No verdict changes here, or later."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from canary.advice.guards import as_a_guard
from canary.advice.outputs import for_every_reader
from canary.advice.profiles import with_its_profile
from canary.base.wording import count, shortened
from canary.config.front_matter import owner_of
from canary.config.kinds import described, kind_of
from canary.config.mods import ModSource, registration_of
from canary.config.port_lines import port_line
from canary.config.project_settings import how_to_excuse
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.fixes import joined
from canary.core.reasons import Reason, Verdict
from canary.core.trees import text_of
from canary.judge.cases import CaseResult
from canary.judge.result import HookResult, Result, all_contacts
from canary.registry.knowledge import Knowledge
from canary.scenarios.scenario import Tried
from canary.scripts.names import NAME_WIDTH, command_name
from canary.session.trace import HookRun
from canary.verify.silences import cause_of_silence

_SHOWN = 2000
_PLACES = {
    "subagent": " That was the subagent's conversation.",
    "summary": " That was the request for the summary.",
}
_NEVER_CHATTER = (Reason.CRASHED, Reason.TRUNCATED, Reason.TIMED_OUT, Reason.INVALID_JSON)
_QUIET = (Reason.SILENT, Reason.NOT_EXERCISED)
_OF_A_HOOK_IN_A_CASE = (
    "name", "command", "words", "runs", "characters", "arrived", "received", "contacts",
)  # fmt: skip
_UNTESTED = "A real model's judgment is not tested."


@dataclass(frozen=True)
class Describer:
    setup: Setup
    table: Knowledge
    version: str | None
    in_full: bool  # with payloads and whole texts, which are long

    def hook(self, whole: HookResult) -> Finding:
        finding, tried = self.result(whole.decisive, whole.hook), whole.tried
        contacts = [run.contacts for each in whole.results for run in each.runs]
        extra: dict[str, Any] = finding.extra | {"proof": whole.proof}
        if contacts:
            extra["contacts"] = all_contacts([*contacts, tried.contacts if tried else None])
        told: list[str] = []
        if finding.reason == Reason.SILENT and not finding.blocked:
            extra["silence"], told = cause_of_silence(tried, whole.hook.role)
            extra["waits_for"] = list(map(asdict, tried.silence.waits)) if tried else []
            told += (
                [f"Some runs were held back: {tried.held_back}"]
                if tried and tried.held_back
                else []
            )
        extra["warning_texts"] = {**whole.decisive.warnings, **(tried.warnings if tried else {})}
        if tried:
            codes = dict.fromkeys([*extra["warnings"], *tried.warnings])
            extra |= {"warnings": list(codes), "answers": _answers(whole), "search": _search(tried)}
            told += (
                [f"The search was cut short after {tried.cut_short}."] if tried.cut_short else []
            )
        lines = [finding.detail, *(tried.warnings.values() if tried else ()), *told]
        return replace(finding, detail="\n".join(lines), extra=extra | {"notes": told})

    def result(self, result: Result, hook: ConfiguredHook | None = None) -> Finding:
        hook = hook or next(each for each in self.setup.hooks if each.id in result.ruling.hooks)
        finding = replace(
            result.ruling,
            harness=self.setup.harness.id,
            version=self.version,
            event=hook.event,
            shape=_shape(hook, result),
            where=f"{self.setup.spell(hook.source.path)}:{hook.line}",
            hooks=(hook.id,),
            detail=_detail(hook, result),
            extra=self._fields(hook, result),
        )
        return self._with_advice(hook, result, finding)

    def case(self, result: CaseResult) -> Finding:
        case, findings = result.case, list(map(self.result, result.hooks))
        extra: dict[str, Any] = {"case": case.name, "passed": result.passed, "file": str(case.file)}
        extra |= {"line": case.line, "title": case.title, "hooks": list(map(_in_a_case, findings))}
        if findings or result.passed is False:
            extra["received"] = "\n".join(r.received for r in result.hooks if r.received)[:_SHOWN]
        where, harness = f"{case.file.name}:{case.line}", self.setup.harness.id
        return replace(
            result.ruling, harness=harness, version=self.version, where=where, extra=extra
        )

    def _with_advice(self, hook: ConfiguredHook, result: Result, finding: Finding) -> Finding:
        if result.should_have_stopped:
            finding = as_a_guard(self.table, finding)
        is_plain = finding.shape in ("stdout", "stderr") and finding.reason not in _NEVER_CHATTER
        guards = finding.purpose == "refuse" or result.has_refused or finding.blocked is not None
        advised = for_every_reader(self.setup, hook, finding)
        if finding.reason == Reason.TEXT_BEFORE_JSON and result.shown_run:
            return with_its_profile(self.setup, hook, advised, result.shown_run.stdout)
        if finding.verdict == Verdict.DID_NOT_REACH and is_plain and not guards and hook.command:
            return replace(advised, fix=joined(advised.fix, how_to_excuse(self.setup, hook)))
        return advised

    def _fields(self, hook: ConfiguredHook, result: Result) -> dict[str, Any]:
        fields: dict[str, Any] = {"file": str(hook.source.path), "line": hook.line}
        fields |= {"scope": hook.source.scope, "name": name_of(hook), "command": described(hook)}
        fields |= {"matcher": hook.matcher, "fired": bool(result.runs)}
        fields["runs"] = list(map(self._run, result.runs))
        fields |= {"warnings": list(result.warnings), "trigger": result.trigger, "contacts": []}
        optional = {
            "unrun": result.is_unrun,
            "judgment": "scripted" if kind_of(hook) == "judged" else None,
            "new_input": result.new_input,
            "supplied": list(result.supplied),
        }
        fields |= {name: value for name, value in optional.items() if value}
        if not result.runs:
            return fields
        most = None if self.in_full else _SHOWN
        return fields | {
            "characters": sum(map(len, result.messages)),
            "arrived": result.arrived,
            "request": result.request,
            "conversation": result.conversation,
            "words": result.words[:most],
            "received": result.received and result.received[:most],
            "contacts": all_contacts(run.contacts for run in result.runs),
            "cut_off": result.was_cut_off,
        }

    def _run(self, run: HookRun) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "exit": run.status,
            "seconds": run.seconds and round(run.seconds, 3),
        }
        most = None if self.in_full else _SHOWN
        fields |= {"stdout": run.stdout[:most], "stderr": run.stderr[:most]}
        fields["changed"] = None if run.changed is None else list(run.changed)
        return fields | {"payload": run.payload} if self.in_full else fields


def name_of(hook: ConfiguredHook) -> str:
    """What its author would call it: its own name, a short command, or a long one's script."""
    if isinstance(name := hook.handler.get("name"), str) and name.strip():
        return shortened(name, NAME_WIDTH)
    if ported := port_line(hook):
        return ported.name
    if hook.own_script:
        return hook.source.path.name
    if (found := registration_of(hook)) and found.matcher:
        return shortened(text_of(found.matcher), NAME_WIDTH)
    line = " ".join([described(hook), *map(str, hook.arguments or ())])
    return command_name(line) if hook.command else shortened(line, NAME_WIDTH)


def _detail(hook: ConfiguredHook, result: Result) -> str:
    detail, kind = result.ruling.detail, kind_of(hook)
    if result.verdict == Verdict.REACHED:
        detail += _PLACES.get(result.conversation or "", "")
    if kind == "judged" and any(run.status for run in result.runs):
        is_told = result.verdict != Verdict.CANNOT_TELL or result.reason == Reason.UNTESTED_GUARD
        detail = _what_the_refusal_did(result) if is_told else f"{detail}\n{_UNTESTED}"
    elif result.runs and result.verdict != Verdict.NEVER_RAN:
        detail = f"{_how_it_ran(hook, result)} {detail}"
    lines = [" ".join(filter(None, [detail, result.doubt])), *result.warnings.values()]
    if (owner := owner_of(hook)) and result.runs:
        lines.append(f"It runs only while the {owner.rule.of} {owner.name} is active.")
    return "\n".join(filter(None, [*lines, result.addition]))


def _how_it_ran(hook: ConfiguredHook, result: Result) -> str:
    times, run = (
        "once" if len(result.runs) == 1 else count(len(result.runs), "time"),
        result.shown_run,
    )
    if not run or run.status is None or run.seconds is None:
        return f"Started {times}."
    if called := {"function": "Called", "http": "Called its server"}.get(kind_of(hook) or ""):
        return f"{called} {times}."
    return (
        f"Ran {times}{' by itself' if result.arrived is None else ''}: exit {run.status}, "
        f"{run.seconds:.2f} s, {count(len(run.stdout + run.stderr), 'character')} printed."
    )


def _what_the_refusal_did(result: Result) -> str:
    effects = {
        True: "the refusal took effect",
        False: "the refusal had no effect",
        None: "there was nothing left to stop",
    }
    effect = effects[result.reason == Reason.UNTESTED_GUARD or result.blocked]
    arrived = "reached" if result.arrived else "did not reach"
    return (
        f"The scripted model answered both ways. When it refused, {effect}, and its reason "
        f"{arrived} the agent. {_UNTESTED}"
    )


def _shape(hook: ConfiguredHook, result: Result) -> str | None:
    """The judge reads every hook as a command, and only a command has a command's shapes."""
    shape, shapes = result.ruling.shape, hook.harness.shapes
    if kind_of(hook) != "function":
        return None if kind_of(hook) == "judged" else shape
    if isinstance(hook.source, ModSource):
        return None
    if shape == "exit-2":
        return next((name for name, each in shapes.items() if each.refuses), None)
    return shape if shape in shapes else None


def _answers(whole: HookResult) -> list[Mapping[str, Any]]:
    return [
        {"trigger": r.trigger, "verdict": r.verdict, "reason": r.reason, "blocked": r.blocked}
        for r in whole.results
        if r.reason not in _QUIET or r.blocked
    ]


def _search(tried: Tried) -> dict[str, Any]:
    fields: dict[str, Any] = {"runs": tried.runs, "tried": dict(tried.actions)}
    fields |= {"changed": list(tried.changed), "lacked": tried.held_back}
    fields |= {"whole": not tried.cut_short, "watched": not tried.unwatched}
    return fields | {"remembered": tried.remembered}


def _in_a_case(finding: Finding) -> dict[str, Any]:
    about = {"event": finding.event, "where": finding.where, "reason": finding.reason}
    return about | {name: finding.extra[name] for name in _OF_A_HOOK_IN_A_CASE}
