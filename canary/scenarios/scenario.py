"""One thing to try: in this state, do this, and see what each hook achieves."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from msgspec import structs

from canary.config.front_matter import FrontMatterSource
from canary.scenarios.case import Case
from canary.session.plan import Plan, PlannedHook

# The default actions bring each hook's moment. An approval is tried with nobody there to approve.
# A comparison is played on two harnesses, and may rightly get no answer.
# The last two show a guard's weak points: everyday work that it stops, and a way past it.
Origin = Literal[
    "default", "as-if", "case", "trigger", "approval", "comparison", "everyday", "way-round"
]


@dataclass(frozen=True)
class Unsent:
    """What a hook reads and the harness does not send. Given that, it answered the trigger."""

    names: tuple[str, ...]
    faults: str
    fix: str
    refuses: bool
    otherwise: str = ""  # what shows it, if not an answer once that is supplied


@dataclass(frozen=True)
class CaughtError:
    """An error that the hook met when it was run by itself, and did not let out as a crash."""

    file: str
    line: int
    name: str
    message: str
    is_printed: bool


@dataclass(frozen=True, eq=False)
class Scenario:
    origin: Origin
    plan: Plan  # the hooks to watch, the actions and the scene
    owner: FrontMatterSource | None = None  # the skill or the subagent to start first
    hook: PlannedHook | None = None  # the one hook that it is about
    written: Mapping[str, Any] | None = None  # its action, in the form of a case
    case: Case | None = None
    unsent: Unsent | None = None
    error: CaughtError | None = None  # that it met on these actions
    otherwise: "Scenario | None" = None  # to play if this one gets no answer

    @property
    def is_whole_session(self) -> bool:
        """Whether all that happens in its session counts, and not only what follows its actions."""
        return self.origin in ("default", "as-if")


@dataclass(frozen=True)
class WeakPoint:
    code: str
    detail: str
    scenario: Scenario | None = None  # what the harness must still show
    stopped: bool = False  # how that must end


@dataclass(frozen=True)
class Wait:
    file: str
    line: int
    condition: str  # it follows the file and the line in a sentence


@dataclass(frozen=True)
class Silence:
    waits: tuple[Wait, ...]
    has_a_line: bool  # that may speak or refuse
    programs: tuple[str, ...]  # that it runs


@dataclass(frozen=True)
class Tried:
    """What the search did with one hook."""

    runs: int
    actions: Mapping[str, int]  # by kind
    changed: tuple[str, ...]
    contacts: list[str] | None
    cut_short: str | None  # after what
    held_back: str | None  # why some runs showed nothing
    answered: bool
    unwatched: tuple[str, ...]  # the parts of it into which canary could not see
    silence: Silence
    warnings: Mapping[str, str]  # by code
    remembered: bool = False


def for_case(case: Case, base: Plan) -> Scenario:
    actions = tuple(step.action for step in case.steps)
    plan = replace(base, actions=actions, scene=case.scene, hooks=unbound(base.hooks))
    # The stand-in for a skill's words would hide what the case asks for.
    is_about_words = any(step.expected.gets for step in case.steps)
    return Scenario("case", replace(plan, own_words=is_about_words), case=case)


def unbound(hooks: tuple[PlannedHook, ...]) -> tuple[PlannedHook, ...]:
    """The hooks with no action of their own, so that none is accused of staying away."""
    return tuple(structs.replace(h, trigger=None, expected=False, must_fire=False) for h in hooks)
