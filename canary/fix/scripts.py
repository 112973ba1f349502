"""Chooses the repair to a hook's script, from what it printed and what the harness reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from canary.base.wording import shortened
from canary.config.matchers import filters, matched_tools
from canary.config.setup import ConfiguredHook
from canary.core.findings import Finding
from canary.core.reasons import Reason
from canary.fix import intent
from canary.fix.answers import reshaped
from canary.fix.printing import as_json, exits_with_a_text, that_printed, to_stream, with_status
from canary.fix.reading import reading_instead
from canary.fix.repairs import Change, HookScript, Repair, scripts_of
from canary.hook.choice import Choice
from canary.outputs.reading import Spoken, objects_in, read_output, with_its_reason
from canary.search.supplying import real_place
from canary.verify.inspection import Inspection

Planned = tuple[Repair, list[Change]]  # with no drafts yet. It counts only if it has changes.
_NOTHING: Planned = (Repair("", {}), [])
_STOPPABLE = ("before-tool", "permission", "prompt")
_IN_THE_JSON = (
    Reason.WRONG_KEY, Reason.WRONG_EVENT_NAME, Reason.UNKNOWN_KEYS, Reason.NOT_SENT,
    Reason.REASON_LOST,
)  # fmt: skip
_IN_PLAIN_TEXT = (Reason.LOGGED_ONLY, Reason.WRONG_EXIT_STATUS)


@dataclass
class ScriptRepairs:
    inspection: Inspection
    hook: ConfiguredHook
    fault: Finding
    beside: bool  # new keys join the old ones, which another harness may read

    def __iter__(self) -> Iterator[Repair]:
        reads_amiss = self.fault.reason == Reason.NEVER_SENT
        for script in scripts_of(self.inspection.setup, self.hook):
            repair, changes = self._input(script) if reads_amiss else self._output(script)
            if changes and (drafts := script.changed(changes)):
                yield replace(repair, drafts=drafts)

    def _input(self, script: HookScript) -> Planned:
        found, changes = self.inspection.searched[self.hook.id].found, []
        assert found.unsent
        for name in found.unsent.trigger.supplied:
            if not (right := real_place(name, found.runner.sample_for(found.unsent.trigger))):
                return _NOTHING
            changes += reading_instead(script, name, right)
        return Repair(self.fault.detail.partition(" It stays")[0], {}), changes

    def _output(self, script: HookScript) -> Planned:
        """The branches that make this mistake are mended together, unless one needs a question."""
        planned = [each for run in self._runs() if (each := self._mend(script, *run))[1]]
        first, own = next(iter(planned), _NOTHING)
        sure = (own for repair, own in planned if repair.presumed or not repair.question)
        changes = own + [change for each in sure for change in each]
        overlap = any(a != b and a[0] < b[1] and b[0] < a[1] for a in changes for b in changes)
        return first, own if overlap else changes

    def _runs(self) -> list[tuple[str, str, int]]:
        runs = [(r["stdout"], r["stderr"], r["exit"] or 0) for r in self.fault.extra["runs"]]
        if searched := self.inspection.searched.get(self.hook.id):
            alike = searched.found.answers_for(self.fault.reason)
            runs += [(a.run.stdout, a.run.stderr, a.run.status or 0) for a in alike]
        return list(dict.fromkeys(run for run in runs if any(run)))

    def _mend(self, script: HookScript, stdout: str, stderr: str, status: int) -> Planned:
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
        return self._plain(script, spoken, status) if plain else _NOTHING

    def _plain(self, script: HookScript, spoken: Spoken, status: int) -> Planned:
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
            repair = Repair(f"It refuses in the way that {harness.name} obeys.", {}, presumed=False)
            question = f'It exits {status} and says "{shortened(text)}". Is it meant to refuse?'
            is_guard = intent.shows_a_guard(text, on_a_condition=self._has_a_condition())
            return replace(repair, question=None if is_guard else question), changes
        repair = Repair(f"Its text goes where {harness.name} reads it.", {}, may_loop=bool(status))
        return _with_the_question(repair, spoken), changes

    def _has_a_condition(self) -> bool:
        """In its code, which kept it quiet on a harmless action, or in its matcher."""
        usual = self.inspection.answers[self.hook.id][0]
        quiet = all(run["exit"] == 0 for run in usual.extra["runs"][:1])
        narrow = self.hook.role != "prompt" and self.hook.matcher and not matched_tools(self.hook)
        return bool(quiet or narrow or filters(self.hook))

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
    return replace(repair, question=question, presumed=presumed, asks_for_whom=True)
