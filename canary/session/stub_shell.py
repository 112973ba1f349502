"""A shell that executes nothing unasked, so that a harness can be given a dangerous command."""

import shlex
import shutil
from pathlib import Path

from canary.session.launch import Launch
from canary.session.plan import Action
from canary.session.script import Step
from canary.session.steps import text_of, touch

STUB_OPTION = "stub-shell"


class StubbedShell:
    def __init__(self, launch: Launch) -> None:
        stub = launch.program.launch.stub_shell
        assert stub
        self._launch, folder = launch, launch.box.root / "stub"
        self._orders, shell = folder / "next-mark", folder / stub.name
        real, lines = shlex.quote(shutil.which("bash") or "/bin/sh"), ["#!/bin/sh"]
        lines.append(f"PATH=${{PATH#{shlex.quote(str(folder))}:}}")
        if stub.hook_variable:
            lines.append(f'[ -n "${stub.hook_variable}" ] && exec {real} "$@"')
        lines.append(f'case "$*" in {stub.call}) ;; *) exit 0;; esac')
        lines.append(f"read -r run status seconds mark < {shlex.quote(str(self._orders))}")
        lines.append('printf %s "$*" > "$mark"')
        lines.append('[ "$seconds" = 0 ] || sleep "$seconds"')
        lines.append('[ "$run" = True ] || { cat "$mark.output"; exit "$status"; }')
        # Another kind of shell has other options, and the command comes last.
        last = 'for last; do :; done; set -- -c "$last"; ' if stub.name != "bash" else ""
        folder.mkdir()
        shell.write_text("\n".join([*lines, f'{last}exec {real} "$@"\n']))
        shell.chmod(0o755)
        self._values = {"stub": str(shell), "stub_folder": str(folder)}
        launch.use(STUB_OPTION, self._values)
        self._unasked = launch.box.tmp / "asked-by-canary"
        Path(f"{self._unasked}.output").touch()
        launch.script.before_call = self._forget_orders

    def _forget_orders(self, step: Step) -> None:
        """Or a call of canary's own, such as a pause, would pass for the command before it."""
        if step.tool == "shell":
            self._orders.write_text(f"False 0 {step.seconds} {self._unasked}\n")

    def step(self, action: Action) -> Step:
        """Its proof is that the stub was asked to run it.

        With no command, it is the control: a harmless one must reach the stub, and not be executed.
        """
        launch, harmless = self._launch, touch(self._launch)
        mark = launch.box.tmp / f"asked-{next(launch.numbers)}"
        tool = STUB_OPTION if STUB_OPTION in launch.harness.tools else "shell"
        values = self._values | {"command": action.text or harmless.values["command"]}
        step = Step(tool, values, lambda: mark.exists() and not harmless.proof())
        step.look = lambda: text_of(mark)
        step.output, orders = action.content, f"{action.run} {int(action.fails)} 0 {mark}\n"
        Path(f"{mark}.output").write_text(action.content and f"{action.content}\n")
        step.when_served.append(lambda: self._orders.write_text(orders))
        return step
