"""Puts a tap in front of each hook, and reads back what the taps saw."""

import marshal
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from canary.config.matchers import TOOL_ROLES, matches
from canary.config.setup import ConfiguredHook
from canary.core.git import is_git_location
from canary.hook import standalone
from canary.hook.firing import TURN_END_ROLES
from canary.hook.payload import parse_payload
from canary.scripts.invocation import invocation_of
from canary.session.replica import Replica
from canary.session.trace import MOST_CONTINUATIONS, HookRun

_CLOCK_LAG = 0.004  # of a file's time behind the clock, in seconds


def identity(hook: ConfiguredHook) -> tuple[object, ...]:
    """Hooks that a harness may take for one and the same must still look alike when tapped."""
    return hook.event, hook.command, hook.source.plugin, str(hook.arguments)


class Taps:
    def __init__(self, replica: Replica, folder: Path) -> None:
        self._replica, self._folder, self._hooks = replica, folder, replica.project.hooks
        self._setup = setup = replica.project.setup
        self._numbers = {key: n for n, key in enumerate(dict.fromkeys(map(identity, setup.hooks)))}
        folder.mkdir()
        for hook in setup.hooks:
            self._write(hook, 'cat > "$0.muted.$$"')

    def path(self, hook: ConfiguredHook) -> Path:
        return self._folder / f"hook{self._numbers[identity(hook)]}"

    def command(self, hook: ConfiguredHook) -> str:
        """A harness may refuse a command for the variables in it, so they stay, in a comment."""
        if hook.arguments is not None:
            return str(self.path(hook))
        tap, command = shlex.quote(str(self.path(hook))), hook.command or ""
        if self._setup.rules.skips_unset_variables and "$" in command:
            # All of it: a variable that the command itself assigns is no ground for refusal.
            # Nor is one that the person has, and that only this launch lacks.
            named = re.sub(r"\$\{?(\w+)", lambda m: "" if m[1] in os.environ else m[0], command)
            return f"{tap} # ; {'; '.join(named.splitlines())}"
        return tap

    def connect(
        self,
        hook_id: str,
        launch_env: dict[str, str],
        limit: float,
        pretend: tuple[str, str] | None,
    ) -> None:
        """Until this, the hook's tap only notes that it fired."""
        hook = self._hooks[hook_id]
        order = {
            "command": list(map(self._replica.moved, invocation_of(self._setup, hook).argv)),
            "env": self._environment(),
            "launch_env": launch_env,
            "limit": limit,
            "pretend": pretend,
            "call_prefix": f"{self.path(hook).name}.call.",
            "most_calls": MOST_CONTINUATIONS if hook.role in TURN_END_ROLES else 100,
        }
        self.path(hook).with_suffix(".order").write_bytes(marshal.dumps(order))
        python = shlex.join([sys.executable, "-I", "-S", standalone.__file__, "tap"])
        self._write(hook, f': > "$0.started.$$"\nexec {python} "$0"')

    def runs(self, hook_id: str) -> tuple[HookRun, ...]:
        """Twins share a tap, so each takes the runs that its own matcher lets through."""
        hook = self._hooks[hook_id]
        runs = [_as_run(record) for record in self._records(hook)]
        if (
            hook.role in TOOL_ROLES
            and sum(identity(h) == identity(hook) for h in self._setup.hooks) > 1
        ):
            names = ((run, run.payload.get("tool_name")) for run in runs)
            runs = [run for run, name in names if not name or matches(hook, str(name)) is not False]
        return tuple(sorted(runs, key=lambda run: run.start))

    def end_strays(self) -> None:
        """Ends what the hooks left running. A process that began later only reuses an id."""
        for record in (each for hook in self._setup.hooks for each in self._records(hook)):
            for pid in record.get("strays", ()):
                with suppress(psutil.Error):
                    stray = psutil.Process(pid)
                    if stray.create_time() < record["start"] + record["seconds"] + 2:
                        for member in (*stray.children(recursive=True), stray):
                            member.kill()

    def _records(self, hook: ConfiguredHook) -> Iterator[dict[str, Any]]:
        tap = self.path(hook)
        for mark in self._folder.glob(f"{tap.name}.started.*"):
            record = tap.with_suffix(f".call{mark.suffix}")
            begun = {"start": mark.stat().st_mtime + _CLOCK_LAG, "ending": "killed"}
            yield begun | (marshal.loads(record.read_bytes()) if record.exists() else {})
        for mark in self._folder.glob(f"{tap.name}.muted.*"):
            start = mark.stat().st_mtime + _CLOCK_LAG
            yield {"start": start, "ending": "muted", "payload": mark.read_bytes()}

    def _write(self, hook: ConfiguredHook, body: str) -> None:
        self.path(hook).write_text(f"#!/bin/sh\n{body}\n")
        self.path(hook).chmod(0o755)

    def _environment(self) -> dict[str, str]:
        real = {str(self._setup.root), str(self._setup.start)} - {str(Path.home())}
        env = {
            name: self._replica.moved(value) if value in real else value
            for name, value in (dict(os.environ) | self._setup.configured_variables).items()
            if not is_git_location(name)
        }
        # From inside a linked folder such as .venv, git must not find the real repository.
        ceilings = [*(e for e in real if e == str(self._setup.root)), str(self._replica.top)]
        env["GIT_CEILING_DIRECTORIES"] = os.pathsep.join(ceilings)
        return env | {"CANARY_STATE": str(self._folder / "state")}


def _as_run(record: dict[str, Any]) -> HookRun:
    raw = [record.pop(name, b"") for name in ("stdout", "stderr")]
    stdout, stderr = (each.decode(errors="replace") for each in raw)
    binary = "\0" in stdout + stderr or (stdout + stderr).encode() != b"".join(raw)
    record["payload"] = parse_payload(record.get("payload", b"")) or {}
    record["left_running"] = bool(record.pop("strays", ()))
    return HookRun(**record, stdout=stdout, stderr=stderr, binary=binary)
