"""Whether a hook does the same on two harnesses, and the findings of `canary port`."""

import json
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from canary.base.wording import count, shortened
from canary.core.findings import Finding, found
from canary.core.reasons import Reason, Verdict
from canary.hook.firing import TURN_END_ROLES
from canary.judge.judge import fails_on_anything
from canary.judge.result import Result, all_contacts

WORKING = (Reason.PORTED, Reason.ALREADY_RUNS, Reason.PARTLY_PORTED)
USUAL = "the usual actions"
AGAIN = ", once more"  # follows the name of a case for each further step on which the hook ran
Results = Mapping[str, Result]  # of one hook, by what was done


@dataclass(frozen=True)
class Original:
    """What a hook did on the source."""

    harness: str  # its name
    role: str | None
    results: Results
    root: Path  # of the project
    own_files: Collection[str] | None  # those that it changed when it ran alone, if it did
    may_speak: bool  # its code has a line that speaks or refuses

    @property
    def speaks(self) -> bool:
        notes = (r for r in self.results.values() if not self._refused_in_vain(r))
        return any(_words(each) and not self._stops(each) for each in notes)

    @property
    def refuses(self) -> bool:
        return any(map(self._stops, self.results.values()))

    @property
    def has_an_effect(self) -> bool:
        results = self.results.values()
        does = (each.works or _contacts(each) or self._files(each) for each in results)
        return self.refuses or any(does)

    def obstacle(self) -> Finding | None:
        """Why there is nothing to compare a port with."""
        usual, results = self.results[USUAL], self.results.values()
        fault = next((each for each in results if each.is_a_fault), None)
        if fault and (fails_on_anything(usual) or not self.has_an_effect):
            detail = f"It does not work on {self.harness}. {fault.ruling.detail}"
            fix = "Mend it first. See how with canary verify, or have it done with canary fix."
            if fault.reason.family == "trust":
                fix = "Trust and approve the hooks there, or add --assume-trusted."
            elif fault.reason == Reason.LOGGED_ONLY:
                fix += " If its text is only for you, list it under not_for_the_model."
            return found(Reason.BROKEN_AT_SOURCE, detail, fault.ruling.evidence, fix=fix)
        if not any(each.runs and not _is_unsure(each) for each in results):
            return undecided(f"No launch showed what it does on {self.harness}.", usual)
        return None

    def compared_with(
        self,
        there: Results,
        harness: str,
        untried: Mapping[str, str],
        again: Callable[[], Results],
        moot: Collection[str] = (),
    ) -> Finding:
        """`untried` says why an action cannot be played. `again` plays the source once more."""
        gaps, compared = list[str](), dict[str, Result]()
        if there[USUAL].verdict == Verdict.NEVER_RAN:
            return differs(f"{harness} does not run it. {there[USUAL].ruling.detail}")
        for action, old in self.results.items():
            new, matters = there.get(action), old.works or self._stops(old) or self._files(old)
            if action.partition(AGAIN)[0] in moot or any(map(self._refused_in_vain, (old, new))):
                continue
            if not old.runs or _is_unsure(old):
                gaps += [f"On {action}: {old.ruling.detail}"] if old.runs else []
            elif why := untried.get(action.partition(AGAIN)[0]):
                gaps += [f"Not tried, {action}: {why}"] if matters else []
            elif old.has_approved and old.reason == Reason.TOOK_EFFECT and not old.new_input:
                is_kept = new and new.reason == Reason.TOOK_EFFECT
                gaps += [] if is_kept else [f"{harness} does not get its approvals, and asks."]
                compared |= {action: new} if new and is_kept else {}
            elif not (new and new.runs) or _is_unsure(new):
                if matters:
                    return undecided(f"Nothing shows what it does on {action}.", new)
            elif what := self._difference(action, old, new, again):
                return differs(f"On {action}, {what} on {harness}.", new)
            else:
                compared[action] = new
        if not compared or (self.has_an_effect and not self._shows_in(compared)):
            nothing = f"None of the actions that it answers came about on {harness}."
            return undecided(" ".join([nothing, *gaps[:2]]), None)
        return self._same(compared, list(dict.fromkeys([*gaps, *self._reservations()])))

    def fares_otherwise(self, now: Results) -> bool:
        """Whether it no longer stops or says something. A text may vary from run to run."""

        def outcome(result: Result) -> object:
            return bool(result.runs), self._stops(result), bool(_words(result))

        return any(
            outcome(old) != outcome(new)
            for action, new in now.items()
            if (old := self.results.get(action)) and not (_is_unsure(old) or _is_unsure(new))
        )

    def _refused_in_vain(self, result: Result | None) -> bool:
        """Whether it refused a call that does not come about even with every hook muted."""
        is_moot = result and result.has_refused and result.blocked is None
        return bool(is_moot) and self.role in ("before-tool", "permission")

    def _shows_in(self, actions: Collection[str]) -> bool:
        """A guard must be seen to stop something, whatever else it does."""
        shown = [self.results[each] for each in actions]
        if self.refuses:
            return any(map(self._stops, shown))
        return any(r.works or self._stops(r) or _contacts(r) or self._files(r) for r in shown)

    def _difference(
        self, action: str, old: Result, new: Result, again: Callable[[], Results]
    ) -> str | None:
        if self._stops(old) != self._stops(new):
            verb = "sends the agent back" if self.role in TURN_END_ROLES else "refuses"
            return f"it {verb} on {self.harness} and not" if self._stops(old) else f"it {verb} only"
        if not self._says_the_same(action, old, new, again):
            if not _words(old):
                return f"the model gets `{shortened(new.words)}` only"
            instead = f"`{shortened(new.words)}`" if _words(new) else "nothing"
            return f"the model gets `{shortened(old.words)}` on {self.harness}, and {instead}"
        if new.is_a_fault and not (old.is_a_fault or self._stops(new)):
            return "it fails only"
        if old.reason == Reason.TOOK_EFFECT and _change(old) != _change(new):
            return "it does not change the call or its output in the same way"
        if missing := sorted(self._files(old) - self._files(new)):
            return f"it changes {missing[0]} on {self.harness} and not"
        return "it does not call the same addresses" if _contacts(old) - _contacts(new) else None

    def _says_the_same(
        self, action: str, old: Result, new: Result, again: Callable[[], Results]
    ) -> bool:
        first, there = _words(old), _words(new)
        # A refusal with no reason gets one, and what was lost on the source may now arrive.
        if first == there or (not first and (self._stops(old) or old.is_a_fault)):
            return True
        if not there:
            return False
        # A text may hold the time, or list the files that the port has added.
        second = _words(later) if (later := again().get(action)) else first
        return first != second and first & second <= there

    def _same(self, compared: Results, gaps: list[str]) -> Finding:
        tried = count(len(compared), "trial")
        stops = sum(map(self._stops, compared.values()))
        texts = sum(bool(_words(each)) for each in compared.values())
        files = {name for action in compared for name in self._files(self.results[action])}
        parts = {
            f"the same text arrives in {texts}": texts,
            f"the action is stopped in {stops}": stops,
            f"it changes {', '.join(sorted(files)[:3])}": files and not texts,
        }
        what = " and ".join(part for part, holds in parts.items() if holds)
        detail = f"It does the same as on {self.harness} in {tried}{what and ': ' + what}."
        doubt = next((each.doubt for each in compared.values() if each.doubt), None)
        detail = " ".join(filter(None, (detail, doubt, *gaps)))
        reason = Reason.PARTLY_PORTED if gaps else Reason.PORTED
        return found(reason, detail, "predicted" if doubt else "wire")

    def _reservations(self) -> list[str]:
        printed = (run.stdout for each in self.results.values() for run in each.runs)
        has_spoken = self.speaks or self.refuses or any(r.works for r in self.results.values())
        said = {
            "Where it asks the person, the port refuses.": any(
                re.search(r'(?i)decision"\s*:\s*"ask"', each) for each in printed
            ),
            "It never spoke or changed a file, so only its silence was compared.": (
                not self.has_an_effect
            ),
            "It has a line that may speak, and nothing made it do so.": (
                self.has_an_effect and self.may_speak and not has_spoken
            ),
        }
        return [sentence for sentence, holds in said.items() if holds]

    def _stops(self, result: Result) -> bool:
        """At a turn's end, any text that arrives has sent the agent back."""
        return bool(result.blocked or (self.role in TURN_END_ROLES and _words(result)))

    def _files(self, result: Result) -> set[str]:
        """A file outside the project goes by its name, since each harness has its own folders."""

        def named(path: str) -> str:
            is_inside = Path(path).is_relative_to(self.root)
            name = os.path.relpath(path, self.root) if is_inside else os.path.basename(path)
            return re.sub(r"SESSION_ID|[\w-]*\d[\w-]*", "*", name)

        changed = {named(path) for run in result.runs for path in run.changed or ()}
        # Hooks that run side by side are credited with each other's files.
        return changed if self.own_files is None else changed & set(map(named, self.own_files))


