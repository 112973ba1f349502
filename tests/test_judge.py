"""The judge, on traces that real harnesses gave. A test that alters one says so."""

import json

import msgspec
import pytest
from msgspec.structs import replace

from canary.judge.context import Context
from canary.judge.evidence import Evidence
from canary.judge.interference import smaller_groups
from canary.judge.judge import judge_one
from canary.judge.sentinels import judge_sentinels
from canary.judge.steps import StepInTrace, unmet
from canary.probe.scenarios import SCENARIOS
from canary.probe.sweep import cell_of, in_scenario
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.sandbox.process import Outcome
from canary.scenarios.case import Expected
from canary.scenarios.scenario import Scenario
from canary.session.plan import Plan
from canary.session.trace import Trace, read_trace, trace_json, traces_in
from tests.traces import CELLS, FOLDER, HOOKS
from tests.verifying import TEXT

REGISTRY = Registry(shipped_only=True)
LOST_SENTINEL = "claude-code.basic.PostToolUse.stdout"


def recorded(name):
    return read_trace(FOLDER / f"{name}.json", REGISTRY)


def judged(*traces, with_table=True):
    """The result of each hook, by its id. The first trace has all of them together."""
    first = traces[0]
    context = Context(Knowledge(first.harness, REGISTRY.folders) if with_table else None)
    plan = Plan(first.harness, None, tuple(each.action for each in first.played), first.hooks)
    evidence = Evidence(Scenario("default", plan), traces, tuple(range(len(first.played))))
    return {seen.hook.id: judge_one(seen) for seen in evidence.observations(lambda _: context)}


def only(trace, **options):
    (result,) = judged(trace, **options).values()
    return result


@pytest.mark.parametrize("key", CELLS, ids=".".join)
def test_a_sentinel_is_judged_as_the_table_has_it(key):
    trace, scenario = recorded(".".join(key)), SCENARIOS[key[1]]
    (finding,) = judge_sentinels(trace)
    cell = cell_of(in_scenario(finding, scenario))
    table = Knowledge(trace.harness, REGISTRY.folders).cells(trace.version, scenario.name)
    (right,) = (each for each in table if each.key == cell.key)
    assert (cell.answer, cell.reason, cell.blocked) == (right.answer, right.reason, right.blocked)


@pytest.mark.parametrize("name", HOOKS)
def test_a_persons_hook_gets_the_right_reason(name):
    traces = [read_trace(path, REGISTRY) for path in sorted(FOLDER.glob(f"{name}.[0-9].json"))]
    findings = judged(*traces)
    got = [(findings[hook.id].reason, findings[hook.id].blocked) for hook in traces[0].hooks]
    assert got == [hook[3:] for hook in HOOKS[name]]


def test_a_hook_that_is_ended_with_the_session_has_not_timed_out():
    trace = recorded("killed.0")
    altered = replace(trace, hooks=tuple(replace(hook, timeout=60) for hook in trace.hooks))
    assert only(altered).reason == "no-model-turn"


def test_a_loop_is_a_warning():
    assert list(only(recorded("loop.0")).warnings) == ["loops"]


def test_without_the_table_a_loss_has_no_cause():
    finding = only(recorded("plain.0"), with_table=False).ruling
    assert (finding.verdict, finding.reason, finding.fix) == ("DID NOT REACH", "not-sent", None)


@pytest.mark.parametrize(
    ("name", "sizes"), [("same-text", [1, 1]), ("hidden", [3]), ("context", [])]
)
def test_hooks_that_may_have_disturbed_each_other_are_run_apart(name, sizes):
    assert [len(hooks) for hooks, _ in smaller_groups(recorded(f"{name}.0"))] == sizes


def test_text_that_the_control_sent_too_is_not_credited():
    trace = recorded("context.0")
    altered = replace(trace, control=replace(trace.control, requests=trace.requests))
    assert only(altered).verdict == "DID NOT REACH"


def test_a_call_that_did_not_run_in_the_control_either_was_not_stopped_by_the_hook():
    trace = recorded("guard.0")
    altered = replace(trace, control=replace(trace.control, played=trace.played))
    assert only(altered).blocked is None


