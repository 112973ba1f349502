"""Exactly what a harness executes for a hook."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from canary.config.setup import ConfiguredHook, Setup

# Where a harness takes a command for a path, any of these makes it start a shell after all.
_NEEDS_A_SHELL = re.compile(r"[ |&;<>$]|^~")


@dataclass(frozen=True)
class Invocation:
    argv: tuple[str, ...]
    env: dict[str, str]  # only what the harness and its settings add
    cwd: Path

    @property
    def shell(self) -> str | None:
        """The shell's name, where it is one that is given a command line."""
        name = os.path.basename(self.argv[0])
        return name if name.endswith("sh") and self.argv[1:-1] == ("-c",) else None

    @property
    def command_line(self) -> str:
        """What the shell is given, or the line that would make a shell do the same."""
        return self.argv[-1] if self.shell else shlex.join(self.argv)


def invocation_of(setup: Setup, hook: ConfiguredHook) -> Invocation:
    """`hook` must be a command hook."""
    env = setup.variables(hook)
    return Invocation(_argv(setup, hook, env), env, setup.working_folder(hook))


def _argv(setup: Setup, hook: ConfiguredHook, env: dict[str, str]) -> tuple[str, ...]:
    running, placeholders = hook.harness.config.running, setup.placeholders(hook)
    command = hook.command or ""
    if hook.arguments is not None:
        # No shell expands anything, and the harness fills in only the variables that are its own.
        own = {n: env[n] for n in running.variables | running.plugin_variables if n in env}
        return tuple(
            _filled(word, own | hook.source.arguments | placeholders)
            for word in (command, *hook.arguments)
        )
    written_in = {name: env[name] for name in setup.rules.written_in if name in env}
    command = _filled(command, written_in | placeholders)
    if running.bare_path_from_config and not _NEEDS_A_SHELL.search(command):
        return (str(hook.source.path.parent / command),)
    for name in (name for name in running.substitutes if name in env):
        command = command.replace(f"${name}", _quoted(env[name]))
    if (choice := setup.rules.keys.shell) and (
        chosen := choice.programs.get(str(hook.handler.get(choice.key)))
    ):
        names = running.variables | running.plugin_variables
        command = _filled(command, {n: f"${{{choice.variable_prefix}{n}}}" for n in names})
        return (*chosen, command + choice.ending)
    return (_login_shell() if running.shell == "$SHELL" else running.shell, "-c", command)


def _filled(text: str, values: dict[str, str]) -> str:
    return re.sub(r"\$\{([^${}]+)\}", lambda found: values.get(found[1], found[0]), text)


def _quoted(value: str) -> str:
    """As npm's shell-quote does. The exact form matters where it lands between other quotes."""
    if "'" in value:
        return '"' + re.sub(r'["\\$`!]', r"\\\g<0>", value) + '"'
    if re.search(r'["\s\\]', value):
        return f"'{value}'"
    return re.sub(r"[#!$&()*,:;<=>?@\[\]^`{|}]", r"\\\g<0>", value)


def _login_shell() -> str:
    """The account's own, whatever the variable says."""
    with suppress(ImportError, KeyError):
        import pwd

        return pwd.getpwuid(os.getuid()).pw_shell or "sh"
    return os.environ.get("SHELL", "sh")
