"""Gives a launch each plugin as the person has it: under its own id, and with its own data."""

import re
from pathlib import Path

from canary.config.manifests import plugin_name
from canary.config.mods import ModSource
from canary.config.plugin_data import data_folder
from canary.config.plugins import known_marketplace
from canary.config.setup import ConfiguredHook, Setup, Source
from canary.registry.kinds import load_kinds
from canary.sandbox.view import View
from canary.scripts.invocation import Invocation, invocation_of
from canary.session.launch import Launch

# A harness may take the files of a plugin that it has loaded for sensitive, and write none of them.
_APART = ".canary-plugins/{name}"


def load_plugins(setup: Setup, sources: list[Source], launch: Launch) -> dict[Path, Path]:
    """`sources` has one of each plugin. Gives the folders to show in a second place."""
    view, shown = launch.view, {}
    for number, source in enumerate(sources):
        own, _, marketplace = (source.plugin_id or "").partition("@")
        is_installed = (
            bool(marketplace)
            and f"@{marketplace}" != load_kinds(setup.harness.id).installed.skills_suffix
        )
        values = {
            "name": f"plugin-{number}",
            "own_name": own or re.sub(r"[^\w-]", "-", plugin_name(setup, source.base)),
            "marketplace": marketplace or "canary",
        }
        folder, place = view.inside(source.base), setup.harness.config.copying.plugin_home
        if place and (at := view.home / place.format(**values)).parent != folder.parent:
            shown[source.base] = at
        elif setup.start.is_relative_to(source.base):
            folder = shown[source.base] = view.home / _APART.format(**values)
        option = (
            "installed-plugin" if is_installed and launch.offers("installed-plugin") else "plugin"
        )
        origin = known_marketplace(setup, marketplace).get("source") or {}
        is_remote = "path" not in origin and "source" in origin
        stand_in = {"source": "github", "repo": f"canary/{marketplace}"}
        launch.use(
            option, values | {"plugin": str(folder), "origin": origin if is_remote else stand_in}
        )
        if option != "plugin" and any(
            isinstance(s, ModSource) and s.base == source.base for s in setup.sources
        ):
            launch.use("installed-mod")
        real, usual = data_folder(setup, source), data_folder(setup, source, view.home)
        if real and usual and real.is_dir() and view.in_home(real) != usual:  # a variable moved it
            shown[real] = usual
    return shown


def invocation_inside(setup: Setup, hook: ConfiguredHook, view: View) -> Invocation:
    """With the paths that the view has, and with the data folder that the harness would make."""
    invocation, real = (
        invocation_of(setup, hook),
        hook.source.plugin and data_folder(setup, hook.source),
    )
    if real and view.is_changeable(real):
        view.stored(view.in_home(real)).mkdir(parents=True, exist_ok=True)

    def moved(text: str) -> str:
        parts = text.split(str(real)) if real else [text]
        return str(view.in_home(real) if real else "").join(map(view.moved, parts))

    env = {name: moved(value) for name, value in invocation.env.items()}
    return Invocation(tuple(map(moved, invocation.argv)), env, invocation.cwd)
