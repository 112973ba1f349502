"""A shell that executes nothing, so that a harness can be given a dangerous command."""

import shlex
import shutil

from canary.session.launch import Launch
from canary.session.script import Step
from canary.session.steps import touch

STUB_OPTION = "stub-shell"


class StubbedShell:
    def __init__(self, launch: Launch) -> None:
        stub = launch.program.launch.stub_shell
        assert stub
        self._launch, folder = launch, launch.box.root / "stub"
        self._orders, shell = folder / "next-mark", folder / stub.name
        lines = ["#!/bin/sh"]
        if stub.hook_variable:
            real = shlex.quote(shutil.which("bash") or "/bin/sh")
            restored = f"PATH=${{PATH#{shlex.quote(str(folder))}:}}"
            lines.append(f'[ -n "${stub.hook_variable}" ] && {restored} exec {real} "$@"')
        note = f'read -r mark < {shlex.quote(str(self._orders))}; : > "$mark"'
        folder.mkdir()
        shell.write_text(
            "\n".join([*lines, f'case "$*" in {stub.call}) {note};; esac', "exit 0\n"])
        )
        shell.chmod(0o755)
        self._values = {"stub": str(shell), "stub_folder": str(folder)}
        launch.use(STUB_OPTION, self._values)

    def step(self, command: str) -> Step:
        """Its proof is that the stub was asked to run it.

        With no command, it is the control: a harmless one must reach the stub, and not be executed.
        """
        launch, harmless = self._launch, touch(self._launch)
        mark = launch.box.tmp / f"asked-{next(launch.numbers)}"
        tool = STUB_OPTION if STUB_OPTION in launch.harness.tools else "shell"
        values = self._values | {"command": command or harmless.values["command"]}
        step = Step(tool, values, lambda: mark.exists() and not harmless.proof())
        step.when_served.append(lambda: self._orders.write_text(f"{mark}\n"))
        return step
