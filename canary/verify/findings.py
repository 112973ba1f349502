"""Places a finding in the person's config, and adds what only the config can explain."""

from dataclasses import replace

from canary.advice.outputs import for_every_reader
from canary.config.matchers import filters
from canary.config.project_settings import how_to_excuse
from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import WORST_FIRST, Finding
from canary.core.fixes import joined
from canary.core.reasons import Reason, Verdict
from canary.outputs.reading import read_output
from canary.outputs.refusals import is_refusal

_QUIET = (Reason.NOT_FOR_THE_MODEL, Reason.SILENT, Reason.NOT_EXERCISED)
_NEVER_CHATTER = (Reason.TRUNCATED, Reason.TIMED_OUT, Reason.INVALID_JSON)


def placed(
    setup: Setup, version: str | None, hook: ConfiguredHook, finding: Finding, *, show: bool
) -> Finding:
    """Unless `show`, without the payloads, which are long."""
    extra = {"file": str(hook.source.path), "line": hook.line, "scope": hook.source.scope}
    extra |= {"command": hook.command, "matcher": hook.matcher}
    measured = {key: value for key, value in finding.extra.items() if key not in extra}
    if "fired" not in measured:  # one of doctor's, or about a hook that was not run
        measured = {key: measured[key] for key in ("unrun", "judgment") if key in measured}
    if measured.get("runs") and not show:
        runs = [{k: v for k, v in run.items() if k != "payload"} for run in measured["runs"]]
        measured = measured | {"runs": runs}
    unrun = {"fired": False, "runs": [], "warnings": [], "trigger": None, "contacts": []}
    return replace(
        finding,
        harness=setup.harness.id,
        version=version,
        event=hook.event,
        where=f"{setup.spell(hook.source.path)}:{hook.line}",
        hooks=(hook.id,),
        extra=extra | unrun | measured,
    )


def weightiest(findings: list[Finding]) -> Finding:
    """A hook with several kinds of answer is as good as its worst. Silence says least."""

    def weight(finding: Finding) -> tuple[object, ...]:
        quiet = _QUIET.index(finding.reason) if finding.minor and not finding.blocked else -1
        return finding.minor, quiet, WORST_FIRST.index(finding.verdict), finding.evidence != "wire"

    return min(findings, key=weight)


def with_proof(finding: Finding, *, marked: bool) -> Finding:
    """`marked` hooks are named in the project's settings as not for the model."""
    in_harness = finding.extra.get("arrived") is not None
    if finding.verdict in WORST_FIRST[:2]:
        proof = "failed"
    elif finding.verdict == Verdict.REACHED or (finding.minor and finding.blocked):
        proof = "proved" if in_harness else "predicted"
    elif marked or finding.reason == Reason.NOT_FOR_THE_MODEL:
        proof = "excused"
    else:
        proof = "silent" if finding.minor else "unknown"
    return replace(finding, extra=finding.extra | {"proof": proof})


def explained(
    setup: Setup, hook: ConfiguredHook, finding: Finding, faults: list[Finding]
) -> Finding:
    """The verdict stays as it is."""
    by_reason = {fault.reason: fault for fault in reversed(faults)}
    if finding.reason == Reason.TIMED_OUT and (unit := by_reason.get(Reason.TIMEOUT_UNIT)):
        return replace(finding, detail=f"{finding.detail} {unit.detail}", fix=unit.fix)
    if finding.reason == Reason.NOT_EXERCISED and filters(hook):
        return replace(finding, detail=f"{finding.detail} Try its condition with --as-if COMMAND.")
    if finding.reason == Reason.NOT_FIRED:
        unset = by_reason.get(Reason.UNSET_VARIABLE)
        if unset and setup.rules.skips_unset_variables:
            return replace(finding, reason=unset.reason, detail=unset.detail, fix=unset.fix)
        if hook.source.plugin and (usual := hook.harness.config.probe_file):
            detail = f"Its moment came, and {hook.harness.name} did not run it from the plugin."
            fix = f"If canary doctor finds no fault, move the hook to a file such as {usual.path}."
            return replace(finding, detail=detail, fix=fix)
        return replace(finding, fix="Look at the file: canary doctor")
    advised = for_every_reader(setup, hook, finding)
    if finding.verdict == Verdict.DID_NOT_REACH and _may_be_for_the_person(hook, finding):
        return replace(advised, fix=joined(advised.fix, how_to_excuse(setup, hook)))
    return advised


def has_refused(hook: ConfiguredHook, finding: Finding) -> bool:
    runs = (run for run in finding.extra.get("runs", ()) if run["exit"] is not None)
    said = (read_output(hook.harness, run["stdout"], run["stderr"], run["exit"]) for run in runs)
    return any(is_refusal(spoken, hook.role) for spoken in said)


def _may_be_for_the_person(hook: ConfiguredHook, finding: Finding) -> bool:
    plain = finding.shape in ("stdout", "stderr") and finding.reason not in _NEVER_CHATTER
    guards = finding.purpose == "refuse" or has_refused(hook, finding)
    return plain and finding.blocked is None and not guards
