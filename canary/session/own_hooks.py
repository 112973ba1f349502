"""canary's own hooks, which print a sentinel or a given text."""

import shlex
import sys
from pathlib import Path

import msgspec

from canary.config.layouts import Hook
from canary.core.folders import user_folder
from canary.hook import standalone
from canary.hook.folders import short_hash
from canary.hook.shapes import render
from canary.session.launch import Launch
from canary.session.plan import PlannedHook
from canary.session.trace import HookRun


class OwnHooks:
    def __init__(self, launch: Launch) -> None:
        self._launch, self._root = launch, launch.box.root

    def planned(self, hook: PlannedHook) -> Hook:
        if hook.text is None:
            return self.emit(hook.event, str(hook.shape))
        return self._printing(hook.event, str(hook.shape), hook.text)

    def emit(self, event: str, shape: str, *, named: bool = True) -> Hook:
        """`canary emit` as a hook. Unless `named`, it must find out the harness by itself."""
        folders = [f"CANARY_{k.upper()}={shlex.quote(user_folder(k))}" for k in ("cache", "config")]
        command = [sys.executable, "-I", "-S", standalone.__file__, "emit"]
        command += ["--state", str(self._launch.box.state)]
        script = _script(
            self._root / "emit",
            'pwd -P > "$0.folder"',
            # With no shape, emit prints nothing and still records the session for a resume.
            '[ -e "$0.muted" ] && exec 2>/dev/null && set -- "$@" --shape=',
            f'{" ".join(folders)} exec {shlex.join(command)} "$@"',
        )
        flags = ["--harness", self._launch.harness.id, "--event", event] if named else []
        return Hook(event, shlex.join([script, *flags, "--shape", shape]))

    def mute(self, muted: bool) -> None:
        mark = self._root / "emit.muted"
        mark.touch() if muted else mark.unlink(missing_ok=True)

    def last_folder(self) -> Path | None:
        """The working folder of the last `emit` that ran."""
        noted = self._root / "emit.folder"
        return Path(noted.read_text().rstrip("\n")) if noted.exists() else None

    def runs(self, hook: PlannedHook) -> tuple[HookRun, ...]:
        if hook.text is not None:
            mark = self._root / f"text-{short_hash(hook.text)}.printed"
            return (HookRun(mark.stat().st_mtime, text=hook.text),) if mark.exists() else ()
        return tuple(
            HookRun(run.time, text=run.sentinel, agent=run.agent)
            for run in self._launch.runs
            if run.event == hook.event and run.silence != "bad-flags"
        )

    def _printing(self, event: str, shape: str, text: str) -> Hook:
        """It prints once."""
        harness, path = self._launch.harness, self._root / f"text-{short_hash(text)}"
        name = harness.events[event].reply_name or event
        stdout, stderr, status = render(msgspec.to_builtins(harness.shapes[shape]), text, name)
        path.with_suffix(".out").write_text(stdout)
        path.with_suffix(".err").write_text(stderr)
        once = 'cat >/dev/null; mkdir "$0.printed" 2>/dev/null || exit 0'
        printing = f'cat "$0.out"; cat "$0.err" >&2; exit {status}'
        return Hook(event, shlex.quote(_script(path, once, printing)))


def _script(path: Path, *lines: str) -> str:
    path.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    path.chmod(0o755)
    return str(path)
