"""The hooks that a person has configured for one harness, as seen from one folder."""

import os
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from canary.base.templates import fill
from canary.base.wording import plain_key
from canary.config.document import Document
from canary.core.findings import Finding
from canary.core.git import Checkout
from canary.core.jsondata import JsonPath, spell_path
from canary.core.reasons import Reason
from canary.registry.configuring import ConfigFile, Matching, Scope, SyntaxExtension
from canary.registry.harness import Harness, Role
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.registry.rulebook import Rulebook, load_rulebook


@dataclass(eq=False)
class Source:
    """A config file that exists. The harness may or may not read it from here."""

    path: Path
    file: ConfigFile
    document: Document
    base: Path  # the home, project or plugin folder that `file.path` starts from
    ignored: Reason | None = None  # why the harness does not read it
    plugin_id: str | None = None  # of an installed plugin
    # A plugin's data folder and options: as variables, and as placeholders where no shell runs.
    variables: dict[str, str] = field(default_factory=dict, kw_only=True)
    arguments: dict[str, str] = field(default_factory=dict, kw_only=True)

    @property
    def scope(self) -> Scope:
        return self.file.scope

    @property
    def plugin(self) -> Path | None:
        return self.base if self.scope == "plugin" else None


@dataclass(eq=False)
class ConfiguredHook:
    """One handler as it is written, however wrongly."""

    harness: Harness
    source: Source
    written_event: str
    path: JsonPath  # of the handler
    handler: dict[str, Any]
    group: dict[str, Any] | None = None

    @cached_property
    def id(self) -> str:
        return f"{self.source.path}#{spell_path(self.path)}"

    @property
    def event(self) -> str:
        """The harness's own name for it, if it has one."""
        if self.written_event in (events := self.harness.events):
            return self.written_event
        named = (name for name, event in events.items() if self.written_event in event.aliases)
        return next(named, self.written_event)

    @property
    def role(self) -> Role | None:
        return self.harness.role(self.event)

    @property
    def matching(self) -> Matching:
        """How this hook's matcher is read, which may depend on how its event is spelt."""
        rule = self.harness.config.matching
        if self.written_event != self.event:
            return rule
        star = rule.star if rule.unaliased_star is None else rule.unaliased_star
        return replace(rule, star=star, tools=rule.unaliased_tools or rule.tools)

    @property
    def entry_path(self) -> JsonPath:
        """Of the table that holds the matcher: the group, or the handler where there is none."""
        if self.group is None:
            return self.path
        return self.path[: -2 if isinstance(self.group["hooks"], list) else -1]

    @property
    def matcher(self) -> Any:
        holder = self.handler if self.group is None else self.group
        return holder.get(self.harness.config.matcher_key)

    @property
    def matcher_path(self) -> JsonPath:
        return (*self.entry_path, self.harness.config.matcher_key)

    @property
    def own_script(self) -> str | None:
        """For a script that is a hook by its name: its path from the project or the home."""
        is_one = self.harness.config.layout == "scripts"
        return str(self.source.path.relative_to(self.source.base)) if is_one else None

    @property
    def has_a_type(self) -> bool:
        """Whether "type" says what kind of hook it is. It may name the event instead."""
        return self.harness.config.event_key != "type"

    @property
    def command_key(self) -> str | None:
        config = self.harness.config
        keys = (config.command_key, *config.command_aliases)
        return next((key for key in keys if isinstance(self.handler.get(key), str)), None)

    @property
    def command(self) -> str | None:
        """None unless it is a command hook."""
        is_command = not self.has_a_type or self.handler.get("type", "command") == "command"
        return self.handler[self.command_key] if is_command and self.command_key else None

    @property
    def arguments(self) -> list[str] | None:
        """Where there are any, even none, the command is a program and no shell runs."""
        stated = self.handler.get(self.harness.config.running.arguments_key or "")
        return list(map(str, stated)) if isinstance(stated, list) else None

    @cached_property
    def line(self) -> int:
        return self.source.document.line((*self.path, self.command_key or "type"))

    @property
    def timeout(self) -> float:
        """In seconds, as the harness reads it."""
        rule = self.harness.config.timeout
        stated = next((self.handler[key] for key in rule.keys if key in self.handler), None)
        usual = rule.event_defaults.get(self.event, rule.default)
        if not isinstance(stated, int | float) or isinstance(stated, bool):
            return usual
        if stated <= 0:
            return load_rulebook(self.harness.id).keys.zero_timeout or usual
        large = rule.milliseconds_from is not None and stated >= rule.milliseconds_from
        return stated * (0.001 if large else rule.unit)


