"""Rewrites a mod so that each of its hooks runs inside the recorder. Every line keeps its number.

The harness follows `$` through the text, and refuses a mod that hands it to a wrapper. So the
wrapper is written out at each hook, and the hook inside it uses the wrapper's `$`.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from canary.config.mods import (
    ModSource,
    Registration,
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
    additions = defaultdict[Path, list[str]](list)
    for key, hook in hooks.items():
        source, found = hook.source, registration_of(hook)
        if not (found and isinstance(source, ModSource)) or streams(hook):
            continue
        files |= source.files
        for wrapper, function in (("__recorded", found.hook), ("__recovered", found.fallback)):
            opening, name = f"{wrapper}({json.dumps(key)}", text_of(function)
            if function and (imported := _import_of(source, name)):
                # A hook's own file is where `$` may go furthest, so the wrapper stands there.
                (file, spec, exported), prefix = imported, f"{wrapper}_{key}_"
                additions[file].append(
                    f"export const {prefix}{name} = {_calling(opening, exported)}"
                )
                additions[source.path].append(f"import {{ {prefix}{name} }} from {spec}")
                wraps[source.path].append((function, prefix, ""))
            elif function:
                wraps[source.path] += _around(opening, function)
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


def _around(opening: str, function: Node) -> list[Around]:
    if "function" not in function.type:
        before, _, after = _calling(opening, "\0").partition("\0")
        return [(function, before, after)]
    if not (parameters := parameters_of(function)):
        return [(function, _wrapper(opening, "__api"), ")")]
    # Its own first parameter is renamed, so that the name is the wrapper's.
    first = parameters[0].child_by_field_name("pattern") or parameters[0]
    return [(function, _wrapper(opening, text_of(first)), ")"), (first, "__unused", "")]


def _wrapper(opening: str, api: str) -> str:
    """Up to the place of the hook."""
    return (
        f"({api}, __e, __next) => {opening}, (__p, __t) => {api}.fs.write(__p, __t), __e, __next, "
    )


def _calling(opening: str, name: str) -> str:
    return f"{_wrapper(opening, '__api')}(__a, __b, __c) => {name}(__api, __b, __c))"


def _import_of(source: ModSource, name: str) -> tuple[Path, str, str] | None:
    """The name's file, how the import spells that, and what the name is there."""
    tree = tree_of(source.document.text, "javascript", source.path.name)
    for statement in (each for each in tree.named_children if each.type == "import_statement"):
        spec = text_of(statement.child_by_field_name("source"))
        for each in (node for node in walk(statement) if node.type == "import_specifier"):
            file = imported_file(source.path, spec[1:-1])
            if file and text_of(each.named_children[-1]) == name:
                return file, spec, text_of(each.named_children[0])
    return None


def _widening(found: Registration, hook: ConfiguredHook) -> list[Around]:
    is_searched = hook.role in ("prompt", "before-tool", "after-tool", "tool-failure", "turn-end")
    return [(found.matcher, "__widened(", ")")] if found.matcher and is_searched else []
