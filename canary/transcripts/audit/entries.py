"""What the records of a transcript show: runs and deliveries, in firings."""

from msgspec import Struct

from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.outputs.reading import Spoken
from canary.transcripts.audit.rules import DeliveryRule, RunRule

# The numbers of the rule, the item and the match, which tell the entries of one record apart.
Position = tuple[int, int, int]


class RecordInfo(Struct):
    """A record, and what it says of all its entries."""

    id: str  # the same in every copy of the record
    offset: int
    line: int
    time: float | None
    version: str | None


class LoggedRun(Struct):
    place: RecordInfo
    position: Position
    rule: RunRule
    event: str
    firing: str | None
    command: str | None
    spoken: Spoken
    sent: str | None
    milliseconds: float | None
    failed: bool
    doubt: Reason | None  # the reason why its loss may not be concluded
    outcome: Reason | None  # where the record itself settles it
    cut: bool = False
    prediction: Finding | None = None  # of the table, where it explains the outcome
    reason: Reason = Reason.NOT_RECORDED  # what became of it, once its firing is settled

    @property
    def changes_the_call(self) -> bool:
        return bool(self.spoken.new_input or self.spoken.new_output)


class Delivery(Struct):
    place: RecordInfo
    position: Position
    rule: DeliveryRule
    event: str
    firing: str | None
    sent: str
    reason: Reason = Reason.NOT_RECORDED  # what became of it, if its run left no record


class FiringStart(Struct):
    place: RecordInfo
    firing: str


class UnclearLine(Struct):
    """A line that may have delivered a run's words that are in `texts`, or any recent run's."""

    reason: Reason
    texts: list[str] | None = None
    unfinished: bool = False


Entry = LoggedRun | Delivery | FiringStart | UnclearLine


class LoggedFiring(Struct):
    event: str
    id: str | None
    runs: list[LoggedRun] = []
    deliveries: list[Delivery] = []
