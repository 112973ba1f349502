"""What happened when a plan was played. It holds all that the judge sees, and can be saved."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from canary.base.errors import UsageError
from canary.model.exchange import Request
from canary.registry.harness import Harness
from canary.registry.lookup import Registry
from canary.sandbox.process import Outcome
from canary.session.plan import Action, PlannedHook

FORMAT = 1
# A turn-end hook that has kept the turn going this often is left out from then on.
MOST_CONTINUATIONS = 3


class Turn(Struct, frozen=True):
    """One prompt and all that followed it."""

    prompt: str
    started: float
    prompt_was_sent: bool
    outcome: Outcome
    ended: float | None = None  # for a trace that does not say


class Played(Struct, frozen=True, omit_defaults=True):
    action: Action
    asked: float | None = None  # when the model asked for the call
    happened: bool = False
    turn: int | None = None  # for a start, a prompt or a stop
    output: str = ""  # a text of canary's that the call gives back
    left: str = ""  # what the file then held, or what the MCP server or the stub was given


class HookRun(Struct, frozen=True, omit_defaults=True):
    """`ending` is "killed" where the harness ended it, and the next two where canary did."""

    start: float
    ending: Literal["exited", "killed", "still-running", "flooded", "muted"] = "exited"
    payload: dict[str, Any] = {}
    status: int | None = None
    seconds: float | None = None
    stdout: str = ""
    stderr: str = ""
    binary: bool = False
    left_running: bool = False
    holds_output: bool = False
    changed: tuple[str, ...] | None = ()  # the files that it wrote or removed; None if too many
    lacked: str | None = None  # what it failed for, and would have had outside the sandbox
    contacts: tuple[str, ...] | None = None  # what it tried to reach; None if nothing could tell
    sockets: tuple[str, ...] = ()  # the standard streams that the harness gave it as sockets
    cut_off: bool = False  # those were refused
    denied: str | None = None  # what else it was seen to be kept from, whether it minded or not
    text: str | None = None  # what canary's own hook printed
    agent: str | None = None  # the subagent that called canary's own hook
    wrapped: "HookRun | None" = None  # the command behind `canary say` or `canary gate`
    witness: str | None = None  # the file that the command which it proposed would leave
    replaced: tuple[str, ...] = ()  # the harness's own texts that a mod's hook changed
    unjudged: bool = False  # a mod's hook changed something on an event that canary cannot judge


class Trace(Struct, frozen=True, kw_only=True, omit_defaults=True):
    harness: Harness
    version: str | None
    hooks: tuple[PlannedHook, ...]
    runs: dict[str, tuple[HookRun, ...]]  # by hook id
    played: tuple[Played, ...]
    turns: tuple[Turn, ...] = ()  # none where a hook was run by itself
    requests: tuple[Request, ...] = ()  # the agent's and its subagents', without titles
    summaries: tuple[Request, ...] = ()  # those that ask for the summary of a compaction
    witnessed: frozenset[str] = frozenset()  # the witnesses whose command got to the shell
    failure: str | None = None  # why the launch proves nothing
    asked_permission: bool = False
    waited_for_subagent: bool = False
    hook_limit: float = math.inf
    scratch: str = ""  # the prefix that the project's copy adds to real paths
    control: "Trace | None" = None  # the same plan with the person's hooks muted
    untouched: "Trace | None" = None  # the same plan with no tap in front of them
    second_looks: dict[str, "Trace"] = {}  # by hook id: the hook alone, where those two differ
    unconfirmed: str | None = None  # why no launch can show it with the config as it is
    left_out: tuple[str, ...] = ()  # of the project's copy
    written: tuple[str, ...] | None = ()  # the files that the launch changed; None if too many
    refused_contacts: tuple[float, ...] = ()  # when anything in the launch was cut off
    disturbed: frozenset[str] = frozenset()  # hooks that another trace must speak for

    def turn_at(self, time: float) -> Turn:
        return next((t for t in reversed(self.turns) if t.started <= time), self.turns[0])

    def requests_of(self, turn: Turn) -> list[Request]:
        return [request for request in self.requests if self.turn_at(request.time) is turn]

    def is_cut_short(self, turn: Turn) -> bool:
        """Whether the harness left the turn before the model had finished it."""
        finished = any(r.final and r.conversation == "main" for r in self.requests_of(turn))
        return turn.outcome.status is not None and not finished


def trace_json(trace: Trace) -> dict[str, Any]:
    """The harness goes by its id."""
    plain: dict[str, Any] = msgspec.to_builtins(trace)
    for each in traces_in(plain):
        each["harness"] = trace.harness.id
    return plain | {"format": FORMAT}


def read_trace(path: Path, registry: Registry) -> Trace:
    plain = msgspec.json.decode(path.read_bytes())
    if plain.get("format") != FORMAT:
        raise UsageError(f"{path} has format {plain.get('format')!r}, not {FORMAT}.")
    for each in traces_in(plain):
        each["harness"] = registry.find(each["harness"])
    return msgspec.convert(plain, Trace)


def traces_in(plain: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A trace as JSON, and every trace inside it."""
    yield plain
    inner = [plain.get("control"), plain.get("untouched"), *plain.get("second_looks", {}).values()]
    for each in filter(None, inner):
        yield from traces_in(each)