@dataclass
class Setup:
    harness: Harness
    start: Path
    checkout: Checkout | None
    sources: list[Source] = field(default_factory=list)
    hooks: list[ConfiguredHook] = field(default_factory=list)
    plugins: dict[Path, str | None] = field(default_factory=dict)  # each with its id, if it has one
    # These are in files that it reads, and a port has left them to another harness.
    set_aside: list[ConfiguredHook] = field(default_factory=list)

    @property
    def root(self) -> Path:
        return self.checkout.root if self.checkout else self.start

    @cached_property
    def rules(self) -> Rulebook:
        return load_rulebook(self.harness.id)

    @cached_property
    def registry(self) -> Registry:
        """For the other harnesses' names. A caller that has one sets it, to save a second read."""
        return Registry()

    @cached_property
    def knowledge(self) -> Knowledge:
        return Knowledge(self.harness, self.registry.folders)

    @property
    def read_hooks(self) -> list[ConfiguredHook]:
        """Those in the files that the harness reads."""
        return [hook for hook in self.hooks if not hook.source.ignored]

    def without(self, is_left_out: Callable[[Source], bool]) -> "Setup":
        other = copy(self)
        other.sources = [each for each in self.sources if not is_left_out(each)]
        other.hooks = [each for each in self.hooks if not is_left_out(each.source)]
        return other

    def hooks_of(self, source: Source) -> tuple[ConfiguredHook, ...]:
        return tuple(hook for hook in self.hooks if hook.source is source)

    def affected_by(self, finding: Finding) -> list[ConfiguredHook]:
        ids = set(finding.hooks)
        return [hook for hook in self.hooks if hook.id in ids]

    def source_of(self, finding: Finding) -> Source:
        """For one of doctor's findings about this setup."""
        return next(source for source in self.sources if str(source.path) == finding.extra["file"])

    def rejected_extensions(self, source: Source) -> dict[SyntaxExtension, int]:
        """What the file has beyond its strict format and this harness does not take, by line."""
        accepts = (
            self.harness.config.accepts if source.file.accepts is None else source.file.accepts
        )
        if source.path.suffix == ".toml":
            accepts = [*accepts, "bom"]
        return {name: at for name, at in source.document.extensions.items() if name not in accepts}

    def settings(self) -> list[Source]:
        """The files whose settings count, the one that has the last word first."""
        order = ("managed", "local", "project", "user")
        read = [s for s in reversed(self.sources) if not (s.ignored or self.rejected_extensions(s))]
        return [source for scope in order for source in read if source.scope == scope]

    def working_folder(self, hook: ConfiguredHook) -> Path:
        running = self.harness.config.running
        folders = {"start": self.start, "root": self.root, "config-folder": hook.source.path.parent}
        folders["plugin"] = hook.source.base
        folder = folders[running.scope_cwd.get(hook.source.scope, running.cwd)]
        stated = hook.handler.get(running.cwd_key or "")
        return folder / stated if isinstance(stated, str) else folder

    def values(self, hook: ConfiguredHook) -> dict[str, str]:
        """For the placeholders of [config.running]."""
        places = {"root": self.root, "start": self.start, "plugin": hook.source.plugin or ""}
        return {name: str(place) for name, place in places.items()} | {"event": hook.event}

    def placeholders(self, hook: ConfiguredHook) -> dict[str, str]:
        """What the harness writes into a plugin's command in place of ${name}."""
        stated = hook.source.file.placeholders or self.harness.config.running.plugin_placeholders
        values = self.values(hook)
        return fill(stated, values) if hook.source.plugin else {}

    def variables(self, hook: ConfiguredHook) -> dict[str, str]:
        """What the harness adds to the hook's environment."""
        running, values = self.harness.config.running, self.values(hook)
        added = running.variables | (running.plugin_variables if hook.source.plugin else {})
        stated = hook.handler.get(running.handler_env_key or "")
        own = {n: str(v) for n, v in stated.items()} if isinstance(stated, dict) else {}
        return {**self.configured_variables, **own, **hook.source.variables, **fill(added, values)}

    @property
    def configured_variables(self) -> dict[str, str]:
        key = self.harness.config.running.env_key
        found: dict[str, str] = {}
        for source in self.sources:
            stated = source.document.get((key,)) if key and not source.ignored else None
            if isinstance(stated, dict):
                found |= {name: str(value) for name, value in stated.items()}
        return found

    def spell(self, path: Path) -> str:
        """The shortest way to name the file from the start folder."""
        if path.is_relative_to(self.root):
            return os.path.relpath(path, self.start)
        home = Path.home()
        return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)


