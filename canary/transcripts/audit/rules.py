"""The form of audit.toml: what marks a hook's run. See docs/internals/audit-rules.md."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from canary.core.reasons import Reason
from canary.registry.expressions import validate
from canary.registry.lookup import layered


class RecordRule(Struct, forbid_unknown_fields=True, kw_only=True):
    kind: str
    when: str | None = None
    since: str | None = None
    before: str | None = None
    event: str | None = None
    firing: str | None = None  # an id that the records of one firing of the event share
    each: list[str] = []  # lists read side by side, whose items are merged into `item`
    text: str | None = None  # text that the harness put in the model's input
    # `text` must match. Its groups are `text`, and perhaps `command` and `event`.
    pattern: str | None = None
    repeats: bool = False  # each match of `pattern` is an entry
    label: str = "an unnamed hook"  # for a record that has no command

    def __post_init__(self) -> None:
        validate(self.expressions, [self.pattern])

    @property
    def expressions(self) -> list[str | None]:
        return [self.when, self.event, self.firing, self.text, *self.each]


class RunRule(RecordRule, forbid_unknown_fields=True, kw_only=True):
    command: str | None = None
    stdout: str | None = None
    stderr: str | None = None
    # A regular expression for what the harness adds to stderr. It may have a group `status`.
    stderr_noise: str | None = None
    status: str | None = None
    milliseconds: str | None = None
    began: str | None = None  # with `ended`, in milliseconds, where no duration is given
    ended: str | None = None
    cut_at: int | None = None  # `text` of this many bytes was cut, though nothing marks it
    unsure: str | None = None  # true where the record does not show what became of the output
    roll_call: bool = False  # it lists every hook that ran, so one with no record was silent
    cancelled: bool = False
    for_the_person: bool = False
    refusal: bool = False  # `text` is the reason for a refusal
    background: bool = False
    outcome: Reason | None = None  # the record itself says what became of the run

    def __post_init__(self) -> None:
        super().__post_init__()
        validate([], [self.stderr_noise])

    @property
    def expressions(self) -> list[str | None]:
        output = [self.command, self.stdout, self.stderr, self.status, self.unsure]
        return [*super().expressions, *output, self.milliseconds, self.began, self.ended]


class DeliveryRule(RecordRule, forbid_unknown_fields=True, kw_only=True):
    shapes: list[str] | None = None  # the outputs that it can carry; unstated means any JSON
    shared: bool = False  # other text is written here too, so only a run's own words count


class EffectRule(Struct, forbid_unknown_fields=True):
    """A record near the run that shows what became of a change, which it sees as `change`."""

    of: Literal["input", "output"]
    firing: str
    when: str
    used: bool

    def __post_init__(self) -> None:
        validate([self.firing, self.when])


class AuditRules(Struct, forbid_unknown_fields=True):
    limits: str = "canary knows no record of a hook's run in its transcripts."
    hides_losses: bool = False  # an output that was dropped can leave no record at all
    beside: list[str] = []  # files in the transcript's folder that are read by the same rules
    stand_in: str | None = None  # matches what the harness sends for a refusal with no reason
    marks: list[str] = []  # a line that holds none of these is not parsed
    kind: str | None = None
    id: str | None = None  # kept when a record is copied into a resumed or forked session
    cut: str | None = None  # matches a text that was cut; its group `head` is what was kept
    prompt: str | None = None  # the person speaks, or interrupts
    ignored: list[str] = []  # kinds that name an event, and that are known not to be sent
    drops_repeats: list[str] = []  # events on which text that the history holds is not sent again
    shared_time: bool = False  # a duration is that of all the event's hooks
    starts: list[RecordRule] = []
    runs: list[RunRule] = []
    deliveries: list[DeliveryRule] = []
    effects: list[EffectRule] = []

    def __post_init__(self) -> None:
        validate([self.kind, self.id, self.prompt], [self.cut, self.stand_in])


def audit_rules(harness_id: str, folders: list[Path]) -> AuditRules:
    """Reads canary's file with the person's laid over it. With neither, there is no rule."""
    return layered((folder / harness_id / "audit.toml" for folder in folders), AuditRules)
