"""The files that a hook is made of: its scripts, what they import, and the rules that they read."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from canary.config.modules import ModuleSource
from canary.config.setup import ConfiguredHook, Setup
from canary.scripts.invocation import invocation_of
from canary.scripts.printing import head

SCRIPT_NAME = re.compile(r"""[^\s/\\"']+\.(?:sh|bash|zsh|py|[cm]?[jt]s|rb|pl|ps1)\b(?![./])""")
_LONGEST = 300_000  # bytes
_MOST_FILES = 30
_PATH = re.compile(r"[\w@.~/+-]*[\w-]\.[A-Za-z]\w{0,5}\b|[\w@.~+-]*/[\w@./+-]+")
# A path with a space in it is one word of the shell, or one string.
_WORD = re.compile(r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|\\ |[\w@.~/+${}-])+""")
_IMPORT = re.compile(r"(?m)^\s*(?:from\s+([\w.]+)\s+import\s+\(?\s*(\w+)|import\s+([\w.]+))")
_ENDINGS = ("", ".js", ".mjs", ".cjs", ".ts", "/index.js")
_CODE = (
    "",
    ".sh",
    ".bash",
    ".zsh",
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".jsx",
    ".ts",
    ".mts",
    ".tsx",
    ".rb",
    ".pl",
)


def own_scripts(setup: Setup, hook: ConfiguredHook) -> dict[Path, str]:
    """The text of each file that the command itself names."""
    if hook.command is None:
        return dict(hook.source.files) if isinstance(hook.source, ModuleSource) else {}
    invocation = invocation_of(setup, hook)
    bases = [invocation.cwd, setup.root, *filter(None, [hook.source.plugin]), Path.home()]
    return dict(_named(invocation.command_line, bases, bases))


def script_and_arguments(setup: Setup, hook: ConfiguredHook) -> tuple[str, ...] | None:
    """The text of its one script, and what that is given. A copy of the script is the same."""
    scripts = own_scripts(setup, hook)
    if len(scripts) != 1:
        return None
    ((path, text),) = scripts.items()
    before, _, after = invocation_of(setup, hook).command_line.rpartition(path.name)
    return text, *re.findall(r"\b\w+=\S*", before), *after.strip("\"'").split()


def all_files(setup: Setup, hook: ConfiguredHook) -> dict[Path, str]:
    """Those, and what they name in their turn, the nearest first."""
    found = own_scripts(setup, hook)
    roots = [setup.root, *filter(None, [hook.source.plugin])]
    pending = list(found)
    while pending and len(found) < _MOST_FILES:
        if (path := pending.pop(0)).suffix not in _CODE:
            continue
        bases = [path.parent, path.parent.parent, *roots, *(root.parent for root in roots[1:])]
        names = f"{found[path]}\n{' '.join(_modules(found[path]))}"
        for named, text in _named(names, bases, [*roots, path.parent.parent]):
            if named not in found and len(found) < _MOST_FILES:
                found[named] = text
                pending.append(named)
    return found


def is_code(path: Path) -> bool:
    return path.suffix in _CODE


def _modules(text: str) -> Iterator[str]:
    for package, name, plain in _IMPORT.findall(text):
        path = (package or plain).strip(".").replace(".", "/")
        yield from (f"{path}.py", f"{path}/{name}.py".lstrip("/"))


def _named(text: str, bases: list[Path], within: list[Path]) -> Iterator[tuple[Path, str]]:
    """A variable in front of a path is taken for any of the `bases`."""
    spaced = (re.sub(r"""["'\\]|^"?\$\{?\w+\}?""", "", word) for word in _WORD.findall(text))
    names = [*(name for name in spaced if " " in name and "." in name), *_PATH.findall(text)]
    for name in list(dict.fromkeys(names))[:2000]:
        tails = dict.fromkeys((name, name.lstrip("~/"), name.partition("/")[2]))
        places = (
            Path(os.path.normpath(f"{base / tail}{ending}"))
            for tail in filter(None, tails)
            for base in bases
            for ending in (_ENDINGS if name.startswith(".") else ("",))
        )
        path = next(filter(os.path.isfile, places), None)
        if path and any(map(path.is_relative_to, within)) and ".git" not in path.parts:
            content = head(path, _LONGEST)
            if content and b"\0" not in content:
                yield path, content.decode(errors="replace")
