"""The project's own canary settings, in .canary.toml."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from canary.base.drafts import draft_of
from canary.base.errors import UsageError
from canary.base.wording import unknown

if TYPE_CHECKING:
    from canary.config.document import Document
    from canary.config.setup import ConfiguredHook

FILE = ".canary.toml"
FORMAT = 1


class ProjectSettings(Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    not_for_the_model: list[str] = []  # parts of the commands that speak to the person alone
    case: list[dict[str, Any]] = []  # canary.cases reads these

    def speaks_to_the_person(self, hook: "ConfiguredHook") -> bool:
        marked = any(part and part in (hook.command or "") for part in self.not_for_the_model)
        return marked or hook.role == "notification"


def project_settings(root: Path) -> ProjectSettings:
    path = root / FILE
    return read_settings(path)[0] if path.exists() or draft_of(path) else ProjectSettings()


def read_settings(path: Path) -> tuple[ProjectSettings, "Document"]:
    from canary.config.reading import read_document  # slow to import, and most have no such file

    document = read_document(path, as_toml=True)
    if error := document.error:
        raise UsageError(f"{path}:{error.line}:{error.column}: {error}.")
    if (stated := document.data.get("format", FORMAT)) != FORMAT:
        raise UsageError(f"{path} has format {stated!r}; this canary reads format {FORMAT}.")
    known = list(ProjectSettings.__struct_fields__)
    for key, value in document.data.items():
        place = f"{path}:{document.line((key,))}"
        if key not in known:
            raise UsageError(f"{place}: {unknown('key', key, known)}")
        if key == "case" and isinstance(value, dict):
            raise UsageError(f"{place}: Write [[case]], with two brackets on each side.")
        try:
            msgspec.convert({key: value}, ProjectSettings)
        except msgspec.ValidationError as invalid:
            raise UsageError(f"{place}: {invalid}") from invalid
    return msgspec.convert(document.data, ProjectSettings), document


def how_to_mark(command: str | None) -> str:
    line = f"not_for_the_model = [{json.dumps(telling_part(command or ''), ensure_ascii=False)}]"
    return f"If it is meant for the person alone, say so in {FILE}:\n  {line}"


def telling_part(command: str) -> str:
    """A lone script goes by its path without the variable in front."""
    found = re.fullmatch(r"""["']?\$\{?\w+\}?["']?/([\w./-]+)["']?""", command)
    return found[1] if found else command
