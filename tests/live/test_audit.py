"""`audit` on the transcripts that the real Claude Code has just written."""

import pytest

from canary.session.launch import launching
from canary.transcripts.audit.command import audit
from tests.auditing import assert_finds_everything, assert_no_contradiction
from tools.ordinary_hooks import wire_truth
from tools.record_audit import converse

pytestmark = pytest.mark.live


def test_it_counts_what_the_wire_shows(real, monkeypatch):
    with launching(real("claude-code")) as launch:
        wire = wire_truth(launch, converse(launch))
        monkeypatch.setenv("HOME", str(launch.box.home))
        report = audit(project=launch.box.project)
    assert report.extra["read"]["files"] == {"claude-code": 3}  # a session, its subagent, a fork
    assert_no_contradiction(report, wire)
    assert_finds_everything(report, wire)
