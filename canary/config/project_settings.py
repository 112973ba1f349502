"""The project's own canary settings, in .canary.toml."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from canary.base.drafts import draft_of
from canary.base.errors import UsageError
from canary.base.wording import unknown
from canary.config.excuses import AnyExcuse, Excuse, as_toml, excuse_for, names_hook
from canary.core.fixes import Edit

if TYPE_CHECKING:
    from canary.config.document import Document
    from canary.config.setup import ConfiguredHook, Setup

FILE = ".canary.toml"
FORMAT = 1
_IF_FOR_THE_PERSON = "If it is meant for the person alone"


class AcceptedGap(Struct, forbid_unknown_fields=True):
    """What is not stated does not narrow it."""

    road: str
    hook: str = ""  # a part of the guard's command
    stops: str = ""  # a part of the command or the path that the guard refuses
    why: str = ""  # for the reader

    def covers(self, road: str, command: str, stops: dict[str, Any]) -> bool:
        return (
            road == self.road
            and self.hook in command
            and self.stops in str(next(iter(stops.values())))
        )


class ProjectSettings(Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    not_for_the_model: list[AnyExcuse] = []
    accepted_gaps: list[AcceptedGap] = []
    case: list[dict[str, Any]] = []  # canary.cases reads these

    def speaks_to_the_person(self, hook: "ConfiguredHook") -> bool:
        return names_hook(self.not_for_the_model, hook) or hook.role == "notification"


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


def excusing(setup: "Setup", hook: "ConfiguredHook") -> Edit:
    """The edit that adds this hook to `not_for_the_model`, and keeps what is there."""
    entries, excuse = project_settings(setup.root).not_for_the_model, excuse_for(setup, hook)
    entries = entries if excuse in entries else [*entries, excuse]
    return Edit(setup.root / FILE, ("not_for_the_model",), msgspec.to_builtins(entries))


def how_to_excuse(setup: "Setup", hook: "ConfiguredHook") -> str:
    excuse = excuse_for(setup, hook)
    if not project_settings(setup.root).not_for_the_model:
        return how_to_mark(excuse)
    return f"{_IF_FOR_THE_PERSON}, add this to not_for_the_model in {FILE}:\n  {as_toml(excuse)}"


def how_to_mark(excuse: Excuse) -> str:
    return f"{_IF_FOR_THE_PERSON}, say so in {FILE}:\n  not_for_the_model = [{as_toml(excuse)}]"
