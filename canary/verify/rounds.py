"""Runs all hooks in one launch, and again apart only where one may have disturbed another."""

from canary.config.setup import ConfiguredHook
from canary.hook.firing import TURN_END_ROLES
from canary.session.parallel import Progress, in_parallel
from canary.session.programs import Program
from canary.verify.arrival import words
from canary.verify.evidence import Evidence
from canary.verify.exercise import Exercise
from canary.verify.rehearsal import Rehearsal, Terms, rehearse
from canary.verify.taps import identity

Group = list[ConfiguredHook]
# A text this short can also turn up in the wrapper around another hook's.
_SHORT = 12


def gather(
    program: Program, terms: Terms, exercise: Exercise, hooks: Group, progress: Progress
) -> dict[ConfiguredHook, Evidence]:
    def run(groups: list[Group]) -> list[Rehearsal]:
        return in_parallel(
            lambda live: rehearse(program, terms, exercise, live), groups, program.label, progress
        )

    control, first = run([[], hooks])
    found = {hook: Evidence(hook, first, control) for hook in hooks}
    pending = [] if control.failure else _again(hooks, found, control)
    while pending:
        rounds, pending = list(zip(pending, run([live for live, _ in pending]), strict=True)), []
        for (live, doubted), rehearsal in rounds:
            fresh = {hook: Evidence(hook, rehearsal, control) for hook in live}
            found |= {hook: fresh[hook] for hook in doubted}
            pending += [
                (smaller, still)
                for smaller, wanted in _again(live, fresh, control)
                if (still := [hook for hook in wanted if hook in doubted])
            ]
    return found


def _again(
    live: Group, found: dict[ConfiguredHook, Evidence], control: Rehearsal
) -> list[tuple[Group, Group]]:
    """Smaller groups to run, each with the hooks whose evidence it replaces."""
    if len({identity(hook) for hook in live}) < 2:
        return []
    refusers = [h for h in live if found[h].refusal and h.role not in TURN_END_ROLES]
    effective = [
        h for h in refusers if found[h].stopped or any(s.refuses for _, s in found[h].outputs)
    ]
    alone = [hook for hook in live if _confusable(found[hook], [found[h] for h in live])]
    alone += [h for h in refusers if any(identity(h) != identity(other) for other in effective)]
    calm = [hook for hook in live if hook not in effective]
    doubted = [
        hook
        for hook in (calm if effective else ())
        if hook not in alone
        and (len(found[hook].calls) < len(control.calls[hook]) or not found[hook].all_arrived)
    ]
    twins = {identity(hook): [h for h in live if identity(h) == identity(hook)] for hook in alone}
    return [(group, group) for group in twins.values()] + [(calm, doubted)] * bool(doubted)


def _confusable(evidence: Evidence, everyone: list[Evidence]) -> bool:
    """Whether what arrived may be another hook's text."""
    others = [each for each in everyone if identity(each.hook) != identity(evidence.hook)]
    theirs = [
        words(stream.decode(errors="replace"))
        for each in others
        for call in each.calls
        for stream in (call.stdout, call.stderr)
        if stream.strip()
    ]
    for text, arrival in evidence.arrivals.items():
        if not arrival.arrived or not theirs:
            continue
        mine = words(text)
        opening = " " + "  ".join(mine.split()[:8]) + " "
        if not arrival.whole and any(opening in other for other in theirs):
            return True
        shared = sum(other.count(mine) for other in theirs)
        if arrival.whole and (len(text) < _SHORT or shared >= arrival.copies):
            return True
    return False
