"""The tables of harness.toml that say how to fetch a harness and run it."""

from typing import Any, Literal

from msgspec import Struct


class Package(Struct, forbid_unknown_fields=True):
    """The table [npm] or [pypi]."""

    package: str
    pinned: str  # the release that the demo and the live tests run
    programs: list[str]  # under node_modules, or in bin; the first that exists is run
    python: str = "3"  # for [pypi]: the oldest Python that it runs on


class Option(Struct, forbid_unknown_fields=True):
    """Part of a launch.

    Strings may hold {url}, {home}, {project}, {tmp}, {start_up} and {prompt}.
    """

    args: list[str] = []
    env: dict[str, str] = {}
    files: dict[str, Any] = {}  # a table is written as JSON or TOML, by the file's extension
    since: str | None = None
    before: str | None = None


class Terminal(Struct, forbid_unknown_fields=True):
    """How to use the harness under a pty."""

    asks: str  # a regular expression for its permission prompt, with all white space removed
    approve: str = "\r"
    leave: str = "/exit"
    ready: str | None = None  # like `asks`, for its input line, if a prompt cannot be an argument
    asks_first: str | None = None  # like `asks`, for a question that comes before that line


MoveKind = Literal[
    "prompt",
    "shell",
    "call",
    "side-call",
    "mcp",
    "subagent",
    "model-error",
    "type",
    "press",
    "compact",
    "meanwhile",
    "wait",
]


class Move(Struct, array_like=True, forbid_unknown_fields=True):
    """One thing that the person or the model does. See docs/internals/adding-a-harness.md."""

    kind: MoveKind
    text: str = ""
    proof: str = ""  # what a call gives back when it has worked


class EventTrigger(Option, forbid_unknown_fields=True):
    """How this harness is brought into one scenario, and the events that then fire."""

    events: list[str] = []
    moves: list[Move] = []
    terminal: bool = False


class StubShell(Struct, forbid_unknown_fields=True):
    """How the `stub-shell` option keeps the shell tool from executing anything."""

    name: str = "bash"
    call: str = "*"  # a shell pattern for the arguments with which the tool starts a command
    hook_variable: str | None = None  # where hooks start the same shell: what only they are given


class LaunchTables(Option, forbid_unknown_fields=True):
    """What every launch gets. Named options are added on top, in the order that they are used."""

    options: dict[str, Option | list[Option]] = {}
    waives: str | None = None  # what the `trust` option sets aside
    terminal: Terminal | None = None
    stub_shell: StubShell | None = None
    permission_modes: list[str] = []  # for the option `permission-mode`: those in which calls run
    reads_no_ignored_file: bool = False  # its tool refuses a file that git ignores
    scenario_shapes: list[str] = []  # what scenarios other than basic try, if not every shape
    triggers: dict[str, EventTrigger] = {}  # by scenario
    trigger_shapes: list[str] = []  # what those try unless an event is named, if not the same
    side_requests: list[str] = []  # JMESPath: requests that declare tools but are not the agent's
    pause: float = 0  # seconds for the hooks after a call, where the harness does not wait for them
    lingers: int = 0  # seconds after it has exited, for the hooks that it left running


class ToolUse(Struct, forbid_unknown_fields=True):
    """How the scripted model calls one kind of tool."""

    names: list[str]
    arguments: dict[str, Any] = {}
    after: str | None = None  # the tool to call first, where this one must be looked up
