"""Rewrites a mod so that each of its hooks runs inside the recorder. Every line keeps its number.

The harness follows `$` through the text, and refuses a mod that hands it to a wrapper. So the
wrapper is written out at each hook, and the hook inside it uses the wrapper's `$`.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from canary.config.mods import (
    ModSource,
    Registration,
    name_of,
    parameters_of,
    registration_of,
    streams,
)
from canary.config.modules import imported_file
from canary.config.setup import ConfiguredHook
from canary.core.trees import Around, called, text_of, tree_of, walk, with_insertions
from canary.scripts.answering import SENDS

if TYPE_CHECKING:
    from tree_sitter import Node

_IMPORTED = "recorded as __recorded, recovered as __recovered, sent as __sent, widened as __widened"


def wrapped(
    hooks: Mapping[str, ConfiguredHook], recorder: Path, *, widens: bool
) -> dict[Path, str]:
    """The new text of a mod's files. `hooks` are those to wrap, by their key in the records.

    If it `widens`, a matcher keeps only its test of the tool's name.
    """
    files, wraps = dict[Path, str](), defaultdict[Path, list[Around]](list)
    additions = defaultdict[Path, dict[str, None]](dict)
    for key, hook in hooks.items():
        source, found = hook.source, registration_of(hook)
        if not (found and isinstance(source, ModSource)) or streams(hook):
            continue
        files |= source.files
        for wrapper, function in (("__recorded", found.hook), ("__recovered", found.fallback)):
            if function:
                wraps[source.path] += _around(f"{wrapper}({json.dumps(key)}", function, source)
                for path, line in _for_an_import(source, text_of(function)):
                    additions[path][line] = None
        wraps[source.path] += _widening(found, hook) if widens else []
    return {
        path: _rewritten(path, text, wraps[path], recorder) + "\n".join(["", *additions[path]])
        for path, text in files.items()
    }


def _rewritten(path: Path, text: str, wraps: list[Around], recorder: Path) -> str:
    calls = (
        n for n in walk(tree_of(text, "javascript", path.name)) if SENDS.fullmatch(called(n) or "")
    )
    given = (call.child_by_field_name("arguments") for call in calls)
    sends = [
        (each.named_children[0], "__sent(", ")") for each in given if each and each.named_children
    ]
    name = json.dumps(f"./{os.path.relpath(recorder, path.parent)}")
    return f"import {{ {_IMPORTED} }} from {name}; {with_insertions(text, [*wraps, *sends])}"


def _around(opening: str, function: Node, source: ModSource) -> Iterator[Around]:
    is_literal = "function" in function.type
    first = next(iter(parameters_of(function)), None) if is_literal else None
    api = name_of(first) if first else "__api"
    outer = (
        f"({api}, __e, __next) => {opening}, (__p, __t) => {api}.fs.write(__p, __t), __e, __next"
    )
    if not is_literal:
        lead = "__plain_" if _import_of(source, text_of(function)) else ""
        yield function, f"{outer}, (__a, __b, __c) => {lead}", f"({api}, __b, __c))"
        return
    yield function, f"{outer}, ", ")"
    if first:  # renamed, so that the name is the wrapper's
        yield first.child_by_field_name("pattern") or first, "__unused", ""


def _for_an_import(source: ModSource, name: str) -> Iterator[tuple[Path, str]]:
    """Past an import, the harness follows `$` only into a function declaration."""
    if found := _import_of(source, name):
        spec, exported = found
        if file := imported_file(source.path, spec[1:-1]):
            yield source.path, f"import {{ __plain_{exported} as __plain_{name} }} from {spec}"
            yield (
                file,
                f"export function __plain_{exported}($, a, b) {{ return {exported}($, a, b) }}",
            )


def _import_of(source: ModSource, name: str) -> tuple[str, str] | None:
    """The quoted file that the name comes from, and what it is called there."""
    for statement in tree_of(source.document.text, "javascript", source.path.name).named_children:
        names = (each for each in walk(statement) if each.type == "import_specifier")
        for each in names if statement.type == "import_statement" else ():
            if text_of(each.named_children[-1]) == name:
                return text_of(statement.child_by_field_name("source")), text_of(
                    each.named_children[0]
                )
    return None


def _widening(found: Registration, hook: ConfiguredHook) -> list[Around]:
    is_searched = hook.role in ("prompt", "before-tool", "after-tool", "tool-failure", "turn-end")
    return [(found.matcher, "__widened(", ")")] if found.matcher and is_searched else []
