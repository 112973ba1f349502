"""What a hook prints, where its command or its short script does nothing but print."""

import os
import re
from pathlib import Path

from msgspec import Struct

from canary.base.drafts import draft_of
from canary.config.setup import ConfiguredHook, Setup
from canary.scripts.shell import SHELLS, ShellCommand, ShellScript, parse
from canary.scripts.state import ShellState, script_of
from canary.scripts.words import Word

_LONGEST_SCRIPT = 64_000
_LONGEST_TEXT = 1 << 20
_UNKNOWN = "\N{HORIZONTAL ELLIPSIS}"
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}


class _TakesARun(Exception):
    pass


class StaticOutput(Struct):
    stdout: str = ""
    stderr: str = ""
    status: int = 0
    seconds: float = 0
    exact: bool = True  # false where a placeholder stands for what a variable holds


def static_output(setup: Setup, hook: ConfiguredHook) -> StaticOutput | None:
    output = StaticOutput()
    try:
        _run(*script_of(setup, hook), output, 0)
    except _TakesARun:
        return None
    # A line that starts with something unknown could be anything, JSON included.
    unsure = not output.exact and re.search(rf"(?m)^\s*{_UNKNOWN}", output.stdout + output.stderr)
    return None if unsure else output


def head(path: Path, size: int) -> bytes:
    """Empty for anything but a readable file, since opening a pipe would wait."""
    if draft := draft_of(path):
        return (draft.content or b"")[:size]
    try:
        if path.is_file():
            with path.open("rb") as file:
                return file.read(size)
    except OSError:
        pass
    return b""


def _run(script: ShellScript, state: ShellState, output: StaticOutput, depth: int) -> None:
    if not script.whole or depth > 2:
        raise _TakesARun
    for command in script.commands:
        name, arguments = command.name, command.words[1:]
        if command.compound or command.then not in (";", "&&"):
            raise _TakesARun
        if name == "exit":
            stated = arguments[0].literal if arguments else str(output.status)
            output.status = int(_matching(r"[0-9]{1,3}", stated))
            return
        output.status = 0
        if name in ("echo", "printf", "cat"):
            _print(command, state, output)
        elif name == "sleep" and arguments:
            output.seconds += float(_matching(r"[0-9]+(\.[0-9]+)?", arguments[0].literal))
        elif name == "":
            state = _assign(command, state)
        elif name == "cd" and arguments and os.path.isdir(to := _path(arguments[0], state)):
            state = state.inside(to)
        elif name not in ("true", ":", "set"):
            if command.redirections or command.assignments:
                raise _TakesARun
            _run(_called(command, state), state, output, depth + 1)
            if output.status and command.then == "&&":
                raise _TakesARun


def _matching(pattern: str, text: str | None) -> str:
    if text is None or not re.fullmatch(pattern, text):
        raise _TakesARun
    return text


def _path(word: Word, state: ShellState) -> Path:
    if not (text := state.text(word)):
        raise _TakesARun
    return state.folder / text


def _assign(command: ShellCommand, state: ShellState) -> ShellState:
    parts = (part for word in command.assignments for part in word.parts)
    if any(part.kind == "output" and part.text.strip() != "cat" for part in parts):
        raise _TakesARun  # it may fail, or write to stderr
    return state.assigned(command.assignments)


def _called(command: ShellCommand, state: ShellState) -> ShellScript:
    words = command.words[1:] if command.name == "exec" else command.words
    by_shell = len(words) > 1 and os.path.basename(words[0].literal or "") in SHELLS
    if by_shell and words[1].literal == "-c" and len(words) == 3:
        return parse(_matching(r"(?s).*", state.text(words[2])))
    if not words or not (by_shell or "/" in (state.text(words[0]) or "")):
        raise _TakesARun
    content = head(_path(words[by_shell], state), _LONGEST_SCRIPT)
    text = content.decode(errors="replace")
    is_shell = by_shell or re.match(rf"#!\s*\S*[/ ](env +)?({'|'.join(SHELLS)})\s", text)
    if not content or len(content) == _LONGEST_SCRIPT or "\r" in text or not is_shell:
        raise _TakesARun
    return parse(text)


def _print(command: ShellCommand, state: ShellState, output: StaticOutput) -> None:
    stream = "stdout"
    for operator, target in command.redirections:
        if operator in (">&", "1>&") and target.literal == "2":
            stream = "stderr"
        elif operator in (">", "1>", ">>", "&>"):
            stream = {"/dev/stderr": "stderr", "/dev/stdout": "stdout"}.get(
                target.literal or "", ""
            )
        elif operator != "2>":
            raise _TakesARun
    if not stream:
        return
    if command.name == "cat":
        text = _cat(command, state, output)
    else:
        words = [_text(word, state, output) for word in command.words[1:]]
        text = _echo(words) if command.name == "echo" else _printf(words)
    setattr(output, stream, getattr(output, stream) + text)


def _text(word: Word, state: ShellState, output: StaticOutput) -> str:
    if any(part.kind == "pattern" for part in word.parts):
        # Braces with no comma are plain text, as in JSON that has lost its quotes.
        if re.search(r"[*?\[,]|\.\.", "".join(p.text for p in word.parts if not p.quoted)):
            raise _TakesARun
        return _matching(r"(?s).*", word.expand(lambda part: "{" if part.text == "{" else None))
    if (text := state.text(word)) is not None:
        return text
    output.exact = False
    return word.expand(lambda part: state.value_of(part) or _UNKNOWN) or ""


def _cat(command: ShellCommand, state: ShellState, output: StaticOutput) -> str:
    if command.heredoc and len(command.words) == 1:
        return _text(command.heredoc, state, output)
    contents = [head(_path(word, state), _LONGEST_TEXT) for word in command.words[1:]]
    if not contents or not all(contents) or max(map(len, contents)) == _LONGEST_TEXT:
        raise _TakesARun
    return b"".join(contents).decode(errors="replace")


def _echo(words: list[str]) -> str:
    text = " ".join(words)
    # Shells differ on options, and on every escape but this one.
    if text.startswith("-") or "\\" in text.replace('\\"', ""):
        raise _TakesARun
    return text + "\n"


def _printf(words: list[str]) -> str:
    form = _matching(r"(?s)(?!-)([^%\\]|%[s%]|\\[nt\\])*", words[0] if words else None)
    form = re.sub(r"\\(.)", lambda found: _ESCAPES[found[1]], form)
    slots, values = form.replace("%%", "").count("%s"), words[1:]
    if not slots:
        return form % ()
    values += [""] * (-len(values) % slots if values else slots)
    return "".join(form % tuple(values[i : i + slots]) for i in range(0, len(values), slots))
