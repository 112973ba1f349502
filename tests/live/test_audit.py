"""`audit` on the transcripts that the real Claude Code has just written."""

import json
from pathlib import PurePath

import pytest
import tomlkit

from canary.config.matchers import TOOL_ROLES
from canary.core.reasons import Verdict
from canary.session.launch import launching
from canary.session.script import Step
from canary.transcripts.audit.command import audit
from canary.verify.verify import verify
from tests.auditing import assert_finds_everything, assert_no_contradiction
from tests.cases import git
from tools.ordinary_hooks import PLAIN, Ordinary, install, other_answers, wire_truth, written
from tools.record_audit import RECORDED, converse

pytestmark = pytest.mark.live
# Kimi drops a whole file for the key `async`, and sends a payload that was only passed on as text.
LEFT_OUT = {("kimi-code", "late"), ("kimi-code", "relay")}
AUDITED = sorted(folder.name for folder in RECORDED.iterdir())


def test_it_counts_what_the_wire_shows(real, monkeypatch):
    with launching(real("claude-code")) as launch:
        wire = wire_truth(launch, converse(launch))
        monkeypatch.setenv("HOME", str(launch.box.home))
        report = audit(project=launch.box.project)
    assert report.extra["read"]["files"] == {"claude-code": 3}  # a session, its subagent, a fork
    assert_no_contradiction(report, wire)
    assert_finds_everything(report, wire)


def audited_session(program, hooks, monkeypatch):
    """What audit makes of one call for each hook."""
    with launching(program) as launch, monkeypatch.context() as inside:
        install(launch, hooks)
        calls = [each.name for each in hooks if each.role in TOOL_ROLES]
        calls.sort(key="dies".__eq__)  # on Droid, its exit status ends the session
        launch.turn([Step("shell", {"command": f"touch {each}"}) for each in calls])
        assert launch.failed_control() is None
        inside.setenv("HOME", str(launch.box.home))
        return audit(project=launch.box.project).findings


@pytest.mark.thorough
@pytest.mark.parametrize("name", AUDITED)
def test_it_never_contradicts_verify_on_any_kind_of_answer(
    name, installed, project, home, monkeypatch
):
    monkeypatch.setenv("CANARY_DEADLINE", "240")
    program = installed(name)
    hooks = [each for each in other_answers() if (name, each.name) not in LEFT_OUT]
    hooks.append(Ordinary("note", "prompt", PLAIN))  # all that some harnesses record
    audited = audited_session(program, hooks, monkeypatch)

    file = program.harness.config.probe_file
    path = (home if file.scope == "user" else project) / file.path
    path.parent.mkdir(parents=True, exist_ok=True)
    document = written(program.harness, project / "hooks", hooks)
    path.write_text((tomlkit if path.suffix == ".toml" else json).dumps(document))
    git(project, "init", "--quiet")
    verified = verify([name], assume_trusted=True).findings
    by_script = {PurePath(each.extra["command"]).name: each for each in verified}

    decided = [each for each in audited if each.verdict != Verdict.CANNOT_TELL]
    assert decided
    for finding in decided:
        named = by_script.get(PurePath(finding.extra["hook"]).name)
        peers = [named] if named else [f for f in verified if finding.event in (None, f.event)]
        assert finding.reason in [each.reason for each in peers], finding
    if name == "claude-code":
        assert len(decided) == 10
