"""Puts a tap in front of each hook, and reads back what the taps saw."""

import marshal
import math
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from canary.config.front_matter import owner_of
from canary.config.kinds import Kind, kind_of
from canary.config.matchers import TOOL_ROLES, may_match
from canary.config.setup import ConfiguredHook
from canary.hook.firing import TURN_END_ROLES, is_false_turn_end
from canary.hook.payload import parse_payload
from canary.registry.kinds import load_kinds
from canary.sandbox.attempts import HOOK_VARIABLE, Attempt
from canary.sandbox.process import in_session
from canary.session.judgments import Judgments
from canary.session.loading_plugins import invocation_inside
from canary.session.module_taps import ModuleTaps
from canary.session.nested_agents import NESTED_VARIABLE
from canary.session.recorder import Record, Recorder
from canary.session.relay import Relay
from canary.session.surroundings import Surroundings
from canary.session.trace import MOST_CONTINUATIONS, HookRun
from canary.tap import start

_CLOCK_LAG = 0.004  # of a file's time behind the clock, in seconds
_TAP_LAG = 0.1  # from the start of a run to that of the hook itself
_NOT_IN_A_NESTED_AGENT = f'[ -z "${HOOK_VARIABLE}${NESTED_VARIABLE}" ] || exit 0'


def identity(hook: ConfiguredHook) -> tuple[object, ...]:
    """Hooks that a harness may take for one and the same must still look alike when tapped."""
    if hook.command is None:
        return (hook.id,)
    return hook.event, hook.command, owner_of(hook) or hook.source.plugin, str(hook.arguments)


