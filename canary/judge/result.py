"""What the judge found, with the figures behind it. A result holds no trace, so it is small."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.scenarios.scenario import Tried
from canary.session.trace import HookRun

Proof = Literal["proved", "predicted", "failed", "excused", "silent", "unknown"]


@dataclass(frozen=True)
class Result:
    """Of one hook in one scenario."""

    ruling: Finding  # what the rule said, with `blocked` and `evidence`
    trigger: Mapping[str, Any] | None = None
    doubt: str | None = None  # why it is only predicted
    addition: str | None = None  # what it means for the command of `--as-if`
    is_unrun: bool = False  # canary did not run it, though the harness would
    runs: tuple[HookRun, ...] = ()  # with the person's own paths, and only the hook's own files
    shown_run: HookRun | None = None  # the one that matters most
    messages: tuple[str, ...] = ()
    arrived: int | None = None  # characters; None for a hook that ran by itself
    request: int | None = None
    conversation: str | None = None
    received: str | None = None
    warnings: Mapping[str, str] = field(default_factory=dict)
    new_input: Mapping[str, Any] | None = None
    supplied: tuple[str, ...] = ()  # what it reads and is not sent
    has_refused: bool = False
    has_approved: bool = False
    should_have_stopped: bool = False  # and the action went ahead

    @property
    def verdict(self) -> Verdict:
        return self.ruling.verdict

    @property
    def reason(self) -> Reason:
        return self.ruling.reason

    @property
    def blocked(self) -> bool | None:
        return self.ruling.blocked

    @property
    def is_a_fault(self) -> bool:
        return self.verdict in (Verdict.DID_NOT_REACH, Verdict.NEVER_RAN)

    @property
    def works(self) -> bool:
        return self.verdict == Verdict.REACHED or (self.ruling.minor and bool(self.blocked))

    @property
    def words(self) -> str:
        return "\n".join(self.messages)

    @property
    def was_cut_off(self) -> bool:
        return any(run.cut_off for run in self.runs)


@dataclass(frozen=True)
class HookResult:
    """Of one hook in every scenario."""

    hook: ConfiguredHook
    results: tuple[Result, ...]
    decisive: Result
    proof: Proof
    tried: Tried | None = None  # with the weak points that the harness showed


def unrun(why: str) -> Result:
    return Result(found(Reason.NOT_EXERCISED, f"It was not run. {why}", "predicted"), is_unrun=True)


def all_contacts(lists: Iterable[Sequence[str] | None]) -> list[str] | None:
    """Joins lists of contacts. None means that nothing could tell."""
    known = [each for each in lists if each is not None]
    return list(dict.fromkeys(contact for each in known for contact in each)) if known else None
