"""Sorts runs into the groups that are counted together."""

import re
from functools import lru_cache
from typing import NamedTuple

from canary.config.marker import read_marker
from canary.core.reasons import Reason
from canary.hook.emit import SENTINEL_PATTERN
from canary.transcripts.audit.entries import Delivery
from canary.transcripts.audit.outcomes import Outcome, Settled, outcome_of

OWN_LINE_LABEL = "canary's own line"
_SENTINEL = re.compile(SENTINEL_PATTERN)


class RunGroup(NamedTuple):
    """What runs must share to be counted together."""

    harness: str
    event: str
    command: str | None
    label: str
    version: str | None
    shape: str | None
    reason: Reason
    failed: bool

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.reason)


def group_of(run: Settled, harness: str) -> RunGroup:
    if isinstance(run, Delivery):
        command, shape, failed, text = None, None, False, run.sent
    else:
        command, shape, failed = run.command, run.spoken.shape, run.failed
        text = run.sent or next(iter(run.spoken.messages), "")
    label = "" if command else run.rule.label
    if _SENTINEL.fullmatch(text.strip()) or _is_installed_line(command):
        label = OWN_LINE_LABEL
    return RunGroup(
        harness, run.event, command, label, run.place.version, shape, run.reason, failed
    )


@lru_cache(256)
def _is_installed_line(command: str | None) -> bool:
    return read_marker(command) is not None
