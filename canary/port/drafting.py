"""Drafts one target's port: the adapter, its record, the manifest and the lines."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from canary.base.errors import UsageError
from canary.config.port_lines import ADAPTER, checksum, port_line, stands_aside
from canary.config.port_records import read_record, record_path, record_text, sealed
from canary.config.setup import ConfiguredHook
from canary.config.statuses import fails_closed, in_background
from canary.port import adapter, placing
from canary.port.editing import Editing, Entry
from canary.port.lines import entry_for
from canary.port.obstacles import is_guarding
from canary.port.originals import Originals
from canary.port.placing import Place
from canary.port.records import Translation
from canary.scripts.guards import shows_a_refusal


@dataclass
class Choices:
    adapted: set[str] = field(default_factory=set)  # the names of the hooks that get a line
    kept: set[str] = field(
        default_factory=set
    )  # of those, the ones that only an earlier run proved


def with_its_manifest(translation: Translation, editing: Editing | None = None) -> Editing:
    """A plugin's manifest decides which of its files the target reads."""
    editing, plugin, target = editing or Editing(), translation.plugin, translation.target
    if plugin and not (path := placing.own_manifest(target, plugin)).exists():
        place = placing.place_in_a_plugin(target, plugin, translation.folder)
        manifest = json.dumps(placing.new_manifest(translation.source, target, place), indent=2)
        editing.put(path, f"{manifest}\n".encode(), f"The manifest for {target.harness.name}.")
        if place.path.parent == translation.folder:
            empty = json.dumps(target.harness.config.header | {"hooks": {}}, indent=2)
            editing.put(place.path, f"{empty}\n".encode(), "")
    return editing


def draft_port(
    editing: Editing,
    originals: Originals,
    translation: Translation,
    choices: Choices,
    aside: Sequence[ConfiguredHook],
) -> None:
    """`aside` are the hooks that the target would otherwise run beside their ports."""
    target, folder = translation.target, translation.folder
    hooks = {name: hook for name, hook in originals.hooks.items() if name in choices.adapted}
    every = [h for h in (*target.hooks, *target.set_aside) if h.source.plugin == translation.plugin]
    earlier = {
        line.name: hook
        for hook in every
        if (line := port_line(hook)) and (line.harness, line.folder) == (target.harness.id, folder)
    }
    if hooks or (aside and translation.plugin):
        with_its_manifest(translation, editing)
    _draft_record(editing, originals, translation, hooks)
    places = {hook.source.path: _place_of(hook) for hook in earlier.values()}
    wanted: dict[Path, list[Entry]] = {}
    for name, hook in hooks.items():
        event, old = str(translation.event_for(hook)), earlier.get(name)
        if old:
            place = _place_of(old)
        elif translation.plugin:
            place = placing.place_in_a_plugin(target, translation.plugin, folder)
        else:
            place = placing.place_in_a_project(target, event)
        if old and name in choices.kept:
            entry = old.group or old.handler
        else:
            is_a_guard = _is_a_guard(originals, name, translation)
            entry = entry_for(translation, name, hook, place, is_a_guard=is_a_guard)
        places[place.path] = place
        wanted.setdefault(place.path, []).append((event, entry))
    standing = (hook for hook in every if stands_aside(hook) and not port_line(hook))
    for place in {h.source.path: _place_of(h) for h in (*aside, *standing)}.values():
        editing.set_aside(target.harness, place, [h for h in aside if h.source.path == place.path])
    for path, place in places.items():
        editing.set_lines(target.harness, place, folder, wanted.get(path, []))


def _place_of(hook: ConfiguredHook) -> Place:
    return Place(hook.source.file, hook.source.path, hook.source.base)


def _is_a_guard(originals: Originals, name: str, translation: Translation) -> bool:
    """A gate at the turn's end is none: failing closed, it would never let the turn end."""
    hook, setup = originals.hooks[name], originals.setup
    if not is_guarding(hook) or in_background(setup, hook):
        return False
    refuses = originals.original(name).refuses or shows_a_refusal(setup, hook)
    can_refuse = "refuse" in translation.event_forms(hook)["writes"]
    return can_refuse and (refuses or fails_closed(setup, hook))


def _draft_record(
    editing: Editing,
    originals: Originals,
    translation: Translation,
    hooks: dict[str, ConfiguredHook],
) -> None:
    folder, harness = translation.folder, translation.target.harness
    path, code = record_path(folder, harness.id), Path(adapter.__file__).read_text()
    if (old := read_record(path)) and old != sealed(old):
        raise _changed_by_hand(path)
    about = f"What the adapter needs to run the hooks on {harness.name}."
    if not hooks:
        return editing.put(path, None, about)
    if (folder / ADAPTER).exists():
        records = (
            read_record(record_path(folder, h.id)) for h in originals.setup.registry.harnesses
        )
        known = {checksum(code), *(each.get("adapter") for each in records if each)}
        if checksum((folder / ADAPTER).read_text(errors="replace")) not in known:
            raise _changed_by_hand(folder / ADAPTER)
    record = translation.record(hooks, list(originals.hooks.values())) | {"adapter": checksum(code)}
    if old != (record := sealed(record)):
        editing.put(path, f"{record_text(record)}\n".encode(), about)
    if not (folder / ADAPTER).exists() or checksum((folder / ADAPTER).read_text()) != checksum(
        code
    ):
        editing.put(folder / ADAPTER, code.encode(), "The adapter, which is the same for all.")
    return None


def _changed_by_hand(path: Path) -> UsageError:
    return UsageError(
        f"{path} is not as canary wrote it. Undo that, or remove it. No file was changed."
    )