@pytest.mark.parametrize("name", ["plain.0", "unread.0", LOST_SENTINEL])
def test_nothing_is_accused_where_the_control_failed(name):
    trace = recorded(name)
    control = trace.control and replace(trace.control, failure="It failed.")
    assert only(replace(trace, failure="It failed.", control=control)).reason == "control-failed"


@pytest.mark.parametrize("status", [1, None])
@pytest.mark.parametrize("name", ["plain.0", "unread.0", LOST_SENTINEL])
def test_nothing_is_accused_where_the_harness_crashed_or_hung(name, status):
    def crashed(trace):
        turns = tuple(replace(turn, outcome=Outcome(status, "", "")) for turn in trace.turns)
        return replace(trace, turns=turns, control=trace.control and crashed(trace.control))

    assert only(crashed(recorded(name))).verdict == "CANNOT TELL"


def test_a_sentinel_that_no_request_followed_is_not_called_lost():
    trace = recorded(LOST_SENTINEL)
    assert only(replace(trace, requests=trace.requests[:1])).reason == "no-model-turn"


def test_a_situation_that_did_not_arise_shows_nothing():
    trace = recorded("claude-code.compaction.SessionStart.nested-context")
    altered = replace(trace, played=tuple(replace(each, happened=False) for each in trace.played))
    assert only(altered).reason == "not-exercised"


@pytest.mark.parametrize(
    ("name", "expected", "wrong"),
    [
        ("guard.0", Expected(blocked=True, sees=("the linter",)), 0),
        ("guard.0", Expected(blocked=False, does_not_see=("the linter",)), 2),
        ("exit-1.0", Expected(blocked=True, sees=("the linter",)), 2),
        ("context.0", Expected(blocked=False, sees=(TEXT,), does_not_see=("other",)), 0),
        ("plain.0", Expected(sees=(TEXT,)), 1),
    ],
)
def test_a_step_is_held_against_what_a_case_expects(name, expected, wrong):
    step = StepInTrace(recorded(name), 0)
    assert (step.undecided, len(unmet(step, expected))) == (None, wrong)


def test_a_step_that_did_not_happen_in_the_control_is_undecided():
    trace = recorded("guard.0")
    altered = replace(trace, control=replace(trace.control, played=trace.played))
    assert "even with every hook muted" in StepInTrace(altered, 0).undecided


def saying(trace, text):
    """Altered: the hook printed this text in the place of its own, and it fared as that did."""
    return msgspec.convert(_swapped(trace_json(trace), text), Trace)


def _swapped(plain, text):
    swapped = json.loads(json.dumps(plain).replace(TEXT, text))
    for each in traces_in(swapped):
        each["harness"] = REGISTRY.find(each["harness"])
        each["hooks"] = [hook | {"command": "sh gate.sh"} for hook in each["hooks"]]
    return swapped


@pytest.mark.parametrize("name", ["guard.0", "loop.0", "codex.guard.0", "gemini-cli.guard.0"])
@pytest.mark.parametrize(
    "text",
    [
        "Tests failed: getaddrinfo ENOTFOUND db.internal",
        "Blocked: you cannot connect to the production database",
        "jq: error in config.json, fix the file",
        "npm error Missing script: lint",
    ],
)
def test_words_in_a_refusal_never_outrank_the_request(name, text):
    result = only(saying(recorded(name), text))
    assert (result.reason, result.blocked, result.words) == ("delivered", True, text)


@pytest.mark.parametrize("name", ["guard.0", "codex.guard.0", "gemini-cli.guard.0"])
def test_a_launch_that_failed_is_no_evidence(name):
    trace = recorded(name)
    failed = replace(trace.control, failure="It never sent the prompt.", hooks=trace.hooks)
    look = replace(trace, untouched=failed)
    result = only(replace(look, second_looks={trace.hooks[0].id: look}))
    assert (result.reason, result.ruling.evidence) == ("delivered", "predicted")


def test_a_guard_that_another_hook_overrules_is_told_which():
    *_, guard = judged(*map(recorded, ("droid.overruled.0", "droid.overruled.1"))).values()
    assert '"hookSpecificOutput"' in guard.ruling.detail and "Droid takes" in guard.ruling.detail
