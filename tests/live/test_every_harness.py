"""A few cells on each real harness. `make record` runs them all."""

import pytest

from canary.probe.scenarios import SCENARIOS
from canary.probe.sweep import Trial
from canary.probe.wire import read_wire
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.session.launch import launching
from tools.agreement import compare_live, truths

pytestmark = pytest.mark.live
REGISTRY = Registry(shipped_only=True)
RELEASES = [(each.id, "pinned") for each in REGISTRY.harnesses if each.npm]


@pytest.mark.parametrize(("name", "release"), [*RELEASES, ("claude-code", "2.1.87")])
def test_emit_knows_the_harness_and_the_wire_agrees_with_table_and_check(name, release, real):
    program, basic = real(name, release), SCENARIOS["basic"]
    harness = program.harness
    table = {
        (c.event, c.shape): c for c in Knowledge(harness, REGISTRY.folders).cells(program.version)
    }
    events = harness.events_in(("session-start", "prompt", "before-tool", "after-tool"))
    shapes = {e: harness.events[e].harmless[0] for e in events if harness.events[e].harmless}
    with launching(program) as launch:
        launch.add_hooks([launch.emit_hook(e, shape, named=False) for e, shape in shapes.items()])
        basic.drive(launch)
        assert {run.harness for run in launch.runs} == {name}
        verdicts = []
        for event, shape in shapes.items():
            reading = read_wire(launch, event, shape)
            verdicts.append(reading.verdict)
            assert reading.verdict == table[event, shape].verdict, (event, reading.detail)
            wire = truths(Trial(basic, shape, (event,)), {event: reading})
            assert "contradicts" not in [each.outcome for each in compare_live(launch, wire)]
    assert "REACHED" in verdicts
