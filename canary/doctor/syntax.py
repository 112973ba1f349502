"""Command rules about code that its shell or interpreter cannot read."""

import os
import re
import shlex
from collections.abc import Iterator

from canary.config.setup import ConfiguredHook, Setup
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.doctor.commands import rewritten
from canary.doctor.findings import about
from canary.scripts import parsers
from canary.scripts.parsers import Bashism, ParseError
from canary.scripts.shell import ShellScript, parse
from canary.scripts.sources import Code, code_of

# Code that hands itself to another program, or tests which shell it has, knows what it is doing.
_HANDS_OVER = re.compile(r"""\bexec\W*\s[^\s<>\d]|BASH_VERSION|\$\{?BASH\b|\balias\s""")
_ANSWERING = ("exit", "return", "echo", "printf")


def check(setup: Setup) -> Iterator[Finding]:
    for hook in (hook for hook in setup.read_hooks if hook.command):
        for code in code_of(setup, hook):
            if finding := _unreadable(setup, hook, code):
                yield finding
                if not finding.advice:
                    break


def _unreadable(setup: Setup, hook: ConfiguredHook, code: Code) -> Finding | None:
    name, runner = os.path.basename(code.runner), parsers.trusted(code.runner)
    if not runner or "\0" in code.text:
        return None
    if code.start and "/" not in code.runner and code.start.state.which(name) != runner:
        return None  # the hook has a PATH of its own, or the harness's settings give it one
    if name.startswith("python"):
        error = parsers.python_error(runner, code.text)
        return _broken(setup, hook, code, error, "Mend that line.") if error else None
    if name not in ("sh", "dash", "bash"):
        return None
    if error := parsers.shell_error(runner, code.text):
        if not _is_reached(code, error):
            return None
        bash = parsers.trusted("bash") if name != "bash" else None
        fix = "Mend that line."
        if "\r\n" in code.text:
            fix = "Give it Unix line ends."
        elif bash and not parsers.shell_error(bash, code.text):
            fix = _with_bash(setup, hook, code)
        return _broken(setup, hook, code, error, fix)
    return None if name == "bash" else _needs_bash(setup, hook, code, runner)


def _is_reached(code: Code, error: ParseError) -> bool:
    """Tells whether the shell gets to the error, since it reads a line only after those before."""
    before = "\n".join(code.text.split("\n")[: error.line - 1])
    commands = parse(before).commands
    joints = [";", *(command.then for command in commands)]
    ends = any(
        c.name == "exit" and joint == ";" for c, joint in zip(commands, joints, strict=False)
    )
    return not (ends or _HANDS_OVER.search(before))


def _broken(setup: Setup, hook: ConfiguredHook, code: Code, error: ParseError, fix: str) -> Finding:
    detail = f"{_reader(code)} cannot parse {_place(setup, code, error.line)}: {error.message}"
    optional = bool(code.start and code.start.optional)
    return about(setup, hook, Reason.SYNTAX_ERROR, f"{detail.rstrip('.')}.", fix, advice=optional)


def _needs_bash(setup: Setup, hook: ConfiguredHook, code: Code, shell: str) -> Finding | None:
    script = parse(code.text)
    used = [] if _HANDS_OVER.search(code.text) else list(parsers.bashisms(script))
    if not used:
        return None
    lacking = [each for each in used if not parsers.has(shell, each.sample)]
    harmful = [each for each in lacking if each.fatal or _decides(script, each)]
    first = (harmful or lacking or used)[0]
    line = script.source.count(b"\n", 0, first.at) + 1
    detail = f"{_reader(code)} lacks {first.name}, which is in {_place(setup, code, line)}."
    if not lacking:
        detail = (
            f"{first.name}, in {_place(setup, code, line)}, works with this machine's sh. It "
            "fails where sh is dash, as on Debian and Ubuntu."
        )
    works = not harmful or bool(code.start and code.start.optional)
    fix = _with_bash(setup, hook, code)
    return about(setup, hook, Reason.SYNTAX_ERROR, detail, fix, advice=works)


def _decides(script: ShellScript, bashism: Bashism) -> bool:
    """Tells whether it is part of the last statement, or of one that answers.

    Others may just fail.
    """
    statement = []
    for command in script.commands:
        statement.append(command)
        if command.then == ";" and command.node.end_byte > bashism.at:
            break
        if command.then == ";":
            statement = []
    names = {each.name for command in statement for each in script.all_commands(command.node)}
    return bool(statement) and (statement[-1] is script.commands[-1] or bool(names & {*_ANSWERING}))


def _reader(code: Code) -> str:
    name = os.path.basename(code.runner)
    real = os.path.basename(os.path.realpath(parsers.trusted(code.runner) or name))
    return f"sh, which is {real} here," if name == "sh" and real != name else name


def _place(setup: Setup, code: Code, line: int) -> str:
    return f"line {line} of {setup.spell(code.path) if code.path else 'the command'}"


def _with_bash(setup: Setup, hook: ConfiguredHook, code: Code) -> str:
    command = hook.command or ""
    if code.start and code.start.interpreter:
        return f"Start the script with bash, and not with {code.start.interpreter}."
    if code.start:
        return "Make this its first line:\n  #!/usr/bin/env bash"
    lead = ""
    if (choice := setup.rules.keys.shell) and hook.handler.get(choice.key) == "bash":
        lead = f'"{choice.key}": "bash" does not change the shell. '
    if "\n" in command:
        return f"{lead}Move the command into a script whose first line is:\n  #!/usr/bin/env bash"
    fix = rewritten(hook, command, f"bash -c {shlex.quote(command)}")
    return f"{lead}{fix}" if lead else fix
