"""Plays the sessions of one harness, and looks for each writing in their requests."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from canary.config.instructions import Writing, Writings
from canary.context.loading import action_for
from canary.judge.fates import Sighting
from canary.judge.passages import Sent
from canary.model.exchange import Request
from canary.scenarios.defaults import COMPACT, SUBAGENT
from canary.schedule.launcher import Launcher
from canary.search.triggers import PLAIN, Trigger
from canary.session.plan import Action, Plan
from canary.session.scene import Scene
from canary.session.trace import Trace

LATER_ACTIONS = (SUBAGENT, COMPACT)
_MOST_OF_A_KIND = {"read": 100, "skill": 100, "subagent": 20, "start": 8}


@dataclass
class Sightings:
    writings: Writings
    plan: Plan  # with every hook muted
    plan_in: Callable[[Path], Plan]  # the same, for a session that starts in another folder
    seen: dict[Writing, Sighting] = field(default_factory=dict)
    traces: list[Trace] = field(default_factory=list)

    def at_the_start(self, trace: Trace) -> None:
        main = [each for each in trace.requests if each.conversation == "main"]
        self._look(self.writings.all, main[:1], trace)
        # Some harnesses list their subagents only once the model looks for that tool.
        listed = [w for w in self._missing() if (w.kind, w.part) == ("subagent", "description")]
        self._look(listed, main, trace)
        if inner := [each for each in trace.requests if each.conversation == "subagent"]:
            for writing, has_it in self._kept(self._arrived(), inner).items():
                self.seen[writing].in_subagent = has_it if writing.part == "body" else None
        self.traces.append(trace)

    def on_their_conditions(self, launcher: Launcher) -> None:
        wanted: dict[Action, list[Writing]] = {}
        is_confined = bool(self.plan.project and self.plan.project.sandbox.offline)
        for writing in (each for each in self._missing() if each.is_own and self._is_known(each)):
            action = action_for(writing, self.writings, is_confined=is_confined)
            if isinstance(action, Action) and not _has_room(action, wanted):
                action = f"canary tries at most {_MOST_OF_A_KIND[action.kind]} of its kind."
            if isinstance(action, Action):
                wanted.setdefault(action, []).append(writing)
            elif action:
                self.seen[writing].untried = action
        calls = sorted((a for a in wanted if a.kind != "start"), key=lambda a: a.kind)
        starts = [each for each in wanted if each.kind == "start"]
        plans = [self.plan_in(Path(each.text)) for each in starts]
        # A rule may be for an instruction file, which must stay as it is.
        read = {Path(each.text) for each in calls if each.kind == "read"}
        scene = Scene(dict.fromkeys(read - {each.path for each in self.seen}, PLAIN))
        plans += [replace(self.plan, actions=(*calls, COMPACT), scene=scene)] if calls else []
        groups = [*([each] for each in starts), calls]
        for actions, trace in zip(groups, launcher.run_all(plans), strict=False):
            self._after({each: wanted[each] for each in actions}, trace)

    def _after(self, wanted: dict[Action, list[Writing]], trace: Trace) -> None:
        self.traces.append(trace)
        self._look([each for own in wanted.values() for each in own], trace.requests, trace)
        played = {each.action: each for each in trace.played}
        for action, writing in ((action, each) for action, own in wanted.items() for each in own):
            seen, step = self.seen[writing], played.get(action)
            seen.trigger = self._written(action)
            if step and step.asked and seen.request is not None:
                later = (each.number for each in trace.requests if each.time > step.asked)
                seen.request = next(later, seen.request)
            # A body that never came may only show that the call was turned down.
            is_a_call = action.kind in ("skill", "subagent")
            if trace.failure or is_a_call or (step and not step.happened):
                seen.untried = (
                    trace.failure or "The harness did not carry out the call that loads it."
                )

    def _look(self, wanted: list[Writing], requests: Iterable[Request], trace: Trace) -> None:
        if not wanted:
            return
        requests = list(requests)
        sent = Sent(requests, self.writings.all)
        is_cut = any(own.lost for each, own in sent.passages.items() if each.part == "body")
        for writing in wanted:
            passage = sent.passages[writing]
            self.seen[writing] = Sighting(
                passage,
                requests[0].number if passage.spans else None,
                is_there_anyway=sent.is_there_anyway(writing),
                another_is_cut=is_cut,
                namesake=sent.namesake_of(writing),
                comes_again=bool(passage.spans) and not self.traces and sent.comes_again(writing),
            )
        if any(each.action == COMPACT and each.happened for each in trace.played):
            last = [each for each in trace.requests if each.conversation == "main"][-1:]
            arrived = [each for each in wanted if self.seen[each].passage.spans]
            # A subagent's own words were never in the main conversation.
            arrived = [each for each in arrived if each.kind != "subagent"]
            for writing, has_it in self._kept(arrived, last).items():
                self.seen[writing].after_compaction = has_it

    def _kept(self, writings: list[Writing], requests: list[Request]) -> dict[Writing, bool]:
        sent = Sent(requests, writings)
        return {each: bool(passage.spans) for each, passage in sent.passages.items()}

    def _arrived(self) -> list[Writing]:
        return [each for each, seen in self.seen.items() if seen.passage.spans]

    def _missing(self) -> list[Writing]:
        return [each for each, seen in self.seen.items() if not seen.passage.spans]

    def _is_known(self, writing: Writing) -> bool:
        """The harness cannot be asked for a skill or a subagent that it never named."""
        if writing.kind not in ("skill", "subagent") or writing.part == "description":
            return bool(writing.pieces)
        is_named = self.seen[replace(writing, part="description")].passage.is_named
        return bool(writing.pieces) and is_named

    def _written(self, action: Action) -> dict[str, str]:
        root = self.writings.setup.root
        if action.kind == "start":
            return {"start": "new", "folder": str(Path(action.text).relative_to(root))}
        return (
            Trigger(action).written(root) if action.kind == "read" else {action.kind: action.text}
        )


def _has_room(action: Action, wanted: dict[Action, list[Writing]]) -> bool:
    alike = sum(each.kind == action.kind for each in wanted)
    return action in wanted or alike < _MOST_OF_A_KIND[action.kind]
