"""Plugins that are JavaScript or TypeScript modules, and the hooks that their text names."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from canary.config.document import Document, Span
from canary.config.front_matter import Places
from canary.config.places import matching_files
from canary.config.reading import read_document
from canary.config.setup import ConfiguredHook, Setup, Source
from canary.core.trees import grammar_of
from canary.registry.configuring import ConfigFile
from canary.registry.kinds import Modules, load_kinds

FUNCTION, PACKAGE = "function", "package"  # the types of their handlers
_IMPORT = re.compile(r"""(?:\bfrom|\bimport|\brequire)\s*\(?\s*["'](\.\.?/[^"'\0\n]+)["']""")
_ENDINGS = ("", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".mts", "/index.ts", "/index.js")
_MOST_FILES = 200


@dataclass(eq=False)
class ModuleSource(Source):
    """Its document is made up. It has a hook for each name in the text, and one for the module."""

    files: dict[Path, str] = field(default_factory=dict)  # its text, and that of what it imports
    listed: bool = False  # by a settings file, with these options
    options: Any = None


def module_sources(setup: Setup, places: Places) -> Iterator[Source]:
    if not (rule := load_kinds(setup.harness.id).modules):
        return
    for file in rule.files:
        for base, path in ((b, p) for b, rest in places(file) for p in matching_files(b, rest)):
            yield _module(setup, rule, path, file, base)
    for file in rule.settings:
        for base, path in ((b, p) for b, rest in places(file) for p in matching_files(b, rest)):
            yield from _listed(setup, rule, path, file, base)


def is_on_the_bus(hook: ConfiguredHook) -> bool:
    """The harness waits for no such hook."""
    rule = load_kinds(hook.harness.id).modules
    return bool(
        rule and rule.bus and (hook.event == rule.bus or re.match(rule.on_the_bus, hook.event))
    )


def _listed(
    setup: Setup, rule: Modules, path: Path, file: ConfigFile, base: Path
) -> Iterator[Source]:
    settings, packages = read_document(path), {}
    lists = {key: settings.get((key,)) for key in (rule.key, *rule.more_keys)}
    entries = (
        (key, *pair)
        for key, each in lists.items()
        if isinstance(each, list)
        for pair in enumerate(each)
    )
    for key, number, entry in entries:
        name = str(entry[0] if isinstance(entry, list) and entry else entry)
        module = Path(os.path.normpath(path.parent / name.removeprefix("file://")))
        if name.startswith((".", "/", "file://")) and os.path.isfile(module):
            options = settings.get((key, number, 1))
            yield replace(_module(setup, rule, module, file, base), listed=True, options=options)
        else:
            packages[name] = settings.spans[key, number].start
    if packages:
        hooks = [({"type": PACKAGE, "package": name}, at) for name, at in packages.items()]
        yield Source(path, as_list(file), made_up(settings.text, hooks), base)


def _module(setup: Setup, rule: Modules, path: Path, file: ConfigFile, base: Path) -> ModuleSource:
    files = module_files(path)
    text, texts = files[path], files.values()
    hooks: list[tuple[dict[str, Any], int]] = []
    for name in filter(None, (*setup.harness.events, *rule.other_hooks, rule.bus)):
        pattern = _as_written(rule, name)
        if any(map(pattern.search, texts)):
            at = found.start() if (found := pattern.search(text)) else 0
            hooks.append(({"type": FUNCTION, "event": name}, at))
    # It speaks for the module itself, should that not load or have hooks that its text hides.
    hooks.append(({"type": FUNCTION}, 0))
    return ModuleSource(path, as_list(file), made_up(text, hooks), base, files=files)


def _as_written(rule: Modules, name: str) -> re.Pattern[str]:
    quoted = rf"""["'`]{re.escape(name)}["'`]"""
    if rule.subscribes_with:
        return re.compile(rf"\b{re.escape(rule.subscribes_with)}\s*\(\s*{quoted}")
    return re.compile(quoted if "." in name else rf"\b{re.escape(name)}\b")


def module_files(entry: Path) -> dict[Path, str]:
    """The text of the module, and of all that it imports by a relative path."""
    files, pending = dict[Path, str](), [entry]
    while pending and len(files) < _MOST_FILES:
        if (path := pending.pop(0)) not in files:
            files[path] = text = read_document(path).text
            pending += filter(None, (imported_file(path, name) for name in _IMPORT.findall(text)))
    return files


def imported_file(importer: Path, name: str) -> Path | None:
    stems = (
        os.path.normpath(importer.resolve().parent / n) for n in (name, name.removesuffix(".js"))
    )
    files = (Path(stem + ending) for stem in stems for ending in _ENDINGS)
    return next((f for f in files if os.path.isfile(f) and grammar_of(f, "") == "javascript"), None)


def as_list(file: ConfigFile) -> ConfigFile:
    return ConfigFile(file.scope, file.path, root=["hooks"], layout="list")


def made_up(text: str, hooks: list[tuple[dict[str, Any], int]]) -> Document:
    document = Document(text, {"hooks": [handler for handler, _ in hooks]})
    for number, (_, at) in enumerate(hooks):
        document.spans["hooks", number] = Span(at, at, at)
    return document
