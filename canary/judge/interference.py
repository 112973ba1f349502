"""Which hooks of a trace may have been disturbed by another, and how to run them apart."""

from canary.judge.arrival import pieces_of, words
from canary.judge.observation import CLOSING_ROLES, Observation, observations_in
from canary.session.plan import PlannedHook
from canary.session.trace import Trace

# A text this short can also turn up in the wrapper around another hook's.
_SHORT = 12


def smaller_groups(trace: Trace) -> list[tuple[tuple[PlannedHook, ...], set[str]]]:
    """Each is some hooks to run together, and the ids of those that this run then speaks for."""
    failed = trace.control.failure if trace.control else not any(trace.runs.values())
    if failed or len({hook.identity for hook in trace.hooks}) < 2:
        return []
    everyone = observations_in(trace)
    loud = [seen for seen in everyone if _changes_the_run(seen)]
    disturbed = [seen for seen in everyone if any(_disturbs(other, seen) for other in loud)]
    alone = {
        seen.hook.identity
        for seen in everyone
        if _is_confusable(seen, everyone) or (seen in disturbed and seen in loud)
    }
    # Another hook's answer may be why a refusal stopped nothing.
    overruled = (s for s in everyone if s.let_the_call_through and s.answers_at_the_same_moment)
    alone |= {seen.hook.identity for seen in overruled}
    groups = [tuple(h for h in trace.hooks if h.identity == each) for each in sorted(alone)]
    found = [(group, {hook.id for hook in group}) for group in groups]
    if doubted := {seen.hook.id for seen in disturbed if seen.hook.identity not in alone}:
        found.append((tuple(seen.hook for seen in everyone if seen not in loud), doubted))
    return found


def _changes_the_run(seen: Observation) -> bool:
    if seen.role in (*CLOSING_ROLES, "subagent-end"):
        return False
    return seen.refuses or bool(seen.effect and (seen.refusal or seen.is_canarys))


def _disturbs(loud: Observation, seen: Observation) -> bool:
    trace = seen.trace
    if loud.hook.identity == seen.hook.identity:
        return False
    due = len(trace.control.runs[seen.hook.id]) if trace.control else 1
    if len(seen.runs) < due and seen.hook.must_fire:
        return True
    # At one moment, either may be what stopped the action, or have replaced the other's text.
    meets = set(loud.moments) & set(seen.moments) or any(map(trace.is_cut_short, trace.turns))
    return bool(meets and (seen.refusal or not seen.all_arrived or _changes_the_run(seen)))


def _is_confusable(seen: Observation, everyone: list[Observation]) -> bool:
    """Whether what arrived may be another hook's text."""
    others = [each for each in everyone if each.hook.identity != seen.hook.identity]
    printed = (text for each in others for run in each.runs for text in (run.stdout, run.stderr))
    theirs = [words(text) for text in printed if text.strip()]
    for text, arrival in seen.arrivals.items():
        if not arrival.arrived or not theirs:
            continue
        mine = words(text)
        if not arrival.whole and any(
            piece in other for piece in pieces_of(mine) for other in theirs
        ):
            return True
        shared = sum(other.count(mine) for other in theirs)
        if arrival.whole and (len(text) < _SHORT or shared >= arrival.copies):
            return True
    return False
