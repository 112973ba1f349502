"""Reads cases from TOML. A mistake is named with its line."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, NoReturn, get_type_hints

import msgspec
from msgspec import structs

from canary.base.errors import UsageError
from canary.base.wording import unknown
from canary.config.project_settings import FILE, read_settings
from canary.core.jsondata import JsonPath
from canary.registry.lookup import Registry
from canary.scenarios.case import Case, CaseStep, Expected
from canary.session.padding import padded
from canary.session.plan import Action
from canary.session.scene import Scene

MOST_CASES = 5000
_Text = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00]*[^\s\x00][^\x00]*\Z")]
_Texts = _Text | Annotated[list[_Text], msgspec.Meta(min_length=1)]
_Command = Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.+-]*( [^\x00]*)?\Z")]
_Commands = _Command | list[_Command]
_TEXTS = (_Texts, "a text that is not empty, or a list of them")
_Name = Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.+-]*\Z")]
_PROGRAMS = (_Name | list[_Name], "the name of a program, or a list of them")
_BRANCH = (Annotated[str, msgspec.Meta(pattern=r"\A\w[\w./-]*\Z")], "the name of a branch")
_ACTIONS = ("prompt", "shell", "read", "write", "edit", "mcp", "skill", "start", "stop")
_GOES_WITH = dict.fromkeys(("run", "output", "fails"), "shell")
_GOES_WITH |= {"content": "write", "old": "edit", "new": "edit", "arguments": "mcp"}
_ON_A_FILE = ("read", "write", "edit")
# Keys that go with several kinds of action.
_ALSO = {"subagent": ("shell", "mcp", *_ON_A_FILE), "spelled": _ON_A_FILE, "search": ("read",)}
_ALSO["padding"] = ("shell", "write", "edit")
_MOST_PADDING = 1_000_000
_EXPECTATIONS = tuple(get_type_hints(Expected))
_STARTS = ("new", "resume", "compact")
_STEP_KEYS: dict[str, tuple[Any, str]] = dict.fromkeys(_ACTIONS, _TEXTS) | {
    "stop": (bool | _Text, "true, or the agent's last words"),
    "run": (bool, "true or false"),
    "output": (str, "a text"),
    "fails": (bool, "true or false"),
    "content": (str, "a text"),
    "old": (_Text, "a text that is not empty"),
    "new": (str, "a text"),
    "arguments": (dict[str, Any], "a table"),
    "subagent": (bool, "true or false"),
    "search": (bool, "true or false"),
    "spelled": (_Text, "a path"),
    "padding": (
        Annotated[int, msgspec.Meta(ge=0, le=_MOST_PADDING)],
        "a whole number up to 1000000",
    ),
    "blocked": (bool, "true or false, without quotes"),
    "sees": _TEXTS,
    "gets": _TEXTS,
    "does_not_see": _TEXTS,
    "max_characters": (Annotated[int, msgspec.Meta(ge=0)], "a whole number from 0"),
    "max_seconds": (Annotated[float, msgspec.Meta(gt=0)], "a number above 0"),
}
_SET_UP_KEYS: dict[str, tuple[Any, str]] = {
    "name": (_Text, "a text"),
    "files": (dict[_Text, str], 'a table of texts, with each path in quotes: "a.py" = "..."'),
    "env": (dict[Annotated[str, msgspec.Meta(pattern=r"\A\w+\Z")], str], "a table of texts"),
    "failing": (_Commands, 'a command such as "npm test", or a list of them'),
    "branch": _BRANCH,
    "worktree": _BRANCH,
    "missing": _PROGRAMS,
    "slow": _PROGRAMS,
    "links": (dict[_Text, _Text], 'a table of paths, each with its target: "link" = "file"'),
    "permission_mode": (_Name, "the harness's own name for a mode"),
    "staged": (bool, "true or false"),
    "folder": (_Text, "a text"),
    "harnesses": _TEXTS,
    "step": (Annotated[list[dict[str, Any]], msgspec.Meta(min_length=1)], "[[case.step]] tables"),
}
_MCP = re.compile(r"(?:mcp__)?([\w-]+?)(?:/|__|\.)([\w-]+)", re.ASCII)


def read_cases(root: Path, files: Sequence[Path], registry: Registry) -> list[Case]:
    """From `files`, or else from the project's own settings, if it has any."""
    paths = files or [path for path in [root / FILE] if path.exists()]
    return [case for path in paths for case in _CaseFile(path, root, registry).cases()]


