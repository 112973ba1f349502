"""`audit` on transcripts recorded from real harnesses."""

import json

import msgspec
import pytest

from canary.core.reasons import Verdict
from canary.registry.expressions import evaluate
from canary.registry.kinds import load_kinds
from canary.registry.lookup import Registry
from canary.transcripts.audit.command import audit
from canary.transcripts.audit.rules import AuditRules, audit_rules
from canary.transcripts.recordings import read_recording
from tests.auditing import (
    assert_finds_everything,
    assert_no_contradiction,
    counted,
    lost_on_the_wire,
)
from tests.forms import FORMS
from tests.support import ROOT

AUDITED = ROOT / "fixtures/audit"
CLAUDE = AUDITED / "claude-code/2.1.358"
RELEASES = sorted(path.relative_to(AUDITED).as_posix() for path in AUDITED.glob("*/*"))
HARNESSES = sorted({release.partition("/")[0] for release in RELEASES})


def replay(release):
    wire = json.loads((AUDITED / release / "truth.json").read_text())["wire"]
    return audit([AUDITED / release / "transcripts"]), wire


def figures(report):
    return [(each.verdict, each.reason, each.event, each.extra) for each in report.findings]


@pytest.mark.parametrize("release", RELEASES)
def test_never_contradicts_the_wire(release):
    report, wire = replay(release)
    assert_no_contradiction(report, wire)
    assert any(finding.verdict == Verdict.REACHED for finding in report.findings)


def test_finds_every_lost_output_on_claude_code():
    report, wire = replay("claude-code/2.1.358")
    assert_finds_everything(report, wire)
    assert report.extra["read"]["copies"] > 0


def test_names_each_mistake():
    findings = replay("claude-code/2.1.358")[0].findings
    reasons = {each.extra["hook"].rpartition("/")[2]: each.reason for each in findings}
    expected = {
        "lint.sh": "logged-only",
        "misplaced.sh": "wrong-key",
        "chatty.sh": "text-before-json",
        "broken.sh": "invalid-json",
        "weak-guard.sh": "wrong-exit-status",
        "report.sh": "truncated",
        "a cancelled hook": "timed-out",
        "banner.sh": "not-for-the-model",
        "last-word.sh": "no-model-turn",
        "twin-plain.sh": "logged-only",
        "twin-json.sh": "delivered",
        "twin-again.sh": "delivered",
        "motto.sh": "delivered",
    }
    assert {name: reasons[name] for name in expected} == expected


def test_droid_follows_refusals_and_admits_the_rest():
    report, wire = replay("droid/0.215.0")
    for truth in wire:
        assert counted(report, truth["event"], truth["hooks"])["runs"] == truth["runs"]
    assert counted(report, "PreToolUse")["reached"] == 3
    assert counted(report, "Stop", ["nag.sh"])["lost"] == 1
    after_tool = {each.reason for each in report.findings if each.event == "PostToolUse"}
    assert after_tool == {"not-recorded", "not-for-the-model", "silent"}


def test_copilot_shows_a_cut_and_a_failure():
    report, wire = replay("copilot-cli/1.0.102")
    failing = next(truth for truth in wire if truth["hooks"] == ["failing.sh"])
    after_tool = counted(report, "postToolUse")
    assert (after_tool["cut"], after_tool["lost"]) == (1, failing["outputs"])


@pytest.mark.parametrize("harness", HARNESSES)
def test_agrees_with_the_wire_on_every_shape(harness):
    settled = 0
    for truth_file in sorted((ROOT / "fixtures/recorded" / harness).glob("*/*/truth.json")):
        recording = read_recording(truth_file.parent)
        if recording.transcript:
            report = audit([truth_file.parent / recording.transcript])
            for truth in recording.wire:
                ours = counted(report, truth.event)
                wrong = {Verdict.REACHED: "lost", Verdict.DID_NOT_REACH: "reached"}
                assert not ours[wrong.get(truth.verdict)], (truth_file, truth)
                settled += bool(ours["lost"] or ours["reached"])
    assert settled


def test_a_harness_that_names_no_runs_is_not_accused():
    (finding,) = audit([ROOT / "fixtures/recorded/opencode"], harness="opencode").findings
    assert (finding.verdict, finding.reason) == (Verdict.CANNOT_TELL, "not-recorded")


@pytest.mark.parametrize("harness", Registry().harnesses, ids=lambda harness: harness.id)
def test_each_harness_has_rules_that_were_proved_or_says_why_not(harness):
    rules = audit_rules(harness.id, Registry().folders)
    assert bool(rules.runs) == (harness.id in HARNESSES)
    assert rules.limits != AuditRules().limits


@pytest.mark.parametrize("release", ["gemini-cli/0.72.0", "kimi-code/2.1.0", "qwen-code/0.24.4"])
def test_deliveries_alone_are_no_all_clear(release):
    report, wire = replay(release)
    assert any(map(lost_on_the_wire, wire))
    assert (report.exit_status, report.findings[-1].reason) == (3, "not-recorded")
    assert "canary verify" in report.findings[-1].fix


def test_codex_shows_each_cut():
    report, wire = replay("codex/0.177.3")
    assert counted(report, None)["cut"] == 2
    assert counted(report, None)["reached"] <= sum(truth["whole"] for truth in wire)
    assert counted(report, "PreToolUse")["reached"] == counted(report, "Stop")["reached"] == 2


def test_grok_names_the_hook_behind_each_delivery_cut_and_failure():
    report, wire = replay("grok-cli/1.0.41")
    after_tool = [truth for truth in wire if truth["event"] == "PostToolUse"]
    ours = counted(report, "PostToolUse")
    failing = next(truth for truth in wire if truth["hooks"] == ["failing.sh"])
    assert (ours["cut"], ours["lost"]) == (1, failing["outputs"])
    assert ours["reached"] == sum(truth["whole"] for truth in after_tool)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_file_gives_the_same_counts(form, project):
    original = min(CLAUDE.glob("transcripts/projects/*/*.jsonl"))
    (project / "clean").write_bytes(original.read_bytes())
    (project / "saved").write_bytes(FORMS[form](original.read_bytes()))
    assert figures(audit(["saved"])) == figures(audit(["clean"]))


@pytest.mark.parametrize("harness", HARNESSES)
def test_shipped_rules_pass_the_checks_that_a_command_skips(harness):
    folders = Registry().folders
    for data in (audit_rules(harness, folders), load_kinds(harness)):
        assert msgspec.convert(msgspec.to_builtins(data), type(data)) == data


def test_a_function_that_does_not_fit_the_record_voids_its_whole_expression():
    assert evaluate("!contains(absent, 'x')", {"kind": "a"}) is None
    assert evaluate("!contains(kind, 'x')", {"kind": "a"}) is True
