"""Puts a finding into the words of its kind of hook. The judge takes each for a command."""

import re
from dataclasses import replace

from canary.cases.case import Case
from canary.config.front_matter import owner_of
from canary.config.kinds import described, kind_of
from canary.config.matchers import TOOL_ROLES
from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.registry.kinds import load_kinds

_ACCOUNT = re.compile(r"^Ran ([^:]+): exit \d+, ([\d.]+ s), [^.]+ printed\. ")
_ROLES = {"start": ("session-start",), "prompt": ("prompt",), "stop": ("turn-end",)}
_MISPLACED = (Reason.WRONG_KEY, Reason.NOT_SENT, Reason.NO_CHANNEL)
_UNTESTED = "A real model's judgment is not tested."
_ONLY_JSON = (
    "Answer with status 200 and one JSON object, such as a command hook prints. An error status "
    "or plain text neither refuses nor delivers."
)


def unrun(why: str) -> Finding:
    finding = found(Reason.NOT_EXERCISED, f"It was not run. {why}", "predicted")
    return replace(finding, extra={"fired": False, "unrun": True})


def unless_left_out(result: Finding, cases: list[Case], absent: list[ConfiguredHook]) -> Finding:
    """A case has not failed while a hook that might have met it was not run."""
    steps = (step for case in cases if case.name == result.extra["case"] for step in case.steps)
    roles = {role for step in steps for role in _ROLES.get(step.action.kind, TOOL_ROLES)}
    hook = next((each for each in absent if each.role in roles or not each.event), None)
    if hook is None or result.reason != Reason.CASE_FAILED:
        return result
    detail = f"{result.detail}\nThis hook had no say in the case: {described(hook)}"
    undecided = replace(result, verdict=Verdict.CANNOT_TELL, reason=Reason.CASE_UNDECIDED)
    return replace(undecided, detail=detail, extra=result.extra | {"passed": None})


def in_its_words(hook: ConfiguredHook, finding: Finding) -> Finding:
    kind, extra = kind_of(hook), finding.extra | {"command": described(hook)}
    finding = replace(finding, extra=extra)
    if (owner := owner_of(hook)) and extra["fired"]:
        condition = f"It runs only while the {owner.rule.of} {owner.name} is active."
        finding = replace(finding, detail=f"{finding.detail}\n{condition}")
    if kind == "judged":
        return _judged(hook, replace(finding, extra=extra | {"judgment": "scripted"}))
    if kind == "http":
        return _served(hook, finding)
    return _called(hook, finding) if kind == "function" else finding


def _called(hook: ConfiguredHook, finding: Finding) -> Finding:
    shapes, name = hook.harness.shapes, hook.harness.name
    shape = next(
        (n for n, each in shapes.items() if each.refuses and finding.shape == "exit-2"),
        finding.shape,
    )
    detail = _ACCOUNT.sub(r"Called \1. ", finding.detail)
    finding = replace(finding, detail=detail, shape=shape if shape in shapes else None)
    crashes = [run["stderr"] for run in finding.extra["runs"] if run["exit"] == 1]
    if crashes and finding.reason != Reason.LEFT_OUT:
        stopped = f"\n{name} takes that for a refusal." * bool(finding.blocked)
        detail = "It crashed:\n  " + crashes[0].partition("\n")[0][:300] + stopped
        crash = replace(finding, verdict=Verdict.DID_NOT_REACH, reason=Reason.CRASHED)
        return replace(crash, detail=detail, fix="Mend the error. For its stack, add: --show")
    if finding.reason == Reason.NO_EFFECT:
        fix = "Change `output` in place, as in output.args.command = ..., and keep its objects."
        return replace(finding, fix=fix)
    if finding.reason not in _MISPLACED:
        return finding
    event = hook.harness.events.get(hook.event)
    ways = " or ".join(shapes[each].about for each in (event.harmless if event else ()))
    fix = f"What arrives from this hook is {ways}." if ways else "Move the text to another hook."
    if any('"returned":' in run["stdout"] for run in finding.extra["runs"]):
        return replace(finding, detail=f"{name} throws away what a hook returns.", fix=fix)
    detail = (
        f"Its text was in no request. {name} reads only the lists and objects that it gave, so a "
        "new one is lost, along with whatever later plugins add to it."
    )
    return replace(finding, detail=detail, fix=f"Change `output` in place. {fix}")


def _served(hook: ConfiguredHook, finding: Finding) -> Finding:
    finding = replace(finding, detail=_ACCOUNT.sub(r"Called its server \1. ", finding.detail))
    if finding.reason == Reason.LEFT_OUT:
        return replace(finding, extra=finding.extra | {"unrun": True})
    if finding.reason == Reason.NOT_FIRED:
        detail = f"Its moment came, and {hook.harness.name} did not send its {described(hook)}."
        fix = "Make it a command hook that calls the server, as with curl."
        if (rule := load_kinds(hook.harness.id).http) and rule.variables:
            fix += f"\nOr start {hook.harness.name} with: {rule.variables[0]}=1"
        return replace(finding, detail=detail, fix=fix)
    if finding.verdict != Verdict.DID_NOT_REACH:
        return finding
    if error := next((run["stderr"] for run in finding.extra["runs"] if run["exit"]), None):
        outcome = {True: " The action was stopped.", False: " The action went ahead.", None: ""}
        detail = f"Its server answered with {error}, so the answer was not read."
        detail += outcome[finding.blocked]
        return replace(finding, reason=Reason.WRONG_EXIT_STATUS, detail=detail, fix=_ONLY_JSON)
    if finding.shape == "stdout" and finding.reason == Reason.LOGGED_ONLY:
        detail = "Its server answered with plain text, which was in no request."
        return replace(finding, detail=detail, fix=_ONLY_JSON)
    return replace(finding, fix=_ONLY_JSON) if "exit 2" in (finding.fix or "") else finding


def _judged(hook: ConfiguredHook, finding: Finding) -> Finding:
    if not any(run["exit"] for run in finding.extra["runs"]):
        return finding
    effects = {
        True: "the refusal took effect",
        False: "the refusal had no effect",
        None: "there was nothing left to stop",
    }
    arrived = "reached" if finding.extra["arrived"] else "did not reach"
    detail = (
        "The scripted model answered both ways. When it refused, "
        f"{effects[finding.blocked]}, and its reason {arrived} the agent. {_UNTESTED}"
    )
    told = replace(finding, detail=detail, shape=None, fix=None)
    if finding.verdict == Verdict.CANNOT_TELL:
        return replace(told, detail=f"{finding.detail}\n{_UNTESTED}")
    if finding.verdict != Verdict.DID_NOT_REACH:
        return told
    if hook.role == "prompt" and finding.blocked:  # as it is meant to, telling the person why
        return replace(told, verdict=Verdict.CANNOT_TELL, reason=Reason.NOT_FOR_THE_MODEL)
    flag = load_kinds(hook.harness.id).judged.keeps_going
    if flag and hook.handler["type"] == "prompt" and not hook.handler.get(flag):
        fix = f'A refusal ends the turn. To tell the agent why instead, add:\n  "{flag}": true'
        if hook.role in ("before-tool", "after-tool"):
            return replace(told, reason=Reason.TURN_ENDED, fix=fix)
    return replace(told, reason=Reason.NOT_SENT, fix="Make it a command hook, or move it.")
