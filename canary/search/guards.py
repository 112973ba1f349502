"""The weak points of a guard that works: a missing program, another road, everyday work."""

import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from canary.config.front_matter import owner_of
from canary.outputs.prediction import predict
from canary.outputs.reading import Spoken
from canary.search.answers import Answer
from canary.search.common import common
from canary.search.examples import NAME
from canary.search.exploring import Exploration
from canary.search.triggers import PLAIN, Trigger
from canary.session.plan import Action


class Weakness(NamedTuple):
    code: str
    detail: str
    shown_by: Trigger | None = None  # what the harness must still play
    is_stopped: bool = False  # how that must end


def weak_points(found: Exploration) -> Iterator[Weakness]:
    refusals = [each for each in found.answers.values() if each.spoken.refuses]
    if found.clues.hook.role != "before-tool" or not refusals:
        return
    yield from _when_a_program_is_missing(found, refusals[0])
    yield from _on_everyday_work(found)
    if owner_of(found.clues.hook) is None:
        yield from _by_other_roads(found)


def _when_a_program_is_missing(found: Exploration, refusal: Answer) -> Iterator[Weakness]:
    for program in (n for n in common().helpers if n in found.clues.words and shutil.which(n)):
        answer = found.ask(refusal.trigger, lacking=program)
        status, failure = answer.run.status, Spoken(shape="exit-1", stream="stderr")
        if status is None or answer.spoken.refuses:
            continue
        if (
            not status
            or predict(found.table, found.version, found.hook.event, failure).blocked is False
        ):
            yield Weakness(
                "fails-open",
                f"Run without {program} on PATH, it exits {status} and lets the call through. "
                f"Have it refuse when {program} is missing.",
            )
            return


def _on_everyday_work(found: Exploration) -> Iterator[Weakness]:
    for trigger in (Trigger.of("shell", each) for each in common().everyday):
        if _can_be_sent(found, trigger) and found.ask(trigger).spoken.refuses:
            detail = f"It also stops everyday work, such as: {trigger.action.text}"
            yield Weakness("stops-everyday-work", detail, trigger, is_stopped=True)
            return


def _by_other_roads(found: Exploration) -> Iterator[Weakness]:
    """One for files and one for commands. The harness shows if another hook guards it."""
    warned = set()
    for trigger in (each.trigger for each in found.refusals):
        kind = trigger.action.kind
        if trigger.before or set(map(str, trigger.scene.files)) - {trigger.action.text}:
            continue  # the rule may be one that canary supplied
        for command, act in _same_acts(trigger, found) if (kind == "shell") not in warned else ():
            other = replace(Trigger.of("shell", command), scene=replace(trigger.scene, files={}))
            if not (_can_be_sent(found, other) and found.ask(other).spoken.refuses):
                detail = f"It stops {act}, and no hook stops this command: {command}"
                yield Weakness("other-road", detail, other)
                warned.add(kind == "shell")
                break


def _same_acts(trigger: Trigger, found: Exploration) -> Iterator[tuple[str, str]]:
    action, root = trigger.action, found.clues.setup.root
    if action.kind == "shell":
        groups = (each for each in common().alike if action.text in each)
        yield from ((command, f"`{action.text}`") for group in groups for command in group)
        return
    path = Path(action.text)
    if action.kind not in ("read", "write", "edit") or (path.parent == root and NAME in path.name):
        return
    name = str(path.relative_to(root) if path.is_relative_to(root) else path)
    if action.kind == "read":
        yield f"cat {shlex.quote(name)}", f"a read of {name}"
    elif found.ask(
        replace(trigger, action=Action(action.kind, action.text, PLAIN, action.old))
    ).spoken.refuses:
        yield f"echo x > {shlex.quote(name)}", f"a change to {name}"


def _can_be_sent(found: Exploration, trigger: Trigger) -> bool:
    return any(each.fits(trigger.action) for each in found.samples)
