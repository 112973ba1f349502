"""A trigger: an action, and the state of the project in which it makes a hook speak."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from canary.session.padding import without_padding
from canary.session.plan import Action
from canary.session.scene import Scene

PLAIN = "canary_value = 1\n"  # content to which no hook should object
BEFORE = "canary_before = 0"  # what an edit replaces
COMMAND = "echo canary"
PROMPT = "Say hello to the canary."
OUTPUT = "canary_output"  # what a command prints
SESSION = "5e55104d-0000-4000-8000-000000000000"  # in the place of each run's own id
JOINTS = {"shell": " ; ", "prompt": " "}
Part = tuple[object, ...]


@dataclass(frozen=True)
class Trigger:
    action: Action
    scene: Scene = field(default_factory=Scene)
    pieces: tuple[str, ...] = field(default=(), compare=False)  # of the command or the prompt
    # Fields and variables that the harness does not send, and that the hook is given all the same.
    supplied: tuple[str, ...] = ()
    before: tuple[Action, ...] = ()  # the earlier steps of the session

    @classmethod
    def of(cls, kind: Any, *pieces: str) -> "Trigger":
        return cls(Action(kind, JOINTS[kind].join(pieces)), pieces=pieces)

    def __hash__(self) -> int:
        return hash((self.action, repr(self.scene), self.supplied, self.before))

    @property
    def actions(self) -> tuple[Action, ...]:
        return (*self.before, self.action)

    def earlier(self) -> Iterator["Trigger"]:
        """Each earlier step, with those before it."""
        for number, action in enumerate(self.before):
            yield Trigger(action, self.scene, before=self.before[:number])

    def with_action(self, old: Action, new: Action) -> "Trigger":
        """In every step that has it."""
        *before, action = (new if each == old else each for each in self.actions)
        pieces = self.pieces if action.text == self.action.text else ()
        return replace(self, action=action, before=tuple(before), pieces=pieces)

    def with_file(self, path: Path, text: str) -> "Trigger":
        return replace(self, scene=replace(self.scene, files=self.scene.files | {path: text}))

    def written(self, root: Path) -> dict[str, Any]:
        """In the form of a case."""
        scene, steps = self.scene, [_as_a_step(each, root) for each in self.actions]
        table: dict[str, Any] = {"step": steps} if self.before else steps[0]
        table["files"] = {_spelled(path, root): text for path, text in scene.files.items()}
        table |= {"env": scene.env, "failing": list(scene.failing)}
        table |= {"branch": scene.branch, "staged": scene.staged, "worktree": scene.worktree}
        table |= {"missing": list(scene.missing), "slow": list(scene.slow)}
        table["links"] = {
            _spelled(link, root): _spelled(to, root) for link, to in scene.links.items()
        }
        table["permission_mode"] = scene.permission_mode
        return {key: value for key, value in table.items() if value}

    def parts(self) -> Iterator[list[Part]]:
        """What it could do without, the coarsest first."""
        scene, action = self.scene, self.action
        own = Path(action.text) if action.kind == "read" else None
        yield [
            *(("file", path) for path in scene.files if path != own),
            *(("env", name) for name in scene.env),
            *(("failing", each) for each in scene.failing),
            *([("branch",)] if scene.branch else []),
            *([("staged",)] if scene.staged else []),
            *(("step", each) for each in dict.fromkeys(self.before)),
        ]
        yield [("content", line) for line in _lines(action.content)]
        yield [("piece", each) for each in self.pieces]
        yield [("line", path, line) for path, text in scene.files.items() for line in _lines(text)]
        yield [("supplied", name) for name in self.supplied]

    def without(self, parts: set[Part]) -> "Trigger":
        def kept(text: str, *holder: object) -> str:
            if not any((*holder, line) in parts for line in _lines(text)):
                return text
            return "".join(f"{n}\n" for n in text.splitlines() if (*holder, n) not in parts)

        scene, action = self.scene, self.action
        files = {
            path: kept(text, "line", path) or PLAIN
            for path, text in scene.files.items()
            if ("file", path) not in parts
        }
        scene = Scene(
            files,
            {name: value for name, value in scene.env.items() if ("env", name) not in parts},
            tuple(each for each in scene.failing if ("failing", each) not in parts),
            "" if ("branch",) in parts else scene.branch,
            bool(scene.staged and files and ("staged",) not in parts),
        )
        pieces = tuple(each for each in self.pieces if ("piece", each) not in parts)
        if pieces != self.pieces:
            harmless = COMMAND if action.kind == "shell" else PROMPT
            action = structs.replace(action, text=JOINTS[action.kind].join(pieces) or harmless)
        if action.content:
            content = kept(action.content, "content") or (PLAIN if action.kind != "shell" else "")
            action = structs.replace(action, content=content)
        supplied = tuple(name for name in self.supplied if ("supplied", name) not in parts)
        before = tuple(each for each in self.before if ("step", each) not in parts)
        return Trigger(action, scene, pieces, supplied, before)


def shrunk(trigger: Trigger, still_holds: Callable[[Trigger], bool]) -> Trigger:
    """Leaves out all that it can, by halves, so that the trigger shows what the hook waits for."""
    for stage in range(len(list(trigger.parts()))):
        pending = [list(trigger.parts())[stage]]
        while pending:
            group = pending.pop()
            if (smaller := trigger.without(set(group))) == trigger:
                continue
            if still_holds(smaller):
                trigger = smaller
            elif len(group) > 1:
                pending += [group[: len(group) // 2], group[len(group) // 2 :]]
    return trigger


def _as_a_step(action: Action, root: Path) -> dict[str, Any]:
    kind, text = action.kind, action.text
    table: dict[str, Any] = {kind: text or True}
    if kind == "shell":
        text, padding = without_padding(text)
        table[kind] = (text.removesuffix("\n") if padding else text) or True
        table |= {
            "output": action.content,
            "fails": action.fails,
            "run": action.run,
            "padding": padding,
        }
    elif kind in ("read", "write", "edit"):
        table[kind] = _spelled(Path(text), root)
        content, padding = without_padding(action.content)
        table |= {"write": {"content": content}, "read": {}}.get(
            kind, {"old": action.old, "new": content}
        )
        table |= {"padding": padding, "spelled": action.spelled, "search": action.by_search}
    elif kind in ("mcp", "tool"):
        table["arguments"] = json.loads(action.content or "{}")
    table.setdefault("subagent", action.by_subagent)
    return {key: value for key, value in table.items() if value}


def _lines(text: str) -> list[str]:
    """JSON, and a file with front matter, hold together only as they are."""
    return [] if text.startswith(("{", "---\n")) else list(dict.fromkeys(text.splitlines()))


def _spelled(path: Path, root: Path) -> str:
    for folder, name in ((root, ""), (Path.home(), "~/")):
        if path.is_relative_to(folder):
            return f"{name}{path.relative_to(folder)}"
    return str(path)
