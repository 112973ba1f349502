"""What a hook's command starts, as far as that can be told without running it."""

import os
import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from canary.scripts.shell import SHELLS, ShellCommand, ShellScript, parse
from canary.scripts.state import ShellState
from canary.scripts.words import Word
from canary.scripts.wrappers import wrapped

_INTERPRETER = re.compile(r"(?:ba|da|z|k)?sh|python[\d.]*|node|ruby|perl|php|bun|deno|tsx|uv")
# By interpreter: the options that may precede its script, and those that take a value.
_OPTIONS = {
    "shell": (r"-[euxl]+|--(?:noprofile|norc|posix|login)", r"-[eux]*o"),
    "python": (r"-[uBISsEOqb]+|-[WX]\S+", r"-[WX]"),
    "node": (r"--(?:no-|experimental-|enable-)[\w-]+|--[\w-]+=.*", r"-r|--require|--import"),
    "uv": (
        r"run|-[qs]|--(?:script|quiet|frozen|locked|offline|isolated|no-[a-z]+)|--(?:with|python)=.*",
        r"--with|--python|-p",
    ),
    "deno": (r"run|-[Aq]|--(?:allow|no)-.*|--quiet", ""),
    "bun": (r"run|--bun|--silent", ""),
}
# After these, what follows `&&` is no more conditional than it would be after `;`.
_PREPARING = {"", "cd", "export", "set", "cat", "mkdir", "echo", "printf", "true", ":", "sleep"}
_BUILTINS = """
    alias break builtin continue declare echo exit false getopts kill let local printf pwd read
    readonly return set shift shopt trap true typeset ulimit umask unset wait : cd export
""".split()  # noqa: SIM905
# These may end the shell, or change it in ways that cannot be followed.
_UNFOLLOWED = {"exit", "return", "eval", "source", ".", "pushd", "time", "coproc"}
_TESTS = {"test", "command", "which", "type", "hash"}  # of whether what comes next can work


class ProgramStart(Struct, frozen=True):
    """A program that the hook starts, or a script that it gives to an interpreter."""

    words: list[Word]  # that one first, then its arguments
    state: ShellState
    interpreter: str | None = None
    optional: bool = False  # the hook does other things too, or makes up for its failure


def sure_to_start(script: ShellScript, state: ShellState, depth: int = 0) -> Iterator[ProgramStart]:
    """Those that are sure to be tried, in order."""
    worked = False  # an earlier program may have made what a later command starts
    unfollowed, later = _UNFOLLOWED | script.functions, script.commands
    while later:
        command, *later = later
        words, inner = _unwrapped(command.words, state.assigned(command.assignments))
        name = words[0].literal if words else command.name
        if name in unfollowed | _TESTS or command.then == "&" or (command.words and not words):
            return
        if command.compound:
            if command.node.type != "function_definition":
                if not _is_passed(script, command, unfollowed):
                    return
                worked |= _may_make_files(script, command)
                state = _without_what_it_may_set(state, script.text(command.node))
        elif name == "cd":
            target = state.text(words[1]) if len(words) == 2 else None
            if not target or not os.path.isdir(state.folder / target) or _splits(state, words[1]):
                if len(words) == 2 and command.then == "&&":
                    yield ProgramStart(words[1:], state, "cd", _is_optional(command, later, script))
                return
            state = state.inside(target)
        elif name == "export":
            state = state.assigned([word for word in words[1:] if "=" in word.raw])
        elif name == "":
            state = inner
        elif name not in _BUILTINS:
            optional = worked or _is_optional(command, later, script)
            worked |= command.then == ";" and name not in _PREPARING
            yield ProgramStart(words, inner, None, optional)
            for call in _started_by(words, inner, depth):
                yield replace(call, optional=optional or call.optional)
        if command.then == "||" or (command.then == "&&" and name not in _PREPARING):
            if not (name == "cd" and later and later[0].name == "exit"):
                return
            later = later[1:]


def _is_passed(script: ShellScript, compound: ShellCommand, unfollowed: set[str]) -> bool:
    """Whether the shell comes out of it in the same folder, whichever way it goes through."""
    if compound.node.type in ("test_command", "negated_command"):
        return False  # a test, which under `set -e` guards what follows
    stops = unfollowed | {"cd", "popd", "exec", "kill", "builtin", "alias"}
    return not any(
        not (each.words or each.assignments) or each.name is None or each.name in stops
        for each in script.all_commands(compound.node)
    )


