"""What the hooks may use outside the project, going by their commands and scripts."""

import re
from pathlib import Path

from canary.config.kinds import described
from canary.config.setup import ConfiguredHook, Setup
from canary.sandbox.mirror import Needs
from canary.scripts.files import all_files

# Programs that fetch a package before they start it, with the cache that each has in the home.
FETCHERS = {"npx": ".npm", "uvx": "uv", "uv run": "uv", "uv tool run": "uv", "bunx": "", "dlx": ""}
_CACHES = (".npm", ".cache/uv", "Library/Caches/uv")
_SHARED_TEMPORARY = re.compile(r"(?<![\w.}$~-])/(private/)?(var/)?tmp\b|/dev/shm")


def needs_of(setup: Setup, hidden: list[Path]) -> Needs:
    text, home = "\n".join(_text_of(setup, hook) for hook in setup.hooks), Path.home().resolve()
    own = [Path(file.path) for file in setup.harness.config.files if file.scope == "user"]
    folders = [home.joinpath(*path.parts[: 1 + (path.parts[0] == ".config")]) for path in own]
    caches = {FETCHERS[name] for name in _fetchers_in(text)}
    return Needs(
        names=frozenset(re.findall(r"[\w.@+-]+", text)),
        folders=tuple(dict.fromkeys(folders)),
        caches=tuple(p for name in _CACHES if (p := home / name).name in caches and p.is_dir()),
        hidden=tuple(home / p.relative_to(Path.home()) for p in hidden if Path.home() in p.parents),
        shared_temporary=bool(_SHARED_TEMPORARY.search(_without_folders(text, setup))),
    )


def fetchers_of(setup: Setup, hook: ConfiguredHook) -> list[str]:
    return _fetchers_in(_text_of(setup, hook))


def _fetchers_in(text: str) -> list[str]:
    """As a command, or as a list of words."""
    patterns = {name: r"""["',\s]+""".join(name.split()) for name in FETCHERS}
    return [name for name, words in patterns.items() if re.search(rf"(?<![\w.-]){words}\b", text)]


def _text_of(setup: Setup, hook: ConfiguredHook) -> str:
    files = all_files(setup, hook)
    words = (described(hook), *(hook.arguments or ()), *map(str, files), *files.values())
    return "\n".join(map(str, words))


def _without_folders(text: str, setup: Setup) -> str:
    """The project and the home may themselves lie in /tmp."""
    return text.replace(str(setup.root), "project").replace(str(Path.home()), "home")
