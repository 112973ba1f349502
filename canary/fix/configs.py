"""Repairs to a hook's entry, to its config file, and to the way in which its script starts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from canary.base.drafts import Draft, current, own_path
from canary.base.templates import merge
from canary.config.reading import parse_document
from canary.config.rewriting import without
from canary.config.setup import ConfiguredHook, Setup, usual_root
from canary.core.findings import Finding
from canary.core.fixes import Edit
from canary.core.reasons import Reason
from canary.doctor.files import right_place
from canary.fix.intent import off_mark
from canary.fix.repairs import Question, Repair, drafted, edited
from canary.scripts.files import own_scripts

# Switches and trust are the person's own decisions.
_FAMILIES = ("config", "command", "delivery", "run")


def config_repairs(setup: Setup, hook: ConfiguredHook, faults: list[Finding]) -> Iterator[Repair]:
    """For doctor's findings about the hook, or for one of `verify`'s that has edits."""
    for fault in faults:
        sure = not fault.advice or fault.reason == Reason.TIMEOUT_UNIT
        if sure and fault.reason.family in _FAMILIES and (drafts := _drafts(setup, hook, fault)):
            yield Repair(fault.detail.partition("\n")[0], drafts, _questions(hook))


def _questions(hook: ConfiguredHook) -> tuple[Question, ...]:
    if not (mark := off_mark(hook)):
        return ()
    return (Question(f'"{mark}" may have switched this hook off on purpose. Turn it on?'),)


def _drafts(setup: Setup, hook: ConfiguredHook, fault: Finding) -> dict[Path, Draft]:
    source, reason = hook.source, fault.reason
    if reason == Reason.REJECTED_SYNTAX:
        return drafted(source.path, without(source.document, setup.rejected_extensions(source)))
    if source.ignored:
        return _moved(setup, hook)
    if reason in (Reason.NOT_EXECUTABLE, Reason.CRLF_SHEBANG, Reason.SYNTAX_ERROR):
        return _startable(setup, hook, fault)
    rule = setup.rules.keys.background
    if reason == Reason.IN_BACKGROUND and rule and rule.key in hook.handler:
        return edited(Edit(source.path, (*hook.path, rule.key), None))
    return edited(*(_no_wider(hook, fault.edits) if reason == Reason.DEAD_MATCHER else fault.edits))


def _no_wider(hook: ConfiguredHook, edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    """A matcher that tried to test a call's input must not become one for every call."""
    matcher = str(hook.matcher)
    if not re.search(r"\w\s*[(:]|(\*|\\)\.\(?\w", matcher.replace("(?:", "(")):
        return edits
    keys = [key for key, kind in hook.matching.filters.items() if kind == "rule"]
    if not (edits and keys and re.fullmatch(r"\w+\([^()|]+\)", matcher) and hook.group):
        return ()
    places = ((*hook.entry_path, "hooks", n, keys[0]) for n in range(len(hook.group["hooks"])))
    return (*edits, *(Edit(hook.source.path, place, matcher) for place in places))


def _moved(setup: Setup, hook: ConfiguredHook) -> dict[Path, Draft]:
    """The other checkout keeps its copy, and so does a file whose hooks join another's."""
    source = hook.source
    target = right_place(setup, source)
    if not target or target.suffix != source.path.suffix or source.document.error:
        return {}
    if (content := current(target).content) is None:
        moved = (
            {} if source.ignored == Reason.WRONG_CHECKOUT else {own_path(source.path): Draft(None)}
        )
        draft = current(source.path)._replace(link=_link_for(source.path, target))
        return moved | {Path(os.path.realpath(target)): draft}
    there, root = parse_document(content, target), usual_root(setup.harness, source.file)
    if there.error or not isinstance(there.data, dict):
        return {}
    lists = {
        (*root, each.written_event): each.path[: each.path.index(each.written_event) + 1]
        for each in setup.hooks_of(source)
        if each.written_event in each.path
    }
    joined = ((at, merge(there.get(at), source.document.get(own))) for at, own in lists.items())
    return edited(*(Edit(target, at, entries) for at, entries in joined))


def _link_for(path: Path, place: Path) -> str | None:
    """The target of the link at `path`, as a link at `place` must spell it."""
    if not path.is_symlink():
        return None
    if os.path.isabs(target := os.readlink(path)):
        return target
    return os.path.relpath(own_path(path).parent / target, own_path(place).parent)


def _startable(setup: Setup, hook: ConfiguredHook, fault: Finding) -> dict[Path, Draft]:
    for path in own_scripts(setup, hook):
        content, executable, _ = current(path)
        if fault.reason == Reason.NOT_EXECUTABLE and not executable and path.name in fault.detail:
            return {Path(os.path.realpath(path)): Draft(content, True)}
        if fault.reason != Reason.NOT_EXECUTABLE and content and b"\r\n" in content:
            return drafted(path, content.replace(b"\r\n", b"\n"))
    return {}