def _may_make_files(script: ShellScript, compound: ShellCommand) -> bool:
    names = {each.name for each in script.all_commands(compound.node)}
    runs_programs = not names <= {"", "test", "which", "type", *_BUILTINS}
    return runs_programs or bool(compound.redirections) or script.writes_files(compound.node)


def _without_what_it_may_set(state: ShellState, text: str) -> ShellState:
    names = re.findall(r"(?<![$\w{])[A-Za-z_]\w*|\w+(?=:?=)", text)
    return replace(state, variables=state.variables | dict.fromkeys(names))


def _splits(state: ShellState, word: Word) -> bool:
    return any(" " in (state.value_of(part) or "") for part in word.parts if not part.quoted)


def _is_optional(command: ShellCommand, later: list[ShellCommand], script: ShellScript) -> bool:
    for following in later:
        if command.then in (";", "||"):
            return any(each.name not in ("true", ":", "exit") for each in later) or not script.whole
        command, later = following, later[1:]
    return not script.whole


def _unwrapped(words: list[Word], state: ShellState) -> tuple[list[Word], ShellState]:
    """Without `exec` and `env`. Empty where they have options."""
    while words and words[0].literal in ("exec", "env", "/usr/bin/env"):
        words = words[1:]
        while words and re.match(r"\w+=", words[0].raw):
            state, words = state.assigned(words[:1]), words[1:]
        if words and words[0].raw.startswith("-"):
            return [], state
    return words, state


def _started_by(words: list[Word], state: ShellState, depth: int) -> Iterator[ProgramStart]:
    """What a program starts in its turn."""
    if depth > 3:
        return
    if wrapper := wrapped(words, state):
        if not wrapper.same_path:
            state = replace(state, variables=state.variables | {"PATH": None})
        yield from _behind_canary(wrapper.words, state, depth + 1)
    elif words[0].literal == "timeout" and len(words) > 2 and words[1].raw[0].isdigit():
        yield ProgramStart(words[2:], state)
        yield from _started_by(words[2:], state, depth + 1)
    else:
        yield from _interpreted(words, state, depth)


def _behind_canary(words: list[Word], state: ShellState, depth: int) -> Iterator[ProgramStart]:
    """A lone word that names no file is given to a shell."""
    text = state.text(words[0]) if len(words) == 1 else None
    if text and re.search(r"[\s|&;<>$]", text) and not os.path.isfile(state.folder / text):
        yield from sure_to_start(parse(text), state, depth)
        return
    words, state = _unwrapped(words, state)
    if words:
        yield ProgramStart(words, state)
        yield from _started_by(words, state, depth)


def _interpreted(words: list[Word], state: ShellState, depth: int) -> Iterator[ProgramStart]:
    named = state.text(words[0]) or ""
    if not _INTERPRETER.fullmatch(program := os.path.basename(named)):
        return
    kind = "shell" if program in SHELLS else program.rstrip("0123456789.")
    rest = _after_options(words[1:], *_OPTIONS.get(kind, ("", "")))
    if kind == "shell" and len(rest) == 2 and re.fullmatch(r"-[eux]*c", rest[0].raw):
        if (inner := state.text(rest[1])) is not None:
            yield from sure_to_start(parse(inner), state, depth + 1)
        return
    if kind == "uv" and rest and re.fullmatch(r"python[\d.]*", rest[0].raw):
        rest = _after_options(rest[1:], *_OPTIONS["python"])
    if not rest or rest[0].raw.startswith(("-", "+")) or re.match(r"\W?\w+:", rest[0].raw):
        return
    has_suffix = any(re.search(r"\.\w{1,4}['\"]?$", word.raw) for word in rest)
    takes_only_files = kind in ("shell", "python")
    if ("/" in rest[0].raw and (has_suffix or takes_only_files)) or re.search(
        r"\.(sh|py|[cm]?js|ts|rb|pl)['\"]?$", rest[0].raw
    ):
        yield ProgramStart(rest, state, named)


def _after_options(words: list[Word], plain: str, valued: str) -> list[Word]:
    while words and (option := words[0].literal):
        if not re.fullmatch(f"{plain}|{valued}", option):
            break
        words = words[2 if re.fullmatch(valued, option) else 1 :]
    return words
