"""The hooks of skills and subagents, which stand in the front matter of their files."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from canary.config import yaml_header
from canary.config.manifests import plugin_name
from canary.config.places import matching_files
from canary.config.reading import read_document
from canary.config.setup import ConfiguredHook, Setup, Source
from canary.core.reasons import Reason
from canary.registry.configuring import ConfigFile
from canary.registry.kinds import FrontMatter, load_kinds

Places = Callable[[ConfigFile], Iterable[tuple[Path, str]]]


@dataclass(eq=False, kw_only=True)
class FrontMatterSource(Source):
    rule: FrontMatter
    name: str  # by which the model activates it

    @property
    def plugin(self) -> Path | None:
        own = self.path.parent if self.rule.is_plugin_root else None
        return self.base if self.scope == "plugin" else own


def front_matter_sources(setup: Setup, places: Places) -> Iterator[FrontMatterSource]:
    """Only the files that have hooks."""
    for rule in load_kinds(setup.harness.id).front_matter:
        for file in (*rule.files, *rule.unread):
            ignored = Reason.WRONG_FILE if file in rule.unread else None
            for base, path in ((b, p) for b, rest in places(file) for p in matching_files(b, rest)):
                if not yaml_header.has_hooks((document := read_document(path)).text):
                    continue
                names = {"folder": path.parent.name, "file": path.stem}
                name = str(names.get(rule.named_by) or document.get(("name",)) or path.stem)
                if file.scope == "plugin":
                    name = f"{plugin_name(setup, base)}:{name}"
                yield FrontMatterSource(path, file, document, base, ignored, rule=rule, name=name)


def owner_of(hook: ConfiguredHook) -> FrontMatterSource | None:
    """The skill or the subagent that must be active for the hook to fire."""
    return hook.source if isinstance(hook.source, FrontMatterSource) else None


def renamed(hook: ConfiguredHook) -> ConfiguredHook:
    """Under the event on which the harness really fires it."""
    event = (owner := owner_of(hook)) and owner.rule.renames.get(hook.written_event)
    return replace(hook, written_event=event) if event else hook
