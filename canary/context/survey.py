"""The sources of one harness, each with its finding."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from canary.base.wording import shortened
from canary.config.instructions import Writing, Writings
from canary.context.costs import cost_of, spoils_the_cache, tokens_in
from canary.context.sightings import LATER_ACTIONS, Sightings
from canary.core.findings import Finding
from canary.core.reasons import Reason, Verdict
from canary.judge import fates
from canary.judge.fates import Sighting
from canary.judge.observation import Observation
from canary.judge.passages import all_text, plain, size_of
from canary.schedule.launcher import Launcher
from canary.session.parallel import Progress
from canary.session.plan import Action, Plan
from canary.session.recipe import filled
from canary.session.trace import Trace
from canary.verify.inspection import Inspection

_LEAST_REPEAT = 200  # characters that two files must share for a warning
_SPOILS_THE_CACHE = (
    "Its text changes, and stands before the conversation, which defeats the prompt cache."
)


@dataclass
class Survey:
    inspection: Inspection
    inspection_in: Callable[[Path], Inspection]  # for a session that starts in another folder
    progress: Progress
    findings: list[Finding] = field(default_factory=list)
    cost: dict[str, Any] = field(default_factory=dict)

    def carry_out(self, model: str | None, *, is_named: bool) -> None:
        self._writings, self._traces = Writings(self.inspection.setup), list[Trace]()
        model, origin = self._model(model)
        hooks, observations, first = self._first_session(model)
        if first.failure and model and not self._writings.rules.has_a_default_model:
            origin = f"canary's choice, since no session can be played with {model}"
            hooks, observations, first = self._first_session(model := None)
        if first.failure:
            self.findings = [self._placed(fates.failed_launch(first.failure))]
            return
        sightings = Sightings(
            self._writings,
            self._muted(self.inspection, model),
            lambda folder: self._muted(self.inspection_in(folder), model),
        )
        sightings.at_the_start(first)
        with Launcher(sightings.plan.label, 0, self.progress) as launcher:
            sightings.on_their_conditions(launcher)
        self._traces = [*(each.trace for each in observations[:1]), *sightings.traces]
        own = [*self._of_files(sightings.seen, is_named), *self._of_hooks(hooks, observations)]
        self.findings = list(map(self._placed, own))
        about = {"harness": first.harness.id, "version": first.version, "model_from": origin}
        about["model"] = first.requests[0].body.get("model") or model
        self.cost = about | cost_of(self.findings, observations)

    def about(self, text: str) -> Finding:
        """Whether one sentence was sent, and from which source."""
        if not self._traces:
            return self.findings[0]
        wanted = plain(text)
        sent = (r for trace in self._traces for r in trace.requests if wanted in all_text([r]))
        holders = [each for each in self.findings if wanted in plain(self._words_of(each))]
        holder = min(holders, key=lambda each: each.verdict != Verdict.REACHED, default=None)
        number = next((each.number for each in sent), None)
        keys = ("file", "kind", "trigger", "private")
        extra = {key: holder.extra.get(key) if holder else None for key in keys}
        fate = fates.text_fate(number, holder)
        return self._placed(replace(fate, extra=extra | {"request": number}))

    def _words_of(self, finding: Finding) -> str:
        own = (w for w in self._writings.all if str(w.path) == finding.extra["file"])
        for writing in (each for each in own if each.part == finding.extra.get("part")):
            listed = "".join(each.text for each in writing.text.description)
            is_listed = writing.kind in ("skill", "subagent")
            whole = plain(writing.text.whole).replace(plain(listed) if is_listed else "\0", "")
            return listed if writing.part == "description" else whole
        return finding.extra.get("words") or ""

    def _model(self, given: str | None) -> tuple[str | None, str]:
        rules, program = self._writings.rules, self.inspection.program
        model, origin = (given, "--model") if given else self._writings.setting(rules.model)
        if isinstance(model, str) and program and program.option("model"):
            return model, origin
        stand_in = "canary's choice, on which no measured limit depends"
        return None, "the harness's default" if rules.has_a_default_model else stand_in

    def _first_session(self, model: str | None) -> tuple[list[Finding], list[Observation], Trace]:
        """The control of the hooks' session shows what the files bring by themselves."""
        hooks, observations = self.inspection.play_once(
            LATER_ACTIONS, lambda plan: self._as_written(plan, model), self.progress
        )
        control = next((seen.trace.control for seen in observations if seen.trace.turns), None)
        if not (control and {*LATER_ACTIONS} <= {each.action for each in control.played}):
            plan = replace(
                self._muted(self.inspection, model), actions=(Action("shell"), *LATER_ACTIONS)
            )
            with Launcher(plan.label, 1, self.progress) as launcher:
                (control,) = launcher.run_all([plan])
        return hooks, observations, control

    def _muted(self, inspection: Inspection, model: str | None) -> Plan:
        plan = self._as_written(inspection.whole_plan(), model)
        return replace(plan, actions=(Action("prompt"),), hooks=(), watching="muted")

    def _as_written(self, plan: Plan, model: str | None) -> Plan:
        assert plan.program
        names = self._writings.more_names if self._writings.rules.passes_on_names else []
        options = [
            filled(part, {key: value})
            for key, value in {"model": model, "instructions": names}.items()
            for part in (plan.program.option(key) if value else ())
        ]
        return replace(plan, options=(*plan.options, *options), own_words=True)

    def _of_files(self, seen: dict[Writing, Sighting], is_named: bool) -> Iterator[Finding]:
        arrived = {each.path for each in seen if seen[each].passage.spans}
        has_some = any(
            each.path in arrived and not each.folder and not self._writings.is_private(each.path)
            for each in seen
            if each.kind in ("instructions", "import")
        )
        for writing in (each for each in seen if _is_listed(each, seen)):
            fate = fates.fate_of(writing, seen[writing], self._writings)
            is_all = writing.kind == "instructions" and not (has_some or writing.folder)
            if is_named and is_all and fate.reason == Reason.SOURCE_UNREAD:
                fate = fates.as_the_only_instructions(fate)
            yield self._described(fate, writing, seen)
        for each in self._writings.dead_imports:
            if (path := each.importer.path) in arrived or not each.importer.pieces:
                extra = {"kind": "import", "characters": 0, "arrived": 0, "tokens": 0}
                yield self._at(fates.dead_import(each), path, each.line, extra)

    def _described(self, fate: Finding, writing: Writing, seen: dict[Writing, Sighting]) -> Finding:
        own, text = seen[writing], "".join(each.text for each in writing.pieces)
        lost, size = own.passage.lost, len(writing.text.whole if writing.part == "body" else text)
        share = 1 if own.passage.is_whole else own.passage.size / max(size_of(writing), 1)
        arrived = int(size * min(share, 1))
        extra: dict[str, Any] = {
            "kind": writing.kind,
            "part": writing.part,
            "characters": size,
            "arrived": arrived,
            "tokens": tokens_in(text, arrived),
            "cut_at_line": lost and lost.line,
            "first_lost": lost and shortened(lost.text),
            "trigger": own.trigger,
            "request": own.request,
            "in_subagent": own.in_subagent,
            "after_compaction": own.after_compaction,
        }
        if twice := self._repeats(writing, seen):
            extra |= {"warnings": ["sent-twice"], "warning_texts": {"sent-twice": twice}}
        return self._at(fate, writing.path, lost.line if lost else 1, extra)

    def _repeats(self, writing: Writing, seen: dict[Writing, Sighting]) -> str | None:
        """It is said of the later of two files."""
        if not seen[writing].passage.is_whole or seen[writing].trigger or writing.part != "body":
            return None
        lines = {each.text for each in writing.pieces}
        for other in list(seen)[: list(seen).index(writing)]:
            if seen[other].passage.is_whole and not seen[other].trigger:
                shared = sum(map(len, lines & {each.text for each in other.pieces}))
                if shared >= min(_LEAST_REPEAT, sum(map(len, lines))):
                    name = (
                        "a private file"
                        if self._writings.is_private(other.path)
                        else other.path.name
                    )
                    return f"{shared:,} of its characters also come with {name}."
        return "All of it is sent twice." if seen[writing].comes_again else None

    def _of_hooks(self, hooks: list[Finding], observations: list[Observation]) -> Iterator[Finding]:
        spoiling = {seen.hook.id for seen in observations if spoils_the_cache(seen)}
        for each in (each for each in hooks if each.extra.get("characters") and not each.minor):
            texts = {"spoils-the-cache": _SPOILS_THE_CACHE} if spoiling & {*each.hooks} else {}
            tokens = tokens_in(each.extra.get("words") or "", each.extra.get("arrived") or 0)
            extra = {"kind": "hook", "tokens": tokens, "cut_at_line": None}
            extra |= {"warnings": list(texts), "warning_texts": texts}
            extra["private"] = self._writings.is_private(Path(each.extra["file"]))
            yield replace(each, extra=each.extra | extra)

    def _at(self, finding: Finding, path: Path, line: int, extra: dict[str, Any]) -> Finding:
        place = {"file": str(path), "line": line, "private": self._writings.is_private(path)}
        return replace(finding, where=self.inspection.setup.spell(path), extra=place | extra)

    def _placed(self, finding: Finding) -> Finding:
        inspection = self.inspection
        return replace(finding, harness=inspection.setup.harness.id, version=inspection.version)


def _is_listed(writing: Writing, seen: dict[Writing, Sighting]) -> bool:
    """What hangs on something that was itself not sent needs no word of its own."""
    if seen[writing].passage.spans:
        return True
    if writing.kind in ("skill", "subagent"):
        is_named = seen[replace(writing, part="description")].passage.is_named
        is_named = is_named and bool(writing.text.description or not writing.may_be_unknown)
        if writing.part == "body":
            return is_named and writing.is_own and bool(writing.pieces)
        return is_named or not writing.may_be_unknown
    importer = writing.importer if writing.kind == "import" else None
    sources = [each for each in seen if importer and each.path == importer.path]
    if importer and importer.pieces and not any(seen[each].passage.spans for each in sources):
        return False
    return bool(writing.pieces) and not writing.may_be_unknown
