"""`canary table`: which data goes in, and which file may be written."""

from collections.abc import Callable
from pathlib import Path

from canary.base.errors import UsageError
from canary.base.files import write_whole
from canary.hook.folders import registries
from canary.registry.lookup import Registry
from canary.report.table.as_json import table_json
from canary.report.table.content import GENERATOR, HarnessTable, entries
from canary.report.table.html import html
from canary.report.table.markdown import markdown

FORMATS: dict[str, Callable[[list[HarnessTable]], str]] = {
    "markdown": markdown,
    "html": html,
    "json": table_json,
}
DEFAULT_FILE = Path("TABLE.md")
_MARKER_WITHIN = 400


def render(form: str, target: Path | None = None) -> str:
    """The table of canary's own checkout leaves the person's observations out."""
    checkout = Path(registries()[0]).resolve().parent
    published = target is not None and target.resolve().parent == checkout
    return FORMATS[form](entries(Registry(shipped_only=published)))


def is_generated(path: Path) -> bool:
    return GENERATOR in (_content(path) or "")[:_MARKER_WITHIN]


def is_current(form: str, path: Path) -> bool:
    return _content(path) == render(form, path)


def write(form: str, path: Path) -> None:
    if _content(path) and not is_generated(path):
        raise UsageError(f"{path} was not written by canary table, so it is left alone.")
    write_whole(path, render(form, path).encode())


def _content(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
