"""No view of the table answers for one release with what was measured on another."""

import json
import re
from types import SimpleNamespace

import msgspec
import pytest

from canary.registry.lookup import Registry
from canary.report.table import content, screens
from canary.report.table.as_json import table_data
from canary.report.table.markdown import markdown
from canary.report.table.page_data import page_data
from tests.support import canary
from tests.test_table import CELL, keep_own
from tests.test_table_screens import ENTRIES, flat, table

MEASURED = [each for each in ENTRIES if each.version]


def views(entry, capsys):
    """Every view of every event, without the lines whose job is to name other releases."""
    screens.show_harness(entry, entry.version)
    screens.show_overview([entry])
    for event in entry.harness.events:
        screens.show_event(entry, entry.version, event)
        screens.show_across([entry], event)
    (as_json,) = table_data([entry])["harnesses"]
    for each in as_json["answers"]:
        each["unmeasured"] = bool(each["unmeasured"])
    return {
        "terminal": re.sub(
            r"(?m)^(Releases|Changes|Not run) .*(\n {10}.*)*", r"\1", capsys.readouterr().out
        ),
        "markdown": re.sub(
            r"### (Changes between releases|Events with no result)[^#]*", "", markdown([entry])
        ),
        "json": as_json,
    }


def page_answers(harness, version):
    return {
        event["name"]: [each for each in event["answers"] if each["version"] == version]
        for event in harness["events"]
    }


@pytest.mark.parametrize("whole", MEASURED, ids=lambda entry: entry.harness.id)
def test_a_release_reads_the_same_as_if_no_other_had_been_measured(whole, capsys, monkeypatch):
    harness, releases = whole.harness, whole.knowledge.releases
    registry = Registry(shipped_only=True)
    (page,) = page_data([whole])["harnesses"]
    known = SimpleNamespace(releases=releases)
    monkeypatch.setattr(
        "canary.registry.knowledge.read_observations",
        lambda folders, _: dict(known.releases) if folders else {},
    )
    monkeypatch.setattr(content, "history", lambda _: [])
    for version in whole.knowledge.measured:
        known.releases = releases
        entry = content.entry_for(registry, harness, version)
        recordings = filter(None, (entry.received, entry.rewrites, entry.mods))
        assert {each.version for each in recordings} <= {version}
        among_others = views(entry, capsys)
        # The others stay on record, with nothing measured in them.
        known.releases = {
            name: each if name == version else msgspec.structs.replace(each, cells=[])
            for name, each in releases.items()
        }
        alone = content.entry_for(registry, harness, version)
        for name, view in views(alone, capsys).items():
            assert among_others[name] == view, (version, name)
        (page_alone,) = page_data([alone])["harnesses"]
        assert page_answers(page, version) == page_answers(page_alone, version), version


def test_a_hook_that_never_ran_is_given_nothing_to_print():
    shown = table("copilot-cli@1.0.48", "--event", "preToolUse")
    assert "Its moment came, and no hook ran." in shown
    assert not re.search("(?m)^(Context|Block|Rewrite|Limit|Receives)", shown)


def test_a_shape_that_only_another_release_tried_is_neither_offered_nor_ruled_out():
    shown = table("claude-code@2.1.87", "--event", "UserPromptSubmit", "--format", "markdown")
    assert "| UserPromptSubmit | `nested-context` | none of 12 tried |" in shown


def test_a_newest_release_with_one_event_takes_nothing_from_the_one_before(home):
    keep_own(home)
    shown = table("codex", "--event", "PreToolUse")
    assert shown.startswith("Codex 9.9.9, PreToolUse\n")
    assert "It is unmeasured on 9.9.9, and was measured on" in flat(shown)
    assert not re.search("(?m)^(Context|Block|Rewrite|Limit|Receives)", shown)
    assert "apply_patch" not in table("codex")
    assert re.search(r"(?m)^codex +9\.9\.9 +unmeasured", table("--event", "PreToolUse"))
    (codex,) = json.loads(table("codex", "--event", "PreToolUse", "--json"))["harnesses"]
    assert [(each["context"], each["block"]) for each in codex["answers"]] == [(None, None)]
    assert codex["recorded_on"] == codex["received"]["version"] != codex["version"]


def test_a_reply_with_no_cell_is_given_only_for_the_release_that_tests_it(home):
    cell = {"scenario": "interactive", "mode": "interactive", "event": "PermissionRequest"}
    assert '"behavior":"deny"' in table("claude-code", "--event", "PermissionRequest")
    path = home / ".config/hook-canary/harnesses/claude-code/observations/9.9.9.json"
    path.parent.mkdir(parents=True)
    document = {"format": 1, "harness": "claude-code", "version": "9.9.9", "cells": [CELL | cell]}
    path.write_text(json.dumps(document))
    assert '"behavior":"deny"' not in table("claude-code", "--event", "PermissionRequest")


def test_a_payload_of_another_release_is_not_printed():
    done = canary("table", "claude-code@2.1.87", "--event", "Stop", "--payload")
    assert (done.returncode, done.stdout) == (64, "")
    assert "No payload was recorded on 2.1.87" in done.stderr