def differs(detail: str, there: Result | None = None) -> Finding:
    cause = f" {there.ruling.detail}" if there and there.is_a_fault else ""
    return found(Reason.PORT_DIFFERS, detail + cause)


def undecided(detail: str, result: Result | None) -> Finding:
    return found(Reason.PORT_UNDECIDED, f"{detail} {result.ruling.detail}" if result else detail)


def already_runs(same: Finding, where: str) -> Finding:
    """For a hook that the target runs with no port."""
    reason = Reason.ALREADY_RUNS if same.reason == Reason.PORTED else same.reason
    return found(reason, f"It already runs from {where}. {same.detail}", same.evidence)


def with_gaps(same: Finding, gaps: Sequence[str]) -> Finding:
    """Adds what the harness data shows that the target cannot give the hook."""
    if not gaps or same.reason not in (Reason.PORTED, Reason.PARTLY_PORTED):
        return same
    return found(Reason.PARTLY_PORTED, " ".join([same.detail, *gaps]), same.evidence)


def case_left_out(case: Finding, why: str) -> Finding:
    skipped = found(Reason.CASE_SKIPPED, why, harness=case.harness, version=case.version)
    return replace(skipped, where=case.where, extra=case.extra | {"passed": None})


def not_portable(reason: Reason, detail: str, nearest: str | None) -> Finding:
    return found(reason, detail, "predicted", fix=nearest)


def _is_unsure(result: Result) -> bool:
    return result.verdict == Verdict.CANNOT_TELL and not (result.ruling.minor or result.blocked)


def _words(result: Result) -> set[str]:
    """Of the text that arrived. A path goes by its last part, since a plugin's folder varies."""
    if not (result.arrived and result.verdict == Verdict.REACHED):
        return set()
    return set(re.findall(r"\w+", re.sub(r"(?<![\w.])/(?:[^\s/]+/)+", "", result.words)))


def _contacts(result: Result) -> set[str]:
    return set(all_contacts(run.contacts for run in result.runs) or ())


def _change(result: Result) -> str | None:
    """Each harness has its own names for a tool's arguments, so only the values count."""
    values = sorted(map(json.dumps, (result.new_input or {}).values()))
    return str(values) if result.reason == Reason.TOOK_EFFECT else None
