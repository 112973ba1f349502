"""What a hook's command starts, as far as that can be told without running it."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from canary.config.setup import ConfiguredHook, Setup
from canary.doctor.shell import Command, Part, Script, Word, parse, parse_word
from canary.scripts.invocation import invocation_of

SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_INTERPRETER = re.compile(r"(?:ba|da|z|k)?sh|python[\d.]*|node|ruby|perl|php|bun|deno|tsx|uv")
_PLAIN_FLAGS = {"-u", "-B", "-I", "-S", "-eu", "-x", "run", "--script", "--quiet", "--no-warnings"}
# After these, what follows `&&` is no more conditional than it would be after `;`.
_PREPARING = {"", "cd", "export", "set", "cat", "mkdir", "echo", "printf", "true", ":", "sleep"}
_BUILTINS = """
    alias break builtin continue declare echo exit false getopts kill let local printf pwd read
    readonly return set shift shopt trap true typeset ulimit umask unset wait : cd export
""".split()  # noqa: SIM905
# These test for what comes next, or change the shell in ways that cannot be followed.
_OPAQUE = {"[", "test", "command", "which", "type", "hash", "eval", "source", ".", "pushd", "exit"}


@dataclass(frozen=True)
class Surroundings:
    folder: Path
    variables: dict[str, str | None]  # None for a value that cannot be told
    repository: Path | None

    def value_of(self, part: Part) -> str | None:
        if part.kind == "output":
            if re.fullmatch(r"git rev-parse --show-toplevel(\s*(2>|\|\|).*)?", part.text.strip()):
                return str(self.repository) if self.repository else None
            return str(self.folder) if part.text.strip() == "pwd" else None
        if part.kind != "variable":
            return None
        value = str(self.folder) if part.text == "PWD" else self.variables.get(part.text, "")
        if value == "" and part.default is not None:
            default = parse_word(part.default.strip('"'))
            return self.text(default) if default else None
        return value if part.text in (*self.variables, "PWD") else None

    def text(self, word: Word) -> str | None:
        """None if any of it cannot be told, which includes a variable that is not set."""
        text = word.expand(self.value_of)
        if text is not None and word.raw.startswith("~"):
            home = self.variables.get("HOME")
            return home + text[1:] if home and re.match(r"~(/|$)", word.raw) else None
        return None if text is None or "\0" in text else text

    def unset(self, word: Word) -> list[str]:
        named = (part for part in word.parts if part.kind == "variable" and part.default is None)
        return [part.text for part in named if part.text not in (*self.variables, "PWD")]

    def which(self, program: str) -> str | None:
        """The program itself where PATH cannot be told."""
        if (path := self.variables.get("PATH")) is None:
            return program
        folders = (str(self.folder / each) for each in path.split(os.pathsep))
        return shutil.which(program, path=os.pathsep.join(folders))


@dataclass(frozen=True)
class Call:
    """A program that the hook starts, or a script that it gives to an interpreter."""

    words: list[Word]  # that one first, then its arguments
    surroundings: Surroundings
    interpreter: str | None = None
    optional: bool = False  # the hook does other things too, or makes up for its failure


def surroundings_of(setup: Setup, hook: ConfiguredHook) -> Surroundings:
    invocation, repository = invocation_of(setup, hook), setup.root if setup.checkout else None
    return Surroundings(invocation.cwd, {**os.environ, **invocation.env}, repository)


def script_of(setup: Setup, hook: ConfiguredHook) -> Script:
    """The command as the shell gets it."""
    invocation = invocation_of(setup, hook)
    unknown = not invocation.shell and "${" in "".join(invocation.argv[:2])
    if unknown or os.name == "nt" or hook.handler.get("shell", "bash") not in SHELLS:
        return Script([], False)
    return parse(invocation.command_line)


def calls(script: Script, around: Surroundings, depth: int = 0) -> Iterator[Call]:
    """Those that are sure to be tried, in order."""
    worked = False  # an earlier program may have made what a later command starts
    for index, command in enumerate(script.commands):
        words, inner = _unwrapped(command, _assigned(around, command.assignments))
        name = words[0].literal if words else ""
        if name in _OPAQUE or command.then == "&" or (command.words and not words):
            return
        later = script.commands[index + 1 :]
        if name == "cd":
            target = around.text(words[1]) if len(words) == 2 else None
            if not target or not os.path.isdir(around.folder / target) or _splits(around, words[1]):
                if len(words) == 2 and command.then == "&&":
                    yield Call(words[1:], around, "cd", _is_optional(command, later, script))
                return
            around = replace(around, folder=Path(os.path.normpath(around.folder / target)))
        elif name == "export":
            around = _assigned(around, [word for word in words[1:] if "=" in word.raw])
        elif name == "":
            around = inner
        elif name not in _BUILTINS:
            optional = worked or _is_optional(command, later, script)
            worked |= command.then == ";" and name not in _PREPARING
            yield Call(words, inner, None, optional)
            for call in _interpreted(words, inner, depth):
                yield replace(call, optional=optional or call.optional)
        if command.then == "||" or (command.then == "&&" and name not in _PREPARING):
            if not (name == "cd" and later and later[0].name == "exit"):
                return
            yield from calls(Script(later[1:], script.whole), around, depth)
            return


def _splits(around: Surroundings, word: Word) -> bool:
    return any(" " in (around.value_of(part) or "") for part in word.parts if not part.quoted)


def _is_optional(command: Command, later: list[Command], script: Script) -> bool:
    for following in later:
        if command.then in (";", "||"):
            return any(each.name not in ("true", ":", "exit") for each in later) or not script.whole
        command, later = following, later[1:]
    return not script.whole


def _assigned(around: Surroundings, assignments: list[Word]) -> Surroundings:
    for word in assignments:
        text = around.text(word)
        value = None if text is None or "~" in text else text.partition("=")[2]
        around = replace(around, variables=around.variables | {word.raw.partition("=")[0]: value})
    return around


def _unwrapped(command: Command, around: Surroundings) -> tuple[list[Word], Surroundings]:
    """Without `exec` and `env`. Empty where they have options."""
    words = command.words
    while words and words[0].literal in ("exec", "env", "/usr/bin/env"):
        words = words[1:]
        while words and re.match(r"\w+=", words[0].raw):
            around, words = _assigned(around, words[:1]), words[1:]
        if words and words[0].raw.startswith("-"):
            return [], around
    return words, around


def _interpreted(words: list[Word], around: Surroundings, depth: int) -> Iterator[Call]:
    program = os.path.basename(around.text(words[0]) or "")
    if not _INTERPRETER.fullmatch(program):
        return
    rest = words[1:]
    if program in SHELLS and len(rest) == 2 and rest[0].literal == "-c":
        if (inner := around.text(rest[1])) is not None and depth < 3:
            yield from calls(parse(inner), around, depth + 1)
        return
    while rest and rest[0].literal in _PLAIN_FLAGS:
        rest = rest[1:]
    if not rest or rest[0].raw.startswith("-") or re.match(r"\W?\w+:", rest[0].raw):
        return
    has_suffix = any(re.search(r"\.\w{1,4}['\"]?$", word.raw) for word in rest)
    if ("/" in rest[0].raw and (has_suffix or program in SHELLS)) or re.search(
        r"\.(sh|py|[cm]?js|ts|rb|pl)['\"]?$", rest[0].raw
    ):
        yield Call(rest, around, program)
