"""The subagents that a session can start, by the names that a matcher is tested against."""

from pathlib import Path

from canary.config.manifests import plugin_name
from canary.config.places import matching_files, user_place
from canary.config.reading import read_document
from canary.config.setup import Setup
from canary.config.yaml_header import entries
from canary.registry.kinds import load_kinds


def subagent_names(setup: Setup) -> list[str]:
    """It leaves out one that would start a server, or otherwise leave the scripted session."""
    rules = [each for each in load_kinds(setup.harness.id).front_matter if each.of == "subagent"]
    plugins = dict.fromkeys(s.base for s in setup.sources if s.scope == "plugin" and not s.ignored)
    names = []
    for rule, file in ((each, f) for each in rules for f in (*each.files, *each.unread)):
        places: dict[str, list[tuple[Path, str]]] = {
            "plugin": [(each, file.path) for each in plugins],
            "user": [user_place(setup.harness, file.path)],
        }
        for base, pattern in places.get(file.scope, [(setup.root, file.path)]):
            prefix = f"{plugin_name(setup, base)}:" if file.scope == "plugin" else ""
            for path in matching_files(base, pattern):
                keys = entries(text := read_document(path).text)
                stated = text[slice(*keys["name"])].partition(":")[2] if "name" in keys else ""
                if keys.keys().isdisjoint(rule.withheld_keys):
                    names.append(prefix + (stated.strip().strip("'\"") or path.stem))
    return [*names, *(name for rule in rules for name in rule.built_in)]
