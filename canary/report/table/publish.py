"""`canary table`: which data goes in, and which file may be written."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from canary.base.errors import UsageError
from canary.base.files import write_whole
from canary.base.versions import VERSION_PATTERN
from canary.core.folders import registries
from canary.registry.lookup import Registry
from canary.report.table.as_json import table_json
from canary.report.table.content import GENERATOR, HarnessTable, entries, entry_for, on_event
from canary.report.table.html import html
from canary.report.table.markdown import markdown

FORMATS: dict[str, Callable[[list[HarnessTable]], str]] = {
    "markdown": markdown,
    "html": html,
    "json": table_json,
}
DEFAULT_FILE = Path("TABLE.md")
_MARKER_WITHIN = 400


@dataclass(frozen=True)
class Selection:
    """The part of the table that was asked for. By default, all of it."""

    release: str | None = None  # HARNESS[@VERSION]
    event: str | None = None

    def version(self, registry: Registry) -> str | None:
        """Returns the release that was asked for, or None for the newest that was measured."""
        name, at, version = (self.release or "").partition("@")
        if not at or version == "latest":
            return None
        if version == "pinned" and (package := registry.find(name).package):
            return package.pinned
        if not re.fullmatch(VERSION_PATTERN, version):
            raise UsageError(f"{version!r} is not a version. Give one like 2.1.163, or latest.")
        return version

    def entries(self, registry: Registry) -> list[HarnessTable]:
        event = self.event
        if self.release is None:
            registry.require_known(event, None)
            found = [each for each in entries(registry) if event in (None, *each.harness.events)]
        else:
            harness = registry.find(self.release.partition("@")[0])
            if event is not None:
                harness.require_event(event)
            found = [entry_for(registry, harness, self.version(registry))]
        return [on_event(each, event) for each in found] if event else found


EVERYTHING = Selection()


def render(form: str, target: Path | None = None, selection: Selection = EVERYTHING) -> str:
    """Renders the table. In canary's own checkout, it leaves the person's observations out."""
    checkout = Path(registries()[0]).resolve().parent
    published = target is not None and target.resolve().parent == checkout
    return FORMATS[form](selection.entries(Registry(shipped_only=published)))


def is_generated(path: Path) -> bool:
    return GENERATOR in (_content(path) or "")[:_MARKER_WITHIN]


def is_current(form: str, path: Path, selection: Selection = EVERYTHING) -> bool:
    return _content(path) == render(form, path, selection)


def write(form: str, path: Path, selection: Selection = EVERYTHING) -> None:
    if _content(path) and not is_generated(path):
        raise UsageError(f"{path} was not written by canary table, so it is left alone.")
    write_whole(path, render(form, path, selection).encode())


def _content(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
