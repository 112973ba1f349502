"""A trigger: an action, and the state of the project in which it makes a hook speak."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from canary.session.plan import Action
from canary.session.scene import Scene

PLAIN = "canary_value = 1\n"  # content to which no hook should object
BEFORE = "canary_before = 0"  # what an edit replaces
COMMAND = "echo canary"
PROMPT = "Say hello to the canary."
JOINTS = {"shell": " ; ", "prompt": " "}
Part = tuple[object, ...]


@dataclass(frozen=True)
class Trigger:
    action: Action
    scene: Scene = field(default_factory=Scene)
    pieces: tuple[str, ...] = field(default=(), compare=False)  # of the command or the prompt
    # Fields and variables that the harness does not send, and that the hook is given all the same.
    supplied: tuple[str, ...] = ()

    @classmethod
    def of(cls, kind: Any, *pieces: str) -> "Trigger":
        return cls(Action(kind, JOINTS[kind].join(pieces)), pieces=pieces)

    def __hash__(self) -> int:
        return hash((self.action, repr(self.scene), self.supplied))

    def written(self, root: Path) -> dict[str, Any]:
        """In the form of a case."""
        action, scene = self.action, self.scene
        kind, text = action.kind, action.text
        table: dict[str, Any] = {kind: text or True}
        if kind == "shell":
            table |= {"output": action.content, "fails": action.fails}
        elif kind in ("read", "write", "edit"):
            table[kind] = _spelled(Path(text), root)
            table |= {"write": {"content": action.content}, "read": {}}.get(
                kind, {"old": action.old, "new": action.content}
            )
        elif kind == "mcp":
            table["arguments"] = json.loads(action.content or "{}")
        table["files"] = {_spelled(path, root): text for path, text in scene.files.items()}
        table |= {"env": scene.env, "failing": list(scene.failing)}
        table |= {"branch": scene.branch, "staged": scene.staged}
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
        ]
        yield [("content", line) for line in _lines(action.content) if action.kind != "mcp"]
        yield [("piece", each) for each in self.pieces]
        yield [("line", path, line) for path, text in scene.files.items() for line in _lines(text)]
        yield [("supplied", name) for name in self.supplied]

    def without(self, parts: set[Part]) -> "Trigger":
        def kept(text: str, *holder: object) -> str:
            lines = [line for line in _lines(text) if (*holder, line) not in parts]
            return text if lines == _lines(text) else "".join(f"{line}\n" for line in lines)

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
        if action.content and action.kind != "mcp":
            content = kept(action.content, "content") or (PLAIN if action.kind != "shell" else "")
            action = structs.replace(action, content=content)
        supplied = tuple(name for name in self.supplied if ("supplied", name) not in parts)
        return replace(self, action=action, scene=scene, pieces=pieces, supplied=supplied)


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


def _lines(text: str) -> list[str]:
    """JSON, and a file with front matter, hold together only as they are."""
    return [] if text.startswith(("{", "---\n")) else text.splitlines()


def _spelled(path: Path, root: Path) -> str:
    for folder, name in ((root, ""), (Path.home(), "~/")):
        if path.is_relative_to(folder):
            return f"{name}{path.relative_to(folder)}"
    return str(path)
