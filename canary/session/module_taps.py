"""Puts a recorder in the place of each plugin that is a module, and reads back what it saw."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from canary.config.modules import ModuleSource
from canary.config.setup import ConfiguredHook, Source
from canary.core.folders import registries
from canary.registry.kinds import load_kinds
from canary.sandbox.view import View, lacks_network
from canary.session.project import Project
from canary.session.recorder import Record, Recorder
from canary.session.surroundings import NO_NETWORK_IN_A_MODULE

_UNLISTED_ENDINGS = {".ts": ".mts", ".js": ".mjs"}  # a harness loads no such file by itself


class ModuleTaps(Recorder):
    def __init__(self, project: Project, view: View, folder: Path) -> None:
        super().__init__()
        self._project, self._view, self._folder = project, view, folder

    def stand_ins(self, source: ModuleSource, *, untouched: bool) -> dict[Path, bytes]:
        """The files to lay over the person's."""
        harness, view, path = self._project.setup.harness, self._view, source.path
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
            "named": [hook.event for hook in self._project.setup.hooks_of(source)],
            "events": list(harness.events),
        }
        places = (Path(each, harness.id, rule.recorder) for each in reversed(registries()))
        template = next(filter(Path.is_file, places)).read_text()
        self._write_orders(source)
        return files | {path: template.replace("{stated}", json.dumps(stated)).encode()}

    def connect(self, hook: ConfiguredHook, order: dict[str, Any]) -> None:
        super().connect(hook, {name: order[name] for name in ("swaps", "most_calls", "limit")})
        self._write_orders(hook.source)

    def records(self, hook: ConfiguredHook) -> Iterable[Record]:
        log, calls = self._log(hook.source), dict[tuple[float, int], Record]()
        lines = log.read_bytes().split(b"\n")[:-1] if log.exists() else []
        for entry in map(json.loads, lines):
            if "loaded" in entry:
                self._project.modules[hook.source.path] = entry["loaded"]
            elif entry.pop("event") == hook.event:
                calls[entry["start"], entry.pop("call")] = entry  # its end replaces its start
        for record in calls.values():
            record["lacked"] = (
                NO_NETWORK_IN_A_MODULE if lacks_network(record.get("stderr", "")) else None
            )
            texts = {name: record.get(name, "") for name in ("stdout", "stderr", "payload")}
            yield record | {name: text.encode(errors="replace") for name, text in texts.items()}

    def _write_orders(self, source: Source) -> None:
        hooks = self._project.setup.hooks_of(source)
        orders = {hook.event: self.orders[hook.id] for hook in hooks if hook.id in self.orders}
        Path(f"{self._log(source)}.orders").write_text(json.dumps(orders))

    def _log(self, source: Source) -> Path:
        return self._folder / f"module{self._project.setup.sources.index(source)}.jsonl"
