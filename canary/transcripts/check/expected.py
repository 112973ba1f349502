"""Findings for installed lines that left no run in a session."""

import os
from pathlib import Path

from canary.core.findings import Finding
from canary.core.reasons import Verdict
from canary.hook.state import ProjectState
from canary.transcripts.check.missing import never_ran, was_due
from canary.transcripts.check.session import Session
from canary.transcripts.find import modified


def unmet(session: Session, fired: set[str | None], state: str | None) -> list[Finding]:
    """`fired` holds the events that need no finding."""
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
        if main.started is None or main.started < written:
            why = f"This session is not known to have begun after {file} was last written."
        elif any(cell.event == event and cell.verdict == Verdict.NEVER_RAN for cell in cells):
            why = "This event does not fire in a headless session."
        elif was_due(session, event, written):
            opening = f"It is installed in {file}, and the transcript shows that its moment came."
            findings.append(never_ran(opening, state, setup.root, session, event, installed=True))
            continue
        else:
            why = "Nothing in this session is known to have triggered it."
        about = (session.evidence(), session.harness.id, main.version, event)
        findings.append(Finding(Verdict.CANNOT_TELL, "not-exercised", why, *about))
    return findings
