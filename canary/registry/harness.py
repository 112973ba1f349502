"""The form of harness.toml. docs/internals/adding-a-harness.md explains each table."""

from typing import Any, Literal, get_args

from msgspec import Struct, field

from canary.base.errors import UsageError
from canary.base.wording import unknown
from canary.registry.configuring import Config
from canary.registry.launching import LaunchTables, Package, ToolUse
from canary.registry.transcript_format import TranscriptFormat, TranscriptKey

CoreRole = Literal[
    "session-start",
    "prompt",
    "before-model",
    "before-tool",
    "after-tool",
    "turn-end",
    "session-end",
]
Role = Literal[
    CoreRole,
    "tool-failure",
    "permission",
    "notification",
    "subagent-start",
    "subagent-end",
    "before-compact",
    "after-compact",
]
CORE_ROLES: tuple[Role, ...] = get_args(CoreRole)


class Sign(Struct, forbid_unknown_fields=True):
    """What a hook sees when this harness calls it. Every stated condition must hold."""

    strength: int = 1
    keys: list[str] = []
    env: list[str] = []
    contains: dict[str, str] = {}
    env_equals: dict[str, str] = {}


class Event(Struct, forbid_unknown_fields=True):
    role: Role | None = None
    harmless: list[str] = []
    can_deny: bool = False
    quiet: str = ""  # what a hook with nothing to say must print
    aliases: list[str] = []
    payload_keys: list[str] = []  # identify the event where the payload does not name it
    reply_name: str | None = None  # the value of hookEventName, if not the event's name
    unmeasured: str = ""  # why no run has measured the event, as a sentence


class ModEvent(Struct, forbid_unknown_fields=True):
    """An event for which only a mod can have a hook."""

    role: Role | None = None
    always: bool = False  # it fires whenever the moment of its role comes
    sees_result: bool = False  # one hook stands both before the call and after it
    rewrites: bool = False  # a hook changes a text that the harness may not send at all
    option: str = ""  # the launch option without which it does not fire
    in_tools: bool = False  # its text goes into the descriptions of tools
    for_the_person: list[str] = []  # the keys of an answer that are only shown


class Shape(Struct, forbid_unknown_fields=True):
    about: str
    stdout: str = ""
    json: dict[str, Any] = {}
    stderr: str = ""
    exit: int = 0
    refuses: bool = False
    halts: bool = False
    passive: bool = False  # safe to try on an unknown harness, where the event cannot deny


class Claim(Struct, forbid_unknown_fields=True):
    """What somebody else states about a cell. It is shown with its source, and never measured."""

    event: str
    arrives: bool
    source: str
    date: str
    shape: str | None = None
    version: str | None = None
    note: str = ""


class Harness(Struct, forbid_unknown_fields=True):
    id: str
    name: str
    programs: list[str]
    signs: list[Sign]
    payload: dict[str, list[str]]
    events: dict[str, Event]
    shapes: dict[str, Shape]
    mod_events: dict[str, ModEvent] = {}
    config: Config = field(default_factory=Config)
    npm: Package | None = None
    pypi: Package | None = None
    launch: LaunchTables | None = None
    tools: dict[str, ToolUse] = {}
    documented: list[Claim] = []  # by the vendor
    reported: list[Claim] = []  # by people who ran it
    transcript: TranscriptFormat = field(default_factory=TranscriptFormat)
    reaching_keys: list[TranscriptKey] = field(default_factory=list, name="REACHING_KEYS")
    logging_keys: list[TranscriptKey] = field(default_factory=list, name="LOGGING_KEYS")
    other_road_keys: list[TranscriptKey] = field(default_factory=list, name="OTHER_ROAD_KEYS")

    @property
    def package(self) -> Package | None:
        """Where its releases are fetched from, on whichever registry."""
        return self.npm or self.pypi

    def role(self, event: str | None) -> Role | None:
        known = self.events.get(event or "") or self.mod_events.get(event or "")
        return known.role if known else None

    def reply_name(self, event: str) -> str:
        """Returns what an answer calls this event."""
        return (event in self.events and self.events[event].reply_name) or event

    def events_in(self, roles: tuple[Role, ...]) -> list[str]:
        return [name for name, event in self.events.items() if event.role in roles]

    def require_event(self, name: str) -> None:
        if name not in self.events:
            raise UsageError(unknown(f"{self.name} event", name, list(self.events)))

    def require_shape(self, name: str) -> None:
        if name not in self.shapes:
            raise UsageError(unknown(f"{self.name} shape", name, list(self.shapes)))
