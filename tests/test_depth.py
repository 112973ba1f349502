"""Every event is measured or says why not, and every trigger can be played."""

import pytest

from canary.core.reasons import Verdict
from canary.probe.scenarios import SCENARIOS
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.session.interactive import BETWEEN_TURNS

REGISTRY = Registry(shipped_only=True)
RUNNABLE = [harness for harness in REGISTRY.harnesses if harness.launch]


def fired(harness):
    """Each scenario and event on which a hook ran, on the pinned release."""
    cells = Knowledge(harness, REGISTRY.folders).cells(
        harness.package and harness.package.pinned, None
    )
    answers = (Verdict.REACHED, Verdict.DID_NOT_REACH)
    return {(cell.scenario, cell.event) for cell in cells if cell.verdict in answers}


@pytest.mark.parametrize("harness", REGISTRY.harnesses, ids=lambda harness: harness.id)
def test_an_event_is_measured_or_says_why_not_and_never_both(harness):
    excused = {name for name, event in harness.events.items() if event.unmeasured}
    assert excused == set(harness.events) - {event for _, event in fired(harness)}


@pytest.mark.parametrize("harness", RUNNABLE, ids=lambda harness: harness.id)
def test_each_trigger_has_made_its_events_fire(harness):
    promised = {(name, e) for name, each in harness.launch.triggers.items() for e in each.events}
    assert promised - fired(harness) == set()


@pytest.mark.parametrize("harness", RUNNABLE, ids=lambda harness: harness.id)
def test_a_trigger_uses_only_what_the_harness_has(harness):
    for name, trigger in harness.launch.triggers.items():
        assert name in SCENARIOS
        for move in trigger.moves:
            assert move.kind not in ("call", "side-call", "subagent") or move.text in harness.tools
            assert move.kind not in (*BETWEEN_TURNS, "meanwhile") or trigger.terminal
