"""The fate of one thing that a person wrote for the model, with the cause and the change."""

import os
from dataclasses import dataclass
from typing import Any

from canary.config.instructions import DeadImport, Writing, Writings
from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.judge.passages import Passage
from canary.registry.instructions import Limit

_NOT_FOR_THE_LIST = ("disable-model-invocation", "disable", "hidden")


@dataclass
class Sighting:
    """What the launches showed of one writing."""

    passage: Passage
    request: int | None = None
    trigger: dict[str, Any] | None = None  # what was done to load it
    is_there_anyway: bool = False
    namesake: Writing | None = None  # the skill or subagent that is listed in its place
    comes_again: bool = False
    another_is_cut: bool = False  # so the room may have run out before it
    untried: str = ""  # why nothing was done to load it
    in_subagent: bool | None = None
    after_compaction: bool | None = None


def fate_of(writing: Writing, seen: Sighting, writings: Writings) -> Finding:
    passage, limit = seen.passage, _limit_of(writing, writings)
    name = writings.setup.harness.name
    if passage.is_whole:
        return found(Reason.SOURCE_WHOLE, "All of it was in a request to the model.")
    if passage.lost and f" #{passage.lost.text}" in writing.text.whole and writing.part != "body":
        detail = "It is cut short at a #, which starts a comment in YAML."
        return found(Reason.SOURCE_CUT, detail, fix="Put the description in quotes.")
    if passage.lost:
        cause = f" {name} {limit.says}." if limit else ""
        place = f" at line {passage.lost.line:,}" if writing.part == "body" else " short"
        detail = f"It is cut{place}.{cause}"
        return found(Reason.SOURCE_CUT, detail, fix=limit.fix if limit else None)
    if seen.is_there_anyway and writing.pieces:
        return found(Reason.SOURCE_REPEATS, "It is not sent, and another file brings its words.")
    if not writing.is_own:
        return found(
            Reason.SOURCE_UNREAD, f"{name} does not look there.", fix=_to_read(writing, writings)
        )
    if seen.namesake:
        detail = f"{name} takes {writings.setup.spell(seen.namesake.path)}, which has its name."
        return found(Reason.SOURCE_UNREAD, detail, fix="Keep one of the two, or rename one.")
    if first := _gives_way_to(writing, writings):
        detail = f"{name} passes over it while there is a {first}."
        return found(Reason.SOURCE_UNREAD, detail, fix=_to_read(writing, writings))
    if seen.untried:
        return found(Reason.SOURCE_UNTRIED, seen.untried, "predicted")
    return _absent(writing, seen, writings)


def dead_import(each: DeadImport) -> Finding:
    detail = f"It imports {each.target}, and there is no such file."
    fix = "Mend the path, which starts from this file's folder. Put a mere mention in backticks."
    return found(Reason.DEAD_IMPORT, detail, fix=fix)


def as_the_only_instructions(unread: Finding) -> Finding:
    detail = f"{unread.detail} Nothing else brings it the project's instructions."
    return found(Reason.NO_INSTRUCTIONS, detail, fix=unread.fix)


def failed_launch(failure: str) -> Finding:
    return found(Reason.CONTROL_FAILED, failure)


def text_fate(request: int | None, holder: Finding | None) -> Finding:
    """For one sentence. `holder` is the finding of a source that has it."""
    source = f" It stands in {holder.where}." if holder else ""
    if request is not None:
        return found(Reason.TEXT_SENT, f"It was in request {request}.{source}")
    if holder and holder.reason == Reason.SOURCE_UNTRIED:
        return found(Reason.SOURCE_UNTRIED, f"{source} {holder.detail}".strip(), "predicted")
    if holder and holder.verdict == Verdict.REACHED:
        source += " That file was sent without it, as comments and front matter may be."
    elif holder:
        source += f" {holder.detail}"
    detail = f"It was in no request.{source or ' No file that canary knows has it.'}"
    return found(Reason.TEXT_NOT_SENT, detail, fix=holder.fix if holder else None)


def _absent(writing: Writing, seen: Sighting, writings: Writings) -> Finding:
    name, fields, limit = (
        writings.setup.harness.name,
        writing.text.fields,
        _limit_of(writing, writings),
    )
    importer, fix = writing.importer, None
    if writing.part == "description" and any(fields.get(k) == "true" for k in _NOT_FOR_THE_LIST):
        return found(Reason.SOURCE_HELD_BACK, "Its front matter keeps it from the model's list.")
    if writing.text.document.encoding != "utf-8":
        cause, fix = "It is saved as UTF-16.", "Save it as UTF-8."
    elif importer and not writings.follows_imports_of(importer):
        cause = f"{name} does not follow an @ in {importer.path.name}."
        fix = "Move the text into that file, or tell the agent there to read this one."
    elif importer and not writing.path.is_relative_to(writings.setup.root):
        detail = "It lies outside the project, so the harness may first want your approval."
        return found(Reason.SOURCE_UNTRIED, detail, "predicted")
    elif importer:
        cause = f"{name} did not follow the import in {importer.path.name}."
        fix = "Put the import on a line of its own, with nothing after the path."
    elif writing.part == "description" and not writing.pieces:
        cause = "It has no front matter with a description."
        fix = "Start it with a name and a description, between two lines that hold only ---"
    elif writing.part == "description" and not seen.passage.is_named:
        cause = f"{name} does not list it."
        fix = "Check that it starts with front matter in YAML, with a name and a description."
    elif writings.is_ignored(writing.path) and writing.part == "body":
        cause, fix = "git ignores it, and a harness may then pass over it.", "Stop ignoring it."
    elif limit and (writing.part == "description" or seen.another_is_cut):
        cause, fix = f"{name} {limit.says}.", limit.fix
    elif seen.trigger:
        cause = f"{name} did not load it when its moment came."
    else:
        cause = f"{name} looks there, so a setting or the file's form may keep it out."
    # A description is there for the model to choose by, so it is looked for at the start.
    when = " at the session's start" if writing.part == "description" else ""
    return found(Reason.SOURCE_ABSENT, f"It was in no request{when}. {cause}", fix=fix)


def _limit_of(writing: Writing, writings: Writings) -> Limit | None:
    is_listed = writing.part == "description"
    of = (
        writing.kind
        if is_listed
        else ""
        if writing.kind in ("skill", "subagent")
        else "instructions"
    )
    return next((each for each in writings.rules.limits if each.of == of), None)


def _gives_way_to(writing: Writing, writings: Writings) -> str | None:
    patterns = writings.rules.gives_way.get(writing.path.name, [])
    is_in_the_project = writing.path.is_relative_to(writings.setup.root)
    for each in (each for each in patterns if each[0] != "~" or not is_in_the_project):
        # A file in the home gives way to a bare name only where that lies beside it.
        folders = [writing.path.parent, *[writings.setup.root] * (is_in_the_project or "/" in each)]
        if any(writings.files(each, folder) for folder in folders):
            return each
    return None


def _to_read(writing: Writing, writings: Writings) -> str | None:
    root = writings.setup.root
    if writing.kind in ("instructions", "rule"):
        path = os.path.relpath(writing.path, writing.folder or root)
        return writings.rules.to_read.replace("{path}", path) or None
    own = next(iter(writings.rules.files.get(writing.kind, ())), None)  # type: ignore[arg-type]
    return own and f"Put it, or a link to it, where it fits {own}"


def nothing_written() -> Finding:
    return found(Reason.NO_SOURCES, "No instructions, rules, skills or hooks' texts were found.")
