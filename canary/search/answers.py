"""Sorts a hook's answers into kinds, and tells them from its complaints about a trigger."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding
from canary.core.reasons import Reason, Verdict
from canary.hook.firing import TURN_END_ROLES
from canary.judge.answers import read_run
from canary.judge.context import Context
from canary.judge.judge import ruling_on
from canary.judge.observation import Observation
from canary.outputs.reading import Spoken
from canary.registry.knowledge import Knowledge
from canary.search.programs import check_in
from canary.search.triggers import PLAIN, Trigger
from canary.session.plan import PlannedHook
from canary.session.scene import Scene
from canary.session.trace import HookRun, Trace
from canary.watching.notes import Error, Watched

Kind = tuple[object, ...]
CRASHES = (Reason.CRASHED, Reason.SYNTAX_ERROR, Reason.CANNOT_LAUNCH, Reason.MISSING_SCRIPT)
HELD_BACK = (Reason.NO_NETWORK, Reason.LEFT_OUT, Reason.STILL_RUNNING, Reason.TIMED_OUT)
# These come from the hook's own code, whatever is in the files that canary made up.
_OWN_ERROR = re.compile(r"NameError|UnboundLocal|ReferenceError|unbound variable|bad substitution")
_COMPLAINT = re.compile(
    r"(?i)corrupt|malformed|invalid (json|yaml|config|state|rule)|not (a )?valid"
    r"|parse error|front ?matter"
    r"|(fail\w*|unable|error|cannot|could not) (to )?(pars|read|load|open)|: line \d+:"
)


@dataclass(frozen=True)
class Answer:
    """Of a hook that was run by itself."""

    trigger: Trigger
    run: HookRun
    spoken: Spoken
    finding: Finding  # predicted
    watched: Watched = field(default_factory=Watched)

    @property
    def kind(self) -> Kind | None:
        """Two answers of one kind fare alike in a harness. None for silence."""
        said, reason, status = self.spoken, self.finding.reason, self.run.status
        if reason in HELD_BACK or (reason == Reason.SILENT and not (status or said.decisions)):
            return None
        if reason in CRASHES:
            return (reason,)
        changes = (said.new_input and said.new_input[0], said.new_output and said.new_output[0])
        form = (
            said.shape,
            said.stream,
            frozenset(said.paths),
            said.decisions,
            bool(said.broken_json),
        )
        return (reason, status, *form, *changes)

    @property
    def is_for_the_model(self) -> bool:
        return self.kind is not None and (not self.finding.minor or self.spoken.refuses)


def answer_of(
    table: Knowledge,
    version: str | None,
    hook: PlannedHook,
    trigger: Trigger,
    run: HookRun,
    watched: Watched | None = None,
    function: ConfiguredHook | None = None,
) -> Answer:
    """`function` is the hook as it is configured, if it is no command."""
    trace = Trace(
        harness=table.harness, version=version, hooks=(hook,), runs={hook.id: (run,)}, played=()
    )
    return Answer(
        trigger,
        run,
        read_run(table.harness, hook, run),
        ruling_on(Observation(trace, hook, Context(table, configured=function))),
        watched or Watched(),
    )


def rests_on_stand_ins(trigger: Trigger, role: str | None) -> bool:
    """Whether canary made up a part of what the hook finds around it."""
    written = role == "after-tool" and trigger.action.kind in ("write", "edit")
    has_a_scene = replace(trigger.scene, branch="") != Scene()
    return has_a_scene or bool(trigger.supplied) or (written and trigger.action.content != PLAIN)


def prints_an_error(answer: Answer) -> bool:
    """One of its own that it caught, and not that of a check which it ran."""
    errors = (each for each in answer.watched.notes if isinstance(each, Error) and each.message)
    printed = answer.run.stdout + answer.run.stderr
    return any(each.message in printed and each.name != "CalledProcessError" for each in errors)


def is_about_the_trigger(answer: Answer, role: str | None) -> bool:
    """A hook may rightly choke on a file that canary made up, or complain of a stand-in."""
    trigger, printed = answer.trigger, f"{answer.run.stdout}\n{answer.run.stderr}"
    if answer.finding.reason in CRASHES:
        return rests_on_stand_ins(trigger, role) and not _OWN_ERROR.search(printed)
    if trigger.scene.files and prints_an_error(answer) and not _OWN_ERROR.search(printed):
        return True
    if answer.spoken.refuses:
        return False
    # That a formatter or a notifier failed is news for the person.
    ran = (each.words for each in answer.watched.commands)
    failed = [words for words in ran if " ".join(words).startswith(trigger.scene.failing)]
    broke_a_tool = failed and not any(map(check_in, failed))
    if broke_a_tool and not answer.spoken.answer and answer.finding.verdict != Verdict.REACHED:
        return True
    return bool(trigger.scene.files) and bool(_COMPLAINT.search(printed))


def broke_off(answer: Answer, others: Iterable[Answer]) -> bool:
    """Whether a made-up file ended it half-way through what it otherwise prints."""
    run = answer.run
    if not (answer.trigger.scene.files and run.status) or run.stderr or answer.spoken.refuses:
        return False
    usual = (each.run.stdout for each in others if each.run.status == 0)
    return bool(run.stdout) and any(each.startswith(run.stdout) for each in usual)


def is_a_last_word(answer: Answer, others: list[Answer], role: str | None) -> bool:
    """A turn-end hook that can send the agent back tells the person when it lets go."""
    loops = role in TURN_END_ROLES and any(each.spoken.refuses for each in others)
    own_files = any("canary_new" not in path.name for path in answer.trigger.scene.files)
    calm = own_files or not (answer.trigger.scene.files or answer.trigger.scene.failing)
    return loops and calm and answer.spoken.is_plain and not answer.run.status
