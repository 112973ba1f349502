"""What to play in a harness, in words that hold for every harness."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from canary.registry.harness import Harness
from canary.registry.launching import Option
from canary.session.programs import Program
from canary.session.project import Project
from canary.session.scene import Scene

ActionKind = Literal[
    "start", "prompt", "shell", "read", "write", "edit", "mcp", "subagent", "tool", "skill",
    "stop", "pause", "call", "side-call", "model-error", "type", "press", "compact",
    "meanwhile", "wait",
]  # fmt: skip
# What stands between the harness and the person's hooks: a tap that runs the hook in the person's
# environment, one that runs it in the harness's, one that only notes the call, or nothing.
Watching = Literal["tapped", "tapped-bare", "muted", "untouched"]
HOOK_LIMIT_SECONDS = 20.0
# The mode in which no call is approved beforehand, so that the harness asks for permission.
ASKING = "asking"


class Action(Struct, frozen=True, omit_defaults=True):
    """One thing that the person or the agent does.

    `text` is what it is done with: "new", "resume" or "compact" for a start, then a prompt, a
    command, a path, SERVER/TOOL, another tool's kind, the name of a skill or a subagent, or the
    agent's last words.
    Without a prompt or a command, canary takes a harmless one. The kinds after "pause" are the
    moves of a trigger in harness.toml.
    """

    kind: ActionKind
    text: str = ""
    # Of a write, of an edit in the place of `old`, what the harmless command prints, what is typed
    # before canary's own prompt, what proves a "call", the tool that starts a subagent if not the
    # usual one, or the arguments of any other call as JSON.
    content: str = ""
    old: str = ""
    run: bool = False  # otherwise hooks are shown the command, and it is not executed
    fails: bool = False  # the harmless command exits with an error
    inner: tuple["Action", ...] = ()  # what the subagent does
    by_subagent: bool = False  # a subagent makes this call, and those next to it that say the same
    by_search: bool = False  # the search tool does this read
    spelled: str = ""  # the path as the agent writes it. With / in front, from the project's top
    muted: bool = False  # canary's own hooks say nothing meanwhile
    required: bool = False  # if it does not come about, the session shows nothing

    def path_from(self, root: Path) -> str:
        """As the harness is given it."""
        return f"{root}{self.spelled}" if self.spelled.startswith("/") else self.spelled

    @property
    def pretend(self) -> bool:
        return self.kind == "shell" and bool(self.text)

    @property
    def begins_turn(self) -> bool:
        return self.kind == "prompt" or (self.kind == "start" and self.text != "compact")


class PlannedHook(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A hook to watch: the person's, or with a `shape` one of canary's own."""

    id: str
    event: str
    shape: str | None = None
    text: str | None = None  # what canary's own hook prints, if not a sentinel
    written_event: str = ""
    command: str = ""
    scripts: tuple[str, ...] = ()  # the names of the files that the command starts
    dies_on_errors: bool = False  # it has `set -e`, and never exits 1 by its own choice
    chooses_to_fail: bool = False  # its code states a status that is neither 0 nor 2
    reads_transcript: bool = False
    streams_by_name: tuple[str, ...] = ()  # such as stdin, if its code has /dev/stdin
    twin: str = ""  # the id of an earlier hook that the harness may take for this one
    trigger: int | None = None  # the one action that is its moment
    expected: bool = True  # false if it may rightly stay away when its moment comes
    must_fire: bool = True  # so it is run again if another hook prevents that
    in_subagent: bool = False  # only its runs inside a subagent count
    timeout: float = 60
    background: bool = False
    refusing: frozenset[int] = frozenset({2})  # the exit statuses that are meant as a refusal
    for_the_person: bool = False

    @property
    def identity(self) -> str:
        return self.twin or self.id


@dataclass(frozen=True)
class Plan:
    harness: Harness
    program: Program | None
    actions: tuple[Action, ...]
    hooks: tuple[PlannedHook, ...]
    project: Project | None = None  # the person's, if the hooks are
    mode: str = "headless"
    watching: Watching = "tapped"
    own_settings: bool = True  # keep those of the project's that may stop the scripted calls
    own_words: bool = False  # skills and subagents stay as they are, with no tap on their hooks
    stub_shell: bool = False  # the harness gets each real command, and a shell that runs none
    alone: bool = False  # the one hook is run by itself, with no harness
    follow_up: bool = False  # prompt again if a hook cuts the turn short
    ends_early: bool = False  # leave once the last action has its answer, before the turn's end
    scene: Scene = field(default_factory=Scene)
    hook_limit: float = HOOK_LIMIT_SECONDS
    options: tuple[Option, ...] = ()  # added to the launch

    @property
    def label(self) -> str:
        return self.program.label if self.program else f"{self.harness.name}, hooks by themselves"

    @property
    def version(self) -> str | None:
        return self.program.version if self.program else None

    def with_trigger(self, number: int) -> "Plan":
        """The plan with this action as the moment of every hook."""
        return replace(self, hooks=tuple(structs.replace(h, trigger=number) for h in self.hooks))

    @property
    def as_if(self) -> str | None:
        return next((action.text for action in self.actions if action.pretend), None)

    @property
    def pretends(self) -> bool:
        """Whether the taps must show the hooks a command that the harness does not hold."""
        return self.as_if is not None and not self.stub_shell
