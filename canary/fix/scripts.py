"""Chooses the repair to a hook's script, from what it printed and what the harness reads."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from canary.base.wording import shortened
from canary.config.setup import ConfiguredHook
from canary.core.reasons import Reason
from canary.fix import intent
from canary.fix.answers import reshaped
from canary.fix.printing import as_json, exits_with_a_text, that_printed, to_stream, with_status
from canary.fix.reading import reading_instead
from canary.fix.repairs import Change, HookScript, Question, Repair, scripts_of
from canary.hook.choice import Choice
from canary.hook.firing import TURN_END_ROLES
from canary.judge.result import Result
from canary.outputs.reading import Spoken, objects_in, read_output, with_its_reason
from canary.scenarios.case import last_step
from canary.scripts.files import own_scripts
from canary.search.samples import sample_for
from canary.search.supplying import real_place
from canary.verify.inspection import Inspected, Inspection

Planned = tuple[Repair, list[Change]]  # with no drafts yet. It counts only if it has changes.
_NOTHING: Planned = (Repair("", {}), [])
_STOPPABLE = ("before-tool", "permission", "prompt", *TURN_END_ROLES)
_IN_THE_JSON = (
    Reason.WRONG_KEY, Reason.WRONG_EVENT_NAME, Reason.UNKNOWN_KEYS, Reason.NOT_SENT,
    Reason.REASON_LOST,
)  # fmt: skip
_IN_PLAIN_TEXT = (Reason.LOGGED_ONLY, Reason.WRONG_EXIT_STATUS)


@dataclass
class ScriptRepairs:
    inspection: Inspection
    inspected: Inspected
    hook: ConfiguredHook
    fault: Result
    beside: bool  # new keys join the old ones, which another harness may read
    is_guard: bool  # the person said so

    def __iter__(self) -> Iterator[Repair]:
        reads_amiss = self.fault.reason == Reason.NEVER_SENT
        for script in scripts_of(self.inspection.setup, self.hook):
            repair, changes = self._input(script) if reads_amiss else self._output(script)
            if changes and (drafts := script.changed(changes)):
                yield replace(repair, drafts=drafts, changes_code=True)

    def _input(self, script: HookScript) -> Planned:
        found, changes = self.inspected.searches[self.hook.id].found, []
        if not found.unsent:
            return _NOTHING
        for name in found.unsent.trigger.supplied:
            if not (right := real_place(name, sample_for(found.samples, found.unsent.trigger))):
                return _NOTHING
            changes += reading_instead(script, name, right, beside=self.beside)
        names = found.unsent.trigger.supplied
        about = f"It reads what {self.hook.harness.name} sends, and not {', '.join(names)}."
        return Repair(about.replace(" =", " the name "), {}, supplied=names), changes

    def _output(self, script: HookScript) -> Planned:
        """The branches that make this mistake are mended together, unless one needs a question."""
        planned = [each for run in self._runs() if (each := self._mend(script, *run))[1]]
        sure = [each for each in planned if each[0].is_sure]
        first, own = next(iter(sure or planned), _NOTHING)
        changes = own + [change for _, each in sure for change in each]
        if any(a != b and a[0] < b[1] and b[0] < a[1] for a in changes for b in changes):
            return first, own
        refusals = (text for repair, _ in sure or planned[:1] for text in repair.refusals)
        return replace(first, refusals=tuple(refusals)), changes

    def _runs(self) -> list[tuple[str, str, int, str]]:
        """What it printed, how it ended, and the command, path or prompt that it was sent."""
        action = str(next(iter(last_step(self.fault.trigger or {"": ""}).values())))
        runs = {(r.stdout, r.stderr, r.status or 0): action for r in self.fault.runs}
        if searched := self.inspected.searches.get(self.hook.id):
            for each in searched.found.answers_for(self.fault.reason):
                printed = (each.run.stdout, each.run.stderr, each.run.status or 0)
                runs.setdefault(printed, each.trigger.action.text)
        return [(*printed, action) for printed, action in runs.items() if any(printed)]

    def _mend(
        self, script: HookScript, stdout: str, stderr: str, status: int, action: str
    ) -> Planned:
        reason, harness = self.fault.reason, self.hook.harness
        spoken = with_its_reason(read_output(harness, stdout, stderr, status), self.hook.role)
        if spoken.shape == "text-then-json":
            noise = that_printed(script, "stdout", stdout[: next(objects_in(stdout))[0]])
            known = (each for each in noise if each.fragments(script.grammar))
            changes = [change for each in known for change in to_stream(script, each, "stderr")]
            return Repair("The lines before its JSON go to stderr.", {}), changes
        if spoken.answer and status == 1:
            return Repair("It exits 0, or its JSON is not read.", {}), with_status(script, [], 1, 0)
        if spoken.answer and reason in _IN_THE_JSON and spoken.answer.get("continue") is not False:
            choices = self._choices(refuses=spoken.refuses)
            about = f"Its JSON has the form that {harness.name} reads."
            repair = Repair(about, {}, may_loop=spoken.refuses)
            for_the_model = spoken.refuses or "context" in str(spoken.paths).lower()
            repair = repair if for_the_model else _with_the_question(repair, spoken)
            return repair, list(reshaped(script, spoken, choices, beside=self.beside))
        plain = not (spoken.answer or spoken.broken_json) and reason in _IN_PLAIN_TEXT
        return self._plain(script, spoken, status, action) if plain else _NOTHING

    def _plain(self, script: HookScript, spoken: Spoken, status: int, action: str) -> Planned:
        text, harness = "\n".join(spoken.messages), self.hook.harness
        if not (choices := self._choices(refuses=bool(status))):
            return _NOTHING
        # The fewer lines change, the better: a status, then a stream, and only then JSON.
        best = min(choices, key=lambda each: bool(each.template.get("json"))).template
        chosen, wanted = that_printed(script, spoken.stream, text), best.get("exit", 0)
        if best.get("json"):
            event = harness.reply_name(self.hook.event)
            if not (chosen and (changes := as_json(script, chosen, best["json"], event))):
                return _NOTHING
        else:
            stream = "stderr" if best.get("stderr") else "stdout"
            changes = [change for each in chosen for change in to_stream(script, each, stream)]
        if status != wanted:
            ending = exits_with_a_text(script, text, wanted)
            ending = ending or with_status(script, chosen, status, wanted)
            changes = changes + ending if ending else []
        if spoken.refuses:
            return Repair(f"It gives its reason in the way that {harness.name} reads.", {}), changes
        if status and self.hook.role in _STOPPABLE:
            about = f"It refuses in the way that {harness.name} obeys."
            question = Question(
                f'It exits {status} and says "{shortened(text)}". Is it meant to refuse?',
                other_way=f"add --guard {shlex.quote(self._name())}",
            )
            questions = () if self._is_meant_to_refuse(text, action) else (question,)
            return Repair(about, {}, questions, refusals=(text,)), changes
        repair = Repair(f"Its text goes where {harness.name} reads it.", {}, may_loop=bool(status))
        repair = replace(
            repair, refusals=(text,) if status else ()
        )  # after a call, it stops nothing
        return _with_the_question(repair, spoken), changes

    def _is_meant_to_refuse(self, text: str, action: str) -> bool:
        steps = (step for case in self.inspection.cases for step in case.steps)
        blocked = [step.written for step in steps if step.expected.blocked]
        answers = self.inspected.hooks[self.hook.id].results
        in_a_case = (each.words for each in answers if each.trigger in blocked)
        is_declared = self.is_guard and not intent.is_a_remark(text)
        return is_declared or text in in_a_case or intent.plainly_refuses(text, action)

    def _name(self) -> str:
        scripts = own_scripts(self.inspection.setup, self.hook)
        return next((path.name for path in scripts), str(self.hook.command)[:40])

    def _choices(self, *, refuses: bool) -> list[Choice]:
        """Only those whose text arrives. A note never gets one that stops the action."""
        table, event, program = self.inspection.table, self.hook.event, self.inspection.program
        version = program.version if program else None
        if not refuses:
            notes = table.choices(version, event, "inform")
            return [each for each in notes if not (each.template.get("exit") or each.terminal_only)]
        heard = (*table.working_shapes(version, event), None)
        choices = table.choices(version, event, "refuse") or table.choices(version, event, "object")
        return [each for each in choices if each.shape in heard or self.hook.role == "prompt"]


def _with_the_question(repair: Repair, spoken: Spoken) -> Repair:
    text = "\n".join(spoken.messages)
    question = f'It says "{shortened(text)}". Is that meant for the model?'
    presumed = not intent.is_a_status_line(text)
    return replace(repair, questions=(Question(question, presumed, asks_for_whom=True),))
