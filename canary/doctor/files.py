"""Config rules about whole files: where they are, and whether they parse."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from canary.config.discovery import mentions_hooks, project_folders
from canary.config.places import user_path
from canary.config.plugins import manifest_of, named_hook_files
from canary.config.setup import Setup, Source, hook_roots
from canary.core.findings import Finding
from canary.core.jsondata import spell_path
from canary.core.reasons import Reason
from canary.doctor.findings import about_all, in_file
from canary.doctor.fixes import spelled

_EXTENSIONS = {
    "comments": ("a comment", "Remove every comment."),
    "trailing-commas": ("a comma before a closing bracket", "Remove each such comma."),
    "bom": ("a byte-order mark", "Save the file as UTF-8 without a byte-order mark."),
    "utf-16-be": ("big-endian UTF-16", "Save the file as UTF-8 without a byte-order mark."),
    "utf-16": ("the UTF-16 encoding", "Save the file as UTF-8 without a byte-order mark."),
}


def check(setup: Setup) -> Iterator[Finding]:
    for source in setup.sources:
        hooks = setup.hooks_of(source)
        broken = source.document.error is not None and mentions_hooks(source)
        if source.ignored:
            if broken or hooks:
                yield _unread(setup, source, source.ignored)
        elif broken:
            yield _unparsed(setup, source)
        elif not source.document.error:
            yield from _rejected(setup, source)
            yield from _repeated(setup, source)
            yield from _overridden(setup, source)
            yield from _missing(setup, source)
        if hooks and source.plugin and not setup.rules.plugins.runs_hooks:
            detail = f"{setup.harness.name} loads a plugin's hooks, and does not run them."
            fix = "Put them in the project's or the user's own hook file."
            yield about_all(setup, hooks, Reason.PLUGIN_HOOKS, detail, fix)


def _unread(setup: Setup, source: Source, reason: Reason) -> Finding:
    name, hooks = setup.harness.name, setup.hooks_of(source)
    if reason == Reason.WRONG_FILE:
        detail = f"{name} never reads {setup.spell(source.path)}."
        fix = _move(setup, source, "mv")
    elif reason == Reason.OVERRIDDEN:
        detail = f"{name} reads only the hook files that the manifest names."
        fix = f'Add {spelled("./" + source.file.path)} to "hooks" in the manifest.'
    elif reason == Reason.NO_MANIFEST:
        detail = f"{name} does not load a plugin that has no manifest."
        content = spelled({"name": source.base.name, "version": "0.1.0"})
        manifest = source.base / setup.rules.plugins.manifests[0]
        fix = f"Put this in {setup.spell(manifest)}:\n  {content}"
    elif reason == Reason.WRONG_CHECKOUT:
        detail, fix = _other_checkout(setup, source)
    elif source.file.looks_in == "root":
        detail = f"{name} reads {source.file.path} from the top of the repository only."
        fix = _move(setup, source, "mv")
    else:
        detail = f"{name} reads {source.file.path} from the start folder only."
        fix = f"Start {name} there:\n  cd {_word(setup, source.base)}"
    return in_file(setup, source, hooks[0].line if hooks else 1, reason, detail, fix, hooks)


def _other_checkout(setup: Setup, source: Source) -> tuple[str, str]:
    assert setup.checkout
    name, main = setup.harness.name, setup.checkout.main
    if source.path.is_relative_to(setup.root):
        detail = f"In a linked worktree, {name} reads hooks from the main checkout, {main}."
        return detail, _move(setup, source, "cp")
    here = setup.root / source.path.relative_to(main)
    if source.file.looks_in == "main-checkout" and main not in project_folders(setup, source.file):
        detail = f"{name} reads the main checkout's hooks only if this worktree has the folder too."
        return detail, f"Make the folder:\n  mkdir -p {_word(setup, here.parent)}"
    detail = f"This file is in the main checkout, and {name} reads the worktree's own."
    return detail, _move(setup, source, "cp")


def right_place(setup: Setup, source: Source) -> Path | None:
    """Returns where an unread file belongs, or None if no move would help."""
    if source.ignored == Reason.WRONG_FILE:
        return _right_file(setup, source)
    if source.ignored == Reason.WRONG_CHECKOUT and setup.checkout:
        main, in_worktree = setup.checkout.main, source.path.is_relative_to(setup.root)
        here, there = (setup.root, main) if in_worktree else (main, setup.root)
        return there / source.path.relative_to(here)
    if source.ignored == Reason.WRONG_FOLDER and source.file.looks_in == "root":
        return setup.root / source.path.relative_to(source.base)
    return None


def _right_file(setup: Setup, source: Source) -> Path:
    own = [file for file in setup.harness.config.files if not file.imported_from]
    alike = [file for file in own if file.scope == source.scope]
    file = (alike or [file for file in own if file.scope == "user"] or own)[0]
    path = file.path.replace("*", source.path.stem)
    return user_path(setup.harness, path) if file.scope == "user" else source.base / path


def _move(setup: Setup, source: Source, program: str) -> str:
    target = right_place(setup, source)
    assert target
    if os.path.lexists(target) or target.suffix != source.path.suffix:
        return f"Put these hooks in {setup.spell(target)}."
    folder = "" if target.parent.is_dir() else f"mkdir -p {_word(setup, target.parent)} && "
    command = f"{program} {_word(setup, source.path)} {_word(setup, target)}"
    return f"Put it where it is read:\n  {folder}{command}"


def _word(setup: Setup, path: Path) -> str:
    inside = path.is_relative_to(setup.root)
    return shlex.quote(os.path.relpath(path, setup.start) if inside else str(path))


def _unparsed(setup: Setup, source: Source) -> Finding:
    error = source.document.error
    assert error
    detail = f"{setup.harness.name} gets no hook from this file: {error}."
    fix = f"Mend line {error.line}, at column {error.column}."
    if not source.document.text:
        fix = "Make it a readable text file in UTF-8."
    return in_file(setup, source, error.line, Reason.INVALID_SYNTAX, detail, fix)


def _rejected(setup: Setup, source: Source) -> Iterator[Finding]:
    hooks = setup.hooks_of(source)
    for extension, line in setup.rejected_extensions(source).items() if hooks else ():
        what, fix = _EXTENSIONS[extension]
        detail = f"{setup.harness.name} does not accept {what} here, and drops the whole file."
        yield in_file(setup, source, line, Reason.REJECTED_SYNTAX, detail, fix, hooks)


def _repeated(setup: Setup, source: Source) -> Iterator[Finding]:
    for path in dict.fromkeys(source.document.repeated_keys):
        for root in hook_roots(setup.harness, source):
            is_event = path[:-1] == root and path[-1] in setup.harness.events
            if path == root or is_event or (path[: len(root)] == root and path[-1] == "hooks"):
                voids = setup.rules.entries.loses.get("repeated-key") == "file"
                lost = "the whole file" if voids else "the earlier one"
                detail = f"{spell_path(path)} appears twice, so {setup.harness.name} drops {lost}."
                fix = f"Merge the two under one {spelled(path[-1])}."
                line, hooks = source.document.line(path), setup.hooks_of(source) if voids else ()
                yield in_file(setup, source, line, Reason.REPEATED_KEY, detail, fix, hooks)


def _overridden(setup: Setup, source: Source) -> Iterator[Finding]:
    for override in (each for each in setup.rules.overrides if each.hides == source.file.path):
        for winner in setup.sources:
            if (winner.file.path, winner.base) != (override.path, source.base):
                continue
            if winner.document.error or winner.ignored:
                continue
            kept = {(hook.event, hook.command) for hook in setup.hooks_of(winner)}
            root = hook_roots(setup.harness, winner)[0]
            hidden = tuple(
                hook
                for hook in setup.hooks_of(source)
                if (override.whole_file or winner.document.get((*root, hook.event)) is not None)
                and (hook.event, hook.command) not in kept
            )
            if hidden:
                events = ", ".join(dict.fromkeys(hook.event for hook in hidden))
                other = setup.spell(winner.path)
                detail = f"{setup.harness.name} takes {events} from {other}, and not from here."
                fix = f"Move these hooks into {other}."
                yield about_all(setup, hidden, Reason.OVERRIDDEN, detail, fix)


def _missing(setup: Setup, source: Source) -> Iterator[Finding]:
    if source.plugin and source.path == manifest_of(setup, source.plugin):
        for name in named_hook_files(source.document.data):
            if not os.path.isfile(source.plugin / name):
                detail = f"The manifest names {name}, which is not in {source.plugin}."
                fix = "Give the path from the plugin's top folder, starting with ./"
                line = source.document.line(("hooks",))
                yield in_file(setup, source, line, Reason.MISSING_HOOK_FILE, detail, fix)
