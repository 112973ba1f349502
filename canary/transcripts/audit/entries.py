"""What the records of a transcript show: runs and deliveries, in firings."""

from typing import Any

from msgspec import Struct

from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.transcripts.audit.outputs import OutputForm
from canary.transcripts.audit.rules import DeliveryRule, RunRule


class RecordInfo(Struct, gc=False):
    """A record, and what it says of all its entries."""

    id: str  # the same in every copy of the record
    offset: int
    stamp: Any  # its time, as it is written
    version: str | None


class LoggedRun(Struct, gc=False):
    place: RecordInfo
    number: int  # that no other entry of the record has
    rule: RunRule
    event: str
    firing: str | None
    command: str | None
    form: OutputForm
    messages: list[str]
    sent: str | None
    milliseconds: float | None
    failed: bool
    doubt: Reason | None  # the reason why its loss may not be concluded
    outcome: Reason | None  # where the record itself settles it
    change: str | None  # the answer, if it changes a tool's input or output
    cut: bool = False
    prediction: Finding | None = None  # of the table, where it explains the outcome
    reason: Reason = Reason.NOT_RECORDED  # what became of it, once its firing is settled


class Delivery(Struct, gc=False):
    place: RecordInfo
    number: int
    rule: DeliveryRule
    event: str
    firing: str | None
    sent: str
    # With these it stands in for a run that left no record of its own.
    reason: Reason = Reason.NOT_RECORDED
    command: None = None
    form: None = None
    messages: tuple[str, ...] = ()
    milliseconds: None = None
    failed: bool = False
    prediction: None = None


class FiringStart(Struct, gc=False):
    place: RecordInfo
    firing: str


class UnclearLine(Struct, gc=False):
    """It may be a delivery: of any recent run, or of one whose words are in `texts`."""

    place: RecordInfo
    reason: Reason
    texts: list[str] | None = None
    unfinished: bool = False


Entry = LoggedRun | Delivery | FiringStart | UnclearLine


class LoggedFiring(Struct, gc=False):
    event: str
    id: str | None
    runs: list[LoggedRun] = []
    deliveries: list[Delivery] = []
