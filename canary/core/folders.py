"""Names canary's folders with platformdirs. A hook has its own copy, in canary/hook/folders.py."""

import platformdirs

from canary.hook.folders import APP, moved_folder, registries_in

_NAMERS = {
    "state": platformdirs.user_state_dir,
    "cache": platformdirs.user_cache_dir,
    "config": platformdirs.user_config_dir,
}


def user_folder(kind: str) -> str:
    """Returns the person's `state`, `cache` or `config` folder."""
    return moved_folder(kind) or _NAMERS[kind](APP, appauthor=False)


def registries() -> tuple[str, str]:
    """Returns the folders of harness data: canary's, and then the person's."""
    return registries_in(user_folder("config"))