def hooks_in(harness: Harness, source: Source) -> Iterator[ConfiguredHook]:
    """Goes by the structure that is there, so a hook in the wrong layout is still listed."""
    stray = stray_root(harness, source)
    roots = hook_roots(harness, source)
    if stray is not None:
        roots = [root for root in roots if not (root and root[0] in harness.events)] + [stray]
    for root in roots:
        table = source.document.get(root)
        if root == stray and isinstance(table, dict):
            table = {key: value for key, value in table.items() if _holds_hooks(harness, value)}
        if isinstance(table, list):
            for path, entry in _tables(table, root):
                event = str(entry.get(harness.config.event_key, ""))
                if not isinstance(entry.get("hooks"), list):
                    yield ConfiguredHook(harness, source, event, path, entry)
                    continue
                for inner, handler in _tables(entry["hooks"], (*path, "hooks")):
                    yield ConfiguredHook(harness, source, event, inner, handler, entry)
        for event, entries in table.items() if isinstance(table, dict) else ():
            for path, entry in _tables(entries, (*root, event)):
                if "hooks" in entry:
                    for inner, handler in _tables(entry["hooks"], (*path, "hooks")):
                        yield ConfiguredHook(harness, source, event, inner, handler, entry)
                elif isinstance(entries, list) or event in harness.events:
                    yield ConfiguredHook(harness, source, event, path, entry)


def stray_root(harness: Harness, source: Source) -> JsonPath | None:
    """Where the file has events too high or too deep. Their names may be wrong as well."""
    roots, known = hook_roots(harness, source), set(map(plain_key, event_names(harness)))
    for root in (each for each in _tables_near_the_top(harness, source) if each not in roots):
        for name, value in source.document.get(root).items():
            is_clear = root in ((), ("hooks",)) and _holds_hooks(harness, value, clearly=True)
            is_an_event = plain_key(str(name)) in known and _holds_hooks(harness, value)
            is_usual = any((*root, name) == each[: len(root) + 1] for each in roots)
            if (is_clear or is_an_event) and not is_usual:
                return root
    return None


def _tables_near_the_top(harness: Harness, source: Source) -> Iterator[JsonPath]:
    """A manifest and a TOML file have tables of their own, in which hooks may rightly stand."""
    is_plain = source.path.suffix == ".json" and not harness.config.any_root
    pending: list[JsonPath] = [()]
    for path in pending:
        if isinstance(table := source.document.get(path), dict):
            if path in ((), ("hooks",)) or (is_plain and source.file.root in (None, ["hooks"])):
                yield path
            pending += [(*path, key) for key in table if len(path) < 2]


def event_names(harness: Harness) -> set[str]:
    """With their aliases."""
    return {name for key, event in harness.events.items() for name in (key, *event.aliases)}


def _holds_hooks(harness: Harness, value: Any, *, clearly: bool = False) -> bool:
    """Other settings have lists of commands too."""
    keys = {"hooks", "command", harness.config.command_key}
    items = [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
    if clearly:
        return any(isinstance(e.get("hooks"), list) or e.get("type") == "command" for e in items)
    return any(keys & each.keys() for each in items)


def hook_roots(harness: Harness, source: Source) -> list[JsonPath]:
    if harness.config.any_root and isinstance(source.document.data, dict):
        return [(name,) for name in source.document.data]
    return [usual_root(harness, source.file)]


def usual_root(harness: Harness, file: ConfigFile) -> JsonPath:
    return tuple(harness.config.root if file.root is None else file.root)


def is_grouped(harness: Harness, file: ConfigFile, event: str) -> bool:
    """Whether the event's handlers belong inside a "hooks" list."""
    config = harness.config
    return (file.layout or config.layout) == "grouped" and event not in config.flat_events


def _tables(value: Any, path: JsonPath) -> list[tuple[JsonPath, dict[str, Any]]]:
    if isinstance(value, dict):
        return [(path, value)]  # a table where a list of them belongs
    items = enumerate(value) if isinstance(value, list) else ()
    return [((*path, index), item) for index, item in items if isinstance(item, dict)]
