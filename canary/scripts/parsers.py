"""Asks the real shell or Python whether it can read some code. None of that code is executed."""

import os
import re
import shutil
import subprocess
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache

from msgspec import Struct

from canary.core.trees import encoded
from canary.scripts.shell import ShellScript

_SYSTEM_FOLDERS = ("/bin", "/usr/bin")
_PARSE_PYTHON = """
import ast, sys
try: ast.parse(sys.stdin.buffer.read())
except SyntaxError as error: sys.exit(f"line {error.lineno}: {error.msg}")
"""
# In plain sh, (( may also open two subshells.
_ARITHMETIC = re.compile(rb"(?<!\$)\(\([^()]*\)\)")
_ONLY_IN_BASH = ("source", "declare", "typeset", "shopt", "mapfile", "readarray", "pushd", "let")


class ParseError(Struct, frozen=True):
    line: int
    message: str


class Bashism(Struct, frozen=True):
    name: str
    sample: str  # canary's own code, which fails in a shell that lacks it
    at: int  # in bytes
    fatal: bool = False  # such a shell ends there


def trusted(runner: str) -> str | None:
    """The system's own copy. A project could name any program, so none of its own is started."""
    if "/" in runner:
        is_the_systems = os.path.dirname(runner) in _SYSTEM_FOLDERS
        return runner if is_the_systems and os.access(runner, os.X_OK) else None
    folders = filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep))
    return shutil.which(runner, path=os.pathsep.join(folders))


@lru_cache(maxsize=256)
def shell_error(shell: str, text: str) -> ParseError | None:
    # A script may turn on more syntax as it runs, which -n does not follow.
    options = ["-O", "extglob"] if "extglob" in text and has(shell, "shopt -s extglob") else []
    status, said = _ask([shell, *options, "-n"], text)
    found = re.search(r"(?im)(\d+): (.*(?:syntax error|unexpected EOF).*)", said)
    return ParseError(int(found[1]), found[2]) if status and found else None


def python_error(python: str, text: str) -> ParseError | None:
    """The script's own Python has the last word, since it may be newer than canary's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(encoded(text), "hook", "exec", dont_inherit=True)
    except SyntaxError:
        status, said = _ask([python, "-I", "-S", "-c", _PARSE_PYTHON], text)
        if status and (found := re.search(r"(?m)^line (\d+): (.*)", said)):
            return ParseError(int(found[1]), found[2])
    except (ValueError, RecursionError, MemoryError):
        pass
    return None


@cache
def has(shell: str, sample: str) -> bool:
    return not _ask([shell], sample)[0]


def bashisms(script: ShellScript) -> Iterator[Bashism]:
    """In the order in which they are written."""
    found = []
    for node in script.nodes(
        "[[", "((", "<<<", "function", "array", "process_substitution", "expansion", "command"
    ):
        text, at = script.text(node), node.start_byte
        if node.type == "[[":
            found.append(Bashism("[[", "[[ a ]]", at))
        elif node.type == "((" and _ARITHMETIC.match(script.source, at):
            found.append(Bashism("((", "((1))", at))
        elif node.type == "<<<":
            found.append(Bashism("<<<", ": <<<a", at, True))
        elif node.type == "function":
            found.append(Bashism("function", "function f { :; }", at, True))
        elif node.type == "array":
            found.append(Bashism("an array", "a=(1)", at, True))
        elif node.type == "process_substitution":
            found.append(Bashism(f"{text[0]}(", ": <(:)", at, True))
        elif node.type == "expansion":
            if re.match(r"\$\{(?:!\w|\w+(?:[\[/^,]|:[\d $]))", text):
                found.append(Bashism(text[:40], "a=a; : ${a/a/b}", at, True))
        elif re.match(r"set\s.*-\w*o pipefail", text):
            found.append(Bashism("pipefail", "set -o pipefail", at, True))
        elif (name := text.partition(" ")[0]) in _ONLY_IN_BASH and name not in script.functions:
            found.append(Bashism(name, f"command -v {name}", at))
    for node in script.nodes("test_command"):
        if re.match(r"\[ +(\"[^\"]*\"|\S+) +== ", script.text(node)):
            found.append(Bashism("== inside [ ]", "[ a == a ]", node.start_byte))
    yield from sorted(found, key=lambda each: each.at)


def _ask(argv: list[str], text: str) -> tuple[int, str]:
    """With no variable or folder of the project's, either of which could make it load code."""
    env = {"LC_ALL": "C", "PATH": os.defpath}
    try:
        done = subprocess.run(
            argv, input=encoded(text), capture_output=True, env=env, cwd=os.sep, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return 0, ""
    return done.returncode, done.stderr.decode(errors="replace")
