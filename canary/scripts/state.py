"""A shell's folder and variables, as far as they can be told without running it."""

import os
import re
import shutil
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from canary.config.setup import ConfiguredHook, Setup
from canary.scripts.invocation import invocation_of
from canary.scripts.shell import ShellScript, parse, parse_word
from canary.scripts.words import Part, Word


class ShellState(Struct, frozen=True):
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

    def assigned(self, assignments: list[Word]) -> "ShellState":
        state = self
        for word in assignments:
            text, name = state.text(word), word.raw.partition("=")[0]
            unknown = text is None or "~" in text or name.endswith("+")
            value = None if unknown else str(text).partition("=")[2]
            state = replace(state, variables=state.variables | {name.removesuffix("+"): value})
        return state

    def inside(self, folder: str | Path) -> "ShellState":
        return replace(self, folder=Path(os.path.normpath(self.folder / folder)))


def script_of(setup: Setup, hook: ConfiguredHook) -> tuple[ShellScript, ShellState]:
    """The hook's command as its shell gets it, and the state in which that shell starts."""
    invocation, repository = invocation_of(setup, hook), setup.root if setup.checkout else None
    state = ShellState(invocation.cwd, {**os.environ, **invocation.env}, repository)
    unknown = not invocation.shell and "${" in "".join(invocation.argv[:2])
    if unknown or os.name == "nt":
        return ShellScript(), state
    return parse(invocation.command_line), state


def sets_variable(code: str, name: str) -> bool:
    """To a value of its own, and not only to a default for the environment's."""
    assigned = rf"(^|[\s;]){name}=(?!\W*\$\{{?{name}\b)"
    return bool(re.search(rf"(?m){assigned}|\b(read|for)\b[^;&|\n$]*\b{name}\b", code))
