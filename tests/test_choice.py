"""One choice of shape: `say`, the advice and the table agree, and a note stops nothing."""

import json

import pytest

from canary.hook import channels
from canary.hook.harnesses import load_harnesses
from canary.hook.shapes import render
from canary.outputs.causes import advice, how_to_refuse
from canary.outputs.reading import read_output
from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from canary.report.table.content import entries

REGISTRY = Registry(shipped_only=True)
each_harness = pytest.mark.parametrize("name", [harness.id for harness in REGISTRY.harnesses])


def knowledge_of(name):
    return Knowledge(REGISTRY.find(name), REGISTRY.folders)


def advised(knowledge, version, event, stdout="", stderr="", status=0):
    spoken = read_output(knowledge.harness, stdout, stderr, status)
    return advice(knowledge, version, event, spoken) or ""


def choices_of_say(name):
    """With each event and measured release, or with None where it is only documented."""
    for event, compiled in channels.load(load_harnesses()[name])["events"].items():
        releases = compiled["releases"]
        for version in [each for each in releases if each] or [""]:
            yield event, version or None, releases[version]


def prints(fix, channel, event):
    stdout, stderr, status = render(channel["template"], "...", event)
    return (stdout or stderr).strip() in fix and (f"exit {status}" in fix) == bool(status)


@each_harness
def test_the_advice_is_what_say_prints(name):
    knowledge = knowledge_of(name)
    for event, version, choice in choices_of_say(name):
        called = knowledge.harness.reply_name(event)
        for_note = advised(knowledge, version, event, json.dumps({"note": "A note."}))
        for_guard = advised(knowledge, version, event, json.dumps({"decision": "deny"}))
        if choice["inform"]:
            assert prints(for_note, choice["inform"], called), (event, version)
        else:
            assert "Print this" not in for_note, (event, version)
        if choice["refuse"]:
            assert prints(for_guard, choice["refuse"], called), (event, version)
            assert prints(how_to_refuse(knowledge, version, event), choice["refuse"], called)
        else:
            assert how_to_refuse(knowledge, version, event) is None


@each_harness
def test_no_shape_for_a_note_was_seen_to_stop_anything(name):
    knowledge = knowledge_of(name)
    for version in knowledge.measured:
        for cell in knowledge.cells(version):
            if cell.effect in ("tool-stopped", "prompt-stopped", "turn-ended"):
                notes = knowledge.choices(version, cell.event, "inform")
                assert cell.shape not in [each.shape for each in notes], cell


def test_the_table_picks_the_shape_for_a_note():
    for table in entries(REGISTRY):
        knowledge = knowledge_of(table.harness.id)
        for event, pick in table.picks.items():
            if note := knowledge.choose(None, event, "inform"):
                assert pick.shape == note.shape


def test_where_only_a_refusal_arrives_a_note_is_sent_to_other_events():
    fix = advised(knowledge_of("gemini-cli"), None, "BeforeTool", "Prefer pnpm here")
    said, _, others = fix.partition(" Use one of: ")
    assert said.startswith("Only a refusal arrives on BeforeTool")
    assert "AfterTool" in others and "BeforeTool" not in others


@pytest.mark.parametrize("event", ["UserPromptSubmit", "PreToolUse"])
def test_a_guard_that_exits_1_is_told_to_exit_2(event):
    fix = advised(knowledge_of("claude-code"), None, event, stderr="No.", status=1)
    assert fix == "To refuse, print this instead:\n  echo ... >&2; exit 2"


@pytest.mark.parametrize("event", ["PostToolUse", "Stop"])
def test_where_nothing_is_left_to_stop_exit_2_is_the_only_advice(event):
    fix = advised(knowledge_of("claude-code"), None, event, stderr="No.", status=1)
    assert fix == "Print this instead:\n  echo ... >&2; exit 2"
