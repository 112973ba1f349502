"""Findings for hooks that left no sentinel to look for."""

from pathlib import Path

from canary.base.wording import ago
from canary.core.findings import Finding
from canary.core.reasons import Verdict
from canary.core.runs import Run
from canary.hook.state import project_folder
from canary.transcripts.check.session import Session

# A run this long before the session's last model turn belongs to an earlier sitting.
SITTING_SECONDS = 8 * 3600

_SILENCES = {
    "bad-flags": "its flags were wrong (run the same command by hand to see how)",
    "turn-already-continued": "a hook had already continued this turn",
    "all-tried": "every shape has been tried (uninstall and install to try them again)",
    "record-only": "it is installed only to note that the event fires",
    "once-per-session": "that shape is printed once in a session",
    "harness-unknown": "the harness was not recognised and this event can deny (add --harness)",
    "no-harmless-shape": "no shape is known to be harmless on this event (add --shape)",
}


def never_ran(
    opening: str,
    state: str | None,
    project: Path,
    session: Session | None = None,
    event: str | None = None,
    shape: str | None = None,
    *,
    installed: bool = False,
) -> Finding:
    detail = (
        f"{opening} One of these is the cause:\n"
        "  - the harness did not read the file that configures the hook;\n"
        "  - the event did not fire, or the command could not launch;\n"
        f"  - the hook could not write its state in {project_folder(state, str(project))}"
    )
    fix = (
        "Find the cause: canary doctor"
        if installed
        else "Add a hook that runs `canary emit`, as canary install does, and start a new session. "
        "If there is one, find the cause: canary doctor"
    )
    harness, version = (session.harness.id, session.main.version) if session else (None, None)
    evidence = session.evidence() if session else "transcript"
    return Finding(
        Verdict.NEVER_RAN,
        "no-run-recorded",
        detail,
        evidence,
        harness,
        version,
        event,
        shape,
        fix=fix,
    )


def silent(session: Session, run: Run) -> Finding:
    why = _SILENCES.get(run.silence or "", "it had nothing to try")
    detail = f"The hook ran and printed nothing, because {why}."
    # A hook that was kept from speaking has tested nothing, so it must not pass for healthy.
    mistaken = run.silence in ("bad-flags", "harness-unknown")
    reason = str(run.silence) if mistaken else "silent"
    return Finding(
        Verdict.CANNOT_TELL, reason, detail, session.evidence(), run.harness, run.version, run.event
    )


def current_runs(session: Session, runs: list[Run]) -> list[Run]:
    """Leaves out the runs of an earlier sitting of a resumed session."""
    turn = session.main.last_model_turn
    if turn is None or turn.time is None:
        return runs
    return [
        run
        for run in runs
        if run.time > turn.time - SITTING_SECONDS
        or session.harness.role(run.event) == "session-start"
    ]


def stopped_firing(
    session: Session, current: list[Run], earlier: list[Run], state: str | None, project: Path
) -> list[Finding]:
    """A finding for each event that fired in the sitting before this one and has not since."""
    latest = earlier[-1] if earlier else None
    before = {run.event: run for run in earlier if latest and run.session == latest.session}
    findings = []
    for event in before.keys() - {run.event for run in current}:
        last = before[event]
        opening = f"It last ran {ago(last.time)}, and not since."
        if was_due(session, event, last.time):
            findings.append(never_ran(opening, state, project, session, event))
        else:
            detail = f"{opening} Nothing in this session is known to have triggered it."
            findings.append(
                Finding(
                    Verdict.CANNOT_TELL,
                    "not-exercised",
                    detail,
                    session.evidence(),
                    session.harness.id,
                    session.main.version,
                    event,
                )
            )
    return sorted(findings, key=lambda finding: finding.event or "")


def was_due(session: Session, event: str | None, since: float) -> bool:
    """Whether the transcript shows the thing that fires this event, after `since`."""
    main, role = session.main, session.harness.role(event)
    turn = main.last_model_turn
    trigger = None
    if role in ("session-start", "prompt", "before-model"):
        trigger = turn
    elif role == "turn-end":
        trigger = main.last(main.form.turn_over)
    elif role in ("before-tool", "after-tool"):
        call = main.last(main.form.tool_call)
        trigger = call if call and turn and call.offset < turn.offset else None
    return trigger is not None and (trigger.time is None or trigger.time > since)
