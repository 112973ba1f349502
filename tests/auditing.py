"""Holds what `canary audit` counts against what the wire showed of the same hooks."""

from collections import Counter
from pathlib import PurePath

# Where Claude Code's record names no command.
UNNAMED = {
    "ticket.sh": "an unnamed hook",
    "policy.sh": "an unnamed guard",
    "slow.sh": "a cancelled hook",
    "background.sh": "a background hook",
    "halt.sh": "a hook that ended the turn",
}
# Their output is no loss: it is for the person, or the harness records no run on their event.
NO_LOSS = ("banner.sh", "farewell.sh")
# They print one text at each start, which a resumed conversation need hold only once.
CONSTANT = ("motto.sh", "greeting.sh")


def lost_on_the_wire(truth):
    if truth["hooks"][0] in CONSTANT and truth["whole"]:
        return 0
    return truth["outputs"] - truth["whole"] - truth["cut"] - truth["unsettled"]


def counted(report, event, names=None):
    """The counts of the named hooks on the event, or of all its hooks."""
    total = Counter()
    for finding in report.findings:
        name = PurePath(finding.extra.get("hook", "")).name
        if finding.event == event and "counts" in finding.extra and (not names or name in names):
            total.update(finding.extra["counts"] | {"runs": finding.extra["runs"]})
    return total


def assert_no_contradiction(report, wire):
    """For each hook that the transcript names, and for each event as a whole."""
    groups = [([truth], truth["hooks"]) for truth in wire]
    groups += [([t for t in wire if t["event"] == e], None) for e in {t["event"] for t in wire}]
    for truths, names in groups:
        ours = counted(report, truths[0]["event"], names)
        for outcome, key in (("reached", "whole"), ("cut", "cut"), ("runs", "runs")):
            assert ours[outcome] <= sum(truth[key] for truth in truths), (outcome, truths, ours)
        assert ours["lost"] <= sum(map(lost_on_the_wire, truths)), (truths, ours)
        assert ours["silent"] <= sum(t["runs"] - t["outputs"] for t in truths), (truths, ours)


def assert_finds_everything(report, wire):
    for truth in wire:
        names = [UNNAMED.get(name, name) for name in truth["hooks"]]
        ours = counted(report, truth["event"], names)
        lost = 0 if names[0] in NO_LOSS else lost_on_the_wire(truth)
        expected = (truth["whole"], truth["cut"], lost)
        assert (ours["reached"], ours["cut"], ours["lost"]) == expected, truth
