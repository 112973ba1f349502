"""A few cells on each real harness. `make record` runs them all."""

from functools import partialmethod

import pytest

from canary.judge.sentinels import judge_sentinels
from canary.probe.scenarios import SCENARIOS
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.session.own_hooks import OwnHooks
from canary.session.run import run
from tools.agreement import compare_live, truths

pytestmark = pytest.mark.live
REGISTRY = Registry(shipped_only=True)
RELEASES = [(each.id, "pinned") for each in REGISTRY.harnesses if each.package]


@pytest.mark.parametrize(("name", "release"), [*RELEASES, ("claude-code", "2.1.87")])
def test_emit_knows_the_harness_and_the_wire_agrees_with_table_and_check(
    name, release, real, monkeypatch
):
    program, basic = real(name, release), SCENARIOS["basic"]
    harness = program.harness
    table = {
        (c.event, c.shape): c for c in Knowledge(harness, REGISTRY.folders).cells(program.version)
    }
    events = harness.events_in(("session-start", "prompt", "before-tool", "after-tool"))
    shapes = {e: harness.events[e].harmless[0] for e in events if harness.events[e].harmless}
    hooks = [basic.sentinel_hook(program, event, shape) for event, shape in shapes.items()]
    unnamed = partialmethod(OwnHooks.emit, named=False)
    monkeypatch.setattr(OwnHooks, "emit", unnamed)

    def compare(launch, trace):
        assert {each.harness for each in launch.runs} == {name}
        assert "contradicts" not in [each.outcome for each in compare_live(launch, truths(trace))]

    findings = judge_sentinels(run(basic.plan(program, hooks), after=compare))
    for finding in findings:
        assert finding.verdict == table[finding.event, finding.shape].verdict, finding
    assert "REACHED" in [finding.verdict for finding in findings]