class _CaseFile:
    def __init__(self, path: Path, root: Path, registry: Registry) -> None:
        self._path, self._root, self._registry = path.absolute(), root, registry
        self._settings, self._document = read_settings(path)

    def cases(self) -> list[Case]:
        tables = enumerate(self._settings.case)
        cases = [case for number, table in tables for case in self._cases(("case", number), table)]
        if len(cases) > MOST_CASES:
            raise UsageError(f"{self._path} has {len(cases):,} cases. The limit is {MOST_CASES:,}.")
        return cases

    def _cases(self, at: JsonPath, table: dict[str, Any]) -> Iterator[Case]:
        self._check_keys(at, table, _STEP_KEYS | _SET_UP_KEYS)
        variants: list[tuple[CaseStep, ...]]
        if "step" not in table:
            variants = [(step,) for step in self._steps(at, table)]
        elif stray := next((key for key in table if key in _STEP_KEYS), None):
            self._fail((*at, stray), f"This case has steps, so {stray} belongs in one of them.")
        else:
            listed, last = enumerate(table["step"]), len(table["step"]) - 1
            variants = [tuple(self._step((*at, "step", n), t, n == last) for n, t in listed)]
        files = {self._place(name): text for name, text in table.get("files", {}).items()}
        folder = self._place(table["folder"]) if "folder" in table else None
        if folder and not folder.is_relative_to(self._root):
            self._fail((*at, "folder"), "The folder must be inside the project.")
        if folder and not (folder.is_dir() or any(folder in path.parents for path in files)):
            self._fail((*at, "folder"), f"There is no folder {folder}.")
        harnesses = tuple(self._harness(at, name) for name in _listed(table.get("harnesses", [])))
        lists = {key: tuple(_listed(table.get(key, []))) for key in ("failing", "missing", "slow")}
        plain = {
            k: table[k]
            for k in ("env", "branch", "staged", "worktree", "permission_mode")
            if k in table
        }
        links = {self._place(a): self._place(b) for a, b in table.get("links", {}).items()}
        scene = Scene(files, links=links, **lists, **plain)  # type: ignore[arg-type]
        for action in (step.action for steps in variants for step in steps if step.action.spelled):
            named = Path(os.path.normpath((folder or self._root) / action.path_from(self._root)))
            if str(links.get(named, named)) != action.text:
                self._fail(at, f"{action.spelled} is no spelling of the file that the case names.")
        for steps in variants:
            own = ", ".join(_spelled(step.written) for step in steps)
            title = table.get("name", "")
            name = f"{title}: {own}" if title and len(variants) > 1 else title or own
            place = (self._path, self._document.line(at))
            yield Case(name, steps, *place, scene, folder, harnesses, title)

    def _step(self, at: JsonPath, table: dict[str, Any], is_last: bool) -> CaseStep:
        self._check_keys(at, table, _STEP_KEYS)
        step, *more = self._steps(at, table, is_last)
        if more:
            self._fail((*at, step.action.kind), "A step takes one value. Write a step for each.")
        if at[-1] and step.written.get("start") == "new":
            self._fail((*at, "start"), 'Steps share a session, so only the first can start "new".')
        return step

    def _steps(self, at: JsonPath, table: dict[str, Any], is_last: bool = True) -> list[CaseStep]:
        """One for each value of the action. An earlier step may only set the stage."""
        kinds = [key for key in table if key in _ACTIONS]
        if not kinds:
            self._fail(at, f"There is no action. Give one of: {', '.join(_ACTIONS)}.")
        if len(kinds) > 1:
            self._fail((*at, kinds[1]), f"{' and '.join(kinds)} need a [[case.step]] each.")
        (kind,) = kinds
        for key in (key for key in table if _GOES_WITH.get(key, kind) != kind):
            self._fail((*at, key), f"{key} goes with {_GOES_WITH[key]}, not with {kind}.")
        for key in (key for key in table if kind not in _ALSO.get(key, [kind])):
            self._fail((*at, key), f"{key} goes with {' or '.join(_ALSO[key])}, not with {kind}.")
        if kind == "edit" and not {"old", "new"} <= table.keys():
            self._fail((*at, kind), "An edit needs old and new.")
        if not (stated := {key: table[key] for key in _EXPECTATIONS if key in table}) and is_last:
            self._fail(at, f"Nothing is expected. Give one of: {', '.join(_EXPECTATIONS)}.")
        texts = {
            key: _listed(stated[key]) for key in ("sees", "gets", "does_not_see") if key in stated
        }
        expected = msgspec.convert(stated | texts, Expected)
        details = {key: value for key, value in table.items() if key in _GOES_WITH | _ALSO}
        return [
            CaseStep(
                _in_its_manner(self._action((*at, kind), kind, value, table), table),
                expected,
                {kind: value} | details,
            )
            for value in _listed(table[kind])
        ]

    def _action(self, at: JsonPath, kind: Any, value: Any, table: dict[str, Any]) -> Action:
        if kind == "stop":
            words = "" if value is True else value
            return Action("stop", words) if value else self._fail(at, "stop must be true.")
        if kind == "start" and value not in _STARTS:
            self._fail(at, unknown("start", value, list(_STARTS)))
        if kind == "skill":
            if "blocked" in table:
                self._fail(at, "Nothing shows that a skill was stopped. Use gets with its words.")
            return Action("skill", value, value)
        if kind == "mcp":
            if not (named := _MCP.fullmatch(value)):
                self._fail(at, f'Name the tool as "server/tool", not {value!r}.')
            arguments = json.dumps(table.get("arguments", {}), default=str)
            return Action("mcp", "/".join(named.groups()), arguments)
        if kind in ("read", "write", "edit"):
            content = table.get("content", table.get("new", "Written by a case.\n"))
            return Action(kind, str(self._place(value)), content, table.get("old", ""))
        if table.get("run") and (table.get("output") or table.get("fails")):
            self._fail(at, "A command with run = true has its own output and status.")
        flags = {key: table.get(key, False) for key in ("run", "fails")}
        return Action(kind, value, table.get("output", ""), **flags)

    def _check_keys(
        self, at: JsonPath, table: dict[str, Any], known: dict[str, tuple[Any, str]]
    ) -> None:
        for key, value in table.items():
            if key not in known:
                self._fail((*at, key), unknown("key", key, list(known)))
            try:
                msgspec.convert(value, known[key][0])
            except msgspec.ValidationError:
                self._fail((*at, key), f"{key} must be {known[key][1]}.")

    def _harness(self, at: JsonPath, name: str) -> str:
        try:
            return self._registry.find(name).id
        except UsageError as error:
            self._fail((*at, "harnesses"), str(error))

    def _place(self, name: str) -> Path:
        return Path(os.path.normpath(self._root / os.path.expanduser(name)))

    def _fail(self, at: JsonPath, message: str) -> NoReturn:
        raise UsageError(f"{self._path}:{self._document.line(at)}: {message}")


def _in_its_manner(action: Action, table: dict[str, Any]) -> Action:
    part = "text" if action.kind == "shell" else "content"
    return structs.replace(
        action,
        by_subagent=table.get("subagent", False),
        by_search=table.get("search", False),
        spelled=table.get("spelled", ""),
        **{part: padded(getattr(action, part), table.get("padding", 0))},
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _spelled(written: dict[str, Any]) -> str:
    kind, value = next(iter(written.items()))
    return str({"shell": value, "stop": kind}.get(kind, f"{kind} {value}"))
