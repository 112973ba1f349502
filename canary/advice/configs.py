"""Tries the advice about a config file on every other harness that reads the file."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from canary.advice.readers import is_same_file, named, reads
from canary.config.front_matter import renamed
from canary.config.modules import ModuleSource
from canary.config.reading import parse_document
from canary.config.rewriting import with_edits
from canary.config.setup import Setup, Source, hooks_in
from canary.core.findings import Finding
from canary.core.fixes import Edit, joined
from canary.core.reasons import Reason

Examine = Callable[[Setup], list[Finding]]
# The advice for these moves the hooks out of their file.
_MOVING = (Reason.WRONG_FILE, Reason.WRONG_FOLDER, Reason.PLUGIN_HOOKS)


def changes_a_file(finding: Finding) -> bool:
    return bool(finding.edits) or finding.reason in _MOVING


def safe_for_others(
    setup: Setup, finding: Finding, others: Sequence[Setup], examine: Examine
) -> Finding:
    """An edit that would break a hook elsewhere is withdrawn, and the way out takes its place."""
    source = setup.source_of(finding)
    if isinstance(source, ModuleSource):
        return finding
    if not (readers := [each for each in others if reads(each, source)]):
        return finding
    if finding.reason in _MOVING:
        return replace(finding, fix=_copy_it(setup, source, readers))
    edits = [edit for edit in finding.edits if edit.file == source.path]
    if not edits or source.path.suffix == ".md":
        return finding
    broken, unhelped = [], []
    for other in readers:
        before, after = (_faults(examine, each) for each in (other, _edited(other, source, edits)))
        if _tally(after) - _tally(before):
            broken.append(other)
        elif any((each.reason, each.where) == (finding.reason, finding.where) for each in after):
            unhelped.append(other)
    if broken and not (source.plugin or source.file.imported_from):
        rest = f"That breaks the hook on {named(broken)}, so first give it a copy in its own file."
        return replace(finding, fix=f"{finding.fix}\n{rest}")
    if broken:
        opening = (
            f"Leave this file as it is. It is also read by {named(broken)}, where the change that "
            f"{setup.harness.name} needs would break a hook."
        )
        way_out = f"{_own_place(setup, source)}, and make the change in that copy."
        return replace(finding, fix=f"{opening}\n{way_out}\n{finding.fix}")
    if unhelped:
        rest = f"That does not mend it on {named(unhelped)}, which needs a hook file of its own."
        return replace(finding, fix=joined(finding.fix, rest))
    return finding


def _faults(examine: Examine, setup: Setup) -> list[Finding]:
    """A timeout in the wrong unit counts even where it only makes the harness wait too long."""
    return [e for e in examine(setup) if not e.advice or e.reason == Reason.TIMEOUT_UNIT]


def _tally(faults: list[Finding]) -> Counter[Reason]:
    """How many hooks each kind of fault strikes."""
    return Counter(each.reason for each in faults for _ in each.hooks or [None])


def _edited(setup: Setup, source: Source, edits: Sequence[Edit]) -> Setup:
    content = source.document.encode(source.document.text)
    document = parse_document(with_edits(content, source.path, edits), source.path)
    sources = [
        replace(each, document=document) if is_same_file(each, source) else each
        for each in setup.sources
    ]
    changed = [each for each in sources if each.document is document]
    hooks = [hook for hook in setup.hooks if not is_same_file(hook.source, source)]
    hooks += [renamed(hook) for each in changed for hook in hooks_in(setup.harness, each)]
    edited = replace(setup, sources=sources, hooks=hooks)
    edited.registry, edited.knowledge = setup.registry, setup.knowledge
    return edited


def _copy_it(setup: Setup, source: Source, readers: Sequence[Setup]) -> str:
    return (
        f"Leave this file where it is, since it is read by {named(readers)}.\n"
        f"{_own_place(setup, source)}."
    )


def _own_place(setup: Setup, source: Source) -> str:
    name, files = setup.harness.name, setup.harness.config.files
    if source.plugin and setup.rules.plugins.runs_hooks:
        usual = next((each.path for each in files if each.scope == "plugin"), source.file.path)
        return (
            f"Give {name} a plugin folder of its own, with its manifest and a copy of these hooks "
            f"in {usual}"
        )
    scope = "user" if source.scope == "user" else "project"
    own = (each.path for each in files if each.scope == scope and not each.imported_from)
    path = next(own, "").replace("*", "hooks")
    spelt = f"~/{path}" if scope == "user" else path
    example = f", such as {spelt}" if path else ""
    return f"Give {name} a copy of the hook in its own hook file{example}"
