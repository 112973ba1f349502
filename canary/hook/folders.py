"""Says where canary keeps things, without platformdirs, which a hook cannot import."""

import os
import sys

APP = "hook-canary"
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_XDG_DEFAULTS = {"state": "~/.local/state", "cache": "~/.cache", "config": "~/.config"}
_SUPPORT = "~/Library/Application Support"
_MACOS_DEFAULTS = {"state": _SUPPORT, "cache": "~/Library/Caches", "config": _SUPPORT}


def moved_folder(kind: str) -> str | None:
    """Returns the folder that CANARY_STATE, CANARY_CACHE or CANARY_CONFIG names, if it is set."""
    moved = os.environ.get(f"CANARY_{kind.upper()}")
    return os.path.abspath(os.path.expanduser(moved)) if moved else None


def user_folder(kind: str) -> str:
    """Returns the person's `state`, `cache` or `config` folder, as platformdirs would name it."""
    if moved := moved_folder(kind):
        return moved
    if sys.platform == "win32":
        local = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
        own = os.path.join(os.path.normpath(local), APP)
        return os.path.join(own, "Cache") if kind == "cache" else own
    base = os.environ.get(f"XDG_{kind.upper()}_HOME", "").strip()
    defaults = _MACOS_DEFAULTS if sys.platform == "darwin" else _XDG_DEFAULTS
    # The XDG specification calls a relative path invalid. It would lead into the project.
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser(defaults[kind]), APP)


def shipped(name: str) -> str:
    """Returns a data folder: inside the package when installed, beside it in a checkout."""
    inside = os.path.join(_PACKAGE, name)
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(_PACKAGE), name)


_HARNESSES = shipped("harnesses")


def registries() -> tuple[str, str]:
    """Returns the folders of harness data: canary's, and then the person's."""
    return registries_in(user_folder("config"))


def registries_in(config_folder: str) -> tuple[str, str]:
    return _HARNESSES, os.path.join(config_folder, "harnesses")


def is_shipped(path: str) -> bool:
    return path.startswith(_HARNESSES + os.sep)


def observation_files(harness_folder: str) -> list[str]:
    folder = os.path.join(harness_folder, "observations")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in names if name.endswith(".json")]


def project_root(folder: str) -> str:
    """Returns the checkout that holds `folder`, or `folder` itself outside git."""
    start = current = os.path.realpath(folder)
    while not _is_checkout(current):
        if current == (current := os.path.dirname(current)):
            return start
    return current


def _is_checkout(folder: str) -> bool:
    """Sandboxes leave empty .git folders behind, which are no repositories."""
    marker = os.path.join(folder, ".git")
    return os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD"))


def short_hash(text: str) -> str:
    from zlib import adler32, crc32

    data = text.encode("utf-8", "replace")
    return f"{crc32(data):08x}{adler32(data):08x}"
