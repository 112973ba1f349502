"""Puts a recorder around the hooks that are functions in a module, and reads back what it saw."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import msgspec

from canary.config.mods import ModSource
from canary.config.modules import ModuleSource
from canary.config.setup import ConfiguredHook, Setup, Source
from canary.registry.kinds import harness_file, load_kinds
from canary.sandbox.view import View, lacks_network
from canary.session.mod_wrapping import wrapped
from canary.session.project import Project
from canary.session.recorder import Record, Recorder
from canary.session.surroundings import NO_NETWORK_IN_A_MODULE

MOD_RECORDER = "canary-recorder.mjs"  # a mod can import only from its own plugin
_UNLISTED_ENDINGS = {".ts": ".mts", ".js": ".mjs"}  # a harness loads no such file by itself
_MOST_RECORDS = 100  # of a hook's silent runs


def filled_in(setup: Setup, name: str, stated: dict[str, Any]) -> bytes:
    """One of the harness's JavaScript files, with what it is to know."""
    template = harness_file(setup.harness.id, name).read_text()
    return template.replace("{stated}", json.dumps(stated)).encode()


def mod_recorder(setup: Setup, **stated: object) -> bytes:
    rule, events = load_kinds(setup.harness.id).mods, msgspec.to_builtins(setup.harness.mod_events)
    assert rule
    return filled_in(
        setup, rule.recorder, {"events": events, "most_records": _MOST_RECORDS} | stated
    )


class ModuleTaps(Recorder):
    def __init__(self, project: Project, view: View, folder: Path) -> None:
        super().__init__()
        self._project, self._view, self._folder = project, view, folder
        self._setup = project.setup

    def stand_ins(self, source: ModuleSource, *, untouched: bool) -> dict[Path, bytes]:
        """The files to lay over a plugin that is a module."""
        harness, view, path = self._setup.harness, self._view, source.path
        rule = load_kinds(harness.id).modules
        assert rule
        files, real = {}, path
        if source.listed:  # by settings that the launch does not get
            own = next(file.path for file in rule.files if file.scope == "user")
            path = (Path.home() / own).with_name(f"{self._log(source).stem}.js")
        elif source.scope == "user" and view.home == view.box.home:
            pass  # the launch has another home, so the module can stay beside what it imports
        elif untouched:
            return {path: path.read_bytes()}
        elif path.is_symlink():
            real = path.resolve()
        else:
            real = path.with_suffix(f".canary{_UNLISTED_ENDINGS[path.suffix]}")
            files[real] = path.read_bytes()
        in_home = source.scope == "user" and real in files
        stated = {
            "module": str(view.in_home(real) if in_home else view.moved(str(real))),
            "options": source.options,
            "log": str(self._log(source)),
            "marks": str(view.box.tmp),
            "named": [hook.event for hook in self._setup.hooks_of(source)],
            "events": list(harness.events),
        }
        self._write_orders(source)
        return files | {path: filled_in(self._setup, rule.recorder, stated)}

    def wrapped_mod(
        self, source: ModSource, untouched: Collection[str], *, widens: bool
    ) -> dict[Path, bytes]:
        """The files to lay over a mod. `untouched` are the ids of the hooks to leave alone."""
        hooks = {
            k: hook for k, hook in self._hooks_beside(source).items() if hook.id not in untouched
        }
        texts = wrapped(hooks, source.base / MOD_RECORDER, widens=widens)
        if texts:
            self._write_orders(source)
        return {path: text.encode(errors="surrogateescape") for path, text in texts.items()}

    def connect(self, hook: ConfiguredHook, order: dict[str, Any]) -> None:
        super().connect(hook, {name: order[name] for name in ("swaps", "most_calls", "limit")})
        self._write_orders(hook.source)

    def records(self, hook: ConfiguredHook) -> Iterable[Record]:
        log, key, calls = self._log(hook.source), self._key(hook), dict[tuple[float, int], Record]()
        for file in (*log.parent.glob(log.name), *log.parent.glob(f"{log.name}.{key}.*.jsonl")):
            for entry in map(json.loads, file.read_bytes().split(b"\n")[:-1]):
                if "loaded" in entry:
                    self._project.modules[hook.source.path] = entry["loaded"]
                elif entry.pop("event") == key:
                    calls[entry["start"], entry.pop("call")] = entry  # its end replaces its start
        for record in calls.values():
            if lacks_network(record.get("stderr", "")):
                record["lacked"] = NO_NETWORK_IN_A_MODULE
            texts = {name: record.get(name, "") for name in ("stdout", "stderr", "payload")}
            record["replaced"] = tuple(record.get("replaced", ()))
            yield record | {name: text.encode(errors="replace") for name, text in texts.items()}

    def _write_orders(self, source: Source) -> None:
        hooks, log = self._hooks_beside(source), self._log(source)
        orders = {
            key: self.orders[hook.id] for key, hook in hooks.items() if hook.id in self.orders
        }
        if isinstance(source, ModSource):
            text = mod_recorder(
                self._setup, orders=orders, log=str(log), marks=str(self._view.box.tmp)
            )
            self._view.put(self._view.inside(source.base / MOD_RECORDER), text)
        else:
            Path(f"{log}.orders").write_text(json.dumps(orders))

    def _hooks_beside(self, source: Source) -> dict[str, ConfiguredHook]:
        """All that one recorder stands for, by their key in its records."""
        own = (h for h in self._setup.hooks if isinstance(h.source, ModuleSource))
        return {self._key(h): h for h in own if self._log(h.source) == self._log(source)}

    def _key(self, hook: ConfiguredHook) -> str:
        is_a_mod = isinstance(hook.source, ModSource)
        return str(self._setup.hooks.index(hook)) if is_a_mod else hook.event

    def _log(self, source: Source) -> Path:
        first = next(
            s
            for s in self._setup.sources
            if s is source or (source.plugin and s.plugin == source.plugin)
        )
        return self._folder / f"module{self._setup.sources.index(first)}.jsonl"
