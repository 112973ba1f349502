"""The project's own canary settings, in .canary.toml."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from canary.base.errors import UsageError
from canary.config.reading import read_document
from canary.config.setup import ConfiguredHook

FILE = ".canary.toml"
FORMAT = 1


class ProjectSettings(Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    not_for_the_model: list[str] = []  # parts of the commands that speak to the person alone

    def speaks_to_the_person(self, hook: ConfiguredHook) -> bool:
        marked = any(part and part in (hook.command or "") for part in self.not_for_the_model)
        return marked or hook.role == "notification"


def project_settings(root: Path) -> ProjectSettings:
    if not (path := root / FILE).exists():
        return ProjectSettings()
    document = read_document(path)
    if error := document.error:
        raise UsageError(f"{path}:{error.line}:{error.column}: {error}.")
    if (stated := document.data.get("format", FORMAT)) != FORMAT:
        raise UsageError(f"{path} has format {stated!r}; this canary reads format {FORMAT}.")
    try:
        return msgspec.convert(document.data, ProjectSettings)
    except msgspec.ValidationError as invalid:
        raise UsageError(f"{path}: {invalid}") from invalid


def how_to_mark(hook: ConfiguredHook) -> str:
    line = (
        f"not_for_the_model = [{msgspec.json.encode(_telling_part(hook.command or '')).decode()}]"
    )
    return f"If it is meant for the person alone, say so in {FILE}:\n  {line}"


def _telling_part(command: str) -> str:
    """A lone script goes by its path without the variable in front."""
    found = re.fullmatch(r"""["']?\$\{?\w+\}?["']?/([\w./-]+)["']?""", command)
    return found[1] if found else command
