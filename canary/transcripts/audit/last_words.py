"""Recognises what a hook says as it lets a turn end that it had kept going."""

from canary.core.reasons import Reason
from canary.hook.firing import TURN_END_ROLES
from canary.registry.expressions import evaluate
from canary.transcripts.audit.entries import LoggedRun
from canary.transcripts.audit.rules import AuditRules
from canary.transcripts.transcript import Transcript


class LastWords:
    """Follows the runs of one transcript, in order. A last word is meant for the person."""

    def __init__(self, transcript: Transcript, rules: AuditRules) -> None:
        self._transcript, self._prompt = transcript, rules.prompt
        # This holds the offset of each hook's latest run, if that sent the agent back.
        self._sent_back_at: dict[tuple[str, str | None], int] = {}

    def note(self, run: LoggedRun) -> None:
        """Remembers whether this settled run sent the agent back."""
        hook = (run.event, run.command)
        ends_turn = self._transcript.harness.role(run.event) in TURN_END_ROLES
        if ends_turn and run.reason in (Reason.DELIVERED, Reason.TRUNCATED):
            self._sent_back_at[hook] = run.place.offset
        else:
            self._sent_back_at.pop(hook, None)

    def is_last_word(self, run: LoggedRun) -> bool:
        """Tells whether this is plain text from a hook that sent the agent back in this turn."""
        earlier = self._sent_back_at.get((run.event, run.command))
        if earlier is None or run.failed or not run.spoken.is_plain:
            return False
        between = self._transcript.between(earlier + 1, run.place.offset)
        return not any(evaluate(self._prompt, line.record) for line in between)
