"""Which session a bare `canary check` judges, and which it passes over."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from canary.base.wording import ago, count
from canary.core.findings import Report
from canary.transcripts.check.names import one_line
from canary.transcripts.find import FoundSession

_OURS = "this project's"
_LOOKED_AT = 50  # older sessions, each of which has to be opened
_NAMED = 3


def choose(sessions: Iterator[FoundSession], report: Report) -> Path | None:
    """Picks the project's newest session, and notes the newer ones and its others in the report."""
    newer, chosen = [], None
    for session in sessions:
        if session.whose == _OURS:
            chosen = session.path
            break
        newer.append(session)
    own = {each.path: each for each in islice(sessions, _LOOKED_AT) if each.whose == _OURS}
    older = [each for path, each in own.items() if path != chosen]
    report.extra["passed_over"] = [
        {"file": str(each.path), "modified": each.modified, "whose": each.whose}
        for each in (*newer[:_LOOKED_AT], *older)
    ]
    if chosen:
        lines = ["Chose this project's newest session. To judge another, name its file."]
        lines += _listed(f"Passed over {count(len(newer), 'newer session')}:", newer)
        lines += _listed("This project also has these older ones:", older)
        report.notes.append("\n".join(lines))
    return chosen


def _listed(heading: str, sessions: list[FoundSession]) -> list[str]:
    lines = []
    for each in sessions[:_NAMED]:
        whose = "" if each.whose == _OURS else f", {each.whose}"
        lines.append(f"  {one_line(each.path)} ({ago(each.modified)}{whose})")
    if len(sessions) > _NAMED:
        lines.append("  and more")
    return [heading, *lines] if sessions else []