class Taps:
    def __init__(self, around: Surroundings, env: dict[str, str] | None = None) -> None:
        self._around, self._env, project, view = around, env or {}, around.project, around.view
        self._left_running: set[float] = set()  # by the start of each run that did
        self._project, self._view, self._hooks = project, view, project.hooks
        self._folder = folder = view.box.root / "taps"
        self._setup = setup = project.setup
        self._numbers = {key: n for n, key in enumerate(dict.fromkeys(map(identity, setup.hooks)))}
        folder.mkdir()
        self.moved_scripts: dict[str, Path] = {}  # by hook: where it is, once a tap has its name
        self.relay, self.modules = Relay(str(view.box.tmp)), ModuleTaps(project, view, folder)
        self.judgments = Judgments(load_kinds(setup.harness.id).judged)
        self._recorders: dict[Kind | None, Recorder] = {
            "http": self.relay,
            "judged": self.judgments,
            "function": self.modules,
        }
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
        launch_env: dict[str, str] | None,
        limit: float,
        swaps: Sequence[tuple[str, str]] = (),
        stops: int = 1,
    ) -> None:
        """Until this, the hook's tap only notes that it fired.

        The hook gets the person's environment, and what the harness adds to `launch_env`. With no
        `launch_env`, it gets the harness's. `swaps` are commands that the harness holds, each with
        the one to show the hook instead. `stops` is how often the plan ends a turn.
        """
        hook = self._hooks[hook_id]
        order: dict[str, Any] = {
            "env": self._environment() | {HOOK_VARIABLE: self.path(hook).name},
            "launch_env": launch_env,
            "watched": self._view.watched(),
            "limit": limit,
            "swaps": list(swaps),
            "call_prefix": f"{self.path(hook).name}.call.",
            "most_calls": MOST_CONTINUATIONS + stops - 1 if hook.role in TURN_END_ROLES else 100,
        }
        if recorder := self._recorders.get(kind_of(hook)):
            recorder.connect(hook, order)
            return
        order["command"] = list(invocation_inside(self._setup, hook, self._view).argv)
        if moved := self.moved_scripts.get(hook.id):
            order["command"] = [*shlex.split(hook.command or "")[:-1], str(moved)]
        self.path(hook).with_suffix(".order").write_bytes(marshal.dumps(order))
        python = shlex.join([sys.executable, "-I", "-S", start.__file__])
        self._write(hook, f': > "$0.started.$$"\nexec {python} "$0"')

    def runs(self, hook_id: str) -> tuple[HookRun, ...]:
        """Twins share a tap, so each takes the runs that its own matcher lets through."""
        hook = self._hooks[hook_id]
        records = sorted(self._records(hook), key=lambda record: record["start"])
        attempts = self._around.attempts
        runs = [self._as_run(r, self._attempts_of(hook, r, records, attempts)) for r in records]
        if (
            hook.role in TOOL_ROLES
            and sum(identity(h) == identity(hook) for h in self._setup.hooks) > 1
        ):
            names = ((run, run.payload.get("tool_name")) for run in runs)
            runs = [run for run, name in names if not name or may_match(hook, str(name))]
        if hook.role in TURN_END_ROLES:
            signs = self._setup.knowledge.reply("not_a_turn_end")
            runs = [run for run in runs if not is_false_turn_end(run.payload, signs)] or runs
        return tuple(runs)

    def end_strays(self) -> None:
        """Ends what the hooks left running. A process that began later only reuses an id."""
        self.relay.close()
        if self._project.sandbox.ends_strays:
            return
        for record in (each for hook in self._setup.hooks for each in self._records(hook)):
            strays = in_session(record["session"]) if "session" in record else []
            for pid in record.get("strays", ()):
                with suppress(psutil.Error):
                    strays.append(psutil.Process(pid))
            for stray in strays:
                with suppress(psutil.Error):
                    if stray.create_time() < record["start"] + record.get("seconds", 0) + 2:
                        self._left_running.add(record["start"])
                        for member in (*stray.children(recursive=True), stray):
                            member.kill()

    def _attempts_of(
        self, hook: ConfiguredHook, record: Record, every: list[Record], attempts: list[Attempt]
    ) -> Iterator[Attempt]:
        """What bears the hook's name belongs to its latest run, even after that has ended."""
        began, is_module = record["start"], kind_of(hook) == "function"
        following = min((r["start"] for r in every if r["start"] > began), default=math.inf)
        for each in (each for each in attempts if each.time >= began):
            if each.hook == self.path(hook).name:
                is_own = each.time < following
            else:
                is_own = each.time <= began + (record.get("seconds") or 0) + _TAP_LAG
                is_own &= each.hook is None or (is_module and not each.hook)
            if is_own:
                yield each

    def _records(self, hook: ConfiguredHook) -> Iterator[dict[str, Any]]:
        if recorder := self._recorders.get(kind_of(hook)):
            yield from recorder.records(hook)
            return
        tap = self.path(hook)
        for mark in self._folder.glob(f"{tap.name}.started.*"):
            record = tap.with_suffix(f".call{mark.suffix}")
            begun = {"start": mark.stat().st_mtime + _CLOCK_LAG, "ending": "killed"}
            yield begun | (marshal.loads(record.read_bytes()) if record.exists() else {})
        for mark in self._folder.glob(f"{tap.name}.muted.*"):
            began = mark.stat().st_mtime + _CLOCK_LAG
            yield {"start": began, "ending": "muted", "payload": mark.read_bytes()}

    def _write(self, hook: ConfiguredHook, body: str) -> None:
        self.path(hook).write_text(f"#!/bin/sh\n{_NOT_IN_A_NESTED_AGENT}\n{body}\n")
        self.path(hook).chmod(0o755)

    def _environment(self) -> dict[str, str]:
        real = {str(self._setup.root), str(self._setup.start)}
        env = self._around.env(self._env | self._setup.configured_variables)
        env = {name: self._view.moved(v) if v in real else v for name, v in env.items()}
        return env | {"CANARY_STATE": str(self._folder / "state")}

    def _as_run(self, record: Record, attempts: Iterable[Attempt]) -> HookRun:
        raw = [record.pop(name, b"") for name in ("stdout", "stderr")]
        stdout, stderr = (each.decode(errors="replace") for each in raw)
        binary = "\0" in stdout + stderr or (stdout + stderr).encode() != b"".join(raw)
        record["payload"] = parse_payload(record.get("payload", b"")) or {}
        record.pop("session", None)
        strays = record.pop("strays", ())
        record["left_running"] = bool(strays) or record["start"] in self._left_running
        complaint = f"{stderr[-4000:]}\n{stdout[-4000:] if record.get('status') else ''}"
        account = self._around.account(attempts, complaint)
        record |= {name: record.get(name) or value for name, value in account.items()}
        if inner := record.pop("wrapped", None):
            said = {name: inner[name].decode(errors="replace") for name in ("stdout", "stderr")}
            record["wrapped"] = HookRun(start=record["start"], status=inner["status"], **said)
        return HookRun(**record, stdout=stdout, stderr=stderr, binary=binary)
