"""Puts a tap in front of each hook, and reads back what the taps saw."""

import marshal
import os
import re
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from canary.config.setup import ConfiguredHook, Setup
from canary.core.git import is_git_location
from canary.hook import standalone
from canary.hook.firing import TURN_END_ROLES
from canary.hook.payload import parse_payload
from canary.verify.replica import Replica

# A turn-end hook that has kept the turn going this often is left out from then on.
MOST_CONTINUATIONS = 3


@dataclass
class Call:
    """One run of a hook. `ending` is "killed" where the harness ended it."""

    start: float
    payload: dict[str, Any] = field(default_factory=dict)
    ending: str = "killed"
    status: int | None = None
    seconds: float | None = None
    stdout: bytes = b""
    stderr: bytes = b""
    holds_output: bool = False
    strays: list[int] = field(default_factory=list)


def identity(hook: ConfiguredHook) -> tuple[object, ...]:
    """Hooks that a harness may take for one and the same must still look alike when tapped."""
    return hook.event, hook.command, hook.source.plugin, str(arguments(hook))


def arguments(hook: ConfiguredHook) -> list[str] | None:
    stated = hook.handler.get(hook.harness.config.running.arguments_key or "")
    return list(map(str, stated)) if isinstance(stated, list) else None


class Taps:
    def __init__(self, setup: Setup, replica: Replica, folder: Path) -> None:
        self._setup, self._replica, self._folder = setup, replica, folder
        self._numbers = {key: n for n, key in enumerate(dict.fromkeys(map(identity, setup.hooks)))}
        folder.mkdir()
        for hook in setup.hooks:
            self._write(hook, 'cat > "$0.muted.$$"')

    def path(self, hook: ConfiguredHook) -> Path:
        return self._folder / f"hook{self._numbers[identity(hook)]}"

    def command(self, hook: ConfiguredHook) -> str:
        """A harness may refuse a command for the variables in it, so they stay, in a comment."""
        if arguments(hook) is not None:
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
        hook: ConfiguredHook,
        launch_env: dict[str, str],
        limit: float,
        pretend: tuple[str, str] | None,
    ) -> None:
        """Until this, the hook's tap only notes that it fired."""
        order = {
            "command": self._command_line(hook),
            "substitutes": hook.harness.config.running.substitutes,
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

    def calls(self, hook: ConfiguredHook) -> list[Call]:
        tap, found = self.path(hook), []
        for mark in self._folder.glob(f"{tap.name}.started.*"):
            record = tap.with_suffix(f".call{mark.suffix}")
            fields = marshal.loads(record.read_bytes()) if record.exists() else {}
            fields["payload"] = parse_payload(fields.get("payload", b"")) or {}
            fields.setdefault("start", mark.stat().st_mtime)
            found.append(Call(**fields))
        for mark in self._folder.glob(f"{tap.name}.muted.*"):
            payload = parse_payload(mark.read_bytes()) or {}
            found.append(Call(mark.stat().st_mtime, payload, "muted"))
        return sorted(found, key=lambda call: call.start)

    def end_strays(self) -> None:
        """Ends what the hooks left running. A process that began later only reuses an id."""
        for call in (call for hook in self._setup.hooks for call in self.calls(hook)):
            for pid in call.strays:
                with suppress(psutil.Error):
                    stray = psutil.Process(pid)
                    if stray.create_time() < call.start + (call.seconds or 0) + 2:
                        for member in (*stray.children(recursive=True), stray):
                            member.kill()

    def _write(self, hook: ConfiguredHook, body: str) -> None:
        self.path(hook).write_text(f"#!/bin/sh\n{body}\n")
        self.path(hook).chmod(0o755)

    def _command_line(self, hook: ConfiguredHook) -> list[str]:
        running = hook.harness.config.running
        command = self._replica.moved(self._setup.command_of(hook))
        if (words := arguments(hook)) is not None:
            known = {f"${{{name}}}": value for name, value in self._setup.variables(hook).items()}
            pattern = "|".join(map(re.escape, known)) or "(?!)"
            filled = (
                re.sub(pattern, lambda m: known[m[0]], w) for w in [hook.command or "", *words]
            )
            return list(map(self._replica.moved, filled))
        if running.bare_path_from_config and not re.search(r"[\s|&;<>$]|^~", command):
            return [self._replica.moved(str(hook.source.path.parent / (hook.command or "")))]
        # The harness would have written these in, and need not set them.
        for name, value in self._setup.variables(hook).items():
            if name in self._setup.rules.written_in:
                parts = re.split(rf"\$\{{{name}\}}|\${name}\b", command)
                command = self._replica.moved(value).join(parts)
        shell = _login_shell() if running.shell == "$SHELL" else running.shell
        return [shell, "-c", command]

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


def _login_shell() -> str:
    """The account's own, whatever the variable says."""
    with suppress(ImportError, KeyError):
        import pwd

        return pwd.getpwuid(os.getuid()).pw_shell or "sh"
    return os.environ.get("SHELL", "sh")
