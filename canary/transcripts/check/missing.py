"""Findings for hooks that left no sentinel to look for."""

import os
from pathlib import Path

from canary.base.wording import ago
from canary.core.findings import Finding
from canary.core.reasons import Reason, Verdict
from canary.core.runs import Run
from canary.hook.state import ProjectState, project_folder
from canary.transcripts.check.session import CheckedSession
from canary.transcripts.find import modified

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
ADD_A_HOOK = (
    "Add a hook that runs `canary emit`, as canary install does, and start a new session. "
    "If there is one, find the cause: canary doctor"
)
_NOT_TRIGGERED = "Nothing in this session is known to have triggered it."


def with_causes(opening: str, state: str | None, project: Path) -> str:
    """Returns the detail of a NEVER RAN."""
    return (
        f"{opening} One of these is the cause:\n"
        "  - the harness did not read the file that configures the hook;\n"
        "  - the event did not fire, or the command could not launch;\n"
        f"  - the hook could not write its state in {project_folder(state, str(project))}"
    )


def silent(session: CheckedSession, run: Run) -> Finding:
    why = _SILENCES.get(run.silence or "", "it had nothing to try")
    detail = f"The hook ran and printed nothing, because {why}."
    # A hook that was kept from speaking has tested nothing, so it must not pass for healthy.
    mistakes = (Reason.BAD_FLAGS, Reason.HARNESS_UNKNOWN)
    reason = next((each for each in mistakes if each == run.silence), Reason.SILENT)
    about = {"harness": run.harness, "version": run.version, "event": run.event}
    return session.finding(reason, detail, **about)


def current_runs(session: CheckedSession, runs: list[Run]) -> list[Run]:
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
    session: CheckedSession,
    current: list[Run],
    earlier: list[Run],
    state: str | None,
    project: Path,
) -> list[Finding]:
    """Reports each event that fired in the sitting before this one and has not since."""
    latest = earlier[-1] if earlier else None
    before = {run.event: run for run in earlier if latest and run.session == latest.session}
    findings = []
    for event in sorted(before.keys() - {run.event for run in current}, key=lambda e: e or ""):
        opening = f"It last ran {ago(before[event].time)}, and not since."
        if _was_due(session, event, before[event].time):
            detail = with_causes(opening, state, project)
            finding = session.finding(Reason.NO_RUN_RECORDED, detail, event=event, fix=ADD_A_HOOK)
        else:
            detail = f"{opening} {_NOT_TRIGGERED}"
            finding = session.finding(Reason.NOT_EXERCISED, detail, event=event)
        findings.append(finding)
    return findings


def installed_but_not_run(
    session: CheckedSession, fired: set[str | None], state: str | None
) -> list[Finding]:
    """Returns a finding for each installed line of canary emit whose event is not among `fired`."""
    main = session.main
    if not main.cwd or not os.path.isdir(main.cwd):
        return []
    from canary.config.discovery import discover  # slow to import, and --text never needs it
    from canary.config.marker import read_marker

    setup = discover(session.harness, Path(main.cwd))
    opted_in = ProjectState(state, str(setup.root)).opted_in
    lines = {
        hook.event: hook
        for hook in setup.hooks
        if (mark := read_marker(hook.command)) and " emit " in mark.body and hook.event not in fired
        if opted_in or "--opt-in" not in mark.body
    }
    findings = []
    for event, hook in lines.items():
        written, file = modified(hook.source.path), setup.spell(hook.source.path)
        cells = session.knowledge.cells(session.knowledge.rests_on(main.version, event))
        reason, detail, fix = Reason.NOT_EXERCISED, _NOT_TRIGGERED, None
        if main.started is None or main.started < written:
            detail = f"This session is not known to have begun after {file} was last written."
        elif any(cell.event == event and cell.verdict == Verdict.NEVER_RAN for cell in cells):
            detail = "This event does not fire in a headless session."
        elif _was_due(session, event, written):
            opening = f"It is installed in {file}, and the transcript shows that its moment came."
            reason, detail = Reason.NO_RUN_RECORDED, with_causes(opening, state, setup.root)
            fix = "Find the cause: canary doctor"
        findings.append(session.finding(reason, detail, event=event, fix=fix))
    return findings


def _was_due(session: CheckedSession, event: str | None, since: float) -> bool:
    """Tells whether the transcript shows the thing that fires this event, after `since`."""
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
