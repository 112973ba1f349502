"""The tables of harness.toml that say how to read a transcript. Expressions are JMESPath."""

from msgspec import Struct

from canary.base.versions import within
from canary.registry.expressions import validate


class Coverage(Struct, forbid_unknown_fields=True, kw_only=True):
    """The releases, events and shapes for which a fact holds. Unstated means all."""

    since: str | None = None
    before: str | None = None
    events: list[str] | None = None
    shapes: list[str] | None = None

    def covers(self, version: str | None, event: str | None, shape: str | None) -> bool:
        return (
            within(version, self.since, self.before)
            and (self.events is None or event in self.events)
            and (self.shapes is None or shape in self.shapes)
        )


class TranscriptKey(Coverage, forbid_unknown_fields=True, kw_only=True):
    path: str
    road: str = "a record that no hook wrote"  # for OTHER_ROAD_KEYS: how the text got there
    deferred: bool = False  # for REACHING_KEYS: the text waits for the person's next prompt
    within: str | None = None  # a regular expression for the part of the string that is meant
    copy: bool = False  # the record repeats others, and so shows no origin

    def __post_init__(self) -> None:
        validate([self.path], [self.within])


class Store(Struct, forbid_unknown_fields=True):
    """A SQLite database of sessions. docs/internals/harness-files.md explains the queries."""

    files: list[str]
    sessions: str
    records: str


class TranscriptFormat(Struct, forbid_unknown_fields=True):
    files: list[str] = []  # globs; `~` or `$VARIABLE` may start one
    stores: list[Store] = []
    parts: str | None = None  # where a session is a folder: a glob for its files, read by the last
    sibling: str | None = None  # the file to read, where the payload names another beside it
    subagents: str | None = None  # a glob beside the file; may hold its {stem} and its {session}
    timeline: str | None = None  # a file beside it that times the turns, read by the same rules
    forgets: str | None = None  # a record which shows that earlier ones were dropped
    session_in_path: str | None = None  # a regular expression whose group is the session id
    recognise: str | None = None
    version: str | None = None
    session: str | None = None
    cwd: str | None = None
    # Beside it, with the folder: bare, or as JSON for `cwd`. The name may hold {session}.
    cwd_file: str | None = None
    time: str | None = None
    event: str | None = None
    model_turn: str | None = None
    model_turn_id: str | None = None  # shared by the records of one response
    tool_call: str | None = None
    calls: str | None = None  # a list of {id, name, input}, for the tool calls in a record
    turn_over: str | None = None
    known_format: str | None = None
    records_injected: list[Coverage] = []
    # Bare key names, as shell patterns, for files of no known harness.
    reaching_names: list[str] = []
    logging_names: list[str] = []

    def __post_init__(self) -> None:
        validate([self.recognise, self.version, self.session, self.cwd, self.time, self.event])
        validate([self.model_turn, self.model_turn_id, self.tool_call, self.turn_over])
        validate([self.forgets, self.known_format, self.calls])

    def shows_delivery(self, version: str | None, event: str | None, shape: str | None) -> bool:
        return any(scope.covers(version, event, shape) for scope in self.records_injected)
