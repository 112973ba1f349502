import json

import pytest

from canary.registry.knowledge import Knowledge
from canary.registry.lookup import Registry
from tests.support import ROOT, canary

CELL = {"scenario": "basic", "mode": "headless", "event": "Stop", "shape": "stdout"}
CELL |= {"verdict": "REACHED", "reason": "delivered", "evidence": "wire"}
CELL |= {"date": "2027-01-01", "platform": "constructed"}


def keep_own(home, **changes):
    path = home / ".config/hook-canary/harnesses/codex/observations/9.9.9.json"
    path.parent.mkdir(parents=True)
    document = {"format": 1, "harness": "codex", "version": "9.9.9", "cells": [CELL]}
    path.write_text(json.dumps(document | changes))


def test_the_committed_table_is_current_whatever_the_person_has_saved(home):
    keep_own(home)
    assert canary("table", "--check", cwd=ROOT).returncode == 0


def test_elsewhere_it_prints_the_shipped_table_with_the_persons_observations(home, project):
    (project / "TABLE.md").write_text("Mine")
    assert canary("table").stdout == (ROOT / "TABLE.md").read_text()
    keep_own(home)
    printed = canary("table").stdout
    assert "canary probe codex@9.9.9 --event Stop" in printed
    assert "| [Codex](#codex) | 9.9.9 |" in printed
    assert canary("table", "--output", "TABLE.md").returncode == 64
    assert (project / "TABLE.md").read_text() == "Mine"


def test_a_stale_table_fails_the_check_and_is_regenerated(project):
    assert canary("table", "--check").returncode == 1
    canary("table", "--output", "TABLE.md")
    table = project / "TABLE.md"
    table.write_text(table.read_text().replace("| yes |", "| no |", 1))
    assert canary("table", "--check").returncode == 1
    canary("table")
    assert canary("table", "--check").returncode == 0


def test_dual_deny_lets_the_tool_run_on_codex():
    harnesses = json.loads(canary("table", "--format", "json").stdout)["harnesses"]
    codex = next(each for each in harnesses if each["id"] == "codex")
    words = {
        cell["shape"]: cell["words"]
        for cell in codex["cells"]
        if (cell["version"], cell["scenario"], cell["event"]) == ("0.177.3", "basic", "PreToolUse")
    }
    assert (words["dual-deny"], words["deny"]) == (["no", "runs"], ["yes", "stops"])


def test_observed_words_are_never_markup(home):
    keep_own(home, cells=[CELL | {"event": "<img>|x"}])
    assert "| \\<img\\>\\|x |" in canary("table").stdout


def test_observations_of_a_newer_format_are_refused_by_name(home):
    keep_own(home, format=99)
    done = canary("table")
    assert done.returncode == 64
    assert "9.9.9.json" in done.stderr


@pytest.mark.parametrize("name", [each.id for each in Registry(shipped_only=True).harnesses])
def test_no_shape_listed_as_harmless_was_seen_to_stop_anything(name):
    registry = Registry(shipped_only=True)
    harness = registry.find(name)
    knowledge = Knowledge(harness, registry.folders)
    for event in harness.events.values():
        assert not any(harness.shapes[shape].refuses for shape in event.harmless)
    for version in knowledge.measured:
        for cell in knowledge.cells(version, None):
            if cell.shape in harness.events[cell.event].harmless:
                assert cell.effect in (None, "turn-continued"), cell
